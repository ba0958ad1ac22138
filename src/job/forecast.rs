//! What a job will cost, before anything is allocated.

use std::time::Duration;

use serde::Serialize;

use super::Style;
use crate::Result;
use crate::engine::stack::{LANES, Ladder, Plan};
use crate::engine::{
    Backend, Hardware, Placement, Setup, Workload, goes_site_by_site, resolve, stack_trial, trial,
};
use crate::memory::{require_address_space, require_memory};

/// The memory, disk and time that a job is expected to take.
#[derive(Clone, Debug, Serialize)]
pub struct Forecast {
    /// Where it will run.
    #[serde(flatten)]
    pub placement: Placement,
    /// Spins and statistics, on the host and the device together.
    pub memory_bytes: u64,
    /// The most that its folder will hold, while one checkpoint replaces another.
    pub disk_bytes: u64,
    /// The sweeps of each chain, unless the job chooses its own length.
    pub sweeps: Option<u64>,
    #[serde(skip)]
    measure_every: u64,
    #[serde(skip)]
    setup: Setup,
    #[serde(skip)]
    pub(crate) hardware: Hardware,
    /// For an average: its ladder and its stacks. `setup` then has a chain for each of their systems.
    #[serde(skip)]
    stacks: Option<(Ladder, usize)>,
}

impl Forecast {
    pub(crate) fn new(
        setup: &Setup,
        hardware: &Hardware,
        work: Workload,
        record_bytes: u64,
    ) -> Result<Self> {
        let hardware = resolve(hardware, setup, work)?;
        let placement = hardware.place(setup)?;
        require_memory(placement.host_bytes().saturating_add(record_bytes))?;
        let packed = 8 * setup.model.shape().words() as u64;
        let figures = (1 << 20) + packed.min(64 << 20);
        Ok(Self {
            memory_bytes: placement.spin_bytes + placement.copy_bytes + record_bytes,
            disk_bytes: 2 * packed * setup.chains as u64 + 4 * record_bytes + figures,
            sweeps: work.sweeps,
            measure_every: work.measure_every,
            setup: setup.clone(),
            hardware,
            placement,
            stacks: None,
        })
    }

    /// For `count` stacks of `setup` on `ladder`, whose outcomes take `result_bytes` on the disk.
    pub(crate) fn of_stacks(
        setup: &Setup,
        (ladder, count): (&Ladder, usize),
        hardware: &Hardware,
        sweeps: Option<u64>,
        result_bytes: u64,
    ) -> Result<Self> {
        let ([shared, packed], systems) =
            (Plan::bytes(setup, ladder.width()), LANES * ladder.copies());
        // Site by site, each system has a byte a spin, and each sample a graph.
        let bytes = (systems * setup.model.sites() + LANES * 40 * setup.model.bond_count()) as u64;
        let each = packed
            + 1000 * systems as u64
            + if goes_site_by_site(setup.dynamics) { bytes } else { 0 };
        let memory = |flight: usize| {
            shared + each * count.min(flight.max(rayon::current_num_threads())) as u64
        };
        require_memory(memory(1))?;
        let (stacker, placement) = hardware.stacker(setup, ladder, count)?;
        let under_way = stacker.flight().max(rayon::current_num_threads()) * hardware.rank_count();
        Ok(Self {
            placement,
            memory_bytes: memory(stacker.flight()) + result_bytes.min(8 << 20),
            disk_bytes: 3 * result_bytes + 2 * memory(under_way) + (4 << 20),
            sweeps,
            measure_every: 1,
            setup: Setup { chains: count * systems, ..setup.clone() },
            hardware: hardware.clone(),
            stacks: Some((ladder.clone(), count)),
        })
    }

    /// The same for a job that keeps this many `copies` of its spins.
    pub(crate) fn with_copies(mut self, copies: usize) -> Result<Self> {
        let (model, chains, copies) = (&self.setup.model, self.setup.chains as u64, copies as u64);
        // No layout takes more than a byte a spin, or a word a site for a few chains.
        let added = copies * self.placement.spin_bytes.min(model.sites() as u64 * (chains + 4));
        self.placement.spin_bytes += added;
        self.memory_bytes += added;
        self.disk_bytes += 2 * copies * chains * 8 * model.shape().words() as u64;
        require_memory(self.placement.host_bytes()).map(|()| self)
    }

    /// The same with this many more `bytes` of main memory, which no checkpoint holds.
    pub(crate) fn with_workspace(mut self, bytes: u64) -> Result<Self> {
        self.memory_bytes += bytes;
        self.placement.copy_bytes += bytes;
        require_memory(self.placement.host_bytes()).map(|()| self)
    }

    /// The same with files of this many more `bytes`.
    pub(crate) fn with_files(self, bytes: u64) -> Self {
        Self { disk_bytes: self.disk_bytes.saturating_add(bytes), ..self }
    }

    /// Checks that the model can be drawn in `style`, and counts the files that it adds.
    pub(crate) fn with_pictures(mut self, style: &Style) -> Result<Self> {
        style.validate(&self.setup.model)?;
        self.disk_bytes += if style.npy { self.setup.model.sites() as u64 } else { 0 };
        Ok(self)
    }

    /// The same for a study of `points` points on so many `ranks`, of which this is the most costly.
    pub(crate) fn for_study(self, points: usize, ranks: usize) -> Self {
        let [running, everywhere] =
            [1, ranks].map(|ranks| points.min(ranks * self.placement.threads) as u64);
        let results = 200_000 * points as u64;
        Self {
            memory_bytes: running * self.memory_bytes + results,
            disk_bytes: everywhere * self.disk_bytes + 2 * results,
            sweeps: None,
            ..self
        }
    }

    /// Refuses a job beyond the limits of `ulimit`. Each point of a study may fit when those that
    /// run together do not.
    pub(crate) fn require_within_limits(&self) -> Result<()> {
        let on_host = self.placement.backend != Backend::Gpu;
        require_address_space(if on_host { self.memory_bytes } else { 0 })
    }

    /// Whether the job is large enough to be worth a word beforehand.
    pub(crate) fn is_large(&self) -> bool {
        let sites = self.setup.model.sites() as f64 * self.setup.chains as f64;
        sites >= 1e9 || sites * self.sweeps.unwrap_or(10_000) as f64 >= 3e10
    }

    /// The time for one sweep of all chains, from a short trial, in which a large job is shrunk.
    pub fn seconds_per_sweep(&self) -> Result<f64> {
        let hardware = Hardware { backend: self.placement.backend, ..self.hardware.clone() };
        let rate = match &self.stacks {
            None => trial(&self.setup, &hardware, self.measure_every, Duration::from_millis(200))?,
            Some((ladder, count)) => {
                let (stacker, _) = hardware.stacker(&self.setup, ladder, *count)?;
                stack_trial(&stacker, stacker.flight().max(self.placement.threads).min(*count))?
            }
        };
        Ok(self.setup.model.sites() as f64 * self.setup.chains as f64
            / rate
            / self.placement.ranks as f64
            / 1e9)
    }
}
