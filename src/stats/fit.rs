//! Values with errors, and straight lines through them.

use serde::{Deserialize, Serialize};

use super::{Moments, jackknife_error};

/// A value with one standard error. What could not be found is `None`, never NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    /// The value.
    pub mean: Option<f64>,
    /// Its standard error.
    pub error: Option<f64>,
}

impl Measured {
    pub(crate) fn new(mean: f64, error: f64) -> Self {
        let mean = mean.is_finite().then_some(mean);
        Self { mean, error: mean.and(error.is_finite().then_some(error)) }
    }

    /// The value and its error, each multiplied by a positive `factor`.
    pub(crate) fn times(self, factor: f64) -> Self {
        let [mean, error] = [self.mean, self.error].map(|own| own.map(|own| own * factor));
        Self { mean, error }
    }

    /// The mean of independent values.
    pub(crate) fn average(values: impl IntoIterator<Item = f64>) -> Self {
        match Moments::of(&values.into_iter().collect::<Vec<_>>()) {
            Moments { count: 0.0, .. } => Self::default(),
            moments => Self::new(moments.mean, (moments.sample_variance() / moments.count).sqrt()),
        }
    }

    /// `estimate(None)`, with the error from each `estimate(Some(group))` that leaves a group out.
    pub(crate) fn jackknife(
        groups: usize,
        estimate: impl Fn(Option<usize>) -> Option<f64>,
    ) -> Self {
        let samples: Option<Vec<f64>> = (0..groups).map(|group| estimate(Some(group))).collect();
        let error = samples.filter(|_| groups > 1).map_or(f64::NAN, jackknife_error);
        Self::new(estimate(None).unwrap_or(f64::NAN), error)
    }
}

/// The factor by which a poor fit widens an error. It is √(χ² per degree of freedom) if χ² is more
/// than three standard deviations above its expected value, and otherwise 1.
pub(crate) fn widening(chi2: f64, freedom: f64) -> f64 {
    let far = freedom > 0.0 && chi2 > freedom + 3.0 * (2.0 * freedom).sqrt();
    if far { (chi2 / freedom).sqrt() } else { 1.0 }
}

/// y = intercept + slope · x.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    pub intercept: f64,
    pub slope: f64,
    /// The variance of the slope, provided that the weights were inverse variances.
    pub slope_variance: f64,
}

impl Line {
    /// Its point at `x`.
    pub(crate) fn at(self, x: f64) -> (f64, f64) {
        (x, self.intercept + self.slope * x)
    }
}

/// Least squares through points (x, y, weight). `None` unless they fix a line.
pub(crate) fn fit_line(points: &[(f64, f64, f64)]) -> Option<Line> {
    let sum = |term: &dyn Fn(f64, f64) -> f64| {
        points.iter().map(|&(x, y, weight)| weight * term(x, y)).sum::<f64>()
    };
    let weight = sum(&|_, _| 1.0);
    let (x_mean, y_mean) = (sum(&|x, _| x) / weight, sum(&|_, y| y) / weight);
    let spread = sum(&|x, _| (x - x_mean).powi(2));
    let slope = sum(&|x, y| (x - x_mean) * (y - y_mean)) / spread;
    (points.len() > 1 && slope.is_finite()).then_some(Line {
        intercept: y_mean - slope * x_mean,
        slope,
        slope_variance: 1.0 / spread,
    })
}
