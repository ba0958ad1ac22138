//! Swendsen–Wang on packed hypercubic lattices.
//!
//! A *run* is a stretch of a row that active Fortuin–Kasteleyn bonds connect. The union-find works
//! on whole runs, not on single sites.

use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::seam::Seam;
use super::thresholds::Thresholds;
use super::vector::{MAX_LANES, TILE};
use crate::Result;
use crate::engine::contract::{Member, Stage, members};
use crate::engine::forest::{Forest, GHOST};
use crate::engine::level::VectorLevel;
use crate::engine::packed::{FIELD, Packed};
use crate::engine::sums::Sums;
use crate::engine::{Batch, Course, Engine, Setup};
use crate::model::{Conditions, Lattice, activation};
use crate::rng::{Purpose, Stream};

pub(crate) struct Clusters {
    lattice: Packed,
    coupling: f64,
    level: VectorLevel,
    spins: Vec<u64>,
    /// One workspace for each chain that can be updated at the same time.
    workspaces: Vec<Workspace>,
}

struct Workspace {
    seam: Box<Seam>,
    forest: Forest,
    /// For each word, the mask of the sites that begin a run. `before` has the number of runs that
    /// begin in earlier words.
    starts: Vec<u64>,
    before: Vec<u32>,
    bonds: Vec<u64>,
}

impl Workspace {
    /// Draws the Fortuin–Kasteleyn bonds: each satisfied bond in `self.bonds` stays set with the
    /// probability in `thresholds`, and is otherwise cleared.
    fn activate(&mut self, level: VectorLevel, thresholds: &Thresholds, stream: Stream) {
        self.seam.prepare(thresholds);
        for (tile, bonds) in self.bonds.chunks_mut(TILE / 2).enumerate() {
            let (seam, words) = (&mut self.seam, 2 * bonds.len());
            let (sites, _) = seam.inputs();
            for (halves, bonds) in sites.0.as_chunks_mut().0.iter_mut().zip(&*bonds) {
                *halves = [*bonds as u32, (bonds >> 32) as u32];
            }
            sites.0[words..words + MAX_LANES].fill(0);
            let first = tile * TILE;
            seam.decide(level, thresholds, stream, first..first + words, [&[]; 2]);
            for (bonds, &[low, high]) in bonds.iter_mut().zip(seam.hits.0.as_chunks().0) {
                *bonds = u64::from(high) << 32 | u64::from(low);
            }
        }
    }

    /// The number of the run that holds a site. Runs count from 1, since 0 is the ghost spin.
    #[inline(always)]
    fn run(&self, word: usize, bit: u32) -> u32 {
        self.before[word] + (self.starts[word] << (63 - bit)).count_ones()
    }

    /// Numbers the runs that the active bonds along x make. Where an active bond crosses the
    /// periodic boundary, it joins the row's last run to its first.
    #[inline(always)]
    fn find_runs(&mut self, lattice: &Packed) {
        let (row_words, mut runs) = (lattice.shape.row_words(), 0);
        for row in (0..self.bonds.len()).step_by(row_words) {
            let mut carry = 0;
            for word in row..row + row_words {
                let sites =
                    if word + 1 == row + row_words { u64::MAX >> (63 - lattice.top) } else { !0 };
                (self.starts[word], self.before[word]) =
                    (!(self.bonds[word] << 1 | carry) & sites, runs);
                (carry, runs) = (self.bonds[word] >> 63, runs + self.starts[word].count_ones());
            }
        }
        self.forest.reset(runs as usize);
        for last in (row_words - 1..self.bonds.len()).step_by(row_words) {
            if self.bonds[last] >> lattice.top & 1 == 1 {
                self.forest
                    .join(self.run(last, lattice.top as u32), self.run(last + 1 - row_words, 0));
            }
        }
    }

    /// Joins the runs of `word` along its active bonds to the runs of word `next`, or to the ghost
    /// spin if `next` is `None`.
    #[inline(always)]
    fn join(&mut self, word: usize, next: Option<usize>) {
        // Skip a bond if the bond to its left is active and joins the same two runs.
        let new_run = self.starts[word] | next.map_or(0, |next| self.starts[next]);
        let mut bonds = self.bonds[word] & (!(self.bonds[word] << 1) | new_run);
        while bonds != 0 {
            let bit = bonds.trailing_zeros();
            self.forest.join(self.run(word, bit), next.map_or(GHOST, |next| self.run(next, bit)));
            bonds &= bonds - 1;
        }
    }

    /// Flips each cluster by the coin of its lowest site, and returns how many spins flipped.
    #[inline(always)]
    fn flip(&mut self, lattice: &Packed, spins: &mut [u64], signs: Stream) -> u64 {
        let (mut run, mut flipping, mut flips) = (0, 0, 0);
        for ((word, spins), (_, sites)) in spins.iter_mut().enumerate().zip(lattice.shape.walk(0)) {
            let (coins, mut starts, mut mask) =
                (signs.coins(word), self.starts[word], u64::from(flipping));
            // Mark each site at which flipping starts or stops. A prefix XOR then turns the marks
            // into the mask of all sites that flip.
            while starts != 0 {
                let bit = starts.trailing_zeros();
                run += 1;
                let now = self.forest.settle(run, (coins >> bit) as u32 & 1);
                mask ^= u64::from(now ^ flipping) << bit;
                (flipping, starts) = (now, starts & (starts - 1));
            }
            mask =
                [1, 2, 4, 8, 16, 32].iter().fold(mask, |mask, shift| mask ^ mask << shift) & sites;
            *spins ^= mask;
            flips += u64::from(mask.count_ones());
        }
        flips
    }
}

