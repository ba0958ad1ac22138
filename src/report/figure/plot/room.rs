//! Puts a panel's inset, legend and names where they cover no data.

use super::axes::Axes;
use super::font::{size_to_fit, width};
use super::scene::{Anchor, Area, GREY, Pen, Place, Scene, WHITE};
use crate::report::figure::data::{Series, Stroke};

/// As shares of the free width and height, the best first.
const SPOTS: [Place; 9] = [
    [1.0, 0.0],
    [0.0, 0.0],
    [0.0, 1.0],
    [1.0, 1.0],
    [0.5, 0.0],
    [0.5, 1.0],
    [1.0, 0.5],
    [0.0, 0.5],
    [0.5, 0.5],
];
/// A legend's row height and the width of its samples, in letters.
const ROW: f32 = 1.35;
const SAMPLE: f32 = 2.3;

/// What is taken within a frame.
struct Room {
    /// The frame, less its ticks.
    inside: Area,
    /// Points along all that is drawn.
    ink: Vec<Place>,
    taken: Vec<Area>,
}

impl Room {
    fn new(axes: &Axes) -> Self {
        let mut ink = Vec::new();
        let mut add = |from: Place, to: Place| {
            let steps = ((to[0] - from[0]).hypot(to[1] - from[1]) / 3.0).ceil().max(1.0);
            let at = |step: u32| {
                [0, 1].map(|own| from[own] + (to[own] - from[own]) * step as f32 / steps)
            };
            ink.extend((0..=steps as u32).map(at));
        };
        for series in &axes.panel.series {
            let places = axes.places(series);
            match series.stroke {
                Stroke::Mark => {}
                Stroke::Bars => places.chunks_exact(2).for_each(|bar| {
                    Area(bar[0], bar[1])
                        .corners()
                        .windows(2)
                        .for_each(|side| add(side[0], side[1]));
                    add(bar[0], [bar[0][0], bar[1][1]]);
                }),
                Stroke::Points | Stroke::Crosses => places.iter().for_each(|&own| add(own, own)),
                _ => places.windows(2).for_each(|pair| add(pair[0], pair[1])),
            }
            axes.error_bars(series).for_each(|[low, high]| add(low, high));
        }
        Self { inside: axes.frame.grown(-0.65 * axes.letter), ink, taken: Vec::new() }
    }

    fn is_vacant(&self, area: Area) -> bool {
        let inside = self.inside.grown(0.01);
        inside.holds(area.0)
            && inside.holds(area.1)
            && !self.taken.iter().any(|own| own.meets(area))
    }

    fn covered(&self, area: Area) -> usize {
        self.ink.iter().filter(|&&place| area.holds(place)).count()
    }

    fn spot(&self, size: [f32; 2], shares: Place) -> Area {
        let free = |axis: usize| self.inside.size()[axis] - size[axis];
        Area::new([0, 1].map(|axis| self.inside.0[axis] + shares[axis] * free(axis)), size)
    }

    fn find(&self, size: [f32; 2]) -> Option<Area> {
        let mut spots = SPOTS.into_iter().map(|shares| self.spot(size, shares));
        spots.find(|&area| self.is_vacant(area) && self.covered(area.grown(3.0)) == 0)
    }
}

/// The labelled series of a panel, in columns.
struct Legend<'a> {
    entries: Vec<(&'a Series, &'a str)>,
    rows: usize,
    letter: f32,
}

impl<'a> Legend<'a> {
    /// From one column to as many as fit across the frame.
    fn shapes(axes: &Axes<'a>) -> Vec<Self> {
        let (entries, across) =
            (Vec::from_iter(axes.panel.legend()), axes.frame.size()[0] - 1.4 * axes.letter);
        let fitted = |own: &(_, &str)| {
            size_to_fit(own.1, 0.9 * axes.letter, across - (SAMPLE + 1.0) * axes.letter)
        };
        let letter = entries.iter().map(fitted).fold(axes.letter, f32::min);
        let shapes = (1..=entries.len().min(8)).map(|columns| Self {
            entries: entries.clone(),
            rows: entries.len().div_ceil(columns),
            letter,
        });
        shapes.filter(|own| own.size()[0] <= across).collect()
    }

    fn column_width(&self, column: &[(&Series, &str)]) -> f32 {
        column.iter().map(|own| width(own.1, self.letter)).fold(0.0, f32::max)
            + (SAMPLE + 0.7) * self.letter
    }

    fn size(&self) -> [f32; 2] {
        let across: f32 = self.entries.chunks(self.rows).map(|own| self.column_width(own)).sum();
        [across - 0.5 * self.letter, ROW * self.letter * self.rows as f32]
    }

