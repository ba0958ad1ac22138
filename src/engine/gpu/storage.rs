//! The spins on the device, divided into parts that each fit one storage binding.

use std::ops::Range;

use super::adapters::Adapter;
use super::device::{Device, MAX_GROUPS, Piece};
use super::dispatcher::Dispatcher;
use super::records::Records;
use crate::engine::colours;
use crate::engine::combs::{Comb, Rows};
use crate::engine::cut::SHEET_LAYERS;
use crate::engine::lanes::Seats;
use crate::engine::ranges::{overlap, scaled};
use crate::engine::slab::Slab;
use crate::error::{Result, require};
use crate::message::BACKEND;
use crate::model::{Lattice, Layers, Shape};

/// The words of some chains in one buffer.
pub(super) struct Shelf<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub chains: Range<usize>,
    /// A layout without lanes has 32 strips, which leaves each chain its own words.
    pub seats: Seats,
    pub combs: Vec<Comb>,
}

/// The largest buffer of one colour of a part. It bounds one dispatch to about 0.1 s on a slow GPU,
/// well below the limit of any watchdog.
pub(super) const MAX_PART_BYTES: u64 = 256 << 20;
pub(super) const QUAD_BYTES: u64 = 16;

/// A lattice as `grid.wgsl` sees it.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub shape: Shape,
    pub dimension: usize,
    pub periodic: bool,
    pub layer_rows: usize,
    pub layers: usize,
}

impl From<&Lattice> for Layout {
    fn from(lattice: &Lattice) -> Self {
        let (shape, dimension) = (lattice.shape(), lattice.dimension());
        let layer_rows = if dimension == 3 { shape.height } else { 1 };
        Self {
            shape,
            dimension,
            periodic: lattice.is_periodic(),
            layer_rows,
            layers: shape.rows() / layer_rows,
        }
    }
}

impl Layout {
    pub(super) fn padded_row_words(&self) -> usize {
        self.shape.row_words().next_multiple_of(4)
    }

    pub(super) fn layer_quads(&self) -> usize {
        self.padded_row_words() / 4 * self.layer_rows
    }

    /// Checks that one binding can hold the smallest slab: one layer and its two halo layers.
    pub(super) fn require_fit(&self, adapter: &Adapter) -> Result<()> {
        let binding = adapter.max_binding_bytes;
        require!(
            self.layers.min(3) as u64 * self.layer_bytes() <= binding
                && self.shape.width <= 1 << 31,
            "a single row or plane of this lattice is too large for the {} MiB bindings of {}; \
             use `{BACKEND} cpu`, or shorter first sides",
            binding >> 20,
            adapter.name
        );
        Ok(())
    }

    /// The columns and rows of the 32-site words whose clusters one workgroup merges. Their labels
    /// fit in the 16 KiB that every device has, beside the kernel's sums. Eight columns make the
    /// 32 bytes that a GPU writes at once.
    pub(super) fn patch(&self) -> [usize; 2] {
        const WORDS: usize = 127;
        let columns = (WORDS / self.shape.rows()).max(8).min(2 * self.shape.row_words());
        [columns, (WORDS / columns).min(self.shape.rows())]
    }

    /// Whether each of `chains` chains gets dispatches of its own, which may then use
    /// `digits_ahead.wgsl`. On a smaller lattice more dispatches would cost more than that saves.
    pub(super) fn goes_singly(&self, chains: usize) -> bool {
        chains == 1 || self.shape.sites() >= 1 << 29
    }

    /// The combs of one colour, in a buffer that holds these `slab` layers of each chain.
    pub(super) fn combs(&self, layers: &Layers, colour: usize, slab: Range<usize>) -> Vec<Comb> {
        let held = if self.dimension == 3 { [0..self.layer_rows, slab] } else { [slab, 0..1] };
        Rows { shape: self.shape, colour: Some(colour), stride: self.padded_row_words(), held }
            .combs(layers)
    }

    /// They have a part for each colour.
    pub(super) fn records(&self) -> Records {
        Records::new(2, self.shape.sites())
    }

    /// The bytes of one colour of one layer.
    pub(super) fn layer_bytes(&self) -> u64 {
        self.layer_quads() as u64 * QUAD_BYTES
    }
}

/// Some whole chains, or a slab of one chain.
pub(super) struct Part {
    pub chains: Range<usize>,
    pub layers: Range<usize>,
    /// False for the layers that this rank sweeps only as neighbours of its own.
    pub is_own: bool,
    /// One buffer for each colour. In a slab, its own layers are followed by two halo layers: a
    /// copy of the layer before the slab, then a copy of the layer after it.
    pub colours: [wgpu::Buffer; 2],
}

