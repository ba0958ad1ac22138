//! The greedy tour: take the fixed edges, then the cheapest edges that make no branch or cycle, and
//! finally join the resulting paths.

use super::Cities;
use super::candidates::{Candidates, Edge};
use super::instance::Rule;
use super::tree::GivesUp;
use crate::error::{Result, require};

const NONE: usize = usize::MAX;
/// The most path ends that are searched for the nearest one. The limit keeps the time for joining
/// the paths linear.
const ENDS_SEARCHED: usize = 3000;

/// Disjoint paths that together hold every city. With asymmetric costs, link 0 of a city is its
/// successor and link 1 its predecessor.
struct Paths {
    symmetric: bool,
    links: Vec<[usize; 2]>,
    /// For the end of a path, its other end.
    far_end: Vec<usize>,
}

impl Paths {
    /// The cities from which a path can be walked.
    fn starts(&self) -> Vec<usize> {
        let is_start = |&city: &usize| {
            self.links[city][1] == NONE || self.symmetric && self.links[city][0] == NONE
        };
        (0..self.links.len()).filter(is_start).collect()
    }

    fn join(&mut self, a: usize, b: usize) -> bool {
        let free = |city: usize, link: usize| {
            [link, 1 - link]
                .into_iter()
                .take(1 + usize::from(self.symmetric))
                .find(|&link| self.links[city][link] == NONE)
        };
        let (Some(from), Some(to), true) = (free(a, 0), free(b, 1), a != b && self.far_end[a] != b)
        else {
            return false;
        };
        (self.links[a][from], self.links[b][to]) = (b, a);
        let (start, end) = (self.far_end[a], self.far_end[b]);
        (self.far_end[start], self.far_end[end]) = (end, start);
        true
    }
}

/// Builds the tour from `edges`, which must be sorted with the cheapest first. Once `gives_up`
/// returns true, paths may be joined in any order.
pub(super) fn greedy_tour(
    cities: &Cities,
    edges: &[Edge],
    gives_up: GivesUp,
) -> Result<Vec<usize>> {
    let count = cities.count;
    let mut paths = Paths {
        symmetric: cities.symmetric,
        links: vec![[NONE; 2]; count],
        far_end: (0..count).collect(),
    };
    cities.fixed.iter().for_each(|&(a, b)| _ = paths.join(a as usize, b as usize));
    edges.iter().for_each(|&(_, a, b)| _ = paths.join(a as usize, b as usize));
    // If there are too many path ends to search, treat them as a smaller set of cities, and join
    // them greedily along their own candidate edges.
    let mut starts = paths.starts();
    while starts.len() > ENDS_SEARCHED
        && cities.rule != Rule::Matrix
        && let Some(candidates) = Candidates::new(&cities.subset(&starts)?, gives_up)
    {
        for (_, a, b) in candidates.edges() {
            paths.join(starts[a as usize], starts[b as usize]);
        }
        let before = std::mem::replace(&mut starts, paths.starts()).len();
        if 10 * starts.len() > 9 * before {
            break;
        }
    }

    let mut visited = vec![false; count];
    let mut tour: Vec<usize> = Vec::with_capacity(count);
    while !starts.is_empty() {
        let cost = |place: usize| {
            if visited[starts[place]] {
                f64::MIN
            } else {
                tour.last().map_or(0.0, |&last| cities.cost(last, starts[place]))
            }
        };
        let searched = if starts.len() > ENDS_SEARCHED && gives_up() { 1 } else { ENDS_SEARCHED };
        let nearest = (0..starts.len().min(searched))
            .map(|place| (cost(place), place))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let mut next = Some(starts.swap_remove(nearest.map_or(0, |nearest| nearest.1)))
            .filter(|&city| !visited[city]);
        while let Some(city) = next {
            visited[city] = true;
            tour.push(city);
            next = paths.links[city].into_iter().find(|&other| other != NONE && !visited[other]);
        }
    }
    require!(
        cities.honours_fixed_edges(&tour),
        "no tour has all the fixed edges: they branch, or close a shorter cycle"
    );
    Ok(tour)
}
