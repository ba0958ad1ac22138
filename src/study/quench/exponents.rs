//! Power laws in time: the growth of domains, persistence, and the decay of order at the critical point.

use std::ops::Range;

use serde::Serialize;

use super::Quench;
use super::census::TileCounts;
use crate::engine::Setup;
use crate::measure::PairSums;
use crate::message::{BOUNDARY, FIELD, Message, SIZE, SWEEPS, TEMPERATURE, message};
use crate::stats::{Extrapolated, Line, Measured, fit_line};

/// A fit starts no earlier than this sweep.
const EARLIEST: u64 = 10;
/// A fit ends before the growing length passes this fraction of the shortest side, where
/// finite-size effects set in.
const SATURATION: f64 = 1.0 / 16.0;
/// The largest ratio of a fit's last time to its first: at most the last two decades are used.
const LONGEST_RATIO: u64 = 100;
const SHORTEST_RATIO: u64 = 3;
/// The smallest domain size that is fitted. Smaller domains have no interior, only walls.
const SMALLEST_DOMAIN: f64 = 2.0;

/// The window is cut into at most this many parts, whose slopes show the drift.
const PARTS: usize = 4;
/// The share of the last part's usual corrections that no precision removes. The forms of the
/// corrections are only approximate, and a large lattice has too little noise to hide that.
const UNRESOLVED: f64 = 1.0 / 3.0;
/// An open boundary lowers the measured z by a fraction of about `BOUNDARY_BIAS` · √t / L.
const BOUNDARY_BIAS: f64 = 12.0;
/// With open boundaries, the fit of z ends when that relative bias reaches this.
const MAX_BOUNDARY_BIAS: f64 = 0.05;
/// Within this relative distance of β_c, a temperature is taken to be meant as critical.
const CRITICAL: f64 = 1e-4;

/// An exponent from slopes on logarithmic axes, or the reason why there is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Exponent {
    /// Its statistical error is a jackknife over chains or distant tiles. Its effective value is
    /// that of one straight line through the window.
    #[serde(flatten)]
    pub value: Extrapolated,
    /// The first and the last sweep of the fit.
    pub window: Option<[u64; 2]>,
    /// The fits to the first and the second half of the window, which show any drift.
    pub halves: Option<[f64; 2]>,
    /// Why there is no fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Message>,
    /// The fitted curve.
    #[serde(skip)]
    pub(crate) curve: Vec<(f64, f64)>,
}

impl Exponent {
    fn missing(reason: impl Into<Message>) -> Self {
        Self { reason: Some(reason.into()), ..Self::default() }
    }
}

impl Quench {
    /// The depth of the quench, ln(β / β_c), which is infinite for a one-dimensional chain at T
    /// = 0. `None` for a frustrated model, while conditions change, or in a field unless the
    /// magnetisation is conserved.
    fn depth(&self) -> Option<f64> {
        let setup = &self.state.settings.setup;
        let steady = setup.protocol.settles_at() <= 1 && setup.model.coupling != 0.0;
        let now = setup.protocol.at(1, setup.model.field);
        let critical = setup.model.critical_beta().unwrap_or(f64::MAX);
        (steady
            && !setup.model.is_frustrated()
            && setup.model.has_natural_order()
            && (now.field == 0.0 || setup.dynamics.is_conserving()))
        .then(|| now.beta.ln() - critical.ln())
    }

    /// The coarsening exponent n in ℓ ∝ t^n, where ℓ is the domain size.
    pub(super) fn growth_exponent(&self) -> Exponent {
        let lattice = self.state.settings.setup.model.lattice();
        let Some(lattice) = lattice.filter(|_| self.correlator.distances.len() >= 3) else {
            return Exponent::missing("this model has no distances along which to measure domains");
        };
        let Some(depth) = self.depth().filter(|&depth| depth > CRITICAL) else {
            return Exponent::missing(message!(
                "domains grow as a power only at a fixed `{TEMPERATURE}` below a known T_c, without a `{FIELD}` or frustration"
            ));
        };
        let size = |sums: &PairSums, skipped| self.correlator.domain_size(sums, skipped);
        // Domains grow as they do at the critical point until they are much larger than the
        // equilibrium correlation length, so the fit starts at five times that length.
        let correlation_length =
            if lattice.dimension() >= 3 { 0.25 * depth.powf(-0.63) } else { 0.284 / depth };
        let smallest = SMALLEST_DOMAIN.max(5.0 * correlation_length);
        let largest = SATURATION * lattice.shortest_side();
        let unsaturated = self
            .state
            .correlations
            .iter()
            .take_while(|sums| size(sums, None).is_some_and(|size| size <= largest));
        // The leading correction to n is the width of a domain wall divided by ℓ. It is larger in
        // three dimensions, where walls have facets.
        let wall = correlation_length.max(0.5) * if lattice.dimension() >= 3 { 2.0 } else { 1.0 };
        let edges = if lattice.has_edges() { 1.0 } else { 0.25 } / lattice.shortest_side();
        let corrections = |_, size: f64| {
            let thickness = wall / size;
            // On a square lattice at T = 1.5, 1/2 − n falls only from 0.027 to 0.016 while ℓ grows
            // from 5 to 21, so a slower correction is allowed for too.
            [0.1 * thickness.sqrt(), thickness, (2.0 * thickness).powi(2), edges * size]
        };
        let window = unsaturated.filter(|sums| size(sums, None) >= Some(smallest));
        let window = window.map(|sums| (sums.sweep, sums)).collect();
        power_law(window, self.correlator.tiles(), size, |slope| slope, corrections)
    }

