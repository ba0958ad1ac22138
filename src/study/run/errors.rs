//! The error of each observable, or the reason why it has none.

use std::collections::BTreeMap;

use super::analysis::Analysis;
use super::formulas::{Formula, Kind};
use super::hidden::{self, Excursion, Yardstick};
use super::record::{Averages, Channel};
use super::{Estimate, Observable, Withheld};
use crate::stats::jackknife_error;

/// The error of a mean needs the variance to this relative error: that of 16 rare events.
const VARIANCE_FOR_MEANS: f64 = 0.25;
/// A fluctuation such as c or χ needs it to that of 44, or its error is far from symmetric.
const VARIANCE_FOR_FLUCTUATIONS: f64 = 0.15;
/// Widens the error of a fluctuation by a quarter at that limit, and by 1% at a fifth of it.
const SKEW: f64 = 12.0;
/// Fewer independent samples may be alike by chance, and so hide how little they show of their
/// spread: for a mean, and for a fluctuation.
const MIN_SAMPLES: [f64; 2] = [50.0, 200.0];

pub(super) type Error = Result<f64, Withheld>;

impl Analysis<'_> {
    /// The error that the measurements themselves show.
    fn sampling_error(&self, formula: Formula) -> Error {
        let (setup, channel, averages) = (&self.settings.setup, formula.channel, self.averages());
        let shift = |changed: &Averages| (formula.of(changed) - formula.of(averages)).abs();
        // Chains that all keep the same sign agree, yet the true mean is 0.
        let signed = channel == Channel::order(&setup.model)[0] && setup.is_symmetric();
        if self.independent
            && averages[0].count < MIN_SAMPLES[usize::from(formula.is_fluctuation())]
        {
            return Err(Withheld::FewSamples);
        } else if !self.passes(channel) || signed && self.is_lopsided(channel) {
            return Err(Withheld::Unmixed);
        } else if self.is_constant(channel) {
            return Ok(shift(&hidden::with_three_flips(setup, averages)));
        }
        let samples = self.jackknife_samples();
        let spread =
            jackknife_error(samples.iter().map(|sample| sample[channel as usize].variance()));
        let allowed =
            if formula.is_fluctuation() { VARIANCE_FOR_FLUCTUATIONS } else { VARIANCE_FOR_MEANS };
        let relative = spread / averages[channel as usize].variance();
        if relative > allowed {
            return Err(Withheld::RareEvents);
        }
        let of_mean = self.error(channel).ok_or(Withheld::Unmixed)?;
        if let Kind::Mean = formula.kind {
            return Ok(of_mean);
        }
        // A variance such as 1 − ⟨m⟩² can be flat in the mean. Its error is then of second order,
        // which the jackknife misses.
        let mut widened = *averages;
        let moments = &mut widened[channel as usize];
        moments.squares += 3.0 * moments.count * of_mean.powi(2);
        let error = jackknife_error(samples.iter().map(|sample| formula.of(sample)));
        // A run that sees too few events by chance finds too small a variance, and too small an
        // error of it as well.
        let skew = if formula.is_fluctuation() { 1.0 + SKEW * relative * relative } else { 1.0 };
        Ok(skew * error.hypot(shift(&widened)))
    }

    /// Whether the mean is further from 0 than a symmetric series could be by chance.
    fn is_lopsided(&self, channel: Channel) -> bool {
        self.moments(channel).mean.abs() > 6.0 * self.error(channel).unwrap_or(0.0)
    }

    /// The errors against which the effect of hidden states is measured.
    pub(super) fn yardstick(&self) -> Yardstick {
        let with_error = |formula| Some((formula, self.sampling_error(formula).ok()?));
        Yardstick {
            averages: *self.averages(),
            errors: Formula::all(&self.settings.setup).into_iter().filter_map(with_error).collect(),
        }
    }

    /// The sampling error, unless states that the chains may have missed would outweigh it.
    fn checked_error(&self, formula: Formula, hidden: Option<&[Excursion]>) -> Error {
        let error = self.sampling_error(formula)?;
        let matters = |excursion: &Excursion| excursion.shift(formula, self.averages()) > error;
        if hidden.ok_or(Withheld::Unchecked)?.iter().any(matters) {
            return Err(Withheld::HiddenStates);
        }
        Ok(error)
    }

    /// For each observable that is defined.
    pub(super) fn errors(&self) -> BTreeMap<Observable, Error> {
        let hidden = hidden::excursions(self);
        let formulas = Formula::all(&self.settings.setup).into_iter();
        formulas
            .filter(|formula| formula.of(self.averages()).is_finite())
            .map(|formula| (formula.observable, self.checked_error(formula, hidden.as_deref())))
            .collect()
    }

    /// `distrust` withholds every error.
    pub(super) fn estimates(&self, distrust: Option<Withheld>) -> BTreeMap<Observable, Estimate> {
        let (setup, averages) = (&self.settings.setup, self.averages());
        let errors = if distrust.is_none() { self.errors() } else { BTreeMap::new() };
        let (exact, finite) = (setup.exact(), |x: f64| x.is_finite().then_some(x));
        let estimate = |formula: Formula| {
            let Formula { observable, channel, kind } = formula;
            let mean = finite(formula.of(averages)).filter(|_| averages[0].count > 0.0);
            let error = mean.and(distrust.map(Err).or(errors.get(&observable).copied()));
            let mut estimate = Estimate {
                mean,
                error: error.and_then(Result::ok).and_then(finite),
                withheld: error.and_then(Result::err),
                exact: match observable {
                    Observable::Energy => exact.map(|exact| exact.energy),
                    Observable::SpecificHeat => exact.map(|exact| exact.specific_heat),
                    _ => None,
                },
                ..Estimate::default()
            };
            if let Kind::Mean = kind {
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
        Formula::all(setup).into_iter().map(estimate).collect()
    }
}
