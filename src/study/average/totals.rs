//! The outcomes of all stacks of one part, added up, and the verdict on each of its temperatures.

use super::course::Outcome;
use super::settings::Part;
use crate::engine::stack::Travel;
use crate::measure::ensemble::{Bins, Definitions, Pairs, Pool};
use crate::measure::{Correlations, Distributions, Withheld, shows_spread};
use crate::message::{ALGORITHM, ESS, MAX_SWEEPS, Message, SAMPLES, SWEEPS, message};
use crate::model::{Model, Randomness};
use crate::stats::{Measured, Moments};

/// A share of defects must be expected this often among all samples for their spread to show it.
const MIN_DEFECTS: f64 = 10.0;
/// So many systems tell whether a correlation varies among them.
const FIRST_VALUES: usize = 256;

/// One temperature of a part.
pub(super) struct Rung<'a> {
    pub definitions: Definitions<'a>,
    pub pool: Pool,
    /// The systems that have not mixed here.
    slow: usize,
    distribution: Vec<[f64; 2]>,
    /// The energy and the order parameter, [`Totals::draws`] times for one system after another.
    pairs: Vec<[f64; 2]>,
}

pub(super) struct Totals<'a> {
    pub part: &'a Part,
    pub rungs: Vec<Rung<'a>>,
    /// Those that were added for the free energy.
    pub added: Vec<Rung<'a>>,
    pub travel: Travel,
    /// Of the longest stack: its burn-in and all its sweeps.
    pub times: [u64; 2],
    pub measurements: f64,
    /// As many as the system with the fewest has, so that all weigh the same.
    draws: usize,
    /// The least sweeps between two configurations of a chain.
    pub spacing: Option<u64>,
    /// For each place in a row of G(r) and S(k): its moments over the systems, and its first values.
    rows: Vec<(Moments, Vec<f64>)>,
    /// Whether every stack has ended.
    pub is_complete: bool,
}

/// Whether the samples are too few to hold the rarer kind of bond or site often enough.
fn lacks_defects(model: &Model) -> bool {
    let kinds = [
        (Randomness::PmJ, model.bond_count()),
        (Randomness::BondDilution, model.bond_count()),
        (Randomness::SiteDilution, model.sites()),
    ];
    model.samples() > 1
        && kinds.into_iter().any(|(kind, count)| {
            let share = model.randomness(kind).min(1.0 - model.randomness(kind));
            share > 0.0 && share * (count as f64) * (model.samples() as f64) < MIN_DEFECTS
        })
}

impl<'a> Totals<'a> {
    pub(super) fn new(part: &'a Part, is_complete: bool) -> Self {
        let rung = |&rung: &usize| Rung {
            definitions: Definitions { setup: &part.setup, beta: part.ladder.betas[rung] },
            pool: Pool::default(),
            slow: 0,
            pairs: Vec::new(),
            distribution: vec![[0.0; 2]; Bins::new(part.setup.model.sites()).count()],
        };
        let mut rungs = Vec::from_iter(part.points.iter().map(rung));
        Self {
            part,
            added: rungs.split_off(part.asked().len()),
            rungs,
            travel: Travel::default(),
            times: [0; 2],
            measurements: 0.0,
            draws: Pairs::most(&part.setup.model),
            spacing: None,
            rows: Vec::new(),
            is_complete,
        }
    }

    pub(super) fn add(&mut self, outcome: &Outcome) {
        for lane in &outcome.yields {
            for (rung, own) in self.rungs.iter_mut().chain(&mut self.added).zip(lane) {
                rung.pool.add(&own.thermal);
                rung.slow += usize::from(!own.has_mixed);
            }
        }
        for (rung, distribution) in self.rungs.iter_mut().zip(&outcome.distributions) {
            let sums = rung.distribution.as_flattened_mut().iter_mut();
            sums.zip(distribution.as_flattened()).for_each(|(sum, own)| *sum += own);
        }
        self.add_draws(&outcome.draws);
        for harvest in outcome.harvest.iter().filter(|own| own.is_complete()) {
            self.spacing =
                Some(self.spacing.map_or(harvest.spacing, |own| own.min(harvest.spacing)));
            for row in &harvest.rows {
                self.rows.resize(row.len(), Default::default());
                for ((moments, first), &value) in self.rows.iter_mut().zip(row) {
                    *moments = *moments + Moments::repeated(value, 1.0);
                    first.extend((first.len() < FIRST_VALUES).then_some(value));
                }
            }
        }
        self.travel.add(&outcome.travel);
        self.times = self.times.max([outcome.times.start, outcome.times.end]);
        self.measurements += outcome.yields.len() as f64 * outcome.measurements as f64;
    }

