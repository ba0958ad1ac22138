//! Fits of y ∝ x^p to independent values with errors.

use serde::{Deserialize, Serialize};

use super::{Measured, fit_line, widening};

/// A straight line through points on logarithmic axes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PowerLaw {
    /// p. If χ² is far too large, its error is widened by √(χ² per degree of freedom).
    pub exponent: Measured,
    /// y at x = 1.
    pub amplitude: Option<f64>,
    /// Much more than 1 means that no single power fits. `None` for two points.
    pub chi2_per_dof: Option<f64>,
    /// The slope between each point and the next.
    pub local_slopes: Vec<Measured>,
}

/// Fits points `(x, y, error of y)`, which must be positive and in order of x.
///
/// ```
/// let fit = isinglass::fit_power_law(&[(8.0, 64.0, 1.0), (16.0, 256.0, 4.0), (32.0, 1024.0, 16.0)]);
/// assert!((fit.exponent.mean.unwrap() - 2.0).abs() < 1e-12);
/// ```
pub fn fit_power_law(points: &[(f64, f64, f64)]) -> PowerLaw {
    let logs: Vec<_> =
        points.iter().map(|&(x, y, error)| (x.ln(), y.ln(), (y / error).powi(2))).collect();
    let Some(line) = fit_line(&logs) else { return PowerLaw::default() };
    let chi2: f64 = logs
        .iter()
        .map(|&(x, y, weight)| weight * (y - line.intercept - line.slope * x).powi(2))
        .sum();
    let freedom = logs.len() as f64 - 2.0;
    let local = logs
        .windows(2)
        .filter_map(fit_line)
        .map(|line| Measured::new(line.slope, line.slope_variance.sqrt()));
    PowerLaw {
        exponent: Measured::new(line.slope, line.slope_variance.sqrt() * widening(chi2, freedom)),
        amplitude: Some(line.intercept.exp()),
        chi2_per_dof: (freedom > 0.0).then(|| chi2 / freedom),
        local_slopes: local.collect(),
    }
}
