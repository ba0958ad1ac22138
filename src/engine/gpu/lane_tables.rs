//! The tiles of the lanes, as `lanes.wgsl` reads them.

use super::variant::LaneTile;
use crate::engine::lanes::{Programme, Role, Run, Source, Tile};

/// The flag of `lanes.wgsl` for a slot with a list of runs for each thread.
const OWN_RUNS: u32 = 1 << 31;
/// Those lists may take this many times the memory of one list for all.
const MAX_GROWTH: usize = 8;

/// Tiles as the shader's `slots` and `runs`.
pub(super) struct Tables {
    slots_per_tile: usize,
    tile: LaneTile,
    pub slots: Vec<[u32; 2]>,
    pub runs: Vec<[u32; 4]>,
    /// The first word of each tile within its class.
    firsts: Vec<[u32; 2]>,
}

impl Tables {
    pub(super) fn new(programme: &Programme, tile: LaneTile) -> Self {
        // The shader reads one run in any case, so run 0 is empty, and serves every slot without any.
        Self {
            slots_per_tile: programme.slots(),
            tile,
            slots: Vec::new(),
            runs: vec![[0; 4]],
            firsts: Vec::new(),
        }
    }

    /// Returns the number of the first of `tiles`, and the words from there to the end of the last.
    pub(super) fn add(&mut self, tiles: &[Tile]) -> [usize; 2] {
        let first = self.firsts.len();
        for tile in tiles {
            self.firsts.push([tile.first as u32, 0]);
            for slot in 0..self.slots_per_tile {
                self.add_slot(tile.slots.get(slot).map_or(&[], |slot| &slot.0));
            }
        }
        [first, tiles.last().map_or(0, |last| (tiles.len() - 1) * self.tile.words + last.words)]
    }

    /// Ends the slots with the shader's `addresses`, and returns where those start.
    pub(super) fn add_addresses(&mut self) -> usize {
        self.slots.extend(&self.firsts);
        self.slots.len() - self.firsts.len()
    }

    fn add_slot(&mut self, runs: &[Run]) {
        let first = if runs.is_empty() { 0 } else { self.runs.len() as u32 };
        let Some(lists) = self.own_runs(runs) else {
            self.runs.extend(runs.iter().copied().map(run_words));
            return self.slots.push([first, runs.len() as u32]);
        };
        self.slots.push([first, lists[0].len() as u32 | OWN_RUNS]);
        self.runs.extend(lists.into_iter().flatten());
    }

    /// For each thread, the runs that reach its words, padded to one length. That pays where runs are
    /// many and short, as on a graph or in a column that is left over: a whole dispatch would wait for
    /// the threads that go through all of them.
    fn own_runs(&self, runs: &[Run]) -> Option<Vec<Vec<[u32; 4]>>> {
        let (threads, most) = (self.tile.threads, MAX_GROWTH * runs.len() / self.tile.threads);
        let mut lists = (most > 0).then(|| vec![Vec::new(); threads])?;
        for &run in runs {
            let places = (usize::from(run.at)..).take(threads.min(run.length.into()));
            places.for_each(|place| lists[place % threads].push(run_words(run)));
        }
        let longest = lists.iter().map(Vec::len).max().filter(|&longest| longest <= most)?;
        lists.iter_mut().for_each(|list| list.resize(longest, [0; 4]));
        Some(lists)
    }
}

fn run_words(Run { at, length, from, source }: Run) -> [u32; 4] {
    let Source { lanes, rotation, fixed, negated, role } = source;
    let flags = u32::from(fixed) << 5
        | u32::from(fixed != negated) << 6
        | u32::from(role == Role::Bits) << 7
        | u32::from(role == Role::Presence) << 8;
    [u32::from(at) | u32::from(length) << 16, from, u32::from(rotation) | flags, lanes]
}
