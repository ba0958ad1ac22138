//! PNG files that say where they come from.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::model::SOFTWARE;

/// The text chunks of a PNG.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Provenance(Vec<(String, String)>);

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
        self.0.push((keyword.into(), text.to_string()));
        self
    }

    pub(super) fn describe<W: Write>(&self, encoder: &mut png::Encoder<W>) -> io::Result<()> {
        Ok(self
            .0
            .iter()
            .cloned()
            .try_for_each(|(keyword, text)| encoder.add_text_chunk(keyword, text))?)
    }
}

/// How long frame `index` of `count` shows, in hundredths of a second. A film rests on its last.
pub(super) fn delay(index: usize, count: usize) -> u16 {
    if index + 1 == count { 150 } else { 15 }
}

/// One frame as a still, or several as an animation.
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
            png.set_frame_delay(delay(index, count), 100)?;
        }
        png.write_image_data(&image?)?;
    }
    Ok(png.finish()?)
}
