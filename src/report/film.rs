//! Sequences of pictures: one file each, a labelled strip, and an animation.

use std::io;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{RgbImage, imageops};

use super::figure::{Figure, labels_png};
use super::png::Provenance;
use super::snapshot::Painter;
use crate::engine::Picture;
use crate::error::Result;
use crate::job::{FRAMES, Folder, Style};

const STRIP_FRAMES: usize = 5;
/// The longer side of a picture in a strip, and the space between two, in pixels.
const STRIP_SIDE: u32 = 512;
const STRIP_GAP: u32 = 16;
const STRIP_COLUMNS: usize = 7;
const LABEL_HEIGHT: u32 = 56;
/// Frames are magnified no further than this.
const MAX_FRAME_SIDE: usize = 4096;

pub(super) fn write_film(
    folder: &Folder,
    frames: &[(u64, Picture)],
    style: &Style,
    provenance: &Provenance,
) -> Result<()> {
    let crop = |picture: &Picture| {
        style.view.crop.and_then(|crop| picture.cropped(crop)).unwrap_or_else(|| picture.clone())
    };
    let frames: Vec<(u64, Picture)> =
        frames.iter().map(|(sweep, picture)| (*sweep, crop(picture))).collect();
    let window = frames[0].1.window;
    let magnify =
        style.magnify.min(MAX_FRAME_SIDE / window.pixels().into_iter().max().unwrap_or(1));
    let painter = Painter::new(window, &Style { magnify, ..*style });
    let digits = frames[frames.len() - 1].0.to_string().len().max(6);
    let names: Vec<_> =
        frames.iter().map(|(sweep, _)| format!("{FRAMES}{sweep:0digits$}.png")).collect();
    for (name, frame) in names.iter().zip(frames.chunks(1)) {
        let provenance = provenance.clone().with("Sweep", frame[0].0);
        folder
            .write(name, |file, blame| encode(file, &painter, frame, &provenance).map_err(blame))?;
    }
    folder.keep_frames(&names)?;
    let sweeps = frames.iter().map(|frame| frame.0.to_string()).collect::<Vec<_>>().join(" ");
    let timed = provenance.clone().with("Sweeps", sweeps);
    folder.write("animation.png", |file, blame| {
        encode(file, &painter, &frames, &timed).map_err(blame)
    })?;

    let count = STRIP_FRAMES.min(frames.len());
    // Counted back from the end: the frame of time 0 says least.
    let shown = (0..count)
        .rev()
        .map(|back| &frames[frames.len() - 1 - back * ((frames.len() - 1) / count).max(1)]);
    let shown: Vec<_> = shown.map(|(sweep, picture)| (format!("t = {sweep}"), picture)).collect();
    folder.write("strip.png", |file, blame| {
        file.write_all(&strip(&shown, style, provenance).map_err(blame)?).map_err(blame)
    })
}

fn encode(
    file: impl io::Write,
    painter: &Painter,
    frames: &[(u64, Picture)],
    provenance: &Provenance,
) -> io::Result<()> {
    let paint = |(_, picture): &(u64, Picture)| {
        let mut image = Vec::new();
        picture
            .levels
            .chunks(picture.window.pixels()[0])
            .try_for_each(|levels| painter.paint(levels, &mut image))?;
        Ok(image)
    };
    write_frames(painter.encoder(file, provenance)?, frames.iter().map(paint))
}

/// One frame as a still, or several as an animation that rests on the last.
fn write_frames(
    mut encoder: png::Encoder<impl io::Write>,
    frames: impl ExactSizeIterator<Item = io::Result<Vec<u8>>>,
) -> io::Result<()> {
    let count = frames.len();
    if count > 1 {
        encoder.set_animated(count as u32, 0)?;
    }
    let mut png = encoder.write_header()?;
    for (index, image) in frames.enumerate() {
        if count > 1 {
            png.set_frame_delay(if index + 1 == count { 150 } else { 15 }, 100)?;
        }
        png.write_image_data(&image?)?;
    }
    Ok(png.finish()?)
}

/// Figures of one size as `animation.png`.
pub(super) fn write_animation(
    folder: &Folder,
    figures: &[Figure],
    provenance: &Provenance,
) -> Result<()> {
    folder.write("animation.png", |file, blame| {
        let (width, height) = figures[0].pixels().map_err(blame)?.dimensions();
        let mut encoder = png::Encoder::new(file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        provenance.describe(&mut encoder).map_err(blame)?;
        write_frames(encoder, figures.iter().map(|figure| figure.pixels().map(RgbImage::into_raw)))
            .map_err(blame)
    })
}

/// Pictures of one size side by side, each above its label, as a PNG.
pub(super) fn strip(
    pictures: &[(String, &Picture)],
    style: &Style,
    provenance: &Provenance,
) -> io::Result<Vec<u8>> {
    let [columns, rows] = pictures[0].1.window.pixels().map(|side| side as u32);
    let zoom = (STRIP_SIDE / columns.max(rows)).max(1);
    // A chain is one pixel high, and would not show.
    let (width, height) = (columns * zoom, (rows * zoom).max(32));
    let cell = [width.max(STRIP_SIDE / 2) + STRIP_GAP, height + LABEL_HEIGHT + STRIP_GAP];
    let across = pictures.len().div_ceil(pictures.len().div_ceil(STRIP_COLUMNS));
    let corner = |index: usize| {
        let (column, row) = ((index % across) as u32, (index / across) as u32);
        [column * cell[0] + (cell[0] + STRIP_GAP - width) / 2, row * cell[1] + STRIP_GAP]
    };
    let label = |(index, (text, _)): (usize, &(String, _))| {
        let [x, y] = corner(index);
        (text.clone(), [x + width / 2, y + height + LABEL_HEIGHT * 3 / 4])
    };
    let size = [
        across as u32 * cell[0] + STRIP_GAP,
        pictures.len().div_ceil(across) as u32 * cell[1] + STRIP_GAP,
    ];
    let labels = labels_png(size, pictures.iter().enumerate().map(label))?;
    let mut sheet = image::load_from_memory(&labels).map_err(io::Error::other)?.into_rgb8();
    let border = RgbImage::from_pixel(width + 2, height + 2, [96; 3].into());
    for (index, (_, picture)) in pictures.iter().enumerate() {
        let painter = Painter::new(picture.window, style);
        let level =
            |x: u32, y: u32| picture.levels[(y * rows / height * columns + x / zoom) as usize];
        let [x, y] = corner(index).map(i64::from);
        imageops::replace(&mut sheet, &border, x - 1, y - 1);
        imageops::replace(
            &mut sheet,
            &RgbImage::from_fn(width, height, |x, y| painter.colour(level(x, y)).into()),
            x,
            y,
        );
    }
    let mut png = io::Cursor::new(Vec::new());
    let encoder =
        PngEncoder::new_with_quality(&mut png, CompressionType::Level(3), FilterType::NoFilter);
    sheet.write_with_encoder(encoder).map_err(io::Error::other)?;
    provenance.stamp(png.get_ref())
}
