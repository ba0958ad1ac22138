//! From the records of the chains to burn-in, averages and diagnostics.

use std::cell::OnceCell;

use super::channels::{Averages, Channel, PerChannel};
use super::formula::{Formula, Input};
use super::observables::{DEFINITIONS, Observable};
use super::record::Record;
use crate::engine::{Setup, WOLFF_WARM_UP};
use crate::model::Dynamics;
use crate::stats::{
    Blocks, MAX_R_HAT, MIN_ESS, Moments, effective_sample_size, leave_one_out, r_hat,
    transient_length,
};

/// An automatic burn-in lasts at least this many τ_int.
const BURN_IN_TIMES: f64 = 10.0;
/// Effective samples in a jackknife group, which makes it 50 τ_int long.
const GROUP_SAMPLES: f64 = 25.0;
/// Measurements of each chain that must be equal before it counts as frozen.
const FROZEN_MEASUREMENTS: u64 = 32;

/// The chains of a run, and how they are measured.
#[derive(Clone, Copy)]
pub(crate) struct Sampling<'a> {
    pub setup: &'a Setup,
    /// The sweeps that were left out of the records, or `None` if burn-in is to be found in them.
    pub burn_in: Option<u64>,
    pub measure_every: u64,
    /// Whether the measurements are known to be independent.
    pub independent: bool,
}

impl Sampling<'_> {
    /// The blocks of `length` measurements in which Wolff was still choosing its cluster count.
    fn warm_up_blocks(&self, length: u64) -> usize {
        let sweeps = if self.setup.dynamics == Dynamics::Wolff { WOLFF_WARM_UP } else { 0 };
        let measurements = (sweeps / self.measure_every)
            .saturating_sub(self.burn_in.unwrap_or(0) / self.measure_every);
        measurements.div_ceil(length) as usize
    }
}

pub(crate) struct Analysis<'a> {
    pub sampling: Sampling<'a>,
    records: &'a [Record],
    /// The blocks dropped as burn-in.
    first: usize,
    averages: OnceCell<Averages>,
    samples: OnceCell<Vec<Averages>>,
    errors: PerChannel<OnceCell<Option<f64>>>,
    r_hats: PerChannel<OnceCell<Option<f64>>>,
}

impl<'a> Analysis<'a> {
    pub(crate) fn new(sampling: Sampling<'a>, records: &'a [Record]) -> Self {
        let records = Record::pools(records);
        let dropping = |first| Self {
            sampling,
            records,
            first,
            averages: OnceCell::new(),
            samples: OnceCell::new(),
            errors: PerChannel::from_fn(|_| OnceCell::new()),
            r_hats: PerChannel::from_fn(|_| OnceCell::new()),
        };
        let blocks = records[0].layout();
        let half = blocks.count() / 2;
        let whole = dropping(sampling.warm_up_blocks(blocks.length()).min(half));
        if sampling.burn_in.is_some() {
            return whole;
        }
        // At the cut the transient has only just sunk into the noise; twice as far, it is gone.
        let transients = whole
            .key_channels()
            .into_iter()
            .map(|channel| transient_length(&whole.chains(channel)));
        let cut = dropping((2 * transients.max().unwrap_or(0)).clamp(whole.first, half));
        let times = cut.key_channels().into_iter().filter_map(|channel| cut.tau_int(channel));
        let settled =
            (BURN_IN_TIMES * times.fold(0.0, f64::max) / blocks.length() as f64).ceil() as usize;
        if settled.min(half) > cut.first { dropping(settled.min(half)) } else { cut }
    }

    /// The observables whose channels the records hold.
    pub(crate) fn formulas(&self) -> Vec<(Observable, Formula)> {
        let is_held = |input: &Input| self.records[0].of(input.channel).is_some();
        let formula =
            |&(observable, definition)| (observable, Formula::new(definition, self.sampling.setup));
        DEFINITIONS
            .iter()
            .map(formula)
            .filter(|(_, formula)| formula.inputs.iter().all(is_held))
            .collect()
    }

    /// Whether some of Wolff's warm-up is still among the measurements.
    pub(crate) fn is_warming_up(&self) -> bool {
        self.first < self.sampling.warm_up_blocks(self.records[0].layout().length())
    }

    /// The channels that decide convergence.
    pub(crate) fn key_channels(&self) -> Vec<Channel> {
        let (setup, model) = (self.sampling.setup, &self.sampling.setup.model);
        // A frustrated model has valleys that no start foresees. Chains that cannot even reach
        // their mirror images may have missed those too.
        let rugged = model.is_rugged() && setup.dynamics.algorithm().is_single_spin();
        [Channel::Energy, Channel::abs_order(model)]
            .into_iter()
            .chain((!setup.is_symmetric() || rugged).then_some(Channel::order(model)))
            .collect()
    }

