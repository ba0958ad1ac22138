//! The fast CPU backend: one bit a spin, SIMD chosen at run time, threads across or within chains.

mod clusters;
mod draws;
mod lanes;
mod neighbours;
mod philox;
mod rule;
mod seam;
mod stack;
mod sweep;
mod thresholds;
mod vector;

use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;

pub(crate) use self::clusters::Clusters;
pub(crate) use self::draws::{BULK, Draws, Odds};
pub(crate) use self::lanes::Lanes;
use self::neighbours::Grid;
use self::philox::Scratch;
use self::rule::Rule;
pub(crate) use self::stack::StackKernels;
use self::sweep::{HalfSweep, Workspace};
use self::vector::{TILE, lane_numbers};
use super::colours::{self, Counts};
use super::combs::Rows;
use super::contract::{Member, members};
use super::copies::{Copies, Kept, OnHost};
use super::level::VectorLevel;
use super::table::{EAGER_DIGITS, Table};
use super::{Batch, Course, Engine, Survey};
use crate::Result;
use crate::model::{Lattice, Layers};
use crate::rng::{Purpose, Stream};

/// A *chunk* is the part of one colour's words that a thread updates as one task. Below this many
/// words, handing it to another thread takes longer than updating it.
const MIN_CHUNK: usize = 2 * TILE;
/// The most words in a chunk. Small chunks let other threads take over the work of a delayed one.
const MAX_CHUNK: usize = 64 * TILE;

pub(crate) struct Cpu {
    lattice: Lattice,
    level: VectorLevel,
    /// Each replica's words of colour 0, then of colour 1.
    spins: Vec<u32>,
    kept: Kept<u32>,
}

impl Cpu {
    pub(crate) fn new(lattice: &Lattice, replicas: usize, level: VectorLevel) -> Self {
        let words = 2 * lattice.shape().words();
        let (spins, kept) = (vec![0; replicas * words], Kept::new(replicas, words));
        Self { lattice: lattice.clone(), level, spins, kept }
    }

    /// The words of colour 0, then of colour 1.
    pub(crate) fn replica(&mut self, replica: usize) -> &mut [u32] {
        let words = 2 * self.lattice.shape().words();
        &mut self.spins[replica * words..][..words]
    }

    fn colours(&mut self, replica: usize) -> (&mut [u32], &mut [u32]) {
        let words = self.lattice.shape().words();
        self.replica(replica).split_at_mut(words)
    }
}

thread_local! {
    static WORKSPACE: std::cell::RefCell<Box<Workspace>> = Workspace::new().into();
}

/// Updates one colour in chunks of `chunk` words, each on whichever thread is free.
fn update_colour(half: &HalfSweep, own: &mut [u32], chunk: usize) -> Counts {
    let run =
        |first, own: &mut _| WORKSPACE.with_borrow_mut(|workspace| half.run(workspace, first, own));
    if own.len() <= chunk {
        return run(0, own);
    }
    let chunks = own.par_chunks_mut(chunk).enumerate();
    chunks.map(|(index, own)| run(index * chunk, own)).reduce(Counts::default, |a, b| a + b)
}

/// Adds the set bits of one replica's two colours to the `counts` of its `layers`.
fn add_layers(level: VectorLevel, layers: &Layers, colours: [&[u32]; 2], counts: &mut [u64]) {
    for (colour, words) in colours.into_iter().enumerate() {
        let combs = Rows::whole(layers.shape, Some(colour)).combs(layers);
        combs.iter().for_each(|comb| comb.add(level, layers, (words, 0), counts));
    }
}

impl Engine for Cpu {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let Self { lattice, level, spins, kept } = self;
        let (grid, words) = (Grid::from(&*lattice), lattice.shape().words());
        let rules = |course: &Course| {
            course
                .stages
                .par_iter()
                .map(|stage| Rule::new(Table::new(&stage.update, lattice), &[lattice.only_shell()]))
                .collect()
        };
        let rules: Vec<Vec<Rule>> = courses.iter().map(rules).collect();
        let (members, threads) = (
            members(courses, spins.chunks_mut(2 * words).zip(kept.flips())),
            rayon::current_num_threads(),
        );
        let chunk = if members.len().is_multiple_of(threads) {
            words
        } else {
            words.div_ceil(threads).next_multiple_of(TILE).clamp(MIN_CHUNK, MAX_CHUNK)
        };
        let sums = colours::summing(lattice);
        let series =
            members.into_par_iter().map(|Member { course, replica, state: (state, mut flips) }| {
                let (course, rules) = (&courses[course], &rules[course]);
                let (mut own, mut other) = state.split_at_mut(words);
                let mut series = Vec::new();
                for sweep in course.sweeps.clone() {
                    let (rule, measure) =
                        (&rules[course.stage_index(sweep)], course.measures(sweep));
                    let mut counts = [Counts::default(); 2];
                    for (colour, counts) in counts.iter_mut().enumerate() {
                        let stream = course.stream(replica, sweep, Purpose::colour(colour));
                        let half =
                            HalfSweep { level: *level, grid, rule, stream, colour, other, measure };
                        *counts = update_colour(&half, own, chunk);
                        flips.mark(colour * words, own);
                        std::mem::swap(&mut own, &mut other);
                    }
                    if measure {
                        series.push(sums(counts));
                    }
                    course.look(replica, sweep, |layers, ups| {
                        add_layers(*level, layers, [own, other], ups)
                    });
                }
                series
            });
        Ok(Box::new(series.collect::<Vec<_>>()))
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        let stores = self.spins.chunks_mut(2 * self.lattice.shape().words());
        Ok(Some(Box::new(OnHost(&mut self.kept, stores.collect()))))
    }

    fn looks_in_passing(&self) -> bool {
        true
    }

    fn count_layers(&mut self, layers: &Layers, replicas: Range<usize>) -> Result<Vec<u64>> {
        let (mut counts, level) = (vec![0; replicas.len() * layers.counts()], self.level);
        for (replica, counts) in replicas.zip(counts.chunks_mut(layers.counts())) {
            let (even, odd) = self.colours(replica);
            add_layers(level, layers, [even, odd], counts);
        }
        Ok(counts)
    }

    fn unlike_pairs(&mut self, survey: &Survey) -> Result<Option<Vec<u64>>> {
        let (mut counts, words) = (vec![0; survey.counts()], self.lattice.shape().words());
        for (replica, spins) in self.spins.chunks(2 * words).enumerate() {
            survey.count(self.level, replica, spins.split_at(words).into(), &mut counts);
        }
        Ok(Some(counts))
    }

    fn read(&mut self, replica: usize, first: usize, words: &mut [u64]) -> Result<()> {
        let rows = self.lattice.shape().walk(first);
        let (even, odd) = self.colours(replica);
        for ((index, word), (parity, _)) in (first..).zip(words).zip(rows) {
            *word = colours::join([even[index], odd[index]], parity);
        }
        Ok(())
    }

    fn write(&mut self, replica: usize, first: usize, words: &[u64]) -> Result<()> {
        let rows = self.lattice.shape().walk(first);
        let (even, odd) = self.colours(replica);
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

/// Draws the eager digits of `words` words and discards them, to time the generator alone.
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
