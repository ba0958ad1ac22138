//! Arranges the panels of a figure in a grid, with their labels and the title.

use super::axes::Axes;
use super::font::{size_to_fit, width};
use super::scene::{Anchor, Area, Scene};
use crate::job::Paper;
use crate::report::canvas::Canvas;
use crate::report::figure::data::Figure;
use crate::report::markup::verbatim;

pub(super) const POINTS_PER_MM: f32 = 72.0 / 25.4;
/// A figure that is narrower, in millimetres, has smaller letters and one column of panels.
pub(super) const NARROW: f32 = 120.0;

/// The lines of `text`, none longer than `room` unless it is one word.
fn wrapped(text: &str, size: f32, room: f32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines
            .last_mut()
            .filter(|line| width(&verbatim(&format!("{line} {word}")), size) <= room)
        {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.into()),
        }
    }
    lines.iter().take(4).map(|line| verbatim(line)).collect()
}

impl Figure {
    /// Its width in millimetres, its columns, and a frame's height over its width.
    fn grid(&self, paper: &Paper) -> (f32, usize, f32) {
        let (count, is_map) = (self.panels.len(), self.panels[0].is_map);
        let (usual, columns, aspect) = match count {
            _ if is_map => (60.0 + 60.0 * count.min(3) as f32, count.min(3), 1.0),
            1 => (140.0, 1, 0.66),
            2 | 3 => (140.0, 1, 0.42),
            _ => (190.0, 2, 0.66),
        };
        match paper.millimetres.map_or(usual, |own| own as f32) {
            across if across < NARROW => {
                (across, 1, if is_map { 1.0 } else { f32::max(aspect, 0.6) + 0.06 })
            }
            across => (across, columns, aspect),
        }
    }

    pub(super) fn scene(&self, paper: &Paper) -> Scene {
        let (millimetres, columns, aspect) = self.grid(paper);
        let (across, letter) =
            (millimetres * POINTS_PER_MM, if millimetres < NARROW { 7.5 } else { 9.0 });
        let (cell, mut scene) = (across / columns as f32, Scene::new([across, 0.0]));
        let mut top = 0.3 * letter;
        for line in
            wrapped(if paper.title { &self.title } else { "" }, 0.9 * letter, across - letter)
        {
            top += 1.25 * letter;
            scene.text(
                &line,
                size_to_fit(&line, 0.9 * letter, across),
                [across / 2.0, top - 0.2 * letter],
                Anchor::Middle,
            );
        }
        // The margin depends on the ticks, which depend on the frame. A usual margin settles the frame's height.
        let usual = Area::new([0.0; 2], [cell - 6.2 * letter, aspect * (cell - 6.2 * letter)]);
        let has_legend = |index: usize| {
            let labels =
                |index: usize| self.panels[index].legend().map(|own| (own.1, own.0.colour));
            index == 0 || !labels(index).all(|own| labels(0).any(|first| first == own))
        };
        let mut all =
            Vec::from_iter(self.panels.iter().map(|panel| Axes::new(panel, usual, letter)));
        all.iter_mut()
            .enumerate()
            .filter(|own| has_legend(own.0))
            .for_each(|own| own.1.make_room_for_legend());
        // All frames share it, so that they line up.
        let margin = all.iter().map(Axes::tick_width).fold(0.0, f32::max) + 1.9 * letter;
        let mut size = [(cell - margin - 1.4 * letter).max(cell / 4.0), usual.size()[1]];
        if self.panels[0].is_map {
            size[1] = size[0];
        }
        let has_headings = self.panels.len() > 1 || self.panels[0].heading.is_some();
        let above = if has_headings { 1.7 } else { 0.6 } * letter;
        for (index, axes) in all.iter_mut().enumerate() {
            let (left, row) = ((index % columns) as f32 * cell, (index / columns) as f32);
            axes.frame = Area::new(
                [left + margin, top + above + row * (above + size[1] + 3.1 * letter)],
                size,
            );
            axes.draw(&mut scene);
            axes.annotate(&mut scene, has_legend(index));
            let (Area([x, y], [_, bottom]), labels) = (axes.frame, &axes.panel.labels);
            let fitted =
                |axis: usize| size_to_fit(&labels[axis], letter, size[axis] + 2.0 * letter);
            scene.text(
                &labels[0],
                fitted(0),
                [x + size[0] / 2.0, bottom + 2.7 * letter],
                Anchor::Middle,
            );
            scene.text(
                &labels[1],
                fitted(1),
                [left + 1.25 * letter, y + size[1] / 2.0],
                Anchor::Upwards,
            );
            let mark = (self.panels.len() > 1)
                .then(|| verbatim(&format!("({}) ", char::from(b'a' + index as u8 % 26))));
            let heading = String::from_iter(mark.into_iter().chain(axes.panel.heading.clone()));
            if !heading.is_empty() {
                scene.text(
                    &heading,
                    size_to_fit(&heading, letter, size[0]),
                    [x, y - 0.5 * letter],
                    Anchor::Start,
                );
            }
            scene.size[1] = bottom + 3.3 * letter;
        }
        scene
    }

    /// For a frame of a film.
    pub(crate) fn pixels(&self, paper: &Paper) -> Canvas {
        self.scene(&Paper { millimetres: None, ..*paper }).pixels(2.0)
    }
}
