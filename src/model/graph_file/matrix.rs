//! Reads square tables of couplings, or of a QUBO.

use std::collections::HashSet;
use std::path::Path;

use super::format::GraphFormat;
use super::terms::{Terms, Vertices};
use crate::error::Result;
use crate::formats::numbers::{is_word, parse_number};
use crate::formats::table::{Content, Header, Row, Table};
use crate::memory::require_memory;
use crate::message::FORMAT;

/// What a table in memory takes at most for each byte of its file.
const BYTES_PER_BYTE: u64 = 48;
/// The rows above a matrix, at most.
const TITLE_ROWS: usize = 8;

/// Whether the header repeats the labels of the first rows, in their order.
pub(super) fn has_labelled_columns(table: &Table) -> bool {
    let names = table.header.cells.iter().skip(1);
    names.len() >= table.rows.len().max(2)
        && table.rows.len() > 1
        && names.zip(&table.rows).all(|(name, row)| *name == row.cells[0])
}

/// Whether the first rows of a table are those of a matrix, and not edges.
pub(super) fn is_one(table: &Table) -> Result<bool> {
    // Labelled rows are too wide for edges, so they may have been taken for a title.
    let all = table.title.iter().chain([&table.header]).chain(&table.rows);
    let (count, last) = (all.clone().count(), all.last().map_or(&[][..], |row| &row.cells));
    let (rows, header, width) = (&table.rows, &table.header.cells, table.width());
    let has_corner = header.first().is_some_and(String::is_empty) && header.len() == rows.len() + 1;
    if last.len() > 3 || has_corner || has_labelled_columns(table) {
        let is_numeric = last.iter().skip(1).all(|cell| cell.is_empty() || !is_word(cell));
        return Ok(is_numeric && count <= last.len() + TITLE_ROWS);
    }
    // Up to three rows of as many numbers are also an edge list.
    let entry = |i: usize, j: usize| parse_number(table.cell(i, j));
    let is_symmetric = |i| entry(i, i) == Some(0.0) && (0..i).all(|j| entry(i, j) == entry(j, i));
    if width > 1 && rows.len() == width && (0..width).all(is_symmetric) {
        let cause =
            format!("it may be a matrix or edges; give `{FORMAT} matrix` or `{FORMAT} edges`");
        return Err(table.error(0, cause));
    }
    Ok(false)
}

pub(super) fn read(path: &Path, format: Option<GraphFormat>, header: Header) -> Result<Terms> {
    require_memory(BYTES_PER_BYTE * path.metadata().map_or(0, |file| file.len()))?;
    let table = Table::load(path, Content::Square, header)?;
    let (count, first) = (table.rows.len(), table.first_entry());
    // Empty cells are 0. A row may end at the diagonal, but a shorter one has lost its place.
    let fewest = |row: usize| first + if table.is_spaced() { count } else { row };
    let misfits =
        |(index, row): &(usize, &Row)| !(fewest(*index)..=first + count).contains(&row.cells.len());
    if let Some((_, row)) = table.rows.iter().enumerate().find(misfits) {
        let cause = format!(
            "expected `u v J`, or the {count} entries of a square matrix, not {}; an adjacency list needs `{FORMAT} adjacency-list`",
            row.cells.len() - first
        );
        return Err(table.error(row.line, cause));
    }
    let mut names = table.names(count);
    if names.is_empty() {
        names = (0..count).map(|vertex| vertex.to_string()).collect();
    } else if names.iter().collect::<HashSet<_>>().len() < count {
        return Err(table.error(0, "two rows of the matrix have the same name"));
    }
    let mut terms = Terms::new(path, format.unwrap_or(GraphFormat::Matrix));
    terms.vertices = Vertices::Listed;
    names.iter().try_for_each(|name| terms.add(0, &[name], None))?;
    let mut empty = 0;
    for (i, j) in (0..count).flat_map(|i| (0..count).map(move |j| (i, j))) {
        let is_empty = table.cell(i, first + j).is_empty();
        let value = if is_empty { 0.0 } else { table.finite_at(i, first + j, "entry")? };
        empty += usize::from(is_empty);
        if value != 0.0 {
            terms.add(table.rows[i].line, &[&names[i], &names[j]], Some(value))?;
        }
    }
    if format.is_none() {
        require_no_diagonal(&terms)?;
    }
    terms.reading = table.reading("", "", &[]);
    terms.reading.skip(empty, "empty cell(s)");
    Ok(terms)
}

/// A diagonal may hold fields, or the linear terms of a QUBO, so the user must say which.
pub(super) fn require_no_diagonal(terms: &Terms) -> Result<()> {
    let diagonal = terms.list.iter().find(|term| term.cells > 1 && term.ends[0] == term.ends[1]);
    diagonal.map_or(Ok(()), |term| {
        let cause = format!(
            "the diagonal may hold fields or belong to a QUBO; give `{FORMAT} matrix` or `{FORMAT} qubo-matrix`"
        );
        Err(terms.error(term.line, cause))
    })
}
