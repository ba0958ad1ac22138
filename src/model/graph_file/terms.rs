//! The terms that a file lists, and the rules that all formats share for vertices and repeats.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::format::GraphFormat;
use crate::error::{Error, Result};
use crate::formats::lines::error_at;
use crate::formats::numbers::whole_number;
use crate::formats::reading::Reading;
use crate::message::FORMAT;
use crate::model::graph::{Listing, MAX_VERTICES};
use crate::model::scale::validate_energy;

/// A vertex alone, an edge, or a field.
pub(super) struct Term {
    pub line: usize,
    /// Places in the list of labels. The same twice for a vertex alone or a field.
    pub ends: [u32; 2],
    pub value: f64,
    /// 1 for a vertex alone, 2 if the value is left out, and otherwise 3.
    pub cells: u8,
}

/// Which vertices there are.
pub(super) enum Vertices {
    /// Those that occur: by number if all are numbers, and otherwise as they come.
    Mentioned,
    /// Those that occur, as they come.
    Listed,
    /// The file states its size.
    Stated(Range<usize>),
}

pub(super) struct Terms {
    path: PathBuf,
    pub format: GraphFormat,
    pub list: Vec<Term>,
    pub labels: Vec<String>,
    places: HashMap<String, u32>,
    pub vertices: Vertices,
    /// The columns that were used, and what was skipped.
    pub reading: Reading,
}

fn is_padded(label: &str) -> bool {
    label.len() > 1 && label.starts_with('0') && label.bytes().all(|byte| byte.is_ascii_digit())
}

impl Terms {
    pub(super) fn new(path: &Path, format: GraphFormat) -> Self {
        let (list, labels, places) = Default::default();
        let (vertices, reading) = (Vertices::Mentioned, Reading::new(path, "", ""));
        Self { path: path.to_owned(), format, list, labels, places, vertices, reading }
    }

    pub(super) fn error(&self, line: usize, cause: impl Display) -> Error {
        error_at(&self.path, line, cause)
    }

    /// Adds one vertex, or two with perhaps a value, which is otherwise 1.
    pub(super) fn add(&mut self, line: usize, ends: &[&str], value: Option<f64>) -> Result<()> {
        let (cells, value) = (ends.len() as u8 + u8::from(value.is_some()), value.unwrap_or(1.0));
        validate_energy("weight", value).map_err(|cause| self.error(line, cause))?;
        let ends = [ends[0], ends[ends.len() - 1]].map(|label| self.place(label));
        self.list.push(Term { line, ends, value, cells });
        Ok(())
    }

    fn place(&mut self, label: &str) -> u32 {
        self.places.get(label).copied().unwrap_or_else(|| {
            self.labels.push(label.to_owned());
            *self.places.entry(label.to_owned()).or_insert(self.labels.len() as u32 - 1)
        })
    }

    pub(super) fn has_label(&self, label: &str) -> bool {
        self.places.contains_key(label)
    }

    /// For each label, the whole number that it spells.
    pub(super) fn numbers(&self) -> Vec<Option<usize>> {
        self.labels.iter().map(|label| whole_number(label)).collect()
    }

