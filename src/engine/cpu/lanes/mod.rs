//! Ordered flips and exchanges on any lattice or graph with few couplings, at one bit a spin. See
//! [`crate::engine::lanes`].

mod gather;
mod kernel;
mod packing;
mod plan;
mod wordwise;

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::dispatch;
use rayon::prelude::*;

use self::kernel::{Attempt, count, count_broken};
use self::packing::{load, store};
use self::plan::Plan;
use self::wordwise::{Cases, Digits, count_pairs};
use super::rule::Rule;
use super::vector::TILE;
use crate::Result;
use crate::engine::combs::Comb;
use crate::engine::contract::SlabEngine;
use crate::engine::copies::{Copies, Flips, Kept, OnHost};
use crate::engine::lanes::{Census, Law, Programme, Tile};
use crate::engine::{Batch, Course, Engine, Setup, Stage, Sums, VectorLevel};
use crate::model::Layers;
use crate::rng::{Purpose, Stream};

/// The tiles that are decided, by all threads, before their changes are applied.
const TILES_AT_ONCE: usize = 256;
/// Fewer tiles take less time than handing them to another thread.
const MIN_SHARED_TILES: usize = 8;

pub(crate) struct Lanes {
    common: Common,
    /// The words of each group of chains.
    pub groups: Vec<Vec<u32>>,
    kept: Kept<u32>,
}

struct Common {
    plan: Arc<Plan>,
    level: VectorLevel,
    law: Law,
    /// One for each sample.
    censuses: Vec<Census>,
    /// Whether the sweeps go word by word, and not in tiles.
    is_wordwise: bool,
}

/// The chances of one sweep, in the form that its kernel reads.
enum Chances {
    Tiles(Rule),
    Wordwise(Cases),
}

thread_local! {
    static DIGITS: RefCell<Box<Digits>> = Box::new(Digits::NEW).into();
}

impl Lanes {
    /// `wordwise` overrides the choice of the kernel.
    pub(crate) fn new(setup: &Setup, level: VectorLevel, wordwise: Option<bool>) -> Self {
        Self::with_plan(setup, Plan::of(setup), level, wordwise)
    }

    /// In tiles, for a `programme` that may be that of a slab.
    pub(crate) fn of(setup: &Setup, programme: Programme, level: VectorLevel) -> Self {
        Self::with_plan(setup, Plan::new(programme).into(), level, Some(false))
    }

    fn with_plan(
        setup: &Setup,
        plan: Arc<Plan>,
        level: VectorLevel,
        wordwise: Option<bool>,
    ) -> Self {
        let (seats, law) = (plan.programme.seats, Law::new(setup));
        let (model, programme) = (&setup.model, &plan.programme);
        let mut groups =
            vec![vec![0; programme.group_words()]; seats.groups(&(0..setup.chains)).end];
        let shared = (model.samples() == 1).then(|| programme.planes.of_sample(model, 0));
        groups.par_iter_mut().enumerate().filter(|_| programme.planes.count > 1).for_each(
            |(group, words)| {
                for chain in seats.members(group, &(0..setup.chains)) {
                    let planes = shared.as_ref().map_or_else(
                        || Cow::Owned(programme.planes.of_sample(model, chain)),
                        Cow::Borrowed,
                    );
                    for (packed, words) in
                        planes.iter().zip(words[seats.words..].chunks_mut(seats.words))
                    {
                        store((programme, level), chain, (0, packed), words);
                    }
                }
            },
        );
        let census =
            |chain| plan.tiles.census(programme, &groups[seats.of(chain).0], seats.lanes(chain));
        let censuses = (0..model.samples()).map(census).collect();
        // That kernel knows no disorder.
        let is_wordwise = programme.planes.count == 1
            && wordwise.unwrap_or_else(|| plan.is_quicker_wordwise(setup.chains));
        let kept = Kept::new(groups.len(), seats.words);
        Self { groups, kept, common: Common { plan, level, law, censuses, is_wordwise } }
    }

    pub(crate) fn bytes(setup: &Setup) -> u64 {
        Programme::bytes(setup, TILE).iter().sum()
    }

    pub(crate) fn programme(&self) -> &Programme {
        self.common.programme()
    }

