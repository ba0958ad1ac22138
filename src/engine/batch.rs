//! The contract of a backend: advance some sweeps, return measurements, exchange spins.

use std::ops::Range;

use super::gpu::Resident;
use super::{Survey, VectorLevel, Window, colours};
use crate::Result;
use crate::model::{Conditions, Dynamics, Measurement, Update};

/// The chains of one model on one backend.
pub(crate) trait Engine: Send + Sync {
    /// Runs the batch on every chain and returns each chain's measurements.
    fn advance(&mut self, batch: &Batch) -> Result<Vec<Vec<Measurement>>>;

    /// Measures each chain as it is. For the checkerboard kernels that is a sweep without flips.
    fn measure(&mut self, conditions: Conditions) -> Result<Vec<Measurement>> {
        let stages = vec![Stage { conditions, update: Update::idle() }];
        Ok(self.advance(&Batch { sweeps: 0..1, measure_every: 1, stages })?.concat())
    }

    /// Itself, if it can share its dispatches with others.
    fn as_resident(&mut self) -> Option<&mut Resident> {
        None
    }

    /// What the chains have learned so far, which a checkpoint must keep beside their spins.
    fn learned(&mut self) -> Vec<&mut u64> {
        Vec::new()
    }

    /// Copies out the packed words from `first` on. See [`crate::model::Shape`].
    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()>;

    /// The reverse of [`Self::read`].
    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()>;

    /// The counts that `survey` asks for. Backends with packed spins count in place.
    fn unlike_pairs(&mut self, survey: &Survey, chains: usize) -> Result<Vec<u64>> {
        let (mut counts, mut words) = (vec![0; survey.counts()], vec![0; survey.shape.words()]);
        for chain in 0..chains {
            self.read(chain, 0, &mut words)?;
            let split = words
                .iter()
                .zip(survey.shape.walk(0))
                .map(|(&word, (parity, _))| colours::split(word, parity));
            let (even, odd): (Vec<_>, Vec<_>) = split.map(|[even, odd]| (even, odd)).unzip();
            survey.count(VectorLevel::best(), chain, [&even, &odd], &mut counts);
        }
        Ok(counts)
    }

    /// The up spins of chain 0 in each block of `window`, if there is a quicker way than reading.
    fn block_sums(&mut self, _window: &Window) -> Result<Option<Vec<u32>>> {
        Ok(None)
    }
}

/// What holds during one sweep.
pub(crate) struct Stage {
    pub conditions: Conditions,
    /// Idle unless the dynamics updates single spins.
    pub update: Update,
}

impl Stage {
    pub(crate) fn new(dynamics: Dynamics, coupling: f64, conditions: Conditions) -> Self {
        let table = |(rule, _)| Update::new(rule, coupling, conditions);
        Self { conditions, update: dynamics.single_spin().map_or_else(Update::idle, table) }
    }
}

/// Consecutive sweeps, numbered from 0, that a backend runs without coming back.
pub(crate) struct Batch {
    pub sweeps: Range<u64>,
    pub measure_every: u64,
    /// One a sweep; the last one holds for the remaining sweeps.
    pub stages: Vec<Stage>,
}

impl Batch {
    /// Where `sweep` stands in [`Self::stages`].
    pub(crate) fn stage_index(&self, sweep: u64) -> usize {
        ((sweep - self.sweeps.start) as usize).min(self.stages.len() - 1)
    }

    pub(crate) fn stage(&self, sweep: u64) -> &Stage {
        &self.stages[self.stage_index(sweep)]
    }

    /// The last sweep is always measured, so that the state reached is known.
    pub(crate) fn measures(&self, sweep: u64) -> bool {
        self.measure_every == 1
            || (sweep + 1).is_multiple_of(self.measure_every)
            || sweep + 1 == self.sweeps.end
    }
}
