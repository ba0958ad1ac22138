//! Checkerboard sweeps of a chain, a square or a cube, or of one rank's slab of it.

use std::ops::Range;

use rayon::prelude::*;

use super::neighbours::Grid;
use super::rule::Rule;
use super::sweep::{HalfSweep, Workspace};
use super::vector::TILE;
use crate::Result;
use crate::engine::colours::{self, Counts};
use crate::engine::combs::Rows;
use crate::engine::contract::{Member, SlabEngine, members};
use crate::engine::copies::{Copies, Kept, OnHost};
use crate::engine::cut::SHEET_LAYERS;
use crate::engine::pairs::Block;
use crate::engine::ranges::{overlap, scaled};
use crate::engine::slab::{Slab, Stretch};
use crate::engine::table::Table;
use crate::engine::{Batch, Course, Engine, Sums, Survey, VectorLevel, Window};
use crate::model::{Lattice, Layers, Shape};
use crate::rng::Purpose;

/// A *chunk* is the part of one colour's words that a thread updates as one task. Below this many
/// words, handing it to another thread takes longer than updating it.
const MIN_CHUNK: usize = 2 * TILE;
/// The most words in a chunk. Small chunks let other threads take over the work of a delayed one.
const MAX_CHUNK: usize = 64 * TILE;

pub(crate) struct Cpu {
    lattice: Lattice,
    level: VectorLevel,
    /// The words of one colour that are stored, and the lattice that those would make by themselves.
    slab: Slab,
    grid: Grid,
    /// Each replica's words of colour 0, then of colour 1.
    spins: Vec<u32>,
    kept: Kept<u32>,
}

impl Cpu {
    pub(crate) fn new(lattice: &Lattice, replicas: usize, level: VectorLevel) -> Self {
        Self::of_slab(lattice, replicas, level, &Slab::whole())
    }

    pub(crate) fn of_slab(
        lattice: &Lattice,
        replicas: usize,
        level: VectorLevel,
        sheets: &Slab,
    ) -> Self {
        let (mut grid, shape) = (Grid::from(lattice), lattice.shape());
        let slab = sheets.scaled(SHEET_LAYERS * grid.reach().max(1), shape.words());
        match grid.dimension {
            3 => grid.shape.depth = slab.len() / grid.reach(),
            _ => grid.shape.height = slab.len() / shape.row_words(),
        }
        let words = 2 * slab.len();
        let (spins, kept) = (vec![0; replicas * words], Kept::new(replicas, words));
        Self { lattice: lattice.clone(), level, slab, grid, spins, kept }
    }

    /// The words of colour 0, then of colour 1.
    pub(crate) fn replica(&mut self, replica: usize) -> &mut [u32] {
        let words = 2 * self.slab.len();
        &mut self.spins[replica * words..][..words]
    }

    fn colours(&mut self, replica: usize) -> (&mut [u32], &mut [u32]) {
        let words = self.slab.len();
        self.replica(replica).split_at_mut(words)
    }

    /// As [`Engine::read`].
    fn copy_out(&self, replica: usize, first: usize, words: &mut [u64]) -> Result<()> {
        let (rows, own, length) =
            (self.lattice.shape().walk(first), self.slab.own(), self.slab.len());
        let (even, odd) = self.spins[2 * replica * length..].split_at(length);
        let stored = first - own.whole.start + own.first..;
        for ((index, word), (parity, _)) in stored.zip(words).zip(rows) {
            *word = colours::join([even[index], odd[index]], parity);
        }
        Ok(())
    }

    /// The words of one colour in some `sheets` of the whole lattice.
    fn words_of(&self, sheets: &Range<usize>) -> Range<usize> {
        scaled(sheets, SHEET_LAYERS * self.grid.reach(), self.lattice.shape().words())
    }

    /// Where those are stored.
    fn stored(&self, sheets: &Range<usize>) -> Range<usize> {
        self.slab.within(self.words_of(sheets)).next().expect("they are in the slab").stored()
    }

