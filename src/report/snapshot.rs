//! Pictures and arrays of the spins, written as streams.

use std::io::{self, Write};

use super::array;
#[cfg(feature = "figures")]
use super::canvas::Canvas;
use super::palette::colour;
use super::png::Provenance;
use super::projection::{Projection, is_projected};
use super::table::{as_text, write_csv};
use crate::Result;
use crate::engine::{Picture, Setup, Simulation, Window};
use crate::job::{Files, Folder, Style};
use crate::model::Model;

/// Turns rows of levels into the rows of an indexed PNG.
pub(super) struct Painter {
    window: Window,
    style: Style,
    /// One spin a pixel needs only two colours, and one bit.
    is_binary: bool,
}

impl Painter {
    pub(super) fn new(model: &Model, window: Window, style: &Style) -> Self {
        Self { window, style: *style, is_binary: window.block == 1 && model.graph().is_none() }
    }

    pub(super) fn encoder<W: Write>(
        &self,
        file: W,
        provenance: &Provenance,
    ) -> io::Result<png::Encoder<'static, W>> {
        let [width, height] = self.window.pixels().map(|side| (side * self.style.magnify) as u32);
        let mut encoder = png::Encoder::new(file, width, height);
        encoder.set_depth(if self.is_binary { png::BitDepth::One } else { png::BitDepth::Eight });
        encoder.set_compression(png::Compression::Fast);
        if self.style.colours == Style::default().colours {
            encoder.set_color(png::ColorType::Grayscale);
        } else {
            let levels = (0..=255).step_by(if self.is_binary { 255 } else { 1 });
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_palette(
                levels
                    .flat_map(|level| colour(&self.window, &self.style, level))
                    .collect::<Vec<_>>(),
            );
        }
        let Window { crop, z, staggered, block, .. } = self.window;
        let kind = if staggered { "staggered spins" } else { "spins" };
        let region =
            format!("{kind} {}x{}+{}+{}, z = {z}", crop.width, crop.height, crop.x, crop.y);
        // Sites a pixel, along a side.
        let scale = block as f64 / self.style.magnify as f64;
        let provenance = provenance.clone().with("Region", region).with("Scale", scale);
        provenance.with("Block", block).describe(&mut encoder)?;
        Ok(encoder)
    }

    /// The whole of a picture, in memory.
    #[cfg(feature = "figures")]
    pub(super) fn canvas(&self, picture: &Picture) -> Canvas {
        let (sides, magnify) = (self.window.pixels(), self.style.magnify);
        let colours: [_; 256] =
            std::array::from_fn(|level| colour(&picture.window, &self.style, level as u8));
        let rows =
            picture.levels.chunks(sides[0]).flat_map(|row| std::iter::repeat_n(row, magnify));
        let pixels = rows
            .flatten()
            .flat_map(|&level| std::iter::repeat_n(colours[usize::from(level)], magnify));
        Canvas { size: sides.map(|side| (side * magnify) as u32), pixels: pixels.collect() }
    }

    pub(super) fn paint(&self, levels: &[u8], image: &mut impl Write) -> io::Result<()> {
        let mut row: Vec<u8> = levels
            .iter()
            .flat_map(|&level| std::iter::repeat_n(level, self.style.magnify))
            .collect();
        if self.is_binary {
            let byte = |pixels: &[u8]| {
                pixels.iter().enumerate().fold(0, |byte, (bit, level)| byte | level & 0x80 >> bit)
            };
            row = row.chunks(8).map(byte).collect();
        }
        (0..self.style.magnify).try_for_each(|_| image.write_all(&row))
    }
}

/// The window of `lattice.png`, if the spins as they are stored do not show the lattice or its order.
fn portrait(model: &Model, style: &Style) -> Option<Window> {
    let window = style.view.window(model, style.pixels.min(1024)).ok()?.coloured(model);
    is_projected(model, &window).then_some(window)
}

/// The window of `overlap.png`, if two chains share a lattice with bonds of random signs.
fn overlap(Setup { model, chains, .. }: &Setup, style: &Style) -> Option<Window> {
    let is_wanted = model.lattice().is_some() && model.is_glassy() && *chains > model.samples();
    style.view.window(model, style.pixels.min(1024)).ok().filter(|_| is_wanted)
}

