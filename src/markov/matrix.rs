//! Square matrices and vectors, as lists of rows and as files.

use std::path::Path;

use crate::error::{Result, require};
use crate::formats::sheet::{Cells, Summaries};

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
    let mut table = Cells::read(path, Summaries::Sums)?;
    let (width, count) = (table.width(), table.rows.len());
    if table.labels == 0 && width > 1 {
        let is_index = |column: usize| table.cell(0, column) == format!("{column}");
        let tall = width == count + 1 || width == 2 && count > 2;
        // Numbers that head the columns or label the rows show in the shape.
        if count == width + 1 && (0..width).all(is_index) {
            table.rows.remove(0);
        } else if !table.header.is_empty() && count > 1 && tall && table.starts_with_labels() {
            table.labels = 1;
        }
    }
    let row = |row: usize| {
        (table.labels..table.rows[row].1.len())
            .map(|column| table.finite(row, column, "entry"))
            .collect()
    };
    (0..table.rows.len()).map(row).collect()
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
