//! A scene as SVG. Its text stays text, so that it can be edited.

use html_escape::encode_text as escape;
use tiny_skia::PathSegment;

use super::scene::{Anchor, Item, Pen, Scene, Text};

/// To a hundredth of a point.
fn short(value: f32) -> f32 {
    (100.0 * value).round() / 100.0 + 0.0
}

fn segment(segment: PathSegment) -> String {
    let (command, points) = match segment {
        PathSegment::MoveTo(to) => ('M', vec![to]),
        PathSegment::LineTo(to) => ('L', vec![to]),
        PathSegment::QuadTo(control, to) => ('Q', vec![control, to]),
        PathSegment::CubicTo(first, second, to) => ('C', vec![first, second, to]),
        PathSegment::Close => ('Z', vec![]),
    };
    let numbers = points.iter().flat_map(|own| [own.x, own.y]).map(|own| short(own).to_string());
    format!("{command}{}", Vec::from_iter(numbers).join(" "))
}

fn text(Text { at, anchor, runs }: &Text) -> String {
    let (anchor, turn) = match anchor {
        Anchor::Start => ("start", ""),
        Anchor::Middle => ("middle", ""),
        Anchor::End => ("end", ""),
        Anchor::Upwards => ("middle", " rotate(-90)"),
    };
    let mut rise = 0.0;
    let spans = String::from_iter(runs.iter().map(|run| {
        let fall = short(std::mem::replace(&mut rise, run.rise) - run.rise);
        let fall = if fall == 0.0 { String::new() } else { format!(" dy=\"{fall}\"") };
        let slant = ["", " font-style=\"italic\""][run.face];
        format!(
            "<tspan font-size=\"{}\"{fall}{slant}>{}</tspan>",
            short(run.size),
            escape(&run.text)
        )
    }));
    let [x, y] = at.map(short);
    format!(
        "<text transform=\"translate({x} {y}){turn}\" text-anchor=\"{anchor}\">{spans}</text>\n"
    )
}

impl Scene {
    pub(super) fn svg(&self) -> String {
        let items = String::from_iter(self.items.iter().map(|item| match item {
            Item::Text(own) => text(own),
            Item::Shape(path, [red, green, blue], pen) => {
                let colour = format!("\"#{red:02x}{green:02x}{blue:02x}\"");
                let line =
                    |width| format!("fill=\"none\" stroke={colour} stroke-width=\"{width}\"");
                let paint = match *pen {
                    Pen::Fill => format!("fill={colour}"),
                    Pen::Line(width) => line(width),
                    Pen::Dashes(width, [dash, gap]) => {
                        format!("{} stroke-dasharray=\"{dash} {gap}\"", line(width))
                    }
                };
                format!(
                    "<path {paint} d=\"{}\"/>\n",
                    String::from_iter(path.segments().map(segment))
                )
            }
        }));
        let [width, height] = self.size.map(short);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}pt\" height=\"{height}pt\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"DejaVu Sans, Verdana, sans-serif\" \
             stroke-linejoin=\"bevel\" xml:space=\"preserve\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{items}</svg>\n"
        )
    }
}