    /// θ in P ∝ t^−θ, where P is the share of the spins that have never flipped.
    pub(super) fn persistence_exponent(&self) -> Exponent {
        let Setup { model, dynamics, protocol, .. } = &self.state.settings.setup;
        let is_cold = self.depth().is_some() && protocol.at(1, model.field).beta.is_infinite();
        let is_plain = model.disorder.is_none() && !dynamics.is_conserving();
        let Some(lattice) =
            model.lattice().filter(|own| own.dimension() <= 2 && is_cold && is_plain)
        else {
            return Exponent::missing(message!(
                "persistence falls as a known power only at `{TEMPERATURE} 0`, under single flips, on a clean lattice of one or two dimensions without a `{FIELD}` or frustration"
            ));
        };
        let (side, census) = (lattice.shortest_side(), &self.census);
        let left = |flipped: &TileCounts, skipped| {
            Some(1.0 - census.share(flipped, skipped)).filter(|&share| share > 0.0)
        };
        let unsaturated = self.state.correlations.iter().zip(&self.state.flipped).take_while(
            |(sums, flipped)| {
                self.correlator
                    .domain_size(sums, None)
                    .is_some_and(|size| size <= SATURATION * side)
                    && left(flipped, None).is_some()
            },
        );
        // Domains that freeze at once, as on a honeycomb, give no power law.
        let grown = unsaturated
            .filter(|own| self.correlator.domain_size(own.0, None) >= Some(SMALLEST_DOMAIN));
        let window = Vec::from_iter(grown.map(|(sums, flipped)| (sums.sweep, flipped)));
        // In two dimensions the slope falls only from 0.23 to 0.21 between 10 and 10,000 sweeps. Its law
        // is not known, so two slow ones are allowed for.
        let slow = f64::from(lattice.dimension() == 2);
        let edges = if lattice.has_edges() { 1.0 } else { 0.1 } / side;
        let corrections = |time: f64, _| {
            let [slowest, slow] =
                [0.05 * time.powf(-0.125), 0.15 / time.cbrt()].map(|own| slow * own);
            [slowest, slow, 0.3 / time, edges * time.sqrt()]
        };
        power_law(window, census.tiles(), left, |slope| -slope, corrections)
    }

    /// Whether the chains started in an ordered state at the critical point.
    pub(super) fn is_critical_relaxation(&self) -> bool {
        let ordered = |first| self.correlator.order(first, None).abs() == 1.0;
        self.state.correlations.first().is_some_and(ordered)
            && self.depth().is_some_and(|depth| depth.abs() <= CRITICAL)
    }

    /// z in m ∝ t^(−β / ν z), for an ordered start at the critical point.
    pub(super) fn dynamic_exponent(&self) -> Option<Exponent> {
        let model = &self.state.settings.setup.model;
        let (first, distance) =
            (self.correlator.order(self.state.correlations.first()?, None), self.depth()?.abs());
        if !self.is_critical_relaxation() {
            return None;
        }
        let (lattice, class) = (model.lattice()?, model.transition().ok()?);
        if class.dimension != lattice.dimension() {
            return None;
        } else if class.dimension == 4 {
            return Some(Exponent::missing("in four dimensions, logarithms bend the decay"));
        }
        let order = |sums: &PairSums, skipped| {
            Some(first * self.correlator.order(sums, skipped)).filter(|&m| m > 0.0)
        };
        // The correlation length is about √t, or a little less.
        let (side, open) = (lattice.shortest_side(), lattice.has_edges());
        let reach = side * if open { MAX_BOUNDARY_BIAS / BOUNDARY_BIAS } else { 2.0 * SATURATION };
        if open && reach * reach < (SHORTEST_RATIO * EARLIEST) as f64 {
            return Some(Exponent::missing(message!(
                "the open or fixed boundaries dominate the decay; use `{BOUNDARY} periodic`, or a `{SIZE}` above 1500"
            )));
        }
        let corrections = |time: f64, _| {
            let length = time.sqrt();
            let early = 0.7 * length.powf(-class.omega);
            let edges = f64::from(open) * 2.0 * BOUNDARY_BIAS * length / side;
            [early, 2.0 * early / length, edges, 8.0 * distance * length.powf(1.0 / class.nu)]
        };
        let unsaturated = (self.state.correlations.iter())
            .take_while(|sums| sums.sweep as f64 <= reach * reach && order(sums, None).is_some());
        let z = |slope: f64| -class.beta_over_nu / slope;
        let window = unsaturated.map(|sums| (sums.sweep, sums)).collect();
        Some(power_law(window, self.correlator.tiles(), order, z, corrections))
    }
}

