//! PNG files that say where they come from.

use std::io::{self, Write};

use png::text_metadata::{EncodableTextChunk, TEXtChunk};
use serde::Serialize;

use crate::model::SOFTWARE;

/// The text chunks of a PNG.
#[derive(Clone)]
pub(super) struct Provenance(Vec<TEXtChunk>);

impl Provenance {
    pub(super) fn new(parameters: &impl Serialize) -> Self {
        let parameters = serde_json::to_value(parameters).unwrap_or_default();
        // A tEXt chunk is Latin-1, and JSON can escape all the rest.
        let escape = |unit: u16| {
            u8::try_from(unit)
                .ok()
                .filter(u8::is_ascii)
                .map_or_else(|| format!("\\u{unit:04x}"), |byte| char::from(byte).into())
        };
        let json: String = parameters.to_string().encode_utf16().map(escape).collect();
        Self(Vec::new())
            .with("Software", SOFTWARE)
            .with("Parameters", json)
            .with("Seed", &parameters["seed"])
    }

    pub(super) fn with(mut self, keyword: &str, text: impl ToString) -> Self {
        self.0.push(TEXtChunk::new(keyword, text.to_string()));
        self
    }

    pub(super) fn describe<W: Write>(&self, encoder: &mut png::Encoder<W>) -> io::Result<()> {
        Ok(self.0.iter().try_for_each(|chunk| {
            encoder.add_text_chunk(chunk.keyword.clone(), chunk.text.clone())
        })?)
    }

    /// Adds the chunks to a finished PNG, in place of the plotting library's own.
    pub(super) fn stamp(&self, png: &[u8]) -> io::Result<Vec<u8>> {
        // The signature and the header chunk have a fixed length.
        let (header, mut rest) = png.split_at(33);
        while let [a, b, c, d, b't', b'E', b'X', b't', ..] = *rest {
            rest = &rest[12 + u32::from_be_bytes([a, b, c, d]) as usize..];
        }
        let mut stamped = header.to_vec();
        self.0.iter().try_for_each(|chunk| chunk.encode(&mut stamped))?;
        stamped.extend(rest);
        Ok(stamped)
    }
}

/// One frame as a still, or several as an animation that rests on the last.
pub(super) fn write_frames(
    mut encoder: png::Encoder<impl io::Write>,
    frames: impl ExactSizeIterator<Item = io::Result<Vec<u8>>>,
) -> io::Result<()> {
    let count = frames.len();
    if count > 1 {
        encoder.set_animated(count as u32, 0)?;
    }
    let mut png = encoder.write_header()?;
    for (index, image) in frames.enumerate() {
        if count > 1 {
            png.set_frame_delay(if index + 1 == count { 150 } else { 15 }, 100)?;
        }
        png.write_image_data(&image?)?;
    }
    Ok(png.finish()?)
}
