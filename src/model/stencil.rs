//! Any lattice as a [`Network`], in one byte a site.

use super::network::Network;
use super::{Lattice, MAX_NEIGHBOURS};

/// A kind has two bits for the two ends of each axis, and two for the site's place in its cell.
const KINDS: usize = 64 * MAX_CELL_SITES;
pub(super) const MAX_CELL_SITES: usize = 4;

/// The neighbours of a site, as offsets from its number. Sites have the same offsets if they are of
/// the same *kind*: they have the same place in their cells, and those touch the same edges.
pub(crate) struct Stencil {
    kinds: Vec<u8>,
    /// A set bit for each site of kind 0, the commonest. Bits take less of the cache than `kinds`.
    inner: Vec<u64>,
    offsets: [Offsets; KINDS],
    coordination: u32,
    /// The lengths of the stretches of sites of one kind, where those are long.
    stretches: Option<Vec<u32>>,
}

#[derive(Clone, Copy, Default)]
struct Offsets {
    count: usize,
    to: [isize; MAX_NEIGHBOURS],
}

impl Stencil {
    pub(crate) fn new(lattice: &Lattice) -> Self {
        let (cells, cell_sites) = (lattice.cells(), lattice.cell().sites());
        let (sides, mut offsets) = (cells.sides(), [Offsets::default(); KINDS]);
        let mut kinds = Vec::with_capacity(lattice.sites());
        for row in 0..cells.rows() {
            let (y, z) = (row % cells.height, row / cells.height);
            for cell in (0..cells.width).map(|x| [x, y, z]) {
                let ends = |axis: usize| {
                    usize::from(cell[axis] == 0) | usize::from(cell[axis] + 1 == sides[axis]) << 1
                };
                for within in 0..cell_sites {
                    let kind = ends(0) | ends(1) << 2 | ends(2) << 4 | within << 6;
                    let Offsets { count, to } = &mut offsets[kind];
                    if *count == 0 {
                        for neighbour in lattice.neighbours(cell, within) {
                            to[*count] = neighbour as isize - kinds.len() as isize;
                            *count += 1;
                        }
                    }
                    kinds.push(kind as u8);
                }
            }
        }
        let stretches = || kinds.chunk_by(u8::eq).map(|stretch| stretch.len() as u32);
        let stretches = (stretches().count() < kinds.len() / 8).then(|| stretches().collect());
        let coordination = offsets.iter().map(|offsets| offsets.count as u32).max().unwrap_or(0);
        let inner = kinds
            .chunks(64)
            .map(|kinds| kinds.iter().rfold(0, |bits, &kind| bits << 1 | u64::from(kind == 0)))
            .collect();
        Self { kinds, inner, offsets, coordination, stretches }
    }

    #[inline(always)]
    fn is_inner(&self, site: usize) -> bool {
        self.inner[site / 64] >> (site % 64) & 1 == 1
    }

    #[inline(always)]
    fn offsets(&self, site: usize) -> &[isize] {
        // `black_box` keeps this a branch, so that most sites need not wait for their kind.
        let Offsets { count, to } = if self.is_inner(site) {
            &self.offsets[0]
        } else {
            std::hint::black_box(&self.offsets[usize::from(self.kinds[site])])
        };
        &to[..*count.min(&MAX_NEIGHBOURS)]
    }

    /// Calls `visit(first, length)` for each run of sites that have the same offsets.
    #[inline(always)]
    fn for_stretches(&self, mut visit: impl FnMut(usize, usize)) {
        let Some(stretches) = &self.stretches else {
            return (0..self.kinds.len()).for_each(|site| visit(site, 1));
        };
        stretches.iter().fold(0, |site, &length| {
            visit(site, length as usize);
            site + length as usize
        });
    }
}

impl Network for Stencil {
    const UNIFORM: bool = true;

    fn sites(&self) -> usize {
        self.kinds.len()
    }

    #[inline(always)]
    fn bonds(&self, site: usize) -> impl Iterator<Item = (usize, f64)> {
        self.offsets(site).iter().map(move |&offset| (site.wrapping_add_signed(offset), 1.0))
    }

    #[inline(always)]
    fn own_field(&self, _: usize) -> f64 {
        0.0
    }

    #[inline(always)]
    fn random_bond(&self, mut below: impl FnMut(u32) -> u32) -> Option<(usize, usize)> {
        if self.coordination == 0 {
            return None;
        }
        loop {
            let site = below(self.kinds.len() as u32) as usize;
            if let Some(&offset) = self.offsets(site).get(below(self.coordination) as usize) {
                return Some((site, site.wrapping_add_signed(offset)));
            }
        }
    }

    #[inline(always)]
    fn spin_sum(&self, spins: &[i8], site: usize) -> isize {
        let spin = |offset: &isize| isize::from(spins[site.wrapping_add_signed(*offset)]);
        match &self.offsets[0] {
            // The inside of a square lattice is common enough to be unrolled.
            Offsets { count: 4, to } if self.is_inner(site) => to[..4].iter().map(spin).sum(),
            _ => self.offsets(site).iter().map(spin).sum(),
        }
    }

    fn add_spin_sums(&self, spins: &[i8], sums: &mut [i8]) {
        self.for_stretches(|site, length| {
            for &offset in self.offsets(site) {
                let others = &spins[site.wrapping_add_signed(offset)..];
                let pairs = sums[site..site + length].iter_mut().zip(others);
                pairs.for_each(|(sum, &spin)| *sum = sum.wrapping_add(spin));
            }
        });
    }

    fn sums(&self, spins: &[i8]) -> (f64, f64) {
        let mut bonds = 0i64;
        self.for_stretches(|site, length| {
            for &offset in self.offsets(site).iter().filter(|&&offset| offset > 0) {
                let pairs = spins[site..site + length].iter().zip(&spins[site + offset as usize..]);
                bonds += i64::from(
                    pairs.map(|(&a, &b)| i32::from(a.wrapping_mul(b))).fold(0, i32::wrapping_add),
                );
            }
        });
        (bonds as f64, 0.0)
    }
}