impl Files {
    /// With `overlap.png`, if [`write_final`] draws that.
    pub(super) fn and_overlap(self, setup: &Setup, style: &Style) -> Self {
        self.and_if(overlap(setup, style).is_some(), &["overlap.png"])
    }

    /// With the others of [`write_final`].
    pub(super) fn and_final(self, model: &Model, style: &Style) -> Self {
        let files = self.and(&["final.png"]).and_if(style.npy, &["final.npy"]);
        files
            .and_if(portrait(model, style).is_some(), &["lattice.png"])
            .and_if(model.graph().is_some(), &["vertices.csv"])
    }
}

/// Writes chain 0 as `final.png` and, if the style asks for it, as `final.npy`. For a graph,
/// `vertices.csv` names the spins of both in turn. `lattice.png` shows the true geometry.
pub(super) fn write_final(
    folder: &Folder,
    simulation: &mut Simulation,
    style: &Style,
    provenance: &Provenance,
) -> Result<()> {
    if let Some(graph) = simulation.setup().model.graph() {
        let rows = graph.names().map(|name| as_text(&name)).enumerate();
        write_csv(folder, "vertices.csv", &["index", "vertex"], rows)?;
    }
    let model = simulation.setup().model.clone();
    let sweep = provenance.clone().with("Sweep", simulation.sweeps());
    let write = |name, picture: Picture| {
        let image =
            Projection::magnified(&model, picture.window, style.magnify).draw(&picture, style);
        folder.write(name, |file, blame| image.write(file, &sweep).map_err(blame))
    };
    if let Some(window) = portrait(&model, style) {
        write("lattice.png", simulation.picture(window)?)?;
    }
    if let Some(window) = overlap(simulation.setup(), style) {
        write("overlap.png", simulation.overlap_picture(window)?)?;
    }
    // An earlier array must not pass for the present one.
    let style = Style { npy: style.npy || folder.holds("final.npy"), ..*style };
    write_spins(folder, "final", simulation, &style, provenance)
}

/// The same under any name.
pub(super) fn write_spins(
    folder: &Folder,
    stem: &str,
    simulation: &mut Simulation,
    style: &Style,
    provenance: &Provenance,
) -> Result<()> {
    let (model, mut provenance) =
        (simulation.setup().model.clone(), provenance.clone().with("Sweep", simulation.sweeps()));
    let (mut window, mut folded) = (style.window(&model)?, None);
    if model.graph().is_some() {
        let row = simulation.picture(style.view.window(&model, style.pixels * style.pixels)?)?;
        provenance = provenance.with("Sites", row.window.crop.width);
        window = folded.insert(row.folded()).window;
    }
    let painter = Painter::new(&model, window, style);
    folder.write(&format!("{stem}.png"), |file, blame| {
        let encoding = |cause: png::EncodingError| blame(cause.into());
        let mut png =
            painter.encoder(file, &provenance).map_err(blame)?.write_header().map_err(encoding)?;
        let mut image = png.stream_writer_with_size(1 << 16).map_err(encoding)?;
        let mut paint = |levels: &[u8]| painter.paint(levels, &mut image).map_err(blame);
        match &folded {
            Some(picture) => picture.levels.chunks(window.pixels()[0]).try_for_each(paint)?,
            None => simulation.draw(&window, &mut paint)?,
        }
        image.finish().map_err(encoding)?;
        png.finish().map_err(encoding)
    })?;
    if style.npy { write_npy(folder, stem, simulation) } else { Ok(()) }
}

fn write_npy(folder: &Folder, stem: &str, simulation: &mut Simulation) -> Result<()> {
    let (model, vacancies) = (simulation.setup().model.clone(), simulation.vacancies(0).to_vec());
    folder.write(&format!("{stem}.npy"), |file, blame| {
        array::write_header(file, &model, None).map_err(blame)?;
        simulation.stream(0, |first, words| {
            array::write_spins(file, &model, (first, words), &vacancies).map_err(blame)
        })
    })
}
