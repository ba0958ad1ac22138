//! The measurements of all systems of a stack in one window of time, and whether each has mixed in it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::distribution::Bins;
use super::pairs::Pairs;
use super::thermal::{JUDGED, Moment, Power, Thermal};
use crate::engine::stack::{Plan, Readings, Stack, Tally};
use crate::model::OrderParameter;
use crate::stats::Moments;

/// A window is cut into this many blocks, whose means show the autocorrelation time.
const BLOCKS: u64 = 16;
/// A system has mixed if the means of its blocks have at most this share of the variance of its
/// measurements, so that a block is 8 τ_int long. The means of its chains may have less still.
const BLOCK_SHARE: f64 = 1.0 / 4.0;
const CHAIN_SHARE: f64 = 1.0 / 12.0;

/// What is added up. The first three are judged.
#[derive(Clone, Copy)]
enum Channel {
    Energy,
    /// Without its sign if a symmetry makes that meaningless.
    JudgedOrder,
    SquaredOverlap,
    Wave,
    LinkOverlap,
    /// Each of these is followed by its modulus and its square.
    Magnetization,
    Order = 8,
}

/// One quantity of every lane and copy. Deviations from its first value are added, so that one that
/// never changes has no variance at all.
#[derive(Clone, Serialize, Deserialize)]
struct Series {
    origins: Vec<f64>,
    sums: Vec<f64>,
    squares: Vec<f64>,
    /// For single and for double blocks: the sums at the last end of one, and Σ (sum of a block)².
    blocks: Vec<[[f64; 2]; 2]>,
}

impl Series {
    #[inline(always)]
    fn add(&mut self, lane: usize, is_first: bool, values: &[f64], of: impl Fn(f64) -> f64) {
        let own = lane * values.len()..(lane + 1) * values.len();
        let origins = &mut self.origins[own.clone()];
        if is_first {
            origins.iter_mut().zip(values).for_each(|(origin, &value)| *origin = of(value));
        }
        let totals = self.sums[own.clone()].iter_mut().zip(&mut self.squares[own]);
        for ((sum, squares), (&value, origin)) in totals.zip(values.iter().zip(&*origins)) {
            let deviation = of(value) - origin;
            (*sum, *squares) = (*sum + deviation, *squares + deviation * deviation);
        }
    }
}

/// The spread of one quantity of one system at one temperature, over time and over its chains.
struct Spread {
    /// The means of the chains.
    chains: Moments,
    /// The mean variance within a chain: of measurements, of blocks and of double blocks.
    within: [f64; 3],
    /// The first half of the chains less the second.
    split: f64,
}

impl Spread {
    fn square(&self) -> f64 {
        self.within[0] + self.chains.variance() + self.chains.mean.powi(2)
    }

    /// ⟨x²⟩ less the product of the means of different chains, which has no bias.
    fn variance(&self) -> f64 {
        self.within[0] + self.between()
    }

    fn between(&self) -> f64 {
        if self.chains.count > 1.0 { self.chains.sample_variance() } else { 0.0 }
    }

    /// The variance of the means of single (1) or double (2) blocks, over that of the measurements.
    fn share(&self, blocks: u64) -> f64 {
        let cells = self.chains.count * (BLOCKS / blocks) as f64;
        let among = (self.within[blocks as usize] + self.chains.variance()) * cells / (cells - 1.0);
        if self.variance() > 0.0 { among / self.variance() } else { 0.0 }
    }
}

/// What a window says of one system at one temperature.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Yield {
    pub thermal: Thermal,
    pub has_mixed: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Window {
    /// It measures at the multiples of `every` after the first of these times, up to the second.
    pub times: Range<u64>,
    pub every: u64,
    pub count: u64,
    series: Vec<Series>,
    /// For each lane and rung, the counts of P(q).
    histograms: Vec<u32>,
    /// The two parts of the order parameter's longest wave, if that is counted.
    #[serde(default)]
    waves: Vec<Series>,
    /// Whether their means are subtracted.
    #[serde(default)]
    is_connected: bool,
    #[serde(default)]
    pub draws: Pairs,
}