    /// The vertices without any terms yet, and the vertex of each label.
    fn number(&self) -> Result<(Listing, Vec<u32>)> {
        let (numbers, file) = (self.numbers(), Some(self.path.display().to_string()));
        let (mut used, mut vertex) = (Vec::new(), vec![u32::MAX; self.labels.len()]);
        for end in self.list.iter().flat_map(|term| term.ends).map(|end| end as usize) {
            if vertex[end] == u32::MAX {
                vertex[end] = used.len() as u32;
                used.push(end);
            }
        }
        // Names that differed only in such letters would have become one vertex.
        if let Some(&at) =
            used.iter().find(|&&at| self.labels[at].contains(char::REPLACEMENT_CHARACTER))
        {
            let cause = format!(
                "the name `{}` is not UTF-8; save the file as \"CSV UTF-8\"",
                self.labels[at]
            );
            return Err(self.error(0, cause));
        }
        let all: Option<Vec<usize>> = used.iter().map(|&label| numbers[label]).collect();
        let (names, first_number, count) = match (&self.vertices, all) {
            (Vertices::Stated(range), _) => {
                self.require_within(range, &numbers)?;
                used.iter()
                    .for_each(|&at| vertex[at] = (numbers[at].unwrap_or(0) - range.start) as u32);
                (Vec::new(), range.start, range.len())
            }
            (Vertices::Mentioned, Some(mut all)) if !all.is_empty() => {
                all.sort_unstable();
                all.dedup();
                let rank = |at: usize| all.partition_point(|&number| Some(number) < numbers[at]);
                used.iter().for_each(|&at| vertex[at] = rank(at) as u32);
                if all.len() < used.len() {
                    self.require_one_spelling(&used, &numbers)?;
                }
                let mut names: Vec<_> = all.iter().map(usize::to_string).collect();
                let mut are_plain = all[all.len() - 1] - all[0] < all.len();
                // A code such as 007 keeps its zeros.
                for &at in used.iter().filter(|&&at| is_padded(&self.labels[at])) {
                    (names[vertex[at] as usize], are_plain) = (self.labels[at].clone(), false);
                }
                (if are_plain { Vec::new() } else { names }, all[0], all.len())
            }
            _ => (used.iter().map(|&at| self.labels[at].clone()).collect(), 0, used.len()),
        };
        if count == 0 {
            return Err(self.error(0, "it holds no vertices"));
        }
        Ok((
            Listing { file, names, first_number, edges: Vec::new(), fields: vec![0.0; count] },
            vertex,
        ))
    }

    /// `1` and `1.0` are one vertex, but `1` and `01` may as well be two.
    fn require_one_spelling(&self, used: &[usize], numbers: &[Option<usize>]) -> Result<()> {
        let mut seen = HashMap::new();
        for &at in used.iter().filter(|&&at| !self.labels[at].contains(['.', ','])) {
            if let Some(other) = seen.insert(numbers[at], at) {
                let [one, other] = [other, at].map(|at| &self.labels[at]);
                let cause = format!(
                    "`{one}` and `{other}` are the same number; if they are one vertex, spell it one way, and if not, put a letter before each name"
                );
                return Err(self.error(0, cause));
            }
        }
        Ok(())
    }

    fn require_within(&self, range: &Range<usize>, numbers: &[Option<usize>]) -> Result<()> {
        let (size, terms) = (range.len(), self.list.len());
        let is_outside = |end: &u32| numbers[*end as usize].is_none_or(|n| !range.contains(&n));
        if let Some(term) = self.list.iter().find(|term| term.ends.iter().any(is_outside)) {
            let cause = format!(
                "a vertex lies beyond the {size} that the header promises, counted from {}",
                range.start
            );
            return Err(self.error(term.line, cause));
        } else if size > MAX_VERTICES.min(1_000_000 + 100 * terms) {
            let cause = format!("it promises {size} vertices, but has only {terms} entries");
            return Err(self.error(0, cause));
        }
        Ok(())
    }