/// From what was counted in `tiles` tiles at each time of the `window`. `corrections(t, value)` has the usual
/// sizes of the corrections to the exponent at time t.
fn power_law<T, const N: usize>(
    mut window: Vec<(u64, &T)>,
    tiles: usize,
    value: impl Fn(&T, Option<usize>) -> Option<f64>,
    exponent: impl Fn(f64) -> f64,
    corrections: impl Fn(f64, f64) -> [f64; N],
) -> Exponent {
    let last = window.last().map_or(0, |own| own.0);
    window.retain(|own| own.0 >= EARLIEST.max(last / LONGEST_RATIO));
    if window.len() < 3 || last < SHORTEST_RATIO * window[0].0 {
        return Exponent::missing(message!(
            "too few times lie between the early transient and finite-size saturation; raise `{SWEEPS}`, and `{SIZE}` with them"
        ));
    }
    let times: Vec<f64> = window.iter().map(|own| (own.0 as f64).ln()).collect();
    let line = |skipped, part: &Range<usize>| {
        let point = |i: usize| {
            // Weight each point by the range of ln t around it, so that the fit does not depend
            // on how the measurements are spaced.
            let weight = times[(i + 1).min(times.len() - 1)] - times[i.saturating_sub(1)];
            Some((times[i], value(window[i].1, skipped)?.ln(), weight))
        };
        fit_line(&part.clone().map(point).collect::<Option<Vec<_>>>()?)
    };
    let slope = |skipped, part: &Range<usize>| Some(line(skipped, part)?.slope);
    let (whole, halves, parts) = (0..times.len(), cut(&times, 2), cut(&times, PARTS));
    // The exponent may be a nonlinear function of the slope, as z ∝ 1 / slope is, and the
    // slopes of the parts are noisy. So that function is linearised about the slope of the
    // whole window.
    let centre = slope(None, &whole).unwrap_or(f64::NAN);
    let gain = (exponent(1.0001 * centre) - exponent(0.9999 * centre)) / (0.0002 * centre);
    let local = |part: usize, skipped| {
        Some(exponent(centre) + gain * (slope(skipped, &parts[part])? - centre))
    };
    let usual = |part: &Range<usize>| {
        let middle =
            line(None, part).map(|line| line.at(times[part.start].midpoint(times[part.end - 1])));
        middle.map_or([f64::NAN; N], |(time, value)| corrections(time.exp(), value.exp()))
    };
    let usual = Vec::from_iter(parts.iter().map(usual));
    let unresolved = UNRESOLVED * usual[parts.len() - 1].into_iter().fold(0.0, f64::hypot);
    let effective = Measured::jackknife(tiles, |skipped| slope(skipped, &whole).map(&exponent));
    let fitted = |line: Line| times.iter().map(move |&time| (time.exp(), line.at(time).1.exp()));
    let halves: Option<Vec<_>> =
        halves.iter().map(|half| slope(None, half).map(&exponent)).collect();
    Exponent {
        value: Extrapolated::jackknife(tiles, local, &usual, effective)
            .widened_for(tiles)
            .with_systematic(unresolved),
        window: Some([window[0].0, last]),
        halves: halves.and_then(|halves| halves.try_into().ok()),
        reason: None,
        curve: line(None, &whole).into_iter().flat_map(fitted).collect(),
    }
}

/// Cuts `times` into between two and `count` ranges of indices that span about equal intervals.
/// Neighbouring ranges share their end point.
fn cut(times: &[f64], count: usize) -> Vec<Range<usize>> {
    let (first, span) = (times[0], times[times.len() - 1] - times[0]);
    let inner = (1..count).map(|part| {
        let time = first + span * part as f64 / count as f64;
        times.partition_point(|&earlier| earlier < time).clamp(1, times.len() - 2)
    });
    let mut ends: Vec<_> = [0].into_iter().chain(inner).chain([times.len() - 1]).collect();
    ends.dedup();
    ends.windows(2).map(|ends| ends[0]..ends[1] + 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_drift_without_noise_stays_within_the_error() {
        // The slope is 1/2 − 0.05 t^−0.17, while the assumed corrections fall as t^−1/2 and 1 / t.
        let times: Vec<u64> =
            (0..=20).map(|i| 10f64.powf(1.0 + f64::from(i) / 10.0) as u64).collect();
        let size = |&time: &u64, skipped: Option<usize>| {
            let (time, noise) = (time as f64, 1e-7 * skipped.map_or(0.0, |tile| tile as f64 - 3.5));
            Some(time.powf(0.5 + noise) * (0.05 / 0.17 * time.powf(-0.17)).exp())
        };
        let window = times.iter().map(|time| (*time, time)).collect();
        let corrections = |time: f64, _| [0.5 / time.sqrt(), 1.0 / time];
        let found = power_law(window, 8, size, |slope| slope, corrections).value;
        assert!((found.mean.unwrap() - 0.5).abs() < 3.0 * found.error.unwrap(), "{found:?}");
        assert!(found.error.unwrap() < 0.01, "{found:?}");
    }
}
