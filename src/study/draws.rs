//! Diagnoses tables of draws from any sampler.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::Serialize;

use crate::error::{Result, invalid, require};
use crate::formats::npy;
use crate::formats::sheet::{Lines, Sheet, is_missing, parse_number};
use crate::message::{BURN_IN, Message, message};
use crate::stats::{Diagnostics, Moments, diagnose, transient_of};

/// Columns that count the draws.
const COUNTERS: [&str; 9] =
    ["", "unnamed: 0", "sweep", "draw", "iteration", "iter", "step", "index", "sample"];
/// Two samples of one law with an ESS of 400 hardly ever differ in their spread by this factor.
const MAX_WIDER: f64 = 1.2;
const MAX_COLUMNS: usize = 100_000;

/// Named columns of draws, each in the same chains.
#[derive(Debug, Default)]
pub struct Draws {
    columns: Vec<Column>,
    notes: Vec<Message>,
}

#[derive(Debug)]
struct Column {
    name: String,
    chains: Vec<Vec<f64>>,
    /// The first cell that is no finite number.
    problem: Option<String>,
}

/// The diagnostics of each column.
#[derive(Debug, Serialize)]
pub struct DrawsSummary {
    version: &'static str,
    command: &'static str,
    /// The number of chains.
    pub chains: usize,
    /// The draws used of each.
    pub draws: usize,
    /// The draws dropped from the start of each, on request.
    pub burn_in: usize,
    /// Whether every column has converged.
    pub converged: bool,
    /// What was left out, and why.
    pub notes: Vec<Message>,
    /// In the order of the columns.
    #[serde(serialize_with = "as_map")]
    pub observables: Vec<(String, Diagnostics)>,
}

fn as_map<S: serde::Serializer>(
    pairs: &[(String, Diagnostics)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, diagnostics)| (name, diagnostics)))
}

