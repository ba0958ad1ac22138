//! The fast CPU backend: one bit a spin, SIMD chosen at run time, threads across or within chains.

mod clusters;
mod draws;
mod neighbours;
mod philox;
mod seam;
mod sweep;
mod thresholds;
mod vector;

use fearless_simd::prelude::*;
use rayon::prelude::*;

pub(crate) use self::clusters::Clusters;
pub(crate) use self::draws::{BULK, Draws, Odds};
use self::neighbours::Grid;
use self::philox::Scratch;
use self::sweep::{HalfSweep, Rule, Workspace};
pub use self::vector::VectorLevel;
use self::vector::{TILE, lane_numbers};
use super::colours::{self, Counts};
use super::table::EAGER_DIGITS;
use super::{Batch, Engine, Setup, Survey};
use crate::Result;
use crate::model::{Lattice, Measurement, Model};
use crate::rng::{Purpose, Stream};

/// Fewer words than this take less time than handing them to another thread.
const MIN_SHARE: usize = 2 * TILE;
/// Shares stay small enough that a delayed thread's work can go to another.
const MAX_SHARE: usize = 64 * TILE;

pub(crate) struct Cpu {
    model: Model,
    lattice: Lattice,
    seed: u64,
    level: VectorLevel,
    /// Each chain's words of colour 0, then of colour 1.
    spins: Vec<u32>,
}

impl Cpu {
    pub(crate) fn new(setup: &Setup, lattice: &Lattice, level: VectorLevel) -> Self {
        let Setup { ref model, seed, chains, .. } = *setup;
        Self {
            model: model.clone(),
            lattice: lattice.clone(),
            seed,
            level,
            spins: vec![0; chains * 2 * model.shape().words()],
        }
    }

    /// The words of colour 0, then of colour 1.
    pub(crate) fn chain(&mut self, chain: usize) -> &mut [u32] {
        let words = 2 * self.model.shape().words();
        &mut self.spins[chain * words..][..words]
    }

    fn colours(&mut self, chain: usize) -> (&mut [u32], &mut [u32]) {
        let words = self.model.shape().words();
        self.chain(chain).split_at_mut(words)
    }
}

thread_local! {
    static WORKSPACE: std::cell::RefCell<Box<Workspace>> = Workspace::new().into();
}

/// Updates one colour in shares of `share` words, each on whichever thread is free.
fn update_colour(half: &HalfSweep, own: &mut [u32], share: usize) -> Counts {
    let run =
        |first, own: &mut _| WORKSPACE.with_borrow_mut(|workspace| half.run(workspace, first, own));
    if own.len() <= share {
        return run(0, own);
    }
    let shares = own.par_chunks_mut(share).enumerate();
    shares.map(|(index, own)| run(index * share, own)).reduce(Counts::default, |a, b| a + b)
}

impl Engine for Cpu {
    fn advance(&mut self, batch: &Batch) -> Result<Vec<Vec<Measurement>>> {
        let Self { model, lattice, seed, level, spins } = self;
        let (grid, words) = (Grid::from(&*lattice), model.shape().words());
        let rules: Vec<Rule> =
            batch.stages.par_iter().map(|stage| Rule::new(&stage.update, lattice)).collect();
        let threads = rayon::current_num_threads();
        let share = if (spins.len() / (2 * words)).is_multiple_of(threads) {
            words
        } else {
            words.div_ceil(threads).next_multiple_of(TILE).clamp(MIN_SHARE, MAX_SHARE)
        };
        let chains = spins.par_chunks_mut(2 * words).enumerate();
        let series = chains.map(|(chain, spins)| {
            let (mut own, mut other) = spins.split_at_mut(words);
            let mut series = Vec::new();
            for sweep in batch.sweeps.clone() {
                let (rule, measure) = (&rules[batch.stage_index(sweep)], batch.measures(sweep));
                let mut counts = [Counts::default(); 2];
                for (colour, counts) in counts.iter_mut().enumerate() {
                    let stream = Stream::new(*seed, chain, sweep, Purpose::colour(colour));
                    let half =
                        HalfSweep { level: *level, grid, rule, stream, colour, other, measure };
                    *counts = update_colour(&half, own, share);
                    std::mem::swap(&mut own, &mut other);
                }
                if measure {
                    let field = batch.stage(sweep).conditions.field;
                    series.push(model.measurement(field, colours::tally(lattice, counts)));
                }
            }
            series
        });
        Ok(series.collect())
    }

    fn unlike_pairs(&mut self, survey: &Survey, chains: usize) -> Result<Vec<u64>> {
        let (mut counts, level) = (vec![0; survey.counts()], self.level);
        for chain in 0..chains {
            let (even, odd) = self.colours(chain);
            survey.count(level, chain, [even, odd], &mut counts);
        }
        Ok(counts)
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        let rows = self.model.shape().walk(first);
        let (even, odd) = self.colours(chain);
        for ((index, word), (parity, _)) in (first..).zip(words).zip(rows) {
            *word = colours::join([even[index], odd[index]], parity);
        }
        Ok(())
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        let rows = self.model.shape().walk(first);
        let (even, odd) = self.colours(chain);
        for ((index, &word), (parity, _)) in (first..).zip(words).zip(rows) {
            [even[index], odd[index]] = colours::split(word, parity);
        }
        Ok(())
    }
}

/// One Philox call in every lane of a vector, for the known-answer test.
pub(crate) fn philox_lanes(level: VectorLevel, key: [u32; 2], counter: [u32; 4]) -> Vec<[u32; 4]> {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, stream: Stream, word: u32, block: u32) -> Vec<[u32; 4]> {
        let (mut outputs, mut scratch) = (Vec::new(), <Scratch>::NEW);
        let words = |_| S::u32s::simd_from(simd, word);
        philox::draw(simd, &mut scratch, stream, (block, 1), words, |_, [digits]| {
            outputs.extend((0..S::u32s::LEN).map(|lane| digits.map(|vector| vector[lane])));
        });
        outputs
    }
    let stream = Stream { key, fixed: [counter[0], counter[2]] };
    fearless_simd::dispatch!(level.0, simd => lanes(simd, stream, counter[1], counter[3]))
}

/// Draws the eager digits of `words` words, and does nothing with them.
pub(crate) fn draw_only(level: VectorLevel, sweep: u64, words: usize) {
    #[inline(always)]
    fn draw<S: Simd>(simd: S, stream: Stream, words: usize) {
        let mut scratch = <Scratch>::NEW;
        for first in (0..words).step_by(TILE) {
            let firsts = lane_numbers(simd) + first as u32;
            philox::draw::<S, { EAGER_DIGITS / 4 }, _>(
                simd,
                std::hint::black_box(&mut scratch),
                stream,
                (0, TILE),
                #[inline(always)]
                |at| firsts + at as u32,
                #[inline(always)]
                |_, _| std::hint::black_box(()),
            );
        }
    }
    let stream = std::hint::black_box(Stream::new(1, 0, sweep, Purpose::EvenSites));
    fearless_simd::dispatch!(level.0, simd => draw(simd, stream, words));
}
