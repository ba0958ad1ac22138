//! Metropolis–Hastings on any state space, and the tuned random walk on R^d.

use std::fmt::Debug;

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::Serialize;

use super::chain::MAX_DRAWS;
use crate::error::{Result, require};
use crate::rng::{Philox, Purpose, Stream};
use crate::stats::{Diagnostics, Moments, diagnose};

/// A chain on any type of state. `examples/hastings.rs` has one with an asymmetric proposal.
pub struct Metropolis<S, F> {
    state: S,
    value: f64,
    log_density: F,
}

impl<S: Debug, F: FnMut(&S) -> f64> Metropolis<S, F> {
    /// From a state of positive density, which need not be normalised.
    pub fn new(state: S, mut log_density: F) -> Result<Self> {
        let value = log_density(&state);
        require!(
            value.is_finite(),
            "the log-density is {value} at the start, {state:?}; start where it is finite"
        );
        Ok(Self { state, value, log_density })
    }

    /// The present state.
    pub fn state(&self) -> &S {
        &self.state
    }

    /// Offers the move from x to `proposal` y, with the Hastings factor ln(q(x | y) / q(y | x)), and
    /// returns whether it was taken. A log-density of −∞ rejects it, and NaN is an error.
    pub fn step(
        &mut self,
        proposal: S,
        log_hastings: f64,
        generator: &mut impl Rng,
    ) -> Result<bool> {
        let value = (self.log_density)(&proposal);
        require!(
            value < f64::INFINITY,
            "the log-density is {value} at {proposal:?}; it must be -inf where the density is 0"
        );
        require!(!log_hastings.is_nan(), "the Hastings factor is NaN for the move to {proposal:?}");
        let accepted = value > f64::NEG_INFINITY
            && generator.random::<f64>() < libm::exp(value - self.value + log_hastings);
        if accepted {
            (self.state, self.value) = (proposal, value);
        }
        Ok(accepted)
    }
}

const SCOUTS: usize = 64;

/// Random-walk Metropolis with normal steps.
#[derive(Clone, Debug, Serialize)]
pub struct WalkSettings {
    /// A point of positive density, around which the chains start far apart.
    pub start: Vec<f64>,
    /// The number of chains.
    pub chains: usize,
    /// The steps of each that are kept.
    pub steps: u64,
    /// The steps before those, in which the step size is tuned.
    pub burn_in: u64,
    /// The key of all random numbers.
    pub seed: u64,
}

/// The draws of a random walk.
#[derive(Clone, Debug, Serialize)]
pub struct Walk {
    /// The acceptance rate: the fraction of the kept steps that moved.
    pub acceptance: f64,
    /// The standard deviation of each chain's proposals, per coordinate.
    pub step_sizes: Vec<f64>,
    /// By coordinate, then by chain.
    #[serde(skip)]
    pub draws: Vec<Vec<Vec<f64>>>,
    /// For each coordinate, the diagnostics of a second walk whose steps grow with the distance.
    /// Steps of one size hardly enter a heavy tail, so the draws alone would not show it.
    #[serde(skip)]
    pub tails: Vec<Diagnostics>,
}

impl WalkSettings {
    /// Settings for four chains, with more steps and a longer burn-in in higher dimensions.
    pub fn new(start: Vec<f64>, seed: u64) -> Self {
        let dimension = start.len().max(1) as u64;
        let steps = (10_000 + 5000 * dimension).min(MAX_DRAWS / (4 * dimension));
        Self { start, chains: 4, steps, burn_in: 4000 + 1000 * dimension, seed }
    }

    /// Walks on a density.
    ///
    /// ```
    /// let walk = isinglass::WalkSettings::new(vec![0.0], 1).walk(|x| -x[0] * x[0] / 2.0)?;
    /// assert!((isinglass::diagnose(&walk.draws[0])?.sd - 1.0).abs() < 0.03);
    /// # Ok::<(), isinglass::Error>(())
    /// ```
    pub fn walk(&self, log_density: impl Fn(&[f64]) -> f64 + Sync) -> Result<Walk> {
        let numbers =
            self.steps.saturating_mul(self.chains as u64).saturating_mul(self.start.len() as u64);
        require!(
            (1..=MAX_DRAWS).contains(&numbers)
                && self.chains <= 4096
                && self.burn_in <= 100 * MAX_DRAWS,
            "steps × chains × dimensions must be from 1 to 1e8, with at most 4096 chains and a burn-in of 1e10"
        );
        let chains: Vec<_> = (self.starts(&log_density)?.into_par_iter().enumerate())
            .map(|(chain, start)| self.chain(chain, start, &log_density))
            .collect();
        let mut walk = Walk {
            acceptance: 0.0,
            step_sizes: Vec::new(),
            tails: Vec::new(),
            draws: vec![Vec::new(); self.start.len()],
        };
        for chain in chains {
            let (draws, acceptance, step_size) = chain?;
            walk.draws.iter_mut().zip(draws).for_each(|(chains, draws)| chains.push(draws));
            walk.acceptance += acceptance / self.chains as f64;
            walk.step_sizes.push(step_size);
        }
        // The second walk fails if the first was very short or never moved. Then no tails are
        // reported.
        walk.tails = self.tails(&walk.draws, &log_density).unwrap_or_default();
        Ok(walk)
    }

