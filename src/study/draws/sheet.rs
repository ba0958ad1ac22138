//! The columns of one file, and the rules that sort them into chains, counters, weights and draws.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::Path;

use super::Column;
use super::counter::{Counter, counter};
use super::layout::Layout;
use crate::error::Result;
use crate::formats::lines::error_at;
use crate::formats::reading::{Reading, listed};
use crate::memory::require_memory;
use crate::message::{CHAIN_COLUMN, COLUMNS, INTERLEAVED, STACKED, WEIGHTS};

pub(super) const MAX_COLUMNS: usize = 100_000;

const CHAIN_NAMES: [&str; 6] = ["chain", "chainid", "chains", "walker", "walkerid", "walkers"];
const WEIGHT_NAMES: [&str; 9] = [
    "weight",
    "weights",
    "multiplicity",
    "logweight",
    "logweights",
    "logwt",
    "lnweight",
    "sampleweight",
    "importanceweight",
];

fn is_called(name: &str, names: &[&str]) -> bool {
    names.contains(&&*name.replace(['.', '_', ' ', '-'], "").to_lowercase())
}

pub(super) fn unnamed(column: usize, columns: usize) -> String {
    if columns == 1 { "value".into() } else { format!("column_{}", column + 1) }
}

impl Layout {
    /// Whether the column of this name tells the chains apart.
    pub(super) fn names_chains(&self, name: &str) -> bool {
        match &self.chain_column[..] {
            [] => is_called(name, &CHAIN_NAMES) && !self.columns.iter().any(|own| own == name),
            given => given.iter().any(|given| given == name),
        }
    }
}

/// All columns of a file. One that names chains holds a number for each name.
pub(super) struct Sheet<'a> {
    pub path: &'a Path,
    pub format: String,
    pub columns: Vec<Column>,
    pub skipped: Vec<String>,
}

