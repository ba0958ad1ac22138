//! A finite Markov chain: its classes, its period, its invariant law and its paths.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rayon::prelude::*;

use super::matrix::{Matrix, entries, entry, require_square};
use crate::error::{Result, require};
use crate::rng::{Purpose, Stream};

/// A row's sum may differ from 1 by this much. That allows for rounding, but not for a typing
/// error.
const ROW_TOLERANCE: f64 = 1e-9;
pub(super) const MAX_DRAWS: u64 = 100_000_000;

/// A transition matrix. States are numbered from 0, and from 1 in messages.
#[derive(Clone, Debug, PartialEq)]
pub struct MarkovChain {
    pub(super) rows: Matrix,
}

impl MarkovChain {
    /// From rows of probabilities that each sum to 1.
    pub fn new(rows: Matrix) -> Result<Self> {
        Self::named("P", rows)
    }

    pub(super) fn named(name: &str, mut rows: Matrix) -> Result<Self> {
        require_square(name, &rows, rows.len())?;
        for (x, y, p) in entries(&rows) {
            require!(
                p >= 0.0,
                "{} is {p}, and a probability cannot be negative",
                entry(name, x, y)
            );
        }
        for (x, row) in rows.iter_mut().enumerate() {
            let sum: f64 = row.iter().sum();
            require!(
                (sum - 1.0).abs() <= ROW_TOLERANCE,
                "row {} of {name} sums to {}, not 1; give more digits, or fractions such as 1/3",
                x + 1,
                (sum * 1e12).round() / 1e12
            );
            row.iter_mut().for_each(|p| *p /= sum);
        }
        Ok(Self { rows })
    }

    /// The transition probabilities.
    pub fn rows(&self) -> &Matrix {
        &self.rows
    }

    /// The fewest steps from `start` to each state, or `None` for a state that cannot be reached.
    fn distances(&self, start: usize) -> Vec<Option<usize>> {
        let (mut distances, mut queue, mut next) =
            (vec![None; self.rows.len()], vec![(start, 0)], 0);
        distances[start] = Some(0);
        while let Some(&(x, steps)) = queue.get(next) {
            for (y, distance) in distances.iter_mut().enumerate() {
                if distance.is_none() && self.rows[x][y] > 0.0 {
                    *distance = Some(steps + 1);
                    queue.push((y, steps + 1));
                }
            }
            next += 1;
        }
        distances
    }

    /// The closed communicating classes: sets of states that the chain never leaves, and within
    /// which every state can reach every other.
    pub fn closed_classes(&self) -> Vec<Vec<usize>> {
        let states = self.rows.len();
        let mut reach: Vec<Vec<u64>> = vec![vec![0; states.div_ceil(64)]; states];
        entries(&self.rows)
            .filter(|&(x, y, p)| p > 0.0 || x == y)
            .for_each(|(x, y, _)| reach[x][y / 64] |= 1 << (y % 64));
        let has = |set: &[u64], y: usize| set[y / 64] >> (y % 64) & 1 == 1;
        for via in 0..states {
            let onward = reach[via].clone();
            for set in reach.iter_mut().filter(|set| has(set, via)) {
                set.iter_mut().zip(&onward).for_each(|(set, onward)| *set |= onward);
            }
        }
        let class = |x: usize| (0..states).filter(|&y| has(&reach[x], y)).collect::<Vec<_>>();
        let classes = (0..states).map(|x| (x, class(x)));
        classes
            .filter(|(x, class)| class[0] == *x && class.iter().all(|&y| has(&reach[y], *x)))
            .map(|found| found.1)
            .collect()
    }

    /// The only closed class. If there are several, the error names a state from each of two.
    pub(super) fn only_class(&self) -> Result<Vec<usize>> {
        let mut classes = self.closed_classes();
        require!(
            classes.len() == 1,
            "the chain has {} closed classes, such as those of states {} and {}, so it has no single invariant law",
            classes.len(),
            classes[0][0] + 1,
            classes[1][0] + 1
        );
        Ok(classes.remove(0))
    }

    /// The period of a closed class.
    pub(super) fn period(&self, class: &[usize]) -> usize {
        fn gcd(a: usize, b: usize) -> usize {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        let distances = self.distances(class[0]);
        let detours = entries(&self.rows)
            .filter(|step| step.2 > 0.0)
            .filter_map(|(x, y, _)| Some((distances[x]? + 1).abs_diff(distances[y]?)));
        detours.fold(0, |period, detour| if period == 1 { 1 } else { gcd(period, detour) })
    }

    /// The invariant law, if there is only one.
    ///
    /// States are eliminated one by one (Grassmann, Taksar and Heyman). Unlike a general solver,
    /// that never subtracts, and so is accurate however slowly the chain mixes.
    pub fn stationary(&self) -> Result<Vec<f64>> {
        let class = self.only_class()?;
        let mut p: Matrix =
            class.iter().map(|&x| class.iter().map(|&y| self.rows[x][y]).collect()).collect();
        for last in (1..class.len()).rev() {
            let (rest, [eliminated, ..]) = p.split_at_mut(last) else { continue };
            let leaving: f64 = eliminated[..last].iter().sum();
            rest.par_iter_mut().with_min_len(64).for_each(|row| {
                row[last] /= leaving;
                let entering = row[last];
                row[..last]
                    .iter_mut()
                    .zip(&*eliminated)
                    .for_each(|(p, onward)| *p += entering * onward);
            });
        }
        let mut weights = vec![1.0];
        for state in 1..class.len() {
            weights.push(weights.iter().zip(&p).map(|(weight, row)| weight * row[state]).sum());
            // Normalise after each state, since the ratio of two weights may exceed the range of an
            // f64.
            let total: f64 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
        let mut law = vec![0.0; self.rows.len()];
        class.into_iter().zip(weights).for_each(|(state, weight)| law[state] = weight);
        Ok(law)
    }

    /// Simulates `chains` paths, and returns the state of each after every one of its `steps`
    /// steps. Their starting states are spread evenly over all states.
    pub fn simulate(&self, chains: usize, steps: u64, seed: u64) -> Result<Vec<Vec<u16>>> {
        require!(
            (1..=MAX_DRAWS).contains(&steps.saturating_mul(chains as u64)) && chains <= 4096,
            "there must be from 1 to 4096 chains, and from 1 to 1e8 steps in all"
        );
        let rows: Vec<_> = self.rows.iter().map(|row| sampler(row)).collect();
        let path = |chain: usize| {
            let (mut generator, mut state) = (
                Stream::new(seed, chain, 0, Purpose::Serial).generator(),
                chain * (rows.len() - 1) / (chains - 1).max(1),
            );
            let step = |_| {
                state = rows[state].sample(&mut generator);
                state as u16
            };
            (0..steps).map(step).collect()
        };
        Ok((0..chains).into_par_iter().map(path).collect())
    }
}

/// A sampler of indices in proportion to `weights`. It panics if they are not valid weights.
pub(super) fn sampler(weights: &[f64]) -> WeightedIndex<f64> {
    WeightedIndex::new(weights).expect("a row of probabilities")
}
