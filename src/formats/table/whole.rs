//! A whole table in memory, with its row labels and totals told apart from its numbers.

use std::path::Path;

use super::Table;
use super::header::{Content, Header, Row, named_columns};
use crate::error::Result;
use crate::formats::numbers::{fraction, is_missing, is_word, parse_number, whole_number};

/// Whether this word is more likely a mistyped number than a name, as `O.5` is.
fn is_mistyped(cell: &str) -> bool {
    is_missing(cell) || cell.split('.').any(|part| part.starts_with(char::is_numeric))
}

pub(crate) fn is_total(label: &str) -> bool {
    ["total", "totals", "sum"].iter().any(|word| label.eq_ignore_ascii_case(word))
}

/// Removes the totals and means that a spreadsheet has below its data.
fn drop_summaries(table: &mut Table, content: Content) -> Result<()> {
    let is_mean = |row: &Row| match &*row.cells[0].to_lowercase() {
        name if is_total(name) => Some(false),
        // Among ranks such as `Good` and `Poor`, `Average` is one more.
        "average" | "mean" if !matches!(content, Content::Square) => Some(true),
        _ => None,
    };
    let value = |cell: &String| parse_number(cell).or_else(|| fraction(cell));
    let last = table.rows.iter().rposition(|row| is_mean(row).is_none());
    for summary in table.rows.split_off(last.map_or(0, |last| last + 1)) {
        let count = if is_mean(&summary) == Some(true) { table.rows.len() as f64 } else { 1.0 };
        let fits = |column: usize, shown: f64| {
            let values = || table.rows.iter().filter_map(|row| value(row.cells.get(column)?));
            // A spreadsheet may have rounded the cells, and the total too.
            (values().sum::<f64>() / count - shown).abs()
                <= 0.02 * values().map(f64::abs).sum::<f64>() / count + 0.5
        };
        let cells = summary.cells.iter().enumerate();
        let mut clear = cells.filter(|&(column, _)| table.require_clear(column).is_ok());
        if !clear.all(|(column, cell)| value(cell).is_none_or(|shown| fits(column, shown))) {
            let (name, advice) =
                (&summary.cells[0], "remove the row, or if it is a name, rename it");
            let cause = format!("`{name}` is not that of the rows above; {advice}");
            return Err(table.error(summary.line, cause));
        }
        table.skipped.push(format!("`{}` in line {}", summary.cells[0], summary.line));
    }
    Ok(())
}

/// Removes a first line that holds only the number of the wider rows below it.
fn drop_count(table: &mut Table) {
    if let [first, second, ..] = &table.rows[..]
        && let [count] = &first.cells[..]
        && second.cells.len() > 1
        && whole_number(count) == Some(table.rows.len() - 1)
    {
        let line = table.rows.remove(0).line;
        table.skipped.push(format!("the count in line {line}"));
    }
}

/// Whether the header repeats the row labels. If so, the columns are put in the order of the rows.
fn sort_named_columns(table: &mut Table) -> bool {
    let rows = &mut table.rows;
    let Some(columns) = named_columns(&table.header.cells, rows) else { return false };
    let is_labelled = rows.iter().any(|row| row.cells.len() == columns.len() + 1);
    if is_labelled && !columns.is_sorted() {
        for Row { cells, .. } in rows.iter_mut().filter(|row| row.cells.len() <= columns.len() + 1)
        {
            cells.resize(columns.len() + 1, String::new());
            let ordered: Vec<_> = columns.iter().map(|&at| cells[at + 1].clone()).collect();
            cells.splice(1.., ordered);
        }
    }
    is_labelled
}

impl Table {
    /// Reads all rows into memory, and finds out whether the first column labels them.
    pub(crate) fn load(path: &Path, content: Content, header: Header) -> Result<Self> {
        let mut table = Self::read(path, content, header, |_| false)?;
        drop_summaries(&mut table, content)?;
        drop_count(&mut table);
        let (header, rows) = (&table.header.cells, &table.rows);
        if let [name] = &header[..]
            && is_mistyped(name)
            && rows.iter().all(|row| row.cells.len() == 1)
        {
            let cause =
                format!("`{name}` may be a mistyped number; correct it, or rename the column");
            return Err(table.error(table.header.line, cause));
        } else if rows.is_empty() {
            let example =
                header.last().map_or(String::new(), |cell| format!("; `{cell}` is not one"));
            return Err(table.error(0, format_args!("it holds no numbers{example}")));
        }
        let is_label = |cell: &str| is_word(cell) && (rows.len() > 1 || !is_mistyped(cell));
        let has_names = 2 * rows.iter().filter(|row| is_label(&row.cells[0])).count() > rows.len();
        let has_corner = header.first().is_some_and(String::is_empty);
        table.labels = usize::from(sort_named_columns(&mut table) || has_names || has_corner);
        Ok(table)
    }

    /// Whether a column holds the numbers from 0 or 1 up, in any order.
    pub(crate) fn counts_up(&self, column: usize) -> bool {
        let mut numbers: Vec<f64> = self.column(column).filter_map(parse_number).collect();
        numbers.sort_by(f64::total_cmp);
        numbers.len() == self.rows.len()
            && [0.0, 1.0].contains(&numbers[0])
            && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    }

    /// Whether the first column holds names, or row numbers in order.
    pub(crate) fn starts_with_labels(&self) -> bool {
        self.labels > 0 || self.counts_up(0) && self.column(0).filter_map(parse_number).is_sorted()
    }

    /// The first column of a matrix's entries. Row numbers before it show only in the shape: they
    /// are one column too many.
    pub(crate) fn first_entry(&self) -> usize {
        let (width, height) = (self.width(), self.rows.len());
        let has_spare_column = height > 1 && (width == height + 1 || width == 2 && height > 2);
        let is_numbered =
            has_spare_column && !self.header.cells.is_empty() && self.starts_with_labels();
        self.labels.max(usize::from(is_numbered))
    }

    /// The names of a matrix's `count` rows, from their labels or else from the header, or none.
    pub(crate) fn names(&self, count: usize) -> Vec<String> {
        match &self.header.cells[..] {
            _ if self.first_entry() > 0 && self.rows.len() == count => {
                self.column(0).map(String::from).collect()
            }
            names if names.len() == self.first_entry() + count => {
                names[names.len() - count..].into()
            }
            _ => Vec::new(),
        }
    }

    /// The number of cells in the longest row.
    pub(crate) fn width(&self) -> usize {
        self.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0)
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].cells.get(column).map_or("", String::as_str)
    }

    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        (0..self.rows.len()).map(move |row| self.cell(row, column))
    }

    /// The number in a cell, which may be a fraction such as 1/3.
    pub(crate) fn finite_at(&self, row: usize, column: usize, what: &str) -> Result<f64> {
        let (line, cell) = (self.rows[row].line, self.cell(row, column));
        self.require_clear(column)?;
        fraction(cell).map_or_else(|| self.finite(line, cell, what), Ok)
    }
}
