//! Draws configurations, and measures G(r) and S(k), once a stack has ended and knows its τ_int.

use serde::{Deserialize, Serialize};

use super::settings::{AverageSettings, Part};
use crate::engine::stack::Stack;
use crate::measure::Structure;
use crate::measure::ensemble::{JUDGED, Moment, Yield};
use crate::model::{Geometry, Model, OrderParameter};
use crate::rng::{MAX_SWEEPS, Purpose, Stream};
use crate::study::Label;
use crate::study::configurations::SPACING_TIMES;

/// The states of each chain that G(r) and S(k) are averaged over.
const CORRELATION_ROUNDS: usize = 32;

/// A configuration with the number of its point.
pub(super) type Picked = (usize, Label, Vec<u64>);

/// The sweeps of a stack after its last window. A *round* takes the state of every chain.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Harvest {
    /// A power of two, so that many stacks can go on side by side.
    pub spacing: u64,
    rounds: usize,
    done: usize,
    /// For each lane, the mean of its rows of G(r) and S(k).
    pub rows: Vec<Vec<f64>>,
}

impl Part {
    /// With the overlap as the order parameter, it measures the product of two chains.
    pub(super) fn structure(&self) -> Option<Structure> {
        let model = &self.setup.model;
        let order_parameter = if self.is_of_overlap() {
            Some(OrderParameter::Uniform)
        } else {
            model.order_parameter
        };
        Structure::new(&Model { order_parameter, ..model.clone() }, 1)
    }

    fn is_of_overlap(&self) -> bool {
        self.setup.model.order_parameter() == OrderParameter::Overlap
    }
}

impl Harvest {
    /// `None` if nothing is wanted of a stack with these `samples`, whose last window has these `yields` and this `end`.
    pub(super) fn new(
        settings: &AverageSettings,
        part: &Part,
        samples: &[usize],
        (yields, end): (&[Vec<Yield>], u64),
    ) -> Option<Self> {
        let of_first =
            settings.configurations.saturating_sub(samples[0]).div_ceil(settings.samples());
        let repeats = if settings.samples() == 1 { samples.len() } else { 1 };
        let rounds = of_first.div_ceil(repeats * part.ladder.chains);
        let rounds = rounds.max(if settings.correlations { CORRELATION_ROUNDS } else { 0 });
        let yields = || yields.iter().flatten();
        let times =
            yields().flat_map(|own| (0..JUDGED).map(|judged| own.thermal[Moment::Time(judged)]));
        let wanted = (SPACING_TIMES * times.fold(0.5, f64::max)) as u64;
        // Without equilibrium τ_int means little, and the rounds then take no longer than the stack did.
        let most = if yields().all(|own| own.has_mixed) {
            u64::MAX
        } else {
            end / rounds.max(1) as u64 / 2
        };
        let spacing = wanted.min(most).next_power_of_two();
        (rounds > 0).then_some(Self { spacing, rounds, done: 0, rows: Vec::new() })
    }

    /// The time of the next round of a stack that ended at `end`.
    pub(super) fn next_time(&self, end: u64) -> u64 {
        (self.done as u64 + 1).saturating_mul(self.spacing).saturating_add(end).min(MAX_SWEEPS - 1)
    }

    pub(super) fn is_complete(&self) -> bool {
        self.done == self.rounds
    }

    /// Takes one round, and returns its configurations.
    pub(super) fn take(
        &mut self,
        settings: &AverageSettings,
        part: &Part,
        stack: &Stack,
    ) -> Vec<Picked> {
        let (Part { setup, ladder, .. }, Stack { state, samples, .. }) = (part, stack);
        let (model, shape, mut picked) = (&setup.model, setup.model.shape(), Vec::new());
        let points = part.asked();
        let read = |lane: usize, chain: usize, rung: usize| {
            let mut words = vec![0; shape.words()];
            state.read(shape, [lane, chain * ladder.rungs() + rung], 0, &mut words);
            words
        };
        let structure =
            part.structure().filter(|_| settings.correlations && self.done < CORRELATION_ROUNDS);
        let repeats = if model.samples() == 1 { samples.len() } else { 1 };
        for (lane, &sample) in samples.iter().enumerate() {
            let number = |chain: usize| lane % repeats + repeats * chain;
            let rank = |chain: usize| self.done * repeats * ladder.chains + number(chain);
            let is_wanted =
                |&chain: &usize| rank(chain) * model.samples() + sample < settings.configurations;
            let own = model.sample(sample);
            let vacancies = own.vacancies();
            let fixed = is_wanted(&0).then(|| Model {
                geometry: Geometry::Graph(own.graph()),
                disorder: None,
                order_parameter: None,
                ..model.clone()
            });
            for (fixed, chain) in fixed
                .iter()
                .flat_map(|own| (0..ladder.chains).filter(is_wanted).map(move |chain| (own, chain)))
            {
                for (point, &rung) in points.iter().enumerate() {
                    let mut words = read(lane, chain, rung);
                    let spins = shape.spins(&words, &vacancies);
                    let total: i64 = spins.iter().map(|&spin| i64::from(spin)).sum();
                    let [energy, magnetization] =
                        [fixed.energy(&spins), total as f64].map(|sum| sum / spins.len() as f64);
                    let label = Label {
                        sample,
                        rank: rank(chain),
                        chain: number(chain),
                        sweep: state.sweeps,
                        energy,
                        magnetization,
                    };
                    picked.push((
                        point,
                        label.with_fair_sign(setup, state.seed() + rung as u64, &mut words),
                        words,
                    ));
                }
            }
            let Some(structure) = &structure else { continue };
            let states = if part.is_of_overlap() { ladder.chains / 2 } else { ladder.chains };
            let mut row = vec![0.0; structure.row_length()];
            for chain in 0..states {
                let mut words = read(lane, chain, points[0]);
                if part.is_of_overlap() {
                    let others =
                        read(lane, states + chain, points[0]).into_iter().zip(shape.walk(0));
                    words
                        .iter_mut()
                        .zip(others)
                        .for_each(|(word, (other, (_, sites)))| *word ^= other ^ sites);
                }
                words.iter_mut().zip(&vacancies).for_each(|(word, vacant)| *word &= !vacant);
                let coins = Stream::new(
                    state.seed(),
                    lane * states + chain,
                    state.sweeps,
                    Purpose::Disorder,
                );
                structure.add_state(&words, (&vacancies, coins), &mut row);
            }
            self.rows.resize(samples.len(), vec![0.0; row.len()]);
            let sums = self.rows[lane].iter_mut().zip(row);
            sums.for_each(|(sum, own)| *sum += own / (states * CORRELATION_ROUNDS) as f64);
        }
        self.done += 1;
        picked.sort_by_key(|own| (own.0, own.1.rank));
        picked
    }
}
