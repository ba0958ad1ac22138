//! Equilibrium averages at one temperature.

mod analysis;
mod digest;
mod errors;
mod formulas;
mod hidden;
mod independent;
mod observables;
mod record;
mod review;
mod series;
mod summary;
mod verdict;

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub(super) use self::digest::WINDOW;
use self::hidden::{Excursion, Search};
pub(crate) use self::independent::Independent;
pub use self::observables::{Estimate, Observable, Withheld};
use self::record::Record;
pub use self::summary::RunSummary;
pub use self::verdict::Verdict;
use super::parameters::Clock;
use crate::engine::{Hardware, Seat, Setup, Simulation, WOLFF_WARM_UP};
use crate::error::{Result, require};
use crate::job::{Forecast, Job, Pace, Progress, Reader, Writer, require_same};
use crate::message::{BURN_IN, ESS, MEASURE_EVERY, SWEEPS};
use crate::model::{Algorithm, Measurement};
use crate::rng::MAX_SWEEPS;
use crate::stats::MIN_ESS;

/// When a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Length {
    /// After this many sweeps of each chain, burn-in included.
    Sweeps(u64),
    /// Once it has converged with this effective sample size.
    Ess(f64),
}

/// What a [`Run`] is to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunSettings {
    /// The chains.
    pub setup: Setup,
    /// When to stop.
    pub length: Length,
    /// The sweeps to drop, or `None` to find them from the data.
    pub burn_in: Option<u64>,
    /// The sweeps between measurements.
    pub measure_every: u64,
    /// A run that chooses its own length gives up after this many sweeps.
    pub max_sweeps: Option<u64>,
}

impl From<Setup> for RunSettings {
    fn from(setup: Setup) -> Self {
        Self {
            setup,
            length: Length::Ess(2000.0),
            burn_in: None,
            measure_every: 1,
            max_sweeps: None,
        }
    }
}

impl RunSettings {
    pub(super) fn validate(&self) -> Result<()> {
        self.setup.validate()?;
        let (protocol, every) = (&self.setup.protocol, self.measure_every);
        require!(
            protocol.schedule.is_none() && protocol.field_schedule.is_none(),
            "equilibrium averages need a constant temperature and field; schedules are for `quench`"
        );
        require!((1..=MAX_SWEEPS).contains(&every), "`{MEASURE_EVERY}` must be from 1 to 2^40");
        let burn_in = self.burn_in.unwrap_or(0);
        require!(burn_in < MAX_SWEEPS, "`{BURN_IN}` must be below 2^40 (1.1e12)");
        match self.length {
            Length::Sweeps(sweeps) => {
                require!(
                    (1..=MAX_SWEEPS).contains(&sweeps),
                    "`{SWEEPS}` must be from 1 to 2^40 (1.1e12)"
                );
                require!(
                    sweeps / every > burn_in / every,
                    "{sweeps} sweeps leave no measurement with a burn-in of {burn_in} and one every \
                     {every} sweep(s); raise `{SWEEPS}`"
                );
            }
            Length::Ess(ess) => {
                require!(ess > 0.0 && ess.is_finite(), "`{ESS}` is {ess}; it must be positive");
            }
        }
        Ok(())
    }

    fn last_sweep(&self) -> u64 {
        self.sweeps().or(self.max_sweeps).unwrap_or(MAX_SWEEPS).clamp(1, MAX_SWEEPS)
    }

    fn sweeps(&self) -> Option<u64> {
        if let Length::Sweeps(sweeps) = self.length { Some(sweeps) } else { None }
    }

    /// The blocks of `length` measurements in which Wolff was still choosing its cluster count.
    fn warm_up_blocks(&self, length: u64) -> usize {
        let sweeps =
            if self.setup.dynamics.algorithm() == Algorithm::Wolff { WOLFF_WARM_UP } else { 0 };
        let measurements = (sweeps / self.measure_every)
            .saturating_sub(self.burn_in.unwrap_or(0) / self.measure_every);
        measurements.div_ceil(length) as usize
    }

    fn record_bytes(&self) -> u64 {
        let measurements = self.sweeps().map_or(u64::MAX, |sweeps| sweeps / self.measure_every);
        Record::bytes(&self.setup.model, self.setup.chains, measurements)
    }

