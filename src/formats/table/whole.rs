//! A whole table in memory, with its header and row labels told apart from its numbers.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use super::{Sheet, is_missing, parse_number};
use crate::error::{Error, Result};

/// A line number, and the cells there.
type Row = (usize, Vec<String>);

pub(crate) struct Cells {
    pub sheet: Sheet,
    /// The last row above the numbers. Those before it are a title.
    pub header: Vec<String>,
    pub rows: Vec<Row>,
    /// 1 if the first column labels the rows, and otherwise 0.
    pub labels: usize,
}

fn fraction(cell: &str) -> Option<f64> {
    let (top, bottom) = cell.split_once('/')?;
    Some(parse_number(top.trim())? / parse_number(bottom.trim())?).filter(|value| value.is_finite())
}

fn is_word(cell: &str) -> bool {
    parse_number(cell).or_else(|| fraction(cell)).is_none()
}

/// Whether this word is more likely a mistyped number than a name.
fn is_spoilt(cell: &str) -> bool {
    is_missing(cell) || cell.split('.').any(|part| part.starts_with(char::is_numeric))
}

/// If `top` ends with the labels of the rows `below`: the column of each, counted from there.
fn named_columns(top: &[String], below: &[Row]) -> Option<Vec<usize>> {
    let names = &top[top.len().checked_sub(below.len()).filter(|&corner| corner <= 1)?..];
    let mut columns: HashMap<&String, usize> = names.iter().zip(0..).collect();
    below.iter().map(|row| columns.remove(&row.1[0])).collect()
}

/// Which row is the header, with nothing but a title above it.
fn header_row(rows: &[Row]) -> Option<usize> {
    let width = rows.iter().rev().take(3).map(|row| row.1.len()).max()?;
    let numbers = |row: &Row| row.1.iter().filter(|cell| !is_word(cell)).count();
    let heads = |row: &Row| {
        let is_value = if width == 1 && row.1.len() == 1 { is_spoilt } else { is_missing };
        numbers(row) == 0 && !row.1.iter().any(|cell| is_value(cell))
    };
    let lead = &rows[..rows.iter().position(|row| numbers(row) > 0).unwrap_or(rows.len())];
    let repeats_labels = |&top: &usize| {
        let (cells, below) = (&rows[top].1, &rows[top + 1..]);
        let cornered = is_word(&cells[0]) && cells.len() == below.len() + 1;
        cornered && below.len() > 1 && named_columns(cells, below).is_some()
    };
    // pandas heads its columns with an empty cell and then 0, 1, 2, …
    let is_counted = |&top: &usize| {
        let cells = &rows[top].1;
        cells[0].is_empty() && cells[1..].iter().zip(0..).all(|(a, b)| *a == format!("{b}"))
    };
    // A title may have a number in it, such as a year.
    let titled = rows.iter().take(4).take_while(|row| numbers(row) < width.min(2));
    (0..rows.len().min(lead.len() + 1))
        .find(|top| repeats_labels(top) || is_counted(top))
        .or_else(|| lead.iter().rposition(|row| heads(row) && row.1.len() == width))
        .or_else(|| lead.iter().rposition(heads))
        .or_else(|| titled.into_iter().position(|row| row.1.len() > 1 && heads(row)))
}

/// Which last rows of a spreadsheet are no data.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Summaries {
    /// For states, one of which may well be called `Average`.
    Sums,
    SumsAndMeans,
}

fn drop_summaries(sheet: &Sheet, rows: &mut Vec<Row>, kinds: Summaries) -> Result<()> {
    let is_mean = |row: &Row| match &*row.1[0].to_lowercase() {
        "total" | "totals" | "sum" => Some(false),
        "average" | "mean" if kinds == Summaries::SumsAndMeans => Some(true),
        _ => None,
    };
    let summaries = rows
        .split_off(rows.iter().rposition(|row| is_mean(row).is_none()).map_or(0, |last| last + 1));
    let value = |cell: &String| parse_number(cell).or_else(|| fraction(cell));
    for summary @ (line, cells) in &summaries {
        let count = if is_mean(summary) == Some(true) { rows.len() as f64 } else { 1.0 };
        let fits = |(column, shown): &(usize, f64)| {
            let values = || rows.iter().filter_map(|row| value(row.1.get(*column)?));
            // The cells may be shown rounded.
            (values().sum::<f64>() / count - shown).abs()
                <= 0.02 * values().map(f64::abs).sum::<f64>() / count + 0.5
        };
        let shown: Vec<_> = cells
            .iter()
            .enumerate()
            .filter(|&(column, _)| sheet.require_clear(column).is_ok())
            .filter_map(|(column, cell)| Some((column, value(cell)?)))
            .collect();
        if !shown.iter().all(fits) {
            return Err(sheet.lines.error(*line, format_args!("`{}` is not that of the rows above; remove the row, or if it is a name, rename it", cells[0])));
        }
    }
    Ok(())
}