    /// The own rows of each replica.
    fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        let (own, words) = (self.slab.own(), self.slab.len());
        self.spins.chunks(2 * words).map(move |both| block(self.grid.shape, &own, both))
    }

    /// Runs `courses`. Returns for each of their replicas what `finish` makes of each measured sweep.
    fn run<T: Send>(
        &mut self,
        courses: &[Course],
        finish: impl Fn([Counts; 2]) -> T + Sync,
    ) -> Vec<Vec<T>> {
        let Self { ref lattice, level, ref slab, grid, ref mut spins, ref mut kept } = *self;
        let words = slab.len();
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
        let series =
            members.into_par_iter().map(|Member { course, replica, state: (state, mut flips) }| {
                let (course, rules) = (&courses[course], &rules[course]);
                let mut series = Vec::new();
                for sweep in course.sweeps.clone() {
                    let (mut own, mut other) = state.split_at_mut(words);
                    let (rule, measure) =
                        (&rules[course.stage_index(sweep)], course.measures(sweep));
                    let mut counts = [Counts::default(); 2];
                    for (colour, counts) in counts.iter_mut().enumerate() {
                        let stream = course.stream(replica, sweep, Purpose::colour(colour));
                        for stretch in slab.stretches() {
                            let measure = measure && stretch.is_own;
                            let half =
                                HalfSweep { level, grid, rule, stream, colour, other, measure };
                            *counts = *counts + update(&half, stretch, own, chunk);
                        }
                        flips.mark(colour * words, own);
                        std::mem::swap(&mut own, &mut other);
                    }
                    if measure {
                        series.push(finish(counts));
                    }
                    course.look(replica, sweep, |layers, ups| {
                        add_layers(level, layers, &block(grid.shape, &slab.own(), state), ups)
                    });
                }
                series
            });
        series.collect()
    }
}

thread_local! {
    static WORKSPACE: std::cell::RefCell<Box<Workspace>> = Workspace::new().into();
}

/// Updates a `stretch` of one `colour` in chunks of `chunk` words, each on whichever thread is free.
fn update(half: &HalfSweep, stretch: &Stretch, colour: &mut [u32], chunk: usize) -> Counts {
    let own = &mut colour[stretch.stored()];
    let run = |at: usize, own: &mut _| {
        let firsts = [stretch.first + at, stretch.whole.start + at];
        WORKSPACE.with_borrow_mut(|workspace| half.run(workspace, firsts, own))
    };
    if own.len() <= chunk {
        return run(0, own);
    }
    let chunks = own.par_chunks_mut(chunk).enumerate();
    chunks.map(|(index, own)| run(index * chunk, own)).reduce(Counts::default, |a, b| a + b)
}

/// The rows of a `stretch`, among the stored words of `both` colours.
fn block<'a>(shape: Shape, stretch: &Stretch, both: &'a [u32]) -> Block<'a> {
    let (even, odd) = both.split_at(both.len() / 2);
    Block {
        rows: stretch.whole.start / shape.row_words()..stretch.whole.end / shape.row_words(),
        colours: [&even[stretch.stored()], &odd[stretch.stored()]],
    }
}

/// Adds the set bits of a `block` to the `counts` of its `layers`.
fn add_layers(level: VectorLevel, layers: &Layers, block: &Block, counts: &mut [u64]) {
    let (Block { rows, colours }, Shape { height, depth, .. }) = (block, layers.shape);
    let planes = rows.start / height..rows.end / height;
    let held = if depth > 1 { [0..height, planes] } else { [rows.clone(), 0..1] };
    for (colour, words) in colours.iter().enumerate() {
        let rows = Rows { held: held.clone(), ..Rows::whole(layers.shape, Some(colour)) };
        rows.combs(layers).iter().for_each(|comb| comb.add(level, layers, (words, 0), counts));
    }
}

