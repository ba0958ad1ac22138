//! Equilibrium averages at one temperature.

mod correlations;
mod diffusion;
mod digest;
mod distributions;
mod harvest;
mod review;
mod series;
mod settings;
mod spacing;
mod summary;

use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::correlations::TimeBlocks;
pub(super) use self::digest::WINDOW;
use self::harvest::Harvest;
pub use self::settings::{Length, RunSettings};
pub use self::summary::RunSummary;
use super::Drawn;
use super::parameters::Clock;
use crate::engine::{Hardware, Measurements, Seat, Setup, Simulation};
use crate::error::{Error, Result, require};
use crate::job::{
    Background, Checkpoint, Ending, Job, Kind, Pace, Progress, Reader, Status, Writer, require_same,
};
use crate::measure::{Excursion, Record, Rows, Structure, Waves};
use crate::message::SWEEPS;
use crate::stats::MIN_ESS;

/// Chains that run until their averages can be trusted. See the example of the [crate].
pub struct Run {
    state: RunState,
    simulation: Simulation,
    pace: Pace,
    search: Option<Background<Vec<Excursion>>>,
    /// If G(r) and S(k) are measured.
    structure: Option<Structure>,
    harvest: Harvest,
}

/// All of a run but its spins.
#[derive(Serialize, Deserialize)]
struct RunState {
    settings: RunSettings,
    records: Vec<Record>,
    finished: bool,
    /// The smallest ESS at the last review.
    ess: f64,
    clock: Clock,
    /// Whether a search for hidden states must end before the run goes on or stops.
    searching: bool,
    /// The sweep of the last search, and what it found.
    searched_at: u64,
    scouted: Option<Vec<Excursion>>,
    /// False for a run that release 0.1.0 began, whose Swendsen–Wang took ghost bonds for a graph's
    /// own fields, and mixed far worse than a scout does now.
    summed_fields: bool,
    /// Whether tempering had made too few round trips at the last review.
    #[serde(default)]
    lacks_round_trips: bool,
    #[serde(default)]
    waves: Waves,
    #[serde(default)]
    correlations: TimeBlocks,
    /// S(k) of a conserved magnetisation at the longest waves, as of the last review.
    #[serde(default)]
    long_waves: f64,
}

impl Run {
    /// Allocates and starts the chains.
    pub fn new(settings: impl Into<RunSettings>, hardware: &Hardware) -> Result<Self> {
        let settings = settings.into();
        let seat = Seat::alone(&settings.setup, &settings.forecast(hardware)?.hardware)?;
        Self::seated(settings, seat)
    }

    /// The same in a given seat, for settings that have been checked.
    pub(super) fn seated(settings: RunSettings, seat: Seat) -> Result<Self> {
        let Setup { model, chains, .. } = &settings.setup;
        let simulation = Simulation::seated(&settings.setup, seat)?;
        let records = Record::all(model, *chains);
        let state = RunState {
            settings,
            records,
            finished: false,
            ess: 0.0,
            clock: Clock::new(&simulation),
            searching: false,
            searched_at: 0,
            scouted: None,
            summed_fields: true,
            lacks_round_trips: false,
            waves: Waves::default(),
            correlations: TimeBlocks::default(),
            long_waves: 0.0,
        };
        Ok(Self::assemble(state, simulation))
    }

    fn assemble(state: RunState, simulation: Simulation) -> Self {
        let (structure, harvest) = (state.settings.structure(), Harvest::default());
        let mut run =
            Self { state, simulation, pace: Pace::default(), search: None, structure, harvest };
        run.start_looking();
        run
    }

    pub(super) fn load(
        reader: &mut Reader,
        seat: impl FnOnce(&RunSettings) -> Result<Seat>,
    ) -> Result<Self> {
        let state: RunState = reader.state()?;
        state.settings.validate().map_err(|cause| reader.damaged(cause.message().nested()))?;
        let simulation = reader.spins(&state.settings.setup, |_| seat(&state.settings))?;
        let mut run = Self::assemble(state, simulation);
        run.load_harvest(reader)?;
        run.catch_up().map(|()| run)
    }

    /// Takes over `settings`, which may differ from this run's own in their length, and in having more
    /// configurations.
    pub fn extend(&mut self, settings: RunSettings) -> Result<()> {
        let (own, done) = (&mut self.state.settings, self.simulation.sweeps());
        let configurations = settings.configurations.min(own.configurations);
        require_same(own, &RunSettings { length: own.length, configurations, ..settings.clone() })?;
        settings.validate()?;
        require!(
            settings.sweeps().is_none_or(|sweeps| sweeps >= done),
            "the run has already done {done} sweeps; `{SWEEPS}` counts from its start"
        );
        if (own.length, own.configurations) != (settings.length, settings.configurations) {
            (own.configurations, self.harvest) = (settings.configurations, Harvest::default());
        }
        if own.length != settings.length {
            own.length = settings.length;
            (self.state.finished, self.state.searching, self.search) = (false, false, None);
            if own.next_review(done.saturating_sub(1)) == done {
                self.review();
            }
        }
        Ok(())
    }