    /// Probes the tails with a second walk, which starts from the last of `draws` and steps in u,
    /// where x = mean + sd · sinh u. A tail that falls as a power of x falls exponentially in u, so
    /// this walk can explore it.
    fn tails(
        &self,
        draws: &[Vec<Vec<f64>>],
        log_density: &(impl Fn(&[f64]) -> f64 + Sync),
    ) -> Result<Vec<Diagnostics>> {
        let scales: Vec<(f64, f64)> = (draws.iter())
            .map(|chains| chains.iter().map(|chain| Moments::of(chain)).sum())
            .map(|all: Moments| (all.mean, all.variance().sqrt()))
            .collect();
        let x = |axis: usize, u: f64| scales[axis].0 + scales[axis].1 * libm::sinh(u);
        let in_u = |u: &[f64]| {
            let point: Vec<f64> = u.iter().enumerate().map(|(axis, &u)| x(axis, u)).collect();
            let value =
                log_density(&point) + u.iter().map(|&u| libm::log(libm::cosh(u))).sum::<f64>();
            // This walk goes much further out than the first, where a formula may overflow. Such
            // points are rejected.
            if value.is_finite() { value } else { f64::NEG_INFINITY }
        };
        let chain = |chain: usize| {
            let ends = draws.iter().map(|chains| chains[chain][chains[chain].len() - 1]);
            let start = ends.zip(&scales).map(|(x, (mean, sd))| libm::asinh((x - mean) / sd));
            Ok(self.chain(2 * self.chains + SCOUTS + chain, start.collect(), &in_u)?.0)
        };
        let chains: Vec<_> = (0..self.chains).into_par_iter().map(chain).collect::<Result<_>>()?;
        let along = |axis: usize| {
            let in_x = |chain: &Vec<Vec<f64>>| chain[axis].iter().map(|&u| x(axis, u)).collect();
            diagnose(&chains.iter().map(in_x).collect::<Vec<Vec<f64>>>())
        };
        (0..draws.len()).map(along).collect()
    }

    /// Chooses the starting points. Many short trial chains, the scouts, climb towards high
    /// density. The real chains start from those of their end points that lie furthest apart, so
    /// that distant modes are found.
    fn starts(&self, log_density: &(impl Fn(&[f64]) -> f64 + Sync)) -> Result<Vec<Vec<f64>>> {
        let scouting = Self { steps: 1, burn_in: self.burn_in / 16, ..self.clone() };
        let scout = |scout| {
            let start = self.spread_start(scout, log_density);
            Ok(scouting.chain(self.chains + scout, start, log_density)?.0.concat())
        };
        let ends: Vec<Result<_>> =
            (0..SCOUTS.max(self.chains)).into_par_iter().map(scout).collect();
        let mut ends: Vec<_> =
            ends.into_iter().map(|end| Ok((end?, f64::INFINITY))).collect::<Result<_>>()?;
        let furthest = |_| {
            let index = (0..ends.len()).max_by(|&a, &b| ends[a].1.total_cmp(&ends[b].1));
            let chosen: Vec<f64> = ends.swap_remove(index.unwrap_or(0)).0;
            for (end, gap) in &mut ends {
                *gap = gap.min(end.iter().zip(&chosen).map(|(a, b)| (a - b).powi(2)).sum());
            }
            chosen
        };
        Ok((0..self.chains).map(furthest).collect())
    }

    /// The starting point of a scout. Scouts come in pairs, on opposite sides of `self.start`, and
    /// the pairs are alternately near and far. The distance is halved until the density is
    /// positive.
    fn spread_start(&self, chain: usize, log_density: &impl Fn(&[f64]) -> f64) -> Vec<f64> {
        let mut generator = Stream::new(self.seed, chain / 2, 0, Purpose::Start).generator();
        let direction: Vec<f64> = self
            .start
            .iter()
            .map(|_| generator.random_range(0.5..1.0) * if generator.random() { 1.0 } else { -1.0 })
            .collect();
        let reach = [2.0, -2.0, 50.0, -50.0][chain % 4];
        let point = |halvings| {
            self.start
                .iter()
                .zip(&direction)
                .map(|(x, way)| x + way * reach / 2f64.powi(halvings))
                .collect::<Vec<_>>()
        };
        (0..40)
            .map(point)
            .find(|point| log_density(point).is_finite())
            .unwrap_or_else(|| self.start.clone())
    }

    /// Runs one chain, and returns its draws, its acceptance rate and its tuned step size.
    fn chain(
        &self,
        chain: usize,
        start: Vec<f64>,
        log_density: &impl Fn(&[f64]) -> f64,
    ) -> Result<(Vec<Vec<f64>>, f64, f64)> {
        let dimension = self.start.len() as f64;
        let target = 0.234 + (0.44 - 0.234) / (dimension * dimension.sqrt());
        let mut generator: Philox = Stream::new(self.seed, chain, 0, Purpose::Serial).generator();
        let mut walker = Metropolis::new(start, |x: &Vec<f64>| log_density(x))?;
        let (mut draws, mut accepted, mut size) =
            (vec![Vec::new(); self.start.len()], 0, 2.4 / dimension.sqrt());
        for step in 0..self.burn_in + self.steps {
            let proposal = walker
                .state()
                .iter()
                .map(|x| x + size * generator.sample::<f64, _>(StandardNormal))
                .collect();
            let moved = walker.step(proposal, 0.0, &mut generator)?;
            if step < self.burn_in {
                // Tune the step size towards the target acceptance rate. The gain is constant for
                // the first half of the burn-in and then decays. Tuning after the burn-in would
                // bias the draws.
                let gain = 0.1 / (1.0 + step.saturating_sub(self.burn_in / 2) as f64 / 50.0);
                size *= libm::exp(gain * (f64::from(moved) - target));
                require!(
                    size < 1e50,
                    "the steps grow without bound, so the density cannot be normalised"
                );
            } else {
                accepted += u64::from(moved);
                draws.iter_mut().zip(walker.state()).for_each(|(draws, &x)| draws.push(x));
            }
        }
        require!(accepted > 0 || self.steps < 100, "a chain never moved from {:?}", walker.state());
        Ok((draws, accepted as f64 / self.steps as f64, size))
    }
}