impl Engine for Cpu {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        Ok(Box::new(self.run(courses, colours::summing(&self.lattice))))
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        let stores = self.spins.chunks_mut(2 * self.slab.len());
        Ok(Some(Box::new(OnHost(&mut self.kept, stores.collect()))))
    }

    fn looks_in_passing(&self) -> bool {
        true
    }

    fn count_layers(&mut self, layers: &Layers, replicas: Range<usize>) -> Result<Vec<u64>> {
        let mut counts = vec![0; replicas.len() * layers.counts()];
        let blocks = self.blocks().skip(replicas.start);
        for (counts, block) in counts.chunks_mut(layers.counts()).zip(blocks) {
            add_layers(self.level, layers, &block, counts);
        }
        Ok(counts)
    }

    fn unlike_pairs(&mut self, survey: &Survey) -> Result<Option<Vec<u64>>> {
        let mut counts = vec![0; survey.counts()];
        for (replica, block) in self.blocks().enumerate() {
            survey.count(self.level, replica, [&block; 2], &mut counts);
        }
        Ok(Some(counts))
    }

    fn block_sums(&mut self, window: &Window) -> Result<Option<Vec<u32>>> {
        let (shape, block, [columns, rows]) = (self.lattice.shape(), window.block, window.pixels());
        if !(2..1 << 16).contains(&block) {
            return Ok(None);
        }
        let (top, mut sums) = (window.top(shape), vec![0; columns * rows]);
        let own = self.blocks().next().expect("there is a chain").rows;
        let own = overlap(
            &(own.start.saturating_sub(top)..own.end.saturating_sub(top)),
            &(0..window.crop.height),
        );
        let lines = sums
            .par_chunks_mut(columns)
            .enumerate()
            .with_min_len(MIN_CHUNK / shape.row_words() + 1);
        lines.try_for_each(|(line, sums)| {
            let read = |first, words: &mut _| self.copy_out(0, first, words);
            window.count_ups(
                shape,
                overlap(&own, &(line * block..(line + 1) * block)),
                read,
                |_, ups| {
                    sums.iter_mut().zip(ups).for_each(|(sum, &ups)| *sum = ups as u32);
                    Ok(())
                },
            )
        })?;
        Ok(Some(sums))
    }

    fn read(&mut self, replica: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.copy_out(replica, first, words)
    }

    fn write(&mut self, replica: usize, first: usize, words: &[u64]) -> Result<()> {
        let (rows, own) = (self.lattice.shape().walk(first), self.slab.own());
        let (even, odd) = self.colours(replica);
        let stored = first - own.whole.start + own.first..;
        for ((index, &word), (parity, _)) in stored.zip(words).zip(rows) {
            [even[index], odd[index]] = colours::split(word, parity);
        }
        Ok(())
    }
}

impl SlabEngine for Cpu {
    fn tally(&mut self, course: &Course) -> Result<Vec<Vec<i64>>> {
        let series = self.run(std::slice::from_ref(course), colours::tally);
        Ok(series.into_iter().map(Vec::into_flattened).collect())
    }

    fn sums(&self, tally: &[i64]) -> Sums {
        colours::sums_of(&self.lattice, tally)
    }

    fn export(&mut self, sheets: &[Range<usize>], into: &mut [Vec<u32>]) -> Result<()> {
        for (sheets, into) in sheets.iter().zip(into) {
            let stored = self.stored(sheets);
            self.spins
                .chunks(self.slab.len())
                .for_each(|colour| into.extend(&colour[stored.clone()]));
        }
        Ok(())
    }

    fn import(&mut self, sheets: &Range<usize>, words: &[u32]) -> Result<()> {
        let stored = self.stored(sheets);
        for (colour, words) in
            self.spins.chunks_mut(self.slab.len()).zip(words.chunks(stored.len()))
        {
            colour[stored.clone()].copy_from_slice(words);
        }
        Ok(())
    }

    fn unlike_pairs_with(
        &mut self,
        survey: &Survey,
        (sheets, words): (&Range<usize>, &[u32]),
    ) -> Result<Vec<u64>> {
        let visitor = Stretch { whole: self.words_of(sheets), first: 0, is_own: false };
        let (mut counts, visitors) =
            (vec![0; survey.counts()], words.chunks(2 * visitor.whole.len()));
        for (replica, (own, both)) in self.blocks().zip(visitors).enumerate() {
            survey.count(
                self.level,
                replica,
                [&own, &block(survey.shape, &visitor, both)],
                &mut counts,
            );
        }
        Ok(counts)
    }
}
