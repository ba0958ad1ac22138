//! Reads edge lists, CSV files and Gset files.

use std::collections::HashMap;
use std::path::Path;

use super::{Graph, Listing, MAX_VERTICES};
use crate::error::Result;
use crate::formats::lines::Lines;
use crate::formats::numbers::{parse_number, whole_number};
use crate::formats::table::{Content, Header, Table, is_comment};
use crate::model::scale::validate_energy;

const SOURCES: [&str; 10] =
    ["source", "from", "u", "src", "node1", "nodea", "vertex1", "v1", "tail", "i"];
const TARGETS: [&str; 10] =
    ["target", "to", "v", "dst", "node2", "nodeb", "vertex2", "v2", "head", "j"];
const WEIGHTS: [&str; 6] = ["weight", "coupling", "w", "j", "strength", "value"];

type Edge = (u32, u32, f64);

/// One line: a vertex alone, an edge, or a field.
struct Entry {
    line: usize,
    /// Places in the list of labels. The same twice for a vertex alone or a field.
    ends: [u32; 2],
    weight: Option<f64>,
    cells: usize,
}

#[derive(Default)]
struct Entries {
    entries: Vec<Entry>,
    labels: Vec<String>,
    places: HashMap<String, u32>,
}

impl Graph {
    /// Reads lines `u v J` or `u v`, where `v v h` sets a field and `v` alone adds a vertex.
    /// Vertices are named, or numbered from 0 or 1. CSV and Gset's first line `n m` are understood.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut lines, mut banner) = (Lines::preview(path)?, String::new());
        if lines.next(&mut banner)?.is_some() && banner.starts_with("%%MatrixMarket") {
            return Err(lines.error(
                1,
                "MatrixMarket files are not understood; remove the banner and the line of sizes",
            ));
        }
        let mut table = Table::open(path, Content::Pairs { is_header }, Header::Found)?;
        let columns =
            columns(&table.header.cells).map_err(|cause| table.error(table.header.line, cause))?;
        let mut entries = Entries::default();
        table.for_rows(|table, line, cells| match &columns {
            Some(columns) => entries.add(table, line, &pick(table, line, cells, columns)?),
            None if entries.meet_late_header(cells) => {
                Err(table.error(line, "this may be an edge, or a header below a long title; give it a weight, or remove the title"))
            }
            None => entries.add(table, line, cells),
        })?;
        for &column in columns.as_deref().unwrap_or(&[0, 1, 2]) {
            table.require_clear(column)?;
        }
        entries.require_no_row_is_lost(path, &table)?;
        let listing = entries.listing(&table)?;
        Listing { file: Some(path.display().to_string()), ..listing }.try_into()
    }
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
    let Some((source, target)) = ends_named(header) else { return Ok(None) };
    let is_other = |&at: &usize| at != source && at != target && !header[at].is_empty();
    let others: Vec<usize> = (0..header.len()).filter(is_other).collect();
    let weight = column_called(header, &WEIGHTS, Some(target))
        .or(others.first().copied().filter(|_| others.len() == 1));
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
            "`{name}` is both a vertex and a name in the header; give the first edge a weight, or rename the vertex"
        )
    } else if columns.len() == 2
        && let Some(number) = cells.get(header.len()).filter(|cell| parse_number(cell).is_some())
    {
        format!(
            "the header names no column for `{number}`; if it is a coupling, call its column `weight`"
        )
    } else {
        if picked[1..].iter().all(|cell| cell.is_empty()) {
            picked.truncate(1);
        }
        return Ok(picked);
    };
    Err(table.error(line, cause))
}

impl Entries {
    fn add(&mut self, table: &Table, line: usize, cells: &[&str]) -> Result<()> {
        if cells.len() > 3 || cells.iter().take(2).any(|cell| cell.is_empty()) {
            let cause = format!("expected `u v J`, `u v` or `v`, not `{}`", cells.join(" | "));
            return Err(table.error(line, cause));
        }
        let weight = cells.get(2).map(|cell| table.finite(line, cell, "weight")).transpose()?;
        validate_energy("weight", weight.unwrap_or(1.0))
            .map_err(|cause| table.error(line, cause))?;
        let ends = [cells[0], cells.get(1).unwrap_or(&cells[0])].map(|label| self.place(label));
        self.entries.push(Entry { line, ends, weight, cells: cells.len() });
        Ok(())
    }

