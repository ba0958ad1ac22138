//! The table and the figures of P(e) and P(m).

use super::figure::{Figure, Panel, Series};
use super::labels::{ENERGY, order_column, order_label, size_label};
use super::notation::temperature_text;
use super::table::write_csv;
use crate::Result;
use crate::choice::Choice;
use crate::job::Folder;
use crate::model::Model;
use crate::stats::Measured;
use crate::study::{Distribution, Distributions, Point};

/// The header of `distribution.csv`.
pub(super) const COLUMNS: [&str; 7] =
    ["size", "temperature", "algorithm", "quantity", "value", "density", "density_error"];
/// More temperatures than this would only hide each other.
const CURVES_DRAWN: usize = 6;

/// The distributions of one run, with where they belong.
#[derive(Clone, Copy)]
pub(super) struct Labelled<'a> {
    pub size: usize,
    pub temperature: Option<f64>,
    pub algorithm: &'a str,
    pub converged: bool,
    pub found: &'a Distributions,
}

impl<'a> Labelled<'a> {
    pub(super) fn of_point(point: &Point, found: &'a Distributions) -> Self {
        let Point { size, temperature, algorithm, converged, .. } = *point;
        Self { size, temperature, algorithm: algorithm.name(), converged, found }
    }
}

pub(super) fn write_distributions(folder: &Folder, model: &Model, all: &[Labelled]) -> Result<()> {
    write_csv(folder, "distribution.csv", &COLUMNS, rows(model, all))
}

type Row<'a> = (usize, Option<f64>, &'a str, &'static str, f64, Option<f64>, Option<f64>);

pub(super) fn rows<'a>(model: &Model, all: &'a [Labelled]) -> impl Iterator<Item = Row<'a>> {
    let order = order_column(model).unwrap_or("magnetization");
    all.iter().flat_map(move |own| {
        let named = [(order, &own.found.order), ("energy", &own.found.energy)];
        named.into_iter().flat_map(move |(quantity, found)| {
            let row = move |(value, density): (f64, Measured)| {
                (
                    own.size,
                    own.temperature,
                    own.algorithm,
                    quantity,
                    value,
                    density.mean,
                    density.error,
                )
            };
            found.iter().flat_map(|found| found.bins.iter().copied()).map(row)
        })
    })
}

/// A line through the bins with their error bars, with x in this `unit`.
fn curve(found: &Distribution, unit: f64, colour: usize) -> [Series; 2] {
    let bins = found.bins.iter().map(|&(x, density)| (x / unit, density.times(unit)));
    let line = Series::line(bins.clone().filter_map(|(x, y)| Some((x, y.mean?)))).thin();
    [line, Series::points(bins)].map(|series| series.colour(colour))
}

fn labelled([line, points]: [Series; 2], label: Option<String>) -> [Series; 2] {
    [line, label.into_iter().fold(points, Series::label)]
}

/// P(m) and P(e) of a run, or of some temperatures of a scan.
pub(super) fn figure(model: &Model, title: impl ToString, all: &[Labelled]) -> Figure {
    let last = all.len().min(CURVES_DRAWN).saturating_sub(1);
    let drawn =
        (0..all.len().min(CURVES_DRAWN)).map(|index| &all[index * (all.len() - 1) / last.max(1)]);
    let panel = |x: &str, y, of: fn(&Distributions) -> &Option<Distribution>| {
        let series = drawn.clone().enumerate().filter_map(|(index, own)| {
            let label =
                (all.len() > 1).then(|| format!("T = {}", temperature_text(own.temperature, 5)));
            Some(labelled(curve(of(own.found).as_ref()?, 1.0, index), label))
        });
        Panel::new(x, y, series.flatten())
    };
    let panels = [
        panel(order_label(model), "density P(m)", |found| &found.order),
        panel(ENERGY, "density P(e)", |found| &found.energy),
    ];
    Figure::new("distribution", title, panels)
}

/// The figures of a scan: the largest size at several temperatures, and all sizes nearest to T_c, which is
/// `critical` if the scan has found it.
pub(super) fn figures(
    model: &Model,
    title: &str,
    critical: Option<f64>,
    all: &[Labelled],
) -> Vec<Figure> {
    let converged = Vec::from_iter(all.iter().copied().filter(|own| own.converged));
    let Some(largest) = converged.chunk_by(|a, b| a.size == b.size).last() else {
        return Vec::new();
    };
    let at_largest =
        figure(model, format!("{title}, {}", size_label(model, largest[0].size)), largest);
    let critical = critical.or(model.critical_beta().ok().map(f64::recip));
    [at_largest]
        .into_iter()
        .chain(critical.and_then(|own| collapse(title, own, &converged)))
        .collect()
}

/// At T_c, P(m) is one function of m / √⟨m²⟩ for all sizes. That needs no exponent.
fn collapse(title: &str, critical: f64, all: &[Labelled]) -> Option<Figure> {
    let distance = |temperature: &f64| (temperature - critical).abs();
    let nearest = all
        .iter()
        .filter_map(|own| own.temperature)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let sizes = Vec::from_iter(all.iter().filter(|own| own.temperature == Some(nearest)));
    let series = sizes.iter().enumerate().filter_map(|(index, own)| {
        let order = own.found.order.as_ref()?;
        Some(labelled(
            curve(order, order.root_mean_square(), index),
            Some(format!("L = {}", own.size)),
        ))
    });
    let panel = Panel::new("m / √⟨m²⟩", "P(m) √⟨m²⟩", series.flatten());
    let title = format!("{title}, T = {}", temperature_text(Some(nearest), 5));
    (sizes.len() > 1).then(|| Figure::new("distribution_collapse", title, [panel]))
}
