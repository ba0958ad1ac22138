//! Finite-size scaling: what a scan says of the critical point.

use rayon::prelude::*;
use serde::Serialize;

use super::critical::{Pair, Quantity, limit};
use super::curves::{Curve, CurvePoint, segments};
use super::{Outcome, StudySettings};
use crate::measure::Observable;
use crate::message::{ALGORITHM, FIT_FROM, Message, SIZES, TEMPERATURES, message};
use crate::model::OrderParameter;
use crate::stats::{Extrapolated, Measured};

/// Where the Binder cumulants of two sizes meet, and the effective exponents there.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Crossing {
    /// The two sizes.
    pub sizes: [usize; 2],
    /// The temperature.
    pub temperature: Measured,
    /// The cumulant.
    pub binder: Measured,
    /// From dU/dβ ∝ L^(1/ν).
    pub nu: Measured,
    /// From N⟨m²⟩ ∝ L^(γ/ν).
    pub gamma_over_nu: Measured,
    /// From ⟨|m|⟩ ∝ L^(−β/ν).
    pub beta_over_nu: Measured,
}

/// Where the curves of two sizes meet, and the effective exponents there.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Meeting {
    /// What is drawn. A correlation length is divided by L.
    pub observable: Observable,
    /// The two sizes.
    pub sizes: [usize; 2],
    /// The temperature.
    pub temperature: Measured,
    /// The height of both curves.
    pub value: Measured,
    /// From their slopes, which grow as L^(1/ν).
    pub nu: Measured,
    /// From N times the mean square of the order parameter, which grows as L^(γ/ν).
    pub gamma_over_nu: Measured,
}

/// The critical point, as the limit of the crossings.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Scaling {
    /// T_c.
    pub critical_temperature: Extrapolated,
    /// Its inverse.
    pub critical_beta: Extrapolated,
    /// The cumulant there.
    pub critical_binder: Extrapolated,
    /// ξ / L there, from the crossings of that.
    pub critical_length_ratio: Extrapolated,
    /// ν.
    pub nu: Extrapolated,
    /// γ/ν.
    pub gamma_over_nu: Extrapolated,
    /// β/ν.
    pub beta_over_nu: Extrapolated,
    /// The sizes whose crossings enter those.
    pub fitted_sizes: Vec<usize>,
    /// Of each size with the next; their drift shows the corrections to scaling.
    pub crossings: Vec<Crossing>,
    /// The same for ξ / L. They are a second opinion on T_c and ν, and enter neither.
    pub correlation_length_crossings: Vec<Meeting>,
    /// The curves, only where histograms overlap.
    #[serde(skip)]
    pub curves: Vec<CurvePoint>,
}

impl From<&Pair<'_>> for Crossing {
    fn from(pair: &Pair) -> Self {
        Self {
            sizes: [pair.small.size, pair.large.size],
            temperature: pair.measured(Quantity::Temperature),
            binder: pair.measured(Quantity::Height),
            nu: pair.measured(Quantity::Nu),
            gamma_over_nu: pair.measured(Quantity::GammaOverNu),
            beta_over_nu: pair.measured(Quantity::BetaOverNu),
        }
    }
}

impl From<&Pair<'_>> for Meeting {
    fn from(pair: &Pair) -> Self {
        let Crossing { sizes, temperature, binder: value, nu, gamma_over_nu, .. } = pair.into();
        let observable = Observable::CorrelationLength;
        Self { observable, sizes, temperature, value, nu, gamma_over_nu }
    }
}

impl Scaling {
    /// With a note if several sizes leave the critical point or its errors unknown.
    pub(super) fn new(settings: &StudySettings, outcomes: &[&Outcome]) -> (Self, Option<Message>) {
        let (model, segments) = (&settings.models[0], segments(&settings.models, outcomes));
        let curves = segments.par_iter().enumerate().flat_map_iter(|(i, segment)| segment.curve(i));
        let only_curves = Self { curves: curves.collect(), ..Self::default() };
        let (shape, class) = match (model.lattice(), settings.transition()) {
            (_, Err(reason)) if settings.models.len() > 1 => {
                return (
                    only_curves,
                    Some(message!("No T_c and no exponents: {}.", reason.nested())),
                );
            }
            (Some(shape), Ok(class)) if settings.models.len() > 1 => (shape, class),
            _ => return (only_curves, None),
        };
        let by_size: Vec<_> = segments.chunk_by(|a, b| a.size == b.size).collect();
        let [pairs, of_lengths] = [Curve::Binder, Curve::SquaredLength].map(|curve| {
            Vec::from_iter(by_size.windows(2).filter_map(|sizes| {
                sizes[0].iter().find_map(|small| {
                    sizes[1].iter().find_map(|large| Pair::crossing(curve, small, large, class))
                })
            }))
        });
        let [fitted, fitted_lengths] = [&pairs, &of_lengths].map(|pairs| {
            &pairs[pairs.partition_point(|pair| pair.small.size < settings.fit_from)..]
        });
        let mut fitted_sizes: Vec<_> =
            fitted.iter().flat_map(|pair| [pair.small.size, pair.large.size]).collect();
        fitted_sizes.dedup();
        let note = match (pairs.len(), fitted.len()) {
            (0, _)
                if model.order_parameter() == OrderParameter::Uniform
                    && settings.dynamics.iter().any(|own| own.is_conserving()) =>
            {
                Some(message!(
                    "No T_c and no exponents: a conserved m has no Binder cumulant to cross; use another `{ALGORITHM}`."
                ))
            }
            (0, _) => Some(message!(
                "No Binder crossing was found where histograms overlap; give several `{TEMPERATURES}` close together around T_c."
            )),
            (_, 0) => Some(message!("No T_c and no exponents: `{FIT_FROM}` leaves no crossing.")),
            (_, 1) => Some(message!(
                "One crossing gives only effective values, whose corrections are unknown. T_c and the exponents need two crossings: three `{SIZES}`, and `{TEMPERATURES}` around each crossing."
            )),
            _ => None,
        };
        let critical_length_ratio = limit(fitted_lengths, Quantity::Height, shape, class);
        let limit = |quantity| limit(fitted, quantity, shape, class);
        let critical_temperature = limit(Quantity::Temperature);
        let scaling = Self {
            critical_temperature,
            critical_beta: critical_temperature.inverse(),
            critical_binder: limit(Quantity::Height),
            critical_length_ratio,
            nu: limit(Quantity::Nu),
            gamma_over_nu: limit(Quantity::GammaOverNu),
            beta_over_nu: limit(Quantity::BetaOverNu),
            fitted_sizes,
            crossings: pairs.iter().map(Crossing::from).collect(),
            correlation_length_crossings: of_lengths.iter().map(Meeting::from).collect(),
            ..only_curves
        };
        (scaling, note)
    }
}
