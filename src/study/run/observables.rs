//! The quantities that a run reports, and their errors.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::analysis::{Analysis, Averages};
use super::record::{Channel, channel_values};
use crate::model::{Measurement, Model};
use crate::stats::{Measured, Moments, jackknife_error};

/// An equilibrium quantity, per site. The staggered ones are reported for antiferromagnets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observable {
    /// ⟨H⟩ / N.
    Energy,
    /// ⟨m⟩.
    Magnetization,
    /// ⟨|m|⟩.
    AbsMagnetization,
    /// β² N var(H / N).
    SpecificHeat,
    /// β N (⟨m²⟩ − ⟨m⟩²), with ⟨m⟩ = 0 where symmetry says so.
    Susceptibility,
    /// β N (⟨m²⟩ − ⟨|m|⟩²).
    AbsSusceptibility,
    /// 1 − ⟨m⁴⟩ / (3 ⟨m²⟩²).
    Binder,
    /// ⟨m⟩ with one sublattice reversed.
    StaggeredMagnetization,
    /// Its modulus.
    AbsStaggeredMagnetization,
    /// Its susceptibility.
    StaggeredSusceptibility,
    /// The susceptibility of its modulus.
    AbsStaggeredSusceptibility,
    /// Its Binder cumulant.
    StaggeredBinder,
}

impl Observable {
    /// The modulus of the order parameter.
    pub(crate) fn abs_order(model: &Model) -> Self {
        if model.is_staggered() { Self::AbsStaggeredMagnetization } else { Self::AbsMagnetization }
    }

    /// The signed order parameter.
    pub(crate) fn order(model: &Model) -> Self {
        if model.is_staggered() { Self::StaggeredMagnetization } else { Self::Magnetization }
    }
}

impl std::fmt::Display for Observable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What a run knows of one observable. What is unknown or undefined is `None`, never NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The value.
    pub mean: Option<f64>,
    /// One standard error. `None` unless the run, and this quantity, have converged.
    pub error: Option<f64>,
    /// 1/2 + Σ ρ(t), in sweeps. Only plain averages have this, an ESS and an R-hat.
    pub tau_int: Option<f64>,
    /// Set in place of `tau_int` when measurements are too sparse to resolve it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tau_int_below: Option<f64>,
    /// The effective sample size.
    pub ess: Option<f64>,
    /// The rank-normalised split R-hat.
    pub r_hat: Option<f64>,
    /// The exact value for this lattice, where it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exact: Option<f64>,
}

impl From<Estimate> for Measured {
    fn from(Estimate { mean, error, .. }: Estimate) -> Self {
        Self { mean, error }
    }
}

/// How an observable follows from the moments of one channel.
#[derive(Clone, Copy)]
enum Formula {
    Mean,
    /// This factor times the variance.
    Variance(f64),
    /// This factor times the mean.
    Scaled(f64),
    /// Of a squared channel.
    Binder,
}

impl Formula {
    fn of(self, moments: Moments) -> f64 {
        match self {
            Self::Mean => moments.mean,
            Self::Variance(factor) => factor * moments.variance(),
            Self::Scaled(factor) => factor * moments.mean,
            Self::Binder => (2.0 - moments.variance() / moments.mean.powi(2)) / 3.0,
        }
    }
}