    fn draw(&self, scene: &mut Scene, area: Area) {
        let (letter, mut x) = (self.letter, area.0[0]);
        scene.rectangle(WHITE, Pen::Fill, area);
        for column in self.entries.chunks(self.rows) {
            for (row, (series, label)) in column.iter().enumerate() {
                let y = area.0[1] + (row as f32 + 0.5) * ROW * letter;
                let sample: &[Place] = match series.stroke {
                    Stroke::Points | Stroke::Crosses => &[[1.0, 0.0]],
                    Stroke::Bars => &[[0.3, -0.4], [1.7, 0.4]],
                    _ => &[[0.1, 0.0], [1.9, 0.0]],
                };
                let places = sample.iter().map(|own| [x + own[0] * letter, y + own[1] * letter]);
                series.draw(scene, &Vec::from_iter(places), letter);
                scene.text(label, letter, [x + SAMPLE * letter, y + 0.35 * letter], Anchor::Start);
            }
            x += self.column_width(column);
        }
    }
}

impl Axes<'_> {
    /// Raises the top of the y axis if the legend finds no room otherwise.
    pub(super) fn make_room_for_legend(&mut self) {
        let shapes = Legend::shapes(self);
        let Some(flattest) = shapes.last() else { return };
        let room = Room::new(self);
        if shapes.iter().all(|own| room.find(own.size()).is_none()) {
            let share = f64::from((flattest.size()[1] + 0.8 * self.letter) / self.frame.size()[1]);
            let [low, high] = &mut self.scales[1].ends;
            *high = *low + (*high - *low) / (1.0 - share.min(0.6));
        }
    }

    /// Draws what goes between the data.
    pub(super) fn annotate(&self, scene: &mut Scene, has_legend: bool) {
        let shapes = if has_legend { Legend::shapes(self) } else { Vec::new() };
        let named = Vec::from_iter(self.panel.series.iter().filter(|own| !own.names.is_empty()));
        if shapes.is_empty() && named.is_empty() {
            return;
        }
        let mut room = Room::new(self);
        let found = shapes.iter().find_map(|own| Some((own, room.find(own.size())?)));
        let atop = || shapes.last().map(|own| (own, room.spot(own.size(), SPOTS[0])));
        if let Some((legend, area)) = found.or_else(atop) {
            legend.draw(scene, area);
            room.taken.push(area);
        }
        self.draw_inset(scene, &room);
        named.into_iter().for_each(|series| self.draw_names(scene, &mut room, series));
    }

    /// It is left out if even a small one has no room.
    fn draw_inset(&self, scene: &mut Scene, room: &Room) {
        let Some(panel) = self.panel.inset.map(|ends| self.panel.between(ends)) else { return };
        let mut sizes = [0.5, 0.45, 0.4, 0.35]
            .into_iter()
            .map(|share| self.frame.size().map(|side| share * side));
        let Some(area) = sizes.find_map(|size| room.find(size)) else { return };
        let mut inset = Axes::new(&panel, area, 0.75 * self.letter);
        inset.frame.1[1] -= 1.6 * inset.letter;
        inset.frame.1[0] -= inset.letter;
        inset.frame.0[0] += inset.tick_width();
        scene.rectangle(WHITE, Pen::Fill, area);
        inset.draw(scene);
    }

    /// Each name takes the nearest vacant spot around its point, with a line to it if that is far.
    fn draw_names(&self, scene: &mut Scene, room: &mut Room, series: &Series) {
        let (letter, places) = (0.75 * self.letter, self.places(series));
        room.taken.extend(places.iter().map(|&own| Area(own, own).grown(1.2)));
        for (name, place) in series.names.iter().zip(places) {
            let size = [width(name, letter), 1.1 * letter];
            let spot = |(ring, turn): (u8, u8)| {
                let (sin, cos) = (f32::from(turn) * std::f32::consts::TAU / 16.0).sin_cos();
                let (reach, direction) = (2.5 + f32::from(ring) * letter, [cos, sin]);
                let near = [0, 1].map(|axis| place[axis] + reach * direction[axis]);
                let corner = |axis: usize| {
                    near[axis] + size[axis] * ((2.0 * direction[axis]).clamp(-1.0, 1.0) - 1.0) / 2.0
                };
                (ring, near, Area::new([0, 1].map(corner), size))
            };
            let spots = (0..16).flat_map(|ring| (0..16).map(move |turn| (ring, turn))).map(spot);
            let vacant = spots.filter(|own| room.is_vacant(own.2));
            let cost = |own: &(u8, Place, Area)| 3 * usize::from(own.0) + room.covered(own.2);
            let Some((ring, near, area)) = vacant.min_by_key(cost) else { continue };
            if ring > 0 {
                scene.line(GREY, Pen::Line(0.3), [place, near]);
            }
            scene.text(name, letter, [area.0[0], area.1[1] - 0.22 * letter], Anchor::Start);
            room.taken.push(area);
        }
    }
}
