//! Finds the cities near each city, in every direction.

use rayon::prelude::*;

use super::Cities;

pub(super) const CANDIDATES: usize = 10;
/// Says when the work is no longer wanted.
pub(super) type GivesUp<'a> = &'a (dyn Fn() -> bool + Sync);

/// The number of candidates taken from each quadrant around a city. The nearest neighbours alone
/// could all lie within the city's own cluster.
const PER_QUADRANT: usize = 2;
const LEAF: usize = 8;
/// The number of cities in one parallel task. `gives_up` is checked once for each task.
const SHARE: usize = 1024;

/// A k-d tree stored in an array, in which the middle entry of each range splits that range. It is
/// written here because the k-d tree libraries cannot confine a search to a quadrant.
pub(super) struct Tree {
    nodes: Vec<Node>,
    flat: bool,
}

struct Node {
    point: [f64; 3],
    city: u32,
    /// The axis along which it splits.
    axis: u8,
}

/// A search for the cities nearest to `centre` within a box.
struct Query {
    city: u32,
    centre: [f64; 3],
    /// The box, as a half-open interval `[low, high)` for each axis.
    bounds: [[f64; 2]; 3],
    wanted: usize,
    found: Vec<(f64, u32)>,
}

impl Tree {
    pub(super) fn new(cities: &Cities, gives_up: GivesUp) -> Self {
        let on_sphere = |city| {
            let [longitude, latitude] = cities.radians(city);
            [
                libm::cos(latitude) * libm::cos(longitude),
                libm::cos(latitude) * libm::sin(longitude),
                libm::sin(latitude),
            ]
        };
        let node = |city| Node {
            point: if cities.is_spherical() { on_sphere(city) } else { cities.points[city] },
            city: city as u32,
            axis: 0,
        };
        let mut nodes: Vec<_> = (0..cities.count).into_par_iter().map(node).collect();
        Self::split(&mut nodes, gives_up);
        Self { flat: nodes.iter().all(|node| node.point[2] == nodes[0].point[2]), nodes }
    }

    fn split(nodes: &mut [Node], gives_up: GivesUp) {
        let is_large = nodes.len() > SHARE;
        if nodes.len() <= LEAF || is_large && gives_up() {
            return;
        }
        let extent = |axis: usize| {
            let values = nodes.iter().map(|node| node.point[axis]);
            let (low, high) =
                values.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
            high - low
        };
        let extents = [0, 1, 2].map(extent);
        let axis = (0..3).max_by(|&a, &b| extents[a].total_cmp(&extents[b])).unwrap_or(0);
        let (below, middle, above) = nodes.select_nth_unstable_by(nodes.len() / 2, |a, b| {
            a.point[axis].total_cmp(&b.point[axis])
        });
        middle.axis = axis as u8;
        if is_large {
            rayon::join(|| Self::split(below, gives_up), || Self::split(above, gives_up));
        } else {
            Self::split(below, gives_up);
            Self::split(above, gives_up);
        }
    }

    /// Finds `count` candidates for each city. The cities are taken in the tree's order, so that
    /// each search finds in the cache the nodes that the previous one read.
    pub(super) fn all_around(
        &self,
        count: usize,
        gives_up: GivesUp,
    ) -> Option<Vec<[u32; CANDIDATES]>> {
        let share = |nodes: &[Node]| {
            (!gives_up()).then(|| nodes.iter().map(|node| self.around(node, count)).collect())
        };
        let found: Vec<Vec<_>> = self.nodes.par_chunks(SHARE).map(share).collect::<Option<_>>()?;
        let mut lists = vec![[0; CANDIDATES]; self.nodes.len()];
        for (node, list) in self.nodes.iter().zip(found.into_iter().flatten()) {
            lists[node.city as usize] = list;
        }
        Some(lists)
    }

    /// The `count` candidates of one city: first the nearest in each quadrant or octant, and then
    /// the nearest overall.
    fn around(&self, node: &Node, count: usize) -> [u32; CANDIDATES] {
        let (centre, everywhere) = (node.point, [[f64::MIN, f64::MAX]; 3]);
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
        let found = Vec::with_capacity(CANDIDATES + 1);
        let mut query = Query { city: node.city, centre, bounds: everywhere, wanted: 0, found };
        for (bounds, wanted) in
            (0..if self.flat { 4 } else { 8 }).map(orthant).chain([(everywhere, count)])
        {
            (query.bounds, query.wanted) = (bounds, wanted);
            // Limit the nodes visited. With many cities on a line or at one point, the search of an
            // empty quadrant would otherwise visit them all.
            Self::search(&self.nodes, &mut query, &mut 2000);
            for (_, other) in query.found.drain(..) {
                if !chosen.contains(&other) {
                    chosen.push(other);
                }
            }
        }
        std::array::from_fn(|place| if place < count { chosen[place] } else { node.city })
    }

    fn search(nodes: &[Node], query: &mut Query, patience: &mut usize) {
        let middle = nodes.len() / 2;
        for &Node { city, point, .. } in
            if nodes.len() > LEAF { &nodes[middle..=middle] } else { nodes }
        {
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
            let axis = usize::from(nodes[middle].axis);
            let (plane, [low, high]) = (nodes[middle].point[axis], query.bounds[axis]);
            let gap = query.centre[axis] - plane;
            let [below, above] =
                [(&nodes[..middle], low <= plane), (&nodes[middle + 1..], plane < high)];
            for (far, (side, open)) in
                if gap <= 0.0 { [below, above] } else { [above, below] }.into_iter().enumerate()
            {
                if open && (far == 0 || query.may_take(gap * gap)) {
                    Self::search(side, query, patience);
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
