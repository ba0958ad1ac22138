//! Decides, at fixed times, whether a run stops.

use std::sync::Arc;
use std::time::Duration;

use super::settings::RunSettings;
use super::{Length, Run, RunState};
use crate::Result;
use crate::engine::Setup;
use crate::engine::stack::ROUND_TRIPS;
use crate::job::Background;
use crate::measure::{Analysis, Judgement, Sampling, Task, Verdict, Withheld, hidden};
use crate::model::Algorithm;

/// Attempts without a change before a run above T = 0 gives up waiting for one: if it counts as
/// converged all the same, and if it does not.
const FROZEN_ATTEMPTS: (f64, f64) = (1e8, 2e9);
/// A converged run waits for the errors that rare states withhold until it has made this many
/// attempts, and has this many times the ESS that was asked for.
const PATIENCE: (f64, f64) = (1e9, 8.0);
/// From this many attempts on, hidden states are searched for whenever the time has doubled, so
/// that a run that is stopped early has errors too.
const SEARCH_FROM: f64 = 5e7;

impl RunState {
    pub(super) fn analysis(&self) -> Analysis<'_> {
        let RunSettings { ref setup, burn_in, measure_every, .. } = self.settings;
        Analysis::new(Sampling { setup, burn_in, measure_every, independent: false }, &self.records)
    }

    pub(super) fn judgement(&self) -> Judgement<'_> {
        Judgement::new(self.analysis(), self.scouted.as_deref())
    }

    pub(super) fn verdict(&self, judgement: &Judgement) -> Verdict {
        match judgement.verdict() {
            verdict if verdict.is_converged() && self.lacks_round_trips => Verdict::FewRoundTrips,
            verdict => verdict,
        }
    }

    /// A small lattice costs about as much as one of 1024 sites.
    fn attempts(&self, sweeps: u64) -> f64 {
        let setup = &self.settings.setup;
        sweeps as f64 * setup.chains as f64 * setup.model.sites().max(1024) as f64
    }

    fn may_stop(&self, judgement: &Judgement, sweeps: u64) -> bool {
        let (analysis, attempts) = (&judgement.analysis, self.attempts(sweeps));
        match self.settings.length {
            _ if sweeps == self.settings.last_sweep() => true,
            _ if self.settings.setup.protocol.beta.is_infinite() && analysis.is_frozen() => true,
            Length::Sweeps(_) => false,
            Length::Ess(_) if analysis.is_frozen() => {
                attempts >= FROZEN_ATTEMPTS.1
                    || attempts >= FROZEN_ATTEMPTS.0 && self.verdict(judgement).is_converged()
            }
            Length::Ess(target) => {
                let ess = analysis.least_ess();
                let awaited =
                    |error| matches!(error, Err(Withheld::RareEvents | Withheld::HiddenStates));
                ess >= target
                    && self.has_diffused(analysis, sweeps)
                    && self.verdict(judgement).is_converged()
                    && (attempts >= PATIENCE.0 && ess >= PATIENCE.1 * target
                        || !judgement.errors().values().copied().any(awaited))
            }
        }
    }
}

impl Run {
    /// Decides whether to stop, or first to search for hidden states.
    pub(super) fn review(&mut self) {
        let (state, sweeps) = (&mut self.state, self.simulation.sweeps());
        let trips = self.simulation.tempering().map(|tempering| tempering.fewest_round_trips);
        state.lacks_round_trips = trips.is_some_and(|trips| trips < ROUND_TRIPS);
        let settings = &state.settings;
        let due = state.attempts(sweeps) >= SEARCH_FROM && sweeps >= 2 * state.searched_at;
        let fixed = settings.sweeps().is_some() && settings.setup.protocol.beta.is_finite();
        if fixed && !due && sweeps < settings.last_sweep() {
            return;
        }
        // A search is worth its time only if all would be well without hidden states.
        let judgement = Judgement::new(state.analysis(), Some(&[]));
        let (ess, stops) = (judgement.analysis.least_ess(), state.may_stop(&judgement, sweeps));
        let needed = (stops || due) && hidden::needs_search(&judgement.analysis);
        let searching = needed && state.verdict(&judgement).is_converged();
        if searching || due && (fixed || !needed) {
            state.searched_at = sweeps;
        }
        if stops && !searching {
            state.scouted = None;
        }
        (state.ess, state.searching, state.finished) = (ess, searching, stops && !searching);
    }

    /// Whether the next step is a search or draws configurations, and so leaves the run's own chains alone.
    pub(crate) fn works_aside(&self) -> bool {
        self.state.searching || self.is_harvesting()
    }

    /// Searches for at most `duration`, and once that is done decides whether to stop.
    pub(super) fn search_for(&mut self, duration: Duration) -> Result<()> {
        let search = match &mut self.search {
            Some(search) => search,
            none => {
                let task = Task::new(&self.state.analysis(), |chain| self.simulation.words(chain))?;
                let Setup { model, dynamics, .. } = &self.state.settings.setup;
                let changed = !self.state.summed_fields
                    && dynamics.algorithm() == Algorithm::SwendsenWang
                    && model.has_own_fields();
                let stop = Arc::default();
                let task =
                    if changed { task.without_scouts() } else { task }.heeding(Arc::clone(&stop));
                none.insert(Background::start(1, stop, move || task.run())?)
            }
        };
        if let Some(scouted) = search.wait(duration)? {
            let state = &mut self.state;
            (self.search, state.scouted, state.searching) = (None, Some(scouted), false);
            state.finished = state.may_stop(&state.judgement(), self.simulation.sweeps());
        }
        Ok(())
    }

    /// A run that an earlier release finished has had no search, and gets one as it is loaded.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        if self.state.finished && self.state.searched_at == 0 {
            self.review();
            while self.state.searching {
                self.search_for(Duration::from_secs(1))?;
            }
            self.state.finished = true;
        }
        Ok(())
    }
}
