//! The ground-state energies of many small ±J samples, by parallel tempering on the packed engine.
//!
//! A lane holds one sample, in four ladders. Its energy counts as found once all four have reached it, and the
//! first did so within half of the sweeps. A stack goes on for some times as long as most of its samples took
//! for that. Merging takes the other samples.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::merge::{ASSURANCE, Clock};
use crate::engine::stack::{LANES, Ladder, Stack, Tally};
use crate::engine::{Hardware, Placement, Setup, Stacker, samples_of};
use crate::error::Result;
use crate::job::Pace;
use crate::model::{Algorithm, Model};
use crate::rng::derived_seed;

pub(super) const CHAINS: usize = 4;
const RUNGS: usize = 8;
const MEASURE_EVERY: u64 = 4;
/// A stack is judged after the first of these, and whenever its sweeps have doubled. It is given up after the
/// second if no sample has been found, and after the third it waits for no more of them.
const SWEEPS: [u64; 3] = [256, 2048, 8192];
/// So few samples are quicker to merge than to wait for.
const STRAGGLERS: usize = 2;
const STEP: Duration = Duration::from_millis(100);

/// The lowest H of one sample so far.
#[derive(Clone, Copy)]
pub(super) struct Lowest {
    of_chains: [f64; CHAINS],
    /// The measurement that first gave the lowest of those, and the last one.
    times: [u64; 2],
    /// The energy at which a search with less assurance would have ended.
    pub hasty: Option<f64>,
}

impl Lowest {
    pub(super) fn energy(&self) -> f64 {
        self.of_chains.into_iter().fold(f64::INFINITY, f64::min)
    }

    pub(super) fn is_assured(&self) -> bool {
        self.hasty.is_some() && self.is_found()
    }

    fn is_found(&self) -> bool {
        self.of_chains == [self.energy(); CHAINS] && 2 * self.times[0] <= self.times[1]
    }
}

pub(super) struct Tempered {
    stacker: Stacker,
    pub placement: Placement,
}

/// Whether tempering is both quicker and surer than merging. Of 8³ samples it misses one ground state in 40.
pub(super) fn wins(model: &Model) -> bool {
    model.sites() <= if model.has_small_clusters() { 512 } else { 256 }
}

impl Tempered {
    /// For a model that can be packed, whose anneals would go over this range of β.
    pub(super) fn new(model: &Model, [hot, cold]: [f64; 2], hardware: &Hardware) -> Result<Self> {
        // Rungs as cold as the end of an anneal would only hold frozen copies.
        let cold = (cold / 2.0).max(hot);
        let beta = |rung| cold * libm::pow(hot / cold, rung as f64 / (RUNGS - 1) as f64);
        let ladder = Ladder {
            betas: (0..RUNGS).map(beta).collect(),
            chains: CHAINS,
            exchanges: true,
            houdayer: model.has_small_clusters(),
        };
        let setup = Setup::new(model.clone(), Algorithm::Metropolis, cold, 0);
        let (stacker, placement) =
            hardware.stacker(&setup, &ladder, model.samples().div_ceil(LANES))?;
        Ok(Self { stacker, placement })
    }

    /// The stacks that should run together.
    pub(super) fn flight(&self) -> usize {
        self.stacker.flight()
    }

    /// The samples of these `stacks` in turn, and the attempted flips. `None` if the time is up.
    pub(super) fn run(
        &self,
        stacks: Range<usize>,
        seed: u64,
        clock: Clock,
    ) -> Result<Option<(Vec<Lowest>, f64)>> {
        let (stacker, plan) = (&self.stacker, &self.stacker.plan);
        let start = |number: usize| {
            let samples = samples_of(&plan.setup.model, number);
            let lowest =
                vec![
                    Lowest { of_chains: [f64::INFINITY; CHAINS], times: [0; 2], hasty: None };
                    samples.len()
                ];
            (stacker.start_at_random(samples, derived_seed(seed, &[number as u64, 0])), lowest)
        };
        let mut all = Vec::from_iter(stacks.map(start));
        // Each with the sweep at which it ends, once that is known.
        let mut flight =
            Vec::from_iter(all.iter_mut().map(|(running, lowest)| (running, (lowest, None))));
        let measure =
            |(lowest, _): &mut (&mut Vec<Lowest>, Option<u64>), stack: &Stack, tally: &Tally| {
                for (lane, Lowest { of_chains, times, .. }) in lowest.iter_mut().enumerate() {
                    let mut energies = [0.0; CHAINS * RUNGS];
                    tally.add_energies(plan, &stack.couplings, lane, &mut energies);
                    let before = of_chains.iter().copied().fold(f64::INFINITY, f64::min);
                    for (own, ladder) in of_chains.iter_mut().zip(energies.chunks(RUNGS)) {
                        *own = ladder.iter().copied().fold(*own, f64::min);
                    }
                    times[1] += 1;
                    if of_chains.iter().any(|&own| own < before) {
                        times[0] = times[1];
                    }
                }
            };
        let (mut done, mut review, mut pace) = (0, SWEEPS[0], Pace::default());
        while !flight.is_empty() {
            if clock.is_late() {
                return Ok(None);
            }
            let (end, started) =
                ((done + pace.sweeps(STEP)).next_multiple_of(64).min(review), Instant::now());
            stacker.advance(&mut flight, [end, MEASURE_EVERY], measure)?;
            pace.note(end - std::mem::replace(&mut done, end), started.elapsed().as_secs_f64());
            if done == review {
                review *= 2;
                flight.retain_mut(|(_, (lowest, end))| {
                    let open = lowest.iter().filter(|own| !own.is_found()).count();
                    let is_hopeless = open == lowest.len() && done >= SWEEPS[1];
                    if end.is_none()
                        && (open <= STRAGGLERS.min(lowest.len() - 1) || done >= SWEEPS[2])
                    {
                        *end = Some(ASSURANCE * done);
                        lowest
                            .iter_mut()
                            .for_each(|own| own.hasty = own.is_found().then(|| own.energy()));
                    }
                    !is_hopeless && *end != Some(done)
                });
            }
        }
        let lanes =
            all.iter().map(|(own, lowest)| own.stack.state.sweeps as f64 * lowest.len() as f64);
        let updates = lanes.sum::<f64>() * (CHAINS * RUNGS * plan.wiring.sites) as f64;
        Ok(Some((all.into_iter().flat_map(|own| own.1).collect(), updates)))
    }
}
