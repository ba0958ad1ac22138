//! Power laws in time: the growth of domains, and the decay of order at the critical point.

use std::ops::Range;

use serde::Serialize;

use super::Quench;
use super::correlation::PairSums;
use crate::model::Lattice;
use crate::stats::{Line, Measured, fit_line};

/// A fit starts no earlier than this sweep…
const EARLIEST: u64 = 10;
/// …ends before the growing length passes this share of the shortest side…
const SATURATION: f64 = 1.0 / 16.0;
/// …and takes at most the last two decades of that.
const LONGEST_RATIO: u64 = 100;
const SHORTEST_RATIO: u64 = 3;
/// Smaller domains are all wall.
const SMALLEST_DOMAIN: f64 = 2.0;

/// An exponent from a straight line on logarithmic axes, or the reason why there is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Exponent {
    /// The error is a jackknife over chains or distant tiles. It leaves out corrections to scaling.
    #[serde(flatten)]
    pub value: Measured,
    /// The first and the last sweep of the fit.
    pub window: Option<[u64; 2]>,
    /// The fits to the first and the second half of the window, which show any drift.
    pub halves: Option<[f64; 2]>,
    /// Why there is no fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// The fitted curve.
    #[serde(skip)]
    pub(crate) curve: Vec<(f64, f64)>,
}

impl Exponent {
    fn missing(reason: &'static str) -> Self {
        Self { reason: Some(reason), ..Self::default() }
    }
}

impl Quench {
    /// ln(β / β_c), infinite for a chain at T = 0. `None` in a field, or while conditions change.
    fn depth(&self) -> Option<f64> {
        let setup = &self.state.settings.setup;
        let steady = setup.protocol.settles_at() <= 1 && setup.model.coupling != 0.0;
        let now = setup.protocol.at(1, setup.model.field);
        let critical = setup.model.critical_beta().unwrap_or(f64::MAX);
        (steady
            && !setup.model.is_frustrated()
            && (now.field == 0.0 || setup.dynamics.is_conserving()))
        .then(|| now.beta.ln() - critical.ln())
    }

    fn shortest_side(&self) -> f64 {
        let sides = self.state.settings.setup.model.lattice().map_or(&[][..], Lattice::sides);
        sides.iter().filter(|&&side| side > 1).min().map_or(1.0, |&side| side as f64)
    }

    /// n in ℓ ∝ t^n.
    pub(super) fn growth_exponent(&self) -> Exponent {
        if self.correlator.distances.len() < 3 {
            return Exponent::missing("this model has no distances along which to measure domains");
        }
        let Some(depth) = self.depth().filter(|&depth| depth > CRITICAL) else {
            return Exponent::missing(
                "domains grow as a power only at a fixed temperature below T_c, without a field",
            );
        };
        let size = |sums: &PairSums, skipped| self.correlator.domain_size(sums, skipped);
        // Until the domains dwarf the equilibrium correlation length, the growth is critical.
        let correlation_length =
            match self.state.settings.setup.model.lattice().map(Lattice::dimension) {
                Some(3) => 0.25 * depth.powf(-0.63),
                _ => 0.284 / depth,
            };
        let smallest = SMALLEST_DOMAIN.max(5.0 * correlation_length);
        let largest = SATURATION * self.shortest_side();
        let unsaturated = self
            .state
            .correlations
            .iter()
            .take_while(|sums| size(sums, None).is_some_and(|size| size <= largest));
        self.power_law(
            unsaturated.filter(|sums| size(sums, None) >= Some(smallest)).collect(),
            size,
            |slope| slope,
        )
    }

    /// z in m ∝ t^(−β / ν z), for an ordered start at the critical point.
    pub(super) fn dynamic_exponent(&self) -> Option<Exponent> {
        let setup = &self.state.settings.setup;
        let first = self.correlator.order(self.state.correlations.first()?, None);
        if first.abs() < 1.0 || self.depth()?.abs() > CRITICAL {
            return None;
        }
        // β/ν is 1/8 in the plane, and (1 + η) / 2 with η = 0.03627 (Hasenbusch, arXiv:1004.4486).
        let ratio = if setup.model.lattice()?.dimension() == 2 { 0.125 } else { 0.518_135 };
        let order = |sums: &PairSums, skipped| {
            Some(first * self.correlator.order(sums, skipped)).filter(|&m| m > 0.0)
        };
        // The correlation length is about √t, or a little less.
        let latest = (2.0 * SATURATION * self.shortest_side()).powi(2);
        let unsaturated = self
            .state
            .correlations
            .iter()
            .take_while(|sums| sums.sweep as f64 <= latest && order(sums, None).is_some());
        Some(self.power_law(unsaturated.collect(), order, |slope| -ratio / slope))
    }

    fn power_law(
        &self,
        mut window: Vec<&PairSums>,
        value: impl Fn(&PairSums, Option<usize>) -> Option<f64>,
        exponent: impl Fn(f64) -> f64,
    ) -> Exponent {
        let last = window.last().map_or(0, |sums| sums.sweep);
        window.retain(|sums| sums.sweep >= EARLIEST.max(last / LONGEST_RATIO));
        if window.len() < 3 || last < SHORTEST_RATIO * window[0].sweep {
            return Exponent::missing(
                "too few times lie between the early transient and finite-size saturation",
            );
        }
        let times: Vec<f64> = window.iter().map(|sums| (sums.sweep as f64).ln()).collect();
        let part = |skipped, part: Range<usize>| {
            let point = |(i, sums): (usize, &&PairSums)| {
                // Every stretch of ln t weighs the same, however the measurements are spaced.
                let weight = times[(i + 1).min(times.len() - 1)] - times[i.saturating_sub(1)];
                Some((times[i], value(sums, skipped)?.ln(), weight))
            };
            fit_line(&window.iter().enumerate().map(point).collect::<Option<Vec<_>>>()?[part])
        };
        let line = |skipped| part(skipped, 0..times.len());
        let middle = times
            .partition_point(|&time| time < times[0].midpoint(times[times.len() - 1]))
            .clamp(1, times.len() - 2);
        let halves = part(None, 0..middle + 1).zip(part(None, middle..times.len()));
        let fitted = |line: Line| {
            times.iter().map(move |time| (time.exp(), (line.intercept + line.slope * time).exp()))
        };
        Exponent {
            value: Measured::jackknife(self.correlator.tiles(), |skipped| {
                Some(exponent(line(skipped)?.slope))
            }),
            window: Some([window[0].sweep, last]),
            halves: halves.map(|(early, late)| [early.slope, late.slope].map(&exponent)),
            reason: None,
            curve: line(None).into_iter().flat_map(fitted).collect(),
        }
    }
}

/// Within this relative distance of β_c, a temperature is taken to be meant as critical.
const CRITICAL: f64 = 1e-4;
