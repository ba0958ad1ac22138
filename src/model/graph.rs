//! Any finite graph, with a coupling on each edge and a field at each vertex.

use std::fmt;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize};

use super::network::{Network, gauge, reached};
use super::scale::validate_energy;
use super::shell::Shell;
use crate::error::{Result, require};

pub(crate) const MAX_VERTICES: usize = 100_000_000;
const MAX_EDGES: usize = 1_000_000_000;

/// Vertices numbered from 0. The model's coupling multiplies every weight, and its field is added
/// to every vertex's own. Clones share their data.
///
/// ```
/// use isinglass::{Graph, Model};
///
/// let triangle = Graph::new(3, &[(0, 1, -1.0), (1, 2, -1.0), (2, 0, -1.0)], &[])?;
/// assert_eq!(Model::new(triangle).energy(&[1, 1, -1]), -1.0);
/// # Ok::<(), isinglass::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Listing")]
pub struct Graph(Arc<Adjacency>);

/// A graph as checkpoints hold it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Listing {
    pub file: Option<String>,
    /// As the file calls the vertices, unless it numbers them without gaps.
    pub names: Vec<String>,
    pub first_number: usize,
    pub edges: Vec<(u32, u32, f64)>,
    pub fields: Vec<f64>,
}

#[derive(Debug, PartialEq)]
struct Adjacency {
    listing: Listing,
    /// Where each vertex's bonds start.
    starts: Vec<u32>,
    neighbours: Vec<u32>,
    weights: Vec<f64>,
    /// See [`gauge`], for a positive and for a negative coupling.
    gauges: [Option<Vec<i8>>; 2],
    /// Whether any weight is positive, any is negative, and any vertex has a field.
    has: [bool; 3],
    /// The shells of its flips, if they are few.
    shells: Option<Vec<Shell>>,
    /// The edges along which Kawasaki dynamics exchanges, unless it does along all.
    nearest: Option<Vec<u32>>,
}

impl TryFrom<Listing> for Graph {
    type Error = crate::Error;

    fn try_from(listing: Listing) -> Result<Self> {
        let Listing { edges, fields, .. } = &listing;
        let vertices = fields.len();
        fields.iter().try_for_each(|&field| validate_energy("field", field))?;
        for &(u, v, weight) in edges {
            require!(
                u != v && (u.max(v) as usize) < vertices,
                "the edge {u}-{v} does not join two of the {vertices} vertices"
            );
            validate_energy("weight", weight)?;
        }
        Ok(listing.indexed())
    }
}

impl Listing {
    /// Its edges must join its vertices.
    fn indexed(self) -> Graph {
        let (Self { edges, fields, .. }, vertices) = (&self, self.fields.len());
        let mut starts = vec![0u32; vertices + 1];
        for &(u, v, _) in edges {
            starts[u as usize] += 1;
            starts[v as usize] += 1;
        }
        (1..=vertices).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
        let (mut neighbours, mut weights) = (vec![0; 2 * edges.len()], vec![0.0; 2 * edges.len()]);
        for (from, to, weight) in
            edges.iter().rev().flat_map(|&(u, v, weight)| [(u, v, weight), (v, u, weight)])
        {
            starts[from as usize] -= 1;
            let place = starts[from as usize] as usize;
            (neighbours[place], weights[place]) = (to, weight);
        }
        let has = [
            weights.iter().any(|&w| w > 0.0),
            weights.iter().any(|&w| w < 0.0),
            fields.iter().any(|&h| h != 0.0),
        ];
        let mut graph = Graph(Arc::new(Adjacency {
            listing: self,
            starts,
            neighbours,
            weights,
            gauges: [None, None],
            has,
            shells: None,
            nearest: None,
        }));
        let (gauges, shells) = ([1.0, -1.0].map(|sign| gauge(&graph, sign)), graph.find_shells());
        let adjacency = Arc::get_mut(&mut graph.0).expect("it has not been shared yet");
        (adjacency.gauges, adjacency.shells) = (gauges, shells);
        graph
    }
}

impl Graph {
    /// From edges `(u, v, J)` and the fields of the first vertices. Parallel edges add up.
    pub fn new(vertices: usize, edges: &[(usize, usize, f64)], fields: &[f64]) -> Result<Self> {
        require!(
            (1..=MAX_VERTICES).contains(&vertices),
            "a graph must have from 1 to {MAX_VERTICES} vertices"
        );
        require!(edges.len() <= MAX_EDGES, "a graph can have at most {MAX_EDGES} edges");
        require!(fields.len() <= vertices, "there are more fields than vertices");
        let index = |vertex: usize| u32::try_from(vertex).unwrap_or(u32::MAX);
        let edges = edges.iter().map(|&(u, v, weight)| (index(u), index(v), weight)).collect();
        let fields = fields.iter().copied().chain(std::iter::repeat(0.0)).take(vertices).collect();
        Listing { file: None, names: Vec::new(), first_number: 0, edges, fields }.try_into()
    }

