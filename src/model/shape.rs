//! The order in which spins are stored and exchanged: rows of 64-bit words.

use serde::{Deserialize, Serialize};

/// Packed words that pass through the host at a time, so that it never holds a second lattice.
pub(crate) const CHUNK_WORDS: usize = 1 << 18;

/// A box of sites. Site (x, y, z) is bit `x % 64` of word `(z * height + y) * row_words + x / 64`,
/// a set bit is an up spin, and the bits that pad a row are clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub width: usize,
    pub height: usize,
    pub depth: usize,
}

impl Shape {
    /// From the sides, x first. The planes of four dimensions follow each other, z running faster.
    pub(crate) fn new(sides: &[usize]) -> Self {
        let side = |axis: usize| sides.get(axis).copied().unwrap_or(1);
        Self { width: side(0), height: side(1), depth: side(2) * side(3) }
    }

    pub(crate) fn sides(self) -> [usize; 3] {
        [self.width, self.height, self.depth]
    }

    pub(crate) fn rows(self) -> usize {
        self.height * self.depth
    }

    pub(crate) fn sites(self) -> usize {
        self.width * self.rows()
    }

    pub(crate) fn row_words(self) -> usize {
        self.width.div_ceil(64)
    }

    pub(crate) fn words(self) -> usize {
        self.row_words() * self.rows()
    }

    /// The checkerboard colour of the first site of `row`.
    #[inline]
    pub(crate) fn parity(self, row: usize) -> usize {
        (row % self.height + row / self.height) & 1
    }

    /// The sites in `word`, numbered row by row without padding.
    pub(crate) fn sites_of(self, word: usize) -> std::ops::Range<usize> {
        let (row, x) = (word / self.row_words(), word % self.row_words() * 64);
        row * self.width + x..row * self.width + self.width.min(x + 64)
    }

    /// The word and the bit of `site`.
    pub(crate) fn place_of(self, site: usize) -> (usize, usize) {
        let (row, x) = (site / self.width, site % self.width);
        (row * self.row_words() + x / 64, x % 64)
    }

    /// For each word from `first` on, the [`Self::parity`] of its row and the mask of its bits that
    /// are sites and not padding.
    pub(crate) fn walk(self, first: usize) -> impl Iterator<Item = (usize, u64)> {
        let row_words = self.row_words();
        let last = u64::MAX >> (row_words * 64 - self.width);
        let (mut row, mut column) = (first / row_words, first % row_words);
        let mut parity = self.parity(row);
        std::iter::repeat_with(move || {
            column += 1;
            if column < row_words {
                return (parity, u64::MAX);
            }
            (row, column) = (row + 1, 0);
            (std::mem::replace(&mut parity, self.parity(row)), last)
        })
    }

    /// Packs `spins`, which has ±1 for every site, into `words`, which starts at word `first`.
    pub(crate) fn pack(self, spins: &[i8], first: usize, words: &mut [u64]) {
        for (index, word) in (first..).zip(words) {
            let spins = spins[self.sites_of(index)].iter().rev();
            *word = spins.fold(0, |word, &spin| word << 1 | u64::from(spin > 0));
        }
    }

    /// The same from whether each site in turn is up, beginning with the first of those words.
    pub(crate) fn pack_next(
        self,
        ups: &mut impl Iterator<Item = bool>,
        first: usize,
        words: &mut [u64],
    ) {
        for (word, (_, sites)) in words.iter_mut().zip(self.walk(first)) {
            *word =
                (0..sites.count_ones()).zip(&mut *ups).map(|(bit, up)| u64::from(up) << bit).sum();
        }
    }

    pub(crate) fn packed(self, spins: &[i8]) -> Vec<u64> {
        let mut words = vec![0; self.words()];
        self.pack(spins, 0, &mut words);
        words
    }

    /// All `words` as ±1, and 0 at the `vacancies`, which are packed words too or empty.
    pub(crate) fn spins(self, words: &[u64], vacancies: &[u64]) -> Vec<i8> {
        let mut spins = vec![0; self.sites()];
        self.unpack(words, 0, &mut spins);
        for (word, vacant) in vacancies.iter().enumerate() {
            let sites = spins[self.sites_of(word)].iter_mut().enumerate();
            sites.for_each(|(bit, spin)| *spin *= i8::from(vacant >> bit & 1 == 0));
        }
        spins
    }

    /// The reverse of [`Self::pack`].
    pub(crate) fn unpack(self, words: &[u64], first: usize, spins: &mut [i8]) {
        for (index, word) in (first..).zip(words) {
            for (bit, spin) in spins[self.sites_of(index)].iter_mut().enumerate() {
                *spin = if word >> bit & 1 == 1 { 1 } else { -1 };
            }
        }
    }
}
