//! Reads draws from text tables.

use std::collections::HashMap;
use std::path::Path;

use super::layout::{DrawsFormat, Layout};
use super::sheet::{MAX_COLUMNS, Sheet, unnamed};
use super::{Column, cmdstan};
use crate::error::Result;
use crate::formats::lines::Lines;
use crate::formats::numbers::is_word;
use crate::formats::table::{Content, Header, Row, Table};

pub(super) fn read<'a>(path: &'a Path, layout: &Layout) -> Result<Sheet<'a>> {
    Lines::preview(path)?;
    let mut table = Table::open(path, Content::Series, layout.header)?;
    let names = table.rows.first().map(|first| column_names(&table, first, layout.header));
    let names = names.transpose()?.unwrap_or_default();
    if names.len() > MAX_COLUMNS {
        return Err(table.error(0, format_args!("it has more than {MAX_COLUMNS} columns")));
    }
    let is_marked = || names.iter().any(|name| name.ends_with("__"));
    let is_stan = layout.format.map_or_else(is_marked, |format| format == DrawsFormat::Cmdstan);
    let warm_up = if is_stan { cmdstan::warm_up(path)? } else { 0 };
    let column =
        |name: &String| Column { name: name.clone(), chains: vec![Vec::new()], problem: None };
    let mut columns: Vec<_> = names.iter().map(column).collect();
    // A chain may have any name, so such a column holds a number for each.
    let mut labels: Vec<Option<HashMap<String, f64>>> =
        names.iter().map(|name| layout.names_chains(name).then(HashMap::new)).collect();
    let (mut rows, mut headers) = (0, 0);
    table.for_rows(|table, line, cells| {
        rows += 1;
        if rows <= warm_up {
            return Ok(());
        } else if cells == table.header.cells && warm_up > 0 {
            return Err(table.error(
                line,
                "another run starts here, with its own warm-up; give each as a file",
            ));
        } else if cells == table.header.cells {
            // Files that were joined repeat their header.
            headers += 1;
            return Ok(());
        } else if cells.len() > names.len() {
            let cause = format!("it has {} cells, not {}", cells.len(), names.len());
            return Err(table.error(line, cause));
        }
        let cells = cells.iter().copied().chain(std::iter::repeat(""));
        for ((column, labels), cell) in columns.iter_mut().zip(&mut labels).zip(cells) {
            match labels {
                Some(labels) => column.chains[0].push(number_of(labels, cell)),
                None if column.name.is_empty() => {
                    column.chains[0].push(cell.parse().unwrap_or(f64::NAN))
                }
                None => column.push(table, line, cell)?,
            }
        }
        Ok(())
    })?;
    let is_used = |name: &String| {
        !name.is_empty()
            && !layout.names_chains(name)
            && (layout.columns.is_empty() || layout.columns.contains(name))
    };
    (0..names.len())
        .filter(|&at| is_used(&names[at]))
        .try_for_each(|at| table.require_clear(at))?;
    let mut reading = table.reading("", "", &[]);
    reading.skip(warm_up, "draws of warm-up");
    reading.skip(headers, "repeated header(s)");
    let format = if is_stan { "CmdStan's draws" } else { "a table of draws" }.into();
    let mut sheet = Sheet { path, format, columns, skipped: reading.skipped };
    sheet.skip("the sampler's", |Column { name, .. }| {
        let is_asked = layout.names_chains(name) || layout.columns.contains(name);
        is_stan && cmdstan::is_sampler_column(name) && !is_asked
    });
    Ok(sheet)
}

fn number_of(labels: &mut HashMap<String, f64>, label: &str) -> f64 {
    labels.get(label).copied().unwrap_or_else(|| {
        let next = labels.len() as f64;
        *labels.entry(label.to_owned()).or_insert(next)
    })
}

impl Column {
    /// Adds the number in `cell` to the only chain, or NaN if there is no finite one.
    fn push(&mut self, table: &Table, line: usize, cell: &str) -> Result<()> {
        let value = table.number(line, cell)?.filter(|value| value.is_finite());
        if value.is_none() && self.problem.is_none() {
            let problem = table.error(line, format_args!("`{cell}` is not a finite number"));
            self.problem = Some(problem.to_string());
        }
        self.chains[0].push(value.unwrap_or(f64::NAN));
        Ok(())
    }
}

/// From the header, or else from the last comment, or else by number.
fn column_names(table: &Table, first: &Row, given: Header) -> Result<Vec<String>> {
    let (header, width) = (&table.header.cells, first.cells.len());
    let is_like_draw =
        |row: &&Row| row.cells.len() == width && !row.cells.iter().all(|cell| is_word(cell));
    if let Some(row) = table.title.iter().find(is_like_draw) {
        return Err(table.unclear(row.line, "a title or a draw"));
    }
    let cause = match header.len() {
        0 if first.cells[0].is_empty() && given == Header::Found => {
            return Err(table.unclear(first.line, "a header, or a draw with a gap"));
        }
        0 => {
            let comment = table
                .commented_headers(width)
                .next()
                .flatten()
                .filter(|_| width > 1 && given == Header::Found);
            return Ok(comment.unwrap_or_else(|| (0..width).map(|at| unnamed(at, width)).collect()));
        }
        names if names >= width => return Ok(header.clone()),
        names => {
            format!("it has {width} cells, but the header `{}` has {names}", header.join(" | "))
        }
    };
    Err(table.error(first.line, cause))
}
