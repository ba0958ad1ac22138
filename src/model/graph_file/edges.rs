//! Reads tables of edges.

use std::path::Path;

use super::format::GraphFormat;
use super::terms::{Term, Terms};
use super::{matrix, size_line};
use crate::error::Result;
use crate::formats::lines::Lines;
use crate::formats::numbers::parse_number;
use crate::formats::table::{Content, Header, Table, is_comment, is_total};
use crate::message::{FORMAT, HEADER};

const SOURCES: [&str; 10] =
    ["source", "from", "u", "src", "node1", "nodea", "vertex1", "v1", "tail", "i"];
const TARGETS: [&str; 10] =
    ["target", "to", "v", "dst", "node2", "nodeb", "vertex2", "v2", "head", "j"];
pub(super) const WEIGHTS: [&str; 6] = ["weight", "coupling", "w", "j", "strength", "value"];
/// Columns of numbers that are no weights.
const LABELS: [&str; 7] = ["key", "id", "index", "label", "type", "time", "timestamp"];

/// Without a `format`, the table may turn out to be a matrix, or to start with its size.
pub(super) fn read(path: &Path, format: Option<GraphFormat>, header: Header) -> Result<Terms> {
    let mut table = Table::open(path, Content::Pairs { is_header }, header)?;
    let is_matrix = matrix::has_labelled_columns(&table) || !is_header(&table.header.cells);
    if format.is_none() && is_matrix && matrix::is_one(&table)? {
        return matrix::read(path, None, header);
    }
    let columns = find_columns(&mut table, format, header)?;
    let mut terms = Terms::new(path, format.unwrap_or(GraphFormat::Edges));
    table.for_rows(|table, line, cells| match &columns {
        Some(columns) => add(&mut terms, table, line, &pick(table, line, cells, columns)?),
        None => add(&mut terms, table, line, cells),
    })?;
    let width = terms.list.iter().map(|term| usize::from(term.cells)).max().unwrap_or(0);
    let used = columns.clone().unwrap_or_else(|| (0..width).collect());
    used.iter().try_for_each(|&column| table.require_clear(column))?;
    require_no_row_is_lost(&terms, path, &table)?;

    // The vertices are numbered if at least half of the rows have no word, and otherwise named.
    let numbers = terms.numbers();
    let words: Vec<_> = terms.labels.iter().map(|label| parse_number(label).is_none()).collect();
    let has_name = |term: &&Term| term.ends.iter().any(|&end| numbers[end as usize].is_none());
    let named =
        terms.list.iter().filter(|term| term.ends.iter().any(|&end| words[end as usize])).count();
    let may_mix = matches!(format, Some(GraphFormat::Edges | GraphFormat::Qubo))
        && terms.list.iter().any(|term| has_name(&term));
    if terms.list.is_empty() && !table.header.cells.is_empty() {
        let cause = "no row is `u v J`, `u v` or `v`, so it holds no vertices; quote names that have spaces";
        return Err(table.error(0, cause));
    } else if 2 * named <= terms.list.len() && !may_mix {
        let is_word = |end: u32| words[end as usize];
        let is_units = |term: &&Term| term.cells < 3 && term.ends.map(is_word) == [true; 2];
        let units = terms.list.iter().take_while(is_units).count();
        table
            .skipped
            .extend(terms.list.drain(..units).map(|row| format!("the units in line {}", row.line)));
        if let Some(term) = terms.list.iter().find(has_name) {
            let cause = format!(
                "a vertex is not a whole number from 0 up; if it is a name, give `{FORMAT} edges`"
            );
            return Err(table.error(term.line, cause));
        }
        size_line::take(&mut terms, format)?;
    } else if format == Some(GraphFormat::Gset) {
        return Err(table.error(0, "a Gset file numbers its vertices, and this one names them"));
    } else if header == Header::Found && columns.is_none() {
        require_clear_start(&terms, &table)?;
    }
    require_no_total(&terms, format)?;
    require_whole(&terms, &table)?;
    terms.reading = table.reading("", "", &used);
    Ok(terms)
}

