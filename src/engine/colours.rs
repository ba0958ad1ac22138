//! The two checkerboard colours of a packed lattice: splitting, joining and counting them.
//!
//! Word w of a colour holds that colour's 32 sites of word w of the packed lattice.

use super::sums::Sums;
use crate::model::Lattice;

/// Splits 64 consecutive sites of a row into a word of colour 0 and a word of colour 1. `parity` is
/// the colour of the row's first site.
#[inline]
pub(crate) fn split(word: u64, parity: usize) -> [u32; 2] {
    let gather = |mut x: u64| {
        x &= 0x5555_5555_5555_5555;
        x = (x | x >> 1) & 0x3333_3333_3333_3333;
        x = (x | x >> 2) & 0x0f0f_0f0f_0f0f_0f0f;
        x = (x | x >> 4) & 0x00ff_00ff_00ff_00ff;
        x = (x | x >> 8) & 0x0000_ffff_0000_ffff;
        (x | x >> 16) as u32
    };
    [gather(word >> parity), gather(word >> (1 - parity))]
}

/// The reverse of [`split`].
#[inline]
pub(crate) fn join(colours: [u32; 2], parity: usize) -> u64 {
    let spread = |x: u32| {
        let mut x = u64::from(x);
        x = (x | x << 16) & 0x0000_ffff_0000_ffff;
        x = (x | x << 8) & 0x00ff_00ff_00ff_00ff;
        x = (x | x << 4) & 0x0f0f_0f0f_0f0f_0f0f;
        x = (x | x << 2) & 0x3333_3333_3333_3333;
        (x | x << 1) & 0x5555_5555_5555_5555
    };
    spread(colours[0]) << parity | spread(colours[1]) << (1 - parity)
}

/// What a kernel counts while it updates one colour.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub up: u64,
    pub flips: u64,
    /// Twice the number of unlike neighbours after the update, plus the number of neighbours
    /// missing at open edges. Only the update of colour 1 counts this, since every bond has exactly
    /// one end of that colour.
    pub broken: u64,
}

impl std::ops::Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            up: self.up + other.up,
            flips: self.flips + other.flips,
            broken: self.broken + other.broken,
        }
    }
}

/// What turns the counts of both colours into the sums of a sweep of `lattice`.
pub(crate) fn summing(lattice: &Lattice) -> impl Fn([Counts; 2]) -> Sums + use<> {
    let sites = lattice.sites();
    let ends = (lattice.coordination() * (sites / 2)) as i64;
    move |[even, odd]| {
        Sums::of_sweep(sites, [even.up, odd.up], ends - odd.broken as i64, even.flips + odd.flips)
    }
}

/// The counts of both colours as a [tally](super::contract::SlabEngine::tally).
pub(crate) fn tally([even, odd]: [Counts; 2]) -> [i64; 4] {
    [even.up, odd.up, even.flips + odd.flips, odd.broken].map(|count| count as i64)
}

/// The sums of a sweep of `lattice` with such a `tally`.
pub(crate) fn sums_of(lattice: &Lattice, tally: &[i64]) -> Sums {
    let [even, odd, flips, broken] = std::array::from_fn(|index| tally[index] as u64);
    summing(lattice)([Counts { up: even, ..Counts::default() }, Counts { up: odd, flips, broken }])
}
