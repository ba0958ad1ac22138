//! An image in memory, on which pictures are laid out.

use std::io;

use super::png::{Provenance, write_frames};

/// The red, green and blue of each pixel, row by row.
pub(crate) struct Canvas {
    pub size: [u32; 2],
    pub pixels: Vec<[u8; 3]>,
}

impl Canvas {
    /// Paints a rectangle. `colour` counts x and y from its corner.
    #[cfg(feature = "figures")]
    pub(super) fn fill(
        &mut self,
        [left, top]: [u32; 2],
        [width, height]: [u32; 2],
        colour: impl Fn(u32, u32) -> [u8; 3],
    ) {
        let rows = self.pixels.chunks_mut(self.size[0] as usize).skip(top as usize);
        for (y, row) in (0..height).zip(rows) {
            (0..width).zip(&mut row[left as usize..]).for_each(|(x, pixel)| *pixel = colour(x, y));
        }
    }

    /// Writes a picture of spins.
    pub(super) fn write(self, file: impl io::Write, provenance: &Provenance) -> io::Result<()> {
        let mut encoder = Self::encoder(self.size, file, provenance)?;
        encoder.set_deflate_compression(png::DeflateCompression::Level(3));
        encoder.set_filter(png::Filter::NoFilter);
        write_frames(encoder, [Ok(self.pixels.into_flattened())].into_iter())
    }

    /// For one or more images of this size.
    pub(super) fn encoder<W: io::Write>(
        size: [u32; 2],
        file: W,
        provenance: &Provenance,
    ) -> io::Result<png::Encoder<'static, W>> {
        let mut encoder = png::Encoder::new(file, size[0], size[1]);
        encoder.set_color(png::ColorType::Rgb);
        provenance.describe(&mut encoder).map(|()| encoder)
    }
}
