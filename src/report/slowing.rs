//! The figures of a study of critical slowing down.

use std::borrow::Cow;

use super::extrapolated;
use super::figure::{Figure, Panel, Series};
use super::labels::size_label;
use super::notation::temperature_text;
use crate::measure::Observable;
use crate::stats::Measured;
use crate::study::{Fit, Outcome, Point, StudySummary};

const SIZE: &str = "size L (sites)";

/// The label of an observable's time. For a signed order parameter that is τ_int in an average over samples, and
/// otherwise τ_exp.
pub(super) fn time_name(observable: Observable, is_exponential: bool) -> &'static str {
    match observable {
        Observable::Energy => "τ_int of e",
        Observable::Magnetization | Observable::StaggeredMagnetization => {
            if is_exponential {
                "τ_exp of m"
            } else {
                "τ_int of m"
            }
        }
        Observable::OverlapSquared => "τ_int of q²",
        _ => "τ_int of |m|",
    }
}

/// One autocorrelation time against L, with its fits.
pub(super) fn times(
    all: &[Point],
    fits: &[Fit],
    observable: Observable,
    is_exponential: bool,
) -> Panel {
    let time = |point: &Point| Some((point.size as f64, *point.times.get(&observable)?));
    let mut series = Vec::new();
    for (index, points) in all.chunk_by(|a, b| a.algorithm == b.algorithm).enumerate() {
        let fit = fits
            .iter()
            .find(|fit| (fit.algorithm, fit.observable) == (points[0].algorithm, observable));
        let line = fit.and_then(|fit| {
            fit.amplitude
                .zip(fit.z.effective)
                .map(|(a, z)| fit.sizes.iter().map(move |&l| (l as f64, a * (l as f64).powf(z))))
        });
        let z = fit
            .filter(|fit| fit.z.mean.is_some())
            .map_or(String::new(), |fit| format!(", z = {}", extrapolated(fit.z)));
        series.push(Series::line(line.into_iter().flatten()).colour(index));
        let converged = points.iter().filter(|point| point.converged).filter_map(time);
        series.push(
            Series::points(converged).colour(index).label(format!("{}{z}", points[0].algorithm)),
        );
    }
    series.push(
        Series::crosses(all.iter().filter(|point| !point.converged).filter_map(time))
            .label("not converged"),
    );
    Panel::new(SIZE, format!("{} (sweeps)", time_name(observable, is_exponential)), series)
        .log_x()
        .log_y()
        .ticks_at_data()
}

pub(super) fn figures(summary: &StudySummary, outcomes: &[Cow<Outcome>]) -> Vec<Figure> {
    let temperature = summary.points.first().and_then(|point| point.temperature);
    let title = format!("{}, T = {}", summary.title(), temperature_text(temperature, 7));
    let by_algorithm = || summary.points.chunk_by(|a, b| a.algorithm == b.algorithm).enumerate();
    let times = |observable| times(&summary.points, &summary.fits, observable, true);
    let kinds = [
        Observable::abs_order(&summary.model),
        Observable::Energy,
        Observable::Magnetization,
        Observable::StaggeredMagnetization,
    ];
    let decays = outcomes.chunk_by(|a, b| a.point.algorithm == b.point.algorithm).map(|outcomes| {
        let curve = |(index, outcome): (usize, &Cow<Outcome>)| {
            let tau = outcome.point.times.get(&kinds[0]).and_then(|tau| tau.mean).unwrap_or(1.0);
            let points = outcome
                .autocorrelation
                .iter()
                .take_while(|point| point.1 > 0.01)
                .map(|&(lag, rho)| (lag / tau, rho));
            Series::line(points).colour(index).label(size_label(&summary.model, outcome.point.size))
        };
        Panel::new(
            "lag t / τ_int",
            format!("ρ(t) of |m|, {}", outcomes[0].point.algorithm),
            outcomes.iter().enumerate().map(curve),
        )
        .log_y()
    });
    let cost = by_algorithm().flat_map(|(index, points)| {
        let rates =
            points.iter().filter_map(|point| Some((point.size as f64, point.ess_per_second?)));
        let marks =
            Series::points(rates.clone().map(|(size, rate)| (size, Measured::new(rate, f64::NAN))));
        [
            Series::line(rates).colour(index),
            marks.colour(index).label(points[0].algorithm.to_string()),
        ]
    });
    vec![
        Figure::new("tau", &title, kinds.map(times)),
        Figure::new("autocorrelation", &title, decays),
        Figure::new(
            "cost",
            &title,
            [Panel::new(SIZE, "effective samples a second and thread", cost)
                .log_x()
                .log_y()
                .ticks_at_data()],
        ),
    ]
}
