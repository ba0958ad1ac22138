//! G(r) and S(k) along the axes of a lattice. G comes from counts of unlike pairs, and S from the spins in
//! each layer, so both are reduced where the spins are.

use std::f64::consts::TAU;
use std::sync::Arc;

use rustfft::num_complex::Complex;
use rustfft::{Fft, FftPlanner};
use serde::Serialize;

use crate::engine::{Probe, Simulation, Survey};
use crate::error::{Result, require};
use crate::message::CORRELATIONS;
use crate::model::{Boundary, Lattice, Layers, Model};
use crate::rng::Stream;
use crate::stats::Measured;

/// G is measured at every distance up to this, and then at eight in each doubling.
const DENSE_DISTANCES: usize = 32;
const MAX_SIDE: usize = 1 << 20;
const MIN_VARIED: usize = 8;

/// G(r) and S(k) along some axes that are alike, averaged over those.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Correlations {
    /// Their letters, such as `xy`.
    pub axes: String,
    /// The distance r in cells, and G(r) = ⟨s(x) s(x + r)⟩.
    pub correlation: Vec<(usize, Measured)>,
    /// The distance k from the ordering wave vector, and S there.
    pub structure_factor: Vec<(f64, Measured)>,
}

/// Measures a *row*: for one direction after another, G at each distance and S at each k.
pub(crate) struct Structure {
    lattice: Lattice,
    directions: Vec<Direction>,
    survey: Survey,
    /// For each probe, its place in a row and its pairs.
    terms: Vec<(usize, f64)>,
    /// For each place of G beyond r = 0, the pairs of all its probes.
    pairs: Vec<f64>,
}

/// Axes that are alike.
struct Direction {
    layers: Vec<Layers>,
    distances: Vec<usize>,
    /// Where it starts in a row.
    first: usize,
    fft: Arc<dyn Fft<f64>>,
}

impl Direction {
    fn waves(&self) -> usize {
        self.layers[0].side / 2 + 1
    }
}

/// Refuses a model whose correlations cannot be measured.
pub(crate) fn require_distances(model: &Model) -> Result<()> {
    require!(
        (2..=MAX_SIDE).contains(&model.longest_side()),
        "`{CORRELATIONS}` needs a lattice whose longest side is from 2 to 2^20; a graph has no distances"
    );
    Ok(())
}

