//! Counts the set bits in each of a model's [`Layers`], in whatever order an engine stores its words.
//! `combs.wgsl` does the same on a GPU.

use std::ops::Range;

use rayon::prelude::*;

use super::VectorLevel;
use crate::model::{Layers, Shape, box_of};

/// Fewer words take less time than handing them to another thread.
const MIN_SHARE: usize = 1 << 16;

/// Evenly spaced words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Steps {
    pub count: usize,
    pub stride: usize,
}

impl Steps {
    pub(crate) const ONE: Self = Self { count: 1, stride: 0 };
}

/// A box of words whose sites belong to one part, cut across the axis of the layers into *teeth*.
/// Lane j of every word of tooth t has the coordinate `origin + t · pitch + j · lane_pitch` on that axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Comb {
    pub first_word: usize,
    pub teeth: Steps,
    /// The words of one tooth, the closest steps first.
    pub tooth: [Steps; 3],
    /// The lanes that count, from the chain's first.
    pub lanes: u32,
    pub origin: usize,
    pub pitch: usize,
    pub lane_pitch: usize,
    /// Lanes whose coordinate is this or more hold no site.
    pub end: usize,
    pub part: usize,
}

/// Rows of a chain, a square or a cube, as words of 32 bits.
pub(crate) struct Rows {
    pub shape: Shape,
    /// The colour that the words hold, or `None` if they have all sites in their natural order.
    pub colour: Option<usize>,
    /// From one row to the next.
    pub stride: usize,
    /// The values of y and of z that are stored.
    pub held: [Range<usize>; 2],
}

impl Rows {
    /// A whole lattice without padding.
    pub(crate) fn whole(shape: Shape, colour: Option<usize>) -> Self {
        let stride = shape.row_words() * if colour.is_some() { 1 } else { 2 };
        Self { shape, colour, stride, held: [0..shape.height, 0..shape.depth] }
    }

    pub(crate) fn combs(&self, layers: &Layers) -> Vec<Comb> {
        let (Self { stride, held: [ys, zs], .. }, axis, mut combs) =
            (self, layers.axis, Vec::new());
        let word_sites = if self.colour.is_some() { 64 } else { 32 };
        // Rows of either parity can share a comb unless that moves their sites or mixes the colours.
        let period = if self.colour.is_some() && axis > 0 { 1 } else { 2 };
        for [y, z, ..] in box_of([period.min(ys.len()), period.min(zs.len()), 1, 1]) {
            let mut steps = [
                Steps { count: self.shape.width.div_ceil(word_sites), stride: 1 },
                Steps { count: (ys.len() - y).div_ceil(period), stride: period * stride },
                Steps {
                    count: (zs.len() - z).div_ceil(period),
                    stride: period * stride * ys.len(),
                },
            ];
            let teeth = std::mem::replace(&mut steps[axis], Steps::ONE);
            steps[axis..].rotate_left(1);
            let [first_y, first_z] = [ys.start + y, zs.start + z];
            let halves = match self.colour {
                Some(colour) => vec![((first_y + first_z + colour) % 2, !0)],
                None => vec![(0, 0x5555_5555), (1, 0xaaaa_aaaa)],
            };
            combs.extend(halves.into_iter().map(|(x, lanes)| Comb {
                first_word: (z * ys.len() + y) * stride,
                teeth,
                tooth: steps,
                lanes,
                origin: [if self.colour.is_some() { x } else { 0 }, first_y, first_z][axis],
                pitch: if axis == 0 { word_sites } else { period },
                lane_pitch: if axis == 0 { word_sites / 32 } else { 0 },
                end: layers.side,
                part: layers.part([x, first_y, first_z, 0], 0),
            }));
        }
        combs
    }
}

impl Comb {
    pub(crate) fn tooth_words(&self) -> usize {
        self.tooth.iter().map(|steps| steps.count).product()
    }

    /// Adds to `counts` the set bits of the chain whose lanes in `words` start at `first_lane`.
    pub(crate) fn add(
        &self,
        level: VectorLevel,
        layers: &Layers,
        (words, first_lane): (&[u32], usize),
        counts: &mut [u64],
    ) {
        let add = |teeth: Range<usize>, counts: &mut [u64]| {
            fearless_simd::dispatch!(level.0, _simd => for tooth in teeth {
                self.add_tooth(layers, (words, first_lane), tooth, counts);
            });
        };
        let (teeth, threads) = (self.teeth.count, rayon::current_num_threads());
        let share = teeth.div_ceil(threads).max(MIN_SHARE.div_ceil(self.tooth_words()));
        if teeth <= share {
            return add(0..teeth, counts);
        }
        let shares = (0..teeth).into_par_iter().step_by(share).map(|first| {
            let mut own = vec![0; layers.counts()];
            add(first..teeth.min(first + share), &mut own);
            own
        });
        for own in shares.collect::<Vec<_>>() {
            counts.iter_mut().zip(own).for_each(|(count, own)| *count += own);
        }
    }

