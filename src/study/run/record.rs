//! All that a run remembers of its measurements, in bounded memory.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::engine::Setup;
use crate::model::{Measurement, Model};
use crate::stats::{Blocks, Thinned};

/// A quantity that is averaged. The variance of a square gives the fourth moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Energy,
    Acceptance,
    Duration,
    Magnetization,
    AbsMagnetization,
    SquaredMagnetization,
    /// 2 m w, where w is the Gibbs weight that the state with all spins reversed has in that
    /// pair of states. Its mean is 0 if the chains visit both as often as they should.
    Mirror,
    Staggered,
    AbsStaggered,
    SquaredStaggered,
}

pub(crate) const CHANNELS: usize = 10;

/// The values of all channels, in the order of [`Channel`].
pub(crate) fn channel_values(measurement: &Measurement, setup: &Setup) -> [f64; CHANNELS] {
    let (m, s) = (measurement.magnetization, measurement.staggered_magnetization);
    let Setup { model, protocol, .. } = setup;
    let mut mirror = 0.0;
    if setup.can_oppose_field() && m != 0.0 {
        mirror = 2.0 * m
            / (1.0 + libm::exp(2.0 * protocol.beta * model.field * m * model.sites() as f64));
    }
    [
        measurement.energy,
        measurement.acceptance,
        measurement.duration,
        m,
        m.abs(),
        m * m,
        mirror,
        s,
        s.abs(),
        s * s,
    ]
}

impl Channel {
    /// The order parameter, its modulus and its square.
    pub(crate) fn order(model: &Model) -> [Self; 3] {
        if model.is_staggered() {
            [Self::Staggered, Self::AbsStaggered, Self::SquaredStaggered]
        } else {
            [Self::Magnetization, Self::AbsMagnetization, Self::SquaredMagnetization]
        }
    }
}

/// Rows of `series.csv`, over all chains.
const SERIES_ROWS: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Every measurement after a fixed burn-in, by channel.
    pub blocks: Vec<Blocks>,
    pub series: Thinned<Measurement>,
    /// The newest measurements, which resolve short times once all else is coarse.
    pub recent: VecDeque<Measurement>,
    /// The state now, even between two regular measurements.
    pub last: Measurement,
}

impl Record {
    pub(crate) fn new(model: &Model, chains: usize) -> Self {
        Self {
            blocks: vec![Blocks::new(block_capacity(chains)); channels(model)],
            series: Thinned::new(series_capacity(chains)),
            recent: VecDeque::new(),
            last: Measurement::default(),
        }
    }

    /// The most memory that the records of all chains take for this many measurements each.
    pub(crate) fn bytes(model: &Model, chains: usize, measurements: u64) -> u64 {
        let kept = |capacity: usize| measurements.min(capacity as u64);
        let blocks = kept(block_capacity(chains)) * (16 * channels(model) as u64 + 40);
        chains as u64 * (blocks + 40 * kept(series_capacity(chains)) + 1024)
    }

    /// The thinned series with its times, ending with time `end`.
    pub(crate) fn rows(
        &self,
        measure_every: u64,
        end: u64,
    ) -> impl Iterator<Item = (u64, Measurement)> + '_ {
        let stride = self.series.stride() * measure_every;
        let kept =
            self.series.kept().iter().zip(1..).map(move |(&row, index)| (index * stride, row));
        kept.chain((!end.is_multiple_of(stride)).then_some((end, self.last)))
    }

    /// Adds a measurement to the series and, if it `counts`, to the statistics.
    pub(crate) fn push(&mut self, measurement: Measurement, counts: bool, setup: &Setup) {
        self.series.push(measurement);
        if counts {
            for (blocks, value) in self.blocks.iter_mut().zip(channel_values(&measurement, setup)) {
                blocks.push(value);
            }
            if self.recent.len() == block_capacity(setup.chains) {
                self.recent.pop_front();
            }
            self.recent.push_back(measurement);
        }
    }
}

fn channels(model: &Model) -> usize {
    if model.is_staggered() { CHANNELS } else { Channel::Mirror as usize + 1 }
}

fn block_capacity(chains: usize) -> usize {
    (65_536 / chains).clamp(256, 16_384)
}

fn series_capacity(chains: usize) -> usize {
    (SERIES_ROWS / chains).max(2)
}
