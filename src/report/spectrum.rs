//! The table, the figure and the picture of a quench's S(k, t).

use super::figure::{Panel, Series};
use super::labels::WAVE_NUMBER;
use super::table::write_csv;
use crate::Result;
use crate::job::Folder;
use crate::study::Spectrum;

pub(super) fn write_spectra(folder: &Folder, all: &[Spectrum]) -> Result<()> {
    let rows =
        all.iter().flat_map(|own| own.rings.iter().map(|(k, s)| (own.sweep, k, s.mean, s.error)));
    let header = ["sweep", "wave_number", "structure_factor", "structure_factor_error"];
    write_csv(folder, "structure_factor.csv", &header, rows)
}

/// S against k, and scaled by the domain size ℓ in so many `dimensions`, for spectra with their ℓ.
pub(super) fn panels(shown: &[(&Spectrum, Option<f64>)], dimensions: usize) -> Vec<Panel> {
    let panel = |x: &str, y: String, unit: fn(Option<f64>) -> Option<f64>| {
        let series = shown.iter().enumerate().filter_map(|(index, &(own, size))| {
            let size = unit(size)?;
            let scaled = own
                .rings
                .iter()
                .filter_map(|(k, s)| Some((k * size, s.mean? / size.powi(dimensions as i32))));
            Some(Series::line(scaled).colour(index).label(format!("t = {}", own.sweep)))
        });
        Panel::new(x, y, series).log_x().log_y()
    };
    let power = ["", "²", "³", "⁴"][dimensions - 1];
    vec![
        panel(WAVE_NUMBER, "structure factor S(k, t)".into(), |_| Some(1.0)),
        panel("k ℓ(t)", format!("S(k, t) / ℓ(t){power}"), |size| size),
    ]
}

/// Writes the picture as `structure_factor_2d.png`, on a logarithmic scale of four decades at most.
#[cfg(feature = "figures")]
pub(super) fn write_scattering(
    folder: &Folder,
    found: &crate::measure::Scattering,
    provenance: &super::png::Provenance,
) -> Result<()> {
    use super::number;
    use super::palette::heat;

    const ZOOM: u32 = 2;
    const CORNER: [u32; 2] = [170, 90];
    const BAR: [u32; 2] = [40, 36];
    let (side, [left, top]) = (found.side() as u32 * ZOOM, CORNER);
    let mut sorted = found.pixels.clone();
    sorted.sort_by(f32::total_cmp);
    // The wave at the centre, or a few others, may be far stronger than all the rest.
    let high = sorted[sorted.len() - sorted.len() / 200].max(1.0).log10().ceil();
    let low = sorted[sorted.len() / 20].log10().floor().clamp(high - 4.0, high - 1.0);
    let (bar, reach) = (left + side + BAR[0], number(found.reach, 2));
    let ticks = [format!("−{reach}"), "0".into(), reach.clone()].into_iter().zip(0..).flat_map(
        |(text, step)| {
            [
                (text.clone(), [left + step * side / 2, top + side + 44]),
                (text, [left - 70, top + side - step * side / 2 + 12]),
            ]
        },
    );
    let decades = (0..=(high - low) as u32).map(|decade| {
        let height = decade * side / (high - low) as u32;
        (
            number(10f64.powf(f64::from(low) + f64::from(decade)), 1),
            [bar + BAR[1] + 80, top + side - height + 12],
        )
    });
    let names = [
        (
            format!("S(k) at t = {}, around the ordering wave vector", found.sweep),
            [left + side / 2 + 40, top - 36],
        ),
        ("k_x".into(), [left + 3 * side / 4, top + side + 70]),
        ("k_y".into(), [left - 100, top + side / 4]),
    ];
    let size = [bar + BAR[1] + 170, top + side + 100];
    folder.write("structure_factor_2d.png", |file, blame| {
        let mut sheet = super::figure::labelled(size, 34, ticks.chain(decades).chain(names));
        sheet.fill(CORNER, [side; 2], |x, y| {
            let power = found.pixels[(y / ZOOM) as usize * found.side() + (x / ZOOM) as usize];
            heat(f64::from((power.log10() - low) / (high - low)))
        });
        sheet.fill([bar, top], [BAR[1], side], |_, y| heat(1.0 - f64::from(y) / f64::from(side)));
        sheet.write(file, provenance).map_err(blame)
    })
}
