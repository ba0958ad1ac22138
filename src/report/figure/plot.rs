//! Draws figures as SVG and PNG. The only place that knows the plotting library.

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

use super::data::{Figure, Panel, Series, Stroke};
use crate::Result;
use crate::job::Folder;
use crate::report::canvas::Canvas;
use crate::report::number;
use crate::report::png::Provenance;

/// Okabe and Ito's colours, which stay distinct for the colour-blind.
const PALETTE: [&str; 7] =
    ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#777777"];
const MARKERS: [MarkerShape; 4] =
    [MarkerShape::Circle, MarkerShape::Square, MarkerShape::Triangle, MarkerShape::Diamond];

impl Series {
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

impl Panel {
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

impl Figure {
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
pub(crate) fn write_figures(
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
    pub(crate) fn pixels(&self) -> io::Result<Canvas> {
        let scene = self.scene().ok_or_else(|| io::Error::other("the figure is empty"))?;
        Canvas::decode(&raster(&scene, 1.0)?)
    }
}

fn raster(scene: &Scene, scale: f32) -> io::Result<Vec<u8>> {
    RasterBackend::new().with_scale(scale).render_scene(scene).map_err(io::Error::other)
}

/// Starts reading the figures' font on another thread. That takes longer than a small job does.
pub(crate) fn preload_font() {
    // Without the thread, the first figure reads it.
    _ = std::thread::Builder::new().spawn(|| labelled([1, 1], [("0".into(), [0, 0])].into_iter()));
}

/// A white canvas with each text centred on its point.
pub(crate) fn labelled(
    size: [u32; 2],
    labels: impl Iterator<Item = (String, [u32; 2])>,
) -> io::Result<Canvas> {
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
    Canvas::decode(&raster(&scene, 1.0)?)
}