impl Window {
    pub(crate) fn new(
        Plan { setup, ladder, wiring, .. }: &Plan,
        lanes: usize,
        (times, every): (Range<u64>, u64),
        points: &[usize],
    ) -> Self {
        let series = |channel: usize| {
            let is_paired = (Channel::SquaredOverlap as usize..=Channel::LinkOverlap as usize)
                .contains(&channel);
            let zeros = vec![0.0; lanes * if is_paired { ladder.pairs() } else { ladder.copies() }];
            let blocks = vec![Default::default(); if channel < JUDGED { zeros.len() } else { 0 }];
            Series { origins: zeros.clone(), sums: zeros.clone(), squares: zeros, blocks }
        };
        let is_uniform = setup.model.spatial_order() == OrderParameter::Uniform;
        let last = if is_uniform { Channel::Magnetization } else { Channel::Order };
        let histograms = vec![0; lanes * ladder.rungs() * Bins::new(wiring.sites).count()];
        let waves = if wiring.mode.is_some() { 2 } else { 0 };
        let measurements = times.end / every - times.start / every;
        Self {
            waves: vec![series(Channel::Magnetization as usize); waves],
            is_connected: setup.has_mean_order(),
            draws: Pairs::new(&setup.model, measurements, lanes, points),
            times,
            every,
            count: 0,
            series: (0..last as usize + 3).map(series).collect(),
            histograms,
        }
    }

