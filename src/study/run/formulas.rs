//! How each observable follows from the moments of the channels.

use super::Observable;
use super::record::{Averages, Channel};
use crate::engine::Setup;

/// What is done with the moments of a channel.
#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Mean,
    /// This factor times the variance.
    Variance(f64),
    /// This factor times the mean.
    Scaled(f64),
    /// Of a squared channel.
    Binder,
}

/// An observable as a function of the averages.
#[derive(Clone, Copy, Debug)]
pub(super) struct Formula {
    pub observable: Observable,
    pub channel: Channel,
    pub kind: Kind,
}

impl Formula {
    pub(super) fn of(self, averages: &Averages) -> f64 {
        let moments = averages[self.channel as usize];
        match self.kind {
            Kind::Mean => moments.mean,
            Kind::Variance(factor) => factor * moments.variance(),
            Kind::Scaled(factor) => factor * moments.mean,
            Kind::Binder => (2.0 - moments.variance() / moments.mean.powi(2)) / 3.0,
        }
    }

    /// Whether it needs the variance of its channel, and not only the mean.
    pub(super) fn is_fluctuation(self) -> bool {
        matches!(self.kind, Kind::Variance(_) | Kind::Binder)
    }

    /// Those that a run of `setup` reports.
    pub(super) fn all(setup: &Setup) -> Vec<Self> {
        use {Channel as C, Kind as K, Observable as O};
        let beta = setup.protocol.beta;
        let response = beta * setup.model.sites() as f64;
        let susceptibility = |observable, symmetric, signed, square| match symmetric {
            true => (observable, square, K::Scaled(response)),
            false => (observable, signed, K::Variance(response)),
        };
        let mut formulas = vec![
            (O::Energy, C::Energy, K::Mean),
            (O::Magnetization, C::Magnetization, K::Mean),
            (O::AbsMagnetization, C::AbsMagnetization, K::Mean),
            (O::SpecificHeat, C::Energy, K::Variance(beta * response)),
            susceptibility(
                O::Susceptibility,
                setup.is_unbiased(),
                C::Magnetization,
                C::SquaredMagnetization,
            ),
            (O::AbsSusceptibility, C::AbsMagnetization, K::Variance(response)),
            (O::Binder, C::SquaredMagnetization, K::Binder),
        ];
        if setup.model.is_staggered() {
            formulas.extend([
                (O::StaggeredMagnetization, C::Staggered, K::Mean),
                (O::AbsStaggeredMagnetization, C::AbsStaggered, K::Mean),
                susceptibility(
                    O::StaggeredSusceptibility,
                    setup.is_symmetric(),
                    C::Staggered,
                    C::SquaredStaggered,
                ),
                (O::AbsStaggeredSusceptibility, C::AbsStaggered, K::Variance(response)),
                (O::StaggeredBinder, C::SquaredStaggered, K::Binder),
            ]);
        }
        let formula = |(observable, channel, kind)| Self { observable, channel, kind };
        formulas.into_iter().map(formula).collect()
    }
}
