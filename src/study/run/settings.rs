//! What a run is to do, and the times at which it may stop.

use serde::{Deserialize, Serialize};

use crate::engine::{Hardware, Setup, Workload};
use crate::error::{Result, require};
use crate::job::Forecast;
use crate::measure::{Record, Waves, require_distances};
use crate::message::{BURN_IN, ESS, MEASURE_EVERY, SWEEPS};
use crate::rng::MAX_SWEEPS;
use crate::study::configurations::{disk_bytes, require_few};

/// When a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Length {
    /// After this many sweeps of each chain, burn-in included.
    Sweeps(u64),
    /// Once it has converged with this effective sample size.
    Ess(f64),
}

impl Length {
    /// The effective sample size that a job reaches unless it is told otherwise.
    pub const USUAL_ESS: f64 = 2000.0;
}

/// What a [`super::Run`] is to do.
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
    /// Whether to measure G(r) and S(k).
    #[serde(default)]
    pub correlations: bool,
    /// The independent configurations to draw once it has ended.
    #[serde(default)]
    pub configurations: usize,
}

impl From<Setup> for RunSettings {
    fn from(setup: Setup) -> Self {
        Self {
            setup,
            length: Length::Ess(Length::USUAL_ESS),
            burn_in: None,
            measure_every: 1,
            max_sweeps: None,
            correlations: false,
            configurations: 0,
        }
    }
}

impl RunSettings {
    pub(crate) fn validate(&self) -> Result<()> {
        self.setup.validate()?;
        require_few(self.configurations)?;
        if self.correlations {
            require_distances(&self.setup.model)?;
        }
        require!(self.setup.model.samples() == 1, "a run has one sample; an average takes many");
        self.setup.model.require_no_overlap("a plain run")?;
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

    pub(super) fn last_sweep(&self) -> u64 {
        self.sweeps().or(self.max_sweeps).unwrap_or(MAX_SWEEPS).clamp(1, MAX_SWEEPS)
    }

    pub(super) fn sweeps(&self) -> Option<u64> {
        if let Length::Sweeps(sweeps) = self.length { Some(sweeps) } else { None }
    }

    pub(in crate::study) fn record_bytes(&self) -> u64 {
        let measurements = self.sweeps().map_or(u64::MAX, |sweeps| sweeps / self.measure_every);
        let Setup { ref model, chains, .. } = self.setup;
        let looks = Waves::bytes(chains).min(measurements.saturating_mul(8 * chains as u64));
        Record::bytes(model, chains, measurements) + looks + self.correlation_bytes()
    }

    /// Checks the settings, and says what the run will cost.
    pub fn forecast(&self, hardware: &Hardware) -> Result<Forecast> {
        self.validate()?;
        let work = Workload { sweeps: self.sweeps(), measure_every: self.measure_every };
        let forecast = Forecast::new(&self.setup, hardware, work, self.record_bytes())?;
        let forecast = forecast.with_files(disk_bytes(&self.setup.model, self.configurations));
        forecast.with_copies((self.configurations > 0).into())
    }

    /// The first time after `sweeps` at which the run may stop. These times are fixed in advance,
    /// so that the result does not depend on the backend or on interruptions.
    pub(super) fn next_review(&self, sweeps: u64) -> u64 {
        self.next_regular_review(sweeps).min(self.last_sweep())
    }

    /// The same for a run without an end.
    pub(super) fn next_regular_review(&self, sweeps: u64) -> u64 {
        let skipped = self.burn_in.unwrap_or(0) / self.measure_every;
        let counts = std::iter::successors(Some(128u64), |count| count.checked_add(count / 5));
        let mut times =
            counts.map(|count| count.saturating_add(skipped).saturating_mul(self.measure_every));
        times.find(|&time| time > sweeps).unwrap_or(u64::MAX)
    }
}
