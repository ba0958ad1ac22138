//! How far many estimates are from the truth, in their own errors.

use isinglass::stats::Measured;

#[derive(Debug, Default)]
pub struct Tally {
    /// The trials, and those that gave errors.
    pub trials: usize,
    pub converged: usize,
    /// Of their estimates, those without an error.
    pub withheld: usize,
    /// The distance of each other estimate from the truth in its errors.
    pub distances: Vec<f64>,
    /// The largest, and what it was of.
    pub worst: (f64, String),
}

impl Tally {
    pub fn and(mut self, other: Self) -> Self {
        self.distances.extend(other.distances);
        Self {
            trials: self.trials + other.trials,
            converged: self.converged + other.converged,
            withheld: self.withheld + other.withheld,
            distances: self.distances,
            worst: if other.worst.0 > self.worst.0 { other.worst } else { self.worst },
        }
    }

    /// A conserved quantity, which is right to rounding, does not count.
    pub fn add(&mut self, found: Measured, exact: f64, label: &str) {
        let Some((mean, error)) = found.mean.zip(found.error) else { return self.withheld += 1 };
        if error > 1e-12 || (mean - exact).abs() > 1e-11 {
            let distance = (mean - exact).abs() / error;
            self.distances.push(distance);
            if distance > self.worst.0 {
                self.worst = (distance, format!("{label} = {mean} ± {error:.1e}, not {exact}"));
            }
        }
    }

    /// The share of the estimates that lie within so many errors of the truth.
    pub fn within(&self, errors: f64) -> f64 {
        let near = self.distances.iter().filter(|&&distance| distance <= errors);
        near.count() as f64 / self.distances.len() as f64
    }

    /// Whether no estimate is off by 6σ, and the share within 2σ lies in `coverage`. So that silence
    /// cannot pass, the share `converged` of the trials must give errors, for the share `kept` of
    /// their estimates.
    pub fn is_honest(
        &self,
        coverage: std::ops::RangeInclusive<f64>,
        [converged, kept]: [f64; 2],
    ) -> bool {
        self.worst.0 < 6.0
            && coverage.contains(&self.within(2.0))
            && self.converged as f64 >= converged * self.trials as f64
            && self.distances.len() as f64 >= kept * (self.distances.len() + self.withheld) as f64
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { trials, converged, withheld, distances, worst: (worst, label) } = self;
        let [one, two] = [1.0, 2.0].map(|errors| 100.0 * self.within(errors));
        write!(
            f,
            "{converged} of {trials} converged; {} errors, {withheld} withheld; {one:.1}% within 1σ, \
             {two:.1}% within 2σ; the worst is {worst:.1}σ: {label}",
            distances.len()
        )
    }
}
