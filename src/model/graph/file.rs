//! Reads edge lists, CSV files and Gset files.

use std::collections::HashMap;
use std::path::Path;

use super::{Graph, Listing, MAX_VERTICES};
use crate::error::Result;
use crate::formats::sheet::{Lines, Sheet, is_comment, is_missing, parse_number};
use crate::model::ising::validate_energy;

const SOURCES: [&str; 10] =
    ["source", "from", "u", "src", "node1", "nodea", "vertex1", "v1", "tail", "i"];
const TARGETS: [&str; 10] =
    ["target", "to", "v", "dst", "node2", "nodeb", "vertex2", "v2", "head", "j"];
const WEIGHTS: [&str; 6] = ["weight", "coupling", "w", "j", "strength", "value"];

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
    /// Where a header puts u, v and the weight.
    columns: Option<[Option<usize>; 3]>,
    /// What it calls u and v.
    header: Vec<String>,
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
        let (mut sheet, mut entries) = (Sheet::open(path)?, Entries::default());
        sheet.for_rows(|sheet, line, cells| entries.add(sheet, line, cells))?;
        for column in entries.columns.unwrap_or([0, 1, 2].map(Some)).into_iter().flatten() {
            sheet.require_clear(column)?;
        }
        entries.require_no_row_is_lost(path, &sheet)?;
        let listing = entries.listing(&sheet.lines)?;
        Listing { file: Some(path.display().to_string()), ..listing }.try_into()
    }
}

fn whole_number(label: &str) -> Option<usize> {
    parse_number(label).filter(|x| x.fract() == 0.0 && *x >= 0.0).map(|x| x as usize)
}

impl Entries {
    fn add(&mut self, sheet: &Sheet, line: usize, cells: &[&str]) -> Result<()> {
        if self.columns.is_none()
            && self.entries.iter().take(9).all(|entry| entry.cells == 1)
            && self.take_header(cells).map_err(|cause| sheet.lines.error(line, cause))?
        {
            return Ok(());
        }
        let picked: Vec<&str>;
        let cells = match self.columns {
            Some(columns) => {
                picked = columns
                    .iter()
                    .flatten()
                    .map(|&column| cells.get(column).copied().unwrap_or(""))
                    .collect();
                if picked[1..].iter().all(|cell| cell.is_empty()) {
                    &picked[..1]
                } else {
                    &picked[..]
                }
            }
            None => cells,
        };
        if let Some(name) =
            cells.iter().take(2).find(|cell| self.header.iter().any(|name| name == *cell))
        {
            return Err(sheet.lines.error(line, format_args!("`{name}` is both a vertex and a name in the header; give the first edge a weight, or rename the vertex")));
        }
        if !(1..=3).contains(&cells.len()) || cells.iter().take(2).any(|cell| cell.is_empty()) {
            return Err(sheet.lines.error(
                line,
                format_args!("expected `u v J`, `u v` or `v`, not `{}`", cells.join(" | ")),
            ));
        }
        let weight = cells.get(2).map(|cell| sheet.finite(line, cell, "weight")).transpose()?;
        validate_energy("weight", weight.unwrap_or(1.0))
            .map_err(|cause| sheet.lines.error(line, cause))?;
        let ends = [cells[0], cells.get(1).unwrap_or(&cells[0])].map(|label| self.place(label));
        self.entries.push(Entry { line, ends, weight, cells: cells.len() });
        Ok(())
    }

