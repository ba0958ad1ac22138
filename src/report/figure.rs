//! Figures as SVG and PNG. The only place that knows the plotting library.

use std::io;
use std::sync::Arc;

use kuva::backend::svg::SvgBackend;
use kuva::plot::legend::LegendPosition;
use kuva::plot::{LinePlot, MarkerShape, ScatterPlot};
use kuva::render::layout::Layout;
use kuva::render::plots::Plot;
use kuva::render::render::{Primitive, Scene, TextAnchor};
use kuva::{RasterBackend, TickFormat};
use rayon::prelude::*;

use super::number;
use super::png::Provenance;
use crate::Result;
use crate::job::Folder;
use crate::stats::Measured;

/// Okabe and Ito's colours, which stay distinct for the colour-blind.
const PALETTE: [&str; 7] =
    ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777"];
const MARKERS: [MarkerShape; 4] =
    [MarkerShape::Circle, MarkerShape::Square, MarkerShape::Triangle, MarkerShape::Diamond];
/// More points than a figure has pixels only make its file large.
const MAX_POINTS: usize = 1500;

#[derive(Clone, Copy, PartialEq)]
enum Stroke {
    Line,
    Dashed,
    Points,
    Crosses,
}

/// Points or a curve in a [`Panel`].
#[derive(Clone)]
pub(super) struct Series {
    stroke: Stroke,
    /// x, y and the error of y.
    points: Vec<(f64, f64, f64)>,
    label: Option<String>,
    /// A place in the palette, or black.
    colour: Option<usize>,
    thin: bool,
    /// Written beside the points.
    names: Vec<String>,
}

impl Series {
    pub(super) fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().map(|(x, y)| (x, y, 0.0)).collect();
        Self {
            stroke: Stroke::Line,
            points,
            label: None,
            colour: None,
            thin: false,
            names: Vec::new(),
        }
    }

    /// A thin line through at most [`MAX_POINTS`] evenly chosen points.
    pub(super) fn trace(points: &[(f64, f64)]) -> Self {
        let chosen =
            points.iter().step_by(points.len().div_ceil(MAX_POINTS).max(1)).chain(points.last());
        Self::line(chosen.copied()).thin()
    }

    pub(super) fn dashed(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { stroke: Stroke::Dashed, ..Self::line(points) }
    }

    /// A dashed horizontal line from x = 0 to the end of `others`.
    pub(super) fn level(y: f64, others: &[Self]) -> Self {
        let end =
            others.iter().flat_map(|other| &other.points).map(|point| point.0).fold(1.0, f64::max);
        Self::dashed([(0.0, y), (end, y)])
    }

    /// With error bars where there are errors.
    pub(super) fn points(points: impl IntoIterator<Item = (f64, Measured)>) -> Self {
        let points = points
            .into_iter()
            .filter_map(|(x, y)| Some((x, y.mean?, y.error.unwrap_or(0.0))))
            .collect();
        Self {
            stroke: Stroke::Points,
            points,
            label: None,
            colour: None,
            thin: false,
            names: Vec::new(),
        }
    }

    /// For values that have not converged.
    pub(super) fn crosses(points: impl IntoIterator<Item = (f64, Measured)>) -> Self {
        Self { stroke: Stroke::Crosses, ..Self::points(points) }
    }

    pub(super) fn thin(self) -> Self {
        Self { thin: true, ..self }
    }

    pub(super) fn named(self, names: impl IntoIterator<Item = String>) -> Self {
        Self { names: names.into_iter().collect(), ..self }
    }

    pub(super) fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub(super) fn colour(self, index: usize) -> Self {
        Self { colour: Some(index), ..self }
    }

    fn plot(&self, log_y: bool) -> Plot {
        let colour = self.colour.map_or("#000000", |index| PALETTE[index % PALETTE.len()]);
        let (data, legend_label) =
            (self.points.iter().map(|&(x, y, _)| (x, y)), self.label.clone());
        if let Stroke::Points | Stroke::Crosses = self.stroke {
            let marker = match self.stroke {
                Stroke::Crosses => MarkerShape::Cross,
                _ => MARKERS[self.colour.unwrap_or(0) % MARKERS.len()],
            };
            let mut plot = ScatterPlot::new()
                .with_data(data)
                .with_color(colour)
                .with_size(if self.thin { 1.6 } else { 3.5 })
                .with_marker(marker);
            if self.points.iter().any(|point| point.2 > 0.0) {
                let bar = |&(_, y, error): &(f64, f64, f64)| {
                    (if log_y { error.min(0.9 * y) } else { error }, error)
                };
                plot = plot.with_y_err_asymmetric(self.points.iter().map(bar));
            }
            if !self.names.is_empty() {
                plot = plot.with_labels(&self.names).with_repel_labels();
            }
            return ScatterPlot { legend_label, ..plot }.into();
        }
        let width = if self.thin { 1.0 } else { 1.6 };
        let plot = LinePlot::new().with_data(data).with_color(colour).with_stroke_width(width);
        LinePlot {
            legend_label,
            ..if self.stroke == Stroke::Dashed { plot.with_dashed() } else { plot }
        }
        .into()
    }
}

