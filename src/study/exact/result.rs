//! A set of perfect samples.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::settings::Route;
use crate::engine::{Backend, Setup};
use crate::job::Style;
use crate::measure::{Distributions, Estimate, Observable};
use crate::message::Message;
use crate::model::{Algorithm, Measurement, Model};
use crate::study::{Configurations, Drawn};

/// Independent samples, and the averages over them.
#[derive(Serialize)]
pub struct ExactSamples {
    pub(super) version: &'static str,
    pub(super) command: &'static str,
    /// The Hamiltonian.
    #[serde(flatten, serialize_with = "Model::flat")]
    pub model: Model,
    /// `None` at T = 0.
    pub beta: Option<f64>,
    /// `None` at β = 0.
    pub temperature: Option<f64>,
    /// The key of all random numbers.
    pub seed: u64,
    pub(super) backend: Backend,
    /// The chain that was run.
    #[serde(rename = "algorithm")]
    pub route: Route,
    /// The number of samples.
    pub samples: u64,
    /// False after an interruption, which drops the slow samples and so biases the rest.
    pub exact: bool,
    pub(super) converged: bool,
    pub(super) finished: bool,
    /// How many samples had met when started this many sweeps in the past, and not from half as far.
    pub coalescence_times: BTreeMap<u64, u64>,
    /// The time that it took.
    pub seconds: f64,
    /// As for a run, without error bars unless the samples are exact.
    pub observables: BTreeMap<Observable, Estimate>,
    /// The samples that are written as one array, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configurations: Option<Drawn>,
    #[serde(skip)]
    pub(crate) collected: Arc<Mutex<Configurations>>,
    /// Why some observables have no error.
    pub notes: Vec<Message>,
    #[serde(skip)]
    pub(crate) series: Vec<(u64, Measurement)>,
    #[serde(skip)]
    pub(crate) keep_all: bool,
    /// The packed spins of the kept samples.
    #[serde(skip)]
    pub(crate) states: Vec<Arc<Vec<u64>>>,
    /// How many of those a folder has already, in which style. Interim results share this.
    #[serde(skip)]
    pub(crate) saved: Arc<Mutex<(PathBuf, Style, usize)>>,
}

impl ExactSamples {
    /// P(e) and P(m), with errors if the samples are exact.
    pub fn distributions(&self) -> Distributions {
        let setup = Setup::new(self.model.clone(), Algorithm::Glauber, 0.0, 0);
        let pairs =
            Vec::from_iter(self.series.iter().map(|(_, now)| [now.energy, self.model.order(now)]));
        Distributions::new(&setup, &pairs, self.exact.then_some(pairs.len() as f64))
    }

    /// The spins of a kept sample, as ±1.
    pub fn spins(&self, sample: usize) -> Option<Vec<i8>> {
        let mut spins = vec![0; self.model.sites()];
        self.model.shape().unpack(self.states.get(sample)?, 0, &mut spins);
        Some(spins)
    }
}
