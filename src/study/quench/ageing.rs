//! Two-time correlations C(t, t_w) = Σ s(t) s(t_w) / N, from copies of the spins at the waiting times.

use serde::{Deserialize, Serialize};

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
    /// The packed spins of each chain at t_w.
    spins: Vec<Vec<u64>>,
}

impl Ageing {
    pub(super) fn new(waiting_time: u64) -> Self {
        Self { waiting_time, correlations: Vec::new(), spins: Vec::new() }
    }

    /// The first time after `time` at which it looks at the spins. The lag t − t_w is logarithmic
    /// while it is below t_w, and t itself throughout.
    pub(super) fn next_time(&self, time: u64) -> u64 {
        let Some(lag) = time.checked_sub(self.waiting_time) else { return self.waiting_time };
        let early = Some(next_time(lag, None)).filter(|&lag| lag < self.waiting_time);
        early.map_or(u64::MAX, |lag| self.waiting_time + lag).min(next_time(time, None))
    }

    /// Measures, if this is one of its times.
    pub(super) fn look(&mut self, simulation: &mut Simulation) -> Result<()> {
        let (time, chains) = (simulation.sweeps(), 0..simulation.setup().chains);
        if time == self.waiting_time {
            self.spins = chains.map(|chain| simulation.words(chain)).collect::<Result<_>>()?;
        } else if time < self.waiting_time || self.next_time(time - 1) != time {
            return Ok(());
        }
        let sites = simulation.setup().model.sites() as f64;
        let ones = |words: &mut dyn Iterator<Item = u64>| {
            words.map(|word| u64::from(word.count_ones())).sum::<u64>()
        };
        let of_chain = |(chain, earlier): (usize, &Vec<u64>)| {
            // A missing site is stored as a down spin at both times, and must count as 0.
            let (mut changed, missing) =
                (0, ones(&mut simulation.vacancies(chain).iter().copied()));
            simulation.stream(chain, |first, words| {
                changed +=
                    ones(&mut words.iter().zip(&earlier[first..]).map(|(now, then)| now ^ then));
                Ok(())
            })?;
            Ok((sites - (missing + 2 * changed) as f64) / sites)
        };
        let found = self.spins.iter().enumerate().map(of_chain).collect::<Result<Vec<_>>>()?;
        self.correlations.push((time, Measured::average(found)));
        Ok(())
    }
}
