//! Anneals tours: one move, or the classic ones side by side.

use std::time::Instant;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::classic::Move;
use super::instance::{Metric, Rule};
use super::large_step::LargeStep;
use super::solution::shortest;
use super::start::{LEVELS, Preparation};
use super::{Attempt, Cities, ClassicChain, Solution};
use crate::anneal::{Annealed, Cooling, CoolingShape, Moment, Problem, cool};
use crate::error::{Result, require};
use crate::job::{Budget, Lead, Offer, Onlooker};
use crate::memory::require_memory;
use crate::message::{ANIMATE, CHAINS, COMPARE};
use crate::rng::{Purpose, Stream};

/// The linear ranges of β that are compared, for cities in the unit square.
const COMPARED: [[f64; 2]; 3] = [[1.0, 10.0], [0.1, 50.0], [0.01, 100.0]];
/// Points of the history between two frames of a film.
const FRAME_EVERY: usize = 4;
const MAX_FILMED_CITIES: usize = 100_000;

/// How a tour is sought.
#[derive(Clone, Debug)]
pub struct TspSettings {
    /// The move.
    pub kind: Move,
    /// Run each classic move under each range of β instead.
    pub compare: bool,
    /// The ranges of β. If empty, they follow from the costs. Only a comparison has several.
    pub betas: Vec<[f64; 2]>,
    /// By default geometric, and linear in a comparison.
    pub shape: Option<CoolingShape>,
    /// The steps are those of each chain, and a step of `Auto` is a kick with its descent. With no
    /// limit at all, the steps follow from the number of cities.
    pub budget: Budget,
    /// Independent chains, of which the best counts. By default 4, or under a time limit alone,
    /// one a thread.
    pub chains: Option<usize>,
    /// Keep the tours of one chain as it cools.
    pub animate: bool,
    /// The key of all random numbers.
    pub seed: u64,
}

impl TspSettings {
    /// The large-step chain, for a number of steps that follows from the cities.
    pub fn new(seed: u64) -> Self {
        Self {
            kind: Move::Auto,
            compare: false,
            betas: Vec::new(),
            shape: None,
            budget: Budget::default(),
            chains: None,
            animate: false,
            seed,
        }
    }