/// One pair of axes.
pub(super) struct Panel {
    labels: [String; 2],
    log: [bool; 2],
    series: Vec<Series>,
    /// Set for a map, whose axes have one scale.
    caption: Option<String>,
}

impl Panel {
    pub(super) fn new(
        x: impl Into<String>,
        y: impl Into<String>,
        series: impl IntoIterator<Item = Series>,
    ) -> Self {
        Self {
            labels: [x.into(), y.into()],
            log: [false; 2],
            series: series.into_iter().collect(),
            caption: None,
        }
    }

    pub(super) fn map(self, caption: String) -> Self {
        Self { caption: Some(caption), ..self }
    }

    pub(super) fn log_x(self) -> Self {
        Self { log: [true, self.log[1]], ..self }
    }

    pub(super) fn log_y(self) -> Self {
        Self { log: [self.log[0], true], ..self }
    }

    /// Drops what the axes cannot show.
    fn tidy(mut self) -> Option<Self> {
        let shown = |value: f64, log: bool| value.is_finite() && (!log || value > 0.0);
        for series in &mut self.series {
            series.points.retain(|&(x, y, _)| shown(x, self.log[0]) && shown(y, self.log[1]));
        }
        self.series.retain(|series| !series.points.is_empty());
        (!self.series.is_empty()).then_some(self)
    }

    /// The data's range with a margin, on the scale of the axis.
    fn range(&self, axis: usize) -> (f64, f64) {
        let points = self.series.iter().flat_map(|series| &series.points);
        let log = self.log[axis];
        let ends = points.flat_map(|&(x, y, error)| match axis {
            0 => [x; 2],
            _ => [if log { (y - error).max(0.1 * y) } else { y - error }, y + error],
        });
        let ends = ends.map(|value| if log { value.log10() } else { value });
        let (low, high) =
            ends.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
        let flat = high - low <= 1e-12 * high.abs();
        let named = self.series.iter().any(|series| !series.names.is_empty());
        let margin = if flat {
            0.1 * high.abs().max(1.0)
        } else {
            (high - low) * if named { 0.15 } else { 0.04 }
        };
        let (low, high) = (low - margin, high + margin);
        if log { with_two_ticks(10f64.powf(low), 10f64.powf(high)) } else { (low, high) }
    }

    fn layout(&self, plots: &[Plot]) -> Layout {
        let ranges = [self.range(0), self.range(1)];
        let half = (ranges[0].1 - ranges[0].0).max(ranges[1].1 - ranges[1].0) / 2.0;
        let squared =
            |(low, high): (f64, f64)| (low.midpoint(high) - half, low.midpoint(high) + half);
        let [(left, right), (bottom, top)] =
            if self.caption.is_some() { ranges.map(squared) } else { ranges };
        let mut layout = Layout::auto_from_plots(plots)
            .with_x_label(&self.labels[0])
            .with_y_label(&self.labels[1])
            .with_x_axis_min(left)
            .with_x_axis_max(right)
            .with_y_axis_min(bottom)
            .with_y_axis_max(top)
            .with_ticks(6)
            .with_box_axes()
            .with_legend_position(LegendPosition::OutsideRightTop)
            .with_tick_format(TickFormat::Custom(Arc::new(|value| number(value, 9))));
        (layout.log_x, layout.log_y) = self.log.into();
        match &self.caption {
            Some(caption) => layout
                .with_title(caption)
                .with_title_size(14)
                .with_equal_aspect()
                .with_show_grid(false),
            None => layout,
        }
    }
}