pub(super) struct Storage {
    pub layout: Layout,
    /// Sorted by chain, then by layer.
    pub parts: Vec<Part>,
    /// The number of slabs into which each chain is cut, or 1 if chains are stored whole.
    pub slabs: usize,
}

impl Storage {
    pub(super) fn new(
        device: &Device,
        lattice: &Lattice,
        chains: usize,
        (sheets, part_bytes): (&Slab, u64),
    ) -> Result<Self> {
        let layout = Layout::from(lattice);
        let (layers, layer_bytes) = (layout.layers, layout.layer_bytes());
        let binding = device.adapter.max_binding_bytes;
        layout.require_fit(&device.adapter)?;
        let fitting = ((part_bytes.min(binding) / layer_bytes) as usize).max(layers.min(3));
        let is_one_piece = sheets.is_whole() && layers <= fitting;
        let mut slabs = Vec::new();
        for stretch in sheets.scaled(SHEET_LAYERS, layers).stretches() {
            let (start, length) = (stretch.whole.start, stretch.whole.len());
            let count = if is_one_piece { 1 } else { length.div_ceil(fitting - 2) };
            let edge = |slab: usize| start + length * slab / count;
            slabs.extend((0..count).map(|slab| (edge(slab)..edge(slab + 1), stretch.is_own)));
        }
        let shares = is_one_piece && !layout.goes_singly(chains);
        let together = if shares { (fitting / layers).clamp(1, MAX_GROUPS) } else { 1 };
        let mut parts = Vec::new();
        for first in (0..chains).step_by(together) {
            for (layers, is_own) in slabs.iter().cloned() {
                let chains = first..chains.min(first + together);
                let stored = chains.len() * layers.len() + if is_one_piece { 0 } else { 2 };
                let colour = || device.storage(stored as u64 * layer_bytes);
                parts.push(Part { chains, layers, is_own, colours: [colour()?, colour()?] });
            }
        }
        Ok(Self { layout, parts, slabs: slabs.len() })
    }

