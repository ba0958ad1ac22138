//! What a figure shows, apart from how it is drawn.

use crate::stats::Measured;

/// More points than a figure has pixels only make its file large.
const MAX_POINTS: usize = 1500;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stroke {
    Line,
    Dashed,
    Points,
    Crosses,
}

/// Points or a curve in a [`Panel`].
#[derive(Clone)]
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
        Self {
            stroke: Stroke::Points,
            points,
            label: None,
            colour: None,
            thin: false,
            names: Vec::new(),
        }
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

/// One pair of axes.
pub(crate) struct Panel {
    pub(super) labels: [String; 2],
    pub(super) log: [bool; 2],
    pub(super) series: Vec<Series>,
    /// Set for a map, whose axes have one scale.
    pub(super) caption: Option<String>,
}

impl Panel {
    pub(crate) fn new(
        x: impl Into<String>,
        y: impl Into<String>,
        series: impl IntoIterator<Item = Series>,
    ) -> Self {
        Self {
            labels: [x.into(), y.into()],
            log: [false; 2],
            series: series.into_iter().collect(),
            caption: None,
        }
    }

    pub(crate) fn map(self, caption: String) -> Self {
        Self { caption: Some(caption), ..self }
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
        }
        self.series.retain(|series| !series.points.is_empty());
        (!self.series.is_empty()).then_some(self)
    }
}

/// Panels under one title.
pub(crate) struct Figure {
    pub name: &'static str,
    pub(super) title: String,
    pub(super) panels: Vec<Panel>,
}

impl Figure {
    pub(crate) fn new(
        name: &'static str,
        title: impl ToString,
        panels: impl IntoIterator<Item = Panel>,
    ) -> Self {
        Self {
            name,
            title: title.to_string(),
            panels: panels.into_iter().filter_map(Panel::tidy).collect(),
        }
    }
}