/// The columns of u, v and perhaps the weight, unless they are taken in that order.
fn find_columns(
    table: &mut Table,
    format: Option<GraphFormat>,
    header: Header,
) -> Result<Option<Vec<usize>>> {
    let is_open = header == Header::Found && table.header.cells.is_empty();
    let comment = table.commented_headers(3).flatten().find(|names| is_open && is_header(names));
    let names = comment.as_ref().unwrap_or(&table.header.cells);
    if format.is_none() && column_called(names, &["q", "qij"], None).is_some() {
        let cause = format!("Q may be a QUBO's; give `{FORMAT} qubo`, or `{FORMAT} edges`");
        return Err(table.error(table.header.line, cause));
    }
    // A comment in the usual order changes nothing, and so rows may still leave out their weight.
    if let Some(names) = comment.filter(|names| ends_named(names) != Some((0, 1))) {
        table.header.cells = names;
    }
    if let [first, _, ..] = &table.rows[..]
        && is_open
        && !table.is_spaced()
        && first.cells == ["0", "1", "2"]
    {
        return Err(table.unclear(first.line, "an edge, or pandas's numbers of the columns"));
    }
    columns(&table.header.cells).map_err(|cause| table.error(table.header.line, cause))
}

/// The column other than `taken` that has the first of these names.
fn column_called(header: &[String], names: &[&str], taken: Option<usize>) -> Option<usize> {
    names.iter().find_map(|name| {
        let is_called = |&at: &usize| header[at].to_lowercase().replace([' ', '_'], "") == *name;
        let columns = (0..header.len()).filter(|&at| Some(at) != taken).filter(is_called);
        // In `J,i,j` the vertex is the j in lower case.
        columns.max_by_key(|&at| header[at] == *name)
    })
}

/// The columns of u and v, if this row names both.
fn ends_named(row: &[String]) -> Option<(usize, usize)> {
    let ends = column_called(row, &SOURCES, None).zip(column_called(row, &TARGETS, None));
    ends.filter(|_| row.iter().all(|cell| parse_number(cell).is_none()))
}

fn is_header(row: &[String]) -> bool {
    ends_named(row).is_some()
}

/// The columns of u, v and perhaps the weight, unless the header has other names than the usual.
fn columns(header: &[String]) -> Result<Option<Vec<usize>>, &'static str> {
    let Some((source, target)) = ends_named(header) else {
        let weight =
            column_called(header, &WEIGHTS[..2], None).filter(|&at| at < 2 && header.len() == 3);
        return Ok(weight.map(|weight| vec![1 - weight, 2, weight]));
    };
    let is_other = |&at: &usize| at != source && at != target && !header[at].is_empty();
    let others: Vec<usize> = (0..header.len()).filter(is_other).collect();
    let weight = column_called(header, &WEIGHTS, Some(target)).or(others
        .first()
        .copied()
        .filter(|_| others.len() == 1 && column_called(header, &LABELS, None).is_none()));
    if column_called(header, &["h", "field"], None).is_some() {
        Err("a column of fields is not understood; a row `v,v,h` sets the field of v")
    } else if weight.is_none() && !others.is_empty() {
        Err(
            "it is unclear which column holds the couplings; call it `weight`, or remove the others",
        )
    } else {
        Ok(Some([source, target].into_iter().chain(weight).collect()))
    }
}

/// The cells of a row in the order `u v J`, or only the first for a vertex alone.
fn pick<'a>(
    table: &Table,
    line: usize,
    cells: &[&'a str],
    columns: &[usize],
) -> Result<Vec<&'a str>> {
    let header = &table.header.cells;
    let mut picked: Vec<_> =
        columns.iter().map(|&at| cells.get(at).copied().unwrap_or("")).collect();
    let is_in_header = |cell: &&&str| columns[..2].iter().any(|&at| header[at] == **cell);
    let cause = if let Some(name) = picked[..2].iter().find(is_in_header) {
        format!(
            "`{name}` is both a vertex and a name in the header; rename it, or give `{HEADER} none`"
        )
    } else if let Some(number) = cells.get(header.len()).filter(|cell| parse_number(cell).is_some())
    {
        let remedy = match columns.len() {
            2 => "if it is a coupling, call its column `weight`",
            _ => "name that column, or write decimals with a point",
        };
        format!("the header names no column for `{number}`; {remedy}")
    } else {
        if picked[1..].iter().all(|cell| cell.is_empty()) {
            picked.truncate(1);
        }
        return Ok(picked);
    };
    Err(table.error(line, cause))
}

