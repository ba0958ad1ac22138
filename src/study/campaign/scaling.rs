//! Finite-size scaling from reweighted curves: Binder crossings, T_c and the exponents.

use rayon::prelude::*;
use serde::Serialize;

use super::Outcome;
use super::settings::size_of;
use crate::model::Model;
use crate::stats::{Density, Histogram, Measured, STRETCHES, fit_line};

/// Points of a curve between two simulated temperatures.
const SUBSTEPS: usize = 8;

/// Reweighted averages. For an antiferromagnet, m is the staggered magnetisation.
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
}

/// Where the Binder cumulants of two sizes meet.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Crossing {
    /// The two sizes.
    pub sizes: [usize; 2],
    /// The temperature.
    pub temperature: Measured,
    /// The cumulant.
    pub binder: Measured,
}

/// The critical point. Errors are jackknifed through the whole analysis, and are statistical only.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Scaling {
    /// The crossing of the largest sizes.
    pub critical_temperature: Measured,
    /// Its inverse.
    pub critical_beta: Measured,
    /// The cumulant there.
    pub critical_binder: Measured,
    /// From dU/dβ ∝ L^(1/ν) there.
    pub nu: Measured,
    /// From N⟨m²⟩ ∝ L^(γ/ν).
    pub gamma_over_nu: Measured,
    /// From ⟨|m|⟩ ∝ L^(−β/ν).
    pub beta_over_nu: Measured,
    /// The sizes whose curves reach T_c, and so enter the exponents.
    pub fitted_sizes: Vec<usize>,
    /// Of each size with the next; their drift shows the corrections to scaling.
    pub crossings: Vec<Crossing>,
    /// The curves, only where histograms overlap.
    #[serde(skip)]
    pub curves: Vec<CurvePoint>,
}

/// One size over a range of β in which neighbouring histograms overlap.
struct Segment {
    size: usize,
    sites: f64,
    betas: Vec<f64>,
    /// Without each stretch, then with all.
    densities: Vec<Density>,
}

impl Segment {
    fn new(model: &Model, histograms: &[&Histogram]) -> Self {
        let steps = histograms.windows(2).flat_map(|pair| {
            (0..SUBSTEPS).map(|step| {
                pair[0].beta + (pair[1].beta - pair[0].beta) * step as f64 / SUBSTEPS as f64
            })
        });
        let densities = (0..=STRETCHES)
            .into_par_iter()
            .map(|skipped| Density::new(histograms, Some(skipped)))
            .collect();
        let betas = steps.chain([histograms[histograms.len() - 1].beta]).collect();
        Self { size: size_of(model), sites: model.sites() as f64, betas, densities }
    }

    fn covers(&self, beta: f64) -> bool {
        (self.betas[0]..=self.betas[self.betas.len() - 1]).contains(&beta)
    }

    /// [`CurvePoint::values`], then N⟨m²⟩.
    fn values(&self, beta: f64, skipped: Option<usize>) -> [f64; 6] {
        let at = self.densities[skipped.unwrap_or(STRETCHES)].at(beta);
        let ([m, m2, m4], n) = (at.moments, self.sites);
        [
            at.energy / n,
            m,
            beta * beta * at.energy_variance / n,
            beta * n * (m2 - m * m),
            1.0 - m4 / (3.0 * m2 * m2),
            n * m2,
        ]
    }

    fn binder(&self, beta: f64, skipped: Option<usize>) -> f64 {
        self.values(beta, skipped)[4]
    }

    fn binder_slope(&self, beta: f64, skipped: Option<usize>) -> f64 {
        let step = 1e-3 * (self.betas[1] - self.betas[0]);
        (self.binder(beta + step, skipped) - self.binder(beta - step, skipped)) / (2.0 * step)
    }

    fn curve(&self, segment: usize) -> impl Iterator<Item = CurvePoint> {
        self.betas.iter().map(move |&beta| {
            let samples: Vec<_> =
                (0..=STRETCHES).map(|skipped| self.values(beta, Some(skipped))).collect();
            let value = |i: usize| {
                Measured::jackknife(STRETCHES, |skipped| {
                    Some(samples[skipped.unwrap_or(STRETCHES)][i])
                })
            };
            CurvePoint { size: self.size, segment, beta, values: std::array::from_fn(value) }
        })
    }
}

