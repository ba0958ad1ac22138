//! All that a run remembers of its measurements, in bounded memory.

use std::collections::VecDeque;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::engine::Setup;
use crate::model::{Measurement, Model};
use crate::stats::{Blocks, Moments, Thinned};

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

/// The moments of every channel.
pub(super) type Averages = [Moments; CHANNELS];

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
    /// Every measurement after a fixed burn-in, by channel. Empty if another record pools them.
    pub blocks: Vec<Blocks>,
    pub series: Thinned<Measurement>,
    /// The newest measurements, which resolve short times once all else is coarse.
    pub recent: VecDeque<Measurement>,
    /// The state now, even between two regular measurements.
    pub last: Measurement,
}

impl Record {
    /// One for each chain. Many chains pool their statistics in the first few records, chain c in
    /// record c mod their number, so that the analysis and the checkpoint stay small.
    pub(crate) fn all(model: &Model, chains: usize) -> Vec<Self> {
        let pools = pools(chains);
        let record = |chain: usize| {
            let blocks =
                Blocks::pooling(block_capacity(pools), (chains - chain).div_ceil(pools) as u64);
            Self {
                blocks: vec![blocks; if chain < pools { channels(model) } else { 0 }],
                series: Thinned::new(series_capacity(chains)),
                recent: VecDeque::new(),
                last: Measurement::default(),
            }
        };
        (0..chains).map(record).collect()
    }

    /// The records that hold statistics.
    pub(crate) fn pools(records: &[Self]) -> &[Self] {
        &records[..records.partition_point(|record| !record.blocks.is_empty())]
    }

    /// The most memory that the records of all chains take for this many measurements each.
    pub(crate) fn bytes(model: &Model, chains: usize, measurements: u64) -> u64 {
        let (kept, pools) = (|capacity: usize| measurements.min(capacity as u64), pools(chains));
        let blocks = kept(block_capacity(pools)) * (16 * channels(model) as u64 + 40);
        pools as u64 * blocks + chains as u64 * (40 * kept(series_capacity(chains)) + 1024)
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

    /// Adds the first `regular` measurements of each chain to its series, and those from `first`
    /// on to the statistics too.
    pub(crate) fn absorb(
        records: &mut [Self],
        measured: &[Vec<Measurement>],
        (first, regular): (usize, usize),
        setup: &Setup,
    ) {
        let pools = Self::pools(records).len();
        records.par_iter_mut().zip(measured).enumerate().for_each(|(chain, (record, own))| {
            own[..regular].iter().for_each(|&measurement| record.series.push(measurement));
            record.last = own.last().copied().unwrap_or(record.last);
            for time in (first..regular).take_while(|_| chain < pools) {
                for member in measured[chain..].iter().step_by(pools) {
                    let values = channel_values(&member[time], setup);
                    record.blocks.iter_mut().zip(values).for_each(|(blocks, x)| blocks.push(x));
                }
                if record.recent.len() == block_capacity(pools) {
                    record.recent.pop_front();
                }
                record.recent.push_back(own[time]);
            }
        });
    }
}

/// Pools hold 16 chains or more, so that their sizes hardly differ. Their number is a multiple of
/// 4, so that opposite mixed starts do not cancel within one.
fn pools(chains: usize) -> usize {
    if chains <= 256 { chains } else { (chains / 64 * 4).min(256) }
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
