//! From the records of the chains to burn-in, diagnostics and the verdict.

use std::cell::OnceCell;

use super::hidden::Excursion;
use super::record::{Averages, CHANNELS, Channel, Record};
use super::{Observable, RunSettings, Verdict, Withheld};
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
/// Standard errors by which the magnetisation may oppose the field by chance.
const AGAINST_FIELD: f64 = 3.0;

pub(crate) struct Analysis<'a> {
    pub settings: &'a RunSettings,
    records: &'a [Record],
    /// The blocks dropped as burn-in.
    first: usize,
    /// Whether the measurements are known to be independent.
    pub independent: bool,
    /// What the last search for hidden states found, if there has been one.
    pub scouted: Option<&'a [Excursion]>,
    averages: OnceCell<Averages>,
    samples: OnceCell<Vec<Averages>>,
    errors: [OnceCell<Option<f64>>; CHANNELS],
    r_hats: [OnceCell<Option<f64>>; CHANNELS],
}

impl<'a> Analysis<'a> {
    pub(super) fn new(settings: &'a RunSettings, records: &'a [Record]) -> Self {
        let records = Record::pools(records);
        let dropping = |first| Self {
            settings,
            records,
            first,
            independent: false,
            scouted: None,
            averages: OnceCell::new(),
            samples: OnceCell::new(),
            errors: Default::default(),
            r_hats: Default::default(),
        };
        let blocks = &records[0].blocks[0];
        let half = blocks.count() / 2;
        let whole = dropping(settings.warm_up_blocks(blocks.length()).min(half));
        if settings.burn_in.is_some() {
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

    pub(super) fn independent(self) -> Self {
        Self { independent: true, ..self }
    }

    pub(super) fn with_scouted(self, scouted: Option<&'a [Excursion]>) -> Self {
        Self { scouted, ..self }
    }

    /// The channels that decide convergence.
    fn key_channels(&self) -> Vec<Channel> {
        let (setup, model) = (&self.settings.setup, &self.settings.setup.model);
        // A frustrated model has valleys that no start foresees. Chains that cannot even reach
        // their mirror images may have missed those too.
        let rugged = model.is_frustrated() && setup.dynamics.algorithm().is_single_spin();
        let [signed, modulus, _] = Channel::order(model);
        [Channel::Energy, modulus]
            .into_iter()
            .chain((!setup.is_symmetric() || rugged).then_some(signed))
            .collect()
    }

    fn chains(&self, channel: Channel) -> Vec<&'a Blocks> {
        self.records.iter().map(|record| &record.blocks[channel as usize]).collect()
    }

    pub(super) fn block_means(&self, channel: Channel) -> Vec<Vec<f64>> {
        self.chains(channel).iter().map(|blocks| blocks.means(self.first)).collect()
    }

    /// The sweeps of each chain that the estimates leave out.
    pub(super) fn burn_in(&self) -> u64 {
        let found =
            self.first as u64 * self.records[0].blocks[0].length() * self.settings.measure_every;
        self.settings.burn_in.unwrap_or(0) + found
    }

    pub(super) fn moments(&self, channel: Channel) -> Moments {
        self.averages()[channel as usize]
    }

    pub(super) fn averages(&self) -> &Averages {
        let pooled = |channel: usize| {
            let chains = self.records.iter().filter_map(|record| record.blocks.get(channel));
            chains.map(|blocks| blocks.since(self.first)).sum()
        };
        self.averages.get_or_init(|| std::array::from_fn(pooled))
    }

    /// The standard error of the mean, if the channel varies. Blocking does not change it.
    pub(super) fn error(&self, channel: Channel) -> Option<f64> {
        *self.errors[channel as usize].get_or_init(|| {
            if self.independent {
                let all = self.moments(channel);
                return (all.squares > 0.0).then(|| (all.sample_variance() / all.count).sqrt());
            }
            let means = self.block_means(channel);
            let spread: Moments = means.iter().map(|means| Moments::of(means)).sum();
            Some((spread.sample_variance() / effective_sample_size(&means)?).sqrt())
        })
    }

    pub(super) fn ess(&self, channel: Channel) -> Option<f64> {
        Some(self.moments(channel).sample_variance() / self.error(channel)?.powi(2))
    }

    /// In measurements.
    pub(super) fn tau_int(&self, channel: Channel) -> Option<f64> {
        Some(self.moments(channel).count / (2.0 * self.ess(channel)?))
    }

    pub(super) fn r_hat(&self, channel: Channel) -> Option<f64> {
        *self.r_hats[channel as usize]
            .get_or_init(|| r_hat(&self.block_means(channel)).filter(|_| !self.independent))
    }

    pub(super) fn is_constant(&self, channel: Channel) -> bool {
        self.moments(channel).is_constant()
    }

    pub(super) fn passes(&self, channel: Channel) -> bool {
        self.independent
            || self.is_constant(channel)
            || self.ess(channel).is_some_and(|ess| ess >= MIN_ESS)
                && self.r_hat(channel).is_some_and(|r_hat| r_hat < MAX_R_HAT)
    }

    /// The smallest ESS among the key channels that vary, or 0 if none does.
    pub(super) fn least_ess(&self) -> f64 {
        let varying = self.key_channels().into_iter().filter(|&channel| !self.is_constant(channel));
        varying
            .map(|channel| self.ess(channel).unwrap_or(0.0).min(self.moments(channel).count))
            .reduce(f64::min)
            .unwrap_or(0.0)
    }

    /// For each of some long stretches of the chains, the averages without it.
    pub(super) fn jackknife_samples(&self) -> &[Averages] {
        self.samples.get_or_init(|| self.without_each_stretch())
    }

    fn without_each_stretch(&self) -> Vec<Averages> {
        let kept = self.records[0].blocks[0].count() - self.first;
        let total = kept * self.records.len();
        let samples = if self.independent { 1.0 } else { GROUP_SAMPLES };
        let groups = ((self.least_ess() / samples) as usize).clamp(16, 256).min(total);
        if groups < 2 {
            return Vec::new();
        }
        let group = |group: usize| {
            let blocks = total * group / groups..total * (group + 1) / groups;
            std::array::from_fn(|channel| {
                let block = |i: usize| {
                    Some(self.records[i / kept].blocks.get(channel)?.block(self.first + i % kept))
                };
                blocks.clone().filter_map(block).sum()
            })
        };
        let groups: Vec<Averages> = (0..groups).map(group).collect();
        leave_one_out(&groups, |a, b| std::array::from_fn(|channel| a[channel] + b[channel]))
    }

    /// Whether no chain has changed its energy or its order since the burn-in.
    pub(super) fn is_frozen(&self) -> bool {
        self.key_channels().into_iter().flat_map(|channel| self.chains(channel)).all(|blocks| {
            (blocks.count() - self.first) as u64 * blocks.length() >= FROZEN_MEASUREMENTS
                && blocks.is_still(self.first)
        })
    }

    pub(super) fn verdict(&self) -> Verdict {
        let (setup, key) = (&self.settings.setup, self.key_channels());
        let model = &setup.model;
        let against_field = -self.moments(Channel::Magnetization).mean * model.field.signum();
        let ferromagnet_in_field = setup.can_oppose_field();
        let noise = || self.error(Channel::Magnetization).unwrap_or(0.0);
        let ess = self.least_ess();
        if self.first < self.settings.warm_up_blocks(self.records[0].blocks[0].length()) {
            return Verdict::TooShort { ess: 0.0 };
        } else if self.is_frozen() {
            // Textbook Metropolis can flip every spin in every sweep and never change the energy.
            let blinking =
                setup.dynamics.is_textbook_sweep() && self.moments(Channel::Acceptance).mean > 0.0;
            let agree = key.iter().all(|&channel| self.is_constant(channel));
            let tested = setup.chains > 1 && !setup.start.is_identical();
            return match () {
                () if ferromagnet_in_field && against_field > 0.0 => Verdict::Metastable,
                () if !(agree && tested && !blinking) => Verdict::Stuck,
                () if setup.has_brief_excitations() => self.unless_rare(Verdict::Frozen),
                () => Verdict::RareEvents,
            };
        }
        let r_hat = key.iter().filter_map(|&channel| self.r_hat(channel)).fold(1.0, f64::max);
        let trapped = |chain: Moments| {
            -chain.mean * model.field.signum() > AGAINST_FIELD * chain.sample_variance().sqrt()
        };
        if ferromagnet_in_field
            && self
                .chains(Channel::Magnetization)
                .iter()
                .any(|chain| trapped(chain.since(self.first)))
        {
            Verdict::Metastable
        } else if r_hat >= MAX_R_HAT {
            Verdict::Disagreeing { r_hat, ess }
        } else if ess < MIN_ESS {
            Verdict::TooShort { ess }
        } else if ferromagnet_in_field && against_field > AGAINST_FIELD * noise() {
            Verdict::Metastable
        } else {
            self.unless_rare(Verdict::Converged)
        }
    }

    /// `verdict`, if rare states leave the energy and the order parameter their errors.
    fn unless_rare(&self, verdict: Verdict) -> Verdict {
        let errors = self.errors();
        let key = [Observable::Energy, Observable::abs_order(&self.settings.setup.model)];
        match key.iter().find_map(|observable| errors.get(observable)?.err()) {
            None => verdict,
            Some(Withheld::HiddenStates) => Verdict::HiddenStates,
            Some(Withheld::Unchecked) => Verdict::Unchecked,
            Some(_) => Verdict::RareEvents,
        }
    }
}
