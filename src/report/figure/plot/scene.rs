//! A drawing as shapes and lines of text, which every file format takes. Lengths are in points, and y runs down.

use tiny_skia::{Path, PathBuilder};

use super::font::{Run, runs};

pub(super) type Place = [f32; 2];
pub(super) type Rgb = [u8; 3];

pub(super) const BLACK: Rgb = [0; 3];
pub(super) const GREY: Rgb = [130; 3];
pub(super) const WHITE: Rgb = [255; 3];

#[derive(Clone, Copy)]
pub(super) enum Pen {
    Fill,
    /// Of this width.
    Line(f32),
    /// Of this width, with the lengths of a dash and of a gap.
    Dashes(f32, [f32; 2]),
}

/// Which part of a text lies at its place.
#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that is read upwards.
    Upwards,
}

pub(super) struct Text {
    /// On the baseline.
    pub at: Place,
    pub anchor: Anchor,
    pub runs: Vec<Run>,
}

impl Text {
    /// Each run with the matrix from its own frame, whose y runs up, to the scene's.
    pub(super) fn placed(&self) -> impl Iterator<Item = (&Run, [f32; 6])> {
        let (share, [cos, sin]) = match self.anchor {
            Anchor::Start => (0.0, [1.0, 0.0]),
            Anchor::Middle => (0.5, [1.0, 0.0]),
            Anchor::End => (1.0, [1.0, 0.0]),
            Anchor::Upwards => (0.5, [0.0, 1.0]),
        };
        let mut along = -share * self.runs.iter().map(Run::width).sum::<f32>();
        self.runs.iter().map(move |run| {
            let x = self.at[0] + cos * along - sin * run.rise;
            let y = self.at[1] - sin * along - cos * run.rise;
            along += run.width();
            (run, [cos, -sin, -sin, -cos, x, y])
        })
    }
}

pub(super) enum Item {
    Shape(Path, Rgb, Pen),
    Text(Text),
}

/// Later items cover earlier ones, on white.
pub(super) struct Scene {
    pub size: [f32; 2],
    pub items: Vec<Item>,
}

/// A rectangle, by its top left and its bottom right corner.
#[derive(Clone, Copy)]
pub(super) struct Area(pub Place, pub Place);

impl Area {
    pub(super) fn new([x, y]: Place, [width, height]: [f32; 2]) -> Self {
        Self([x, y], [x + width, y + height])
    }

    pub(super) fn size(self) -> [f32; 2] {
        [0, 1].map(|axis| self.1[axis] - self.0[axis])
    }

    pub(super) fn grown(self, margin: f32) -> Self {
        Self(self.0.map(|own| own - margin), self.1.map(|own| own + margin))
    }

    pub(super) fn holds(self, place: Place) -> bool {
        self.meets(Self(place, place))
    }

    pub(super) fn meets(self, other: Self) -> bool {
        (0..2).all(|axis| self.0[axis] <= other.1[axis] && other.0[axis] <= self.1[axis])
    }

    pub(super) fn corners(self) -> [Place; 4] {
        [self.0, [self.1[0], self.0[1]], self.1, [self.0[0], self.1[1]]]
    }
}

pub(super) fn add_line(path: &mut PathBuilder, places: impl IntoIterator<Item = Place>) {
    for (index, [x, y]) in places.into_iter().enumerate() {
        if index == 0 { path.move_to(x, y) } else { path.line_to(x, y) }
    }
}

impl Scene {
    pub(super) fn new(size: [f32; 2]) -> Self {
        Self { size, items: Vec::new() }
    }

    pub(super) fn shape(&mut self, colour: Rgb, pen: Pen, build: impl FnOnce(&mut PathBuilder)) {
        let mut path = PathBuilder::new();
        build(&mut path);
        self.items.extend(path.finish().map(|path| Item::Shape(path, colour, pen)));
    }

    pub(super) fn line(&mut self, colour: Rgb, pen: Pen, places: impl IntoIterator<Item = Place>) {
        self.shape(colour, pen, |path| add_line(path, places));
    }

    pub(super) fn rectangle(&mut self, colour: Rgb, pen: Pen, area: Area) {
        self.shape(colour, pen, |path| {
            add_line(path, area.corners());
            path.close();
        });
    }

    pub(super) fn text(&mut self, text: &str, size: f32, at: Place, anchor: Anchor) {
        self.items.push(Item::Text(Text { at, anchor, runs: runs(text, size) }));
    }
}
