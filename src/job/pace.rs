//! Chooses how many sweeps to run before looking up. No result depends on it.

use std::time::{Duration, Instant};

/// Measurements that a batch may hold in memory.
const MAX_MEASUREMENTS: u64 = 1 << 17;

#[derive(Default)]
pub(crate) struct Pace {
    /// The sweeps and the seconds of the last batch.
    last: Option<(u64, f64)>,
}

impl Pace {
    /// About as many sweeps as take `duration`.
    pub(crate) fn sweeps(&self, duration: Duration, chains: usize, measure_every: u64) -> u64 {
        let Some((sweeps, seconds)) = self.last else { return 1 };
        let fitting = (sweeps as f64 * duration.as_secs_f64() / seconds) as u64;
        let held = (MAX_MEASUREMENTS / chains as u64).saturating_mul(measure_every);
        fitting.min(held).min(sweeps.saturating_mul(16)).max(1)
    }

    /// Learns from a batch that has just ended, and returns its seconds.
    pub(crate) fn note(&mut self, sweeps: u64, started: Instant) -> f64 {
        self.last.insert((sweeps, started.elapsed().as_secs_f64())).1
    }
}
