//! Groups of cities that lie at the same place, or nearly so.
//!
//! The candidates of such a city are all in its own group, so no move changes the order in which
//! the groups are visited. That order is therefore found first, on a smaller problem with one city
//! for each group.

use super::Cities;
use super::candidates::Edge;
use super::instance::Rule;
use super::tree::{CANDIDATES, GivesUp};

/// A cluster of cities is a group if the cheapest edge out of it costs more than this many times
/// its spread.
const APART: f64 = 3.0;
/// Groups are ordered separately only if at least this fraction of all candidate edges lies within
/// groups.
const WORTHWHILE: f64 = 0.02;

/// The division of the cities into groups. Many groups may hold a single city.
pub(super) struct Groups {
    of_city: Vec<usize>,
    /// The city that stands for each group.
    pub heads: Vec<usize>,
    /// The cities of each group, in the order of the first tour.
    members: Vec<Vec<u32>>,
}

/// Cities that the edges taken so far connect. They form a linked list, whose first city is the
/// head.
#[derive(Clone, Copy)]
struct Cluster {
    size: usize,
    last: usize,
    /// The largest cost between the head and a member.
    spread: f64,
    /// The number of candidate edges that lie within the groups found inside this cluster.
    inward: usize,
}

impl Cluster {
    /// The number of candidate edges of its cities that would stay inside it, if it were a group.
    fn own_candidates(&self) -> usize {
        self.size * (self.size - 1).min(CANDIDATES)
    }

    /// Whether so much of this cluster lies in smaller groups that those must be ordered first, so
    /// that it cannot count as one group. A small cluster needs a larger fraction, since it has a
    /// few groups by chance.
    fn is_town(&self) -> bool {
        self.inward * if self.size > 30 { 20 } else { 2 } >= self.own_candidates()
    }
}

impl Groups {
    /// Finds the groups by single-linkage clustering. It merges clusters along `edges`, the
    /// cheapest first, and notes each cluster whose first edge out is long compared with its
    /// spread. The legs of `tour` then connect any clusters that `edges` leave apart.
    pub(super) fn find(
        cities: &Cities,
        edges: &[Edge],
        tour: &[usize],
        gives_up: GivesUp,
    ) -> Option<Self> {
        let count = cities.count;
        // A constant in every cost, such as a time at each stop or the extra kilometre of TSPLIB's
        // GEO distance, does not change which tour is best. So it is subtracted before costs are
        // compared.
        let floor =
            if matches!(cities.rule, Rule::Matrix | Rule::Geo) { edges.first()?.0 } else { 0.0 };
        let mut legs: Vec<Edge> = tour
            .windows(2)
            .map(|leg| (cities.cost(leg[0], leg[1]), leg[0] as u32, leg[1] as u32))
            .collect();
        legs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let alone = |last| Cluster { size: 1, last, spread: floor, inward: 0 };
        let mut clusters: Vec<_> = (0..count).map(alone).collect();
        let (mut head, mut next): (Vec<u32>, _) = ((0..count as u32).collect(), vec![0; count]);
        let mut found = Vec::new();
        for (index, &(cost, a, b)) in edges.iter().chain(&legs).enumerate() {
            if index % 4096 == 0 && gives_up() {
                return None;
            }
            let mut pair = [a, b].map(|city| head[city as usize] as usize);
            if pair[0] == pair[1] {
                continue;
            }
            for first in pair {
                let cluster = &mut clusters[first];
                let (size, gap) = (cluster.size, cost - floor);
                if size > 1
                    && APART * (cluster.spread - floor) < gap
                    && !cluster.is_town()
                    && are_alike(cities, first, cluster.last, gap)
                {
                    cluster.inward = cluster.own_candidates();
                    found.push((first, size));
                }
            }
            pair.sort_by_key(|&first| clusters[first].size);
            let (small, large) = (clusters[pair[0]], &mut clusters[pair[1]]);
            for city in list(&next, pair[0], small.size) {
                head[city] = pair[1] as u32;
                let cost = cities.cost(city, pair[1]).max(cities.cost(pair[1], city));
                large.spread = large.spread.max(cost);
            }
            next[std::mem::replace(&mut large.last, small.last)] = pair[0];
            (large.size, large.inward) = (large.size + small.size, large.inward + small.inward);
        }
        let inward = clusters[head[0] as usize].inward;
        (inward as f64 >= WORTHWHILE * (CANDIDATES * count) as f64)
            .then(|| Self::new(&found, &next, tour))
    }

    fn new(found: &[(usize, usize)], next: &[usize], tour: &[usize]) -> Self {
        let (mut of_city, mut heads) = (vec![usize::MAX; tour.len()], Vec::new());
        // Groups are nested, and later ones are larger. Going backwards puts each city in its
        // outermost group.
        for (first, size) in
            found.iter().rev().copied().chain((0..tour.len()).map(|city| (city, 1)))
        {
            if of_city[first] == usize::MAX {
                list(next, first, size).for_each(|city| of_city[city] = heads.len());
                heads.push(first);
            }
        }
        let mut members = vec![Vec::new(); heads.len()];
        tour.iter().for_each(|&city| members[of_city[city]].push(city as u32));
        Self { of_city, heads, members }
    }

    /// The tour of all cities that visits the groups in this order.
    pub(super) fn expand(&self, order: &[usize]) -> Vec<usize> {
        order.iter().flat_map(|&group| &self.members[group]).map(|&city| city as usize).collect()
    }

    /// The length of the legs of `tour` within groups, and their number.
    pub(super) fn inner_legs(&self, cities: &Cities, tour: &[usize]) -> (f64, usize) {
        let inner = tour.windows(2).filter(|leg| self.of_city[leg[0]] == self.of_city[leg[1]]);
        inner.fold((0.0, 0), |(sum, legs), leg| (sum + cities.cost(leg[0], leg[1]), legs + 1))
    }
}

fn list(next: &[usize], first: usize, size: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(first), |&city| Some(next[city])).take(size)
}

/// Whether `a` and `b` have nearly the same costs to and from a sample of the other cities. In a
/// cost matrix, a cheap edge between two cities does not imply that.
fn are_alike(cities: &Cities, a: usize, b: usize, tolerance: f64) -> bool {
    let others = (0..cities.count).step_by(cities.count.div_ceil(32));
    cities.rule != Rule::Matrix
        || others.filter(|&other| other != a && other != b).all(|other| {
            (cities.cost(a, other) - cities.cost(b, other)).abs() <= tolerance
                && (cities.cost(other, a) - cities.cost(other, b)).abs() <= tolerance
        })
}