    /// Checks the settings, and says what the run will cost.
    pub fn forecast(&self, hardware: &Hardware) -> Result<Forecast> {
        self.validate()?;
        Forecast::new(&self.setup, hardware, self.sweeps(), self.record_bytes())
    }

    /// The first time after `sweeps` at which the run may stop. These times are fixed in advance,
    /// so that the result does not depend on the backend or on interruptions.
    fn next_review(&self, sweeps: u64) -> u64 {
        let skipped = self.burn_in.unwrap_or(0) / self.measure_every;
        let counts = std::iter::successors(Some(128u64), |count| count.checked_add(count / 5));
        let mut times =
            counts.map(|count| count.saturating_add(skipped).saturating_mul(self.measure_every));
        times.find(|&time| time > sweeps).unwrap_or(u64::MAX).min(self.last_sweep())
    }
}

/// Chains that run until their averages can be trusted. See the example of the [crate].
pub struct Run {
    state: RunState,
    simulation: Simulation,
    pace: Pace,
    search: Option<Search>,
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
    #[serde(default)]
    searching: bool,
    /// The sweep of the last search, and what it found.
    #[serde(default)]
    searched_at: u64,
    #[serde(default)]
    scouted: Option<Vec<Excursion>>,
    /// False for a run that release 0.1.0 began, whose Swendsen–Wang took ghost bonds for a graph's
    /// own fields, and mixed far worse than a scout does now.
    #[serde(default)]
    summed_fields: bool,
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
        };
        Ok(Self { state, simulation, pace: Pace::default(), search: None })
    }

    pub(super) fn load(
        reader: &mut Reader,
        seat: impl FnOnce(&Setup) -> Result<Seat>,
    ) -> Result<Self> {
        let state: RunState = reader.item()?;
        state.settings.validate().map_err(|cause| reader.damaged(cause.message().nested()))?;
        let simulation = reader.spins(&state.settings.setup, seat)?;
        let mut run = Self { state, simulation, pace: Pace::default(), search: None };
        run.catch_up().map(|()| run)
    }

    /// Takes over `settings`, which may differ from this run's own in their length alone.
    pub fn extend(&mut self, settings: RunSettings) -> Result<()> {
        let (own, done) = (&mut self.state.settings, self.simulation.sweeps());
        require_same(own, &RunSettings { length: own.length, ..settings.clone() })?;
        settings.validate()?;
        require!(
            settings.sweeps().is_none_or(|sweeps| sweeps >= done),
            "the run has already done {done} sweeps; `{SWEEPS}` counts from its start"
        );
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

    /// The most sweeps that may be done before [`Self::absorb`] is called.
    pub(super) fn sweeps_to_review(&self) -> u64 {
        self.settings().next_review(self.simulation.sweeps()) - self.simulation.sweeps()
    }

    /// Takes in the measurements of the last `sweeps` sweeps of the simulation.
    pub(super) fn absorb(&mut self, measured: Vec<Vec<Measurement>>, sweeps: u64, seconds: f64) {
        let RunState { settings, records, clock, .. } = &mut self.state;
        let (every, start) = (settings.measure_every, self.simulation.sweeps() - sweeps);
        clock.add(seconds, &self.simulation);
        let burning = (settings.burn_in.unwrap_or(0) / every).saturating_sub(start / every);
        let regular = (start + sweeps) / every - start / every;
        Record::absorb(records, &measured, (burning as usize, regular as usize), &settings.setup);
        if settings.next_review(start) == start + sweeps {
            self.review();
        }
    }
}

impl Job for Run {
    fn step(&mut self, duration: Duration) -> Result<()> {
        if self.is_searching() {
            return self.search_for(duration);
        }
        let (chains, every) = (self.settings().setup.chains, self.settings().measure_every);
        let (sweeps, started) = (
            self.pace.sweeps(duration, chains, every).min(self.sweeps_to_review()),
            Instant::now(),
        );
        let measured = self.simulation.advance(sweeps, every)?;
        let seconds = self.pace.note(sweeps, started);
        self.absorb(measured, sweeps, seconds);
        Ok(())
    }

    fn is_finished(&self) -> bool {
        self.state.finished
    }

    fn save(&mut self, writer: &mut Writer) -> Result<()> {
        writer.item(&"run")?;
        writer.item(&self.state)?;
        writer.spins(&mut self.simulation)
    }

    fn progress(&self) -> Progress {
        let (sweeps, ess) = (self.simulation.sweeps(), self.state.ess);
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
