//! The figures of a quench.

use super::figure::{Figure, Panel, Series};
use super::labels::{ENERGY, TIME, has_free_order, order_label};
use super::{ageing, measured, number, spectrum};
use crate::stats::Measured;
use crate::study::{Exponent, Quench, QuenchSummary, Row};

/// Times at which C(r) is drawn.
const CURVES: usize = 6;
/// A series with more rows is drawn as a line.
const MAX_MARKERS: usize = 150;

pub(super) struct Figures<'a> {
    pub quench: &'a Quench,
    pub summary: &'a QuenchSummary,
}

impl Figures<'_> {
    pub(super) fn all(&self) -> Vec<Figure> {
        let figure = |name, panels: Vec<Panel>| Figure::new(name, &self.summary.parameters, panels);
        let size = self.series(|row| row.domain_size).label("measured");
        let growth = Panel::new(
            TIME,
            "domain size ℓ (sites)",
            [size, fit(&self.summary.growth_exponent, "n")],
        );
        let [correlation, collapse] = self.correlations();
        // An ordered state that relaxes has no domains.
        let of_domains = |panel| if self.summary.z.is_some() { Vec::new() } else { vec![panel] };
        vec![
            figure("trace", self.trace()),
            figure("growth", of_domains(growth.log_x().log_y())),
            figure("correlation", vec![correlation]),
            figure("collapse", of_domains(collapse)),
            figure("structure_factor", self.spectra()),
            figure("relaxation", self.relaxation().into_iter().collect()),
            figure("ageing", ageing::panels(self.quench.ageing())),
            figure("persistence", self.persistence().into_iter().collect()),
            figure("hysteresis", self.hysteresis().into_iter().collect()),
            figure("first_passage", self.first_passage().into_iter().collect()),
        ]
    }

    fn series(&self, quantity: impl Fn(&Row) -> Measured) -> Series {
        let points = self.quench.series().iter().map(|row| (row.sweep as f64, quantity(row)));
        let means: Vec<_> = points.clone().filter_map(|(t, y)| Some((t, y.mean?))).collect();
        if means.len() > MAX_MARKERS { Series::trace(&means) } else { Series::points(points) }
            .colour(0)
    }

    fn trace(&self) -> Vec<Panel> {
        let settings = self.quench.settings();
        let linear = settings.measure_every.is_some() || settings.setup.protocol.settles_at() > 0;
        let panels = [
            Panel::new(TIME, ENERGY, [self.series(|row| row.energy)]),
            Panel::new(
                TIME,
                order_label(&settings.setup.model),
                [self.series(|row| row.order_parameter)],
            ),
        ];
        let count = 1 + usize::from(has_free_order(&settings.setup.model, settings.setup.dynamics));
        panels
            .into_iter()
            .take(count)
            .map(|panel| if linear { panel } else { panel.log_x() })
            .collect()
    }

    /// ℓ at `sweep`, if it was measured then.
    fn domain_size(&self, sweep: u64) -> Option<f64> {
        let rows = self.quench.series();
        rows[rows.binary_search_by_key(&sweep, |row| row.sweep).ok()?].domain_size.mean
    }

    /// Some of the `curves`, whose times are spread evenly over ln t.
    fn spread_out<T>(&self, mut curves: Vec<T>, time: impl Fn(&T) -> u64) -> Vec<T> {
        let last = self.summary.last.sweep as f64;
        curves.retain(|curve| time(curve) > 0);
        // Counted back from the end, so that the last time is always shown.
        curves.reverse();
        curves.dedup_by_key(|curve| {
            ((last / time(curve) as f64).ln() / last.ln().max(1.0) * (CURVES + 2) as f64 + 0.02)
                as usize
        });
        curves.truncate(CURVES);
        curves.reverse();
        curves
    }

    fn spectra(&self) -> Vec<Panel> {
        let shown = self.spread_out(self.quench.spectra().iter().collect(), |own| own.sweep);
        let shown = Vec::from_iter(shown.into_iter().map(|own| (own, self.domain_size(own.sweep))));
        let lattice = self.summary.parameters.model.lattice();
        spectrum::panels(&shown, lattice.map_or(1, |lattice| lattice.dimension()))
    }

    /// C against r, and against r / ℓ.
    fn correlations(&self) -> [Panel; 2] {
        let size = |sweep| self.domain_size(sweep);
        let curves = self.quench.correlations().filter(|curve| curve.1.len() > 1).collect();
        let curves = self.spread_out(curves, |curve| curve.0);
        let reach = 4.0
            * curves.iter().map(|curve| size(curve.0).unwrap_or(f64::INFINITY)).fold(2.0, f64::max);
        let (mut plain, mut scaled) = (Vec::new(), Vec::new());
        for (index, (sweep, curve)) in curves.iter().enumerate() {
            let styled = |series: Series| series.colour(index).label(format!("t = {sweep}"));
            let points = curve.iter().map(|&(r, c)| (r as f64, c));
            plain.push(styled(Series::line(points.clone().filter(|point| point.0 <= reach))));
            if let Some(size) = size(*sweep) {
                let points = points.map(|(r, c)| (r / size, Measured::new(c, f64::NAN)));
                scaled.push(styled(Series::points(points.filter(|point| point.0 <= 4.0))));
            }
        }
        let label = "correlation C(r, t)";
        [
            Panel::new("distance r (sites)", label, plain),
            Panel::new("scaled distance r / ℓ(t)", label, scaled),
        ]
    }

    fn relaxation(&self) -> Option<Panel> {
        let z = self.summary.z.as_ref()?;
        let sign = self.quench.series()[0].order_parameter.mean?.signum();
        let order = self.series(|row| Measured {
            mean: row.order_parameter.mean.map(|m| sign * m),
            ..row.order_parameter
        });
        let label = order_label(&self.summary.parameters.model);
        Some(Panel::new(TIME, label, [order.label("measured"), fit(z, "z")]).log_x().log_y())
    }

    fn persistence(&self) -> Option<Panel> {
        let exponent = self.summary.persistence_exponent.as_ref()?;
        let series = [self.series(|row| row.persistence).label("measured"), fit(exponent, "θ")];
        Some(Panel::new(TIME, "persistence P", series).log_x().log_y())
    }

    fn hysteresis(&self) -> Option<Panel> {
        let (schedule, area) =
            (self.summary.parameters.field_schedule.as_ref()?, self.summary.loop_area?);
        // Later cycles repeat the first ones, and thinning them all would cut the corners.
        let rows = self.quench.series().iter().take_while(|row| row.sweep <= 4 * schedule.period());
        let points = rows.filter_map(|row| Some((schedule.at(row.sweep), row.magnetization.mean?)));
        let mut series = Series::line(points).colour(0);
        if area.mean.is_some() {
            series = series.label(format!("area {}", measured(area)));
        }
        Some(Panel::new("field h", "magnetisation m", [series]))
    }

    fn first_passage(&self) -> Option<Panel> {
        let passage = self.summary.first_passage.as_ref()?;
        let mut times: Vec<u64> = passage.times.iter().flatten().copied().collect();
        times.sort_unstable();
        let left = |passed: usize| 1.0 - passed as f64 / passage.times.len() as f64;
        let steps = times
            .iter()
            .enumerate()
            .flat_map(|(i, &t)| [(t as f64, left(i)), (t as f64, left(i + 1))]);
        let end = (self.summary.effort.sweeps as f64, left(times.len()));
        let points: Vec<_> = [(0.0, 1.0)].into_iter().chain(steps).chain([end]).collect();
        let label = format!("share of chains yet to reach m = {}", passage.magnetization);
        Some(Panel::new(TIME, label, [Series::trace(&points).colour(0)]))
    }
}

/// The straight line, and the limit that its slope approaches.
fn fit(exponent: &Exponent, name: &str) -> Series {
    let effective = number(exponent.value.effective.unwrap_or(f64::NAN), 3);
    let limit =
        exponent.value.error.map(|_| format!(", limit {}", measured(exponent.value.into())));
    Series::line(exponent.curve.iter().copied())
        .colour(1)
        .label(format!("effective {name} = {effective}{}", limit.unwrap_or_default()))
}
