//! Reads draws from text tables and NumPy arrays.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use super::{Column, Draws};
use crate::error::{Result, invalid, require};
use crate::formats::lines::Lines;
use crate::formats::npy;
use crate::formats::numbers::{is_word, parse_number};
use crate::formats::table::{Content, Header, Row, Table};
use crate::message::message;

/// Columns that count the draws.
const COUNTERS: [&str; 9] =
    ["", "unnamed: 0", "sweep", "draw", "iteration", "iter", "step", "index", "sample"];
const MAX_COLUMNS: usize = 100_000;

impl Draws {
    /// Reads text tables and `.npy` arrays. A `chain` column, or one file a chain, separates chains.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut all = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            let is_array =
                path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"));
            let mut next = if is_array { Self::read_array(path)? } else { Self::read_table(path)? };
            require!(!next.columns.is_empty(), "{} holds no columns of numbers", path.display());
            all.notes.extend(
                next.notes.extract_if(.., |note| !all.notes.contains(note)).collect::<Vec<_>>(),
            );
            if all.columns.is_empty() {
                all.columns = next.columns;
                continue;
            }
            let mismatch = || {
                invalid!(
                    "{} has other columns than {}",
                    path.display(),
                    paths[0].as_ref().display()
                )
            };
            require!(next.columns.len() == all.columns.len(), "{}", mismatch());
            for column in &mut all.columns {
                let same = next
                    .columns
                    .iter_mut()
                    .find(|other| other.name == column.name)
                    .ok_or_else(mismatch)?;
                column.chains.append(&mut same.chains);
                column.problem = column.problem.take().or(same.problem.take());
            }
        }
        Ok(all)
    }

    fn read_array(path: &Path) -> Result<Self> {
        let unusable = |cause: String| invalid!("{} cannot be read: {cause}", path.display());
        let array = npy::open(BufReader::new(
            File::open(path).map_err(|cause| unusable(cause.to_string()))?,
        ))
        .map_err(unusable)?;
        let shape: Vec<usize> = array.shape().iter().map(|&side| side as usize).collect();
        let (sides, meaning) = match shape[..] {
            _ if shape.contains(&0) => return Err(unusable("it is empty".into())),
            [draws] => ([1, draws, 1], "draw"),
            [chains, draws] if chains < draws => ([chains, draws, 1], "chain, draw"),
            [draws, columns] => ([1, draws, columns], "draw, column"),
            [chains, draws, columns] if chains <= draws => {
                ([chains, draws, columns], "chain, draw, column")
            }
            _ => {
                return Err(unusable(format!(
                    "its shape {shape:?} is not (chain, draw, column), with more draws than chains"
                )));
            }
        };
        require!(sides[2] <= MAX_COLUMNS, "{} has more than {MAX_COLUMNS} columns", path.display());
        let [chains, draws, count] = sides;
        let strides = if array.order() == npyz::Order::C {
            [draws * count, count, 1]
        } else {
            [1, chains, chains * draws]
        };
        let mut columns = vec![vec![vec![0.0; draws]; chains]; count];
        for (index, value) in npy::values(array).map_err(unusable)?.enumerate() {
            let [chain, draw, column] = [0, 1, 2].map(|axis| index / strides[axis] % sides[axis]);
            columns[column][chain][draw] = value.map_err(unusable)?;
        }
        let notes = Vec::from_iter(
            (shape.len() > 1).then(|| message!("The shape {shape:?} was read as ({meaning}).")),
        );
        Ok(Self {
            notes,
            ..Self::new((0..count).map(|column| unnamed(column, count)).zip(columns))
        })
    }

    fn read_table(path: &Path) -> Result<Self> {
        let first_draw = end_of_warm_up(path)?;
        let mut table = Table::open(path, Content::Series, Header::Found)?;
        let Some(first) = table.rows.first() else { return Ok(Self::default()) };
        let names = column_names(&table, first)?;
        let (places, chain_place) =
            choose_columns(&names, &first.cells).map_err(|cause| table.error(first.line, cause))?;
        let mut draws = Self::new(places.iter().map(|&place| (names[place].clone(), Vec::new())));
        let mut chains = HashMap::new();
        table.for_rows(|table, line, cells| {
            // Files that were joined repeat their header.
            if line < first_draw || cells == table.header.cells {
                return Ok(());
            } else if cells.len() > names.len() {
                let cause = format!("it has {} cells, not {}", cells.len(), names.len());
                return Err(table.error(line, cause));
            }
            let cell = |place: usize| cells.get(place).copied().unwrap_or("");
            let name = chain_place.map_or("", cell);
            let chain = chains.get(name).copied().unwrap_or_else(|| {
                draws.columns.iter_mut().for_each(|column| column.chains.push(Vec::new()));
                chains.insert(name.to_owned(), chains.len());
                chains.len() - 1
            });
            let mut columns = draws.columns.iter_mut().zip(&places);
            columns.try_for_each(|(column, &place)| column.push(chain, table, line, cell(place)))
        })?;
        places.iter().try_for_each(|&place| table.require_clear(place))?;
        if first_draw > 0 {
            draws.notes.push("CmdStan's warm-up draws were left out.".into());
        }
        draws.columns.iter_mut().flat_map(|column| &mut column.chains).for_each(Vec::shrink_to_fit);
        Ok(draws)
    }
}