    /// Whether this row names the columns below more lone words than were searched for a header.
    fn meet_late_header(&self, cells: &[&str]) -> bool {
        self.entries.iter().take(9).all(|entry| entry.cells == 1)
            && is_header(&cells.iter().map(|&cell| cell.into()).collect::<Vec<_>>())
    }

    /// Fails if a row was taken for a comment because it starts with a vertex such as `#ising`.
    fn require_no_row_is_lost(&self, path: &Path, table: &Table) -> Result<()> {
        if !self.labels.iter().any(|label| is_comment(label)) {
            return Ok(());
        }
        let (mut lines, mut line) = (Lines::open(path)?, String::new());
        while let Some(number) = lines.next(&mut line)? {
            let start = table.start_of_comment(&line);
            if let Some(name) = start.filter(|name| self.places.contains_key(name)) {
                let cause = format!("`{name}` is a vertex, but also starts a comment; rename it");
                return Err(table.error(number, cause));
            }
        }
        Ok(())
    }

    fn place(&mut self, label: &str) -> u32 {
        self.places.get(label).copied().unwrap_or_else(|| {
            self.labels.push(label.to_owned());
            *self.places.entry(label.to_owned()).or_insert(self.labels.len() as u32 - 1)
        })
    }

    /// The vertices are numbered if at least half of the rows number them, and otherwise named.
    fn listing(self, table: &Table) -> Result<Listing> {
        let numbers: Vec<_> = self.labels.iter().map(|label| whole_number(label)).collect();
        let has_name =
            |entry: &&Entry| entry.ends.iter().any(|&end| numbers[end as usize].is_none());
        if 2 * self.entries.iter().filter(has_name).count() > self.entries.len() {
            require_no_edge_in_title(table)?;
            let (edges, fields) = self.bonds(table, 0, self.labels.len(), |place| place)?;
            return Ok(Listing { file: None, names: self.labels, first_number: 0, edges, fields });
        }
        // A row of units may follow the header.
        let is_word = |end: u32| parse_number(&self.labels[end as usize]).is_none();
        let is_units =
            |entry: &&Entry| entry.weight.is_none() && entry.ends.map(is_word) == [true; 2];
        let units = self.entries.iter().take_while(is_units).count();
        if let Some(entry) = self.entries[units..].iter().find(has_name) {
            let cause = "a vertex is not a whole number from 0 up, as in the other lines";
            return Err(table.error(entry.line, cause));
        }
        let numbers: Vec<usize> = numbers.iter().map(|number| number.unwrap_or(0)).collect();
        let stated = stated_size(table, &self.entries[units..], &numbers)?;
        let skipped = units + usize::from(stated.is_some());
        let (first_number, needed) = span(&self.entries[skipped..], &numbers);
        let (vertices, lines) = (stated.unwrap_or(needed), self.entries.len());
        if vertices > MAX_VERTICES.min(1_000_000 + 100 * lines) {
            let advice = "number them without gaps, or give them names";
            return Err(table.error(
                0,
                format!("it numbers {vertices} vertices in only {lines} lines; {advice}"),
            ));
        }
        let (edges, fields) =
            self.bonds(table, skipped, vertices, |place| numbers[place] - first_number)?;
        Ok(Listing { file: None, names: Vec::new(), first_number, edges, fields })
    }

