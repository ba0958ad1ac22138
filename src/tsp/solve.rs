//! Runs the chains of a search for a tour side by side.

use std::time::Instant;

use rayon::prelude::*;

use super::chain::Chain;
use super::solution::shortest;
use super::start::{AmongGroups, Preparation};
use super::{Attempt, Cities, Solution, TspSettings};
use crate::error::Result;
use crate::job::{Control, Lead, Offer};
use crate::rng::{Purpose, Stream};

/// Groups of cities may be parts of larger groups, this many levels deep.
const LEVELS: usize = 3;

impl TspSettings {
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
    pub fn solve(&self, cities: &Cities) -> Result<Solution> {
        self.solve_under(cities, &Control::default(), &Lead::new(), Instant::now())
    }

    pub(super) fn solve_under(
        &self,
        cities: &Cities,
        control: &Control,
        lead: &Lead<Vec<usize>>,
        started: Instant,
    ) -> Result<Solution> {
        let attempts =
            self.attempts(cities, LEVELS, control, &|length, tour| lead.offer(length, tour))?;
        let solution =
            self.solution(cities, shortest(&attempts).to_vec(), started, control.is_stopped());
        Ok(Solution { attempts, ..solution })
    }

    pub(super) fn solution(
        &self,
        cities: &Cities,
        tour: Vec<usize>,
        started: Instant,
        interrupted: bool,
    ) -> Solution {
        let (Self { seed, compare, .. }, seconds) = (self, started.elapsed().as_secs_f64());
        Solution {
            seed: *seed,
            compare: *compare,
            seconds,
            interrupted,
            finished: !interrupted,
            ..Solution::of(cities, tour)
        }
    }

    /// Runs the chains, after up to `levels` searches among groups of cities. `offer` is shown
    /// the best tours along the way.
    fn attempts(
        &self,
        cities: &Cities,
        levels: usize,
        control: &Control,
        offer: Offer<Vec<usize>>,
    ) -> Result<Vec<Attempt>> {
        let (started, large_step) = (Instant::now(), self.is_large_step());
        self.validate(cities)?;
        let among_groups: AmongGroups = &|groups, budget, offer| {
            let settings =
                Self { budget, chains: Some(self.chain_count()), animate: false, ..self.clone() };
            // It heeds the same flag, and its progress is not that of the whole search.
            let attempts =
                settings.attempts(groups, levels - 1, &Control::new(control.flag()), offer)?;
            Ok(shortest(&attempts).to_vec())
        };
        let among_groups = (levels > 0).then_some(among_groups);
        let preparation =
            Preparation { cities, budget: self.budget, control, started, offer, among_groups };
        let start = (large_step || !cities.fixed.is_empty())
            .then(|| preparation.start(large_step))
            .transpose()?;
        let typical_leg = start.as_ref().filter(|_| large_step).map(|start| start.typical_leg);
        let mut budget = self.budget_for(cities.count);
        let plans = self.plans(cities, typical_leg, self.chain_count(), &budget)?;
        budget.time = budget.time.map(|time| time.saturating_sub(started.elapsed()));
        let searching = Instant::now();
        let attempts =
            plans.par_iter().enumerate().with_max_len(1).map(|(index, &(kind, beta))| {
                let filmed =
                    self.animate && (index == 0 || self.compare && index + 1 == plans.len());
                let generator = Stream::new(self.seed, index, 0, Purpose::Serial).generator();
                Chain { cities, kind, beta, start: start.as_ref(), filmed, offer }
                    .run(budget.share(plans.len(), searching, control), generator)
            });
        attempts.collect()
    }
}
