//! The last word on a run: its errors once hidden states are allowed for, and its verdict.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::analysis::Analysis;
use super::channels::Channel;
use super::errors::SamplingError;
use super::estimate::{Estimate, Withheld};
use super::excursion::Excursion;
use super::formula::{Definition, Formula};
use super::hidden;
use super::observables::Observable;
use super::verdict::Verdict;
use crate::stats::{MAX_R_HAT, MIN_ESS, Moments};

/// Standard errors by which the magnetisation may oppose the field by chance.
const AGAINST_FIELD: f64 = 3.0;

pub(crate) struct Judgement<'a> {
    pub analysis: Analysis<'a>,
    /// What the last search for hidden states found, if there has been one.
    scouted: Option<&'a [Excursion]>,
    errors: OnceCell<BTreeMap<Observable, SamplingError>>,
}

impl<'a> Judgement<'a> {
    pub(crate) fn new(analysis: Analysis<'a>, scouted: Option<&'a [Excursion]>) -> Self {
        Self { analysis, scouted, errors: OnceCell::new() }
    }

    /// For each observable that is defined, its sampling error, unless states that the chains may
    /// have missed would outweigh it.
    pub(crate) fn errors(&self) -> &BTreeMap<Observable, SamplingError> {
        self.errors.get_or_init(|| {
            let (analysis, averages) = (&self.analysis, self.analysis.averages());
            let hidden = hidden::excursions(analysis, self.scouted);
            let checked = |formula: &Formula| {
                let error = analysis.sampling_error(formula)?;
                let matters = |excursion: &Excursion| excursion.shift(formula, averages) > error;
                let outweighed = hidden.as_ref().ok_or(Withheld::Unchecked)?.iter().any(matters);
                if outweighed { Err(Withheld::HiddenStates) } else { Ok(error) }
            };
            let defined = analysis
                .formulas()
                .into_iter()
                .filter(|(_, formula)| formula.of(averages).is_finite());
            defined.map(|(observable, formula)| (observable, checked(&formula))).collect()
        })
    }

    /// `distrust` withholds every error.
    pub(crate) fn estimates(&self, distrust: Option<Withheld>) -> BTreeMap<Observable, Estimate> {
        let (averages, exact) = (self.analysis.averages(), self.analysis.sampling.setup.exact());
        let estimate = |(observable, formula): (Observable, Formula)| {
            let mean = finite(formula.of(averages)).filter(|_| averages.count() > 0.0);
            let error = mean.and_then(|_| {
                distrust.map(Err).or_else(|| self.errors().get(&observable).copied())
            });
            let diagnostics = match formula.definition {
                Definition::Mean(channel) => self.diagnostics(channel),
                Definition::Function(_) => Estimate::default(),
            };
            let estimate = Estimate {
                mean,
                error: error.and_then(Result::ok).and_then(finite),
                withheld: error.and_then(Result::err),
                exact: exact.and_then(|exact| observable.among(exact)),
                ..diagnostics
            };
            (observable, estimate)
        };
        self.analysis.formulas().into_iter().map(estimate).collect()
    }

    /// The fields that only the mean of a channel has.
    fn diagnostics(&self, channel: Channel) -> Estimate {
        let analysis = &self.analysis;
        let (interval, tau) = (analysis.sampling.measure_every as f64, analysis.tau_int(channel));
        let sparse = interval > 1.0 && tau.is_some_and(|tau| tau < 1.0);
        let duration = analysis.moments(Channel::Duration).mean;
        Estimate {
            tau_int: tau.filter(|_| !sparse).map(|tau| tau * interval * duration),
            tau_int_below: sparse.then_some(interval),
            ess: analysis.ess(channel),
            r_hat: analysis.r_hat(channel).and_then(finite),
            ..Estimate::default()
        }
    }

    pub(crate) fn verdict(&self) -> Verdict {
        let analysis = &self.analysis;
        let (setup, key) = (analysis.sampling.setup, analysis.key_channels());
        let model = &setup.model;
        let against_field = -analysis.moments(Channel::Magnetization).mean * model.field.signum();
        let ferromagnet_in_field = setup.can_oppose_field();
        let noise = || analysis.error(Channel::Magnetization).unwrap_or(0.0);
        let ess = analysis.least_ess();
        if analysis.is_warming_up() {
            return Verdict::TooShort { ess: 0.0 };
        } else if analysis.is_frozen() {
            // Textbook Metropolis can flip every spin in every sweep and never change the energy.
            let blinking = setup.dynamics.is_textbook_sweep()
                && analysis.moments(Channel::Acceptance).mean > 0.0;
            let agree = key.iter().all(|&channel| analysis.is_constant(channel));
            let tested = setup.chains > 1 && !setup.start.is_identical();
            return match () {
                () if ferromagnet_in_field && against_field > 0.0 => Verdict::Metastable,
                () if !(agree && tested && !blinking) => Verdict::Stuck,
                () if setup.has_brief_excitations() => self.unless_rare(Verdict::Frozen),
                () => Verdict::RareEvents,
            };
        }
        let r_hat = key.iter().filter_map(|&channel| analysis.r_hat(channel)).fold(1.0, f64::max);
        let trapped = |chain: Moments| {
            -chain.mean * model.field.signum() > AGAINST_FIELD * chain.sample_variance().sqrt()
        };
        if ferromagnet_in_field && analysis.of_each_chain(Channel::Magnetization).any(trapped) {
            Verdict::Metastable
        } else if r_hat >= MAX_R_HAT {
            Verdict::Disagreeing { r_hat, ess }
        } else if ess < MIN_ESS {
            Verdict::TooShort { ess }
        } else if ferromagnet_in_field && against_field > AGAINST_FIELD * noise() {
            Verdict::Metastable
        } else {
            self.unless_rare(Verdict::Converged)
        }
    }

    /// `verdict`, if rare states leave the energy and the order parameter their errors.
    fn unless_rare(&self, verdict: Verdict) -> Verdict {
        let errors = self.errors();
        let key = [Observable::Energy, Observable::abs_order(&self.analysis.sampling.setup.model)];
        match key.iter().find_map(|observable| errors.get(observable)?.err()) {
            None => verdict,
            Some(Withheld::HiddenStates) => Verdict::HiddenStates,
            Some(Withheld::Unchecked) => Verdict::Unchecked,
            Some(_) => Verdict::RareEvents,
        }
    }
}

fn finite(x: f64) -> Option<f64> {
    x.is_finite().then_some(x)
}
