//! Draws figures, and writes them in each format.

mod axes;
mod font;
mod layout;
mod pdf;
mod raster;
mod room;
mod scene;
mod svg;
mod ticks;

use rayon::prelude::*;

use self::layout::{NARROW, POINTS_PER_MM};
pub(crate) use self::raster::labelled;
use super::data::Figure;
use crate::Result;
use crate::job::{Folder, Paper};
use crate::report::canvas::Canvas;
use crate::report::png::{Provenance, write_frames};

/// Returns the name and the SVG of each.
pub(super) fn write_all(
    figures: &[Figure],
    folder: &Folder,
    provenance: &Provenance,
    paper: &Paper,
) -> Result<Vec<(String, String)>> {
    figures.par_iter().map(|figure| write(figure, folder, provenance, paper)).collect()
}

fn write(
    figure: &Figure,
    folder: &Folder,
    provenance: &Provenance,
    paper: &Paper,
) -> Result<(String, String)> {
    let (scene, name) = (figure.scene(paper), &figure.name);
    let (svg, pdf) = (scene.svg(), format!("{name}.pdf"));
    folder.write_bytes(&format!("{name}.svg"), svg.as_bytes())?;
    // An earlier PDF must not pass for the present one.
    if paper.pdf || folder.holds(&pdf) {
        folder.write_bytes(&pdf, &scene.pdf())?;
    }
    let dots_per_inch = match paper.millimetres {
        None => 240.0,
        Some(width) if width < NARROW.into() => 600.0,
        Some(_) => 300.0,
    };
    let image = scene.pixels(dots_per_inch / 72.0);
    folder.write(&format!("{name}.png"), |file, blame| {
        let mut encoder = Canvas::encoder(image.size, file, provenance).map_err(blame)?;
        let per_metre = (dots_per_inch / 72.0 * POINTS_PER_MM * 1000.0).round() as u32;
        encoder.set_pixel_dims(Some(png::PixelDimensions {
            xppu: per_metre,
            yppu: per_metre,
            unit: png::Unit::Meter,
        }));
        encoder.set_deflate_compression(png::DeflateCompression::Level(2));
        encoder.set_filter(png::Filter::Up);
        write_frames(encoder, [Ok(image.pixels.into_flattened())].into_iter()).map_err(blame)
    })?;
    Ok((name.clone(), svg))
}