    pub(crate) fn census(&self, chain: usize) -> &Census {
        self.common.census(chain)
    }

    /// Runs `course`. Returns a series for each of its chains, to which `add` has added each tally.
    fn run<T: Clone + Send>(
        &mut self,
        course: &Course,
        add: impl Fn(&Programme, &[i64], &mut Vec<T>) + Sync,
    ) -> Vec<Vec<T>> {
        assert_eq!(course.first_chain, course.replicas.start, "a chain's number fixes its lanes");
        // That kernel makes a whole sweep at once.
        self.common.is_wordwise &= !self.kept.is_watching;
        let (common, programme) = (&self.common, self.common.programme());
        let chances: Vec<_> = course.stages.par_iter().map(|stage| common.chances(stage)).collect();
        let taking_part = programme.seats.groups(&course.replicas);
        let flips = Vec::from_iter(self.kept.flips().skip(taking_part.start));
        let stores =
            self.groups[taking_part.clone()].par_iter_mut().map(Vec::as_mut_slice).zip(flips);
        let series = taking_part.into_par_iter().zip(stores).flat_map_iter(|(group, store)| {
            let mut series =
                vec![Vec::new(); programme.seats.members(group, &course.replicas).len()];
            let mut sink = |chain: usize, tally: &[i64]| add(programme, tally, &mut series[chain]);
            common.advance(group, store, (course, &chances), &mut sink);
            series
        });
        series.collect()
    }
}

/// Takes the tally of a chain, which is counted from the first of its group that takes part.
type Sink<'a> = &'a mut dyn FnMut(usize, &[i64]);

impl Common {
    fn programme(&self) -> &Programme {
        &self.plan.programme
    }

    fn census(&self, chain: usize) -> &Census {
        &self.censuses[chain % self.censuses.len()]
    }

    fn chances(&self, stage: &Stage) -> Chances {
        let (programme, conditions) = (self.programme(), stage.conditions);
        match self.is_wordwise {
            true => Chances::Wordwise(Cases::new(programme, self.law, conditions)),
            false => {
                Chances::Tiles(Rule::new(programme.table(self.law, conditions), &programme.shells))
            }
        }
    }

    /// The lanes of each of `chains` that is in `group`.
    fn lanes(&self, group: usize, chains: &Range<usize>) -> Vec<u32> {
        let seats = self.programme().seats;
        seats.members(group, chains).map(|chain| seats.lanes(chain)).collect()
    }

    /// Adds the set bits of `chain` among the `words` of its group to the `counts` of its `layers`.
    fn add_layers(
        &self,
        (layers, combs): (&Layers, &[Comb]),
        (words, chain): (&[u32], usize),
        counts: &mut [u64],
    ) {
        let lane = self.programme().seats.of(chain).1;
        combs.iter().for_each(|comb| comb.add(self.level, layers, (words, lane), counts));
    }

    /// Runs `course` for its chains in `group`.
    fn advance(
        &self,
        group: usize,
        (spins, mut flips): (&mut [u32], Flips<u32>),
        (course, chances): (&Course, &[Chances]),
        sink: Sink,
    ) {
        let (programme, level, lanes) =
            (self.programme(), self.level, self.lanes(group, &course.replicas));
        let mut moved = vec![0; lanes.len()];
        let first = programme.seats.members(group, &course.replicas).start;
        let (mut classes, mut changed, mut counters) = (Vec::new(), Vec::new(), Vec::new());
        let combs = OnceCell::new();
        for sweep in course.sweeps.clone() {
            let stream = Stream::new(course.seed, group, sweep, Purpose::Lanes);
            let moved = &mut moved[..if course.measures(sweep) { lanes.len() } else { 0 }];
            moved.fill(0);
            programme.sweep(sweep, &mut classes);
            match &chances[course.stage_index(sweep)] {
                Chances::Tiles(rule) => {
                    let (ends, shells) = (programme.ends(), &programme.shells[..]);
                    let attempt = Attempt { level, rule, stream, ends, shells, lanes: lanes.iter().sum() };
                    let mut first_word = 0;
                    for (turn, &class) in classes.iter().enumerate() {
                        self.sweep_class(&attempt, [class, first_word], spins, (&lanes, moved), &mut changed);
                        first_word += self.plan.tiles.class_words[class];
                        // An exchange in a later class can move a spin back.
                        if programme.exchanges || turn + 1 == classes.len() {
                            flips.mark(0, &spins[..programme.seats.words]);
                        }
                    }
                }
                Chances::Wordwise(cases) => DIGITS.with_borrow_mut(|digits| {
                    let (wordwise, sweep) = (self.plan.wordwise(), (&classes[..], cases, stream));
                    dispatch!(level.0, simd => wordwise.sweep(simd, sweep, spins, (&lanes, moved), digits));
                }),
            }
            if course.measures(sweep) {
                self.measure(spins, (first, &lanes, moved), &mut counters, sink);
            }
            for chain in first..first + lanes.len() {
                course.look(chain, sweep, |layers, ups| {
                    let combs = combs.get_or_init(|| programme.arrangement.combs(layers));
                    self.add_layers((layers, combs), (spins, chain), ups);
                });
            }
        }
    }