impl Column {
    /// Adds the number in `cell` to a chain, or NaN if there is no finite one.
    fn push(&mut self, chain: usize, table: &Table, line: usize, cell: &str) -> Result<()> {
        let value = table.number(line, cell)?.filter(|value| value.is_finite());
        if value.is_none() && self.problem.is_none() {
            let problem = table.error(line, format_args!("`{cell}` is not a finite number"));
            self.problem = Some(problem.to_string());
        }
        self.chains[chain].push(value.unwrap_or(f64::NAN));
        Ok(())
    }
}

/// From the header, or else from the last comment, or else by number.
fn column_names(table: &Table, first: &Row) -> Result<Vec<String>> {
    let (header, width) = (&table.header.cells, first.cells.len());
    let is_like_draw =
        |row: &&Row| row.cells.len() == width && !row.cells.iter().all(|cell| is_word(cell));
    if let Some(row) = table.title.iter().find(is_like_draw) {
        return Err(table.error(row.line, "this may be a title or a draw; start a title with `#`"));
    }
    let cause = match header.len() {
        0 if first.cells[0].is_empty() => {
            "this may be a header, or a draw with a gap; name every column in a header".into()
        }
        0 => {
            let comment = table.commented_headers(width).next().flatten().filter(|_| width > 1);
            return Ok(comment.unwrap_or_else(|| (0..width).map(|at| unnamed(at, width)).collect()));
        }
        names if names >= width => return Ok(header.clone()),
        names => {
            format!("it has {width} cells, but the header `{}` has {names}", header.join(" | "))
        }
    };
    Err(table.error(first.line, cause))
}

/// The places of the columns of draws, and that of the column which names the chain.
fn choose_columns(
    names: &[String],
    first: &[String],
) -> Result<(Vec<usize>, Option<usize>), String> {
    if names.len() > MAX_COLUMNS {
        return Err(format!("it has more than {MAX_COLUMNS} columns"));
    }
    let plain = |name: &str| name.trim_start_matches('.').trim_end_matches("__").to_lowercase();
    let chain =
        names.iter().position(|name| ["chain", "chain_id", "chains"].contains(&&*plain(name)));
    let (mut places, mut seen) = (Vec::new(), HashSet::new());
    for (place, name) in names.iter().enumerate() {
        // CmdStan marks the state of its sampler with `__`, and so the log density too.
        let is_sampler = name.ends_with("__") && name != "lp__";
        let value = first.get(place).and_then(|cell| parse_number(cell));
        let is_counter =
            COUNTERS.contains(&&*plain(name)) && value.is_none_or(|x| x.fract() == 0.0);
        if Some(place) != chain && !is_sampler && !is_counter {
            if !seen.insert(name) {
                return Err(format!("the header has two columns called `{name}`"));
            }
            places.push(place);
        }
    }
    Ok((places, chain))
}

fn unnamed(column: usize, columns: usize) -> String {
    if columns == 1 { "value".into() } else { format!("column_{}", column + 1) }
}

/// The line at which CmdStan's saved warm-up ends, or 0.
fn end_of_warm_up(path: &Path) -> Result<usize> {
    let (mut lines, mut line, mut warm_up) = (Lines::preview(path)?, String::new(), false);
    while let Some(number) = lines.next(&mut line)? {
        match line.trim().strip_prefix('#').map(str::trim) {
            Some("Adaptation terminated") if warm_up => return Ok(number),
            Some(text) => {
                let setting = text
                    .strip_prefix("save_warmup")
                    .map(|rest| rest.trim_start_matches([' ', '=']));
                warm_up |= setting.is_some_and(|value| value.starts_with(['1', 't']));
            }
            None if warm_up || line.trim().is_empty() => {}
            None => break,
        }
    }
    Ok(0)
}
