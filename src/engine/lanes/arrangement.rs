//! What the lanes need to know of a geometry: where its sites are stored, and which moves go together.

use std::ops::Range;

use super::runs::Tile;
use crate::engine::combs::Comb;
use crate::engine::ranges::overlap;
use crate::model::Layers;

/// The sites and the moves of a lattice or of a graph, arranged in words.
pub(crate) trait Arrangement: Send + Sync {
    fn seats(&self) -> Seats;

    /// Its own words, by sublattice.
    fn parts(&self) -> Vec<Part>;

    /// Shows `visit` where the sites of some packed `words` are stored. A slab shows only its own, unless those of its
    /// halos are wanted too.
    fn find_sites(&self, words: Range<usize>, with_halos: bool, visit: &mut dyn FnMut(Sites));

    /// Where the words of some `sheets` of a slab are stored.
    fn words_of(&self, _sheets: &Range<usize>) -> Vec<Range<usize>> {
        unreachable!("only a lattice has slabs")
    }

    /// Its own words, as combs that count `layers`.
    fn combs(&self, layers: &Layers) -> Vec<Comb>;

    /// The number of classes. No move of a class changes a spin that another one reads.
    fn classes(&self) -> usize;

    /// The words of a class in the whole geometry.
    fn class_words(&self, class: usize) -> usize;

    /// Its moves one by one.
    fn moves(&self, class: usize) -> Vec<Move>;

    /// The same as tiles of `size` words. Their slots are the ends, and then the neighbours in each shell.
    fn class_tiles(&self, class: usize, size: usize) -> Vec<Tile>;

    /// Tiles that hold each bond of a shell once. Their slots are its two ends.
    fn bond_tiles(&self, shell: usize, size: usize) -> Vec<Tile>;
}

/// A flip of one spin, or its exchange with a partner.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub site: usize,
    pub partner: Option<usize>,
    /// Where its random bits lie: the word within its class, and the strip.
    pub word: usize,
    pub strip: usize,
}

/// Evenly spaced sites of packed words, which are stored in one strip of consecutive words.
#[derive(Clone, Debug)]
pub(crate) struct Sites {
    /// The first one's bit, counted through the packed words, and the step to the next.
    pub bit: usize,
    pub gap: usize,
    pub stored: Range<usize>,
    pub strip: usize,
}

impl Sites {
    /// For each packed word that they touch: its number, the first one's bit in it, and where those are stored.
    #[inline(always)]
    pub(crate) fn by_word(&self) -> impl Iterator<Item = (usize, u32, Range<usize>)> {
        let (mut bit, mut rest) = (self.bit, self.stored.clone());
        std::iter::from_fn(move || {
            let room = (64 - bit as u32 % 64).div_ceil(self.gap as u32) as usize;
            let own = (bit / 64, bit as u32 % 64, rest.start..rest.end.min(rest.start + room));
            (bit, rest.start) = (bit + room * self.gap, own.2.end);
            (!own.2.is_empty()).then_some(own)
        })
    }
}

/// Words whose sites lie on one sublattice.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub words: Vec<Range<usize>>,
    pub sublattice: usize,
    /// The sites of one chain.
    pub sites: usize,
}

/// The strips of a chain lie in consecutive lanes. If they leave room, a *group* of chains shares the words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seats {
    /// The words of one group.
    pub words: usize,
    /// The lanes of one chain.
    pub strips: usize,
}

impl Seats {
    /// The chains of one group.
    pub(crate) fn group_chains(self) -> usize {
        32 / self.strips
    }

    /// The group of `chain`, and the lane of its first strip.
    pub(crate) fn of(self, chain: usize) -> (usize, usize) {
        (chain / self.group_chains(), chain % self.group_chains() * self.strips)
    }

    /// The lanes of `chain`, as a mask.
    pub(crate) fn lanes(self, chain: usize) -> u32 {
        u32::MAX >> (32 - self.strips) << self.of(chain).1
    }

    /// Multiplying the lanes of the first chain by this gives those of all chains of a group.
    pub(super) fn repeater(self) -> u32 {
        (0..self.group_chains()).map(|chain| 1 << self.of(chain).1).sum()
    }

    /// Those of `chains` that are in `group`.
    pub(crate) fn members(self, group: usize, chains: &Range<usize>) -> Range<usize> {
        overlap(chains, &(group * self.group_chains()..(group + 1) * self.group_chains()))
    }

    /// The groups that hold `chains`.
    pub(crate) fn groups(self, chains: &Range<usize>) -> Range<usize> {
        chains.start / self.group_chains()..chains.end.div_ceil(self.group_chains())
    }
}
