//! The observables of an average, as functions of the means of thermal averages.

use std::collections::BTreeMap;

use super::pool::Pool;
use super::thermal::Power::*;
use super::thermal::{Moment, Power, Thermal};
use crate::engine::Setup;
use crate::measure::{Estimate, Observable, Withheld, root};
use crate::model::OrderParameter;
use crate::stats::Measured;

/// Thermal states that the systems may have missed by chance.
const MISSED: f64 = 3.0;
/// The relative error of S(k) up to which ξ has an error.
const WAVE_PRECISION: f64 = 0.25;

/// The observables of one model at one temperature.
pub(crate) struct Definitions<'a> {
    pub setup: &'a Setup,
    pub beta: f64,
}

impl Definitions<'_> {
    /// Every observable that the model has, from the averages `at`. A length is squared, since noise can make that
    /// negative.
    pub(crate) fn values(&self, at: &Thermal) -> Vec<(Observable, f64)> {
        use Observable::*;
        let (setup, model) = (self.setup, &self.setup.model);
        let (sites, binder) = (model.sites() as f64, |square: f64, fourth: f64| {
            1.0 - fourth / (3.0 * square * square)
        });
        let response = self.beta * sites;
        let family = |kind: fn(Power) -> Moment, is_symmetric: bool| {
            let susceptibility = response * at[kind(if is_symmetric { Square } else { Variance })];
            let cumulant = binder(at[kind(Square)], at[kind(Fourth)]);
            [
                at[kind(Signed)],
                at[kind(Modulus)],
                susceptibility,
                response * at[kind(ModulusVariance)],
                cumulant,
            ]
        };
        let (squared, order) =
            (at[Moment::SquaredOverlap], family(Moment::Ordered, setup.is_symmetric()));
        let mut values = vec![
            (Energy, at[Moment::Energy]),
            (SpecificHeat, self.beta * response * at[Moment::EnergyVariance]),
            (OverlapSquared, squared),
            (OverlapBinder, binder(squared, at[Moment::QuarticOverlap])),
        ];
        values.extend((model.coupling != 0.0).then_some((LinkOverlap, at[Moment::LinkOverlap])));
        let magnetic = [Magnetization, AbsMagnetization, Susceptibility, AbsSusceptibility, Binder];
        values.extend(magnetic.into_iter().zip(family(Moment::Magnetic, setup.is_unbiased())));
        let staggered = [
            StaggeredMagnetization,
            AbsStaggeredMagnetization,
            StaggeredSusceptibility,
            AbsStaggeredSusceptibility,
            StaggeredBinder,
        ];
        match model.spatial_order() {
            crate::model::OrderParameter::Staggered => {
                values.extend(staggered.into_iter().zip(order))
            }
            own if own.is_vector() => values.extend([
                (OrderParameter, order[1]),
                (OrderSusceptibility, order[3]),
                (OrderBinder, order[4]),
            ]),
            _ => {}
        }
        // In a field q has a mean, which would pass for a long correlation.
        if let Some(lattice) =
            model.lattice().filter(|own| !own.wave_axes().is_empty() && setup.is_unbiased())
        {
            let square =
                (squared / at[Moment::Wave] - 1.0) / lattice.lattice_wave_number(0).powi(2);
            values.push((OverlapCorrelationLength, square));
        }
        let is_spatial = model.order_parameter() != crate::model::OrderParameter::Overlap;
        if let Some(lattice) = setup.lattice_with_length().filter(|_| is_spatial) {
            let at_zero =
                at[Moment::Ordered(if setup.has_mean_order() { Variance } else { Square })];
            let wave_number = lattice.lattice_wave_number(lattice.longest_axis());
            values.push((
                CorrelationLength,
                (at_zero / at[Moment::OrderWave] - 1.0) / wave_number.powi(2),
            ));
        }
        values
    }

    pub(crate) fn value(&self, observable: Observable, at: &Thermal) -> f64 {
        let found = self.values(at).into_iter().find(|own| own.0 == observable);
        found.map_or(f64::NAN, |own| if observable.is_length() { own.1.sqrt() } else { own.1 })
    }

    /// N times the mean square of the order parameter, which grows as L^(γ/ν) at T_c.
    pub(crate) fn structure_factor(&self, at: &Thermal) -> f64 {
        let is_overlap = self.setup.model.order_parameter() == OrderParameter::Overlap;
        self.setup.model.sites() as f64
            * at[if is_overlap { Moment::SquaredOverlap } else { Moment::Ordered(Square) }]
    }

    /// How much weight `pool` may have missed by chance: of rare states, and of rare kinds of sample.
    fn missed_weights(&self, pool: &Pool, measurements: f64) -> [f64; 2] {
        let model = &self.setup.model;
        let may_miss_samples = model.samples() > 1 && model.is_random() && pool.seems_uniform();
        // Samples differ through their loops of bonds, whose effect falls as tanh⁴ when it gets hot.
        let loops = libm::tanh(self.beta * model.largest_step() / 4.0).powi(4);
        [MISSED / measurements, if may_miss_samples { loops / pool.systems as f64 } else { 0.0 }]
    }

    /// The averages `at`, had they seen what was missed. That is taken to be one flip away, or in another
    /// valley if the systems are all but frozen.
    fn with_rare_states(&self, mut at: Thermal, [state, sample]: [f64; 2]) -> Thermal {
        let (weight, sites) = (state + sample, self.setup.model.sites() as f64);
        let step = self.setup.model.largest_step() / sites;
        let is_frozen = at[Moment::EnergyVariance] < step * step;
        let change = if is_frozen { 1.0 } else { 2.0 / sites };
        at[Moment::Energy] += weight * step;
        // A missed sample adds at most about (2T)² to the variance of H, since higher levels stay empty.
        at[Moment::EnergyVariance] +=
            state * step * step + sample * step.min(2.0 / (self.beta * sites)).powi(2);
        at[Moment::SquaredOverlap] += weight * change * change;
        at[Moment::LinkOverlap] += weight * change;
        at[Moment::OrderWave] += weight * change * change;
        let kinds: [fn(Power) -> Moment; 2] = [Moment::Magnetic, Moment::Ordered];
        for kind in &kinds[usize::from(self.setup.dynamics.is_conserving())..] {
            // The other valley may be the reversed one, which is twice as far for a signed quantity.
            let reversal = if is_frozen { 2.0 } else { change };
            at[kind(Square)] += weight * change * change;
            for (mean, variance, change) in
                [(Signed, Variance, reversal), (Modulus, ModulusVariance, change)]
            {
                at[kind(mean)] += weight * change;
                at[kind(variance)] += weight * change * change;
            }
        }
        at
    }

    /// From a `pool` with this many `measurements` in all. `distrust` withholds every error.
    pub(crate) fn estimates(
        &self,
        pool: &Pool,
        measurements: f64,
        distrust: Option<Withheld>,
    ) -> BTreeMap<Observable, Estimate> {
        let (mean, exact) = (
            pool.mean(None),
            self.setup.model.exact(self.beta).filter(|_| !self.setup.dynamics.is_conserving()),
        );
        let with_missed = self.with_rare_states(mean, self.missed_weights(pool, measurements));
        let shifted = self.values(&with_missed);
        // ξ divides by S(k), so its error is far from symmetric unless that is known well.
        let wave = pool.measured(|at| at[Moment::OrderWave]);
        let missed = with_missed[Moment::OrderWave];
        let wave_is_known = wave
            .mean
            .zip(wave.error)
            .is_none_or(|(own, error)| error.hypot(missed - own) < WAVE_PRECISION * own);
        let estimate = |(index, &(observable, shifted)): (usize, &(Observable, f64))| {
            let found = pool.measured(|at| self.values(at)[index].1);
            let error =
                found.mean.zip(found.error).map(|(mean, error)| error.hypot(shifted - mean));
            let is_rare = observable == Observable::CorrelationLength && !wave_is_known;
            let distrust = distrust.or(is_rare.then_some(Withheld::RareEvents));
            let found = Measured {
                error: error.filter(|error| error.is_finite() && distrust.is_none()),
                ..found
            };
            let Measured { mean, error } = if observable.is_length() { root(found) } else { found };
            let withheld =
                mean.filter(|_| error.is_none()).map(|_| distrust.unwrap_or(Withheld::FewSamples));
            let exact = exact.and_then(|exact| observable.among(exact));
            (observable, Estimate { mean, error, withheld, exact, ..Estimate::default() })
        };
        shifted.iter().enumerate().map(estimate).collect()
    }
}
