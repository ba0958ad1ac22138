//! The free energy and the entropy of a scan, by integrating the energy from β = 0:
//! βf = −ln 2 + ∫ e dβ, and s = β (e − f).

use std::collections::BTreeMap;
use std::f64::consts::LN_2;

use crate::measure::{Estimate, Observable, Withheld};
use crate::model::{Model, Randomness};

/// Leaving one run out changes the integral over its two steps by about 15 times the interpolation's
/// error where e is smooth. Those errors have one sign, so a tenth of the sum of all changes counts.
/// At a critical point the factor is only about 3, so a third of each change is added in quadrature.
const SMOOTH_SHARE: f64 = 0.1;
const LOCAL_SHARE: f64 = 1.0 / 3.0;

pub(super) type Observables = BTreeMap<Observable, Estimate>;

/// The energy at one β, and its slope de/dβ = −c / β².
#[derive(Clone, Copy)]
struct Node {
    beta: f64,
    values: [f64; 2],
    /// `None` unless the energy has an error.
    errors: Option<[f64; 2]>,
}

impl Node {
    /// All states are equally likely there, so every term of H has the mean 0. The slope is not used.
    const HOT: Self = Self { beta: 0.0, values: [0.0; 2], errors: Some([0.0; 2]) };

    fn of(beta: Option<f64>, observables: &Observables) -> Option<Self> {
        let beta = beta.filter(|&beta| beta > 0.0)?;
        let [energy, heat] =
            [Observable::Energy, Observable::SpecificHeat].map(|name| observables[&name]);
        // A specific heat without an error may be off by its whole value. It only gives the slope.
        let (size, spread) = (heat.mean?, heat.error.or(heat.mean)?);
        let errors = energy.error.map(|error| [error, spread / (beta * beta)]);
        Some(Self { beta, values: [energy.mean?, -size / (beta * beta)], errors })
    }

    /// The weights of the values of this node and of `colder` in ∫ e dβ between them. There e is
    /// interpolated by the cubic with those values and slopes, or from β = 0 by a parabola.
    fn weights(&self, colder: &Self) -> [[f64; 2]; 2] {
        let h = colder.beta - self.beta;
        match self.beta > 0.0 {
            true => [[h / 2.0, h * h / 12.0], [h / 2.0, -h * h / 12.0]],
            false => [[h / 3.0, 0.0], [2.0 * h / 3.0, -h * h / 6.0]],
        }
    }

    fn integral(&self, colder: &Self) -> f64 {
        let values = [self.values, colder.values];
        self.weights(colder)
            .as_flattened()
            .iter()
            .zip(values.as_flattened())
            .map(|(a, b)| a * b)
            .sum()
    }

    /// The square of what its errors add to a sum with these `weights`. e and c may be correlated in any way.
    fn variance(&self, weights: [f64; 2]) -> Option<f64> {
        self.errors
            .map(|errors| (weights[0].abs() * errors[0] + weights[1].abs() * errors[1]).powi(2))
    }
}

/// s at β = 0, to which a missing site adds nothing.
fn hot_entropy(model: &Model) -> f64 {
    let missing = match model.samples() {
        1 => {
            model.sample(0).vacancies().iter().map(|word| f64::from(word.count_ones())).sum::<f64>()
                / model.sites() as f64
        }
        _ => model.randomness(Randomness::SiteDilution),
    };
    LN_2 * (1.0 - missing)
}

/// Adds f and s to the observables of one model at some β, which go from hot to cold. Their errors must be
/// independent.
pub(super) fn integrate<'a>(
    model: &Model,
    points: impl Iterator<Item = (Option<f64>, &'a mut Observables)>,
) {
    let hot_entropy = hot_entropy(model);
    let (mut last, mut before_last) = (Node::HOT, None::<Node>);
    // ∫ e dβ up to the last node, that node's weights in it, and the variance from those before.
    let (mut integral, mut weights, mut variance) = (0.0, [0.0; 2], Some(0.0));
    // How the integral changes when one node is left out: the sum of those changes, and of their squares.
    let mut changes = [0.0; 2];
    for (beta, observables) in points {
        let Some(node) = Node::of(beta, observables) else {
            if beta == Some(0.0) {
                let entropy =
                    Estimate { mean: Some(hot_entropy), error: Some(0.0), ..Estimate::default() };
                observables.insert(Observable::Entropy, entropy);
            }
            continue;
        };
        let [of_last, own] = last.weights(&node);
        let settled = last.variance([0, 1].map(|value| weights[value] + of_last[value]));
        variance = variance.zip(settled).map(|(earlier, settled)| earlier + settled);
        integral += last.integral(&node);
        if let Some(first) = before_last {
            let change = first.integral(&node) - first.integral(&last) - last.integral(&node);
            // Each step belongs to two such pairs.
            changes = [changes[0] + change / 2.0, changes[1] + change * change];
        }
        (before_last, last, weights) = (Some(last), node, own);
        let of_interpolation =
            (SMOOTH_SHARE * changes[0]).powi(2) + LOCAL_SHARE.powi(2) * changes[1];
        let error = |weights| Some((variance? + node.variance(weights)? + of_interpolation).sqrt());
        let (beta, energy, exact) = (node.beta, node.values[0], model.exact(node.beta));
        let estimate = |mean: f64, error: Option<f64>, exact| Estimate {
            mean: Some(mean),
            error,
            withheld: error.is_none().then_some(Withheld::Unbridged),
            exact,
            ..Estimate::default()
        };
        let free_energy = estimate(
            (integral - hot_entropy) / beta,
            error(own).map(|error| error / beta),
            exact.map(|exact| exact.energy - exact.entropy / beta),
        );
        let entropy = estimate(
            beta * energy - integral + hot_entropy,
            error([beta - own[0], own[1]]),
            exact.map(|exact| exact.entropy),
        );
        observables.extend([(Observable::FreeEnergy, free_energy), (Observable::Entropy, entropy)]);
    }
}
