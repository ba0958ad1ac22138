//! The longest wave of the order parameter, which gives the second-moment correlation length.

use std::f64::consts::{PI, TAU};

use super::{Lattice, Layers, Model, OrderParameter};

/// On a longer side, neighbouring cells share one phase. That changes S(k) by less than 2 · 10^-5.
const MAX_LAYERS: usize = 1024;
/// An amplitude per site below this is rounding error.
const ROUNDING: f64 = 1e-13;

/// Σ φ s exp(ikx) / N, where φ is the pattern of the ordered state, and k = 2π / L points along the
/// longest side.
#[derive(Clone, Debug)]
pub(crate) struct Mode {
    pub layers: Layers,
    /// For each component of the order parameter, what a spin in each count adds to the real and the
    /// imaginary part.
    pub weights: Vec<Vec<[f64; 2]>>,
    /// The amplitudes of the state with all spins down.
    offsets: Vec<[f64; 2]>,
}

impl Lattice {
    /// The length of the wave vector that has `periods` periods along `axis`, in inverse sides of a cell.
    pub(crate) fn wave_number(&self, axis: usize, periods: f64) -> f64 {
        TAU * periods / self.sides()[axis] as f64 / self.layer_distance(axis)
    }

    /// For the longest wave, 2 sin(k / 2), which takes the place of k on a lattice.
    pub(crate) fn lattice_wave_number(&self, axis: usize) -> f64 {
        2.0 * libm::sin(PI / self.sides()[axis] as f64) / self.layer_distance(axis)
    }

    fn layer_distance(&self, axis: usize) -> f64 {
        if axis < 2 { (1.0 - self.cell().cosine.powi(2)).sqrt() } else { 1.0 }
    }

    /// How far along `axis` a site lies within its cell.
    pub(crate) fn shift_in_cell(&self, within: usize, axis: usize) -> f64 {
        self.cell().basis[within].get(axis).copied().unwrap_or(0.0)
    }
}

impl Model {
    /// The lattice, if it has a second-moment length. An m that the dynamics `conserves` has no S(0).
    pub(crate) fn lattice_with_length(&self, conserves: bool) -> Option<&Lattice> {
        let is_conserved = conserves && self.spatial_order() == OrderParameter::Uniform;
        self.lattice().filter(|_| self.longest_side() > 1 && !is_conserved)
    }
}

impl Mode {
    /// For a sample of `model` with these `vacancies`. A graph or a single cell has none.
    pub(crate) fn new(model: &Model, vacancies: &[u64]) -> Option<Self> {
        let layers = Layers::new(model, MAX_LAYERS);
        let lattice = model.lattice().filter(|_| layers.side > 1)?;
        let phase = |index: usize| {
            let start = (index / layers.parts()) << layers.shift;
            let middle = (start + layers.side.min(start + (1 << layers.shift)) - 1) as f64 / 2.0;
            let x = middle + lattice.shift_in_cell(index % layers.places, layers.axis);
            [libm::cos, libm::sin].map(|wave| wave(TAU * x / layers.side as f64))
        };
        let phases = Vec::from_iter((0..layers.counts()).map(phase));
        let weights = Vec::from_iter(layers.components().iter().map(|parts| {
            let weights = phases.iter().zip(parts.iter().cycle());
            Vec::from_iter(
                weights.map(|(phase, weight)| phase.map(|x| weight * x / model.sites() as f64)),
            )
        }));
        let sites = layers.sites(vacancies);
        let offsets = weights.iter().map(|weights| weighted(weights, &sites).map(|x| -x)).collect();
        Some(Self { layers, weights, offsets })
    }

    /// The real and the imaginary part, from the up spins in the layers. With several components, each
    /// is the modulus over those.
    pub(crate) fn amplitude(&self, ups: &[u64]) -> [f64; 2] {
        let components = self.weights.iter().zip(&self.offsets);
        let joined = components.fold([None; 2], |so_far, (weights, offset)| {
            let sums = weighted(weights, ups);
            [0, 1].map(|part| Some(Self::joined(so_far[part], 2.0 * sums[part] + offset[part])))
        });
        joined.map(Option::unwrap_or_default)
    }

    /// One part of the amplitude, from that of the components `so_far` and that of the `next`.
    #[inline(always)]
    pub(crate) fn joined(so_far: Option<f64>, next: f64) -> f64 {
        let next = if next.abs() < ROUNDING { 0.0 } else { next };
        so_far.map_or(next, |so_far| (so_far * so_far + next * next).sqrt())
    }
}

fn weighted(weights: &[[f64; 2]], counts: &[u64]) -> [f64; 2] {
    weights.iter().zip(counts).fold([0.0; 2], |[real, imaginary], ([cos, sin], &count)| {
        [real + cos * count as i64 as f64, imaginary + sin * count as i64 as f64]
    })
}
