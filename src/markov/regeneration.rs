//! Exact samples of an invariant law, by Doeblin's decomposition P = εν + (1 − ε)Q.

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::MarkovChain;
use super::chain::sampler;
use super::matrix::{Matrix, dense, rows};
use crate::error::{Result, require};
use crate::message::SAMPLES;
use crate::rng::{Purpose, Stream};

/// The time of one step of a sample, in multiply-adds of a matrix product.
const STEP_COST: f64 = 200.0;
const BATCH: u64 = 1 << 16;

/// One exact sample on any state space: a draw from `nu`, then k steps of `q`, where k has the
/// probability ε(1 − ε)^k.
///
/// ```
/// use rand::SeedableRng;
///
/// // A counter that is reset with probability 1/4 has a geometric law.
/// let mut generator = isinglass::Philox::seed_from_u64(1);
/// let mut sample = || isinglass::regenerate(0.25, |_| 0u64, |count, _| count + 1, &mut generator);
/// let total = (0..10_000).map(|_| sample()).sum::<isinglass::Result<u64>>()?;
/// assert!(total.abs_diff(30_000) < 1500);
/// # Ok::<(), isinglass::Error>(())
/// ```
#[inline]
pub fn regenerate<S, R: Rng>(
    epsilon: f64,
    nu: impl FnOnce(&mut R) -> S,
    mut q: impl FnMut(S, &mut R) -> S,
    generator: &mut R,
) -> Result<S> {
    require!(epsilon > 0.0 && epsilon <= 1.0, "ε is {epsilon}; it must be above 0 and at most 1");
    let mut state = nu(generator);
    while generator.random::<f64>() >= epsilon {
        state = q(state, generator);
    }
    Ok(state)
}

/// The decomposition of a power of a finite chain.
pub struct Regeneration {
    /// Doeblin's constant ε = Σ_y min_x P^t(x, y), the mass that all rows of P^t have in common.
    pub epsilon: f64,
    /// t in P^t.
    pub power: u64,
    /// Whether P is periodic, and (P + I) / 2 took its place.
    pub lazy: bool,
    nu: WeightedIndex<f64>,
    q: Vec<WeightedIndex<f64>>,
}

fn common_mass(p: &Matrix) -> Vec<f64> {
    (0..p.len()).map(|y| p.iter().map(|row| row[y]).fold(1.0, f64::min)).collect()
}

impl Regeneration {
    /// Decomposes P^t, squaring the matrix to raise ε. A sample takes about 1/ε steps, so it stops
    /// at ε ≥ 0.1, or when a squaring would cost more than it saves on `samples` samples.
    pub fn new(chain: &MarkovChain, samples: u64) -> Result<Self> {
        let (lazy, mut p, mut power) =
            (chain.period(&chain.only_class()?) > 1, chain.rows.clone(), 1u64);
        for (x, row) in p.iter_mut().enumerate().filter(|_| lazy) {
            row.iter_mut().enumerate().for_each(|(y, p)| *p = (*p + f64::from(x == y)) / 2.0);
        }
        let squaring = (p.len() as f64).powi(3);
        let (nu, epsilon) = loop {
            let nu = common_mass(&p);
            let epsilon: f64 = nu.iter().sum();
            if epsilon >= 0.1
                || epsilon > 0.0 && STEP_COST * samples.max(1) as f64 / epsilon < 2.0 * squaring
            {
                break (nu, epsilon);
            }
            require!(
                power < 1 << 62,
                "the chain mixes too slowly: even P^{power} has a common mass of only {epsilon:e}"
            );
            let matrix = dense(&p);
            (p, power) = (MarkovChain::new(rows(&(&matrix * &matrix)))?.rows, 2 * power);
        };
        let rest = |row: &Vec<f64>| {
            let rest: Vec<f64> = row.iter().zip(&nu).map(|(p, common)| p - common).collect();
            sampler(if rest.iter().any(|&p| p > 0.0) { &rest } else { row })
        };
        let epsilon = if epsilon > 1.0 - 1e-15 * p.len() as f64 { 1.0 } else { epsilon };
        Ok(Self { epsilon, power, lazy, nu: sampler(&nu), q: p.iter().map(rest).collect() })
    }

    /// One state, with exactly the invariant law.
    #[inline]
    pub fn sample(&self, generator: &mut impl Rng) -> usize {
        let sample = regenerate(
            self.epsilon,
            |generator| self.nu.sample(generator),
            |state, generator| self.q[state].sample(generator),
            generator,
        );
        sample.expect("ε was checked")
    }

    /// How often each state comes up in `samples` samples, drawn in parallel.
    pub fn counts(&self, samples: u64, seed: u64) -> Result<Vec<u64>> {
        require!((1..=1_000_000_000_000).contains(&samples), "`{SAMPLES}` must be from 1 to 1e12");
        let add_batch = |mut counts: Vec<u64>, batch: u64| {
            let mut generator = Stream::new(seed, 0, batch, Purpose::Serial).generator();
            (batch * BATCH..samples.min((batch + 1) * BATCH))
                .for_each(|_| counts[self.sample(&mut generator)] += 1);
            counts
        };
        let zeros = || vec![0; self.q.len()];
        let counts = (0..samples.div_ceil(BATCH)).into_par_iter().fold(zeros, add_batch);
        Ok(counts.reduce(zeros, |a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()))
    }
}
