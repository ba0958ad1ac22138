//! Where the words of some moves find their spins. Along a row, neighbours lie in consecutive words,
//! so a few runs describe a whole tile, and a large lattice needs next to no table.

use crate::engine::ranges::overlap;
use crate::engine::slab::Stretch;

/// What a run gives its slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Spins, and the lanes that have one.
    Spins,
    /// Bits that are XORed into the spins, such as the signs of random bonds.
    Bits,
    /// The lanes that have a spin, where dilution leaves that to a stored word.
    Presence,
}

/// How the lanes of a tile's word follow from a stored word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Source {
    pub lanes: u32,
    /// To the left, from the stored word to the tile's.
    pub rotation: u8,
    /// Whether the spins are up, whatever is stored.
    pub fixed: bool,
    /// Whether they count with the opposite sign.
    pub negated: bool,
    pub role: Role,
}

impl Source {
    /// All lanes as they are stored.
    pub(super) const PLAIN: Self =
        Self { lanes: !0, rotation: 0, fixed: false, negated: false, role: Role::Spins };

    /// The spins are the rotated word, ANDed with the first of these and XORed with the second.
    #[inline(always)]
    pub(crate) fn masks(self) -> [u32; 2] {
        [!self.fixed, self.fixed != self.negated].map(|is_set| if is_set { self.lanes } else { 0 })
    }
}

/// Consecutive words of a tile, which take some of their lanes from consecutive stored words.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub at: u16,
    pub length: u16,
    pub from: u32,
    pub source: Source,
}

/// One spin for each move of a tile, such as its left neighbour.
#[derive(Clone, Default)]
pub(crate) struct Slot(pub Vec<Run>);

/// Consecutive words of some moves.
pub(crate) struct Tile {
    /// The number of the first one within its class, in the whole lattice.
    pub first: usize,
    pub words: usize,
    /// Whether its moves are counted, which those of a halo are not.
    pub is_own: bool,
    pub slots: Vec<Slot>,
}

/// Cuts `tiles` of `size` words anew, so that none spans two `stretches`. The own ones come first.
pub(super) fn recut(tiles: &[Tile], size: usize, stretches: &[Stretch]) -> Vec<Tile> {
    let tile = |stretch: &Stretch, start: usize| {
        let (words, slots) = (size.min(stretch.stored().end - start), tiles[0].slots.len());
        let slot = |slot: usize| {
            let runs = (start / size..(start + words).div_ceil(size))
                .flat_map(|old| tiles[old].slots[slot].0.iter().map(move |run| (old * size, run)));
            let clipped = runs.filter_map(|(origin, run)| {
                let first = origin + usize::from(run.at);
                let kept =
                    overlap(&(first..first + usize::from(run.length)), &(start..start + words));
                let (at, length) = ((kept.start - start) as u16, kept.len() as u16);
                (length > 0).then(|| Run {
                    at,
                    length,
                    from: run.from + (kept.start - first) as u32,
                    ..*run
                })
            });
            Slot(Box::from_iter(clipped).into())
        };
        let first = stretch.whole.start + (start - stretch.first);
        Tile { first, words, is_own: stretch.is_own, slots: (0..slots).map(slot).collect() }
    };
    let of_stretch =
        |stretch| Stretch::stored(stretch).step_by(size).map(move |start| tile(stretch, start));
    let mut tiles = Vec::from_iter(stretches.iter().flat_map(of_stretch));
    tiles.sort_by_key(|tile| !tile.is_own);
    tiles
}

/// Cuts words into tiles as they are added.
pub(super) struct Tiler {
    size: usize,
    slots: usize,
    /// The words that were added last.
    newest: std::ops::Range<usize>,
    tiles: Vec<Tile>,
}

impl Tiler {
    /// For tiles of `size` words with this many slots.
    pub(super) fn new(size: usize, slots: usize) -> Self {
        Self { size, slots, newest: 0..0, tiles: Vec::new() }
    }

    /// Appends words with empty slots.
    pub(super) fn add_words(&mut self, words: usize) {
        self.trim();
        self.newest = self.newest.end..self.newest.end + words;
        let empty =
            || Tile { first: 0, words: 0, is_own: true, slots: vec![Slot::default(); self.slots] };
        self.tiles.resize_with(self.newest.end.div_ceil(self.size), empty);
    }

    /// Frees the spare room of the tiles that the newest words have completed.
    fn trim(&mut self) {
        let full = &mut self.tiles[self.newest.start / self.size..self.newest.end / self.size];
        full.iter_mut().flat_map(|tile| &mut tile.slots).for_each(|slot| slot.0.shrink_to_fit());
    }

    /// Gives `length` of the newest words, from their word `at` on, some spins of one slot.
    pub(super) fn add_run(&mut self, slot: usize, [at, from, length]: [usize; 3], source: Source) {
        let (mut at, mut from, end) =
            (self.newest.start + at, from, self.newest.start + at + length);
        while at < end {
            let (runs, place) = (&mut self.tiles[at / self.size].slots[slot].0, at % self.size);
            let taken = (end - at).min(self.size - place);
            let run = Run { at: place as u16, length: taken as u16, from: from as u32, source };
            let continues = |last: &&mut Run| {
                (last.at + last.length, last.from + u32::from(last.length), last.source)
                    == (run.at, run.from, source)
            };
            match runs.last_mut().filter(continues) {
                Some(last) => last.length += run.length,
                None => {
                    // Most slots of a large lattice have one run or two.
                    runs.reserve_exact(usize::from(runs.len() < 2));
                    runs.push(run);
                }
            }
            (at, from) = (at + taken, from + taken);
        }
    }

    pub(super) fn finish(mut self) -> Vec<Tile> {
        self.trim();
        for (index, tile) in self.tiles.iter_mut().enumerate() {
            tile.first = index * self.size;
            tile.words = self.size.min(self.newest.end - tile.first);
        }
        self.tiles
    }
}
