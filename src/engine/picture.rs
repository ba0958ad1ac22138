//! Pictures as block averages of spins, and the part of a lattice that they show.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::{Result, require};
use crate::message::STAGGERED;
use crate::model::{CHUNK_WORDS, Lattice, Model, OrderParameter, Shape};

/// A rectangle of sites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crop {
    /// The left column.
    pub x: usize,
    /// The top row.
    pub y: usize,
    /// The columns.
    pub width: usize,
    /// The rows.
    pub height: usize,
}

/// Which spins a picture shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    /// Only this rectangle.
    pub crop: Option<Crop>,
    /// The plane z of a cubic lattice; by default the middle one.
    pub slice: Option<usize>,
    /// Reverse one sublattice, so that the domains of an antiferromagnet show.
    pub staggered: bool,
}

/// A view fitted to a lattice and to a number of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Window {
    pub crop: Crop,
    pub z: usize,
    pub staggered: bool,
    /// Whether its levels are [`Shade`]s of sublattice order, and not shares of up spins.
    #[serde(default)]
    pub domains: bool,
    /// The side of the square of sites that one pixel averages.
    pub block: usize,
}

impl View {
    /// With the smallest blocks that need at most `pixels` pixels a side.
    pub(crate) fn window(&self, model: &Model, pixels: usize) -> Result<Window> {
        let Shape { width, height, depth } = model.shape();
        let crop = self.crop.unwrap_or(Crop { x: 0, y: 0, width, height });
        let z = self.slice.unwrap_or(depth / 2);
        let inside =
            |start: usize, length, side| length > 0 && start.saturating_add(length) <= side;
        require!(
            inside(crop.x, crop.width, width) && inside(crop.y, crop.height, height),
            "the crop {}x{}+{}+{} does not lie within the {width}x{height} lattice",
            crop.width,
            crop.height,
            crop.x,
            crop.y
        );
        let is_neel = |lattice: &Lattice| {
            let has_parity = lattice.cell().is_hypercubic() && lattice.dimension() <= 3;
            has_parity && model.sublattices() == model.sublattices_of(OrderParameter::Uniform)
        };
        require!(
            !self.staggered || model.lattice().is_some_and(is_neel),
            "`{STAGGERED}` needs a chain, a square or a cubic lattice with Néel order; `lattice.png` shows any other"
        );
        require!(z < depth, "there is no slice {z}: the lattice has {depth}, numbered from 0");
        Ok(Window {
            crop,
            z,
            staggered: self.staggered,
            domains: false,
            block: crop.width.max(crop.height).div_ceil(pixels),
        })
    }
}

impl Window {
    /// The same in domains, if `model` has sublattice order that `staggered` neither shows nor can show.
    pub(crate) fn coloured(self, model: &Model) -> Self {
        let has_sublattices =
            model.lattice().is_some() && model.order_parameter() != OrderParameter::Uniform;
        Self {
            domains: has_sublattices
                && !model.is_packed_in_rows()
                && !model.has_vacancies()
                && !self.staggered,
            ..self
        }
    }

    /// The columns and rows of the picture.
    pub(crate) fn pixels(&self) -> [usize; 2] {
        [self.crop.width, self.crop.height].map(|side| side.div_ceil(self.block))
    }

    /// The row of the lattice that is its first.
    pub(super) fn top(&self, shape: Shape) -> usize {
        self.z * shape.height + self.crop.y
    }