    #[inline(always)]
    fn add_tooth(
        &self,
        layers: &Layers,
        (words, first_lane): (&[u32], usize),
        tooth: usize,
        counts: &mut [u64],
    ) {
        let (origin, [near, middle, far]) = (self.origin + tooth * self.pitch, self.tooth);
        let (first, mask) = (self.first_word + tooth * self.teeth.stride, self.lanes << first_lane);
        let lines = (0..far.count).flat_map(|k| {
            (0..middle.count).map(move |j| first + j * middle.stride + k * far.stride)
        });
        let last = origin + 31 * self.lane_pitch;
        if last < self.end && last >> layers.shift == origin >> layers.shift {
            let (ones, mut sum) = (|word: &u32| u64::from((word & mask).count_ones()), 0);
            for start in lines {
                sum += match near.stride {
                    0 | 1 => words[start..][..near.count].iter().map(ones).sum::<u64>(),
                    stride => {
                        words[start..].iter().step_by(stride).take(near.count).map(ones).sum()
                    }
                };
            }
            counts[layers.index(origin, self.part)] += sum;
            return;
        }
        let mut flush = |bytes: [u32; 8]| {
            let lanes = (0..32 - self.lanes.leading_zeros() as usize)
                .map(|lane| (first_lane + lane, origin + lane * self.lane_pitch));
            for (lane, coordinate) in lanes.take_while(|own| own.1 < self.end) {
                let count = bytes[lane % 8] >> (lane / 8 * 8) & 0xff;
                counts[layers.index(coordinate, self.part)] += u64::from(count);
            }
        };
        // Byte b of `bytes[i]` counts lane 8b + i, and can take 255 words.
        let (mut bytes, mut held) = ([0u32; 8], 0);
        for start in lines {
            for step in (0..near.count).step_by(255) {
                let count = (near.count - step).min(255);
                if held + count > 255 {
                    flush(std::mem::take(&mut bytes));
                    held = 0;
                }
                for index in step..step + count {
                    let word = words[start + index * near.stride] & mask;
                    (0..8).for_each(|i| bytes[i] += word >> i & 0x0101_0101);
                }
                held += count;
            }
        }
        flush(bytes);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use crate::choice::Choice;
    use crate::engine::{Backend, Hardware, Setup, Simulation, adapter_or_skip};
    use crate::model::{Algorithm, Boundary, Lattice, LatticeKind, Layers, Model, Start};
    use crate::rng::Philox;

    /// Lattices of every kind with one long side, in all three layouts.
    fn setups(count: usize) -> impl Iterator<Item = Setup> {
        let mut random = Philox::seed_from_u64(1);
        (0..count).map(move |index| {
            // Every other one is a chain, a square or a cube, which have the most layouts.
            let kind = LatticeKind::ALL
                [index / 2 % if index % 2 == 0 { 3 } else { LatticeKind::ALL.len() }];
            let dimension = kind.dimension();
            let mut sides =
                Vec::from_iter((0..dimension).map(|_| random.random_range(3..20 - 3 * dimension)));
            sides[random.random_range(0..dimension)] = random.random_range(3..700 / dimension);
            let boundary = [Boundary::Periodic, Boundary::Open][random.random_range(0..2)];
            let model = Model::new(Lattice::new(kind, &sides, boundary).unwrap());
            let coupling = [1.0, -1.0][random.random_range(0..2)];
            let algorithm =
                [Algorithm::Glauber, Algorithm::SwendsenWang][usize::from(index % 8 == 2)];
            let setup = Setup::new(Model { coupling, ..model }, algorithm, 0.3, index as u64);
            Setup { start: Start::Random, chains: random.random_range(1..6), ..setup }
        })
    }

    fn assert_counts_site_by_site(setup: &Setup, hardware: &Hardware) {
        let mut simulation = Simulation::new(setup, hardware).unwrap();
        simulation.advance(1, 1).unwrap();
        let (lattice, first) = (setup.model.lattice().unwrap(), setup.chains / 2);
        for (axis, most) in (0..lattice.dimension()).flat_map(|axis| [(axis, 4096), (axis, 3)]) {
            let layers = Layers::across(&setup.model, axis, most);
            let (mut ups, mut sites) = (Vec::new(), Vec::new());
            for chain in first..setup.chains {
                let mut own = vec![0; layers.counts()];
                sites = own.clone();
                for ((cell, within), spin) in lattice.places().zip(simulation.spins(chain).unwrap())
                {
                    let index = layers.index(cell[axis], layers.part(cell, within));
                    own[index] += u64::from(spin > 0);
                    sites[index] += 1;
                }
                ups.extend(own);
            }
            let found =
                simulation.seat.engine().count_layers(&layers, first..setup.chains).unwrap();
            assert!(found == ups && layers.sites(&[]) == sites, "{}, axis {axis}", setup.model);
        }
    }

    #[test]
    fn every_layout_on_the_cpu_counts_the_up_spins_of_each_layer() {
        for setup in setups(150) {
            assert_counts_site_by_site(&setup, &Backend::Cpu.into());
        }
        let large = Model { coupling: -1.0, ..Model::new(Lattice::square(2300).unwrap()) };
        let large = Setup { chains: 1, ..Setup::new(large, Algorithm::Glauber, 0.3, 1) };
        assert_counts_site_by_site(&large, &Backend::Cpu.into());
    }

    #[test]
    fn so_does_every_layout_on_the_gpu() {
        let mut hardware = Hardware::from(Backend::Gpu);
        let Some(adapter) = adapter_or_skip() else { return };
        hardware.tuning.shader = crate::engine::ShaderVariant::available(&adapter).pop();
        for (index, setup) in setups(27).enumerate() {
            hardware.tuning.slab_bytes = [None, Some(256), Some(1 << 20)][index / 6 % 3];
            assert_counts_site_by_site(&setup, &hardware);
        }
    }
}
