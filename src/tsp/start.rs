//! The tour that the chains start from, as good as the time allows.

use std::time::Instant;

use super::Cities;
use super::candidates::Candidates;
use super::curve::curve_order;
use super::greedy::greedy_tour;
use super::groups::Groups;
use super::large_step::LargeStep;
use crate::Result;
use crate::anneal::Problem;
use crate::job::{Budget, Control, Offer, Pacer};

/// Above this many cities, a rough tour is made first. With fewer, the greedy tour is quick enough.
const MANY_CITIES: usize = 20_000;

pub(super) struct Start {
    pub tour: Vec<usize>,
    /// The candidate lists, or `None` if no time is left to use them.
    pub candidates: Option<Candidates>,
    /// The typical length of the legs that the chains are to improve. With groups, those are the
    /// legs within a group.
    pub typical_leg: f64,
}

/// Finds a short tour of some cities within a budget, and offers its tours along the way.
pub(super) type AmongGroups<'a> =
    &'a (dyn Fn(&Cities, Budget, Offer<Vec<usize>>) -> Result<Vec<usize>> + Sync);

/// The inputs of one search for a starting tour. Its time budget counts from `started`.
pub(super) struct Preparation<'a> {
    pub budget: Budget,
    pub control: &'a Control,
    /// The search that puts groups of nearby cities in order, or `None` if they are not to be
    /// grouped.
    pub among_groups: Option<AmongGroups<'a>>,
    pub cities: &'a Cities,
    pub started: Instant,
    pub offer: Offer<'a, Vec<usize>>,
}

impl Preparation<'_> {
    fn is_late(&self) -> bool {
        self.control.is_stopped()
            || self.budget.time.is_some_and(|time| self.started.elapsed() >= time)
    }

    fn show(&self, tour: &[usize]) {
        (self.offer)(self.cities.length(tour), &|| tour.to_vec());
    }

    /// Builds a tour with all fixed edges. If `descended` is set, as it is for the large-step
    /// chain, a local search then improves it.
    pub(super) fn start(&self, descended: bool) -> Result<Start> {
        let cities = self.cities;
        let rough = (cities.count > MANY_CITIES).then(|| self.rough_tour()).transpose()?;
        rough.iter().for_each(|tour| self.show(tour));
        let gives_up = || rough.is_some() && self.is_late();
        let sorted = Candidates::new(cities, &gives_up).map(|found| (found.edges(), found));
        let Some((edges, candidates)) = sorted.filter(|_| !gives_up()) else {
            return Ok(self.with_tour(rough.unwrap_or_default(), None));
        };
        let mut tour = greedy_tour(cities, &edges, &gives_up)?;
        if let Some(rough) =
            rough.as_ref().filter(|rough| cities.length(rough) < cities.length(&tour))
        {
            tour.clone_from(rough);
        }
        self.show(&tour);
        let may_group =
            descended && self.among_groups.is_some() && cities.fixed.is_empty() && !gives_up();
        let groups = may_group.then(|| Groups::find(cities, &edges, &tour, &gives_up)).flatten();
        drop(edges);
        if let Some((groups, search)) = groups.as_ref().zip(self.among_groups) {
            let grouped = self.order_groups(groups, &tour, search)?;
            tour = std::cmp::min_by(grouped, tour, |a, b| {
                cities.length(a).total_cmp(&cities.length(b))
            });
        }
        if descended && !self.is_late() {
            tour = self.descend(&candidates, &tour);
        }
        let mut start = self.with_tour(tour, Some(candidates).filter(|_| !self.is_late()));
        if let Some(groups) = &groups {
            let (length, legs) = groups.inner_legs(cities, &start.tour);
            start.typical_leg =
                (length / legs.max(1) as f64).abs().max(1e-3 * start.typical_leg.abs());
        }
        Ok(start)
    }

    fn with_tour(&self, tour: Vec<usize>, candidates: Option<Candidates>) -> Start {
        Start { typical_leg: self.cities.length(&tour) / tour.len() as f64, tour, candidates }
    }

    fn rough_tour(&self) -> Result<Vec<usize>> {
        let order = curve_order(self.cities);
        if self.cities.fixed.is_empty() {
            return Ok(order);
        }
        let legs: Vec<_> =
            order.windows(2).map(|leg| (0.0, leg[0] as u32, leg[1] as u32)).collect();
        greedy_tour(self.cities, &legs, &|| true)
    }

    /// Searches for a good order of the groups. Of the time that is left, it gets about the
    /// fraction of the length of `tour` that lies between groups.
    fn order_groups(
        &self,
        groups: &Groups,
        tour: &[usize],
        search: AmongGroups,
    ) -> Result<Vec<usize>> {
        let (cities, Budget { steps, time }) = (self.cities, self.budget);
        let within = groups.inner_legs(cities, tour).0 / cities.length(tour);
        let share = if within.is_finite() { (1.0 - within).clamp(0.1, 0.9) } else { 0.9 };
        // Limit the steps by the number of groups, so that a few groups do not use up a long time
        // budget.
        let enough = 2000 + 10 * (groups.heads.len() as u64).pow(2);
        let budget = Budget::new(
            steps.or(time.map(|_| enough)).map(|steps| steps.min(enough)),
            time.map(|time| time.saturating_sub(self.started.elapsed()).mul_f64(share)),
        );
        let offer = |_, order: &dyn Fn() -> Vec<usize>| self.show(&groups.expand(&order()));
        Ok(groups.expand(&search(&cities.subset(&groups.heads)?, budget, &offer)?))
    }

    fn descend(&self, candidates: &Candidates, tour: &[usize]) -> Vec<usize> {
        let mut search = LargeStep::new(self.cities, candidates, tour, false);
        let (mut looks, mut pacer) = (0..1000 * tour.len(), Pacer::new());
        search.descend(|tour| {
            tour.keep();
            pacer.when_due(|| self.show(&tour.kept()));
            looks.next().is_some() && !self.is_late()
        });
        search.state()
    }
}