    /// Counts the up spins in some of its `rows` of sites, whose packed words come from `read(first, words)`.
    /// `sink` gets each row of pixels that those touch, and the count for each pixel there.
    pub(super) fn count_ups(
        &self,
        shape: Shape,
        rows: Range<usize>,
        mut read: impl FnMut(usize, &mut [u64]) -> Result<()>,
        mut sink: impl FnMut(usize, &[u64]) -> Result<()>,
    ) -> Result<()> {
        let Self { crop, block, .. } = *self;
        let (top, right) = (self.top(shape), crop.x + crop.width);
        let (mut chunk, mut chunk_start, mut sums) = (Vec::new(), 0, vec![0; self.pixels()[0]]);
        for y in rows.clone() {
            let odd_sites = 0xaaaa_aaaa_aaaa_aaaa_u64 >> shape.parity(top + y);
            let reversed = if self.staggered { odd_sites } else { 0 };
            let (mut x, mut pixel, mut left) = (crop.x, 0, block);
            while x < right {
                let index = (top + y) * shape.row_words() + x / 64;
                if index >= chunk_start + chunk.len() {
                    let end = (top + rows.end - 1) * shape.row_words() + right.div_ceil(64);
                    chunk.resize(CHUNK_WORDS.min(end - index), 0);
                    read(index, &mut chunk)?;
                    chunk_start = index;
                }
                let taken = left.min(64 - x % 64).min(right - x);
                let bits = (chunk[index - chunk_start] ^ reversed) >> (x % 64) << (64 - taken);
                sums[pixel] += u64::from(bits.count_ones());
                (x, left) = (x + taken, left - taken);
                if left == 0 {
                    (pixel, left) = (pixel + 1, block);
                }
            }
            if (y + 1) % block == 0 || y + 1 == rows.end {
                sink(y / block, &sums)?;
                sums.fill(0);
            }
        }
        Ok(())
    }

    /// The share of up spins in a pixel, from 0 to 255.
    pub(super) fn level(&self, column: usize, row: usize, ups: u64) -> u8 {
        let side = |index: usize, whole: usize| self.block.min(whole - index * self.block) as u64;
        let sites = side(column, self.crop.width) * side(row, self.crop.height);
        if sites == 1 { 255 * ups as u8 } else { ((255 * ups + sites / 2) / sites) as u8 }
    }
}

/// A pixel in a picture of domains.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shade {
    /// The ordered state that its surroundings are nearest to, below 8.
    pub state: usize,
    /// Their overlap with that state, and its share of up spins. Both are from 0 to 1.
    pub order: f64,
    pub up: f64,
}

impl Shade {
    /// Three bits of the state, two of the order and three of the share. The order is squared, since
    /// a few random spins are always near some state.
    pub(super) fn level(self) -> u8 {
        (self.state as u8) << 5
            | ((3.0 * self.order.powi(2)).round() as u8) << 3
            | (7.0 * self.up).round() as u8
    }

    pub(crate) fn of(level: u8) -> Self {
        Self {
            state: (level >> 5).into(),
            order: f64::from(level >> 3 & 3) / 3.0,
            up: f64::from(level & 7) / 7.0,
        }
    }
}

/// The level of each pixel of a window, row by row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Picture {
    pub window: Window,
    #[serde(with = "serde_bytes")]
    pub levels: Vec<u8>,
}

impl Picture {
    /// For a graph, whose one row of sites is broken into the rows of a square. Grey fills the last.
    pub(crate) fn folded(mut self) -> Self {
        let width = (self.levels.len() - 1).isqrt() + 1;
        let height = self.levels.len().div_ceil(width);
        self.levels.resize(width * height, 128);
        let block = self.window.block;
        self.window.crop = Crop { x: 0, y: 0, width: width * block, height: height * block };
        self
    }

    /// The pixels that `crop` touches, or `None` if it touches none.
    pub(crate) fn cropped(&self, crop: Crop) -> Option<Self> {
        let Window { crop: whole, block, .. } = self.window;
        let span = |start: usize, length: usize, origin: usize, side: usize| {
            let first = start.saturating_sub(origin) / block;
            let end = (start + length).saturating_sub(origin).next_multiple_of(block).min(side);
            (first * block < end).then(|| (first, end - first * block))
        };
        let (column, width) = span(crop.x, crop.width, whole.x, whole.width)?;
        let (row, height) = span(crop.y, crop.height, whole.y, whole.height)?;
        let crop = Crop { x: whole.x + column * block, y: whole.y + row * block, width, height };
        let window = Window { crop, ..self.window };
        let [columns, rows] = window.pixels();
        let lines = self.levels.chunks(self.window.pixels()[0]).skip(row).take(rows);
        Some(Self {
            window,
            levels: lines.flat_map(|line| &line[column..column + columns]).copied().collect(),
        })
    }
}