    /// Each pair once, with the values as the file has them, and the account of the file.
    pub(super) fn listing(self) -> Result<(Listing, Reading)> {
        use GraphFormat as F;
        let (mut listing, vertex) = self.number()?;
        let repeats_add =
            matches!(self.format, F::Qubo | F::QuboMatrix | F::CooBinary | F::CooSpin);
        // For each pair: its first term, the place of its edge, and whether it came in reverse too.
        let (mut seen, mut repeats) = (HashMap::<_, (&Term, usize, bool)>::new(), 0);
        for term in self.list.iter().filter(|term| term.cells > 1) {
            let [u, v] = term.ends.map(|end| vertex[end as usize]);
            if u == v && term.cells == 2 {
                let cause = "a vertex cannot be its own neighbour; `v v h` sets a field";
                return Err(self.error(term.line, cause));
            }
            let (first, edge, is_mirrored) = match seen.entry((u.min(v), u.max(v))) {
                Entry::Occupied(earlier) => earlier.into_mut(),
                Entry::Vacant(place) => {
                    place.insert((term, listing.edges.len(), false));
                    match u == v {
                        true => listing.fields[u as usize] = term.value,
                        false => listing.edges.push((u, v, term.value)),
                    }
                    continue;
                }
            };
            let is_reverse = u != v && listing.edges[*edge].0 == v && first.value == term.value;
            match (repeats_add, u == v) {
                (true, true) => listing.fields[u as usize] += term.value,
                (true, false) => listing.edges[*edge].2 += term.value,
                _ if is_reverse && !*is_mirrored && self.format != F::Qbsolv => *is_mirrored = true,
                _ => return Err(self.repeated(term, first, u == v)),
            }
            repeats += 1;
        }
        let is_matrix = matches!(self.format, F::Matrix | F::MatrixMarket);
        if is_matrix && repeats > 0 && repeats < listing.edges.len() {
            let lone = seen.iter().filter(|(pair, entry)| pair.0 != pair.1 && !entry.2);
            let line = lone.map(|(_, entry)| entry.0.line).min().unwrap_or(0);
            return Err(self.error(line, self.asymmetric()));
        }
        let reading = self.account(&listing, repeats, repeats_add);
        Ok((listing, reading))
    }

    fn asymmetric(&self) -> String {
        format!(
            "couplings must be symmetric, or give each pair once; a QUBO needs `{FORMAT} qubo-matrix`"
        )
    }

    fn repeated(&self, term: &Term, first: &Term, is_field: bool) -> Error {
        let [a, b] = term.ends.map(|end| &self.labels[end as usize]);
        let what = if is_field { format!("the field of {a}") } else { format!("the edge {a} {b}") };
        let other = if term.value == first.value { "" } else { " with another weight" };
        let remedy = match self.format {
            GraphFormat::Matrix | GraphFormat::MatrixMarket => self.asymmetric(),
            _ => "list it once".into(),
        };
        let earlier =
            if first.line > 0 { format!(" from line {}", first.line) } else { String::new() };
        self.error(term.line, format!("{what} is repeated{earlier}{other}; {remedy}"))
    }

    fn account(&self, listing: &Listing, repeats: usize, repeats_add: bool) -> Reading {
        use GraphFormat as F;
        let format = match self.format {
            F::Edges => "an edge list",
            F::Gset => "a Gset file",
            F::Networkx => "a NetworkX edge list",
            F::AdjacencyList => "an adjacency list",
            F::Matrix => "a matrix of couplings",
            F::MatrixMarket => "a Matrix Market file of couplings",
            F::Qubo => "the terms of a QUBO",
            F::QuboMatrix => "the matrix of the QUBO xᵀQx",
            F::Qbsolv => "a qbsolv QUBO",
            F::CooBinary => "a dimod QUBO",
            F::CooSpin => "dimod's spins, with H = +Σ J s s + Σ h s",
        };
        let [vertices, edges, fields] = match self.format {
            format if format.is_qubo() => ["variables", "pairs", "linear terms"],
            _ => ["vertices", "edges", "fields"],
        };
        let mut counts = format!("{} {vertices}", listing.fields.len());
        if matches!(self.vertices, Vertices::Mentioned) && !listing.names.is_empty() {
            let are_numbers = listing.names.iter().all(|name| whole_number(name).is_some());
            counts += if are_numbers { " (numbers that are left out are no spins)" } else { "" };
        }
        counts += &format!(", {} {edges}", listing.edges.len());
        match (repeats, repeats_add) {
            (0, _) => {}
            (_, true) => counts += &format!(" (with {repeats} repeated entries added)"),
            (_, false) => counts += &format!(" ({repeats} listed in both directions)"),
        }
        let unweighted = self.list.iter().filter(|term| term.cells == 2).count();
        if unweighted > 0 && self.list.iter().any(|term| term.cells == 3) {
            counts += &format!(" ({unweighted} without a weight, taken as 1)");
        }
        counts += &format!(", {} {fields}", listing.fields.iter().filter(|h| **h != 0.0).count());
        self.reading.clone().described(format, counts)
    }
}
