//! The spins of many small lattices on the device, with a copy on the host that is refreshed only
//! when it is read. A transfer takes many replicas, since each costs a round trip.

use std::ops::Range;

use super::device::Device;
use super::storage::Layout;
use super::storage::Shelf;
use crate::Result;
use crate::engine::combs::Comb;
use crate::engine::cpu::Cpu;
use crate::engine::lanes::Seats;
use crate::engine::ranges::overlap;
use crate::engine::{Engine, Survey, VectorLevel};
use crate::model::{Lattice, Layers};

/// The replicas in one buffer. They take at most half of the smallest storage binding.
pub(super) const PART_REPLICAS: usize = 4096;
/// The words that come back with a replica that is read.
const FETCHED_WORDS: usize = 1 << 16;

/// Which copy of a replica is ahead of the other.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ahead {
    Neither,
    Host,
    Device,
}

pub(super) struct Mirror {
    device: &'static Device,
    layout: Layout,
    host: Cpu,
    ahead: Vec<Ahead>,
    /// Each replica is colour 0 and then colour 1, with its rows padded to whole quads.
    pub parts: Vec<wgpu::Buffer>,
}

impl Mirror {
    pub(super) fn new(device: &'static Device, lattice: &Lattice, replicas: usize) -> Result<Self> {
        let (layout, host) =
            (Layout::from(lattice), Cpu::new(lattice, replicas, VectorLevel::best()));
        let ahead = vec![Ahead::Neither; replicas];
        let bytes = 2 * layout.layers as u64 * layout.layer_bytes();
        let parts =
            ahead.chunks(PART_REPLICAS).map(|part| device.storage(part.len() as u64 * bytes));
        Ok(Self { device, layout, host, parts: parts.collect::<Result<_>>()?, ahead })
    }

    pub(super) fn replicas_of(&self, part: usize) -> Range<usize> {
        part * PART_REPLICAS..self.ahead.len().min((part + 1) * PART_REPLICAS)
    }

    /// The words of one replica on the device.
    pub(super) fn words(&self) -> usize {
        2 * self.layout.shape.rows() * self.layout.padded_row_words()
    }

    fn place(&self, replica: usize) -> (&wgpu::Buffer, u64) {
        (
            &self.parts[replica / PART_REPLICAS],
            (4 * (replica % PART_REPLICAS) * self.words()) as u64,
        )
    }

    /// Brings one part up to date on the device, which is about to change the replicas in `changing`.
    pub(super) fn hand_over(&mut self, part: usize, changing: impl Iterator<Item = Range<usize>>) {
        let mut written = Vec::from_iter(self.replicas_of(part));
        written.retain(|&replica| self.ahead[replica] == Ahead::Host);
        for neighbours in written.chunk_by(|&a, &b| a + 1 == b) {
            let mut words = Vec::with_capacity(neighbours.len() * self.words());
            for &replica in neighbours {
                for row in self.host.replica(replica).chunks(self.layout.shape.row_words()) {
                    words.extend(row);
                    words.resize(words.len().next_multiple_of(4), 0);
                }
                self.ahead[replica] = Ahead::Neither;
            }
            let (buffer, offset) = self.place(neighbours[0]);
            self.device.write(buffer, offset, &words);
        }
        changing.for_each(|replicas| self.ahead[replicas].fill(Ahead::Device));
    }

    /// The parts, brought up to date on the device, for counting `layers`.
    pub(super) fn shelves(&mut self, layers: &Layers) -> impl Iterator<Item = Shelf<'_>> {
        (0..self.parts.len()).for_each(|part| self.hand_over(part, std::iter::empty()));
        let (layout, words) = (self.layout, self.words());
        let combs = Vec::from_iter((0..2).flat_map(|colour| {
            let combs = layout.combs(layers, colour, 0..layout.layers).into_iter();
            combs.map(move |comb| Comb { first_word: comb.first_word + colour * words / 2, ..comb })
        }));
        let mirror = &*self;
        mirror.parts.iter().enumerate().map(move |(part, buffer)| Shelf {
            buffer,
            chains: mirror.replicas_of(part),
            seats: Seats { words, strips: 32 },
            combs: combs.clone(),
        })
    }

    /// Brings `replica` up to date on the host, and with it the next few.
    fn fetch(&mut self, replica: usize) -> Result<()> {
        if self.ahead[replica] != Ahead::Device {
            return Ok(());
        }
        let wanted = replica..replica + FETCHED_WORDS.div_ceil(self.words());
        let replicas = overlap(&wanted, &self.replicas_of(replica / PART_REPLICAS));
        let (buffer, offset) = self.place(replica);
        let words = self.device.read(buffer, offset, replicas.len() * self.words())?;
        let (row_words, padded) = (self.layout.shape.row_words(), self.layout.padded_row_words());
        for (replica, stored) in replicas.zip(words.chunks(self.words())) {
            if self.ahead[replica] == Ahead::Device {
                let rows =
                    self.host.replica(replica).chunks_mut(row_words).zip(stored.chunks(padded));
                rows.for_each(|(row, stored)| row.copy_from_slice(&stored[..row_words]));
                self.ahead[replica] = Ahead::Neither;
            }
        }
        Ok(())
    }

    pub(super) fn read(&mut self, replica: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.fetch(replica)?;
        self.host.read(replica, first, words)
    }

    pub(super) fn write(&mut self, replica: usize, first: usize, words: &[u64]) -> Result<()> {
        if words.len() < self.layout.shape.words() {
            self.fetch(replica)?;
        }
        self.ahead[replica] = Ahead::Host;
        self.host.write(replica, first, words)
    }

    pub(super) fn unlike_pairs(&mut self, survey: &Survey) -> Result<Option<Vec<u64>>> {
        (0..self.ahead.len()).try_for_each(|replica| self.fetch(replica))?;
        self.host.unlike_pairs(survey)
    }
}