    /// A row that starts with a vertex such as `#ising` was taken for a comment.
    fn require_no_row_is_lost(&self, path: &Path, sheet: &Sheet) -> Result<()> {
        if !self.labels.iter().any(|label| is_comment(label)) {
            return Ok(());
        }
        let (mut lines, mut line) = (Lines::open(path)?, String::new());
        while let Some(number) = lines.next(&mut line)? {
            if let Some(name) =
                sheet.start_of_comment(&line).filter(|name| self.places.contains_key(name))
            {
                return Err(lines.error(
                    number,
                    format_args!("`{name}` is a vertex, but also starts a comment; rename it"),
                ));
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

    /// Whether a row above the first edge is a header or a title. Single words above a header
    /// turn out to be a title too.
    fn take_header(&mut self, cells: &[&str]) -> Result<bool, String> {
        let plain: Vec<String> =
            cells.iter().map(|cell| cell.to_lowercase().replace([' ', '_'], "")).collect();
        // In `J,i,j` the vertex is the j in lower case.
        let named = |names: &[&str], taken: Option<usize>| {
            let places = |name: &&str| {
                (0..cells.len())
                    .filter(|&column| Some(column) != taken && plain[column] == *name)
                    .max_by_key(|&column| cells[column] == *name)
            };
            names.iter().find_map(places)
        };
        let is_word = |cell: &String| {
            parse_number(cell).is_none()
                && cell.contains(char::is_alphabetic)
                && !is_missing(cell)
                && cell != "none"
        };
        if let (Some(source), Some(target), true) = (
            named(&SOURCES, None),
            named(&TARGETS, None),
            plain.iter().all(|cell| parse_number(cell).is_none()),
        ) {
            let others: Vec<usize> = (0..cells.len())
                .filter(|&column| column != source && column != target && !cells[column].is_empty())
                .collect();
            let weight = named(&WEIGHTS, Some(target))
                .or(others.first().copied().filter(|_| others.len() == 1));
            if others.iter().any(|&column| ["h", "field"].contains(&&*plain[column])) {
                return Err(
                    "a column of fields is not understood; a row `v,v,h` sets the field of v"
                        .into(),
                );
            } else if weight.is_none() && !others.is_empty() {
                return Err("it is unclear which column holds the couplings; call it `weight`, or remove the others".into());
            }
            let header = [source, target].map(|column| cells[column].to_owned()).to_vec();
            *self = Self {
                columns: Some([Some(source), Some(target), weight]),
                header,
                ..Self::default()
            };
            return Ok(true);
        }
        Ok(self.entries.is_empty()
            && cells.len() >= 3
            && parse_number(cells[0]).is_none()
            && (is_word(&plain[2]) || cells.len() > 4))
    }

    fn listing(self, file: &Lines) -> Result<Listing> {
        let numbers: Vec<Option<usize>> =
            self.labels.iter().map(|label| whole_number(label)).collect();
        let numbered =
            |entry: &Entry| entry.ends.iter().all(|&end| numbers[end as usize].is_some());
        let mut entries = &self.entries[..];
        let mut listing = Listing {
            file: None,
            names: Vec::new(),
            first_number: 0,
            edges: Vec::new(),
            fields: Vec::new(),
        };
        let indices: Vec<usize> = if 2 * entries.iter().filter(|entry| numbered(entry)).count()
            >= entries.len()
        {
            let is_title = |entry: &&Entry| {
                entry.weight.is_none()
                    && entry
                        .ends
                        .iter()
                        .all(|&end| parse_number(&self.labels[end as usize]).is_none())
            };
            entries = &entries[entries.iter().take_while(is_title).count()..];
            if let Some(entry) = entries.iter().find(|entry| !numbered(entry)) {
                return Err(file.error(
                    entry.line,
                    "a vertex is not a whole number from 0 up, as in the other lines",
                ));
            }
            let numbers: Vec<usize> = numbers.iter().map(|number| number.unwrap_or(0)).collect();
            let (skipped, first_number, vertices) = numbering(file, entries, &numbers)?;
            (entries, listing.first_number, listing.fields) =
                (&entries[skipped..], first_number, vec![0.0; vertices]);
            numbers.iter().map(|number| number.saturating_sub(first_number)).collect()
        } else {
            listing.fields = vec![0.0; self.labels.len()];
            listing.names.clone_from(&self.labels);
            (0..self.labels.len()).collect()
        };
        if let [others @ .., last] = entries
            && !file.ended
            && !others.is_empty()
            && others.iter().all(|entry| entry.cells > last.cells)
        {
            return Err(file.error(
                last.line,
                "the file ends within this line, so it seems to be truncated; if not, end the line",
            ));
        }
        let mut seen = HashMap::new();
        for entry in entries.iter().filter(|entry| entry.cells > 1) {
            let [u, v] = entry.ends.map(|end| indices[end as usize] as u32);
            let [a, b] = entry.ends.map(|end| &self.labels[end as usize]);
            if let Some(first) = seen.insert((u.min(v), u.max(v)), entry.line) {
                let what =
                    if u == v { format!("the field of {a}") } else { format!("the edge {a} {b}") };
                return Err(file.error(
                    entry.line,
                    format_args!("{what} is repeated from line {first}; list it once"),
                ));
            }
            match entry.weight {
                Some(field) if u == v => listing.fields[u as usize] = field,
                None if u == v => {
                    return Err(file.error(
                        entry.line,
                        "a vertex cannot be its own neighbour; `v v h` sets a field",
                    ));
                }
                weight => listing.edges.push((u, v, weight.unwrap_or(1.0))),
            }
        }
        Ok(listing)
    }
}

/// The lines taken by a header `n m`, the first vertex number, and the number of vertices.
fn numbering(file: &Lines, entries: &[Entry], numbers: &[usize]) -> Result<(usize, usize, usize)> {
    let [first, rest @ ..] = entries else { return Err(file.error(0, "it holds no vertices")) };
    let ends = |entry: &Entry| entry.ends.map(|end| numbers[end as usize]);
    let range = |entries: &[Entry]| {
        let first = usize::from(entries.iter().flat_map(ends).all(|number| number > 0));
        (
            first,
            entries.iter().flat_map(ends).max().map_or(0, |last| last.saturating_add(1) - first),
        )
    };
    let ([n, m], (first_number, needed)) = (ends(first), range(rest));
    let weighted = rest.first().is_some_and(|entry| entry.cells == 3)
        && rest.iter().rev().skip(1).all(|entry| entry.cells == 3);
    let problem = |line, cause: String| Err(file.error(line, cause));
    let (skipped, first_number, vertices) = match (
        first.cells,
        m == rest.len(),
        needed <= n && n > 0,
    ) {
        (2, true, true) if weighted || m > n || m == 0 => (1, first_number, n),
        (2, true, true) => {
            return problem(
                first.line,
                format!(
                    "`{n} {m}` may be an edge or a header `n m`; write the edge as `{n} {m} 1`, or give every edge a weight"
                ),
            );
        }
        (2, false, true) if weighted || m > n.max(rest.len()) && rest.len() >= 8 => {
            let cause = if rest.len() < m { "the file is truncated: " } else { "" };
            return problem(
                first.line,
                format!("{cause}the header promises {m} edges, and {} follow", rest.len()),
            );
        }
        (2, true, false) if weighted && n > 1 => {
            let beyond =
                rest.iter().find(|entry| ends(entry).iter().any(|&end| end - first_number >= n));
            return problem(
                beyond.map_or(0, |entry| entry.line),
                format!("a vertex lies beyond the {n} that the header promises"),
            );
        }
        _ => (0, range(entries).0, range(entries).1),
    };
    if let Some(last) = rest.last().filter(|last| skipped == 1 && weighted && last.cells < 3) {
        return problem(
            last.line,
            "this edge has no weight, so the file seems to be truncated".into(),
        );
    }
    if vertices > MAX_VERTICES.min(1_000_000 + 100 * entries.len()) {
        return problem(
            0,
            format!(
                "it numbers {vertices} vertices in only {} lines; number them without gaps, or give them names",
                entries.len()
            ),
        );
    }
    Ok((skipped, first_number, vertices))
}
