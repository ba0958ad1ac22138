//! The temperatures that a scan adds for its free energy.

use super::Length;
use crate::model::Model;

/// The steps of β at least and at most for a usual run, in units of 1 / (z |J| + |h|).
const STEPS: [f64; 2] = [0.02, 0.1];
/// In those units every transition lies below about 2. Beyond that the steps grow with β.
const COLD: f64 = 2.0;

/// The further β at which `model` must run for the integral up to each of `betas`, if each run has this
/// `length`. Over a step the energy moves by about its standard deviation.
pub(super) fn hotter_betas(model: &Model, betas: &[f64], length: Length) -> Vec<f64> {
    let samples = match length {
        Length::Ess(ess) => ess,
        Length::Sweeps(sweeps) => sweeps as f64,
    };
    let unit = 2.0 / model.largest_step();
    // The interpolation's error falls as the fourth power of the step. It should stay as small as the
    // statistical error, so longer runs get finer steps.
    let finer = (2000.0 / samples.clamp(2000.0, 1e8)).sqrt().sqrt().sqrt();
    let step = finer * (1.5 / (model.sites() as f64).sqrt()).clamp(STEPS[0], STEPS[1]);
    // Equal steps in this variable are equal in β while it is hot, and in ln β after that.
    let stretched = |x: f64| if x < COLD { x } else { COLD * (1.0 + libm::log(x / COLD)) };
    let plain = |u: f64| if u < COLD { u } else { COLD * libm::exp(u / COLD - 1.0) };
    let mut ends = Vec::from_iter(
        betas
            .iter()
            .filter(|&&beta| beta > 0.0 && beta.is_finite())
            .map(|beta| stretched(beta / unit)),
    );
    ends.push(0.0);
    ends.sort_by(f64::total_cmp);
    let between = |pair: &[f64]| {
        let (from, gap) = (pair[0], pair[1] - pair[0]);
        let count = (gap / step).ceil();
        (1..count as usize).map(move |index| unit * plain(from + gap * index as f64 / count))
    };
    ends.windows(2).flat_map(between).collect()
}
