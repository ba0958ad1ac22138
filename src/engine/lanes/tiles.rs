//! All tiles of a programme, and the sums that follow from what kernels count in them.

use rayon::prelude::*;

use super::programme::Programme;
use super::runs::{Role, Run, Source, Tile, Tiler};
use crate::model::{MAX_SHELLS, MAX_SUBLATTICES};

pub(crate) struct Tiles {
    /// Those of each class of moves.
    pub classes: Vec<Vec<Tile>>,
    /// The words of each class in the whole lattice.
    pub class_words: Vec<usize>,
    /// Those that hold the bonds of each shell.
    pub shells: Vec<Vec<Tile>>,
}

/// The number of the bonds of each shell, and of the sites of each sublattice, in one sample.
#[derive(Clone)]
pub(crate) struct Census {
    bonds: Vec<i64>,
    sites: Vec<i64>,
}

impl Tiles {
    /// With `size` words in a tile.
    pub(crate) fn new(programme: &Programme, size: usize) -> Self {
        let arrangement = &programme.arrangement;
        let classes = (0..arrangement.classes())
            .into_par_iter()
            .map(|class| arrangement.class_tiles(class, size));
        let shells = (0..programme.shells.len()).map(|shell| arrangement.bond_tiles(shell, size));
        let class_words =
            (0..arrangement.classes()).map(|class| arrangement.class_words(class)).collect();
        Self { classes: classes.collect(), class_words, shells: shells.collect() }
    }

    /// For the chain with these `lanes` in the `words` of its group.
    pub(crate) fn census(&self, programme: &Programme, words: &[u32], lanes: u32) -> Census {
        let stored =
            |words: &[u32]| words.iter().map(|word| i64::from((word & lanes).count_ones())).sum();
        let present = |run: &Run| match run.source.role {
            Role::Spins => {
                i64::from(run.length) * i64::from((run.source.lanes & lanes).count_ones())
            }
            Role::Bits => 0,
            Role::Presence => stored(&words[run.from as usize..][..run.length.into()]),
        };
        let bonds =
            |tiles: &Vec<Tile>| tiles.iter().flat_map(|tile| &tile.slots[1].0).map(present).sum();
        let mut sites = vec![0; programme.sublattices.count()];
        let occupied =
            programme.planes.site().presence.map(|plane| &words[plane * programme.seats.words..]);
        for part in &programme.parts {
            sites[part.sublattice] += occupied.map_or(part.sites as i64, |plane| {
                part.words.iter().map(|own| stored(&plane[own.clone()])).sum()
            });
        }
        Census { bonds: self.shells.iter().map(bonds).collect(), sites }
    }

    /// Tiles in which each site of a sublattice has a bond to a down spin, so that its up spins can
    /// be counted like broken bonds. A lane without a site is never up.
    pub(crate) fn of_sublattice(
        programme: &Programme,
        size: usize,
        sublattice: usize,
    ) -> Vec<Tile> {
        let (mut tiler, own) = (Tiler::new(size, 2), Source::PLAIN);
        let parts = programme.parts.iter().filter(|part| part.sublattice == sublattice);
        for words in parts.flat_map(|part| &part.words) {
            let run = [0, words.start, words.len()];
            tiler.add_words(words.len());
            tiler.add_run(0, run, own);
            tiler.add_run(1, run, Source { fixed: true, negated: true, ..own });
        }
        tiler.finish()
    }
}

impl Census {
    /// Shows `reader` the [tally](Programme::sums) of a sweep, from the value of each of its
    /// [counters](Programme::counters).
    pub(crate) fn tally<T>(
        &self,
        counter: impl Fn(usize) -> u64,
        reader: impl FnOnce(&[i64]) -> T,
    ) -> T {
        let mut tally = [counter(0) as i64; 1 + MAX_SUBLATTICES + MAX_SHELLS];
        let first_shell = 1 + self.sites.len();
        for (index, sites) in (1..).zip(&self.sites) {
            tally[index] = 2 * counter(index) as i64 - sites;
        }
        for (index, all) in (first_shell..).zip(&self.bonds) {
            tally[index] = all - 2 * counter(index) as i64;
        }
        reader(&tally[..first_shell + self.bonds.len()])
    }
}