fn add(terms: &mut Terms, table: &Table, line: usize, cells: &[&str]) -> Result<()> {
    if cells.len() > 3 || cells.iter().take(2).any(|cell| cell.is_empty()) {
        let cause = format!(
            "expected `u v J`, `u v` or `v`, not `{}`; quote a name that has spaces, or give the `{FORMAT}`",
            cells.join(" | ")
        );
        return Err(table.error(line, cause));
    }
    let weight = cells.get(2).map(|cell| table.finite(line, cell, "weight")).transpose()?;
    terms.add(line, &cells[..cells.len().min(2)], weight)
}

/// Fails if a row was taken for a comment because it starts with a vertex such as `#ising`.
fn require_no_row_is_lost(terms: &Terms, path: &Path, table: &Table) -> Result<()> {
    if !terms.labels.iter().any(|label| is_comment(label)) {
        return Ok(());
    }
    let check = |lines: &Lines, number, line: &str| match table
        .start_of_comment(line)
        .filter(|name| terms.has_label(name))
    {
        Some(name) => Err(lines
            .error(number, format!("`{name}` is a vertex, but also starts a comment; rename it"))),
        None => Ok(()),
    };
    Lines::open(path)?.for_each(|_| false, check).map(drop)
}

/// Among named vertices, words alone cannot tell a title or a header from an edge. So a skipped row
/// must not look like data, and the first edge must have a vertex that comes up again.
fn require_clear_start(terms: &Terms, table: &Table) -> Result<()> {
    for row in table.title.iter().chain([&table.header]) {
        let ends_with_weight = row.cells.last().is_some_and(|cell| parse_number(cell).is_some());
        if (1..=2).contains(&row.cells.len()) || ends_with_weight {
            return Err(table.unclear(row.line, "a title or an edge, whose names need quotes"));
        }
    }
    let mut mentions = vec![0usize; terms.labels.len()];
    for &Term { ends: [u, v], .. } in &terms.list {
        mentions[u as usize] += 1;
        mentions[v as usize] += usize::from(u != v);
    }
    let is_apart = |term: &&Term| term.ends.iter().all(|&end| mentions[end as usize] == 1);
    let [first, rest @ ..] = &terms.list[..] else { return Ok(()) };
    // A title such as `Graph of 2024` has the form of an edge with a weight.
    let is_like_title =
        first.cells < 3 || table.is_spaced() && !rest.iter().any(|term| is_apart(&term));
    let below_title = terms.list.iter().find(|term| term.cells > 1).filter(|_| first.cells == 1);
    if let Some(row) =
        below_title.filter(|row| is_header(&row.ends.map(|end| terms.labels[end as usize].clone())))
    {
        return Err(table.unclear(row.line, "an edge, or a header below a long title"));
    } else if table.header.cells.is_empty() && !rest.is_empty() && is_apart(&first) && is_like_title
    {
        return Err(
            table.unclear(first.line, "a title, a header or data, as its names never recur")
        );
    }
    Ok(())
}

/// A last row `Total 5` would make two spins that the graph does not have.
fn require_no_total(terms: &Terms, format: Option<GraphFormat>) -> Result<()> {
    let [others @ .., last] = &terms.list[..] else { return Ok(()) };
    let name = &terms.labels[last.ends[0] as usize];
    let recurs = || others.iter().any(|term| term.ends.contains(&last.ends[0]));
    if format.is_none() && is_total(name) && !recurs() {
        let cause =
            format!("`{name}` may be a total or a vertex; remove it, or give `{FORMAT} edges`");
        return Err(terms.error(last.line, cause));
    }
    Ok(())
}

/// Fails if the file ends within a last row that is shorter than all others.
fn require_whole(terms: &Terms, table: &Table) -> Result<()> {
    if let [others @ .., last] = &terms.list[..]
        && table.ends_within_line()
        && !others.is_empty()
        && others.iter().all(|term| term.cells > last.cells)
    {
        let cause =
            "the file ends within this line, so it seems to be truncated; if not, end the line";
        return Err(table.error(last.line, cause));
    }
    Ok(())
}
