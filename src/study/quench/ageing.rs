//! Two-time correlations C(t, t_w) = Σ s(t) s(t_w) / N, from copies of the spins at the waiting times.

use serde::{Deserialize, Serialize};

use super::census::Census;
use super::settings::next_time;
use crate::Result;
use crate::engine::Simulation;
use crate::stats::Measured;

/// C(t, t_w) for one waiting time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ageing {
    /// t_w, in sweeps.
    pub waiting_time: u64,
    /// Each t from t_w on with the mean over the chains, which has an error if there are several.
    pub correlations: Vec<(u64, Measured)>,
    /// The number of the simulation's copy from t_w.
    copy: usize,
}

impl Ageing {
    pub(super) fn new(waiting_time: u64) -> Self {
        Self { waiting_time, correlations: Vec::new(), copy: 0 }
    }

    /// The first time after `time` at which it looks at the spins. The lag t − t_w is logarithmic
    /// while it is below t_w, and t itself throughout.
    pub(super) fn next_time(&self, time: u64) -> u64 {
        let Some(lag) = time.checked_sub(self.waiting_time) else { return self.waiting_time };
        let early = Some(next_time(lag, None)).filter(|&lag| lag < self.waiting_time);
        early.map_or(u64::MAX, |lag| self.waiting_time + lag).min(next_time(time, None))
    }

    /// Measures, if this is one of its times.
    pub(super) fn look(&mut self, simulation: &mut Simulation, census: &Census) -> Result<()> {
        let (time, sites) = (simulation.sweeps(), simulation.setup().model.sites() as f64);
        if time == self.waiting_time {
            self.copy = simulation.copies();
            simulation.keep_copy()?;
        } else if time < self.waiting_time || self.next_time(time - 1) != time {
            return Ok(());
        }
        let changed = simulation.count_changed(self.copy, &census.layers)?;
        let found = census.average(&changed, |changed, spins| (spins - 2.0 * changed) / sites);
        self.correlations.push((time, found));
        Ok(())
    }
}
