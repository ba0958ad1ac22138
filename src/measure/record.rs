//! All that a run remembers of its measurements, in bounded memory.

use std::collections::VecDeque;
use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::channels::{Channel, PerChannel};
use crate::engine::{Setup, VectorLevel};
use crate::model::{Measurement, Model};
use crate::stats::{Blocks, Moments, Thinned};

/// Rows of `series.csv`, over all chains.
const SERIES_ROWS: usize = 1 << 20;

/// The rows of a chain that are taken at a time, so that they stay in the cache. No record holds
/// fewer recent ones.
const CACHED_ROWS: usize = 128;

/// How many of the new measurements of a chain are of which kind, counted from the first.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    /// These belong to a fixed burn-in, and enter only the series.
    pub burning: usize,
    /// These lie at multiples of the interval. A later one only shows the state now.
    pub regular: usize,
    pub all: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    /// For each channel, block statistics of every measurement after a fixed burn-in. Empty if this
    /// chain's statistics are pooled in another record.
    pub blocks: Vec<(Channel, Blocks)>,
    pub series: Thinned<Measurement>,
    /// The newest measurements, unthinned. They resolve short times when the blocks and the thinned
    /// series have become too coarse.
    pub recent: VecDeque<Measurement>,
    /// The state now, even between two regular measurements.
    pub last: Measurement,
}

impl Record {
    /// Makes one record for each chain. With many chains, only the first p records hold statistics,
    /// and chain c adds to record c mod p. That keeps the analysis and the checkpoint small.
    pub(crate) fn all(model: &Model, chains: usize) -> Vec<Self> {
        let pools = pools(chains);
        let record = |chain: usize| {
            let blocks =
                Blocks::pooling(block_capacity(pools), (chains - chain).div_ceil(pools) as u64);
            let listed = Channel::of(model).filter(|_| chain < pools);
            Self {
                blocks: listed.map(|channel| (channel, blocks.clone())).collect(),
                series: Thinned::new(series_capacity(chains)),
                recent: VecDeque::new(),
                last: Measurement::default(),
            }
        };
        (0..chains).map(record).collect()
    }

    /// `None` if the channel is not measured.
    pub(crate) fn of(&self, channel: Channel) -> Option<&Blocks> {
        self.blocks.iter().find(|(listed, _)| *listed == channel).map(|(_, blocks)| blocks)
    }

    /// The energy's blocks. Those of every other channel have the same number and length.
    pub(crate) fn layout(&self) -> &Blocks {
        &self.blocks[0].1
    }

    /// The records that hold statistics.
    pub(crate) fn pools(records: &[Self]) -> &[Self] {
        &records[..records.partition_point(|record| !record.blocks.is_empty())]
    }

    /// A rough τ_int of the energy, in measurements, from the means of 16 batches in the later half of each
    /// chain. It is infinite if the energy has not changed there.
    pub(crate) fn rough_time(records: &[Self]) -> f64 {
        let (mut within, mut between) = (0.0, 0.0);
        for blocks in Self::pools(records).iter().map(Self::layout) {
            let size = blocks.count() / 32;
            let batch = |index: usize| -> Moments {
                let first = blocks.count() - (index + 1) * size;
                (first..first + size).map(|block| blocks.block(block)).sum()
            };
            let batches: [_; 16] = std::array::from_fn(batch);
            within += batches.iter().copied().sum::<Moments>().variance();
            between +=
                Moments::of(&batches.map(|own| own.mean)).sample_variance() * batches[0].count;
        }
        if within > 0.0 { between / (2.0 * within) } else { f64::INFINITY }
    }

    /// The most memory that the records of all chains take for this many measurements each.
    pub(crate) fn bytes(model: &Model, chains: usize, measurements: u64) -> u64 {
        let (kept, pools) = (|capacity: usize| measurements.min(capacity as u64), pools(chains));
        let blocks = kept(block_capacity(pools)) * (16 * Channel::of(model).count() as u64 + 40);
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

    /// Takes in the `rows` of each chain. `copy(chain, first, into)` gives those from `first` on.
    pub(crate) fn absorb(
        records: &mut [Self],
        rows: Rows,
        setup: &Setup,
        copy: impl Fn(usize, usize, &mut [Measurement]) + Sync,
    ) {
        let count = Self::pools(records).len();
        let mut pools = Vec::from_iter((0..count).map(|_| Vec::new()));
        records.iter_mut().enumerate().for_each(|member| pools[member.0 % count].push(member));
        pools.par_iter_mut().for_each_init(<(Vec<_>, Vec<_>)>::default, |(own, in_turn), members| {
            let size = members.len();
            for start in (0..rows.all).step_by(CACHED_ROWS) {
                let end = rows.all.min(start + CACHED_ROWS);
                let [burning, regular] = [rows.burning.min(rows.regular), rows.regular]
                    .map(|row| row.clamp(start, end) - start);
                own.resize(end - start, Measurement::default());
                in_turn.resize((regular - burning) * size, [0.0; _]);
                for (turn, (chain, record)) in members.iter_mut().enumerate() {
                    copy(*chain, start, own);
                    record.remember(own, burning..regular, block_capacity(count));
                    for (values, now) in in_turn.chunks_exact_mut(size).zip(&own[burning..]) {
                        values[turn] = Channel::values(now, setup);
                    }
                }
                let mut blocks = PerChannel::from_fn(|_| None);
                members[0].1.blocks.iter_mut().for_each(|(channel, own)| blocks[*channel] = Some(own));
                dispatch!(VectorLevel::best().0, _simd => Blocks::push_rows(blocks.into_array(), in_turn));
            }
        });
    }

    /// Keeps what is kept of this chain's `own` new measurements, of which the `counted` ones enter
    /// the statistics.
    fn remember(&mut self, own: &[Measurement], counted: Range<usize>, capacity: usize) {
        self.series.extend(&own[..counted.end]);
        self.last = own[own.len() - 1];
        if !self.blocks.is_empty() {
            self.recent.drain(..(self.recent.len() + counted.len()).saturating_sub(capacity));
            self.recent.extend(&own[counted]);
        }
    }
}

/// The number of records that hold statistics. Beyond 256 chains, each pools 16 chains or more, so
/// that the pools hardly differ in size. Their number is then a multiple of 4, the period of the
/// mixed start, so that chains with opposite starts never share a pool and cancel.
fn pools(chains: usize) -> usize {
    if chains <= 256 { chains } else { (chains / 64 * 4).min(256) }
}

fn block_capacity(chains: usize) -> usize {
    (65_536 / chains).clamp(256, 16_384)
}

fn series_capacity(chains: usize) -> usize {
    (SERIES_ROWS / chains).max(2)
}
