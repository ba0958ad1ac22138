//! One sample of a model: the bonds, vacancies and fields that its random numbers give it.

use std::f64::consts::TAU;

use super::disorder::{Disorder, Randomness};
use super::{Geometry, Graph, Lattice, Model, Network};
use crate::rng::{Purpose, Stream, derived_seed};

/// A bond of the clean model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tie {
    pub from: usize,
    /// `None` for a fixed spin, which counts as up.
    pub to: Option<usize>,
    /// In units of the coupling, with the sign of an antiperiodic or a fixed boundary.
    pub weight: f64,
    /// On a lattice, its place among the bonds of each end.
    pub places: [usize; 2],
    /// Whether Kawasaki dynamics exchanges along it.
    pub is_nearest: bool,
    /// The word and the block of its random numbers.
    address: [u32; 2],
}

/// The label of a missing site. It is that of no sublattice, so its spin is never counted.
pub(crate) const VACANT: u8 = u8::MAX;
/// Block 0 of a site's word holds its own random numbers, and the later blocks those of its bonds.
const FIRST_BOND_BLOCK: u32 = 1;

impl Lattice {
    fn ties(&self) -> impl Iterator<Item = Tie> {
        let bonds = self.bonds();
        let places_back = |within: usize| {
            let back = |bond: &super::Bond| {
                let found = bonds.of(bond.to).iter().position(|other| *other == bond.reversed());
                found.expect("each bond is listed at both of its ends")
            };
            Vec::from_iter(bonds.of(within).iter().map(back))
        };
        let backs = Vec::from_iter((0..self.cell().sites()).map(places_back));
        let (most, has_fixed_spins) = (backs[0].len(), self.has_fixed_spins());
        let directed = self.places().flat_map(move |at| (0..most).map(move |place| (at, place)));
        directed.filter_map(move |((cell, within), place)| {
            let (bond, back) = (bonds.of(within)[place], backs[within][place]);
            let is_first = (within, place) < (bond.to, back);
            let end = (is_first || has_fixed_spins).then(|| self.step(cell, bond.offset))??;
            let from = self.site(cell, within);
            (is_first || end.at.is_none()).then(|| Tie {
                from,
                to: end.at.map(|cell| self.site(cell, bond.to)),
                weight: if end.negated { -bond.weight } else { bond.weight },
                places: [place, back],
                is_nearest: place < self.coordination(),
                address: [from as u32, FIRST_BOND_BLOCK + place as u32],
            })
        })
    }
}

impl Model {
    /// Each bond of the clean model once.
    pub(crate) fn ties(&self) -> Box<dyn Iterator<Item = Tie> + '_> {
        match &self.geometry {
            Geometry::Lattice(lattice) => Box::new(lattice.ties()),
            Geometry::Graph(graph) => Box::new((0..).zip(graph.edges()).map(|(edge, ends)| Tie {
                from: ends.0,
                to: Some(ends.1),
                weight: ends.2,
                places: [0; 2],
                is_nearest: true,
                address: [edge, FIRST_BOND_BLOCK],
            })),
        }
    }

    /// At least their number.
    pub(crate) fn bond_count(&self) -> usize {
        match &self.geometry {
            Geometry::Lattice(lattice) if lattice.has_fixed_spins() => {
                lattice.sites() * lattice.bonds().of(0).len()
            }
            Geometry::Lattice(lattice) => lattice.sites() * lattice.bonds().of(0).len() / 2,
            Geometry::Graph(graph) => graph.edges().len(),
        }
    }

    /// One of its samples, counted from its first. Those of a clean model are all the same.
    pub(crate) fn sample(&self, index: usize) -> Sample<'_> {
        let sides = self.lattice().map_or(&[][..], Lattice::sides);
        let random = self.disorder.map(|disorder| {
            let number = (disorder.first_sample + index) as u64;
            let labels =
                Vec::from_iter(sides.iter().chain([&sides.len()]).map(|&side| side as u64));
            (
                disorder,
                Stream::new(derived_seed(disorder.seed, &labels), 0, number, Purpose::Disorder),
            )
        });
        let mut sample = Sample { model: self, random, vacant: Vec::new() };
        if self.has_vacancies() {
            let share = self.randomness(Randomness::SiteDilution);
            let is_vacant =
                |site| sample.draws([site as u32, 0]).is_some_and(|own| happens(own[0], share));
            sample.vacant = (0..self.sites()).map(is_vacant).collect();
        }
        sample
    }

    /// For each site of one sample, its sublattice, or [`VACANT`].
    pub(crate) fn sample_labels(&self, sample: usize) -> Vec<u8> {
        let (sample, labels) = (self.sample(sample), self.labels(self.sublattices()).enumerate());
        labels.map(|(site, label)| if sample.is_vacant(site) { VACANT } else { label }).collect()
    }
}

