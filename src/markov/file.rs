//! Reads the matrices and vectors of one chain, whose states may have names.

use std::path::Path;

use super::matrix::{MAX_STATES, Matrix};
use crate::error::{Result, require};
use crate::formats::reading::Reading;
use crate::formats::table::{Content, Header, Table, places};

/// The most text that 2000 × 2000 numbers could take.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// The states that several files share. The first file that names them sets their order, and later
/// files with the same names are put in that order. Labels that number the states are no names.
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
        let (order, remark) = if is_square { self.order(&table, rows.len())? } else { (None, "") };
        let counts = format!("{} rows of {}", rows.len(), rows[0].len());
        let reading = table.reading("a matrix", counts + remark, &[]);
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
        let (order, remark) = self.order(&table, values.len())?;
        let reading = table.reading("a vector", format!("{} values{remark}", values.len()), &[]);
        let ordered = order.map(|order| order.iter().map(|&state| values[state]).collect());
        Ok((ordered.unwrap_or(values), reading))
    }

    /// The place of each state in this table, if that is not its own, and a remark on that.
    fn order(&mut self, table: &Table, count: usize) -> Result<(Option<Vec<usize>>, &'static str)> {
        let mut names = table.names(count);
        if names.is_empty() && !self.names.is_empty() {
            let is_state =
                |name: &String| self.names.iter().any(|own| own.eq_ignore_ascii_case(name));
            let mut comments = table.commented_headers(count).flatten();
            names = comments.find(|names| names.iter().all(is_state)).unwrap_or_default();
        } else if names.iter().all(|name| name.starts_with("to_")) {
            // That is how `markov build` heads its kernel.
            names.iter_mut().for_each(|name| drop(name.drain(..3)));
        }
        let numbers = |first: usize| Vec::from_iter((first..first + count).map(|n| n.to_string()));
        let own = Some(self.names.clone()).filter(|own| own.len() == count);
        let order = [own, Some(numbers(0)), Some(numbers(1))].into_iter().flatten();
        if let Some(order) =
            order.filter(|_| names.len() == count).find_map(|wanted| places(&wanted, &names))
        {
            let order = Some(order).filter(|order| !order.is_sorted());
            let remark = if order.is_some() { ", put in the order of the states" } else { "" };
            return Ok((order, remark));
        } else if self.names.is_empty() && places(&names, &names).is_some() {
            self.names = names;
        } else if self.names.iter().any(|name| names.contains(name)) && self.names.len() == count {
            let name = self.names.iter().find(|name| !names.contains(name)).unwrap_or(&names[0]);
            return Err(
                table.error(0, format_args!("it names the states, but `{name}` is not among them"))
            );
        } else if !names.is_empty() {
            return Ok((None, ", taken in order, as its names are not those of the states"));
        }
        Ok((None, ""))
    }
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
