//! The figures of an average over samples.

use super::figure::{Figure, Panel, Series};
use super::labels::{ENERGY, size_label};
use super::notation::temperature_text;
use super::points::{known_beta, scaled};
use super::scan::{CROSSING, LABELS, NAMES, drawn, framed};
use super::slowing::times;
use super::thermometer::{TEMPERATURE, Thermometer};
use crate::measure::Observable;
use crate::model::OrderParameter;
use crate::stats::Measured;
use crate::study::{AverageSummary, Point, Question};

/// The names of all that can be drawn.
pub(super) const FIGURES: &[&str] = &[
    "energy",
    "magnetization",
    "specific_heat",
    "susceptibility",
    "binder",
    "overlap",
    "correlation_length",
    "distribution",
    "order_distribution",
    "distribution_collapse",
    "tempering",
    "tau",
];
/// The most curves of P(q) in one panel.
const CURVES: usize = 5;

fn against_temperature(summary: &AverageSummary, observable: Observable, label: &str) -> Panel {
    let (model, axis) = (&summary.model, Thermometer::new(&summary.points));
    let place = |point: &Point| Some((axis.of(point)?, scaled(model, point, observable)));
    let mut series = Vec::new();
    for (index, points) in summary.points.chunk_by(|a, b| a.size == b.size).enumerate() {
        let converged = || points.iter().filter(|point| point.converged).filter_map(place);
        series.push(
            Series::line(converged().filter_map(|(x, y)| Some((x, y.mean?)))).thin().colour(index),
        );
        series.push(
            Series::points(converged())
                .colour(index)
                .label(size_label(&summary.model, points[0].size)),
        );
    }
    let marked = summary.points.iter().filter(|point| !point.converged).filter_map(place);
    series.push(Series::crosses(marked).label("not converged"));
    let panel = framed(axis.panel(label, series), observable);
    let of_overlap = [Observable::OverlapBinder, Observable::OverlapCorrelationLength];
    let critical =
        summary.transition.as_ref().map(|own| [own.critical_temperature, own.critical_beta]);
    let crosses =
        [CROSSING.map(|own| drawn(model)[own]), of_overlap].as_flattened().contains(&observable);
    if crosses {
        axis.mark(panel, known_beta(model, &summary.settings.dynamics), critical)
    } else {
        panel
    }
}

/// P(q) at the points with these numbers.
fn distributions(
    summary: &AverageSummary,
    chosen: &[usize],
    name: impl Fn(&Point) -> String,
    of: String,
) -> Panel {
    let curve = |(colour, &index): (usize, &usize)| {
        let (point, bins): (_, &[(f64, Measured)]) =
            (&summary.points[index], &summary.overlaps[index]);
        let label = name(point) + if point.converged { "" } else { ", not converged" };
        let line = Series::line(bins.iter().filter_map(|&(q, density)| Some((q, density.mean?))));
        [
            line.colour(colour).label(label),
            Series::points(bins.iter().copied()).thin().colour(colour),
        ]
    };
    Panel::new("overlap q", format!("P(q){of}"), chosen.iter().enumerate().flat_map(curve))
}

/// The largest size at several temperatures, and all sizes at the coldest.
fn distribution(summary: &AverageSummary) -> Vec<Panel> {
    let (points, text) = (&summary.points, |point: &Point| {
        format!("T = {}", temperature_text(point.temperature, 4))
    });
    let (coldest, largest) = (&points[0], &points[points.len() - 1]);
    let those = |is_chosen: &dyn Fn(&Point) -> bool| {
        let all = Vec::from_iter((0..points.len()).filter(|&index| is_chosen(&points[index])));
        Vec::from_iter(all.iter().copied().step_by(all.len().div_ceil(CURVES)))
    };
    let temperatures =
        those(&|point| (point.size, point.algorithm) == (largest.size, largest.algorithm));
    let sizes = those(&|point| (point.beta, point.algorithm) == (coldest.beta, coldest.algorithm));
    let by_size = distributions(
        summary,
        &sizes,
        |point| size_label(&summary.model, point.size),
        format!(" at {}", text(coldest)),
    );
    let by_temperature = distributions(
        summary,
        &temperatures,
        text,
        format!(" at {}", size_label(&summary.model, largest.size)),
    );
    [(temperatures.len() > 1 || sizes.len() == 1, by_temperature), (sizes.len() > 1, by_size)]
        .into_iter()
        .filter(|own| own.0)
        .map(|own| own.1)
        .collect()
}

pub(super) fn figures(summary: &AverageSummary) -> Vec<Figure> {
    let figure = |name, panels: Vec<Panel>| Figure::new(name, summary.title(), panels);
    let curves = |name, all: &[(Observable, &str)]| {
        figure(
            name,
            all.iter()
                .map(|&(observable, label)| against_temperature(summary, observable, label))
                .collect(),
        )
    };
    let ladders = summary.sizes.iter().enumerate().filter_map(|(index, own)| {
        Some(
            own.tempering
                .as_ref()?
                .rates()
                .colour(index)
                .label(size_label(&summary.model, own.size)),
        )
    });
    let mut figures = vec![
        figure("distribution", distribution(summary)),
        figure("tempering", vec![Panel::new(TEMPERATURE, "exchange rate", ladders)]),
    ];
    let own = match (summary.command, summary.model.order_parameter()) {
        (Question::Run, _) => Vec::new(),
        (Question::Slowing, _) => {
            let timed = summary.points[0].times.keys().rev();
            vec![figure(
                "tau",
                timed
                    .map(|&observable| times(&summary.points, &summary.fits, observable, false))
                    .collect(),
            )]
        }
        (Question::Scan, OrderParameter::Overlap) => vec![
            curves("correlation_length", &[(Observable::OverlapCorrelationLength, LABELS[5])]),
            curves("binder", &[(Observable::OverlapBinder, "Binder cumulant of q")]),
            curves(
                "overlap",
                &[
                    (Observable::OverlapSquared, "squared overlap q²"),
                    (Observable::LinkOverlap, "link overlap"),
                ],
            ),
            curves("energy", &[(Observable::Energy, ENERGY)]),
            curves("specific_heat", &[(Observable::SpecificHeat, LABELS[2])]),
        ],
        (Question::Scan, _) => {
            let all = drawn(&summary.model).into_iter().zip(LABELS).zip(NAMES);
            all.map(|(own, name)| curves(name, &[own])).collect()
        }
    };
    figures.splice(..0, own);
    let (title, is_overlap) =
        (summary.title(), summary.model.order_parameter() == OrderParameter::Overlap);
    let (model, labelled) = (summary.spatial_model(), summary.labelled());
    let critical = summary.transition.as_ref().and_then(|own| own.critical_temperature.mean);
    let mut spatial = match summary.command {
        Question::Run => vec![super::distributions::figure(&model, &title, &labelled)],
        Question::Scan => super::distributions::figures(&model, &title, critical, &labelled),
        Question::Slowing => Vec::new(),
    };
    // P(q) has the plain name here, and the m of a glass has no collapse.
    spatial.iter_mut().take(1).for_each(|own| own.name = "order_distribution".into());
    figures.extend(spatial.into_iter().take(if is_overlap { 1 } else { 2 }));
    figures.extend(
        summary
            .settings
            .free_energy
            .then(|| super::free_energy::figure(&summary.model, title.clone(), &summary.points)),
    );
    let of = if is_overlap { " of the overlap" } else { "" };
    figures.extend(super::correlations::figures(&summary.correlations, &title, of));
    figures
}
