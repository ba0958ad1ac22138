//! For each city, the few others that a good tour might go to next.

use rayon::prelude::*;

use super::Cities;
use super::instance::Rule;
use super::tree::{CANDIDATES, GivesUp, Tree};

/// The candidate list of every city: a few other cities with the cost of going there, the cheapest
/// first.
pub(super) struct Candidates {
    each: usize,
    lists: Vec<(u32, f64)>,
}

/// An edge as (cost, from, to).
pub(super) type Edge = (f64, u32, u32);

impl Candidates {
    pub(super) fn new(cities: &Cities, gives_up: GivesUp) -> Option<Self> {
        let (count, each) = (cities.count, CANDIDATES.min(cities.count - 1));
        let nearby = match cities.rule {
            Rule::Matrix => None,
            _ => Some(Tree::new(cities, gives_up).all_around(each, gives_up)?),
        };
        let mut lists = vec![(0, 0.0); count * each];
        lists.par_chunks_mut(each.max(1)).enumerate().for_each_init(
            Vec::new,
            |all, (city, list)| {
                let with_cost = |other: u32| (other, cities.cost(city, other as usize));
                all.clear();
                match &nearby {
                    Some(nearby) => all.extend(nearby[city][..each].iter().copied().map(with_cost)),
                    None => {
                        all.extend((1..count).map(|step| with_cost(((city + step) % count) as u32)))
                    }
                }
                all.sort_by(|a, b| a.1.total_cmp(&b.1));
                list.copy_from_slice(&all[..each]);
            },
        );
        (!gives_up()).then_some(Self { each, lists })
    }

    /// The edge to every candidate, the cheapest first.
    pub(super) fn edges(&self) -> Vec<Edge> {
        let edge =
            |(place, &(to, cost)): (usize, &(u32, f64))| (cost, (place / self.each) as u32, to);
        let mut edges: Vec<_> = self.lists.par_iter().enumerate().map(edge).collect();
        edges.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        edges
    }

    #[inline(always)]
    pub(super) fn of(&self, city: usize) -> &[(u32, f64)] {
        &self.lists[city * self.each..][..self.each]
    }
}
