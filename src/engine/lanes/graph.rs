//! The flips of a graph. Each vertex has a word, whose lanes are 32 chains.

use std::ops::Range;

use super::arrangement::{Arrangement, Move, Part, Seats, Sites};
use super::runs::{Source, Tile, Tiler};
use crate::engine::combs::{Comb, Steps};
use crate::model::{Graph, Layers, Link, Model, Shell, colours};

pub(super) struct GraphMoves {
    graph: Graph,
    shells: Vec<Shell>,
    /// The vertex of each word, by colour and then by sublattice, and the word of each vertex.
    vertices: Vec<u32>,
    words: Vec<u32>,
    /// The words of each colour.
    classes: Vec<Range<usize>>,
    parts: Vec<Part>,
}

/// The ranges of `items` within which `key` does not change.
fn stretches<K: PartialEq>(
    items: &[u32],
    key: impl Fn(usize) -> K,
) -> impl Iterator<Item = Range<usize>> {
    items.chunk_by(move |&a, &b| key(a as usize) == key(b as usize)).scan(0, |end, stretch| {
        *end += stretch.len();
        Some(*end - stretch.len()..*end)
    })
}

impl GraphMoves {
    pub(super) fn new(model: &Model, graph: &Graph, shells: &[Shell]) -> Self {
        let (colours, labels) = (colours(graph), Vec::from_iter(model.labels(model.sublattices())));
        let key = |vertex: usize| (colours[vertex], labels[vertex]);
        let mut vertices = Vec::from_iter(0..graph.vertices() as u32);
        vertices.sort_by_key(|&vertex| key(vertex as usize));
        let mut words = vec![0; vertices.len()];
        (0..).zip(&vertices).for_each(|(word, &vertex)| words[vertex as usize] = word);
        let part = |words: Range<usize>| Part {
            sublattice: labels[vertices[words.start] as usize].into(),
            sites: words.len(),
            words: vec![words],
        };
        let (classes, parts) = (
            stretches(&vertices, |vertex| colours[vertex]).collect(),
            stretches(&vertices, key).map(part).collect(),
        );
        Self { graph: graph.clone(), shells: shells.to_vec(), vertices, words, classes, parts }
    }

    /// Appends a word to `tiler`, with the spin of `vertex` in its first slot and the far end of
    /// each link in the slot that comes with it.
    fn add(&self, tiler: &mut Tiler, vertex: usize, links: impl Iterator<Item = (usize, Link)>) {
        let own = Source::PLAIN;
        tiler.add_words(1);
        tiler.add_run(0, [0, self.words[vertex] as usize, 1], own);
        for (slot, Link { end, .. }) in links {
            let source = Source { fixed: end.at.is_none(), negated: end.negated, ..own };
            tiler.add_run(slot, [0, self.words[end.at.unwrap_or(vertex)] as usize, 1], source);
        }
    }
}

impl Arrangement for GraphMoves {
    fn seats(&self) -> Seats {
        Seats { words: self.words.len(), strips: 1 }
    }

    fn parts(&self) -> Vec<Part> {
        self.parts.clone()
    }

    fn find_sites(&self, words: Range<usize>, _: bool, visit: &mut dyn FnMut(Sites)) {
        for (bit, &word) in self.words[64 * words.start..].iter().take(64 * words.len()).enumerate()
        {
            visit(Sites { bit, gap: 1, stored: word as usize..word as usize + 1, strip: 0 });
        }
    }

    fn combs(&self, _: &Layers) -> Vec<Comb> {
        let tooth = [Steps { count: self.words.len(), stride: 1 }, Steps::ONE, Steps::ONE];
        let (first_word, origin, pitch, lane_pitch, part) = Default::default();
        vec![Comb {
            first_word,
            teeth: Steps::ONE,
            tooth,
            lanes: 1,
            origin,
            pitch,
            lane_pitch,
            end: 1,
            part,
        }]
    }

    fn classes(&self) -> usize {
        self.classes.len()
    }

    fn class_words(&self, class: usize) -> usize {
        self.classes[class].len()
    }

    fn moves(&self, class: usize) -> Vec<Move> {
        let vertices = &self.vertices[self.classes[class].clone()];
        let flip = |(word, &vertex): (usize, &u32)| Move {
            site: vertex as usize,
            partner: None,
            word,
            strip: 0,
        };
        vertices.iter().enumerate().map(flip).collect()
    }

    fn class_tiles(&self, class: usize, size: usize) -> Vec<Tile> {
        let mut firsts = vec![1];
        self.shells
            .iter()
            .for_each(|shell| firsts.push(firsts[firsts.len() - 1] + shell.neighbours));
        let (mut tiler, mut next) = (Tiler::new(size, firsts[self.shells.len()]), firsts.clone());
        for &vertex in &self.vertices[self.classes[class].clone()] {
            next.copy_from_slice(&firsts);
            let links = self.graph.links(&self.shells, vertex as usize).map(|link| {
                next[link.shell] += 1;
                (next[link.shell] - 1, link)
            });
            self.add(&mut tiler, vertex as usize, links);
        }
        tiler.finish()
    }

    fn bond_tiles(&self, shell: usize, size: usize) -> Vec<Tile> {
        let mut tiler = Tiler::new(size, 2);
        for vertex in self.vertices.iter().map(|&vertex| vertex as usize) {
            let links = self.graph.links(&self.shells, vertex);
            for link in links.filter(|link| link.shell == shell && link.end.at < Some(vertex)) {
                self.add(&mut tiler, vertex, [(1, link)].into_iter());
            }
        }
        tiler.finish()
    }
}
