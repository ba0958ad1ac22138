//! Square matrices and vectors, as lists of rows and as files.

use std::path::Path;

use crate::error::{Result, require};
use crate::formats::table::{Content, Header, Table};

pub(super) const MAX_STATES: usize = 2000;
/// The most text that 2000 × 2000 numbers could take.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// A square matrix, row by row.
pub type Matrix = Vec<Vec<f64>>;

pub(super) fn require_states(states: usize) -> Result<()> {
    require!(
        (1..=MAX_STATES).contains(&states),
        "there are {states} states; a dense chain must have from 1 to {MAX_STATES}"
    );
    Ok(())
}

pub(super) fn entries(matrix: &Matrix) -> impl Iterator<Item = (usize, usize, f64)> {
    matrix
        .iter()
        .enumerate()
        .flat_map(|(x, row)| row.iter().enumerate().map(move |(y, &value)| (x, y, value)))
}

/// How messages name an entry, counting from 1.
pub(super) fn entry(name: &str, x: usize, y: usize) -> String {
    format!("{name}[{},{}]", x + 1, y + 1)
}

pub(super) fn require_square(name: &str, matrix: &Matrix, states: usize) -> Result<()> {
    require_states(states)?;
    require!(
        matrix.len() == states,
        "{name} has {} rows, and there are {states} states",
        matrix.len()
    );
    for (x, row) in matrix.iter().enumerate() {
        require!(
            row.len() == states,
            "row {} of {name} has {} entries, and there are {states} states",
            x + 1,
            row.len()
        );
    }
    for (x, y, value) in entries(matrix) {
        require!(value.is_finite(), "{} is {value}", entry(name, x, y));
    }
    Ok(())
}

pub(super) fn dense(matrix: &Matrix) -> faer::Mat<f64> {
    faer::Mat::from_fn(matrix.len(), matrix[0].len(), |x, y| matrix[x][y])
}

pub(super) fn rows(matrix: &faer::Mat<f64>) -> Matrix {
    matrix.row_iter().map(|row| row.iter().copied().collect()).collect()
}

/// Reads a table of numbers or fractions such as 1/3, with or without a header and row labels.
pub fn read_matrix(path: &Path) -> Result<Matrix> {
    let bytes = path.metadata().map_or(0, |file| file.len());
    require!(
        bytes <= MAX_FILE_BYTES,
        "{} is too large for a chain of at most {MAX_STATES} states",
        path.display()
    );
    let table = Table::load(path, Content::Square, Header::Found)?;
    let (width, height) = (table.width(), table.rows.len());
    // A first column of row numbers shows only in the shape: it is one column too many.
    let has_spare_column = height > 1 && (width == height + 1 || width == 2 && height > 2);
    let is_numbered =
        has_spare_column && !table.header.cells.is_empty() && table.starts_with_labels();
    let first = table.labels.max(usize::from(is_numbered));
    let row = |row: usize| {
        let columns = first..table.rows[row].cells.len();
        columns.map(|column| table.finite_at(row, column, "entry")).collect()
    };
    (0..height).map(row).collect()
}

/// The same for one row or one column.
pub fn read_vector(path: &Path) -> Result<Vec<f64>> {
    let table = read_matrix(path)?;
    require!(
        table.len() == 1 || table.iter().all(|row| row.len() == 1),
        "{} must hold one row or one column of numbers",
        path.display()
    );
    Ok(table.concat())
}