    fn add_draws(&mut self, draws: &Pairs) {
        let (before, points) = (self.draws, self.rungs.len());
        self.draws = before.min(draws.count);
        for (point, Rung { pairs, .. }) in self.rungs.iter_mut().enumerate() {
            let Some(step) = before.checked_div(self.draws) else { return self.forget_draws() };
            if step > 1 {
                *pairs = pairs.iter().step_by(step).copied().collect();
            }
            for own in draws.taken.iter().skip(point).step_by(points) {
                pairs.extend(own.iter().step_by(draws.count / self.draws));
            }
        }
    }

    /// A checkpoint may lack those of some systems.
    fn forget_draws(&mut self) {
        self.rungs.iter_mut().for_each(|rung| rung.pairs.clear());
    }

    /// P(e) and P(m) at `rung`.
    pub(super) fn distributions(&self, rung: &Rung) -> Distributions {
        Distributions::of_systems(
            &self.part.setup,
            &rung.pairs,
            self.draws,
            self.verdict(rung).0.is_none(),
        )
    }

    /// G(r) and S(k) of a run, if they were measured.
    pub(super) fn correlations(&self) -> Vec<Correlations> {
        let Some(structure) = self.part.structure().filter(|_| !self.rows.is_empty()) else {
            return Vec::new();
        };
        let is_trusted = self.verdict(&self.rungs[0]).0.is_none();
        structure.curves(|place| {
            let (moments, first) = &self.rows[place];
            let error = (moments.sample_variance() / moments.count).sqrt();
            Measured::new(
                moments.mean,
                if is_trusted && shows_spread(first.clone()) { error } else { f64::NAN },
            )
        })
    }

    /// Why `rung` has no errors, if it has none, and the verdict in words.
    pub(super) fn verdict(&self, Rung { pool, slow, .. }: &Rung) -> (Option<Withheld>, Message) {
        let (model, systems) = (&self.part.setup.model, pool.systems);
        let kind = if model.samples() > 1 { "samples" } else { "repeats" };
        let other = match self.part.ladder.exchanges {
            true => "a smaller lattice".to_owned(),
            false => format!("`{ALGORITHM} tempering`"),
        };
        let unsettled = |why| (Some(Withheld::NotConverged), why);
        match () {
            () if !self.is_complete => unsettled(message!(
                "Not converged: some {kind} have not ended, and the quick ones alone would be biased."
            )),
            () if *slow > 0 => unsettled(message!(
                "Not converged: {slow} of {systems} {kind} are not in equilibrium. They stay in the averages, \
                 which would be biased without them. Allow more sweeps (`{SWEEPS}`, or in a study `{MAX_SWEEPS}`), or try {other}."
            )),
            () if pool.is_drifting() => unsettled(message!(
                "Not converged: the averages still drift with time, or depend on the start. Run longer (`{SWEEPS}`, `{ESS}`), or try {other}."
            )),
            () if pool.groups() == 0 || lacks_defects(model) => (
                Some(Withheld::FewSamples),
                message!(
                    "Not converged: {systems} samples are too few to show their own spread; raise `{SAMPLES}`."
                ),
            ),
            () => (None, message!("Converged: all {systems} {kind} are in equilibrium.")),
        }
    }

    /// P(q) at `rung`: the middle of each bin, and the density there.
    pub(super) fn distribution(&self, rung: &Rung) -> Vec<(f64, Measured)> {
        let (bins, count) = (Bins::new(self.part.setup.model.sites()), rung.pool.systems as f64);
        let is_trusted = self.verdict(rung).0.is_none();
        let density = |(bin, &[sum, squares]): (usize, &[f64; 2])| {
            let ([middle, width], mean) = (bins.extent(bin), sum / count);
            let error = ((squares / count - mean * mean).max(0.0) / (count - 1.0)).sqrt();
            // A bin that few systems have entered shows too little of its spread.
            let is_known = is_trusted && sum * sum >= 4.0 * squares && sum > 0.0;
            (middle, Measured::new(mean / width, if is_known { error / width } else { f64::NAN }))
        };
        rung.distribution.iter().enumerate().map(density).collect()
    }
}
