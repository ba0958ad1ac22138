//! What a figure shows, apart from how it is drawn.

use serde::{Deserialize, Serialize};

use crate::stats::Measured;

/// More points than a figure has pixels only make its file large.
const MAX_POINTS: usize = 1500;

/// In the order in which they are drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stroke {
    Bars,
    Line,
    Dashed,
    /// A vertical line at each x.
    Mark,
    Points,
    Crosses,
}

/// Points or a curve in a [`Panel`].
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Series {
    pub(super) stroke: Stroke,
    /// x, y and the error of y.
    pub(super) points: Vec<(f64, f64, f64)>,
    pub(super) label: Option<String>,
    /// A place in the palette, or black.
    pub(super) colour: Option<usize>,
    pub(super) thin: bool,
    /// Written beside the points.
    pub(super) names: Vec<String>,
}

impl Series {
    pub(crate) fn line(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().map(|(x, y)| (x, y, 0.0)).collect();
        Self {
            stroke: Stroke::Line,
            points,
            label: None,
            colour: None,
            thin: false,
            names: Vec::new(),
        }
    }

    /// A thin line through at most [`MAX_POINTS`] evenly chosen points.
    pub(crate) fn trace(points: &[(f64, f64)]) -> Self {
        let chosen =
            points.iter().step_by(points.len().div_ceil(MAX_POINTS).max(1)).chain(points.last());
        Self::line(chosen.copied()).thin()
    }

    pub(crate) fn dashed(points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { stroke: Stroke::Dashed, ..Self::line(points) }
    }

    /// A dashed horizontal line from x = 0 to the end of `others`.
    pub(crate) fn level(y: f64, others: &[Self]) -> Self {
        let end =
            others.iter().flat_map(|other| &other.points).map(|point| point.0).fold(1.0, f64::max);
        Self::dashed([(0.0, y), (end, y)])
    }

    /// With error bars where there are errors.
    pub(crate) fn points(points: impl IntoIterator<Item = (f64, Measured)>) -> Self {
        let points = points
            .into_iter()
            .filter_map(|(x, y)| Some((x, y.mean?, y.error.unwrap_or(0.0))))
            .collect();
        Self { stroke: Stroke::Points, points, ..Self::line([]) }
    }

    /// From 0 up, at whole values of x.
    pub(crate) fn bars(points: impl IntoIterator<Item = (f64, Measured)>) -> Self {
        Self { stroke: Stroke::Bars, ..Self::points(points) }
    }

    /// A vertical line across the panel.
    pub(crate) fn mark(x: f64) -> Self {
        Self { stroke: Stroke::Mark, ..Self::line([(x, 1.0)]) }
    }

    /// For values that have not converged.
    pub(crate) fn crosses(points: impl IntoIterator<Item = (f64, Measured)>) -> Self {
        Self { stroke: Stroke::Crosses, ..Self::points(points) }
    }

    pub(crate) fn thin(self) -> Self {
        Self { thin: true, ..self }
    }

    pub(crate) fn named(self, names: impl IntoIterator<Item = String>) -> Self {
        Self { names: names.into_iter().collect(), ..self }
    }

    pub(crate) fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub(crate) fn colour(self, index: usize) -> Self {
        Self { colour: Some(index), ..self }
    }
}

/// One pair of axes. Its texts have the [markup](crate::report::markup) of symbols.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Panel {
    pub(super) labels: [String; 2],
    pub(super) log: [bool; 2],
    pub(super) series: Vec<Series>,
    /// A line above the frame.
    pub(super) heading: Option<String>,
    /// Whether both axes have one scale.
    pub(super) is_map: bool,
    /// The ticks of x with their labels, in place of round values.
    pub(super) ticks: Vec<(f64, String)>,
    /// A range of x that is shown again, enlarged.
    pub(super) inset: Option<[f64; 2]>,
}

impl Panel {
    pub(crate) fn new(
        x: impl Into<String>,
        y: impl Into<String>,
        series: impl IntoIterator<Item = Series>,
    ) -> Self {
        Self {
            labels: [x.into(), y.into()],
            series: series.into_iter().collect(),
            ..Self::default()
        }
    }

    pub(crate) fn heading(self, heading: String) -> Self {
        Self { heading: Some(heading), ..self }
    }

