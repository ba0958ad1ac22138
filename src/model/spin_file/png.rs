//! Spins from a PNG: one pixel a spin, the lighter ones up.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use png::{ColorType, Decoder, Reader, Transformations};

use super::{Opened, Spins};
use crate::message::{NPY, RENDER};

/// Marks our own pictures, in which the last entry of the palette is up whatever its colour.
pub(crate) const SOFTWARE: &str = concat!("isinglass ", env!("CARGO_PKG_VERSION"));
/// An interlaced picture cannot be streamed, and is decoded whole up to this size.
const MAX_INTERLACED_BYTES: usize = 1 << 30;

fn reader(
    path: &Path,
    transformations: Transformations,
) -> Result<Reader<BufReader<File>>, String> {
    let mut decoder =
        Decoder::new(BufReader::new(File::open(path).map_err(|cause| cause.to_string())?));
    decoder.set_transformations(transformations);
    decoder.read_info().map_err(|cause| cause.to_string())
}

pub(super) fn open(path: &Path) -> Result<Opened, String> {
    let header = reader(path, Transformations::IDENTITY)?;
    let info = header.info();
    let text = |keyword: &str| {
        let chunk = info.uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == keyword);
        chunk.map_or("", |chunk| &chunk.text)
    };
    let ours = text("Software").starts_with("isinglass ");
    let is_plain = text("Scale") == "1"
        && matches!(text("Block"), "" | "1")
        && !text("Region").starts_with("staggered");
    if ours && !is_plain {
        return Err(format!(
            "it does not show one pixel a spin, as the spins are; `{RENDER} DIR` with `{NPY}` exports the spins"
        ));
    }
    // The spins of a graph fill the rows of a square, but for the end of the last.
    let sites = text("Sites").parse::<usize>().ok().filter(|&sites| ours && sites > 0);
    let whole = &[info.width as usize, info.height as usize][..if info.height > 1 { 2 } else { 1 }];
    let sides = sites.map_or_else(|| whole.to_vec(), |sites| vec![sites]);
    let up = info
        .palette
        .as_ref()
        .filter(|_| ours)
        .and_then(|palette| palette.rchunks(3).next())
        .map(lightness);
    let down = info.palette.as_ref().and_then(|palette| palette.get(..3)).map(lightness);
    let (path, reversed) = (path.to_owned(), up.zip(down).is_some_and(|(up, down)| up < down));
    let read = move || {
        let (darkest, lightest) = pixels(&path)?
            .take(sites.unwrap_or(usize::MAX))
            .try_fold((u32::MAX, 0), |(low, high), pixel| {
                pixel.map(|pixel| (pixel.min(low), pixel.max(high)))
            })?;
        let middle = match up.zip(down) {
            Some((up, down)) => up.midpoint(down),
            None if darkest == lightest => lightness(&[128]),
            None => darkest.midpoint(lightest),
        };
        Ok(Box::new(pixels(&path)?.map(move |pixel| Ok((pixel? > middle) != reversed))) as Spins)
    };
    Ok((sides, Box::new(read)))
}

/// The luma of a grey or colour pixel, laid over white if it has an alpha.
fn lightness(pixel: &[u8]) -> u32 {
    let channel = |index: usize| u32::from(pixel[if pixel.len() < 3 { 0 } else { index }]);
    let luma = 299 * channel(0) + 587 * channel(1) + 114 * channel(2);
    let alpha = if pixel.len().is_multiple_of(2) { u32::from(pixel[pixel.len() - 1]) } else { 255 };
    luma * alpha + 255_000 * (255 - alpha)
}

fn pixels(path: &Path) -> Result<impl Iterator<Item = Result<u32, String>> + use<>, String> {
    let mut reader = reader(path, Transformations::normalize_to_color8())?;
    let samples = ColorType::samples(reader.output_color_type().0);
    let (mut bytes, mut at) = (Vec::new(), 0);
    if reader.info().interlaced {
        let size = reader.output_buffer_size().filter(|&size| size <= MAX_INTERLACED_BYTES);
        bytes.resize(
            size.ok_or("it is too large to be interlaced; save it without interlacing")?,
            0,
        );
        reader.next_frame(&mut bytes).map_err(|cause| cause.to_string())?;
    }
    let count = reader.info().width as usize * reader.info().height as usize;
    Ok((0..count).map(move |_| {
        if at == bytes.len() {
            let row =
                reader.next_row().map_err(|cause| cause.to_string())?.ok_or("it ends early")?;
            (bytes, at) = (row.data().to_vec(), 0);
        }
        at += samples;
        Ok(lightness(&bytes[at - samples..at]))
    }))
}
