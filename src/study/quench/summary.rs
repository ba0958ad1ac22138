//! The result of a quench.

use serde::Serialize;

use super::watch::loop_area;
use super::{Exponent, FirstPassage, Quench, Row};
use crate::job::Job;
use crate::message::{Message, ORDER, TIES, message};
use crate::stats::{Extrapolated, Measured};
use crate::study::{Effort, Parameters};

/// The last state, the fitted exponents and every setting: the content of `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct QuenchSummary {
    /// What was simulated.
    #[serde(flatten)]
    pub parameters: Parameters,
    /// Where, for how long and how fast.
    #[serde(flatten)]
    pub effort: Effort,
    target_sweeps: u64,
    measure_every: Option<u64>,
    /// The last row of the series.
    #[serde(rename = "final")]
    pub last: Row,
    /// The coarsening exponent n in ℓ ∝ t^n, where ℓ is the domain size.
    pub growth_exponent: Exponent,
    /// The dynamic exponent, for a relaxation from order at the critical point.
    pub z: Option<Exponent>,
    /// θ in P ∝ t^−θ, if the persistence P is followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persistence_exponent: Option<Exponent>,
    /// −∮ m dh over one cycle, under a field schedule.
    pub loop_area: Option<Measured>,
    /// The first-passage times, if a magnetisation to stop at was given.
    pub first_passage: Option<FirstPassage>,
    /// What limits the meaning of the result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Message>,
    /// The further time spent on correlations and persistence.
    pub correlation_seconds: f64,
    /// The further time spent on frames.
    pub frame_seconds: f64,
}

impl Quench {
    /// Analyses the measurements so far.
    pub fn summary(&self) -> QuenchSummary {
        let (state, time) = (&self.state, self.simulation.sweeps());
        let (settings, schedule) =
            (&state.settings, state.settings.setup.protocol.field_schedule.as_ref());
        // If ordered sweeps accept every tie, walls move at a steady speed for a long time before they
        // diffuse. The usual corrections do not describe that.
        let walls_fly = settings.setup.dynamics.is_textbook_sweep();
        let trusted = |own: Exponent| match walls_fly {
            true => Exponent { value: Extrapolated::only_effective(own.value.effective), ..own },
            false => own,
        };
        let notes = [
            settings.setup.picks_a_phase().then(|| message!(
                "The sublattice that is updated first feels the field or the start first, which picks one \
                 ordered state. For domains of all, add `{ORDER} random`."
            )),
            walls_fly.then(|| message!(
                "With `{TIES} accept`, ordered sweeps make walls fly rather than diffuse, so exponents are only \
                 effective. For the usual kinetics, add `{ORDER} random`."
            )),
        ];
        QuenchSummary {
            parameters: Parameters::new("quench", &settings.setup),
            effort: state.clock.effort(&self.simulation, self.is_finished()),
            target_sweeps: settings.sweeps,
            measure_every: settings.measure_every,
            last: state.rows[state.rows.len() - 1],
            growth_exponent: trusted(self.growth_exponent()),
            z: self.dynamic_exponent().map(trusted),
            persistence_exponent: settings
                .persistence
                .then(|| trusted(self.persistence_exponent())),
            loop_area: schedule.map(|schedule| loop_area(&state.watches, schedule, time)),
            first_passage: settings
                .stop_at_magnetization
                .map(|goal| FirstPassage::new(goal, &state.watches)),
            notes: notes.into_iter().flatten().collect(),
            correlation_seconds: state.correlation_seconds,
            frame_seconds: state.frame_seconds,
        }
    }
}