    /// Whether it has the sizes of `other`.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let sizes =
            |own: &Series| [own.origins.len(), own.sums.len(), own.squares.len(), own.blocks.len()];
        self.histograms.len() == other.histograms.len()
            && self.series.iter().map(sizes).eq(other.series.iter().map(sizes))
            && (self.waves.is_empty()
                || self.waves.iter().map(sizes).eq(other.waves.iter().map(sizes)))
    }

    /// The measurements in a block.
    fn block(&self) -> u64 {
        (self.times.end / self.every - self.times.start / self.every) / BLOCKS
    }

    pub(crate) fn add(
        &mut self,
        plan: &Plan,
        readings: &mut Readings,
        stack: &Stack,
        tally: &Tally,
    ) {
        // The loops below gain from wide vectors, and give the same sums with any.
        fearless_simd::dispatch!(fearless_simd::Level::new(), _simd => self.add_lanes(plan, readings, stack, tally));
        self.count += 1;
        let (count, block) = (self.count, self.block());
        for level in
            (0..2).filter(|level| count <= BLOCKS * block && count.is_multiple_of(block << level))
        {
            for (&sum, blocks) in
                self.series.iter_mut().flat_map(|own| own.sums.iter().zip(&mut own.blocks))
            {
                let [before, squares] = blocks[level];
                blocks[level] = [sum, squares + (sum - before).powi(2)];
            }
        }
    }

    #[inline(always)]
    fn add_lanes(&mut self, plan: &Plan, readings: &mut Readings, stack: &Stack, tally: &Tally) {
        let (is_first, rungs, bins) =
            (self.count == 0, plan.ladder.rungs(), Bins::new(plan.wiring.sites));
        let (is_symmetric, is_unbiased) = (plan.setup.is_symmetric(), plan.setup.is_unbiased());
        let [energy, order, overlap, wave, link, signed @ ..] = &mut self.series[..] else {
            return;
        };
        for (lane, histograms) in self.histograms.chunks_mut(rungs * bins.count()).enumerate() {
            readings.take(plan, &stack.couplings, tally, lane);
            energy.add(lane, is_first, &readings.energy, |x| x);
            order.add(lane, is_first, &readings.order, |x| if is_symmetric { x.abs() } else { x });
            overlap.add(lane, is_first, &readings.overlap, |x| x * x);
            wave.add(lane, is_first, &readings.wave, |x| x);
            link.add(lane, is_first, &readings.link_overlap, |x| x);
            for ([own, modulus, square], values) in
                signed.as_chunks_mut().0.iter_mut().zip([&readings.magnetization, &readings.order])
            {
                own.add(lane, is_first, values, |x| x);
                modulus.add(lane, is_first, values, f64::abs);
                square.add(lane, is_first, values, |x| x * x);
            }
            for (series, values) in self.waves.iter_mut().zip(&readings.order_wave) {
                series.add(lane, is_first, values, |x| x);
            }
            self.draws.add(self.count, lane, &plan.ladder, readings);
            // Reversing one chain reverses q, so without a field every second measurement may count as −q.
            let sign = if is_unbiased && self.count % 2 == 1 { -1.0 } else { 1.0 };
            for overlaps in readings.overlap.chunks(rungs) {
                for (&overlap, histogram) in
                    overlaps.iter().zip(histograms.chunks_mut(bins.count()))
                {
                    histogram[bins.of(sign * overlap, self.count % 4 >= 2)] += 1;
                }
            }
        }
    }

    fn spread(
        &self,
        series: &Series,
        [lane, lanes]: [usize; 2],
        [rung, rungs]: [usize; 2],
    ) -> Spread {
        let count = self.count as f64;
        let copies = series.sums.len() / lanes;
        let (mut means, mut within) = (Vec::new(), [0.0; 3]);
        for at in (lane * copies + rung..(lane + 1) * copies).step_by(rungs) {
            means.push(series.origins[at] + series.sums[at] / count);
            within[0] += (series.squares[at] / count - (series.sums[at] / count).powi(2)).max(0.0);
            for (level, &[sum, squares]) in series.blocks.get(at).into_iter().flatten().enumerate()
            {
                let [size, blocks] =
                    [self.block().max(1) << level, BLOCKS >> level].map(|count| count as f64);
                within[1 + level] += (squares / blocks - (sum / blocks).powi(2)) / (size * size);
            }
        }
        let (first, second) = means.split_at(means.len() / 2);
        let split =
            if first.is_empty() { 0.0 } else { Moments::of(first).mean - Moments::of(second).mean };
        Spread {
            chains: Moments::of(&means),
            within: within.map(|sum| sum / means.len() as f64),
            split,
        }
    }

    /// The averages of `lane` of `lanes` at `rung` of `rungs`. To have mixed, it needs `ess`
    /// effective samples. `before` has its averages in the window before, if there was one.
    pub(crate) fn result(
        &self,
        lane: [usize; 2],
        rung: [usize; 2],
        ess: f64,
        before: Option<&Thermal>,
    ) -> Yield {
        let (spread, mut thermal) =
            (|channel: usize| self.spread(&self.series[channel], lane, rung), Thermal::default());
        let judged: [_; JUDGED] = [Channel::Energy, Channel::JudgedOrder, Channel::SquaredOverlap]
            .map(|own| spread(own as usize));
        let [energy, _, overlap] = &judged;
        (thermal[Moment::Energy], thermal[Moment::EnergyVariance]) =
            (energy.chains.mean, energy.variance());
        (thermal[Moment::SquaredOverlap], thermal[Moment::QuarticOverlap]) =
            (overlap.chains.mean, overlap.square());
        thermal[Moment::Wave] = spread(Channel::Wave as usize).chains.mean;
        let parts = self.waves.iter().map(|series| self.spread(series, lane, rung));
        let parts = parts.map(|own| if self.is_connected { own.variance() } else { own.square() });
        thermal[Moment::OrderWave] = parts.reduce(|a, b| a + b).unwrap_or(f64::NAN);
        thermal[Moment::LinkOverlap] = spread(Channel::LinkOverlap as usize).chains.mean;
        let kinds = [Moment::Magnetic, Moment::Ordered].into_iter();
        for (kind, first) in kinds.zip([Channel::Magnetization as usize, self.series.len() - 3]) {
            let [signed, modulus, square] = [0, 1, 2].map(|next| spread(first + next));
            (thermal[kind(Power::Signed)], thermal[kind(Power::Variance)]) =
                (signed.chains.mean, signed.variance());
            (thermal[kind(Power::Modulus)], thermal[kind(Power::ModulusVariance)]) =
                (modulus.chains.mean, modulus.variance());
            (thermal[kind(Power::Square)], thermal[kind(Power::Fourth)]) =
                (square.chains.mean, square.square());
        }
        let mut has_mixed = self.block() >= 2 && self.count >= BLOCKS * self.block();
        for (index, own) in judged.iter().enumerate() {
            let [single, double] = [1, 2].map(|blocks| {
                own.share(blocks) * (blocks * self.block() * self.every) as f64 / 2.0
            });
            // Blocks of length B give τ_int less a term in 1 / B, which this cancels.
            thermal[Moment::Time(index)] = 2.0 * double - single;
            thermal[Moment::Level(index)] = own.chains.mean;
            thermal[Moment::Drift(index)] =
                before.map_or(0.0, |before| own.chains.mean - before[Moment::Level(index)]);
            thermal[Moment::Split(index)] =
                if index < Channel::SquaredOverlap as usize { own.split } else { 0.0 };
            // States of equal energy may differ in the last digits.
            let is_constant = own.variance() <= 1e-24 * own.chains.mean.powi(2);
            let most = BLOCK_SHARE.min(own.chains.count * BLOCKS as f64 / ess);
            has_mixed &= is_constant
                || own.share(1) <= most && own.between() <= CHAIN_SHARE * own.variance();
        }
        Yield { thermal, has_mixed }
    }

    /// For each bin of P(q) at `rung` of `rungs`, the sums over the lanes of its probability and of the
    /// square of that.
    pub(crate) fn distribution(&self, bins: Bins, [rung, rungs]: [usize; 2]) -> Vec<[f64; 2]> {
        let mut sums = vec![[0.0; 2]; bins.count()];
        for histogram in self.histograms.chunks(bins.count()).skip(rung).step_by(rungs) {
            let total: f64 = histogram.iter().map(|&count| f64::from(count)).sum();
            for ([sum, squares], &count) in sums.iter_mut().zip(histogram) {
                let probability = f64::from(count) / total;
                (*sum, *squares) = (*sum + probability, *squares + probability * probability);
            }
        }
        sums
    }
}