    /// Searches for a short tour.
    ///
    /// ```
    /// use isinglass::{Cities, Metric, TspSettings};
    ///
    /// let grid: Vec<_> = (0..9).map(|i| [f64::from(i % 3), f64::from(i / 3)]).collect();
    /// let cities = Cities::from_points(&grid, Metric::Euclidean)?;
    /// assert!((TspSettings::new(1).solve(&cities)?.length - 9.41421).abs() < 1e-5);
    /// # Ok::<(), isinglass::Error>(())
    /// ```
    pub fn solve<'a>(&self, cities: &'a Cities) -> Result<Solution<'a>> {
        self.solve_beside(cities, &mut ())
    }

    pub(crate) fn solve_beside<'a>(
        &self,
        cities: &'a Cities,
        onlooker: &mut impl Onlooker<Solution<'a>>,
    ) -> Result<Solution<'a>> {
        let (started, lead) = (Instant::now(), Lead::new());
        let solution = |tour, attempts, interrupted: bool| Solution {
            seed: self.seed,
            compare: self.compare,
            seconds: started.elapsed().as_secs_f64(),
            interrupted,
            finished: !interrupted,
            attempts,
            ..Solution::of(cities, tour)
        };
        let attempts = onlooker.beside(
            || lead.take().map(|tour| solution(tour, Vec::new(), true)),
            || self.search(cities, LEVELS, &|length, tour| lead.offer(length, tour)),
        )?;
        Ok(solution(shortest(&attempts).to_vec(), attempts, self.budget.is_stopped()))
    }

    pub(super) fn chain_count(&self) -> usize {
        let by_time = self.budget.steps.is_none() && self.budget.time.is_some();
        self.chains.unwrap_or(if by_time { rayon::current_num_threads() } else { 4 })
    }

    /// Runs the chains, after up to `levels` searches among groups of cities. `offer` is shown
    /// the best tours along the way.
    pub(super) fn search(
        &self,
        cities: &Cities,
        levels: usize,
        offer: Offer<Vec<usize>>,
    ) -> Result<Vec<Attempt>> {
        let (started, count, large_step) =
            (Instant::now(), cities.count, self.kind == Move::Auto && !self.compare);
        let mut budget = self.budget.clone();
        let usual_steps = if large_step {
            (20 * count).clamp(2000, 50_000)
        } else {
            (100 * count * count).clamp(100_000, 10_000_000)
        };
        budget.steps = budget.steps.or(budget.time.is_none().then_some(usual_steps as u64));
        budget.validate()?;
        let chains = self.chain_count();
        require!((1..=4096).contains(&chains), "`{CHAINS}` must be from 1 to 4096");
        require!(self.compare || self.betas.len() <= 1, "several ranges of β need `{COMPARE}`");
        require!(
            !self.animate || !cities.points.is_empty() && count <= MAX_FILMED_CITIES,
            "`{ANIMATE}` needs coordinates, and at most {MAX_FILMED_CITIES} cities"
        );
        require_memory(count as u64 * (450 + 40 * chains as u64))?;
        let start = (large_step || !cities.fixed.is_empty())
            .then(|| {
                Preparation { settings: self, cities, started, offer }.start(large_step, levels)
            })
            .transpose()?;
        let typical_leg = start.as_ref().filter(|_| large_step).map(|start| start.typical_leg);
        let plans = self.plans(cities, typical_leg, chains, &budget)?;
        budget.time = budget.time.map(|time| time.saturating_sub(started.elapsed()));
        let searching = Instant::now();
        let attempt = |(index, &(kind, beta)): (usize, &(Move, Cooling))| {
            let (timer, mut generator) = (
                budget.share(plans.len(), searching),
                Stream::new(self.seed, index, 0, Purpose::Serial).generator(),
            );
            let mut order: Vec<usize> =
                start.as_ref().map_or_else(|| (0..count).collect(), |start| start.tour.clone());
            if start.is_none() {
                order.shuffle(&mut generator);
            }
            let (mut film, mut looks) = (Vec::new(), 0);
            let mut shoot = |state: &dyn Fn() -> Vec<usize>| {
                film.extend(
                    (self.animate
                        && (index == 0 || self.compare && index + 1 == plans.len())
                        && looks % FRAME_EVERY == 0)
                        .then(state),
                );
                looks += 1;
            };
            let candidates = start.as_ref().and_then(|start| start.candidates.as_ref());
            let Annealed { best: tour, end, history } = match (kind, candidates) {
                (Move::Auto, Some(candidates)) => cool(
                    &mut LargeStep::new(cities, candidates, &order, true),
                    beta,
                    timer,
                    generator,
                    |now| shoot(&|| now.state()),
                    offering(offer),
                ),
                (Move::Auto, None) => {
                    let cost = cities.length(&order);
                    let end = Moment { steps: 0, seconds: 0.0, cost, best: cost };
                    shoot(&|| order.clone());
                    Annealed { best: order, end, history: vec![end] }
                }
                _ => cool(
                    &mut ClassicChain::new(cities, kind, order)?,
                    beta,
                    timer,
                    generator,
                    |now| shoot(&|| now.state()),
                    offering(offer),
                ),
            };
            offer(end.best, &|| tour.clone());
            film.extend((!film.is_empty()).then(|| tour.clone()));
            Ok(Attempt {
                kind,
                beta,
                length: cities.length(&tour),
                steps: end.steps,
                seconds: end.seconds,
                tour,
                history,
                film,
            })
        };
        plans.par_iter().enumerate().with_max_len(1).map(attempt).collect()
    }

    /// The move and the schedule of each chain.
    fn plans(
        &self,
        cities: &Cities,
        typical_leg: Option<f64>,
        chains: usize,
        budget: &Budget,
    ) -> Result<Vec<(Move, Cooling)>> {
        let count = cities.count as f64;
        let ranges = match typical_leg {
            _ if !self.betas.is_empty() => self.betas.clone(),
            Some(leg) => {
                // Heat pays only where there are enough kicks to cool down again.
                let in_time = budget.time.map_or(f64::INFINITY, |time| time.as_secs_f64() * 3e4);
                let kicks = budget.steps.map_or(in_time, |steps| in_time.min(steps as f64));
                let heat = (kicks / count / 60.0).clamp(0.01, 0.6) * positive(leg);
                vec![[1.0 / heat, 10.0 / heat]]
            }
            None if self.compare => {
                COMPARED.map(|range| range.map(|beta| beta / scale(cities))).to_vec()
            }
            None => vec![[2.0, 40.0 * count.sqrt()].map(|beta| beta / scale(cities))],
        };
        let shape = self.shape.unwrap_or(if self.compare {
            CoolingShape::Linear
        } else {
            CoolingShape::Geometric
        });
        let coolings: Vec<_> =
            ranges.into_iter().map(|[from, to]| Cooling { from, to, shape }).collect();
        coolings.iter().try_for_each(Cooling::validate)?;
        let classic = [Move::Swap, Move::Adjacent, Move::Reverse];
        let moves = if self.compare {
            classic[..2 + usize::from(cities.symmetric)].to_vec()
        } else {
            vec![self.kind; chains]
        };
        Ok(moves
            .into_iter()
            .flat_map(|kind| coolings.iter().map(move |&cooling| (kind, cooling)))
            .collect())
    }
}

fn offering<P: Problem<State = Vec<usize>>>(
    offer: Offer<Vec<usize>>,
) -> impl Fn(f64, Option<&Vec<usize>>, &P) {
    move |length, best, now| offer(length, &|| best.cloned().unwrap_or_else(|| now.state()))
}

fn positive(scale: f64) -> f64 {
    if scale.abs() > 1e-100 { scale.abs() } else { 1.0 }
}

/// How much a typical pair of these cities costs, against a pair in the unit square.
fn scale(cities: &Cities) -> f64 {
    let in_unit_square = match cities.rule {
        _ if cities.unit_square => return 1.0,
        Rule::Plain(Metric::Squared) => 1.0 / 3.0,
        Rule::Plain(Metric::Manhattan) | Rule::Manhattan => 2.0 / 3.0,
        _ => 0.521_405,
    };
    let sample = || (0..cities.count).step_by(cities.count.div_ceil(200));
    let costs: Vec<f64> = sample()
        .flat_map(|a| sample().filter(move |&b| a != b).map(move |b| cities.cost(a, b).abs()))
        .collect();
    positive(costs.iter().sum::<f64>() / costs.len().max(1) as f64 / in_unit_square)
}
