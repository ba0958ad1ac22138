//! The dynamic exponent z, from autocorrelation times at the critical point.

use serde::Serialize;

use super::{Point, StudySettings};
use crate::measure::Observable;
use crate::message::{BETA, Message, message};
use crate::model::{Algorithm, Model};
use crate::stats::{Extrapolated, Measured, fit_power_law};

/// The largest |β/β_c − 1| L^(1/ν) at which a lattice counts as critical.
const CRITICAL: f64 = 0.1;
/// If β_c is not known, a temperature counts as critical when the Binder cumulants of all sizes
/// agree to within this, and lie between the values of the two phases.
const BINDER_SPREAD: f64 = 0.03;

/// A fit of τ ∝ L^z.
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    /// The dynamics.
    pub algorithm: Algorithm,
    /// The time is τ_int, except for a signed magnetisation, where it is the exponential time.
    pub observable: Observable,
    /// The exponent. Its effective value is the slope of one straight line.
    pub z: Extrapolated,
    /// τ at L = 1 on that line.
    pub amplitude: Option<f64>,
    /// Much more than 1 means that no single power fits.
    pub chi2_per_dof: Option<f64>,
    /// The sizes used.
    pub sizes: Vec<usize>,
    /// The effective z between each of them and the next.
    pub local_slopes: Vec<Measured>,
}

/// Returns the scaled distance from the critical point, |β/β_c − 1| L^(1/ν), as a function of L. If
/// the temperature is not critical, it returns the reason why z would mean nothing.
fn distance(settings: &StudySettings, points: &[Point]) -> Result<impl Fn(f64) -> f64, Message> {
    let away = || {
        message!(
            "the temperature is not critical, so τ is no power of L; use `{BETA} critical`, or the T_c of a scan"
        )
    };
    let (model, largest) = (&settings.models[0], points.iter().map(|point| point.size).max());
    let class = settings.transition()?;
    let power = 1.0 / class.nu;
    // A fixed m ≠ 0 acts like a field, and moves T_c.
    let is_moved =
        settings.dynamics.iter().any(|own| own.magnetization().is_some_and(|m| m != 0.0));
    let known = model.critical_beta().ok().filter(|_| !is_moved);
    let (reduced, largest) = match (known, largest.unwrap_or(1) as f64) {
        (Some(critical), largest) => ((settings.betas[0] / critical - 1.0).abs(), largest),
        (None, largest) => {
            let binder = Observable::scanned(model)[4];
            let converged = points.iter().filter(|point| point.converged);
            let cumulants = converged.filter_map(|point| point.observables[&binder].mean);
            let (low, high) =
                cumulants.fold((1.0, 0.0), |(low, high), u| (u.min(low), u.max(high)));
            if high - low > BINDER_SPREAD || low < class.hot_binder + 0.1 || high > 0.64 {
                return Err(away());
            }
            (CRITICAL / 2.0 / largest.powf(power), largest)
        }
    };
    let distance = move |size: f64| reduced * size.powf(power);
    if distance(largest) <= CRITICAL { Ok(distance) } else { Err(away()) }
}

/// The usual sizes of the corrections to ln τ at this size.
fn corrections(model: &Model, fit: (Algorithm, Observable), size: f64, distance: f64) -> [f64; 3] {
    let lattice = model.lattice().expect("only a lattice has a transition");
    let side = size * lattice.shortest_side() / lattice.sides()[0] as f64;
    // The amplitude of a correction in ln ln L. τ_int of the energy carries a factor of the
    // specific heat, which grows like ln L. For cluster algorithms, a logarithm fits the published
    // times as well as a power does.
    let logarithm = match fit {
        (Algorithm::Wolff | Algorithm::SwendsenWang, _) => 0.5,
        (
            Algorithm::Glauber | Algorithm::Metropolis | Algorithm::Kawasaki | Algorithm::Tempering,
            observable,
        ) => f64::from(observable == Observable::Energy),
    };
    let edges = if lattice.has_edges() { 3.0 } else { 1.0 };
    [edges / side, logarithm * side.ln().ln(), 3.0 * distance]
}

/// z from the slopes between neighbouring `times`, which are (L, τ, error).
fn exponent(
    times: &[(f64, f64, f64)],
    corrections: impl Fn(f64) -> [f64; 3],
    effective: Measured,
) -> Extrapolated {
    let step = |pair: usize| (times[pair + 1].0 / times[pair].0).ln();
    let pairs = || 0..times.len().saturating_sub(1);
    let slopes: Vec<f64> = pairs().map(|i| (times[i + 1].1 / times[i].1).ln() / step(i)).collect();
    let variance = |size: usize| (times[size].2 / times[size].1).powi(2);
    // Neighbouring slopes use the same τ, so they are anticorrelated.
    let covariance = |i: usize, j: usize| match i.abs_diff(j) {
        0 => variance(i) + variance(i + 1),
        1 => -variance(i.max(j)),
        _ => 0.0,
    } / (step(i) * step(j));
    let drifts = pairs().map(|i| {
        let [from, to] = [i, i + 1].map(|size| corrections(times[size].0));
        std::array::from_fn::<_, 3, _>(|kind| (to[kind] - from[kind]) / step(i))
    });
    Extrapolated::new(&slopes, covariance, &drifts.collect::<Vec<_>>(), effective)
}

/// One fit for each algorithm and observable. If z cannot be measured, the fits hold no values and
/// the second result says why.
pub(super) fn fits(settings: &StudySettings, points: &[Point]) -> (Vec<Fit>, Option<Message>) {
    let (model, distance, mut fits) = (&settings.models[0], distance(settings, points), Vec::new());
    let observables = [Observable::abs_order(model), Observable::Energy, Observable::order(model)];
    for points in points.chunk_by(|a, b| a.algorithm == b.algorithm) {
        let is_timed =
            |observable: &_| points.iter().any(|point| point.times.contains_key(observable));
        for observable in observables.into_iter().filter(is_timed) {
            let usable = |point: &Point| {
                let tau = point.times.get(&observable)?;
                (point.size >= settings.fit_from && distance.is_ok()).then_some((
                    point.size as f64,
                    tau.mean?,
                    tau.error?,
                ))
            };
            let times: Vec<_> = points.iter().filter_map(usable).collect();
            let (law, algorithm) = (fit_power_law(&times), points[0].algorithm);
            let z = distance.as_ref().map(|distance| {
                let corrections =
                    |size| corrections(model, (algorithm, observable), size, distance(size));
                exponent(&times, corrections, law.exponent)
            });
            fits.push(Fit {
                algorithm,
                observable,
                z: z.unwrap_or_default(),
                amplitude: law.amplitude,
                chi2_per_dof: law.chi2_per_dof,
                sizes: times.iter().map(|time| time.0 as usize).collect(),
                local_slopes: law.local_slopes,
            });
        }
    }
    (fits, distance.err())
}
