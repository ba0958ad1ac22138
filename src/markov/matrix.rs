//! Square matrices and vectors, as lists of rows.

use crate::error::{Result, require};

pub(super) const MAX_STATES: usize = 2000;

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
