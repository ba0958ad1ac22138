//! A first tour: the fixed edges, then the cheapest ones that fit, then the pieces joined up.

use super::Cities;
use super::candidates::Candidates;
use crate::error::{Result, require};

const NONE: usize = usize::MAX;
/// Loose ends among which the nearest is sought, which keeps the joining linear.
const ENDS_SEARCHED: usize = 3000;

/// Paths that together hold every city. With asymmetric costs, link 0 leads on and link 1 back.
struct Paths {
    symmetric: bool,
    links: Vec<[usize; 2]>,
    /// For the end of a path, its other end.
    far_end: Vec<usize>,
}

impl Paths {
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

pub(super) fn greedy_tour(cities: &Cities, candidates: &Candidates) -> Result<Vec<usize>> {
    let count = cities.count;
    let mut paths = Paths {
        symmetric: cities.symmetric,
        links: vec![[NONE; 2]; count],
        far_end: (0..count).collect(),
    };
    cities.fixed.iter().for_each(|&(a, b)| _ = paths.join(a as usize, b as usize));
    let edges =
        (0..count).flat_map(|a| candidates.of(a).iter().map(move |&(b, cost)| (cost, a as u32, b)));
    let mut edges: Vec<_> = edges.collect();
    edges.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    edges.into_iter().for_each(|(_, a, b)| _ = paths.join(a as usize, b as usize));

    let is_start = |city: &usize| {
        paths.links[*city][1] == NONE || cities.symmetric && paths.links[*city][0] == NONE
    };
    let (mut starts, mut visited): (Vec<usize>, _) =
        ((0..count).filter(is_start).collect(), vec![false; count]);
    let mut tour: Vec<usize> = Vec::with_capacity(count);
    while !starts.is_empty() {
        let cost = |place: usize| {
            if visited[starts[place]] {
                f64::MIN
            } else {
                tour.last().map_or(0.0, |&last| cities.cost(last, starts[place]))
            }
        };
        let nearest = (0..starts.len().min(ENDS_SEARCHED))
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
