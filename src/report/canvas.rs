//! An image in memory, on which pictures are laid out.

use std::io;

use super::png::Provenance;

/// The red, green and blue of each pixel, row by row.
pub(crate) struct Canvas {
    pub size: [u32; 2],
    pub pixels: Vec<[u8; 3]>,
}

impl Canvas {
    /// From an opaque RGBA image, as the plotting library makes them.
    pub(super) fn decode(png: &[u8]) -> io::Result<Self> {
        let mut reader = png::Decoder::new(io::Cursor::new(png)).read_info()?;
        let (width, height) = reader.info().size();
        let mut rgba = vec![[0u8; 4]; width as usize * height as usize];
        reader.next_frame(rgba.as_flattened_mut())?;
        let pixels = rgba.into_iter().map(|[red, green, blue, _]| [red, green, blue]).collect();
        Ok(Self { size: [width, height], pixels })
    }

    /// Paints a rectangle. `colour` counts x and y from its corner.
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

    /// For one or more images of this size.
    pub(super) fn encoder<W: io::Write>(
        &self,
        file: W,
        provenance: &Provenance,
    ) -> io::Result<png::Encoder<'static, W>> {
        let mut encoder = png::Encoder::new(file, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgb);
        provenance.describe(&mut encoder).map(|()| encoder)
    }
}