pub(crate) struct Sample<'a> {
    model: &'a Model,
    random: Option<(Disorder, Stream)>,
    /// Empty without site dilution.
    vacant: Vec<bool>,
}

fn happens(uniform: u32, share: f64) -> bool {
    f64::from(uniform) < share * (1u64 << 32) as f64
}

/// By the method of Box and Muller.
fn gaussian(uniforms: &[u32], deviation: f64) -> f64 {
    if deviation == 0.0 {
        return 0.0;
    }
    let [u, v] = [0, 1].map(|index| (f64::from(uniforms[index]) + 0.5) / (1u64 << 32) as f64);
    deviation * (-2.0 * libm::log(u)).sqrt() * libm::cos(TAU * v)
}

impl Sample<'_> {
    fn draws(&self, [word, block]: [u32; 2]) -> Option<[u32; 4]> {
        self.random.map(|(_, stream)| stream.digits(word, block))
    }

    pub(crate) fn is_vacant(&self, site: usize) -> bool {
        self.vacant.get(site).is_some_and(|&vacant| vacant)
    }

    /// The weight that `tie` has here, in units of the coupling, unless the bond is missing.
    pub(crate) fn weight(&self, tie: &Tie) -> Option<f64> {
        let Some(draws) = self.draws(tie.address) else { return Some(tie.weight) };
        let of = |kind| self.model.randomness(kind);
        let is_missing = happens(draws[1], of(Randomness::BondDilution))
            || self.is_vacant(tie.from)
            || tie.to.is_some_and(|to| self.is_vacant(to));
        let sign = if happens(draws[0], of(Randomness::PmJ)) { -1.0 } else { 1.0 };
        (!is_missing)
            .then(|| sign * (tie.weight + gaussian(&draws[2..], of(Randomness::GaussianJ))))
    }

    /// The random field at `site`, unless it is vacant.
    pub(crate) fn random_field(&self, site: usize) -> Option<f64> {
        let draws = self.model.has_random_fields().then(|| self.draws([site as u32, 0])).flatten();
        let field = draws.map_or(0.0, |draws| {
            let size = self.model.randomness(Randomness::PmField);
            let normal = gaussian(&draws[2..], self.model.randomness(Randomness::GaussianField));
            normal + if happens(draws[1], 0.5) { -size } else { size }
        });
        (!self.is_vacant(site)).then_some(field)
    }

    /// The vacant sites as packed words, if there can be any.
    pub(crate) fn vacancies(&self) -> Vec<u64> {
        let marks = Vec::from_iter(self.vacant.iter().map(|&vacant| i8::from(vacant)));
        if marks.is_empty() { Vec::new() } else { self.model.shape().packed(&marks) }
    }

    /// Its bonds and its sites' own fields, to which the model's coupling and field still apply. A
    /// missing bond has the weight 0, so all samples have the same edges.
    pub(crate) fn graph(&self) -> Graph {
        let (model, mut edges, mut nearest) = (self.model, Vec::new(), Vec::new());
        let own = |site| model.graph().map_or(0.0, |graph| graph.own_field(site));
        let field = |site| self.random_field(site).map_or(0.0, |random| random + own(site));
        let mut fields = Vec::from_iter((0..model.sites()).map(field));
        for tie in model.ties() {
            let weight = self.weight(&tie).unwrap_or(0.0);
            nearest.extend(tie.to.filter(|_| tie.is_nearest).map(|_| edges.len() as u32));
            match tie.to {
                Some(to) => edges.push((tie.from as u32, to as u32, weight)),
                None => fields[tie.from] += model.coupling * weight,
            }
        }
        Graph::of_sample(edges, nearest, fields)
    }
}
