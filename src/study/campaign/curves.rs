//! Smooth curves through the points of a scan, by multi-histogram reweighting.

use rayon::prelude::*;
use serde::Serialize;

use super::Outcome;
use super::settings::size_of;
use crate::measure::root;
use crate::model::Model;
use crate::stats::{Density, Histogram, Measured, STRETCHES};

/// The most points of a curve between two simulated temperatures.
const SUBSTEPS: usize = 8;
/// The finest useful step of a curve, as Δβ times the standard deviation of the energy. Over a
/// smaller step the curve is practically straight.
const FINEST_STEP: f64 = 0.01;

/// Reweighted averages. Here m stands for the order parameter.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct CurvePoint {
    /// L.
    pub size: usize,
    /// Points with the same number belong to one unbroken curve.
    pub segment: usize,
    /// The inverse temperature.
    pub beta: f64,
    /// e, ⟨|m|⟩, c, the susceptibility of |m|, and the Binder cumulant.
    pub values: [Measured; 5],
    /// ξ, unless the order parameter has a mean.
    pub correlation_length: Measured,
}

/// The curves that have one height for all sizes at T_c, by their places in [`Segment::values`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Curve {
    Binder = 4,
    SquaredLength = 6,
}

/// The curves of one lattice size, over a range of β in which neighbouring histograms overlap.
pub(super) struct Segment {
    pub size: usize,
    sites: f64,
    /// The longest side, and 2 sin(k / 2) of the longest wave.
    side: f64,
    wave_number: f64,
    pub betas: Vec<f64>,
    /// The density of states for each jackknife sample, followed by that for all the data.
    densities: Vec<Density>,
}

impl Segment {
    pub(super) fn new(model: &Model, histograms: &[&Histogram]) -> Self {
        let steps = histograms.windows(2).flat_map(|pair| {
            let (from, gap) = (pair[0].beta, pair[1].beta - pair[0].beta);
            let count = ((gap * pair[0].width / FINEST_STEP).ceil() as usize).clamp(1, SUBSTEPS);
            (0..count).map(move |step| from + gap * step as f64 / count as f64)
        });
        let densities = (0..=STRETCHES)
            .into_par_iter()
            .map(|skipped| Density::new(histograms, Some(skipped)))
            .collect();
        let betas = steps.chain([histograms[histograms.len() - 1].beta]).collect();
        let wave_number =
            model.lattice().map_or(f64::NAN, |own| own.lattice_wave_number(own.longest_axis()));
        let (sites, side) = (model.sites() as f64, model.longest_side() as f64);
        Self { size: size_of(model), sites, side, wave_number, betas, densities }
    }

    pub(super) fn covers(&self, beta: f64) -> bool {
        (self.betas[0]..=self.betas[self.betas.len() - 1]).contains(&beta)
    }

    /// The five [`CurvePoint::values`] at `beta`, followed by N⟨m²⟩ and (ξ / L)².
    pub(super) fn values(&self, beta: f64, skipped: Option<usize>) -> [f64; 7] {
        let at = self.densities[skipped.unwrap_or(STRETCHES)].at(beta);
        let ([m, m2, m4], n) = (at.moments, self.sites);
        [
            at.energy / n,
            m,
            beta * beta * at.energy_variance / n,
            beta * n * (m2 - m * m),
            1.0 - m4 / (3.0 * m2 * m2),
            n * m2,
            (m2 / at.sparse - 1.0) / (self.wave_number * self.side).powi(2),
        ]
    }

    pub(super) fn height(&self, curve: Curve, beta: f64, skipped: Option<usize>) -> f64 {
        self.values(beta, skipped)[curve as usize]
    }

    pub(super) fn slope(&self, curve: Curve, beta: f64, skipped: Option<usize>) -> f64 {
        let step = 1e-3 * (self.betas[1] - self.betas[0]);
        (self.height(curve, beta + step, skipped) - self.height(curve, beta - step, skipped))
            / (2.0 * step)
    }

    pub(super) fn curve(&self, segment: usize) -> impl Iterator<Item = CurvePoint> {
        self.betas.iter().map(move |&beta| {
            let samples: Vec<_> =
                (0..=STRETCHES).map(|skipped| self.values(beta, Some(skipped))).collect();
            let value = |i: usize| {
                Measured::jackknife(STRETCHES, |skipped| {
                    Some(samples[skipped.unwrap_or(STRETCHES)][i])
                })
            };
            let correlation_length = root(value(Curve::SquaredLength as usize)).times(self.side);
            CurvePoint {
                size: self.size,
                segment,
                beta,
                values: std::array::from_fn(value),
                correlation_length,
            }
        })
    }
}

/// The unbroken curves of each size, the smallest first.
pub(super) fn segments(models: &[Model], outcomes: &[&Outcome]) -> Vec<Segment> {
    let mut segments = Vec::new();
    for outcomes in outcomes.chunk_by(|a, b| a.point.size == b.point.size) {
        let Some(model) = models.iter().find(|model| size_of(model) == outcomes[0].point.size)
        else {
            continue;
        };
        let histograms: Vec<_> =
            outcomes.iter().rev().filter_map(|outcome| outcome.histogram.as_ref()).collect();
        let overlapping = histograms.chunk_by(|a, b| a.overlaps(b)).filter(|run| run.len() > 1);
        segments.extend(overlapping.map(|histograms| Segment::new(model, histograms)));
    }
    segments
}