impl Analysis<'_> {
    fn formulas(&self) -> Vec<(Observable, Channel, Formula)> {
        use {Channel as C, Formula as F, Observable as O};
        let (model, beta) = (&self.settings.setup.model, self.settings.setup.protocol.beta);
        let response = beta * model.sites() as f64;
        let susceptibility = |observable, symmetric, signed, square| match symmetric {
            true => (observable, square, F::Scaled(response)),
            false => (observable, signed, F::Variance(response)),
        };
        let mut formulas = vec![
            (O::Energy, C::Energy, F::Mean),
            (O::Magnetization, C::Magnetization, F::Mean),
            (O::AbsMagnetization, C::AbsMagnetization, F::Mean),
            (O::SpecificHeat, C::Energy, F::Variance(beta * response)),
            susceptibility(
                O::Susceptibility,
                self.settings.setup.is_unbiased(),
                C::Magnetization,
                C::SquaredMagnetization,
            ),
            (O::AbsSusceptibility, C::AbsMagnetization, F::Variance(response)),
            (O::Binder, C::SquaredMagnetization, F::Binder),
        ];
        if model.is_staggered() {
            formulas.extend([
                (O::StaggeredMagnetization, C::Staggered, F::Mean),
                (O::AbsStaggeredMagnetization, C::AbsStaggered, F::Mean),
                susceptibility(
                    O::StaggeredSusceptibility,
                    self.settings.setup.is_symmetric(),
                    C::Staggered,
                    C::SquaredStaggered,
                ),
                (O::AbsStaggeredSusceptibility, C::AbsStaggered, F::Variance(response)),
                (O::StaggeredBinder, C::SquaredStaggered, F::Binder),
            ]);
        }
        formulas
    }

    pub(super) fn estimates(&self, converged: bool) -> BTreeMap<Observable, Estimate> {
        let setup = &self.settings.setup;
        let (averages, samples) = (self.averages(), self.jackknife_samples());
        let excited = self.with_unseen_excitations(&averages);
        let mirrored = self.with_unseen_mirror_states(&averages);
        let exact = setup.exact();
        let finite = |x: f64| x.is_finite().then_some(x);
        let estimate = |(observable, channel, formula): (Observable, Channel, Formula)| {
            let value = |averages: &Averages| formula.of(averages[channel as usize]);
            let mean = finite(value(&averages)).filter(|_| averages[0].count > 0.0);
            // Chains that all keep the same sign agree, yet the true mean is 0.
            let signed = channel == Channel::order(&setup.model)[0] && setup.is_symmetric();
            let error = match formula {
                _ if !converged || !self.passes(channel) => None,
                _ if signed && self.is_lopsided(channel) => None,
                _ if self.is_constant(channel) => {
                    finite((value(&excited) - value(&averages)).abs())
                }
                Formula::Mean => self.error(channel),
                _ => finite(jackknife_error(samples.iter().map(value))),
            };
            let error = error.map(|error| error.hypot(value(&mirrored) - value(&averages)));
            let exact = match observable {
                Observable::Energy => exact.map(|exact| exact.energy),
                Observable::SpecificHeat => exact.map(|exact| exact.specific_heat),
                _ => None,
            };
            let mut estimate =
                Estimate { mean, error: mean.and(error), exact, ..Estimate::default() };
            if let Formula::Mean = formula {
                let interval = self.settings.measure_every as f64;
                let tau = self.tau_int(channel);
                let sparse = interval > 1.0 && tau.is_some_and(|tau| tau < 1.0);
                estimate.tau_int = tau
                    .filter(|_| !sparse)
                    .map(|tau| tau * interval * averages[Channel::Duration as usize].mean);
                estimate.tau_int_below = sparse.then_some(interval);
                (estimate.ess, estimate.r_hat) =
                    (self.ess(channel), self.r_hat(channel).and_then(finite));
            }
            (observable, estimate)
        };
        self.formulas().into_iter().map(estimate).collect()
    }

    /// Whether the mean is further from 0 than a symmetric series could be by chance.
    fn is_lopsided(&self, channel: Channel) -> bool {
        self.moments(channel).mean.abs() > 6.0 * self.error(channel).unwrap_or(0.0)
    }

    /// In a field, the reversed phase may be too rare to be visited and still add much to χ. Its
    /// weight is known exactly, so what the chains have missed of it goes into the errors.
    fn with_unseen_mirror_states(&self, averages: &Averages) -> Averages {
        let (mut mirrored, missed) = (*averages, averages[Channel::Mirror as usize].mean);
        if missed.abs() > 3.0 * self.error(Channel::Mirror).unwrap_or(0.0) {
            let m = averages[Channel::Magnetization as usize].mean;
            for (channel, slope) in
                [(Channel::Magnetization, 1.0), (Channel::Energy, -self.settings.setup.model.field)]
            {
                let moments = &mut mirrored[channel as usize];
                moments.mean -= slope * missed;
                moments.squares += moments.count * slope * slope * 2.0 * m * missed;
            }
        }
        mirrored
    }

    /// A quantity that never changed is exact only at T = 0. Otherwise, up to about three
    /// excitations may have been missed by chance, and their effect is its error.
    fn with_unseen_excitations(&self, averages: &Averages) -> Averages {
        let (model, beta) = (&self.settings.setup.model, self.settings.setup.protocol.beta);
        let per_site = if beta.is_finite() { 1.0 / model.sites() as f64 } else { 0.0 };
        let flipped = |channel: Channel| {
            let conserved = channel == Channel::AbsMagnetization
                && self.settings.setup.dynamics.is_conserving();
            averages[channel as usize].mean - if conserved { 0.0 } else { 2.0 * per_site }
        };
        let mut excited = channel_values(
            &Measurement {
                energy: averages[Channel::Energy as usize].mean + model.largest_step() * per_site,
                magnetization: flipped(Channel::AbsMagnetization),
                staggered_magnetization: flipped(Channel::AbsStaggered),
                ..Measurement::default()
            },
            &self.settings.setup,
        );
        for signed in [Channel::Magnetization, Channel::Staggered] {
            excited[signed as usize] *= averages[signed as usize].mean.signum();
        }
        std::array::from_fn(|channel| averages[channel] + Moments::repeated(excited[channel], 3.0))
    }
}
