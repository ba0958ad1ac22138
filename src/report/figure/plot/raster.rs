//! A scene as pixels.

use tiny_skia::{
    Color, FillRule, LineJoin, Paint, PathBuilder, Pixmap, Stroke, StrokeDash, Transform,
};
use ttf_parser::OutlineBuilder;

use super::font::FACES;
use super::scene::{Anchor, BLACK, Item, Pen, Rgb, Scene};
use crate::report::canvas::Canvas;

/// The outlines of glyphs, each moved along the line by the second field.
struct Outline(PathBuilder, f32);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(self.1 + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(self.1 + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(self.1 + x1, y1, self.1 + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(self.1 + x1, y1, self.1 + x2, y2, self.1 + x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

fn paint([red, green, blue]: Rgb) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, 255);
    paint
}

impl Scene {
    /// With `zoom` pixels to a point.
    pub(super) fn pixels(&self, zoom: f32) -> Canvas {
        let size = self.size.map(|side| ((side * zoom).round() as u32).max(1));
        let mut image = Pixmap::new(size[0], size[1]).expect("the size of a figure is bounded");
        image.fill(Color::WHITE);
        let zoom = Transform::from_scale(zoom, zoom);
        for item in &self.items {
            match *item {
                Item::Shape(ref path, colour, Pen::Fill) => {
                    image.fill_path(path, &paint(colour), FillRule::Winding, zoom, None);
                }
                Item::Shape(ref path, colour, pen @ (Pen::Line(width) | Pen::Dashes(width, _))) => {
                    let dash = match pen {
                        Pen::Dashes(_, lengths) => StrokeDash::new(lengths.into(), 0.0),
                        _ => None,
                    };
                    let stroke =
                        Stroke { width, dash, line_join: LineJoin::Bevel, ..Stroke::default() };
                    image.stroke_path(path, &paint(colour), &stroke, zoom, None);
                }
                Item::Text(ref text) => {
                    for (run, [a, b, c, d, x, y]) in text.placed() {
                        let mut outline = Outline(PathBuilder::new(), 0.0);
                        for (_, glyph, width) in run.glyphs() {
                            FACES[run.face].outline_glyph(glyph, &mut outline);
                            outline.1 += width / run.scale();
                        }
                        let Some(path) = outline.0.finish() else { continue };
                        let own = Transform::from_row(a, b, c, d, x, y)
                            .pre_scale(run.scale(), run.scale());
                        image.fill_path(
                            &path,
                            &paint(BLACK),
                            FillRule::Winding,
                            own.post_concat(zoom),
                            None,
                        );
                    }
                }
            }
        }
        let pixels = image.pixels().iter().map(|own| [own.red(), own.green(), own.blue()]);
        Canvas { size, pixels: pixels.collect() }
    }
}

/// A white canvas with each text centred on its point, in letters of `height` pixels.
pub(crate) fn labelled(
    size: [u32; 2],
    height: u32,
    labels: impl IntoIterator<Item = (String, [u32; 2])>,
) -> Canvas {
    let mut scene = Scene::new(size.map(|side| side as f32));
    for (text, at) in labels {
        scene.text(&text, height as f32, at.map(|own| own as f32), Anchor::Middle);
    }
    scene.pixels(1.0)
}
