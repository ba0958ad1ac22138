//! The result of one run of a study.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::settings::size_of;
use super::{Aim, StudySettings};
use crate::Result;
use crate::engine::{Backend, Picture, View};
use crate::measure::{Estimate, Observable};
use crate::message::Message;
use crate::model::{Algorithm, Model};
use crate::stats::{Histogram, Measured};
use crate::study::{Distributions, Drawn, Run};

/// One size, temperature and algorithm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// L.
    pub size: usize,
    /// `None` at β = 0.
    pub temperature: Option<f64>,
    /// `None` at T = 0.
    pub beta: Option<f64>,
    /// The algorithm.
    pub algorithm: Algorithm,
    /// The point's own seed, with which `run` repeats it unless the model has disorder.
    pub seed: u64,
    /// Where it ran last.
    pub backend: Backend,
    /// The sweeps of each chain.
    pub sweeps: u64,
    /// Those of them that were dropped.
    pub burn_in: u64,
    /// The time that it took, times the threads that it had. In an average, that of the whole job.
    pub seconds: f64,
    /// The smaller ESS of the energy and the order parameter, over `seconds`.
    pub ess_per_second: Option<f64>,
    /// Whether it has error bars and enters the fits.
    pub converged: bool,
    /// Why, or why not.
    pub verdict: Message,
    /// As for a run.
    pub observables: BTreeMap<Observable, Estimate>,
    /// Its configurations, if any were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configurations: Option<Drawn>,
    /// In a study of slowing down: τ_int of the energy, τ_int of the modulus of the order
    /// parameter, and for local dynamics the exponential time of its signed value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub times: BTreeMap<Observable, Measured>,
}

impl Point {
    /// Whether it has converged, yet something that a scan draws has no error.
    pub(super) fn lacks_errors(&self, model: &Model) -> bool {
        let withheld = |observable| self.observables[observable].withheld.is_some();
        self.converged && Observable::scanned(model).iter().any(withheld)
    }
}

/// A point with the data that only fits and figures need.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub point: Point,
    pub histogram: Option<Histogram>,
    /// Lags and ρ of the modulus of the order parameter.
    pub autocorrelation: Vec<(f64, f64)>,
    pub snapshot: Option<Picture>,
    #[serde(default)]
    pub distributions: Distributions,
}

impl Outcome {
    /// All but the snapshot.
    pub(super) fn of(run: &Run, seconds: f64, settings: &StudySettings) -> Self {
        let (summary, model) = (run.summary(), &run.settings().setup.model);
        let (modulus, observables) = (Observable::abs_order(model), &summary.observables);
        let (mut times, mut autocorrelation, mut histogram) = (BTreeMap::new(), Vec::new(), None);
        let mut distributions = Distributions::default();
        if let Aim::Scan { .. } = settings.aim {
            if settings.asks_for(summary.parameters.beta) {
                (histogram, distributions) = (run.histogram(&summary), run.distributions(&summary));
            }
        } else {
            let (relative_error, exponential) = run.time_scales();
            let [energy, _, heat, susceptibility, _] = Observable::scanned(model);
            // τ_int is a ratio of variances, and is known no better than they are.
            for (observable, variance) in [(energy, heat), (modulus, susceptibility)] {
                let trusted = summary.converged && observables[&variance].withheld.is_none();
                let tau = observables[&observable].tau_int;
                times.insert(
                    observable,
                    Measured {
                        mean: tau,
                        error: tau.filter(|_| trusted).map(|tau| tau * relative_error),
                    },
                );
            }
            if summary.converged && exponential.mean.is_some() {
                times.insert(Observable::order(model), exponential);
            }
            let points =
                run.autocorrelation(&summary, modulus, 5.0 * times[&modulus].mean.unwrap_or(0.0));
            autocorrelation =
                points.iter().step_by(points.len().div_ceil(200).max(1)).copied().collect();
        }
        let ess = [Observable::Energy, modulus]
            .iter()
            .filter_map(|observable| observables[observable].ess)
            .reduce(f64::min);
        let point = Point {
            size: size_of(model),
            temperature: summary.parameters.temperature,
            beta: summary.parameters.beta,
            algorithm: summary.parameters.dynamics.algorithm(),
            seed: summary.parameters.seed,
            backend: summary.effort.placement.backend,
            sweeps: summary.effort.sweeps,
            burn_in: summary.burn_in,
            seconds,
            ess_per_second: ess.filter(|_| summary.converged).map(|ess| ess / seconds),
            converged: summary.converged,
            verdict: summary.verdict.message(),
            observables: summary.observables,
            configurations: summary.configurations,
            times,
        };
        Self { point, histogram, autocorrelation, snapshot: None, distributions }
    }

    pub(super) fn of_finished(
        run: &mut Run,
        seconds: f64,
        settings: &StudySettings,
    ) -> Result<Self> {
        let mut outcome = Self::of(run, seconds, settings);
        if matches!(settings.aim, Aim::Scan { snapshots: true, .. })
            && settings.asks_for(outcome.point.beta)
            && settings.models.iter().all(|model| size_of(model) <= outcome.point.size)
        {
            let model = &run.settings().setup.model;
            let staggered = model.is_staggered() && model.is_packed_in_rows();
            let window = View { staggered, ..View::default() }.window(model, 512)?.coloured(model);
            outcome.snapshot = Some(run.simulation().picture(window)?);
        }
        Ok(outcome)
    }
}