    /// The edges and fields in all but the first `skipped` entries. `vertex` numbers the labels.
    fn bonds(
        &self,
        table: &Table,
        skipped: usize,
        vertices: usize,
        vertex: impl Fn(usize) -> usize,
    ) -> Result<(Vec<Edge>, Vec<f64>)> {
        let entries = &self.entries[skipped..];
        if let [others @ .., last] = entries
            && table.ends_within_line()
            && !others.is_empty()
            && others.iter().all(|entry| entry.cells > last.cells)
        {
            let cause =
                "the file ends within this line, so it seems to be truncated; if not, end the line";
            return Err(table.error(last.line, cause));
        }
        let (mut edges, mut fields, mut seen) = (Vec::new(), vec![0.0; vertices], HashMap::new());
        for entry in entries.iter().filter(|entry| entry.cells > 1) {
            let [u, v] = entry.ends.map(|end| vertex(end as usize) as u32);
            if let Some(first) = seen.insert((u.min(v), u.max(v)), entry.line) {
                let [a, b] = entry.ends.map(|end| &self.labels[end as usize]);
                let what =
                    if u == v { format!("the field of {a}") } else { format!("the edge {a} {b}") };
                let cause = format!("{what} is repeated from line {first}; list it once");
                return Err(table.error(entry.line, cause));
            }
            match entry.weight {
                Some(field) if u == v => fields[u as usize] = field,
                None if u == v => {
                    let cause = "a vertex cannot be its own neighbour; `v v h` sets a field";
                    return Err(table.error(entry.line, cause));
                }
                weight => edges.push((u, v, weight.unwrap_or(1.0))),
            }
        }
        Ok((edges, fields))
    }
}

/// If the first rows number their vertices, one or two words above them were taken for a title.
/// Among named vertices they could be data.
fn require_no_edge_in_title(table: &Table) -> Result<()> {
    let mut skipped = table.title.iter().chain([&table.header]);
    match skipped.find(|row| (1..=2).contains(&row.cells.len())) {
        Some(row) if !is_header(&table.header.cells) => Err(table.error(
            row.line,
            "this may be a title or data; start a title with `#`, or add a header",
        )),
        _ => Ok(()),
    }
}

/// Whether the vertices of these entries count from 0 or 1, and how many that makes.
fn span(entries: &[Entry], numbers: &[usize]) -> (usize, usize) {
    let ends = entries.iter().flat_map(|entry| entry.ends).map(|end| numbers[end as usize]);
    let first = usize::from(ends.clone().all(|number| number > 0));
    (first, ends.max().map_or(0, |last| last.saturating_add(1) - first))
}

/// The number of vertices, if the first entry is Gset's `n m` and not an edge.
fn stated_size(table: &Table, entries: &[Entry], numbers: &[usize]) -> Result<Option<usize>> {
    let [first, rest @ ..] = entries else { return Err(table.error(0, "it holds no vertices")) };
    if first.cells != 2 {
        return Ok(None);
    }
    let ends = |entry: &Entry| entry.ends.map(|end| numbers[end as usize]);
    let ([n, m], (first_number, needed), count) = (ends(first), span(rest, numbers), rest.len());
    // The last line is left out, since it may have been cut short.
    let weighted = rest.first().is_some_and(|entry| entry.cells == 3)
        && rest.iter().rev().skip(1).all(|entry| entry.cells == 3);
    let (edges_fit, vertices_fit) = (m == count, needed <= n && n > 0);
    let (line, cause) = match (edges_fit, vertices_fit) {
        (true, true) if weighted && rest[count - 1].cells < 3 => (
            rest[count - 1].line,
            "this edge has no weight, so the file seems to be truncated".into(),
        ),
        (true, true) if weighted || m > n || m == 0 => return Ok(Some(n)),
        (true, true) => {
            let advice = format!("write the edge as `{n} {m} 1`, or give every edge a weight");
            (first.line, format!("`{n} {m}` may be an edge or a header `n m`; {advice}"))
        }
        (false, true) if weighted || m > n.max(count) && count >= 8 => {
            let cause = if count < m { "the file is truncated: " } else { "" };
            (first.line, format!("{cause}the header promises {m} edges, and {count} follow"))
        }
        (true, false) if weighted && n > 1 => {
            let is_beyond = |entry: &&Entry| ends(entry).iter().any(|&end| end - first_number >= n);
            let line = rest.iter().find(is_beyond).map_or(0, |entry| entry.line);
            (line, format!("a vertex lies beyond the {n} that the header promises"))
        }
        _ => return Ok(None),
    };
    Err(table.error(line, cause))
}
