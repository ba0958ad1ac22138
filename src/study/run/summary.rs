//! The result of a run.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Length, Run};
use crate::engine::Tempering;
use crate::job::Job;
use crate::measure::{
    Analysis, Channel, Estimate, Observable, Verdict, Withheld, unresolved_note, withheld_notes,
};
use crate::message::{ESS, Message, SIZE, SWEEPS, TIES, TIME_LIMIT, message};
use crate::model::Algorithm;
use crate::study::configurations::unconverged_note;
use crate::study::{Drawn, Effort, Parameters};

/// Estimates, verdict and every setting: the content of `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct RunSummary {
    /// What was simulated.
    #[serde(flatten)]
    pub parameters: Parameters,
    /// Where, for how long and how fast.
    #[serde(flatten)]
    pub effort: Effort,
    /// The sweeps of each chain that the estimates leave out.
    pub burn_in: u64,
    /// The settings of the same names.
    #[serde(flatten)]
    requested: Requested,
    /// The share of attempts that changed the state. Tempering does not count it.
    pub acceptance: Option<f64>,
    /// The ladder of tempering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tempering: Option<Tempering>,
    /// Whether the estimates have error bars, but for those that say why not.
    pub converged: bool,
    /// Why, or why not.
    pub verdict: Verdict,
    /// The configurations, if any were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configurations: Option<Drawn>,
    /// Reservations about the result.
    pub notes: Vec<Message>,
    /// The estimates.
    pub observables: BTreeMap<Observable, Estimate>,
}

#[derive(Clone, Debug, Serialize)]
struct Requested {
    automatic_burn_in: bool,
    measure_every: u64,
    target_sweeps: Option<u64>,
    target_ess: Option<f64>,
}

impl Run {
    /// Analyses the measurements so far.
    pub fn summary(&self) -> RunSummary {
        let settings = &self.state.settings;
        let judgement = self.state.judgement();
        let (analysis, verdict) = (&judgement.analysis, self.state.verdict(&judgement));
        let acceptance = analysis.moments(Channel::Acceptance);
        let (target_sweeps, target_ess) = match settings.length {
            Length::Sweeps(sweeps) => (Some(sweeps), None),
            Length::Ess(ess) => (None, Some(ess)),
        };
        let (automatic_burn_in, measure_every) =
            (settings.burn_in.is_none(), settings.measure_every);
        let mut effort = self.state.clock.effort(&self.simulation, self.is_finished());
        effort.updates_per_ns *= analysis.moments(Channel::Duration).mean;
        let tempering = self.simulation.tempering();
        effort.updates_per_ns *= tempering.as_ref().map_or(1, |own| own.temperatures.len()) as f64;
        let is_tempered = settings.setup.dynamics.algorithm() == Algorithm::Tempering;
        let mut observables =
            judgement.estimates((!verdict.is_converged()).then_some(Withheld::NotConverged));
        self.state.waves.add_length(analysis, &mut observables);
        let lever = if target_ess.is_some() { ESS } else { SWEEPS };
        let mut notes =
            [self.notes(analysis, verdict), withheld_notes(&observables, lever)].concat();
        notes.extend(unresolved_note(&observables, lever));
        RunSummary {
            parameters: Parameters::new("run", &settings.setup),
            effort,
            burn_in: analysis.burn_in(),
            requested: Requested { automatic_burn_in, measure_every, target_sweeps, target_ess },
            acceptance: (acceptance.count > 0.0 && !is_tempered).then_some(acceptance.mean),
            tempering,
            converged: verdict.is_converged(),
            verdict,
            configurations: self.drawn(),
            notes,
            observables,
        }
    }

    fn notes(&self, analysis: &Analysis, verdict: Verdict) -> Vec<Message> {
        let (setup, mut notes) = (&self.state.settings.setup, Vec::new());
        if setup.chains == 1 {
            notes.push("One chain only: a metastable state could pass for equilibrium.".into());
        } else if setup.start.is_identical() {
            notes.push("Identical starts: a metastable state could pass for equilibrium.".into());
        }
        if setup.dynamics.is_textbook_sweep() {
            notes.push(message!("With `{TIES} accept`, ordered sweeps cannot reach every state, which can bias averages."));
        }
        if let (Length::Ess(target), Verdict::Converged) = (self.state.settings.length, verdict)
            && analysis.least_ess() < target
        {
            notes.push(message!(
                "Stopped at an ESS of {:.0}, short of the target {target}.",
                analysis.least_ess()
            ));
        }
        if !self.state.has_diffused(analysis, self.simulation.sweeps()) {
            notes.push(message!(
                "The longest waves of the conserved magnetisation need about {} sweeps to relax. Until the run is several times that, G(r) and S(k) have \
                 no errors, and configurations may be correlated. Raise `{SWEEPS}` or `{TIME_LIMIT}`, or use a smaller `{SIZE}`.",
                self.state.diffusion_burn_in(analysis)
            ));
        }
        match self.drawn() {
            Some(Drawn { count: 0, .. }) if !self.state.finished => notes.push(message!(
                "No configurations yet: they are drawn once the run has converged or has done its `{SWEEPS}`."
            )),
            Some(_) if !verdict.is_converged() => notes.push(unconverged_note("this run")),
            _ => {}
        }
        notes
    }
}
