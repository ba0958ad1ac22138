//! Sets a line of text in DejaVu Sans, which is built in so that figures look the same everywhere.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

use crate::report::markup::{Level, spans};

/// The upright face and the slanted one.
pub(super) static FACES: LazyLock<[Face<'static>; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::oblique()]
        .map(|bytes| Face::parse(bytes, 0).expect("the built-in font is whole"))
});

/// Letters of one face and size.
pub(super) struct Run {
    pub text: String,
    /// An index into [`FACES`].
    pub face: usize,
    pub size: f32,
    /// How far its baseline lies above that of the line.
    pub rise: f32,
}

impl Run {
    /// Each letter with its glyph and its width. One that the font lacks is a box.
    pub(super) fn glyphs(&self) -> impl Iterator<Item = (char, GlyphId, f32)> {
        let face = &FACES[self.face];
        self.text.chars().map(move |letter| {
            let glyph = face.glyph_index(letter).unwrap_or_default();
            (letter, glyph, f32::from(face.glyph_hor_advance(glyph).unwrap_or(0)) * self.scale())
        })
    }

    /// From the font's units to ours.
    pub(super) fn scale(&self) -> f32 {
        self.size / f32::from(FACES[self.face].units_per_em())
    }

    pub(super) fn width(&self) -> f32 {
        self.glyphs().map(|glyph| glyph.2).sum()
    }
}

pub(super) fn runs(text: &str, size: f32) -> Vec<Run> {
    Vec::from_iter(spans(text).into_iter().map(|span| {
        let (factor, rise) = match span.level {
            Level::Base => (1.0, 0.0),
            Level::Subscript => (0.72, -0.2),
            Level::Superscript => (0.72, 0.38),
        };
        Run { text: span.text, face: span.is_italic.into(), size: factor * size, rise: rise * size }
    }))
}

pub(super) fn width(text: &str, size: f32) -> f32 {
    runs(text, size).iter().map(Run::width).sum()
}

/// `size`, or less if the text would then be longer than `room`.
pub(super) fn size_to_fit(text: &str, size: f32, room: f32) -> f32 {
    size * (room / width(text, size)).min(1.0)
}
