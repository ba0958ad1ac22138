//! How well the replicas of parallel tempering have travelled through their temperatures.

use serde::{Deserialize, Serialize};

use super::ladder::Ladder;
use super::state::State;
use crate::model::temperature_of;

/// The round trips that a replica must have made before its chain counts as mixed.
pub(crate) const ROUND_TRIPS: f64 = 2.0;

/// A ladder with the stacks on it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ladders {
    pub ladder: Ladder,
    pub states: Vec<State>,
}

/// The ladder of parallel tempering, and how well it has worked.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tempering {
    /// The temperatures, the coldest first. `None` stands for β = 0.
    pub temperatures: Vec<Option<f64>>,
    /// The share of the exchanges between each and the next that were accepted.
    pub exchange_rates: Vec<f64>,
    /// The journeys of a replica from the hottest to the coldest: the mean over all ladders.
    pub round_trips: f64,
    /// The same on the ladder, or in the sample, with the fewest.
    pub fewest_round_trips: f64,
    /// Whether Houdayer's moves were made too.
    pub houdayer: bool,
}

/// Adds up the exchanges and the round trips of several stacks.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Travel {
    /// For each rung, the accepted exchanges with the next.
    exchanged: Vec<u64>,
    /// The sweeps of all chains of all lanes.
    sweeps: f64,
    /// For each lane, the round trips of one replica.
    pub trips: Vec<f64>,
}

impl Travel {
    /// What `state` has counted in `lanes` lanes during `sweeps` sweeps.
    pub(crate) fn of(ladder: &Ladder, state: &State, lanes: usize, sweeps: u64) -> Self {
        let at = |rung| state.exchanged[rung..ladder.copies()].iter().step_by(ladder.rungs()).sum();
        Self {
            exchanged: (0..ladder.rungs() - 1).map(at).collect(),
            sweeps: sweeps as f64 * (lanes * ladder.chains) as f64,
            trips: state.trips[..lanes]
                .iter()
                .map(|&trips| trips as f64 / ladder.copies() as f64)
                .collect(),
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.exchanged.resize(other.exchanged.len(), 0);
        self.exchanged.iter_mut().zip(&other.exchanged).for_each(|(own, other)| *own += other);
        self.sweeps += other.sweeps;
        self.trips.extend(&other.trips);
    }

    /// `None` without exchanges, or before the first sweep.
    pub(crate) fn report(&self, ladder: &Ladder) -> Option<Tempering> {
        (ladder.exchanges && self.sweeps > 0.0).then(|| Tempering {
            temperatures: ladder
                .betas
                .iter()
                .map(|&beta| (beta > 0.0).then(|| temperature_of(beta)))
                .collect(),
            // A pair of rungs is tried after every second sweep.
            exchange_rates: self
                .exchanged
                .iter()
                .map(|&count| (2.0 * count as f64 / self.sweeps).min(1.0))
                .collect(),
            round_trips: self.trips.iter().sum::<f64>() / self.trips.len() as f64,
            fewest_round_trips: self.trips.iter().copied().fold(f64::MAX, f64::min),
            houdayer: ladder.houdayer,
        })
    }
}