    fn chains(&self, channel: Channel) -> Vec<&'a Blocks> {
        self.records.iter().filter_map(|record| record.of(channel)).collect()
    }

    /// The moments of each chain, or pool of chains, after the burn-in.
    pub(crate) fn of_each_chain(&self, channel: Channel) -> impl Iterator<Item = Moments> {
        self.chains(channel).into_iter().map(|blocks| blocks.since(self.first))
    }

    pub(crate) fn block_means(&self, channel: Channel) -> Vec<Vec<f64>> {
        self.chains(channel).iter().map(|blocks| blocks.means(self.first)).collect()
    }

    /// The sweeps of each chain that the estimates leave out.
    pub(crate) fn burn_in(&self) -> u64 {
        let found =
            self.first as u64 * self.records[0].layout().length() * self.sampling.measure_every;
        self.sampling.burn_in.unwrap_or(0) + found
    }

    pub(crate) fn moments(&self, channel: Channel) -> Moments {
        self.averages()[channel]
    }

    pub(crate) fn averages(&self) -> &Averages {
        self.averages.get_or_init(|| Averages::from_fn(|channel| self.of_each_chain(channel).sum()))
    }

    /// The standard error of the mean, if the channel varies. Blocking does not change it.
    pub(crate) fn error(&self, channel: Channel) -> Option<f64> {
        *self.errors[channel].get_or_init(|| {
            if self.sampling.independent {
                let all = self.moments(channel);
                return (all.squares > 0.0).then(|| (all.sample_variance() / all.count).sqrt());
            }
            let means = self.block_means(channel);
            let spread: Moments = means.iter().map(|means| Moments::of(means)).sum();
            Some((spread.sample_variance() / effective_sample_size(&means)?).sqrt())
        })
    }

    pub(crate) fn ess(&self, channel: Channel) -> Option<f64> {
        Some(self.moments(channel).sample_variance() / self.error(channel)?.powi(2))
    }

    /// In measurements.
    pub(crate) fn tau_int(&self, channel: Channel) -> Option<f64> {
        Some(self.moments(channel).count / (2.0 * self.ess(channel)?))
    }

    pub(crate) fn r_hat(&self, channel: Channel) -> Option<f64> {
        *self.r_hats[channel].get_or_init(|| {
            r_hat(&self.block_means(channel)).filter(|_| !self.sampling.independent)
        })
    }

    pub(crate) fn is_constant(&self, channel: Channel) -> bool {
        self.moments(channel).is_constant()
    }

    pub(crate) fn passes(&self, channel: Channel) -> bool {
        self.sampling.independent
            || self.is_constant(channel)
            || self.ess(channel).is_some_and(|ess| ess >= MIN_ESS)
                && self.r_hat(channel).is_some_and(|r_hat| r_hat < MAX_R_HAT)
    }

    /// The smallest ESS among the key channels that vary, or 0 if none does.
    pub(crate) fn least_ess(&self) -> f64 {
        let varying = self.key_channels().into_iter().filter(|&channel| !self.is_constant(channel));
        varying
            .map(|channel| self.ess(channel).unwrap_or(0.0).min(self.moments(channel).count))
            .reduce(f64::min)
            .unwrap_or(0.0)
    }

    /// For each of some long stretches of the chains, the averages without it.
    pub(crate) fn jackknife_samples(&self) -> &[Averages] {
        self.samples.get_or_init(|| self.without_each_stretch())
    }

    /// The stretch that holds the measurement of `chain` at `time`, which must be after the burn-in.
    pub(crate) fn stretch_of(&self, chain: usize, time: u64) -> Option<usize> {
        let (Sampling { burn_in, measure_every, .. }, blocks) =
            (self.sampling, self.records[0].layout());
        let (stretches, kept) = (self.jackknife_samples().len(), blocks.count() - self.first);
        let earlier = time / measure_every - burn_in.unwrap_or(0) / measure_every - 1;
        let block = ((earlier / blocks.length()) as usize - self.first).min(kept.checked_sub(1)?);
        let place = chain % self.records.len() * kept + block;
        Some(((place + 1) * stretches).checked_sub(1)? / (kept * self.records.len()))
    }

    fn without_each_stretch(&self) -> Vec<Averages> {
        let kept = self.records[0].layout().count() - self.first;
        let total = kept * self.records.len();
        let samples = if self.sampling.independent { 1.0 } else { GROUP_SAMPLES };
        let groups = ((self.least_ess() / samples) as usize).clamp(16, 256).min(total);
        if groups < 2 {
            return Vec::new();
        }
        let group = |group: usize| {
            let blocks = total * group / groups..total * (group + 1) / groups;
            Averages::from_fn(|channel| {
                let block = |i: usize| {
                    Some(self.records[i / kept].of(channel)?.block(self.first + i % kept))
                };
                blocks.clone().filter_map(block).sum()
            })
        };
        let groups: Vec<Averages> = (0..groups).map(group).collect();
        leave_one_out(&groups, Averages::pooled)
    }

    /// Whether no chain has changed its energy or its order since the burn-in.
    pub(crate) fn is_frozen(&self) -> bool {
        self.key_channels().into_iter().flat_map(|channel| self.chains(channel)).all(|blocks| {
            (blocks.count() - self.first) as u64 * blocks.length() >= FROZEN_MEASUREMENTS
                && blocks.is_still(self.first)
        })
    }
}