impl Cells {
    pub(crate) fn read(path: &Path, summaries: Summaries) -> Result<Self> {
        let (mut sheet, mut rows) = (Sheet::open(path)?, Vec::<Row>::new());
        sheet.for_rows(|_, line, cells| {
            rows.push((line, cells.iter().map(|&cell| cell.to_owned()).collect()));
            Ok(())
        })?;
        let header = header_row(&rows).and_then(|top| rows.drain(..=top).next_back());
        let (_, header) = header.unwrap_or_default();
        drop_summaries(&sheet, &mut rows, summaries)?;
        if rows.is_empty() {
            let example = header.last().map(|cell| format!("; `{cell}` is not one"));
            let example = example.unwrap_or_default();
            return Err(sheet.lines.error(0, format_args!("it holds no numbers{example}")));
        }
        let is_label = |cell: &str| is_word(cell) && (rows.len() > 1 || !is_spoilt(cell));
        let words = rows.iter().filter(|row| is_label(&row.1[0])).count();
        let columns = named_columns(&header, &rows)
            .filter(|_| rows.iter().any(|row| row.1.len() == rows.len() + 1));
        let labels = usize::from(
            2 * words > rows.len()
                || header.first().is_some_and(String::is_empty)
                || columns.is_some(),
        );
        // The columns of a labelled matrix go in the order of its rows.
        if let Some(columns) = columns.filter(|columns| !columns.is_sorted()) {
            for (_, cells) in rows.iter_mut().filter(|row| row.1.len() <= columns.len() + 1) {
                cells.resize(columns.len() + 1, String::new());
                let ordered: Vec<_> = columns.iter().map(|&at| cells[at + 1].clone()).collect();
                cells.splice(1.., ordered);
            }
        }
        Ok(Self { sheet, header, rows, labels })
    }

    /// Whether a column holds the numbers from 0 or 1 up, in any order.
    pub(crate) fn counts_up(&self, column: usize) -> bool {
        let mut numbers: Vec<f64> =
            self.column(column).iter().filter_map(|cell| parse_number(cell)).collect();
        numbers.sort_by(f64::total_cmp);
        numbers.len() == self.rows.len()
            && [0.0, 1.0].contains(&numbers[0])
            && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    }

    /// Whether the first column holds names, or row numbers in order.
    pub(crate) fn starts_with_labels(&self) -> bool {
        let in_order = || self.column(0).iter().filter_map(|cell| parse_number(cell)).is_sorted();
        self.labels > 0 || self.counts_up(0) && in_order()
    }

    /// The cells of the longest row.
    pub(crate) fn width(&self) -> usize {
        self.rows.iter().map(|row| row.1.len()).max().unwrap_or(0)
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].1.get(column).map_or("", String::as_str)
    }

    pub(crate) fn column(&self, column: usize) -> Vec<String> {
        (0..self.rows.len()).map(|row| self.cell(row, column).to_owned()).collect()
    }

    /// The number in a cell, which may be a fraction such as 1/3.
    pub(crate) fn finite(&self, row: usize, column: usize, what: &str) -> Result<f64> {
        let (line, cell) = (self.rows[row].0, self.cell(row, column));
        self.sheet.require_clear(column)?;
        fraction(cell).map_or_else(|| self.sheet.finite(line, cell, what), Ok)
    }

    pub(crate) fn error(&self, line: usize, cause: impl Display) -> Error {
        self.sheet.lines.error(line, cause)
    }
}
