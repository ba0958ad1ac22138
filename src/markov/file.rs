//! Reads the matrices and vectors of one chain, whose states may have names.

use std::collections::HashMap;
use std::path::Path;

use super::matrix::{MAX_STATES, Matrix};
use crate::error::{Result, require};
use crate::formats::reading::Reading;
use crate::formats::table::{Content, Header, Table};

/// The most text that 2000 × 2000 numbers could take.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// The states that several files share. The first file that names them sets their order, and later
/// files with the same names are put in that order.
#[derive(Clone, Debug, Default)]
pub struct States {
    names: Vec<String>,
}

impl States {
    /// The names of `count` states, which are their numbers from 1 unless a file has named them.
    pub fn names(&self, count: usize) -> Vec<String> {
        let name = |state: usize| {
            self.names.get(state).cloned().unwrap_or_else(|| (state + 1).to_string())
        };
        (0..count).map(name).collect()
    }

    /// Reads a table of numbers or fractions such as 1/3, with or without a header and row labels.
    pub fn read_matrix(&mut self, path: &Path) -> Result<(Matrix, Reading)> {
        let (table, rows) = read(path)?;
        let is_square = rows.iter().all(|row| row.len() == rows.len());
        let order = if is_square { self.order(&table, rows.len())? } else { None };
        let counts = format!("{} rows of {}", rows.len(), rows[0].len());
        let reading = table.reading("a matrix", counts + remark(&order), &[]);
        let Some(order) = order else { return Ok((rows, reading)) };
        let row = |&x: &usize| order.iter().map(|&y| rows[x][y]).collect();
        Ok((order.iter().map(row).collect(), reading))
    }

    /// The same for one row or one column.
    pub fn read_vector(&mut self, path: &Path) -> Result<(Vec<f64>, Reading)> {
        let (table, rows) = read(path)?;
        require!(
            rows.len() == 1 || rows.iter().all(|row| row.len() == 1),
            "{} must hold one row or one column of numbers",
            path.display()
        );
        let values = rows.concat();
        let order = self.order(&table, values.len())?;
        let reading =
            table.reading("a vector", format!("{} values{}", values.len(), remark(&order)), &[]);
        let ordered = order.map(|order| order.iter().map(|&state| values[state]).collect());
        Ok((ordered.unwrap_or(values), reading))
    }

    /// The place of each state in this table, if that is not its own.
    fn order(&mut self, table: &Table, count: usize) -> Result<Option<Vec<usize>>> {
        let mut names = table.names(count);
        // That is how `markov build` heads its kernel.
        if names.iter().all(|name| name.starts_with("to_")) {
            names.iter_mut().for_each(|name| drop(name.drain(..3)));
        }
        let counts_from =
            |first: usize| names.iter().zip(first..).all(|(name, n)| *name == n.to_string());
        let places: HashMap<&String, usize> = names.iter().zip(0..).collect();
        if self.names.is_empty() {
            if places.len() == count && !counts_from(0) && !counts_from(1) {
                self.names = names;
            }
            return Ok(None);
        }
        let order: Vec<usize> =
            self.names.iter().filter_map(|name| places.get(name).copied()).collect();
        let stranger = self.names.iter().find(|name| !places.contains_key(name));
        match stranger {
            // Headings that share no name with the states say nothing of their order.
            _ if order.is_empty() || count != self.names.len() => Ok(None),
            Some(name) => {
                Err(table
                    .error(0, format_args!("it names the states, but `{name}` is not among them")))
            }
            None => Ok(Some(order).filter(|order| !order.is_sorted())),
        }
    }
}

fn remark(order: &Option<Vec<usize>>) -> &'static str {
    if order.is_some() { ", put in the order of the states by their names" } else { "" }
}

fn read(path: &Path) -> Result<(Table, Matrix)> {
    require!(
        path.metadata().map_or(0, |file| file.len()) <= MAX_FILE_BYTES,
        "{} is too large for a chain of at most {MAX_STATES} states",
        path.display()
    );
    let table = Table::load(path, Content::Square, Header::Found)?;
    let first = table.first_entry();
    let row = |row: usize| {
        let columns = first..table.rows[row].cells.len();
        columns.map(|column| table.finite_at(row, column, "entry")).collect()
    };
    let rows = (0..table.rows.len()).map(row).collect::<Result<_>>()?;
    Ok((table, rows))
}