    /// All parts but those of a rank's halos.
    pub(super) fn own_parts(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| part.is_own)
    }

    /// The layers in some `sheets`.
    pub(super) fn layers_of(&self, sheets: &Range<usize>) -> Range<usize> {
        scaled(sheets, SHEET_LAYERS, self.layout.layers)
    }

    /// Where the slabs store some `sheets`: chain after chain, and colour after colour.
    pub(super) fn pieces(&self, sheets: &Range<usize>) -> Vec<Piece<'_>> {
        let (wanted, bytes, mut pieces) =
            (self.layers_of(sheets), self.layout.layer_bytes(), Vec::new());
        for (slabs, colour) in
            self.parts.chunks(self.slabs).flat_map(|slabs| [(slabs, 0), (slabs, 1)])
        {
            for slab in slabs {
                let layers = overlap(&slab.layers, &wanted);
                let (first, words) =
                    (layers.start - slab.layers.start, layers.len() * bytes as usize / 4);
                pieces.extend(
                    (words > 0).then(|| (&slab.colours[colour], first as u64 * bytes, words)),
                );
            }
        }
        pieces
    }

    /// The `Part` of `sweep.wgsl`, for those chains of `part` that are among `replicas`.
    pub(super) fn part_words(&self, part: &Part, replicas: &Range<usize>) -> [u32; 8] {
        let layers = part.layers.len();
        let [before, after] = if self.slabs > 1 { [layers, layers + 1] } else { [layers - 1, 0] };
        let chain_quads = layers * self.layout.layer_quads();
        let first = part.chains.start.max(replicas.start);
        let first_quad = (first - part.chains.start) * chain_quads;
        [
            first - replicas.start,
            chain_quads,
            part.layers.start,
            layers,
            before,
            after,
            first_quad,
            0,
        ]
        .map(|x| x as u32)
    }

    /// The halo exchange for one colour: copies each slab's first and last layer into the halos of
    /// the neighbouring slabs.
    pub(super) fn exchange_halos(&self, dispatcher: &mut Dispatcher, colour: usize) {
        let bytes = self.layout.layer_bytes();
        for slabs in self.parts.chunks(self.slabs).filter(|slabs| slabs.len() > 1) {
            let pairs = slabs.iter().zip(slabs.iter().cycle().skip(1));
            // The outer edges of a rank's halos have no neighbours here.
            let touch = |(upper, lower): &(&Part, &Part)| {
                upper.layers.end % self.layout.layers == lower.layers.start
            };
            for (upper, lower) in pairs.filter(touch) {
                let [upper_end, lower_end] =
                    [upper, lower].map(|slab| slab.layers.len() as u64 * bytes);
                let (upper, lower) = (&upper.colours[colour], &lower.colours[colour]);
                dispatcher.copy((upper, upper_end - bytes), (lower, lower_end), bytes);
                dispatcher.copy((lower, 0), (upper, upper_end + bytes), bytes);
            }
        }
    }

    /// Each colour of each part, for counting `layers`.
    pub(super) fn shelves(&self, layers: &Layers) -> impl Iterator<Item = Shelf<'_>> {
        self.own_parts().flat_map(move |part| {
            let words = 4 * part.layers.len() * self.layout.layer_quads();
            part.colours.iter().enumerate().map(move |(colour, buffer)| Shelf {
                buffer,
                chains: part.chains.clone(),
                seats: Seats { words, strips: 32 },
                combs: self.layout.combs(layers, colour, part.layers.clone()),
            })
        })
    }

    /// The own parts that hold `chain`.
    pub(super) fn parts_of(&self, chain: usize) -> impl Iterator<Item = &Part> {
        let first = self.parts.partition_point(|part| part.chains.end <= chain);
        self.parts[first..][..self.slabs].iter().filter(|part| part.is_own)
    }

    /// Splits the range `words` of a chain's packed words into stretches that each lie within one
    /// part.
    fn stretches(&self, chain: usize, words: Range<usize>) -> impl Iterator<Item = Stretch<'_>> {
        let layout = self.layout;
        let (row_words, padded) = (layout.shape.row_words(), layout.padded_row_words());
        self.parts_of(chain).filter_map(move |part| {
            let [start, end] = [part.layers.start, part.layers.end]
                .map(|layer| layer * layout.layer_rows * row_words);
            let words = words.start.max(start)..words.end.min(end);
            let rows_before = (chain - part.chains.start) * part.layers.len() * layout.layer_rows;
            let stored = |word: usize| {
                (rows_before + (word - start) / row_words) * padded + word % row_words
            };
            (!words.is_empty()).then(|| Stretch {
                part,
                stored: stored(words.start)..stored(words.end - 1) + 1,
                words,
                layout,
            })
        })
    }

    pub(super) fn read(
        &self,
        device: &Device,
        chain: usize,
        first: usize,
        words: &mut [u64],
    ) -> Result<()> {
        for stretch in self.stretches(chain, first..first + words.len()) {
            let read =
                |colour| device.read(colour, 4 * stretch.stored.start as u64, stretch.stored.len());
            let (even, odd) = (read(&stretch.part.colours[0])?, read(&stretch.part.colours[1])?);
            for (word, (stored, parity)) in
                words[stretch.words.start - first..].iter_mut().zip(stretch.places())
            {
                *word = colours::join([even[stored], odd[stored]], parity);
            }
        }
        Ok(())
    }

    pub(super) fn write(&self, device: &Device, chain: usize, first: usize, words: &[u64]) {
        for stretch in self.stretches(chain, first..first + words.len()) {
            let [mut even, mut odd] = [0, 1].map(|_| vec![0; stretch.stored.len()]);
            for (&word, (stored, parity)) in
                words[stretch.words.start - first..].iter().zip(stretch.places())
            {
                [even[stored], odd[stored]] = colours::split(word, parity);
            }
            for (buffer, words) in stretch.part.colours.iter().zip([even, odd]) {
                device.write(buffer, 4 * stretch.stored.start as u64, &words);
            }
        }
    }
}

struct Stretch<'a> {
    part: &'a Part,
    layout: Layout,
    words: Range<usize>,
    /// The same words in the part's buffers, with the padding between rows.
    stored: Range<usize>,
}

impl Stretch<'_> {
    /// For each word of the stretch, its offset within [`Self::stored`] and the parity of its row.
    fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        let (row_words, padded) = (self.layout.shape.row_words(), self.layout.padded_row_words());
        let mut column = self.stored.start % padded;
        let real = (0..self.stored.len()).filter(move |_| {
            let real = column < row_words;
            column = if column + 1 == padded { 0 } else { column + 1 };
            real
        });
        real.zip(self.layout.shape.walk(self.words.start).map(|(parity, _)| parity))
    }
}