impl Sheet<'_> {
    /// The columns of draws, and the account of the file.
    pub(super) fn arrange(mut self, layout: &Layout) -> Result<(Vec<Column>, Reading)> {
        self.require_names(layout)?;
        let keys = self.take(|column| layout.names_chains(&column.name));
        let mut how: Vec<_> = keys.iter().map(|key| format!("by `{}`", key.name)).collect();
        if !keys.is_empty() {
            self.split(|chain, row| {
                Vec::from_iter(keys.iter().map(|key| key.chains[chain][row].to_bits()))
            });
        }
        drop(keys);
        if let Some(chains) = layout.interleaved {
            self.split(|_, row| row % chains.max(1));
            how.push("interleaved".into());
        }
        if layout.stacked {
            self.unstack()?;
            how.push("stacked".into());
        }
        self.drop_counters(layout)?;
        let weights = self.take(|column| Some(&column.name) == layout.weights.as_ref()).pop();
        self.choose(layout)?;
        if let Some(weights) = weights {
            self.repeat(&weights)?;
            how.push(format!("each row `{}` times", weights.name));
        }
        let chains = self.columns.first().map_or(&[][..], |column| &column.chains);
        let draws: usize = chains.iter().map(Vec::len).sum();
        let how = if how.is_empty() { String::new() } else { format!(" ({})", how.join(", ")) };
        let counts = format!("{draws} draws in {} chain(s){how}", chains.len());
        let mut reading = Reading::new(self.path, self.format, counts);
        (reading.columns, reading.skipped) = (quoted(&self.columns), self.skipped);
        Ok((self.columns, reading))
    }

    fn take(&mut self, is_wanted: impl Fn(&Column) -> bool) -> Vec<Column> {
        self.columns.extract_if(.., |column| is_wanted(column)).collect()
    }

    /// Removes columns, and enters them among what was skipped.
    pub(super) fn skip(&mut self, what: &str, is_skipped: impl Fn(&Column) -> bool) {
        let names = quoted(&self.take(is_skipped));
        self.skipped.extend((!names.is_empty()).then(|| format!("{what} {}", listed(&names))));
    }

    fn require_names(&self, layout: &Layout) -> Result<()> {
        let mut names = HashSet::new();
        let mut named = self.columns.iter().filter(|column| !column.name.is_empty());
        let mut wanted = layout.columns.iter().chain(&layout.chain_column).chain(&layout.weights);
        let cause = if let Some(column) = named.find(|column| !names.insert(&column.name)) {
            format!("the header has two columns called `{}`", column.name)
        } else if let Some(name) = wanted.find(|name| !names.contains(name)) {
            format!("it has no column `{name}`, only {}", listed(&quoted(&self.columns)))
        } else {
            return Ok(());
        };
        Err(error_at(self.path, 0, cause))
    }

    /// Divides each chain into those of its rows that have one `key(chain, row)`.
    fn split<K: Eq + Hash>(&mut self, key: impl Fn(usize, usize) -> K) {
        let (mut places, mut targets) = (HashMap::new(), Vec::new());
        for (chain, draws) in
            self.columns.iter().take(1).flat_map(|first| first.chains.iter().enumerate())
        {
            for row in 0..draws.len() {
                let next = places.len() as u32;
                targets.push(*places.entry((chain, key(chain, row))).or_insert(next));
            }
        }
        for column in &mut self.columns {
            let rows = std::mem::replace(&mut column.chains, vec![Vec::new(); places.len()]);
            let draws = rows.into_iter().flatten().zip(&targets);
            draws.for_each(|(draw, &chain)| column.chains[chain as usize].push(draw));
            column.chains.iter_mut().for_each(Vec::shrink_to_fit);
        }
    }

    /// Starts a new chain wherever the first counter that restarts does so.
    fn unstack(&mut self) -> Result<()> {
        let goes_back = |chain: &Vec<f64>| !chain.is_sorted();
        let restarts = |Column { chains, .. }: &&Column| {
            matches!(counter(chains), Some(Counter::Repeats(_))) && chains.iter().any(goes_back)
        };
        let Some(column) = self.columns.iter().find(restarts) else {
            return Err(error_at(
                self.path,
                0,
                format_args!("no counter restarts, so `{STACKED}` does not apply"),
            ));
        };
        let blocks = |chain: &Vec<f64>| {
            let blocks = chain.chunk_by(|a, b| a <= b).zip(0u32..);
            Vec::from_iter(blocks.flat_map(|(rows, block)| std::iter::repeat_n(block, rows.len())))
        };
        let blocks: Vec<_> = column.chains.iter().map(blocks).collect();
        self.split(|chain, row| blocks[chain][row]);
        Ok(())
    }

    fn drop_counters(&mut self, layout: &Layout) -> Result<()> {
        let mut counters = HashSet::new();
        let is_asked =
            |name| layout.columns.contains(name) || layout.weights.as_ref() == Some(name);
        for Column { name, chains, .. } in &self.columns {
            let found = counter(chains).filter(|_| self.columns.len() > 1 && !is_asked(name));
            let (called, otherwise) = match name.is_empty() {
                true => ("of the rows".into(), String::new()),
                false => {
                    (format!("`{name}`"), format!(". If it is no counter, list it in `{COLUMNS}`"))
                }
            };
            let fault = match found {
                Some(Counter::Repeats(value)) => format!(
                    "repeats or restarts at {value}, so the rows are not one chain. Separate chains \
                     with `{CHAIN_COLUMN}`, `{STACKED}` or `{INTERLEAVED}`, give each quantity its own \
                     column, or remove the repeated rows"
                ),
                Some(Counter::Shuffled) => "is out of order; sort the rows by it".into(),
                Some(Counter::Advances) => {
                    counters.insert(name.clone());
                    continue;
                }
                None => continue,
            };
            return Err(error_at(
                self.path,
                0,
                format_args!("the counter {called} {fault}{otherwise}"),
            ));
        }
        self.skip("the", |column| column.name.is_empty());
        self.skip("the counter(s)", |column| counters.contains(&column.name));
        Ok(())
    }

    /// Keeps the columns that were asked for. Without a list, none may look like weights.
    fn choose(&mut self, layout: &Layout) -> Result<()> {
        if !layout.columns.is_empty() {
            self.skip("column(s)", |column| !layout.columns.contains(&column.name));
            return Ok(());
        }
        let varies = |column: &&Column| {
            let mut values = column.chains.iter().flatten().filter(|value| value.is_finite());
            values.next().is_some_and(|first| values.any(|value| value != first))
        };
        let named = self.columns.iter().filter(|column| is_called(&column.name, &WEIGHT_NAMES));
        match named.filter(|_| self.columns.len() > 1).find(varies) {
            Some(Column { name, .. }) => Err(error_at(
                self.path,
                0,
                format_args!(
                    "`{name}` may weight the rows; give `{WEIGHTS} {name}` if it counts repeats, or list the `{COLUMNS}` if it is a quantity"
                ),
            )),
            None => Ok(()),
        }
    }

    /// Repeats each row as often as its weight says, which restores the chain that was run.
    fn repeat(&mut self, weights: &Column) -> Result<()> {
        let counts = || weights.chains.iter().flatten();
        if let Some(weight) = counts().find(|&&weight| weight < 0.0 || weight.fract() != 0.0) {
            let cause = format!(
                "the weight {weight} is no count of repeats; draws with importance weights are no Markov chain of their target"
            );
            return Err(error_at(self.path, 0, cause));
        }
        // The diagnostics of a column take several copies of it.
        require_memory((counts().sum::<f64>() * 8.0 * (self.columns.len() + 4) as f64) as u64)?;
        for (chain, counts) in
            self.columns.iter_mut().flat_map(|column| column.chains.iter_mut().zip(&weights.chains))
        {
            let rows = chain.iter().zip(counts);
            *chain = rows
                .flat_map(|(&draw, &count)| std::iter::repeat_n(draw, count as usize))
                .collect();
        }
        Ok(())
    }
}

fn quoted(columns: &[Column]) -> Vec<String> {
    let quote = |Column { name, .. }: &Column| match name.is_empty() {
        true => "unnamed column".into(),
        false => format!("`{name}`"),
    };
    columns.iter().map(quote).collect()
}
