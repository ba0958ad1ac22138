//! The user's wishes for pictures. A checkpoint keeps them until the pictures are drawn.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::engine::{View, Window};
use crate::error::{Result, require};
use crate::message::{COLOURS, CROP, FRAMES, MAGNIFY, PIXELS, WIDTH};
use crate::model::Model;

/// The longest side of a picture, in pixels.
const MAX_SIDE: usize = 1 << 20;

/// The widths that a figure may have, in millimetres.
const WIDTHS: RangeInclusive<f64> = 50.0..=400.0;
/// The numbers of frames that a film may be asked to have.
const FRAME_COUNTS: RangeInclusive<usize> = 2..=1000;

/// How figures are set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paper {
    /// Also write each figure as a PDF.
    pub pdf: bool,
    /// The width, in place of one that suits each figure.
    pub millimetres: Option<f64>,
    /// Whether a title above the panels names the model.
    pub title: bool,
}

impl Default for Paper {
    fn default() -> Self {
        Self { pdf: false, millimetres: None, title: true }
    }
}

impl Paper {
    /// Checks that figures can be set like this.
    pub fn validate(&self) -> Result<()> {
        require!(
            self.millimetres.is_none_or(|own| WIDTHS.contains(&own)),
            "`{WIDTH}` must be from {} to {} mm",
            WIDTHS.start(),
            WIDTHS.end()
        );
        Ok(())
    }
}

/// How films are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Film {
    /// Only so many of the frames that were taken, spread evenly among them.
    pub frames: Option<usize>,
    /// Also write `animation.gif`.
    pub gif: bool,
}

impl Film {
    /// Checks the number of frames.
    pub fn validate(&self) -> Result<()> {
        require!(
            self.frames.is_none_or(|own| FRAME_COUNTS.contains(&own)),
            "`{FRAMES}` must be from {} to {}",
            FRAME_COUNTS.start(),
            FRAME_COUNTS.end()
        );
        Ok(())
    }

    /// Those of `all` frames that it shows, with the first and the last.
    pub(crate) fn chosen<'a, T>(
        &self,
        all: &'a [T],
    ) -> impl ExactSizeIterator<Item = &'a T> + use<'a, T> {
        let count = self.frames.unwrap_or(usize::MAX).min(all.len());
        (0..count).map(move |index| &all[index * (all.len() - 1) / (count - 1).max(1)])
    }
}

/// How lattices, films and figures are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Style {
    /// Which spins are shown.
    pub view: View,
    /// A side with more sites than this is block-averaged.
    pub pixels: usize,
    /// Each pixel becomes a square of this side.
    pub magnify: usize,
    /// The red, green and blue of an up spin and of a down spin.
    pub colours: [[u8; 3]; 2],
    /// Also write the spins as `final.npy`.
    pub npy: bool,
    /// Also write each sample of the disorder, as the file of a graph.
    #[serde(default)]
    pub disorder: bool,
    /// For the figures.
    #[serde(default)]
    pub paper: Paper,
    /// For the film.
    #[serde(default)]
    pub film: Film,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            view: View::default(),
            pixels: 8192,
            magnify: 1,
            colours: [[255; 3], [0; 3]],
            npy: false,
            disorder: false,
            paper: Paper::default(),
            film: Film::default(),
        }
    }
}

impl Style {
    /// Checks that `model` can be drawn in this style.
    pub fn validate(&self, model: &Model) -> Result<()> {
        self.paper.validate()?;
        self.film.validate()?;
        self.window(model).map(drop)
    }

    pub(crate) fn window(&self, model: &Model) -> Result<Window> {
        require!((1..=MAX_SIDE).contains(&self.pixels), "`{PIXELS}` must be from 1 to {MAX_SIDE}");
        require!(self.magnify > 0, "`{MAGNIFY}` must be at least 1");
        require!(self.colours[0] != self.colours[1], "`{COLOURS}` needs two different colours");
        let window = self.view.window(model, self.pixels)?;
        let side = window.pixels().into_iter().max().unwrap_or(1).saturating_mul(self.magnify);
        require!(
            self.magnify == 1 || side <= 32_768,
            "`{MAGNIFY} {}` gives a picture {side} pixels wide, and the limit is 32768; add `{CROP}`",
            self.magnify
        );
        Ok(window)
    }
}
