//! The critical point of an average, from the crossings of ξ/L and of the cumulant.
//!
//! All temperatures of a size have the same samples, so its curves are smooth, and a polynomial
//! through the nearest points serves between them.

use serde::Serialize;

use super::totals::{Rung, Totals};
use crate::measure::Observable;
use crate::message::{
    FIELD, FIT_FROM, Message, ORDER_PARAMETER, SAMPLES, SIZES, TEMPERATURES, message,
};
use crate::model::{Model, OrderParameter};
use crate::stats::{Extrapolated, Measured};
use crate::study::{Meeting, size_of};

/// The standard errors by which two curves must differ in slope for their crossing to count.
const STEEPENING: f64 = 4.0;

/// The critical point, as the limit of the crossings: those of ξ/L for the overlap, and otherwise those of
/// the cumulant. If those curves do not cross, the others serve.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Transition {
    /// T_c.
    pub critical_temperature: Extrapolated,
    /// Its inverse.
    pub critical_beta: Extrapolated,
    /// ν.
    pub nu: Extrapolated,
    /// The sizes whose crossings enter those.
    pub fitted_sizes: Vec<usize>,
    /// Of each size with the next.
    pub crossings: Vec<Meeting>,
}

/// The value and the slope at `x` of the polynomial through `points`, by Neville's scheme.
fn polynomial(points: &[(f64, f64)], x: f64) -> [f64; 2] {
    let [(first, value), rest @ ..] = points else { return [f64::NAN; 2] };
    let Some((last, _)) = rest.last() else { return [*value, 0.0] };
    let ([a, da], [b, db]) = (polynomial(&points[..rest.len()], x), polynomial(rest, x));
    [(x - last) * a - (x - first) * b, a - b + (x - last) * da - (x - first) * db]
        .map(|sum| sum / (first - last))
}

/// Two sizes, at the few temperatures around one crossing.
struct Pair<'a> {
    observable: Observable,
    sizes: [usize; 2],
    /// The first two enclose the crossing, and the furthest is last.
    near: Vec<[&'a Rung<'a>; 2]>,
}

impl Pair<'_> {
    /// T, the height, ν, γ/ν and the difference in slope, from the first `points` temperatures.
    fn estimates(&self, points: usize, skipped: Option<usize>) -> [f64; 5] {
        let curve = |side: usize, value: &dyn Fn(&Rung, usize) -> f64| {
            Vec::from_iter(
                self.near[..points]
                    .iter()
                    .map(|both| (both[side].definitions.beta, value(both[side], self.sizes[side]))),
            )
        };
        let [small, large] = [0, 1]
            .map(|side| curve(side, &|rung, size| height(self.observable, rung, size, skipped)));
        let newton = |beta: f64, _| {
            let ([a, da], [b, db]) = (polynomial(&small, beta), polynomial(&large, beta));
            beta - (b - a) / (db - da)
        };
        let beta = (0..12).fold(small[0].0.midpoint(small[1].0), newton);
        let ([_, flat], [value, steep]) = (polynomial(&small, beta), polynomial(&large, beta));
        let logarithm =
            |rung: &Rung, _| rung.definitions.structure_factor(&rung.pool.mean(skipped)).ln();
        let [weak, strong] = [0, 1].map(|side| polynomial(&curve(side, &logarithm), beta)[0]);
        let step = (self.sizes[1] as f64 / self.sizes[0] as f64).ln();
        [1.0 / beta, value, step / (steep / flat).ln(), (strong - weak) / step, steep - flat]
    }

    fn groups(&self) -> usize {
        self.near[0][0].pool.groups()
    }

    /// How far an estimate moves when the furthest temperature is left out.
    fn coarseness(&self, index: usize) -> f64 {
        let [all, fewer] =
            [0, 1].map(|dropped| self.estimates(self.near.len() - dropped, None)[index]);
        all - fewer
    }

    fn measured(&self, index: usize) -> Measured {
        let found = Measured::jackknife(self.groups(), |skipped| {
            Some(self.estimates(self.near.len(), skipped)[index])
        });
        Measured::new(
            found.mean.unwrap_or(f64::NAN),
            found.error.unwrap_or(f64::NAN).hypot(self.coarseness(index)),
        )
    }

    fn meeting(&self) -> Meeting {
        let [temperature, value, nu, gamma_over_nu] =
            [0, 1, 2, 3].map(|index| self.measured(index));
        Meeting {
            observable: self.observable,
            sizes: self.sizes,
            temperature,
            value,
            nu,
            gamma_over_nu,
        }
    }

    /// The usual sizes of the corrections to T (0) or to ν (2), as for a clean scan. Disorder brings
    /// slow ones, so that in L^(−1/2) stands beside that in 1 / L.
    fn corrections(&self, index: usize) -> [f64; 3] {
        let ([temperature, _, nu, ..], [small, large]) =
            (self.estimates(self.near.len(), None), self.sizes.map(|size| size as f64));
        let [flat, steep] = [small, large].map(|size| size.powf(1.0 / nu.clamp(0.5, 3.0)));
        let form = |omega: f64| {
            let drop = small.powf(-omega) - large.powf(-omega);
            if index == 0 {
                temperature * drop / (steep - flat)
            } else {
                2.0 * nu * drop / (large / small).ln()
            }
        };
        [0.5 * form(1.0), 0.25 * form(0.5), self.coarseness(index)]
    }
}

