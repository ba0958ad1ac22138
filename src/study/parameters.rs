//! The parts that every summary shares.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::engine::{Placement, Setup, Simulation};
use crate::model::{Columns, Dynamics, Model, Schedule, Start, temperature_of};

/// What was simulated, as summaries and pictures state it.
#[derive(Clone, Debug, Serialize)]
pub struct Parameters {
    /// The version of isinglass.
    pub version: &'static str,
    /// The kind of job.
    pub command: &'static str,
    /// The Hamiltonian.
    #[serde(flatten, serialize_with = "Model::flat")]
    pub model: Model,
    /// The number of spins.
    pub sites: usize,
    /// `None` at T = 0, and under a schedule.
    pub beta: Option<f64>,
    /// `None` at β = 0, and under a schedule.
    pub temperature: Option<f64>,
    /// Temperatures over time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// Fields over time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field_schedule: Option<Schedule>,
    /// How the spins move.
    #[serde(skip)]
    pub dynamics: Dynamics,
    #[serde(flatten)]
    stated_dynamics: Columns,
    /// The first states.
    pub start: Start,
    /// The number of chains.
    pub chains: usize,
    /// The key of all random numbers.
    pub seed: u64,
}

impl Parameters {
    pub(crate) fn new(command: &'static str, setup: &Setup) -> Self {
        let Setup { model, dynamics, protocol, start, chains, seed } = setup.clone();
        let defined = |x: f64| (x.is_finite() && protocol.schedule.is_none()).then_some(x);
        Self {
            version: env!("CARGO_PKG_VERSION"),
            command,
            sites: model.sites(),
            stated_dynamics: dynamics.stated(&model, protocol.beta),
            model,
            beta: defined(protocol.beta),
            temperature: defined(temperature_of(protocol.beta)),
            schedule: protocol.schedule,
            field_schedule: protocol.field_schedule,
            dynamics,
            start,
            chains,
            seed,
        }
    }
}

impl fmt::Display for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |x: f64| format!("{x:.6e}").parse::<f64>().unwrap_or(x);
        if self.field_schedule.is_some() {
            let own = self.model.own_fields_text().map_or(String::new(), |own| own + ", ");
            write!(f, "{}, {own}scheduled field", self.model.bonds_text(true))?;
        } else {
            write!(f, "{}", self.model)?;
        }
        match (self.temperature, self.beta) {
            (Some(temperature), Some(beta)) => {
                write!(f, ", T = {:?} (β = {:?})", short(temperature), short(beta))
            }
            (Some(_), None) => write!(f, ", T = 0"),
            (None, Some(_)) => write!(f, ", β = 0"),
            (None, None) => write!(f, ", scheduled temperature"),
        }
    }
}

/// Where a job ran, for how long and how fast.
#[derive(Clone, Debug, Serialize)]
pub struct Effort {
    /// Where it ran last.
    #[serde(flatten)]
    pub placement: Placement,
    /// The sweeps that each chain has done.
    pub sweeps: u64,
    /// Whether the job has reached its end.
    pub finished: bool,
    /// The time spent on sweeps, over all invocations.
    pub seconds: f64,
    /// Attempted spin updates a nanosecond, over all chains.
    pub updates_per_ns: f64,
}

/// The time that a job has spent on sweeps, and where it spent it last.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Clock {
    seconds: f64,
    placement: Placement,
}

impl Clock {
    pub(super) fn new(simulation: &Simulation) -> Self {
        Self { seconds: 0.0, placement: simulation.placement().clone() }
    }

    pub(super) fn add(&mut self, seconds: f64, simulation: &Simulation) {
        *self = Self { seconds: self.seconds + seconds, ..Self::new(simulation) };
    }

    pub(super) fn effort(&self, simulation: &Simulation, finished: bool) -> Effort {
        let (setup, sweeps, Self { seconds, placement }) =
            (simulation.setup(), simulation.sweeps(), self.clone());
        let updates = sweeps as f64 * setup.chains as f64 * setup.model.sites() as f64;
        Effort {
            placement,
            sweeps,
            finished,
            seconds,
            updates_per_ns: updates / (seconds * 1e9).max(1.0),
        }
    }
}
