//! Update rules in the form that bit-sliced kernels read.
//!
//! A kernel describes 32 sites by *class planes*. The threshold of a site is the XOR of the
//! table's base and of the entries of all planes in which the site's bit is set, so that the
//! threshold digits of 32 sites take a few bitwise operations, whatever the rule and the lattice.

use crate::model::{Chance, Lattice, MAX_SHELLS, Shell, Update};

/// The number of leading digits of the uniforms that are drawn for every word. They leave a site
/// undecided with probability 2^−8, so about one word in nine needs more.
pub(crate) const EAGER_DIGITS: usize = 8;

/// The most classes of a hypercubic lattice. An open cubic lattice in a field has 0 to 6 unlike neighbours, with
/// and without an edge and an up spin.
pub(crate) const MAX_CLASSES: usize = 7 * 2 * 2 - 1;

/// The bit of an entry that makes the event certain. Bits 63 to 0 are the threshold.
const CERTAIN: u128 = 1 << 64;

/// One threshold, or the XOR of several.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry(u128);

impl Entry {
    pub(crate) const ZERO: Self = Self(0);

    pub(crate) fn certain(self) -> bool {
        self.0 & CERTAIN != 0
    }

    pub(crate) fn threshold(self) -> u64 {
        self.0 as u64
    }

    /// Digit 0 is the most significant.
    pub(crate) fn digit(self, digit: usize) -> bool {
        self.threshold() >> (63 - digit) & 1 == 1
    }
}

impl From<Chance> for Entry {
    fn from(chance: Chance) -> Self {
        match chance {
            Chance::Below(threshold) => Self(threshold.into()),
            Chance::Certain => Self(CERTAIN),
        }
    }
}

/// A class of sites: those that meet all three conditions below.
///
/// A neighbour is *unlike* if it differs from the site's own spin when the rule flips spins
/// (Metropolis), and if it is up when the rule sets them (heat bath). Neighbours that are missing
/// at an open edge count alternately as like and unlike, so that two cancel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Class {
    /// In each shell, at least this many neighbours are unlike.
    pub unlike: [u8; MAX_SHELLS],
    /// In each shell that is set here, an odd number of neighbours is missing.
    pub edge: [bool; MAX_SHELLS],
    /// If set, the spin is up.
    pub up: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Table {
    pub flips: bool,
    pub base: Entry,
    /// The classes with their entries, leaving out those whose entry is zero.
    pub classes: Vec<(Class, Entry)>,
}

impl Table {
    /// Its classes without their entries. They decide which shader it needs.
    pub(crate) fn class_list(&self) -> Vec<Class> {
        self.classes.iter().map(|&(class, _)| class).collect()
    }

    /// The class of the sites whose event is certain, if they are just one.
    pub(crate) fn certain_class(&self) -> Option<Class> {
        let mut certain = self.classes.iter().filter(|class| class.1.certain());
        certain
            .next()
            .filter(|_| certain.next().is_none() && !self.base.certain())
            .map(|class| class.0)
    }

    pub(crate) fn new(update: &Update, lattice: &Lattice) -> Self {
        Self::from_fn(update.flips, &[lattice.only_shell()], |spin, sums| {
            update.chance(spin, sums[0])
        })
    }

    /// For sites whose neighbours are in `shells`. `chance` is given a site's spin, and the sum of its
    /// neighbours in each shell.
    pub(crate) fn from_fn(
        flips: bool,
        shells: &[Shell],
        chance: impl Fn(i8, &[i8]) -> Chance,
    ) -> Self {
        // The cases form a box, whose sides are the count and the edge of each shell, and the spin.
        let sides =
            shells.iter().flat_map(|shell| [shell.neighbours + 1, 1 + usize::from(shell.open)]);
        let sides = Vec::from_iter(sides.chain([1 + usize::from(flips)]));
        let case = |mut number: usize| {
            let mut along = sides.iter().map(|side| {
                let coordinate = number % side;
                number /= side;
                coordinate as u8
            });
            let (mut class, mut next) = (Class::default(), || along.next().unwrap_or(0));
            for shell in 0..shells.len() {
                (class.unlike[shell], class.edge[shell]) = (next(), next() == 1);
            }
            class.up = next() == 1;
            let (spin, mut sums) = (2 * i8::from(class.up) - 1, [0; MAX_SHELLS]);
            for (index, shell) in shells.iter().enumerate() {
                // A site with an unpaired missing neighbour cannot have all its neighbours unlike.
                // That case never occurs, so it may repeat the one before it.
                let present = (shell.neighbours as i8 - i8::from(class.edge[index])).max(0);
                let unlike = present.min(class.unlike[index] as i8);
                sums[index] = spin * (present - unlike - unlike);
            }
            (class, Entry::from(chance(spin, &sums)))
        };
        let mut classes = Vec::from_iter((0..sides.iter().product()).map(case));
        // A site in one class is also in every wider class. Taking differences along each side of
        // the box XORs the entries of those out of its threshold.
        let mut stride = 1;
        for side in &sides {
            for layers in classes.chunks_mut(stride * side) {
                (stride..layers.len())
                    .rev()
                    .for_each(|index| layers[index].1.0 ^= layers[index - stride].1.0);
            }
            stride *= side;
        }
        let base = classes.remove(0).1;
        classes.retain(|(_, entry)| *entry != Entry::ZERO);
        Self { flips, base, classes }
    }
}
