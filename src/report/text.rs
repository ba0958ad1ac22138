//! Tables for people, as aligned text. `page.rs` sets their cells as HTML.

use std::fmt::{self, Display};

/// Rows of text under a header. A column with nothing below its title is left out.
#[derive(Clone, Debug)]
pub(crate) struct Table(Vec<Vec<String>>);

impl Table {
    /// With these column titles.
    pub fn new(header: &[&str]) -> Self {
        Self(vec![header.iter().map(|&title| title.to_owned()).collect()])
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.0.push(cells.into_iter().collect());
    }

    pub(super) fn rows(&self) -> usize {
        self.0.len() - 1
    }

    fn width(rows: &[Vec<String>], column: usize) -> usize {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    }

    /// The header and the rows, each cell with the width of its column.
    pub(super) fn cells(&self) -> impl Iterator<Item = Vec<(&str, usize)>> {
        let filled = (0..self.0[0].len()).filter(|&column| Self::width(&self.0[1..], column) > 0);
        let columns: Vec<_> = filled.map(|column| (column, Self::width(&self.0, column))).collect();
        let rows = self.0.iter().filter(|_| self.0.len() > 1);
        rows.map(move |row| {
            columns
                .iter()
                .map(|&(column, width)| (row.get(column).map_or("", String::as_str), width))
                .collect()
        })
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cells().try_for_each(|row| {
            let cells: Vec<_> = row.iter().map(|&(cell, width)| format!("{cell:width$}")).collect();
            writeln!(f, "{}", cells.join("   ").trim_end())
        })
    }
}
