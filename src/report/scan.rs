//! The figures of a scan.

use super::extrapolated;
use super::figure::{Figure, Panel, Series};
use super::labels::{ENERGY, has_free_order, size_label};
use super::points::{known_beta, scaled, side_of};
use super::thermometer::Thermometer;
use crate::measure::Observable;
use crate::model::{LatticeKind, Model};
use crate::stats::{Extrapolated, Measured};
use crate::study::{CurvePoint, Point, StudySummary, size_of};

pub(super) const NAMES: [&str; 6] =
    ["energy", "magnetization", "specific_heat", "susceptibility", "binder", "correlation_length"];
pub(super) const LABELS: [&str; 6] = [
    ENERGY,
    "order parameter ⟨|m|⟩",
    "specific heat per site c",
    "susceptibility of |m|, χ",
    "Binder cumulant U",
    "correlation length ξ / L",
];
/// Among those, the ones whose curves cross at T_c, and the ones that a conserved m leaves constant.
pub(super) const CROSSING: [usize; 2] = [4, 5];
const OF_ORDER: [usize; 3] = [1, 3, 4];
const EXACT_POINTS: usize = 200;
const LONGEST_DRAWN: f64 = 2.5;

/// The observables with those names.
pub(super) fn drawn(model: &Model) -> [Observable; 6] {
    let scanned = Observable::scanned(model);
    std::array::from_fn(|index| {
        scanned.get(index).copied().unwrap_or(Observable::CorrelationLength)
    })
}

/// In an ordered phase ξ / L grows without bound, which would flatten its crossing.
pub(super) fn framed(panel: Panel, observable: Observable) -> Panel {
    if observable == Observable::CorrelationLength { panel.up_to(LONGEST_DRAWN) } else { panel }
}

/// The points and curves of one quantity, with `map(L, β)` giving x and a factor for y.
fn series(
    summary: &StudySummary,
    quantity: usize,
    map: impl Fn(f64, f64) -> (f64, f64),
) -> Vec<Series> {
    let model = &summary.model;
    let observable = drawn(model)[quantity];
    let curves = summary.scaling.as_ref().map_or(&[][..], |scaling| &scaling.curves);
    let place = |size: usize, beta: f64, value: Measured| {
        let (x, factor) = map(size as f64, beta);
        (x, value.times(factor))
    };
    let point = |point: &Point| {
        place(point.size, point.beta.unwrap_or(f64::INFINITY), scaled(model, point, observable))
    };
    let mut series = Vec::new();
    for (index, points) in summary.points.chunk_by(|a, b| a.size == b.size).enumerate() {
        let size = points[0].size;
        for curve in
            curves.chunk_by(|a, b| a.segment == b.segment).filter(|curve| curve[0].size == size)
        {
            let on_curve = |at: &CurvePoint| {
                let length = at.correlation_length.times(1.0 / side_of(model, size));
                Some(place(size, at.beta, at.values.get(quantity).copied().unwrap_or(length)))
                    .and_then(|(x, y)| Some((x, y.mean?)))
            };
            series.push(Series::line(curve.iter().filter_map(on_curve)).colour(index));
        }
        series.push(
            Series::points(points.iter().filter(|point| point.converged).map(point))
                .colour(index)
                .label(size_label(model, size)),
        );
    }
    series.push(
        Series::crosses(summary.points.iter().filter(|point| !point.converged).map(point))
            .label("not converged"),
    );
    series
}

/// Kaufman's curves for each size, and Yang's magnetisation of the infinite lattice.
fn exact(summary: &StudySummary, quantity: usize, axis: Thermometer) -> Vec<Series> {
    let [low, high] = axis.ends;
    let grid = || {
        (0..=EXACT_POINTS)
            .map(move |i| low + (high - low) * i as f64 / EXACT_POINTS as f64)
            .filter(move |_| low < high)
    };
    let known = summary
        .points
        .first()
        .is_some_and(|point| point.observables[&Observable::Energy].exact.is_some());
    let square =
        summary.model.lattice().is_some_and(|lattice| lattice.kind() == LatticeKind::Square);
    if quantity == 1 && known && square && summary.model.has_natural_order() {
        let yang = |beta: f64| {
            (1.0 - (2.0 * summary.model.coupling * beta).sinh().powi(-4)).max(0.0).powf(0.125)
        };
        return vec![
            Series::dashed(grid().map(|x| (x, yang(axis.convert(x))))).label("exact, L = ∞"),
        ];
    }
    let mut models: Vec<_> =
        summary.settings.models.iter().filter(|_| known && [0, 2].contains(&quantity)).collect();
    models.sort_by_key(|model| size_of(model));
    let curve = |(index, model): (usize, &Model)| {
        let value = |x: f64| {
            model
                .exact(axis.convert(x))
                .map(|exact| (x, if quantity == 0 { exact.energy } else { exact.specific_heat }))
        };
        let curve = Series::dashed(grid().filter_map(value));
        if index == 0 { curve.label("exact") } else { curve }
    };
    models.into_iter().enumerate().map(curve).collect()
}

pub(super) fn figures(summary: &StudySummary) -> Vec<Figure> {
    let (model, axis) = (&summary.model, Thermometer::new(&summary.points));
    let critical =
        summary.scaling.as_ref().map(|own| [own.critical_temperature, own.critical_beta]);
    let against_temperature = |quantity: usize| {
        let found = series(summary, quantity, |_, beta| (axis.convert(beta), 1.0));
        let panel = axis.panel(LABELS[quantity], [found, exact(summary, quantity, axis)].concat());
        let panel = framed(panel, drawn(model)[quantity]);
        let panel = if CROSSING.contains(&quantity) {
            axis.mark(panel, known_beta(model, &summary.settings.dynamics), critical)
        } else {
            panel
        };
        Figure::new(NAMES[quantity], summary.title(), [panel])
    };
    let is_free = summary.settings.dynamics.iter().all(|&own| has_free_order(model, own));
    let shown = (0..NAMES.len()).filter(|quantity| is_free || !OF_ORDER.contains(quantity));
    shown.map(against_temperature).chain(collapse(summary)).collect()
}

fn collapse(summary: &StudySummary) -> Option<Figure> {
    let scaling = summary.scaling.as_ref()?;
    let (critical, nu) = (scaling.critical_temperature.mean?, scaling.nu.mean?);
    let panel = |quantity, label, power: f64, stated: &[(&str, Extrapolated)]| {
        let series = series(summary, quantity, |size, beta| {
            ((1.0 / (beta * critical) - 1.0) * size.powf(1.0 / nu), size.powf(power))
        });
        let stated =
            stated.iter().map(|(name, value)| format!("{name} = {}", extrapolated(*value)));
        Panel::new("(T / T_c − 1) L^(1/ν)", label, series)
            .heading(Vec::from_iter(stated).join(", "))
    };
    let (order, response) = (scaling.beta_over_nu, scaling.gamma_over_nu);
    let panels = [
        panel(4, LABELS[4], 0.0, &[("T_c", scaling.critical_temperature), ("ν", scaling.nu)]),
        panel(1, "⟨|m|⟩ L^(β/ν)", order.mean?, &[("β/ν", order)]),
        panel(3, "χ L^(−γ/ν)", -response.mean?, &[("γ/ν", response)]),
    ];
    Some(Figure::new("collapse", summary.title(), panels))
}
