//! How a tour is sought, and the schedule of each chain.

use std::time::Duration;

use super::instance::Rule;
use super::{Cities, Metric, Move};
use crate::anneal::{Cooling, CoolingShape};
use crate::error::{Result, require};
use crate::job::Budget;
use crate::memory::require_memory;
use crate::message::{ANIMATE, CHAINS, COMPARE, STEPS};

/// The linear ranges of β that are compared, for cities in the unit square.
const COMPARED: [[f64; 2]; 3] = [[1.0, 10.0], [0.1, 50.0], [0.01, 100.0]];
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
    /// The steps are those of each chain, and a step of `Auto` is a kick with its descent. See
    /// [`Self::limits`] for what holds without any.
    pub budget: Budget,
    /// The longest that a search without a budget may take, 10 seconds by default.
    /// [`Self::limits`] allows more for very many cities.
    pub patience: Duration,
    /// Independent chains. By default 4, or under a time limit alone,
    /// one a thread.
    pub chains: Option<usize>,
    /// Keep the tours of one chain as it cools.
    pub animate: bool,
    /// The key of all random numbers.
    pub seed: u64,
}

impl TspSettings {
    /// A search that ends by itself.
    pub fn new(seed: u64) -> Self {
        Self {
            kind: Move::Auto,
            compare: false,
            betas: Vec::new(),
            shape: None,
            budget: Budget::default(),
            patience: Duration::from_secs(10),
            chains: None,
            animate: false,
            seed,
        }
    }

    pub(super) fn chain_count(&self) -> usize {
        let by_time = self.budget.steps.is_none() && self.budget.time.is_some();
        self.chains.unwrap_or(if by_time { rayon::current_num_threads() } else { 4 })
    }

    pub(super) fn is_large_step(&self) -> bool {
        self.kind == Move::Auto && !self.compare
    }

    /// Whether nothing is said of the chains, so that populations may take their place.
    pub(super) fn chooses_its_rounds(&self) -> bool {
        self.is_large_step()
            && self.betas.is_empty()
            && !self.animate
            && (self.budget.steps, self.chains, self.shape) == (None, None, None)
    }

    /// The limits for `count` cities. Without any, and if nothing is said of the chains, the search goes on until
    /// it has found its best tour again, or for its `patience`, or a second for every 10,000 cities. Otherwise the steps
    /// then follow from the cities.
    pub fn limits(&self, count: usize) -> Budget {
        let patience = Duration::from_secs(count as u64 / 10_000).max(self.patience);
        Budget {
            time: self.budget.time.or(self.chooses_its_rounds().then_some(patience)),
            ..self.budget
        }
    }

    /// The budget, with the usual steps for `count` cities if it has no limit.
    pub(super) fn budget_for(&self, count: usize) -> Budget {
        let usual = match self.is_large_step() {
            true => (20 * count).clamp(2000, 50_000),
            false => (100 * count * count).clamp(100_000, 10_000_000),
        };
        let Budget { steps, time } = self.budget;
        Budget::new(steps.or(time.is_none().then_some(usual as u64)), time)
    }

    pub(super) fn validate(&self, cities: &Cities) -> Result<()> {
        let (count, chains) = (cities.count, self.chain_count());
        self.budget_for(count).validate(STEPS)?;
        require!((1..=4096).contains(&chains), "`{CHAINS}` must be from 1 to 4096");
        require!(self.compare || self.betas.len() <= 1, "several ranges of β need `{COMPARE}`");
        require!(
            !self.animate || !cities.points.is_empty() && count <= MAX_FILMED_CITIES,
            "`{ANIMATE}` needs coordinates, and at most {MAX_FILMED_CITIES} cities"
        );
        require_memory(count as u64 * (450 + 40 * chains as u64))
    }

    /// The move and the schedule of each chain.
    pub(super) fn plans(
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