fn height(observable: Observable, rung: &Rung, size: usize, skipped: Option<usize>) -> f64 {
    let value = rung.definitions.value(observable, &rung.pool.mean(skipped));
    match observable {
        Observable::OverlapCorrelationLength => value / size as f64,
        Observable::CorrelationLength => value / rung.definitions.setup.model.longest_side() as f64,
        _ => value,
    }
}

/// Deep in either phase two curves are nearly equal, and noise makes them cross. The true crossing is
/// the one at which the larger size is most clearly steeper.
fn crossing<'a>(observable: Observable, [small, large]: [&'a Totals; 2]) -> Option<Pair<'a>> {
    let sizes = [small, large].map(|own| size_of(&own.part.setup.model));
    let gap = |both: &[&Rung; 2]| {
        height(observable, both[1], sizes[1], None) - height(observable, both[0], sizes[0], None)
    };
    let is_usable = |both: &[&Rung; 2]| {
        small.verdict(both[0]).0.or(large.verdict(both[1]).0).is_none() && gap(both).is_finite()
    };
    let rungs =
        Vec::from_iter(small.rungs.iter().zip(&large.rungs).map(<[_; 2]>::from).filter(is_usable));
    let around = |colder: usize| {
        let (beta, mut near) = (|both: &[&Rung; 2]| both[0].definitions.beta, rungs.clone());
        let (middle, mut others) =
            (beta(&rungs[colder]).midpoint(beta(&rungs[colder + 1])), near.split_off(colder));
        let enclosing = Vec::from_iter(others.drain(..2));
        near.extend(others);
        near.sort_by(|a, b| (beta(a) - middle).abs().total_cmp(&(beta(b) - middle).abs()));
        let pair =
            Pair { observable, sizes, near: enclosing.into_iter().chain(near).take(4).collect() };
        let (steepening, found) = (pair.measured(4), 1.0 / pair.measured(0).mean?);
        let is_inside = (beta(&pair.near[1])..=beta(&pair.near[0])).contains(&found);
        Some((steepening.mean? / steepening.error?, pair))
            .filter(|own| own.0 >= STEEPENING && is_inside)
    };
    let changes = (1..rungs.len()).filter(|&hotter| {
        rungs.len() > 2 && gap(&rungs[hotter - 1]) >= 0.0 && gap(&rungs[hotter]) < 0.0
    });
    changes
        .filter_map(|hotter| around(hotter - 1))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|own| own.1)
}

