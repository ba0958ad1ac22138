//! The limit of estimates that drift with the size or the time at which they are taken.
//!
//! Each estimate is modelled as the limit, plus noise, plus corrections to scaling of known forms.
//! The amplitude of each correction is unknown, so it gets a prior of mean 0 whose standard
//! deviation is the correction's *usual size*. Generalised least squares then removes a correction
//! as far as the data are precise enough to fix its amplitude. What remains of the corrections is
//! the systematic error.

use faer::Mat;
use faer::linalg::solvers::Solve;
use serde::Serialize;

use super::{Measured, jackknife_error, widening};

/// A critical point or an exponent. What cannot be known is `None`, never NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Extrapolated {
    /// The value in the limit. Where `error` is `None`, it is only the effective value.
    pub mean: Option<f64>,
    /// The total error: the statistical and the systematic error, added in quadrature.
    pub error: Option<f64>,
    /// The part from the noise of the simulation.
    pub statistical_error: Option<f64>,
    /// The part from corrections to scaling.
    pub systematic_error: Option<f64>,
    /// The value at the sizes or times that were run, with no allowance for corrections.
    pub effective: Option<f64>,
}

impl From<Extrapolated> for Measured {
    fn from(Extrapolated { mean, error, .. }: Extrapolated) -> Self {
        Self { mean, error }
    }
}

impl Extrapolated {
    /// Extrapolates `values` with a known `covariance`. `corrections[i]` has the usual size of each
    /// correction to `values[i]`.
    pub(crate) fn new<const N: usize>(
        values: &[f64],
        covariance: impl Fn(usize, usize) -> f64,
        corrections: &[[f64; N]],
        effective: Measured,
    ) -> Self {
        let count = values.len();
        Self::combined(values, &covariance, corrections, effective, |weights| {
            let pairs = (0..count).flat_map(|i| (0..count).map(move |j| (i, j)));
            pairs.map(|(i, j)| weights[i] * covariance(i, j) * weights[j]).sum::<f64>().sqrt()
        })
    }

    /// Extrapolates with jackknife errors. `estimate(i, skipped)` is value i, computed without the
    /// group `skipped` if that is given.
    pub(crate) fn jackknife<const N: usize>(
        groups: usize,
        estimate: impl Fn(usize, Option<usize>) -> Option<f64>,
        corrections: &[[f64; N]],
        effective: Measured,
    ) -> Self {
        let all = |skipped| -> Vec<f64> {
            (0..corrections.len()).map(|i| estimate(i, skipped).unwrap_or(f64::NAN)).collect()
        };
        let samples: Vec<_> = (0..groups).map(|group| all(Some(group))).collect();
        // There are too few groups to estimate a covariance matrix, so the weights use only the
        // variances. The error still includes the correlations, since it is a jackknife of the
        // weighted sum.
        let variance = |i: usize, j: usize| {
            f64::from(i == j) * jackknife_error(samples.iter().map(|sample| sample[i])).powi(2)
        };
        let effective = Measured { error: effective.error.filter(|_| groups > 1), ..effective };
        Self::combined(&all(None), variance, corrections, effective, |weights| {
            jackknife_error(samples.iter().map(|sample| dot(weights, sample)))
        })
    }

    /// An error from the scatter of a few `groups` is itself uncertain, so deviations follow Student's
    /// law. This widens the statistical error to that law's standard deviation.
    pub(crate) fn widened_for(self, groups: usize) -> Self {
        let Some(statistical) = self.statistical_error else { return self };
        let added = statistical * (2.0 / (groups.max(4) - 3) as f64).sqrt();
        let error = self.error.map(|error| error.hypot(added));
        Self { error, statistical_error: Some(statistical.hypot(added)), ..self }
    }

    /// A value that is not extrapolated, and so has no total error.
    pub(crate) fn only_effective(effective: Option<f64>) -> Self {
        Self { mean: effective, effective, ..Self::default() }
    }

