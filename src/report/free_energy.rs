//! The table, the file and the figure of a scan's free energy.

use super::figure::{Figure, Series};
use super::labels::{size_label, size_symbol};
use super::notation::temperature_text;
use super::points::{cell, flat};
use super::table::write_rows;
use super::thermometer::Thermometer;
use super::{Table, measured};
use crate::Result;
use crate::job::{Files, Folder};
use crate::measure::Observable;
use crate::model::Model;
use crate::stats::Measured;
use crate::study::Point;

impl Files {
    /// With those of this module, if they are `wanted`.
    pub(super) fn and_free_energy(self, wanted: bool) -> Self {
        self.and_if(wanted, &["free_energy.csv", "free_energy.png", "free_energy.svg"])
    }
}

/// With its heading.
pub(super) fn table(model: &Model, points: &[Point]) -> (&'static str, Table) {
    let known = model.exact(1.0).is_some();
    let header = [size_symbol(model), "T", "f", "s", "exact f", "exact s"];
    let mut table = Table::new(&[&header[..if known { 6 } else { 4 }], &[""]].concat());
    for point in points {
        let found = [Observable::FreeEnergy, Observable::Entropy]
            .map(|name| point.observables.get(&name).copied().unwrap_or_default());
        let labels = [point.size.to_string(), temperature_text(point.temperature, 6)];
        let exact = found.iter().filter(|_| known).map(|own| cell(own.exact, 7));
        let mark = if found[0].withheld.is_some() { "not converged" } else { "" };
        let values = found.map(|own| measured(own.into()));
        table.row(labels.into_iter().chain(values).chain(exact).chain([mark.into()]));
    }
    ("Free energy and entropy per site", table)
}

pub(super) fn figure(model: &Model, title: String, points: &[Point]) -> Figure {
    let axis = Thermometer::new(points);
    let panel = |observable: Observable, label| {
        let of_size = |(index, points): (usize, &[Point])| {
            let found = points
                .iter()
                .filter_map(|point| Some((axis.of(point)?, *point.observables.get(&observable)?)));
            let (known, unknown): (Vec<_>, Vec<_>) = found
                .clone()
                .map(|(t, own)| (t, own.into()))
                .partition(|own: &(_, Measured)| own.1.error.is_some());
            let exact = Series::dashed(found.filter_map(|(t, own)| Some((t, own.exact?))));
            [
                if index == 0 { exact.label("exact") } else { exact },
                Series::points(known).colour(index).label(size_label(model, points[0].size)),
                Series::crosses(unknown).colour(index),
            ]
        };
        axis.panel(label, points.chunk_by(|a, b| a.size == b.size).enumerate().flat_map(of_size))
    };
    let panels = [
        panel(Observable::FreeEnergy, "free energy per site f"),
        panel(Observable::Entropy, "entropy per site s"),
    ];
    Figure::new("free_energy", title, panels)
}

/// One row for every run, the added ones too.
pub(super) fn write_free_energies(
    folder: &Folder,
    points: &[Point],
    hotter: &[Point],
) -> Result<()> {
    let mut points = Vec::from_iter(points.iter().chain(hotter));
    points.sort_by(|a, b| {
        a.size.cmp(&b.size).then(a.beta.unwrap_or(f64::MAX).total_cmp(&b.beta.unwrap_or(f64::MAX)))
    });
    write_rows(
        folder,
        "free_energy.csv",
        &Vec::from_iter(points.into_iter().map(|point| flat(point, &[]))),
    )
}
