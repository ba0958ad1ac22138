//! Pictures with lettering: labelled strips and animations.

use std::io;

use super::canvas::Canvas;
use super::figure::labelled;
use super::palette::colour;
use super::png::{Provenance, delay, write_frames};
use super::projection::{Projection, is_projected};
use crate::Result;
use crate::engine::Picture;
use crate::job::{Folder, Style};
use crate::model::Model;

const STRIP_FRAMES: usize = 5;
/// The longer side of a picture in a strip, and the space between two, in pixels.
const STRIP_SIDE: u32 = 512;
const STRIP_GAP: u32 = 16;
const STRIP_COLUMNS: usize = 7;
const LABEL_HEIGHT: u32 = 56;
/// The least width of a film, in pixels.
const SMALLEST_FILM: u32 = 384;
/// A chain is one pixel high, and would not show.
const THINNEST: u32 = 32;
const BORDER: [u8; 3] = [96; 3];

/// Some of the frames of a quench, as `strip.png`, which it returns.
pub(super) fn write_strip_of_times(
    folder: &Folder,
    model: &Model,
    frames: &[(u64, Picture)],
    style: &Style,
    provenance: &Provenance,
) -> Result<Vec<u8>> {
    let count = STRIP_FRAMES.min(frames.len());
    // Counted back from the end: the frame of time 0 says least.
    let shown = (0..count)
        .rev()
        .map(|back| &frames[frames.len() - 1 - back * ((frames.len() - 1) / count).max(1)]);
    let shown: Vec<_> = shown.map(|(sweep, picture)| (format!("t = {sweep}"), picture)).collect();
    let png = strip(model, &shown, style, provenance).map_err(crate::Error::io(folder.path()))?;
    folder.write_bytes("strip.png", &png).map(|()| png)
}

/// `image` above a `label`, and enlarged if it is too small to watch.
pub(super) fn film_frame(image: &Canvas, label: String) -> Canvas {
    let [columns, rows] = image.size;
    let zoom = SMALLEST_FILM.div_ceil(columns.max(rows));
    let [width, height] = [columns * zoom, (rows * zoom).max(THINNEST)];
    let across = width.max(SMALLEST_FILM);
    let letter = across / 20;
    let mut sheet = labelled(
        [across, height + 2 * letter],
        letter,
        [(label, [across / 2, height + letter * 4 / 3])],
    );
    let pixel = |x: u32, y: u32| image.pixels[(y * rows / height * columns + x / zoom) as usize];
    sheet.fill([(across - width) / 2, 0], [width, height], pixel);
    sheet.fill([0, height], [across, 1], |_, _| BORDER);
    sheet
}

/// `count` images of one size as `animation.png`, and as `animation.gif` if the style asks for it.
pub(super) fn write_animation(
    folder: &Folder,
    count: usize,
    draw: impl Fn(usize) -> Canvas,
    style: &Style,
    provenance: &Provenance,
) -> Result<()> {
    let size = draw(0).size;
    let images = || (0..count).map(|index| draw(index).pixels.into_flattened());
    folder.write("animation.png", |file, blame| {
        let mut encoder = Canvas::encoder(size, file, provenance).map_err(blame)?;
        encoder.set_compression(png::Compression::Fast);
        write_frames(encoder, images().map(Ok)).map_err(blame)
    })?;
    // An earlier GIF must not pass for the present one.
    if style.film.gif || folder.holds("animation.gif") {
        folder.write("animation.gif", |file, blame| {
            write_gif(file, size, images()).map_err(|cause| blame(io::Error::other(cause)))
        })?;
    }
    Ok(())
}

fn write_gif(
    file: impl io::Write,
    size: [u32; 2],
    images: impl ExactSizeIterator<Item = Vec<u8>>,
) -> Result<(), gif::EncodingError> {
    let ([width, height], count) = (size.map(|side| side as u16), images.len());
    let mut encoder = gif::Encoder::new(file, width, height, &[])?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    for (index, image) in images.enumerate() {
        let frame = gif::Frame::from_rgb_speed(width, height, &image, 10);
        encoder.write_frame(&gif::Frame { delay: delay(index, count), ..frame })?;
    }
    encoder.into_inner().map(drop)
}

/// Pictures of one size side by side, each above its label, as a PNG.
pub(super) fn strip(
    model: &Model,
    pictures: &[(String, &Picture)],
    style: &Style,
    provenance: &Provenance,
) -> io::Result<Vec<u8>> {
    let [columns, rows] = pictures[0].1.window.pixels().map(|side| side as u32);
    let zoom = (STRIP_SIDE / columns.max(rows)).max(1);
    let is_drawn = pictures.iter().any(|picture| is_projected(model, &picture.1.window));
    let projection =
        is_drawn.then(|| Projection::new(model, pictures[0].1.window, 1.5 * f64::from(STRIP_SIDE)));
    let [width, height] = projection
        .as_ref()
        .map_or([columns * zoom, (rows * zoom).max(THINNEST)], |projection| projection.size);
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
    let mut sheet = labelled(size, 34, pictures.iter().enumerate().map(label));
    for (index, (_, picture)) in pictures.iter().enumerate() {
        let drawn = projection.as_ref().map(|projection| projection.draw(picture, style));
        let level =
            |x: u32, y: u32| picture.levels[(y * rows / height * columns + x / zoom) as usize];
        sheet.fill(corner(index).map(|edge| edge - 1), [width + 2, height + 2], |_, _| BORDER);
        sheet.fill(corner(index), [width, height], |x, y| match &drawn {
            Some(drawn) => drawn.pixels[(y * width + x) as usize],
            None => colour(&picture.window, style, level(x, y)),
        });
    }
    let mut png = Vec::new();
    sheet.write(&mut png, provenance)?;
    Ok(png)
}