impl Draws {
    /// From chains of each named quantity.
    pub fn new(columns: impl IntoIterator<Item = (String, Vec<Vec<f64>>)>) -> Self {
        let columns =
            columns.into_iter().map(|(name, chains)| Column { name, chains, problem: None });
        Self { columns: columns.collect(), notes: Vec::new() }
    }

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
        let (mut draws, mut header, mut chains) =
            (Self::default(), Vec::<String>::new(), HashMap::new());
        let first_draw = end_of_warm_up(path)?;
        // The cell of each column, and that of the chain.
        let (mut places, mut chain_place, mut width) = (Vec::new(), None, 0);
        let mut sheet = Sheet::open(path)?;
        sheet.for_rows(|sheet, line, cells| {
            if width == 0 {
                if cells.iter().all(|cell| parse_number(cell).is_none())
                    && !cells.iter().all(|cell| is_missing(cell))
                    || header.is_empty() && cells.len() > 1 && cells[0].is_empty()
                {
                    header = cells.iter().map(|&cell| cell.to_owned()).collect();
                    return Ok(());
                }
                (places, chain_place, width) = draws
                    .lay_out(&header, sheet.commented_headers(cells.len()).next().flatten(), cells)
                    .map_err(|cause| sheet.lines.error(line, cause))?;
            }
            if line < first_draw || cells == header {
                return Ok(());
            } else if cells.len() > width {
                return Err(sheet
                    .lines
                    .error(line, format_args!("it has {} cells, not {width}", cells.len())));
            }
            let cell = |place: usize| cells.get(place).copied().unwrap_or("");
            let name = chain_place.map_or("", cell);
            let chain = chains.get(name).copied().unwrap_or_else(|| {
                draws.columns.iter_mut().for_each(|column| column.chains.push(Vec::new()));
                chains.insert(name.to_owned(), chains.len());
                chains.len() - 1
            });
            for (column, &place) in draws.columns.iter_mut().zip(&places) {
                let value = sheet.number(line, cell(place))?.filter(|value| value.is_finite());
                if value.is_none() && column.problem.is_none() {
                    column.problem = Some(
                        sheet
                            .lines
                            .error(line, format_args!("`{}` is not a finite number", cell(place)))
                            .to_string(),
                    );
                }
                column.chains[chain].push(value.unwrap_or(f64::NAN));
            }
            Ok(())
        })?;
        places.iter().try_for_each(|&place| sheet.require_clear(place))?;
        draws
            .notes
            .extend((first_draw > 0).then(|| "CmdStan's warm-up draws were left out.".into()));
        draws.columns.iter_mut().flat_map(|column| &mut column.chains).for_each(Vec::shrink_to_fit);
        Ok(draws)
    }

    /// Makes the columns, and returns their places, that of the chain, and the width of the table.
    fn lay_out(
        &mut self,
        header: &[String],
        comment: Option<Vec<String>>,
        first: &[&str],
    ) -> Result<(Vec<usize>, Option<usize>, usize), String> {
        let names: Vec<String> = match header {
            [] => comment.filter(|names| names.len() > 1).unwrap_or_else(|| {
                (0..first.len()).map(|column| unnamed(column, first.len())).collect()
            }),
            _ if header.len() < first.len() => {
                return Err(format!(
                    "it has {} cells, but the header `{}` has {}",
                    first.len(),
                    header.join(" | "),
                    header.len()
                ));
            }
            _ => header.to_vec(),
        };
        if names.len() > MAX_COLUMNS {
            return Err(format!("it has more than {MAX_COLUMNS} columns"));
        }
        let plain = |name: &str| name.trim_start_matches('.').trim_end_matches("__").to_lowercase();
        let chain =
            names.iter().position(|name| ["chain", "chain_id", "chains"].contains(&&*plain(name)));
        let (mut places, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for (place, name) in names.iter().enumerate() {
            let sampler = name.ends_with("__") && name != "lp__";
            let value = first.get(place).and_then(|cell| parse_number(cell));
            let counter =
                COUNTERS.contains(&&*plain(name)) && value.is_none_or(|x| x.fract() == 0.0);
            if Some(place) != chain && !sampler && !counter {
                if !seen.insert(name) {
                    return Err(format!("the header has two columns called `{name}`"));
                }
                self.columns.push(Column { name: name.clone(), chains: Vec::new(), problem: None });
                places.push(place);
            }
        }
        Ok((places, chain, names.len()))
    }

    /// The draws that a transient takes up, by the rule of `run`.
    pub fn automatic_burn_in(&self) -> usize {
        let usable = self
            .columns
            .iter()
            .filter(|column| column.chains.iter().flatten().all(|x| x.is_finite()));
        usable.map(|column| transient_of(&column.chains)).max().unwrap_or(0)
    }

    /// Diagnoses each column without its first `burn_in` draws. Chains are cut to the shortest.
    pub fn diagnose(&self, burn_in: usize) -> Result<DrawsSummary> {
        let lengths: Vec<usize> =
            self.columns.iter().take(1).flat_map(|column| &column.chains).map(Vec::len).collect();
        let (shortest, longest) = (
            lengths.iter().copied().min().unwrap_or(0),
            lengths.iter().copied().max().unwrap_or(0),
        );
        let draws = shortest.saturating_sub(burn_in);
        require!(
            draws >= 4,
            "the shortest chain has {draws} draw(s) after burn-in, and diagnostics need at least 4"
        );
        let (mut notes, mut observables) = (self.notes.clone(), Vec::new());
        if shortest < longest {
            notes.push(message!("The chains have from {shortest} to {longest} draws; only the last {draws} of each were used."));
        }
        for Column { name, chains, problem } in &self.columns {
            let kept: Vec<&[f64]> =
                chains.iter().map(|chain| &chain[chain.len().saturating_sub(draws)..]).collect();
            match diagnose(&kept) {
                Err(cause) => notes.push(message!(
                    "`{name}` was left out: {}.",
                    problem.clone().unwrap_or(cause.to_string())
                )),
                Ok(diagnostics) => {
                    let late: Moments =
                        kept.iter().map(|chain| Moments::of(&chain[draws / 10..])).sum();
                    if diagnostics.sd == 0.0 {
                        notes.push(message!("`{name}` is constant."));
                    } else if draws >= 100 && late.variance().sqrt() < 0.9 * diagnostics.sd {
                        notes.push(message!(
                            "`{name}` seems to start with a transient; try a longer `{BURN_IN}`."
                        ));
                    }
                    notes.extend(diagnostics.heavy_tailed.then(|| heavy_note(name, &diagnostics)));
                    observables.push((name.clone(), diagnostics));
                }
            }
        }
        require!(
            !observables.is_empty(),
            "no column can be analysed. {}",
            notes.iter().map(Message::nested).collect::<Vec<_>>().join(" ")
        );
        // A column without any number is a label.
        let numeric = |column: &&Column| column.chains.iter().flatten().any(|x| x.is_finite());
        let converged = observables.len() == self.columns.iter().filter(numeric).count()
            && observables.iter().all(|column| column.1.converged);
        Ok(DrawsSummary {
            version: env!("CARGO_PKG_VERSION"),
            command: "analyze",
            chains: lengths.len(),
            draws,
            burn_in,
            converged,
            notes,
            observables,
        })
    }

    /// The name and the chains of each column.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (&str, &[Vec<f64>])> {
        self.columns.iter().map(|column| (&*column.name, &column.chains[..]))
    }
}

fn heavy_note(name: &str, found: &Diagnostics) -> Message {
    let shape = found.pareto_k.map_or(String::new(), |k| format!(" (Pareto k̂ = {k:.2})"));
    message!(
        "`{name}` has no error: rare, far draws dominate its variance, which may be infinite{shape}."
    )
}

impl DrawsSummary {
    /// Takes in what chains that reach further found of each column: see [`crate::markov::Walk::tails`].
    /// A column loses its error if they find a heavy tail, or a clearly wider spread.
    pub fn compare_tails(&mut self, tails: &[Diagnostics]) {
        for ((name, found), far) in self.observables.iter_mut().zip(tails) {
            if far.heavy_tailed && !found.heavy_tailed {
                (found.heavy_tailed, found.pareto_k) = (true, far.pareto_k);
                self.notes.push(heavy_note(name, found));
            } else if found.converged && far.sd > MAX_WIDER * found.sd {
                self.notes
                    .push(message!("`{name}` has no error: the walk has not reached its tails."));
            } else {
                continue;
            }
            (self.converged, found.converged, found.error) = (false, false, None);
        }
    }

    /// Notes the known mean of the first column. Chains that are far from it have missed some
    /// states, whatever their diagnostics say, and so lose their verdict and error bar.
    pub fn compare_with(&mut self, exact: f64) {
        self.notes.push(message!("The exact mean is {}.", exact as f32));
        if let Some((_, found)) = self.observables.first_mut()
            && found
                .error
                .is_some_and(|error| (found.mean - exact).abs() > 5.0 * error + 1e-9 * exact.abs())
        {
            (self.converged, found.converged, found.error) = (false, false, None);
            self.notes.push("The chains are far from it, so they have missed some states.".into());
        }
    }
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
