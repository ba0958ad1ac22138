//! What the tables of all studies share: their title, their cells, their fits and their rows.

use serde_json::{Map, Value, json};

use super::labels::{order_column, order_label, size_symbol};
use super::notation::temperature_text;
use super::slowing::time_name;
use super::{Table, extrapolated, measured, number};
use crate::measure::Observable;
use crate::model::{Dynamics, Model};
use crate::stats::{Extrapolated, Measured};
use crate::study::{Fit, Meeting, Point, size_of};

/// The model, without its size, and what m stands for unless it is the magnetisation.
pub(super) fn title(model: &Model) -> String {
    let order =
        order_column(model).map_or(String::new(), |_| format!("; m is the {}", order_label(model)));
    format!("{}, {}{order}", model.bonds_text(false), model.fields_text())
}

/// β_c where it is known. A fixed magnetisation acts like a field, and moves it.
pub(super) fn known_beta(model: &Model, dynamics: &[Dynamics]) -> Option<f64> {
    model.critical_beta().ok().filter(|_| !dynamics.iter().any(|own| own.is_conserving()))
}

pub(super) fn dynamic_exponents(fits: &[Fit]) -> Table {
    let mut table = Table::new(&[
        "algorithm",
        "time",
        "z",
        "statistical",
        "systematic",
        "effective z",
        "χ²/dof",
        "sizes",
        "local slopes",
    ]);
    let is_exponential = fits.iter().all(|fit| fit.observable != Observable::OverlapSquared);
    for fit in fits {
        let names = [fit.algorithm.to_string(), time_name(fit.observable, is_exponential).into()];
        let slopes: Vec<_> = fit.local_slopes.iter().copied().map(measured).collect();
        let line =
            [cell(fit.z.effective, 3), cell(fit.chi2_per_dof, 2), list(&fit.sizes), list(&slopes)];
        table.row(names.into_iter().chain(with_parts(fit.z)).chain(line));
    }
    table
}

/// The configurations of the `points` with their heading, if they have any.
pub(super) fn drawn_configurations(
    model: &Model,
    points: &[Point],
) -> Option<(&'static str, Table)> {
    let mut table = Table::new(&[size_symbol(model), "T", "count", "sweeps apart", ""]);
    for (point, drawn) in points.iter().filter_map(|point| Some((point, point.configurations?))) {
        let spacing = drawn.spacing.map_or(String::new(), |spacing| spacing.to_string());
        let temperature = temperature_text(point.temperature, 6);
        table.row([
            point.size.to_string(),
            temperature,
            drawn.count.to_string(),
            spacing,
            mark(point),
        ]);
    }
    points.iter().any(|point| point.configurations.is_some()).then_some(("Configurations", table))
}

pub(super) fn meetings(meetings: &[Meeting]) -> Table {
    let mut table = Table::new(&["of", "sizes", "T", "value", "ν", "γ/ν"]);
    for at in meetings {
        let name = if at.observable.is_length() { "ξ/L" } else { "Binder" };
        let values = [at.temperature, at.value, at.nu, at.gamma_over_nu].map(measured);
        table.row(
            [name.into(), format!("{} and {}", at.sizes[0], at.sizes[1])].into_iter().chain(values),
        );
    }
    table
}

pub(super) fn cell(value: Option<f64>, digits: usize) -> String {
    value.map_or(String::new(), |value| number(value, digits))
}

pub(super) fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

/// The value, and the two parts of its error.
pub(super) fn with_parts(value: Extrapolated) -> [String; 3] {
    [extrapolated(value), cell(value.statistical_error, 2), cell(value.systematic_error, 2)]
}

pub(super) fn mark(point: &Point) -> String {
    if point.converged { "" } else { "not converged" }.into()
}

/// A point as one flat row, with these kinds of its autocorrelation `times`.
pub(super) fn flat(point: &Point, times: &[(&str, Observable)]) -> Map<String, Value> {
    let Point {
        size,
        temperature,
        beta,
        algorithm,
        seed,
        sweeps,
        burn_in,
        converged,
        ess_per_second,
        ..
    } = point;
    let labels = json!({"size": size, "temperature": temperature, "beta": beta, "algorithm": algorithm, "converged": converged});
    let mut row = labels.as_object().cloned().unwrap_or_default();
    let mut add = |name: String, value: Measured| {
        row.extend([(name.clone(), json!(value.mean)), (name + "_error", json!(value.error))])
    };
    for (kind, observable) in times {
        add(
            format!("tau_{kind}_{observable}"),
            point.times.get(observable).copied().unwrap_or_default(),
        );
    }
    point
        .observables
        .iter()
        .for_each(|(observable, &estimate)| add(observable.to_string(), estimate.into()));
    row.extend(
        [("sweeps", sweeps), ("burn_in", burn_in), ("seed", seed)]
            .map(|(name, value)| (name.into(), json!(value))),
    );
    row.extend((!times.is_empty()).then(|| ("ess_per_second".into(), json!(ess_per_second))));
    row
}

/// The side by which a correlation length is divided, where `model` has the given `size`.
pub(super) fn side_of(model: &Model, size: usize) -> f64 {
    (size * model.longest_side()) as f64 / size_of(model) as f64
}

/// What `point` has of an observable. A correlation length is divided by the side along which it is
/// measured, which for the overlap is the first.
pub(super) fn scaled(model: &Model, point: &Point, observable: Observable) -> Measured {
    let found: Measured = point.observables.get(&observable).copied().unwrap_or_default().into();
    found.times(match observable {
        Observable::CorrelationLength => 1.0 / side_of(model, point.size),
        Observable::OverlapCorrelationLength => 1.0 / point.size as f64,
        _ => 1.0,
    })
}
