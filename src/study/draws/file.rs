//! Reads draws from text tables and NumPy arrays.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use super::{Column, Draws};
use crate::error::{Result, invalid, require};
use crate::formats::npy;
use crate::formats::sheet::{Lines, Sheet, is_missing, parse_number};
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
