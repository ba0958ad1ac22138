//! A scene as a PDF of one page, with the letters that it uses embedded.

use std::collections::BTreeMap;

use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;
use tiny_skia::{Path, PathSegment, Point};

use super::font::FACES;
use super::scene::{Item, Pen, Scene};

/// The six letters mark a font as a subset.
const FONTS: [Name; 2] = [Name(b"ISINGA+DejaVuSans"), Name(b"ISINGB+DejaVuSans-Oblique")];
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// The glyphs of one face that are in use, with the letter and the width of each.
#[derive(Default)]
struct Subset(GlyphRemapper, BTreeMap<u16, (char, f32)>);

impl Subset {
    fn embed(&self, face: usize, pdf: &mut Pdf, next: &mut Ref) -> Ref {
        let [font, glyphs, descriptor, file, letters] = [(); 5].map(|()| next.bump());
        let (name, face) = (FONTS[face], &FACES[face]);
        let mut outer = pdf.type0_font(font);
        outer.base_font(name).encoding_predefined(Name(b"Identity-H"));
        outer.descendant_font(glyphs).to_unicode(letters);
        drop(outer);

        let mut inner = pdf.cid_font(glyphs);
        inner.subtype(CidFontType::Type2).base_font(name).system_info(IDENTITY);
        inner.font_descriptor(descriptor).cid_to_gid_map_predefined(Name(b"Identity"));
        let (mut widths, mut map) = (inner.widths(), UnicodeCmap::new(Name(b"Letters"), IDENTITY));
        for (&glyph, &(letter, width)) in &self.1 {
            widths.same(glyph, glyph, width);
            map.pair(glyph, letter);
        }
        drop(widths);
        drop(inner);
        pdf.cmap(letters, &map.finish());

        let scaled = |length: i16| 1000.0 * f32::from(length) / f32::from(face.units_per_em());
        let bounds = face.global_bounding_box();
        let [left, bottom, right, top] =
            [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(scaled);
        let mut own = pdf.font_descriptor(descriptor);
        own.name(name).flags(FontFlags::SYMBOLIC).bbox(Rect::new(left, bottom, right, top));
        own.ascent(scaled(face.ascender())).descent(scaled(face.descender()));
        own.italic_angle(face.italic_angle()).cap_height(730.0).stem_v(90.0).font_file2(file);
        drop(own);
        let bytes = subsetter::subset(face.raw_face().data, 0, &self.0);
        pdf.stream(file, &bytes.expect("the built-in font is whole"));
        font
    }
}

fn trace(content: &mut Content, path: &Path) {
    let mut last = Point::zero();
    for segment in path.segments() {
        let (first, second, to) = match segment {
            PathSegment::MoveTo(to) => {
                content.move_to(to.x, to.y);
                last = to;
                continue;
            }
            PathSegment::LineTo(to) => {
                content.line_to(to.x, to.y);
                last = to;
                continue;
            }
            PathSegment::Close => {
                content.close_path();
                continue;
            }
            // PDF has only cubic curves.
            PathSegment::QuadTo(control, to) => {
                let near = |end: Point| {
                    Point::from_xy((end.x + 2.0 * control.x) / 3.0, (end.y + 2.0 * control.y) / 3.0)
                };
                (near(last), near(to), to)
            }
            PathSegment::CubicTo(first, second, to) => (first, second, to),
        };
        content.cubic_to(first.x, first.y, second.x, second.y, to.x, to.y);
        last = to;
    }
}

impl Scene {
    pub(super) fn pdf(&self) -> Vec<u8> {
        let (mut content, mut subsets) = (Content::new(), <[Subset; 2]>::default());
        content
            .transform([1.0, 0.0, 0.0, -1.0, 0.0, self.size[1]])
            .set_line_join(LineJoinStyle::BevelJoin);
        for item in &self.items {
            match item {
                Item::Shape(path, colour, pen) => {
                    let [red, green, blue] = colour.map(|own| f32::from(own) / 255.0);
                    content.set_fill_rgb(red, green, blue).set_stroke_rgb(red, green, blue);
                    match *pen {
                        Pen::Fill => &mut content,
                        Pen::Line(width) => content.set_line_width(width).set_dash_pattern([], 0.0),
                        Pen::Dashes(width, lengths) => {
                            content.set_line_width(width).set_dash_pattern(lengths, 0.0)
                        }
                    };
                    trace(&mut content, path);
                    if let Pen::Fill = pen {
                        content.fill_nonzero()
                    } else {
                        content.stroke()
                    };
                }
                Item::Text(text) => {
                    content.set_fill_gray(0.0).begin_text();
                    for (run, matrix) in text.placed() {
                        let Subset(numbers, used) = &mut subsets[run.face];
                        let codes =
                            Vec::from_iter(run.glyphs().flat_map(|(letter, glyph, width)| {
                                let number = numbers.remap(glyph.0);
                                used.insert(number, (letter, 1000.0 * width / run.size));
                                number.to_be_bytes()
                            }));
                        content
                            .set_font(FONTS[run.face], run.size)
                            .set_text_matrix(matrix)
                            .show(Str(&codes));
                    }
                    content.end_text();
                }
            }
        }
        let (mut pdf, mut next) = (Pdf::new(), Ref::new(1));
        let [catalog, pages, page, drawing] = [(); 4].map(|()| next.bump());
        let fonts =
            [0, 1].map(|face| (FONTS[face], subsets[face].embed(face, &mut pdf, &mut next)));
        pdf.catalog(catalog).pages(pages);
        pdf.pages(pages).kids([page]).count(1);
        let bounds = Rect::new(0.0, 0.0, self.size[0], self.size[1]);
        pdf.page(page)
            .parent(pages)
            .media_box(bounds)
            .contents(drawing)
            .resources()
            .fonts()
            .pairs(fonts);
        pdf.stream(drawing, &content.finish());
        pdf.finish()
    }
}