    pub(crate) fn map(self) -> Self {
        Self { is_map: true, ..self }
    }

    pub(crate) fn ticks(self, ticks: impl IntoIterator<Item = (f64, String)>) -> Self {
        Self { ticks: ticks.into_iter().collect(), ..self }
    }

    /// With ticks at the values of x that have data, such as the sizes that were run.
    pub(crate) fn ticks_at_data(self) -> Self {
        let mut values =
            Vec::from_iter(self.series.iter().flat_map(|own| &own.points).map(|own| own.0));
        values.sort_by(f64::total_cmp);
        values.dedup();
        self.ticks(values.into_iter().map(|value| (value, value.to_string())))
    }

    /// Marks `x`, and enlarges what lies within `reach` of it. Nothing changes if the data do not span it.
    pub(crate) fn marked(mut self, x: f64, label: String, reach: Option<f64>) -> Self {
        let values = || self.series.iter().flat_map(|own| &own.points).map(|own| own.0);
        if values().any(|own| own < x) && values().any(|own| own > x) {
            self.inset = reach.map(|reach| [x - reach, x + reach]);
            self.series.push(Series::mark(x).label(label));
        }
        self
    }

    /// The series that have labels, with those.
    #[cfg(feature = "figures")]
    pub(super) fn legend(&self) -> impl Iterator<Item = (&Series, &str)> {
        self.series.iter().filter_map(|own| Some((own, own.label.as_deref()?)))
    }

    /// The part between two values of x, where its curves are cut.
    #[cfg(feature = "figures")]
    pub(super) fn between(&self, [low, high]: [f64; 2]) -> Self {
        let cut = |series: &Series| {
            let is_curve = [Stroke::Line, Stroke::Dashed].contains(&series.stroke);
            let ends = series.points.windows(2).filter(|_| is_curve).flat_map(|pair| {
                let (from, to) = (pair[0], pair[1]);
                let crossed = [low, high].into_iter().filter(move |&x| (from.0 < x) != (to.0 < x));
                crossed.map(move |x| {
                    (x, from.1 + (to.1 - from.1) * (x - from.0) / (to.0 - from.0), 0.0)
                })
            });
            let inside = series.points.iter().copied().filter(|own| (low..=high).contains(&own.0));
            let mut points = Vec::from_iter(inside.chain(ends));
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            Series { points, ..series.clone() }
        };
        Self { series: self.series.iter().map(cut).collect(), log: self.log, ..Self::default() }
    }

    pub(crate) fn log_x(self) -> Self {
        Self { log: [true, self.log[1]], ..self }
    }

    pub(crate) fn log_y(self) -> Self {
        Self { log: [self.log[0], true], ..self }
    }

    /// Drops the points above `top`, unless no others are left.
    pub(crate) fn up_to(mut self, top: f64) -> Self {
        if self.series.iter().flat_map(|series| &series.points).any(|point| point.1 <= top) {
            self.series.iter_mut().for_each(|series| series.points.retain(|point| point.1 <= top));
        }
        self
    }

    /// Drops what the axes cannot show.
    fn tidy(mut self) -> Option<Self> {
        let shown = |value: f64, log: bool| value.is_finite() && (!log || value > 0.0);
        for series in &mut self.series {
            series.points.retain(|&(x, y, _)| shown(x, self.log[0]) && shown(y, self.log[1]));
            series.points.iter_mut().filter(|own| !own.2.is_finite()).for_each(|own| own.2 = 0.0);
        }
        self.series.retain(|series| !series.points.is_empty());
        (!self.series.is_empty()).then_some(self)
    }
}

/// Panels under one title, which has no markup.
#[derive(Serialize, Deserialize)]
pub(crate) struct Figure {
    pub name: String,
    pub(super) title: String,
    pub(super) panels: Vec<Panel>,
}

impl Figure {
    pub(crate) fn new(
        name: &str,
        title: impl ToString,
        panels: impl IntoIterator<Item = Panel>,
    ) -> Self {
        Self { name: name.into(), title: title.to_string(), panels: panels.into_iter().collect() }
            .tidy()
    }

    pub(super) fn tidy(self) -> Self {
        Self { panels: self.panels.into_iter().filter_map(Panel::tidy).collect(), ..self }
    }
}