/// Why the crossings of `model` would be no critical point.
fn objection(model: &Model) -> Option<Message> {
    let dimension =
        model.lattice().and_then(|lattice| lattice.universality()).map_or(1, |own| own.dimension);
    match model.order_parameter() {
        _ if dimension == 1 => Some(message!("a chain has no phase transition")),
        OrderParameter::Overlap if model.is_glassy() && dimension == 2 => Some(message!(
            "in two dimensions a spin glass orders only at T = 0, and a magnet needs its own `{ORDER_PARAMETER}`"
        )),
        OrderParameter::Overlap if !model.is_unbiased() => Some(message!(
            "in a `{FIELD}` the overlap has a mean, and its curves need not cross at T_c"
        )),
        _ if model.has_random_fields() && dimension == 2 => {
            Some(message!("random fields destroy the order of two dimensions"))
        }
        OrderParameter::Overlap if model.disorder.is_some() => None,
        _ => {
            let (coupling, order_parameter) = (model.usual_coupling(), Some(model.spatial_order()));
            Model { disorder: None, coupling, order_parameter, ..model.clone() }.transition().err()
        }
    }
}

impl Transition {
    /// With a note if several sizes leave the critical point or its errors unknown.
    pub(super) fn new(sizes: &[Totals], fit_from: usize) -> (Self, Option<Message>) {
        let model = &sizes[0].part.setup.model;
        if let Some(reason) = objection(model).filter(|_| sizes.len() > 1) {
            return (
                Self::default(),
                Some(message!("No T_c and no exponents: {}.", reason.nested())),
            );
        }
        let observables = match model.order_parameter() {
            OrderParameter::Overlap => {
                vec![Observable::OverlapCorrelationLength, Observable::OverlapBinder]
            }
            _ => vec![Observable::scanned(model)[4], Observable::CorrelationLength],
        };
        let of = |&observable: &Observable| {
            sizes.windows(2).filter_map(move |both| crossing(observable, [&both[0], &both[1]]))
        };
        let pairs = Vec::from_iter(observables.iter().flat_map(of));
        let fitted =
            Vec::from_iter(pairs.iter().filter(|pair| {
                pair.observable == pairs[0].observable && pair.sizes[0] >= fit_from
            }));
        let note = match (pairs.len(), fitted.len()) {
            _ if sizes.len() == 1 || !sizes.iter().all(|own| own.is_complete) => None,
            (0, _) => Some(message!(
                "No clear crossing was found; try more `{SAMPLES}`, `{SIZES}` further apart, or three or more `{TEMPERATURES}` around T_c."
            )),
            (_, 0) => Some(message!("No T_c and no exponents: `{FIT_FROM}` leaves no crossing.")),
            (_, 1) => Some(message!(
                "One crossing gives only effective values, whose corrections are unknown. T_c and ν need two crossings, of three `{SIZES}`."
            )),
            _ => None,
        };
        let limit = |index: usize| {
            let estimate = |pair: usize, skipped| {
                Some(fitted[pair].estimates(fitted[pair].near.len(), skipped)[index])
            };
            let corrections = Vec::from_iter(fitted.iter().map(|pair| pair.corrections(index)));
            let last =
                fitted.last().map(|pair| (pair.groups(), pair.measured(index))).unwrap_or_default();
            Extrapolated::jackknife(last.0, estimate, &corrections, last.1)
        };
        let mut fitted_sizes = Vec::from_iter(fitted.iter().flat_map(|pair| pair.sizes));
        fitted_sizes.dedup();
        let (critical_temperature, crossings) =
            (limit(0), pairs.iter().map(Pair::meeting).collect());
        (
            Self {
                critical_temperature,
                critical_beta: critical_temperature.inverse(),
                nu: limit(2),
                fitted_sizes,
                crossings,
            },
            note,
        )
    }
}