/// One replica, with the course of sweeps that it is to run.
struct Replica<'a> {
    lattice: &'a Packed,
    coupling: f64,
    level: VectorLevel,
    course: &'a Course,
    index: usize,
}

impl Replica<'_> {
    /// Runs the sweeps. The SIMD token is unused, but makes this compile once for each vector
    /// level, so that it can use that level's bit-counting instructions.
    #[inline(always)]
    fn advance<S: Simd>(
        &self,
        _: S,
        rules: &[[Thresholds; 2]],
        spins: &mut [u64],
        workspace: &mut Workspace,
    ) -> Vec<Sums> {
        let (lattice, course, mut series) = (self.lattice, self.course, Vec::new());
        for sweep in course.sweeps.clone() {
            let field = course.stage(sweep).conditions.field;
            let stream = |purpose| course.stream(self.index, sweep, purpose);
            for axis in (0..lattice.lattice.dimension()).chain((field != 0.0).then_some(FIELD)) {
                let strength = if axis == FIELD { field } else { self.coupling };
                lattice.compare(spins, axis, strength > 0.0, &mut workspace.bonds);
                workspace.activate(
                    self.level,
                    &rules[course.stage_index(sweep)][axis / FIELD],
                    stream(Purpose::bonds(axis)),
                );
                if axis == 0 {
                    workspace.find_runs(lattice);
                } else if axis == FIELD {
                    for word in 0..spins.len() {
                        workspace.join(word, None);
                    }
                } else {
                    for (row, next) in lattice.row_pairs(axis) {
                        for i in 0..lattice.shape.row_words() {
                            workspace.join(row + i, Some(next + i));
                        }
                    }
                }
            }
            let flips = workspace.flip(lattice, spins, stream(Purpose::ClusterSigns));
            if course.measures(sweep) {
                series.push(lattice.sums(spins, flips, &mut workspace.bonds));
            }
            course.look(self.index, sweep, |layers, ups| layers.add(spins, ups));
        }
        series
    }
}

impl Clusters {
    pub(crate) fn new(setup: &Setup, lattice: &Lattice, level: VectorLevel) -> Self {
        let words = lattice.shape().words();
        let workspace = |_| Workspace {
            seam: Box::new(Seam::new()),
            forest: Forest::default(),
            starts: vec![0; words],
            before: vec![0; words],
            bonds: vec![0; words],
        };
        Self {
            lattice: Packed::new(lattice),
            coupling: setup.model.coupling,
            level,
            spins: vec![0; setup.chains * words],
            workspaces: (0..setup.chains.min(rayon::current_num_threads()))
                .map(workspace)
                .collect(),
        }
    }

    /// The bytes for the spins of all chains, plus the workspaces with their labels in the worst
    /// case of one run a site.
    pub(crate) fn bytes(setup: &Setup) -> u64 {
        let (shape, running) =
            (setup.model.shape(), setup.chains.min(rayon::current_num_threads()));
        (8 * shape.words() * setup.chains + (20 * shape.words() + 4 * shape.sites()) * running)
            as u64
    }
}

impl Engine for Clusters {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let Self { ref lattice, coupling, level, ref mut spins, ref mut workspaces } = *self;
        let thresholds = |&Stage { conditions: Conditions { beta, field }, .. }: &Stage| {
            [coupling, field]
                .map(|strength| Thresholds::new(activation(beta, strength).into(), &[]))
        };
        let rules = courses.iter().map(|course| course.stages.iter().map(thresholds).collect());
        let rules: Vec<Vec<_>> = rules.collect();
        let mut members = members(courses, spins.chunks_mut(lattice.shape.words()));
        let share = members.len().div_ceil(workspaces.len());
        let series = members.par_chunks_mut(share).zip(workspaces).flat_map_iter(|(members, workspace)| {
            members.iter_mut().map(|&mut Member { course, replica: index, ref mut state }| {
                let (rules, course) = (&rules[course], &courses[course]);
                let replica = Replica { lattice, coupling, level, course, index };
                fearless_simd::dispatch!(level.0, simd => replica.advance(simd, rules, state, workspace))
            }).collect::<Vec<_>>()
        });
        Ok(Box::new(series.collect::<Vec<_>>()))
    }

    fn looks_in_passing(&self) -> bool {
        true
    }

    fn measure(&mut self, replicas: Range<usize>) -> Result<Vec<Sums>> {
        let all = self.spins.chunks(self.lattice.shape.words());
        let sums = |spins| self.lattice.sums(spins, 0, &mut self.workspaces[0].bonds);
        Ok(all.take(replicas.end).skip(replicas.start).map(sums).collect())
    }

    fn read(&mut self, replica: usize, first: usize, words: &mut [u64]) -> Result<()> {
        words.copy_from_slice(
            &self.spins[replica * self.lattice.shape.words() + first..][..words.len()],
        );
        Ok(())
    }

    fn write(&mut self, replica: usize, first: usize, words: &[u64]) -> Result<()> {
        self.spins[replica * self.lattice.shape.words() + first..][..words.len()]
            .copy_from_slice(words);
        Ok(())
    }
}