/// A logarithmic axis has ticks only at 1, 2 and 5, so a short one is widened to the next ones.
fn with_two_ticks(low: f64, high: f64) -> (f64, f64) {
    let decade = 10f64.powf(low.log10().floor());
    let ticks = [1.0, 2.0, 5.0, 10.0, 20.0].map(|tick| tick * decade);
    let first = ticks.partition_point(|&tick| tick <= low).clamp(1, 3);
    if ticks[first + 1] <= high { (low, high) } else { (ticks[first - 1], high.max(ticks[first])) }
}

/// Panels under one title.
pub(super) struct Figure {
    pub name: &'static str,
    title: String,
    panels: Vec<Panel>,
}

impl Figure {
    pub(super) fn new(
        name: &'static str,
        title: impl ToString,
        panels: impl IntoIterator<Item = Panel>,
    ) -> Self {
        Self {
            name,
            title: title.to_string(),
            panels: panels.into_iter().filter_map(Panel::tidy).collect(),
        }
    }

    /// `None` if there is nothing to show.
    fn scene(&self) -> Option<Scene> {
        let plots = |panel: &Panel| {
            panel.series.iter().map(|series| series.plot(panel.log[1])).collect::<Vec<_>>()
        };
        let plots: Vec<_> = self.panels.iter().map(plots).collect();
        let layouts =
            self.panels.iter().zip(&plots).map(|(panel, plots)| panel.layout(plots)).collect();
        let (columns, cell) = match self.panels.len() {
            0 => return None,
            count if self.panels[0].caption.is_some() => (count, (600.0, 600.0)),
            1 => (1, (760.0, 460.0)),
            2 | 3 => (1, (760.0, 300.0)),
            _ => (2, (600.0, 340.0)),
        };
        let figure =
            kuva::render::figure::Figure::new(self.panels.len().div_ceil(columns), columns)
                .with_title(&self.title)
                .with_title_size(14)
                .with_cell_size(cell.0, cell.1)
                .with_plots(plots)
                .with_layouts(layouts);
        Some(figure.render())
    }
}

/// Writes each figure that has something to show, as SVG and as PNG, and returns the SVGs.
pub(super) fn write_figures(
    folder: &Folder,
    figures: &[Figure],
    provenance: &Provenance,
) -> Result<Vec<(&'static str, String)>> {
    // Laid out in turn, since the library numbers the elements of all SVGs from one counter.
    let scenes: Vec<_> =
        figures.iter().filter_map(|figure| Some((figure.name, figure.scene()?))).collect();
    let written = scenes.par_iter().map(|(name, scene)| {
        let svg = SvgBackend.render_scene(scene);
        folder.write_bytes(&format!("{name}.svg"), svg.as_bytes())?;
        folder.write(&format!("{name}.png"), |file, blame| {
            let png = raster(scene, 2.0).and_then(|png| provenance.stamp(&png));
            file.write_all(&png.map_err(blame)?).map_err(blame)
        })?;
        Ok((*name, svg))
    });
    written.collect()
}

impl Figure {
    /// As red, green and blue pixels.
    pub(super) fn pixels(&self) -> io::Result<image::RgbImage> {
        let png =
            raster(&self.scene().ok_or_else(|| io::Error::other("the figure is empty"))?, 1.0)?;
        Ok(image::load_from_memory(&png).map_err(io::Error::other)?.into_rgb8())
    }
}

fn raster(scene: &Scene, scale: f32) -> io::Result<Vec<u8>> {
    RasterBackend::new().with_scale(scale).render_scene(scene).map_err(io::Error::other)
}

/// Starts reading the figures' font on another thread. That takes longer than a small job does.
pub fn preload_font() {
    // Without the thread, the first figure reads it.
    _ = std::thread::Builder::new()
        .spawn(|| labels_png([1, 1], [("0".into(), [0, 0])].into_iter()));
}

/// A white PNG with each text centred on its point.
pub(super) fn labels_png(
    size: [u32; 2],
    labels: impl Iterator<Item = (String, [u32; 2])>,
) -> io::Result<Vec<u8>> {
    let mut scene = Scene::new(size[0].into(), size[1].into());
    scene.elements.extend(labels.map(|(content, [x, y])| Primitive::Text {
        x: x.into(),
        y: y.into(),
        content,
        size: 34,
        anchor: TextAnchor::Middle,
        rotate: None,
        bold: false,
        color: None,
    }));
    raster(&scene, 1.0)
}
