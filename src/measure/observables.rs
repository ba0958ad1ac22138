//! The quantities that a run reports, one function each.

use serde::{Deserialize, Serialize};

use super::channels::Channel::{self, *};
use super::formula::Averaged;
use super::formula::Definition::{self, Function, Mean};
use crate::model::{Exact, Model};

/// Declares [`Observable`] from rows of a name and a definition. Those after the `+` need more
/// than channels, and are defined in `length.rs`, `ensemble/estimates.rs` and `study/free_energy.rs`.
macro_rules! observables {
    ($($(#[$doc:meta])+ $observable:ident = $definition:expr;)+ + $($(#[$paired_doc:meta])+ $paired:ident,)+) => {
        /// An equilibrium quantity, per site. A run reports those whose channels its model has, so
        /// the staggered ones only for an antiferromagnet.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Observable {
            $($(#[$doc])+ $observable,)+
            $($(#[$paired_doc])+ $paired,)+
        }

        pub(super) const DEFINITIONS: &[(Observable, Definition)] = &[$((Observable::$observable, $definition)),+];
    };
}

observables! {
    /// ⟨H⟩ / N.
    Energy = Mean(Energy);
    /// ⟨m⟩.
    Magnetization = Mean(Magnetization);
    /// ⟨|m|⟩.
    AbsMagnetization = Mean(AbsMagnetization);
    /// β² N var(H / N).
    SpecificHeat = Function(|at| at.beta * (at.beta * at.sites) * at.variance(Energy));
    /// β N (⟨m²⟩ − ⟨m⟩²), with ⟨m⟩ = 0 where symmetry says so.
    Susceptibility = Function(|at| match at.unbiased {
        true => at.beta * at.sites * at.mean(SquaredMagnetization),
        false => response(at, Magnetization),
    });
    /// β N (⟨m²⟩ − ⟨|m|⟩²).
    AbsSusceptibility = Function(|at| response(at, AbsMagnetization));
    /// 1 − ⟨m⁴⟩ / (3 ⟨m²⟩²).
    Binder = Function(|at| binder(at, SquaredMagnetization));
    /// ⟨m⟩ with one sublattice reversed.
    StaggeredMagnetization = Mean(Staggered);
    /// Its modulus.
    AbsStaggeredMagnetization = Mean(AbsStaggered);
    /// Its susceptibility.
    StaggeredSusceptibility = Function(|at| match at.symmetric {
        true => at.beta * at.sites * at.mean(SquaredStaggered),
        false => response(at, Staggered),
    });
    /// The susceptibility of its modulus.
    AbsStaggeredSusceptibility = Function(|at| response(at, AbsStaggered));
    /// Its Binder cumulant.
    StaggeredBinder = Function(|at| binder(at, SquaredStaggered));
    /// The modulus of a stripe or three-sublattice order parameter.
    OrderParameter = Mean(Amplitude);
    /// The susceptibility of that modulus.
    OrderSusceptibility = Function(|at| response(at, Amplitude));
    /// Its Binder cumulant.
    OrderBinder = Function(|at| binder(at, SquaredAmplitude));
    +
    /// The second-moment correlation length of the order parameter, in sides of a cell.
    CorrelationLength,
    /// ⟨q²⟩, where q is the overlap of two independent chains.
    OverlapSquared,
    /// 1 − ⟨q⁴⟩ / (3 ⟨q²⟩²).
    OverlapBinder,
    /// The second-moment correlation length of the overlap.
    OverlapCorrelationLength,
    /// The mean over the bonds of s_u s_v s′_u s′_v.
    LinkOverlap,
    /// f = −ln Z / (β N), in a scan that asks for it.
    FreeEnergy,
    /// s = β (e − f).
    Entropy,
}

/// β N var(x).
fn response(at: &Averaged, channel: Channel) -> f64 {
    at.beta * at.sites * at.variance(channel)
}

/// 1 − ⟨x⁴⟩ / (3 ⟨x²⟩²), from the mean and the variance of x².
fn binder(at: &Averaged, square: Channel) -> f64 {
    (2.0 - at.variance(square) / at.mean(square).powi(2)) / 3.0
}

impl Observable {
    /// Its value, if that is among the `exact` ones.
    pub(super) fn among(self, exact: Exact) -> Option<f64> {
        match self {
            Self::Energy => Some(exact.energy),
            Self::SpecificHeat => Some(exact.specific_heat),
            _ => None,
        }
    }

    /// The modulus of the order parameter.
    pub(crate) fn abs_order(model: &Model) -> Self {
        Self::scanned(model)[1]
    }

    /// Those that a scan draws: e, the modulus of the order parameter, c, its susceptibility and
    /// the Binder cumulant.
    pub(crate) fn scanned(model: &Model) -> [Self; 5] {
        let [modulus, susceptibility, binder] = match Channel::abs_order(model) {
            AbsStaggered => [
                Self::AbsStaggeredMagnetization,
                Self::AbsStaggeredSusceptibility,
                Self::StaggeredBinder,
            ],
            Amplitude => [Self::OrderParameter, Self::OrderSusceptibility, Self::OrderBinder],
            _ => [Self::AbsMagnetization, Self::AbsSusceptibility, Self::Binder],
        };
        [Self::Energy, modulus, Self::SpecificHeat, susceptibility, binder]
    }

    pub(crate) fn is_length(self) -> bool {
        matches!(self, Self::CorrelationLength | Self::OverlapCorrelationLength)
    }

    /// The signed order parameter. One with several components has no sign, and m stands in.
    pub(crate) fn order(model: &Model) -> Self {
        if model.is_staggered() { Self::StaggeredMagnetization } else { Self::Magnetization }
    }
}

impl std::fmt::Display for Observable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