    /// Goes through `class`, and adds to `moved` the moves of the chains with these `lanes`. `first_word`
    /// counts the words of the sweep so far.
    fn sweep_class(
        &self,
        attempt: &Attempt,
        [class, first_word]: [usize; 2],
        spins: &mut [u32],
        (lanes, moved): (&[u32], &mut [u64]),
        changed: &mut Vec<u32>,
    ) {
        for tiles in self.plan.tiles.classes[class].chunks(TILES_AT_ONCE) {
            changed.resize(TILE * (tiles.len() - 1) + tiles[tiles.len() - 1].words, 0);
            let decide = |(index, changed): (usize, &mut [u32])| {
                let tile: &Tile = &tiles[index];
                attempt.decide(tile, spins, first_word + tile.first, changed);
                changed[tile.words..].fill(0);
            };
            let counted = changed.len().min(TILE * tiles.partition_point(|tile| tile.is_own));
            match tiles.len() < MIN_SHARED_TILES {
                true => changed.chunks_mut(TILE).enumerate().for_each(decide),
                false => changed
                    .par_chunks_mut(TILE)
                    .enumerate()
                    .with_min_len(MIN_SHARED_TILES / 2)
                    .for_each(decide),
            }
            dispatch!(self.level.0, simd => {
                count(simd, &changed[..counted], lanes, moved);
                for (tile, changed) in tiles.iter().zip(changed.chunks(TILE)) {
                    for end in &tile.slots[..attempt.ends] {
                        end.flip(spins, changed);
                    }
                }
            });
        }
    }

    /// Gives `sink` the tallies of the chains from `first` on, which have these `lanes` and have made `moved` moves.
    /// `counters` is a workspace.
    fn measure(
        &self,
        spins: &[u32],
        (first, lanes, moved): (usize, &[u32], &[u64]),
        counters: &mut Vec<[u64; 32]>,
        sink: Sink,
    ) {
        let Plan { programme, tiles, .. } = &*self.plan;
        counters.resize(programme.counters(), [0; 32]);
        counters.iter_mut().for_each(|counter| counter[..lanes.len()].fill(0));
        counters[0][..moved.len()].copy_from_slice(moved);
        if self.is_wordwise {
            let counted = self.plan.wordwise().counted.iter().zip(&mut counters[1..]);
            dispatch!(self.level.0, _simd => for (pairs, totals) in counted {
                count_pairs(pairs, spins, lanes, totals);
            });
        } else {
            let (ups, broken) = counters[1..].split_at_mut(programme.sublattices.count());
            for (broken, tiles) in broken.iter_mut().zip(&tiles.shells) {
                *broken = self.broken(tiles, spins, lanes);
            }
            dispatch!(self.level.0, simd => for part in &programme.parts {
                for words in &part.words {
                    count(simd, &spins[words.clone()], lanes, &mut ups[part.sublattice]);
                }
            });
        }
        (0..lanes.len()).for_each(|chain| {
            self.census(first + chain)
                .tally(|counter| counters[counter][chain], |tally| sink(chain, tally));
        });
    }