    /// Adds a systematic error that the estimates cannot show, as it is the same in all of them.
    pub(crate) fn with_systematic(self, added: f64) -> Self {
        let widen = |error: Option<f64>| error.map(|error| error.hypot(added));
        Self { error: widen(self.error), systematic_error: widen(self.systematic_error), ..self }
    }

    fn combined<const N: usize>(
        values: &[f64],
        covariance: impl Fn(usize, usize) -> f64,
        corrections: &[[f64; N]],
        effective: Measured,
        noise: impl Fn(&[f64]) -> f64,
    ) -> Self {
        let Measured { mean, error: statistical_error } = effective;
        let only_effective = Self { statistical_error, ..Self::only_effective(mean) };
        // A single estimate shows no drift, so the assumed sizes of the corrections could not be
        // checked against the data.
        let count = values.len();
        if count < 2 || statistical_error.is_none() {
            return only_effective;
        }
        let total = Mat::from_fn(count, count, |i, j| {
            covariance(i, j) + dot(&corrections[i], &corrections[j])
        });
        let factors = total.partial_piv_lu();
        let solve = |right: &[f64]| -> Vec<f64> {
            factors.solve(Mat::from_fn(count, 1, |i, _| right[i])).col(0).iter().copied().collect()
        };
        let weights = solve(&vec![1.0; count]);
        let weights: Vec<f64> = weights.iter().map(|w| w / weights.iter().sum::<f64>()).collect();
        let limit = dot(&weights, values);
        let residuals: Vec<f64> = values.iter().map(|value| value - limit).collect();
        let left = |kind: usize| weights.iter().zip(corrections).map(|(w, c)| w * c[kind]).sum();
        let (statistical, systematic) = (noise(&weights), (0..N).map(left).fold(0.0, f64::hypot));
        // If the values drift more than the assumed corrections allow, χ² is large and the error is
        // widened.
        let error = statistical.hypot(systematic)
            * widening(dot(&residuals, &solve(&residuals)), count as f64 - 1.0);
        if !(limit + error).is_finite() {
            return only_effective;
        }
        Self {
            mean: Some(limit),
            error: Some(error),
            statistical_error: Some(statistical),
            systematic_error: Some((error * error - statistical * statistical).max(0.0).sqrt()),
            effective: mean,
        }
    }

    /// The reciprocal 1 / x, with its errors propagated to first order.
    pub(crate) fn inverse(self) -> Self {
        let scaled = |error: Option<f64>| Some(error? / self.mean?.powi(2));
        Self {
            mean: self.mean.map(f64::recip),
            error: scaled(self.error),
            statistical_error: scaled(self.statistical_error),
            systematic_error: scaled(self.systematic_error),
            effective: self.effective.map(f64::recip),
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(noise: f64) -> Extrapolated {
        let corrections = [8.0, 16.0, 32.0].map(|size: f64| [1.0 / size]);
        let values = corrections.map(|[correction]| 2.0 + 0.8 * correction);
        let covariance = |i, j| f64::from(i == j) * noise * noise;
        Extrapolated::new(&values, covariance, &corrections, Measured::new(values[2], noise))
    }

    #[test]
    fn precise_values_are_extrapolated() {
        let found = limit(1e-5);
        assert!((found.mean.unwrap() - 2.0).abs() < 1e-6 && found.error.unwrap() < 2e-5);
    }

    #[test]
    fn noisy_values_keep_their_correction_as_a_systematic_error() {
        let found = limit(10.0);
        let correction = (1.0 / 8.0 + 1.0 / 16.0 + 1.0 / 32.0) / 3.0;
        assert!((found.mean.unwrap() - 2.0 - 0.8 * correction).abs() < 1e-4);
        assert!((found.systematic_error.unwrap() - correction).abs() < 1e-4);
        assert!((found.statistical_error.unwrap() - 10.0 / 3f64.sqrt()).abs() < 1e-4);
    }
}