/// The β at which two cumulants cross, without each stretch and then with all.
fn crossing(small: &Segment, large: &Segment) -> Option<Vec<f64>> {
    let gap = |beta, skipped| large.binder(beta, skipped) - small.binder(beta, skipped);
    let betas: Vec<f64> = large.betas.iter().copied().filter(|&beta| small.covers(beta)).collect();
    let gaps: Vec<f64> = betas.iter().map(|&beta| gap(beta, None)).collect();
    let rising =
        (1..betas.len()).filter(|&i| gaps[i - 1] < 0.0 && gaps[i] >= 0.0).map(|i| betas[i]);
    // Deep in either phase the curves coincide, and cross by chance. There they are flat.
    let near = rising
        .max_by(|&a, &b| large.binder_slope(a, None).total_cmp(&large.binder_slope(b, None)))?;
    let steepening =
        |beta, skipped| Some(large.binder_slope(beta, skipped) - small.binder_slope(beta, skipped));
    let significance = Measured::jackknife(STRETCHES, |skipped| steepening(near, skipped));
    if significance.mean? < 4.0 * significance.error?
        || !(0.1..0.66).contains(&large.binder(near, None))
    {
        return None;
    }
    let newton = |skipped| {
        (0..8)
            .try_fold(near, |beta, _| Some(beta - gap(beta, skipped) / steepening(beta, skipped)?))
    };
    (0..=STRETCHES).map(|skipped| newton(Some(skipped)).filter(|beta| beta.is_finite())).collect()
}

impl Scaling {
    pub(super) fn new(models: &[Model], outcomes: &[Outcome]) -> Self {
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
        let curves = segments
            .par_iter()
            .enumerate()
            .flat_map_iter(|(index, segment)| segment.curve(index))
            .collect();
        let mut scaling = Self { curves, ..Self::default() };
        let resampled = |betas: &[f64], value: &dyn Fn(f64, Option<usize>) -> Option<f64>| {
            Measured::jackknife(STRETCHES, |skipped| {
                value(betas[skipped.unwrap_or(STRETCHES)], skipped)
            })
        };
        let (by_size, mut critical): (Vec<_>, _) =
            (segments.chunk_by(|a, b| a.size == b.size).collect(), None);
        for pair in by_size.windows(2) {
            let mut pairs =
                pair[0].iter().flat_map(|small| pair[1].iter().map(move |large| (small, large)));
            let Some((betas, large)) =
                pairs.find_map(|(small, large)| Some((crossing(small, large)?, large)))
            else {
                continue;
            };
            scaling.critical_temperature = resampled(&betas, &|beta, _| Some(1.0 / beta));
            scaling.critical_binder =
                resampled(&betas, &|beta, skipped| Some(large.binder(beta, skipped)));
            let (temperature, binder) = (scaling.critical_temperature, scaling.critical_binder);
            scaling.crossings.push(Crossing {
                sizes: [pair[0][0].size, large.size],
                temperature,
                binder,
            });
            critical = Some(betas);
        }
        let Some(betas) = critical else { return scaling };
        segments.retain(|segment| segment.covers(betas[STRETCHES]));
        let exponent = |quantity: &dyn Fn(&Segment, f64, Option<usize>) -> f64,
                        exponent: fn(f64) -> f64| {
            // The weights leave out the error of T_c, which moves all sizes together.
            let weight = |segment| {
                Measured::jackknife(STRETCHES, |skipped| {
                    Some(quantity(segment, betas[STRETCHES], skipped).ln())
                })
                .error
            };
            let weights: Vec<f64> = segments
                .iter()
                .map(|segment| weight(segment).map_or(f64::NAN, |error| error.powi(-2)))
                .collect();
            resampled(&betas, &|beta, skipped| {
                let point = |(segment, &weight): (&Segment, &f64)| {
                    ((segment.size as f64).ln(), quantity(segment, beta, skipped).ln(), weight)
                };
                Some(exponent(
                    fit_line(&segments.iter().zip(&weights).map(point).collect::<Vec<_>>())?.slope,
                ))
            })
        };
        Self {
            critical_beta: resampled(&betas, &|beta, _| Some(beta)),
            nu: exponent(&Segment::binder_slope, |slope| 1.0 / slope),
            gamma_over_nu: exponent(
                &|segment, beta, skipped| segment.values(beta, skipped)[5],
                |slope| slope,
            ),
            beta_over_nu: exponent(
                &|segment, beta, skipped| segment.values(beta, skipped)[1],
                |slope| -slope,
            ),
            fitted_sizes: segments.iter().map(|segment| segment.size).collect(),
            ..scaling
        }
    }
}