    /// Runs to the end, however long that takes, and returns the result.
    pub fn finish(&mut self) -> Result<RunSummary> {
        while !self.is_finished() {
            self.step(Duration::from_secs(1))?;
        }
        Ok(self.summary())
    }

    /// What this run is to do.
    pub fn settings(&self) -> &RunSettings {
        &self.state.settings
    }

    /// The chains, for their spins.
    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    /// Advances each of `runs` by `sweeps` sweeps, or to its next review or G(r) if that comes first. They
    /// must measure equally often. Returns the most sweeps that any has done, and the seconds taken.
    pub(super) fn advance_together(runs: &mut [&mut Self], sweeps: u64) -> Result<(u64, f64)> {
        let (started, every) = (Instant::now(), runs[0].settings().measure_every);
        let (mut members, mut states, mut stops, mut most) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for run in runs.iter_mut() {
            let now = run.simulation.sweeps();
            let due = [run.next_correlation(now), run.settings().next_review(now)];
            let end = due.into_iter().fold(now.saturating_add(sweeps), u64::min);
            most = most.max(end - now);
            members.push((&mut run.simulation, end));
            states.push(&mut run.state);
            stops.push(due.map(|time| time == end));
        }
        Simulation::advance_together(members, every, |measured| {
            let runs = states.par_iter_mut().zip(measured);
            runs.for_each(|(state, measured)| measured.iter().for_each(|own| state.absorb(own)));
        })?;
        let (seconds, count) = (started.elapsed().as_secs_f64(), runs.len() as f64);
        runs.par_iter_mut().zip(stops).try_for_each(|(run, [is_correlation, is_review])| {
            run.state.clock.add(seconds / count, &run.simulation);
            if is_correlation {
                run.add_correlation()?;
            }
            if is_review {
                run.space_looks();
                run.measure_long_waves()?;
                run.review();
            }
            Ok::<_, Error>(())
        })?;
        Ok((most, seconds))
    }
}

impl RunState {
    fn absorb(&mut self, measured: &Measurements) {
        let RunSettings { ref setup, burn_in, measure_every: every, .. } = self.settings;
        let burning =
            (burn_in.unwrap_or(0) / every).saturating_sub(measured.sweeps().start / every);
        let rows = Rows {
            burning: burning as usize,
            regular: measured.regular_rows(),
            all: measured.rows(),
        };
        Record::absorb(&mut self.records, rows, setup, |chain, first, into| {
            measured.copy(chain, first, into)
        });
        measured.for_each_look(|time, energy, amplitude| self.waves.push(time, energy, amplitude));
    }
}

impl Job for Run {
    type Summary = RunSummary;

    fn step(&mut self, duration: Duration) -> Result<()> {
        if self.state.searching {
            return self.search_for(duration);
        } else if self.is_harvesting() {
            return self.harvest_for(duration);
        }
        let sweeps = self.pace.sweeps(duration);
        let (sweeps, seconds) = Self::advance_together(&mut [self], sweeps)?;
        self.pace.note(sweeps, seconds);
        Ok(())
    }

    fn is_finished(&self) -> bool {
        self.state.finished && !self.is_harvesting()
    }

    fn conclude(&mut self, _: Ending) -> Result<RunSummary> {
        Ok(self.summary())
    }

    fn status(&self, summary: &RunSummary) -> Status {
        if self.settings().sweeps().is_none() && !summary.converged {
            Status::NotConverged
        } else {
            Status::Done
        }
    }

    fn chooses_its_length(&self) -> bool {
        matches!(self.settings().length, Length::Ess(_)) && !self.is_harvesting()
    }

    fn checkpoint(&mut self) -> Option<&mut dyn Checkpoint> {
        Some(self)
    }

    fn progress(&self) -> Progress {
        let (sweeps, ess) = (self.simulation.sweeps(), self.state.ess);
        if let Some(Drawn { count, .. }) = self.drawn().filter(|_| self.is_harvesting()) {
            let wanted = self.settings().configurations;
            let status = format!("configuration {count} of {wanted}");
            return Progress { fraction: count as f64 / wanted as f64, status };
        }
        match self.state.settings.length {
            Length::Sweeps(total) => Progress::of_sweeps(sweeps, total),
            Length::Ess(target) => {
                let target = target.max(MIN_ESS);
                let status = format!("sweep {sweeps}, ESS {ess:.0} of {target}");
                Progress { fraction: (ess / target).min(0.99), status }
            }
        }
    }
}

impl Checkpoint for Run {
    fn save(&mut self, writer: &mut Writer) -> Result<()> {
        writer.item(&Kind::Run)?;
        writer.item(&self.state)?;
        writer.spins(&mut self.simulation)?;
        self.save_harvest(writer)
    }
}