    /// Only the edges with these numbers join `nearest` neighbours.
    pub(super) fn of_sample(
        edges: Vec<(u32, u32, f64)>,
        nearest: Vec<u32>,
        fields: Vec<f64>,
    ) -> Self {
        let nearest = (nearest.len() < edges.len()).then_some(nearest);
        let mut graph =
            Listing { file: None, names: Vec::new(), first_number: 0, edges, fields }.indexed();
        Arc::get_mut(&mut graph.0).expect("it has not been shared yet").nearest = nearest;
        graph
    }

    /// The same with every weight multiplied by `factor`.
    pub(super) fn scaled(&self, factor: f64) -> Result<Self> {
        let mut listing = self.0.listing.clone();
        listing.edges.iter_mut().for_each(|edge| edge.2 *= factor);
        listing.try_into()
    }

    /// The number of vertices.
    pub fn vertices(&self) -> usize {
        self.0.listing.fields.len()
    }

    /// Each edge once, as `(u, v, J)`.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = (usize, usize, f64)> + '_ {
        self.0.listing.edges.iter().map(|&(u, v, weight)| (u as usize, v as usize, weight))
    }

    /// What the file calls a vertex.
    pub fn name(&self, vertex: usize) -> String {
        let Listing { names, first_number, .. } = &self.0.listing;
        names.get(vertex).cloned().unwrap_or_else(|| (first_number + vertex).to_string())
    }

    /// The same for each vertex in turn.
    pub fn names(&self) -> impl Iterator<Item = String> {
        (0..self.vertices()).map(|vertex| self.name(vertex))
    }

    pub(super) fn file(&self) -> Option<&str> {
        self.0.listing.file.as_deref()
    }

    pub(crate) fn gauge(&self, coupling: f64) -> Option<&[i8]> {
        self.0.gauges[usize::from(coupling < 0.0)].as_deref()
    }

    pub(crate) fn has_antiferromagnetic_bonds(&self, coupling: f64) -> bool {
        coupling != 0.0 && self.0.has[usize::from(coupling > 0.0)]
    }

    pub(super) fn shells(&self) -> Option<&[Shell]> {
        self.0.shells.as_deref()
    }

    pub(crate) fn has_fields(&self) -> bool {
        self.0.has[2]
    }

    pub(crate) fn is_connected(&self) -> bool {
        reached(self).len() == self.vertices()
    }
}

impl Network for Graph {
    const UNIFORM: bool = false;

    fn sites(&self) -> usize {
        self.vertices()
    }

    #[inline(always)]
    fn bonds(&self, site: usize) -> impl Iterator<Item = (usize, f64)> {
        let bonds = self.0.starts[site] as usize..self.0.starts[site + 1] as usize;
        self.0.neighbours[bonds.clone()]
            .iter()
            .zip(&self.0.weights[bonds])
            .map(|(&to, &weight)| (to as usize, weight))
    }

    #[inline(always)]
    fn own_field(&self, site: usize) -> f64 {
        self.0.listing.fields[site]
    }

    fn random_bond(&self, mut below: impl FnMut(u32) -> u32) -> Option<(usize, usize)> {
        let (edges, nearest) = (&self.0.listing.edges, self.0.nearest.as_ref());
        let count = Some(nearest.map_or(edges.len(), Vec::len)).filter(|&count| count > 0)?;
        let drawn = below(count as u32) as usize;
        let (u, v, _) = edges[nearest.map_or(drawn, |nearest| nearest[drawn] as usize)];
        Some((u as usize, v as usize))
    }
}

/// Whole in a checkpoint. JSON gets a description, with a checksum to tell graphs apart.
impl Serialize for Graph {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let listing = &self.0.listing;
        if !serializer.is_human_readable() {
            return listing.serialize(serializer);
        }
        let mut checksum = crc32fast::Hasher::new();
        self.0
            .starts
            .iter()
            .chain(&self.0.neighbours)
            .for_each(|index| checksum.update(&index.to_le_bytes()));
        self.0
            .weights
            .iter()
            .chain(&listing.fields)
            .for_each(|value| checksum.update(&value.to_le_bytes()));
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("file", &listing.file)?;
        map.serialize_entry("vertices", &self.vertices())?;
        map.serialize_entry("edges", &listing.edges.len())?;
        map.serialize_entry("checksum", &format!("{:08x}", checksum.finalize()))?;
        map.end()
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file().and_then(|file| file.rsplit(['/', '\\']).next());
        write!(
            f,
            "{} ({} vertices, {} edges)",
            file.unwrap_or("graph"),
            self.vertices(),
            self.edges().len()
        )
    }
}
