//! Exact averages of a small or narrow system, by a transfer matrix that adds one site at a time.

use std::collections::BTreeMap;

/// The Gibbs weight of some states, and the mean and the variance of their energy.
#[derive(Clone, Copy, Default)]
pub struct States {
    pub weight: f64,
    pub energy: f64,
    pub variance: f64,
}

impl States {
    pub fn and(self, other: Self) -> Self {
        if self.weight == 0.0 {
            return other;
        }
        let (weight, gap) = (self.weight + other.weight, other.energy - self.energy);
        let (own, share) = (self.weight / weight, other.weight / weight);
        let variance = own * self.variance + share * other.variance + own * share * gap * gap;
        Self { weight, energy: self.energy + share * gap, variance }
    }
}

/// The states with each number of sites along `signs`, for H = −Σ J s s − Σ h s.
pub fn by_order(
    edges: &[(usize, usize, f64)],
    fields: &[f64],
    signs: &[i8],
    beta: f64,
) -> Vec<States> {
    let sites = fields.len();
    let mut last_needed: Vec<usize> = (0..sites).collect();
    for &(u, v, _) in edges {
        last_needed[u.min(v)] = last_needed[u.min(v)].max(u.max(v));
    }
    // A key lists the up spins among the sites that still have bonds to come.
    let first = vec![States { weight: 1.0, ..States::default() }];
    let mut layer = BTreeMap::from([(Vec::<usize>::new(), first)]);
    for site in 0..sites {
        let back: Vec<_> = edges.iter().filter(|edge| edge.0.max(edge.1) == site).collect();
        let total: f64 = layer.values().flatten().map(|states| states.weight).sum();
        let mut next = BTreeMap::new();
        for ((ups, row), spin) in layer.iter().flat_map(|entry| [(entry, -1), (entry, 1)]) {
            let pull =
                |&&(u, v, j): &&(usize, usize, f64)| if ups.contains(&u.min(v)) { j } else { -j };
            let cost = -f64::from(spin) * (fields[site] + back.iter().map(pull).sum::<f64>());
            let key = ups.iter().copied().chain((spin > 0).then_some(site));
            let key: Vec<_> = key.filter(|&up| last_needed[up] > site).collect();
            let target = next.entry(key).or_insert_with(|| vec![States::default(); site + 2]);
            let factor = (-beta * cost).exp() / total;
            for (sum, states) in target[usize::from(spin == signs[site])..].iter_mut().zip(row) {
                let (weight, energy) = (states.weight * factor, states.energy + cost);
                *sum = sum.and(States { weight, energy, ..*states });
            }
        }
        layer = next;
    }
    layer.into_values().next().unwrap()
}