    /// The broken bonds among `tiles`, for each of the chains with these `lanes`.
    fn broken(&self, tiles: &[Tile], spins: &[u32], lanes: &[u32]) -> [u64; 32] {
        let add = |mut totals: [u64; 32], tile| {
            count_broken(self.level, tile, spins, lanes, &mut totals);
            totals
        };
        if tiles.len() < 4 * MIN_SHARED_TILES {
            return tiles.iter().fold([0; 32], add);
        }
        let shares = tiles.par_iter().with_min_len(MIN_SHARED_TILES).fold(|| [0; 32], add);
        shares.reduce(|| [0; 32], |a, b| std::array::from_fn(|chain| a[chain] + b[chain]))
    }
}

impl Engine for Lanes {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let run = |course| {
            self.run(course, |programme, tally, series| series.push(programme.sums(tally)))
        };
        // A caller outside the pool enters it once here, and not for every class of every sweep.
        Ok(Box::new(rayon::scope(|_| courses.iter().flat_map(run).collect::<Vec<_>>())))
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        let stores = self.groups.iter_mut().map(Vec::as_mut_slice);
        Ok(Some(Box::new(OnHost(&mut self.kept, stores.collect()))))
    }

    fn looks_in_passing(&self) -> bool {
        true
    }

    fn count_layers(&mut self, layers: &Layers, chains: Range<usize>) -> Result<Vec<u64>> {
        let Programme { arrangement, seats, .. } = self.programme();
        let (mut counts, combs) =
            (vec![0; chains.len() * layers.counts()], arrangement.combs(layers));
        for (chain, counts) in chains.zip(counts.chunks_mut(layers.counts())) {
            self.common.add_layers(
                (layers, &combs),
                (&self.groups[seats.of(chain).0], chain),
                counts,
            );
        }
        Ok(counts)
    }

    fn measure(&mut self, replicas: Range<usize>) -> Result<Vec<Sums>> {
        Ok(self.tally_now(replicas)?.iter().map(|tally| self.sums(tally)).collect())
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        let (programme, level) = (self.programme(), self.common.level);
        let spins = &self.groups[programme.seats.of(chain).0];
        let read =
            |(index, words)| load((programme, level), chain, (first + index * TILE, words), spins);
        match words.len() <= TILE {
            true => read((0, words)),
            false => words.par_chunks_mut(TILE).enumerate().for_each(read),
        }
        Ok(())
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        let programme = self.common.programme();
        store(
            (programme, self.common.level),
            chain,
            (first, words),
            &mut self.groups[programme.seats.of(chain).0],
        );
        Ok(())
    }
}

impl SlabEngine for Lanes {
    fn tally(&mut self, course: &Course) -> Result<Vec<Vec<i64>>> {
        Ok(rayon::scope(|_| self.run(course, |_, tally, series| series.extend(tally))))
    }

    fn tally_now(&mut self, replicas: Range<usize>) -> Result<Vec<Vec<i64>>> {
        let (seats, mut tallies) = (self.programme().seats, Vec::new());
        for group in seats.groups(&replicas) {
            let (first, lanes) =
                (seats.members(group, &replicas).start, self.common.lanes(group, &replicas));
            let mut sink = |_, tally: &[i64]| tallies.push(tally.to_vec());
            self.common.measure(
                &self.groups[group],
                (first, &lanes, &[]),
                &mut Vec::new(),
                &mut sink,
            );
        }
        Ok(tallies)
    }

    fn sums(&self, tally: &[i64]) -> Sums {
        self.programme().sums(tally)
    }

    fn export(&mut self, sheets: &[Range<usize>], into: &mut [Vec<u32>]) -> Result<()> {
        for (sheets, into) in sheets.iter().zip(into) {
            let stored = self.programme().arrangement.words_of(sheets);
            for group in &self.groups {
                stored.iter().for_each(|own| into.extend(&group[own.clone()]));
            }
        }
        Ok(())
    }

    fn import(&mut self, sheets: &Range<usize>, mut words: &[u32]) -> Result<()> {
        let stored = self.programme().arrangement.words_of(sheets);
        for group in &mut self.groups {
            for own in &stored {
                group[own.clone()]
                    .copy_from_slice(words.split_off(..own.len()).expect("both slabs have them"));
            }
        }
        Ok(())
    }
}
