//! For each city, the few others that a good tour might go to next.

use rayon::prelude::*;

use super::Cities;
use super::instance::Rule;

pub(super) const CANDIDATES: usize = 10;
/// Nearest neighbours alone would all lie within one cluster.
const PER_QUADRANT: usize = 2;
const LEAF: usize = 8;

/// Cities with the cost of going there, the cheapest first.
pub(super) struct Candidates {
    each: usize,
    lists: Vec<(u32, f64)>,
}

impl Candidates {
    pub(super) fn new(cities: &Cities) -> Self {
        let each = CANDIDATES.min(cities.count - 1);
        let tree = (cities.rule != Rule::Matrix).then(|| Tree::new(cities));
        let list = |city: usize| {
            let others =
                || (1..cities.count).map(|step| ((city + step) % cities.count) as u32).collect();
            let found: Vec<u32> = tree.as_ref().map_or_else(others, |tree| tree.around(city, each));
            let mut list: Vec<_> =
                found.into_iter().map(|other| (other, cities.cost(city, other as usize))).collect();
            list.sort_by(|a, b| a.1.total_cmp(&b.1));
            list.into_iter().take(each)
        };
        Self { each, lists: (0..cities.count).into_par_iter().flat_map_iter(list).collect() }
    }

    #[inline(always)]
    pub(super) fn of(&self, city: usize) -> &[(u32, f64)] {
        &self.lists[city * self.each..][..self.each]
    }
}

/// A k-d tree in an array: each middle entry splits its range. The libraries cannot confine a
/// search to a quadrant.
struct Tree {
    points: Vec<[f64; 3]>,
    /// Each city with the axis along which it splits.
    nodes: Vec<(u32, u8)>,
    flat: bool,
}

/// The nearest cities within a box.
struct Query {
    city: u32,
    centre: [f64; 3],
    /// For each axis, the lowest coordinate and the one above the highest.
    bounds: [[f64; 2]; 3],
    wanted: usize,
    found: Vec<(f64, u32)>,
}

impl Tree {
    fn new(cities: &Cities) -> Self {
        let on_sphere = |city| {
            let [longitude, latitude] = cities.radians(city);
            [
                libm::cos(latitude) * libm::cos(longitude),
                libm::cos(latitude) * libm::sin(longitude),
                libm::sin(latitude),
            ]
        };
        let points: Vec<_> = (0..cities.count)
            .map(|city| if cities.is_spherical() { on_sphere(city) } else { cities.points[city] })
            .collect();
        let mut nodes: Vec<_> = (0..cities.count as u32).map(|city| (city, 0)).collect();
        Self::split(&points, &mut nodes);
        Self { flat: points.iter().all(|point| point[2] == points[0][2]), points, nodes }
    }

    fn split(points: &[[f64; 3]], nodes: &mut [(u32, u8)]) {
        if nodes.len() > LEAF {
            let extent = |axis: usize| {
                let values = nodes.iter().map(|node| points[node.0 as usize][axis]);
                values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
            };
            let extents = [0, 1, 2].map(extent);
            let axis = (0..3).max_by(|&a, &b| extents[a].total_cmp(&extents[b])).unwrap_or(0);
            let along = |node: &(u32, u8)| points[node.0 as usize][axis];
            let (below, middle, above) =
                nodes.select_nth_unstable_by(nodes.len() / 2, |a, b| along(a).total_cmp(&along(b)));
            middle.1 = axis as u8;
            Self::split(points, below);
            Self::split(points, above);
        }
    }

    /// The nearest in each quadrant or octant, then the nearest of all, `count` together.
    fn around(&self, city: usize, count: usize) -> Vec<u32> {
        let (centre, everywhere) = (self.points[city], [[f64::MIN, f64::MAX]; 3]);
        let orthant = |signs: usize| {
            let side = |axis: usize| {
                if signs >> axis & 1 == 0 {
                    [centre[axis], f64::MAX]
                } else {
                    [f64::MIN, centre[axis]]
                }
            };
            ([0, 1, 2].map(side), if self.flat { PER_QUADRANT } else { 1 })
        };
        let mut chosen = Vec::with_capacity(2 * count);
        for (bounds, wanted) in
            (0..if self.flat { 4 } else { 8 }).map(orthant).chain([(everywhere, count)])
        {
            let mut query = Query { city: city as u32, centre, bounds, wanted, found: Vec::new() };
            // Many cities on a line or at one point would make a hopeless search visit them all.
            self.search(&self.nodes, &mut query, &mut 2000);
            for (_, other) in query.found {
                if !chosen.contains(&other) {
                    chosen.push(other);
                }
            }
        }
        chosen.truncate(count);
        chosen
    }

    fn search(&self, nodes: &[(u32, u8)], query: &mut Query, patience: &mut usize) {
        let middle = nodes.len() / 2;
        for &(city, _) in if nodes.len() > LEAF { &nodes[middle..=middle] } else { nodes } {
            let point = self.points[city as usize];
            let distance: f64 = (0..3).map(|axis| (point[axis] - query.centre[axis]).powi(2)).sum();
            let inside = (0..3)
                .all(|axis| (query.bounds[axis][0]..query.bounds[axis][1]).contains(&point[axis]));
            if inside && city != query.city && query.may_take(distance) {
                query.found.insert(
                    query.found.partition_point(|found| found.0 <= distance),
                    (distance, city),
                );
                query.found.truncate(query.wanted);
            }
            *patience = patience.saturating_sub(1);
        }
        if nodes.len() > LEAF && *patience > 0 {
            let (city, axis) = (nodes[middle].0 as usize, usize::from(nodes[middle].1));
            let (plane, [low, high]) = (self.points[city][axis], query.bounds[axis]);
            let gap = query.centre[axis] - plane;
            let [below, above] =
                [(&nodes[..middle], low <= plane), (&nodes[middle + 1..], plane < high)];
            for (far, (side, open)) in
                if gap <= 0.0 { [below, above] } else { [above, below] }.into_iter().enumerate()
            {
                if open && (far == 0 || query.may_take(gap * gap)) {
                    self.search(side, query, patience);
                }
            }
        }
    }
}

impl Query {
    fn may_take(&self, distance: f64) -> bool {
        self.found.len() < self.wanted || self.found.last().is_some_and(|last| distance < last.0)
    }
}