impl Structure {
    /// For a `model` that [has distances](require_distances), whose chains count in so many `groups`.
    pub(crate) fn new(model: &Model, groups: usize) -> Option<Self> {
        let (lattice, shape) = (model.lattice()?, model.shape());
        let (sides, bonds) = (lattice.sides(), lattice.bonds().nearest());
        let is_isotropic = bonds.iter().all(|bond| bond.weight == bonds[0].weight);
        let kind = |axis: usize| {
            (sides[axis], lattice.boundary(axis), if is_isotropic { 0 } else { axis })
        };
        let mut survey = Survey {
            shape,
            staggered: false,
            gauge: None,
            groups,
            bands: Vec::from_iter(Some(0..shape.rows())),
            probes: Vec::new(),
        };
        let (mut directions, mut terms, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        for first_axis in (0..sides.len()).filter(|&axis| sides[axis] > 1) {
            let axes =
                Vec::from_iter((0..sides.len()).filter(|&axis| kind(axis) == kind(first_axis)));
            if axes[0] != first_axis {
                continue;
            }
            // In four dimensions the last two axes are stored as one, and have no pairs.
            let paired = || axes.iter().copied().filter(|&axis| axis < 2 || sides.len() < 4);
            let (side, first) = (sides[first_axis], pairs.len());
            let next =
                |&r: &usize| Some(r + if r < DENSE_DISTANCES { 1 } else { 1 << (r.ilog2() - 3) });
            let reach = paired().next().map_or(0, |_| side / 2);
            let distances =
                Vec::from_iter(std::iter::successors(Some(0), next).take_while(|&r| r <= reach));
            pairs.resize(first + distances.len() + side / 2 + 1, 0.0);
            for (place, &r) in (first..).zip(&distances).skip(1) {
                // The pairs that wrap around are those that are side − r apart without wrapping.
                let ways = 1 + usize::from(lattice.boundary(first_axis) == Boundary::Periodic);
                for (axis, cells) in
                    paired().flat_map(|axis| [(axis, r), (axis, side - r)].into_iter().take(ways))
                {
                    let distance = cells * if axis == 0 { lattice.cell().sites() } else { 1 };
                    let own = survey.pairs(Probe { axis, distance }, 0..shape.rows()) as f64;
                    survey.probes.push(Probe { axis, distance });
                    terms.push((place, own));
                    pairs[place] += own;
                }
            }
            let layers = axes.iter().map(|&axis| Layers::across(model, axis, side)).collect();
            directions.push(Direction {
                layers,
                distances,
                first,
                fft: FftPlanner::new().plan_fft_forward(side),
            });
        }
        Some(Self { lattice: lattice.clone(), directions, survey, terms, pairs })
    }

    pub(crate) fn groups(&self) -> usize {
        self.survey.groups
    }

    /// The values in a row.
    pub(crate) fn row_length(&self) -> usize {
        self.pairs.len()
    }

    /// Adds the row of each chain of `simulation` to that of its group in `rows`.
    pub(crate) fn add_chains(&self, simulation: &mut Simulation, rows: &mut [f64]) -> Result<()> {
        let (chains, groups, length) =
            (simulation.setup().chains, self.groups(), self.row_length());
        let unlike = if self.terms.is_empty() {
            Vec::new()
        } else {
            simulation.unlike_pairs(&self.survey)?
        };
        for (group, unlike) in unlike.chunks(self.terms.len().max(1)).enumerate() {
            self.add_pairs(unlike, (chains - group).div_ceil(groups), &mut rows[group * length..]);
        }
        for direction in &self.directions {
            for layers in &direction.layers {
                let (ups, sites) =
                    (simulation.count_ups(layers)?, layers.sites(simulation.vacancies(0)));
                for (chain, ups) in ups.chunks(layers.counts()).enumerate() {
                    self.add_waves(
                        (direction, layers),
                        ups,
                        &sites,
                        &mut rows[chain % groups * length..],
                    );
                }
            }
        }
        Ok(())
    }

    /// Adds the row of one state to `row`. Its packed `words` are down at the `vacancies`, for which `coins` stand in.
    pub(crate) fn add_state(
        &self,
        words: &[u64],
        (vacancies, coins): (&[u64], Stream),
        row: &mut [f64],
    ) {
        let mut unlike = vec![0; self.terms.len()];
        self.survey.count_packed(0, words, (vacancies, coins), &mut unlike);
        self.add_pairs(&unlike, 1, row);
        for direction in &self.directions {
            for layers in &direction.layers {
                let mut ups = vec![0; layers.counts()];
                layers.add(words, &mut ups);
                self.add_waves((direction, layers), &ups, &layers.sites(vacancies), row);
            }
        }
    }

    fn add_pairs(&self, unlike: &[u64], chains: usize, row: &mut [f64]) {
        for (&(place, pairs), &unlike) in self.terms.iter().zip(unlike) {
            row[place] += (chains as f64 * pairs - 2.0 * unlike as f64) / self.pairs[place];
        }
    }

    /// Adds one axis's share of S, and of G(0), which is the share of sites that are there.
    fn add_waves(
        &self,
        (direction, layers): (&Direction, &Layers),
        ups: &[u64],
        sites: &[u64],
        row: &mut [f64],
    ) {
        let share = 1.0 / (self.lattice.sites() * direction.layers.len()) as f64;
        row[direction.first] += share * sites.iter().sum::<u64>() as f64;
        let powers = &mut row[direction.first + direction.distances.len()..][..direction.waves()];
        for weights in layers.components() {
            let mut amplitudes = vec![Complex::<f64>::ZERO; powers.len()];
            for within in 0..layers.places {
                let of_layer = |x: usize| {
                    let parts = (within..layers.parts()).step_by(layers.places);
                    let sum = |index: usize| 2.0 * ups[index] as f64 - sites[index] as f64;
                    Complex::from(
                        parts.map(|part| weights[part] * sum(layers.index(x, part))).sum::<f64>(),
                    )
                };
                let mut line = Vec::from_iter((0..layers.side).map(of_layer));
                direction.fft.process(&mut line);
                let shift = self.lattice.shift_in_cell(within, layers.axis) / layers.side as f64;
                for (periods, (amplitude, own)) in amplitudes.iter_mut().zip(line).enumerate() {
                    *amplitude += if shift == 0.0 {
                        own
                    } else {
                        own * Complex::cis(-TAU * periods as f64 * shift)
                    };
                }
            }
            powers
                .iter_mut()
                .zip(amplitudes)
                .for_each(|(power, own)| *power += share * own.norm_sqr());
        }
    }

    /// The curves, from the `value` at each place of a row.
    pub(crate) fn curves(&self, value: impl Fn(usize) -> Measured) -> Vec<Correlations> {
        let curves = |own @ Direction { layers, distances, first, .. }: &Direction| {
            let wave = |periods: usize| {
                (
                    self.lattice.wave_number(layers[0].axis, periods as f64),
                    value(first + distances.len() + periods),
                )
            };
            Correlations {
                axes: layers.iter().map(|layers| ['x', 'y', 'z', 'w'][layers.axis]).collect(),
                correlation: (*first..)
                    .zip(distances)
                    .map(|(place, &r)| (r, value(place)))
                    .collect(),
                structure_factor: (0..own.waves()).map(wave).collect(),
            }
        };
        self.directions.iter().map(curves).collect()
    }
}

/// Whether so many independent `values` differ from their median that their spread is known. A few rare events
/// would understate it.
pub(crate) fn shows_spread(mut values: Vec<f64>) -> bool {
    values.sort_by(f64::total_cmp);
    let median = values.get(values.len() / 2).copied().unwrap_or(0.0);
    let differs = |value: &&f64| (*value - median).abs() > 1e-12 * median.abs().max(1.0);
    values.iter().filter(differs).count() >= MIN_VARIED
}
