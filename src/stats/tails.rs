//! The shape of a distribution's tails: Pareto's k̂ (Vehtari et al., JMLR 25, 72).

/// From this shape on, the variance is infinite.
const INFINITE_VARIANCE: f64 = 0.5;
/// Fewer draws in a tail say nothing of its shape.
const MIN_TAIL: usize = 20;

/// The heavier tail, which falls as x^(−1/k).
#[derive(Clone, Copy, Debug)]
pub(super) struct Tail {
    pub shape: f64,
    /// The independent draws that the fit rests on.
    draws: f64,
}

impl Tail {
    /// Of `values` that are worth `ess` independent ones. `None` if few lie beyond the others.
    pub(super) fn of(mut values: Vec<f64>, ess: f64) -> Option<Self> {
        let (count, repeats) = (values.len(), (values.len() as f64 / ess).max(1.0));
        let short = (count / 5).min((3.0 * (count as f64 * repeats).sqrt()) as usize);
        // A longer tail has less noise, and a shorter one less of the bulk.
        let lengths = [short, (count / 20).clamp(short, 4 * short)];
        let mut tails = Vec::new();
        for _upper_then_lower in 0..2 {
            let (_, _, beyond) =
                values.select_nth_unstable_by(count - 1 - lengths[1], f64::total_cmp);
            beyond.sort_unstable_by(f64::total_cmp);
            for sorted in lengths.map(|length| &values[count - 1 - length..]) {
                let excess: Vec<f64> =
                    sorted.iter().map(|x| x - sorted[0]).filter(|&x| x > 0.0).collect();
                let draws = excess.len() as f64 / repeats;
                tails.extend(
                    (excess.len() >= MIN_TAIL).then(|| Self { shape: shape(&excess), draws }),
                );
            }
            values.iter_mut().for_each(|x| *x = -*x);
        }
        let fitted = tails.into_iter().filter(|tail| tail.shape.is_finite());
        fitted.max_by(|a, b| a.at_worst().total_cmp(&b.at_worst()))
    }

    /// The shape plus its error.
    fn at_worst(self) -> f64 {
        self.shape + ((1.0 + self.shape) / self.draws.sqrt()).min(0.1)
    }

    /// Whether the variance may be infinite: the shape is above 1/2, or within its error of that.
    pub(super) fn is_heavy(self) -> bool {
        self.at_worst() > INFINITE_VARIANCE
    }
}

/// The shape of the generalised Pareto law that fits a sorted `excess`, by Zhang and Stephens's
/// average over a grid of θ = −k / σ, weighted by the profile likelihood.
fn shape(excess: &[f64]) -> f64 {
    let count = excess.len() as f64;
    let (largest, quartile) = (excess[excess.len() - 1], excess[(excess.len() + 2) / 4 - 1]);
    let shape_at = |theta: f64| excess.iter().map(|x| (-theta * x).ln_1p()).sum::<f64>() / count;
    let points = 30 + excess.len().isqrt().min(100);
    let grid = (0..points).map(|point| {
        let theta = 1.0 / largest
            + (1.0 - (points as f64 / (point as f64 + 0.5)).sqrt()) / (3.0 * quartile);
        let shape = shape_at(theta);
        (theta, count * ((-theta / shape).ln() - shape - 1.0))
    });
    let grid: Vec<_> = grid.filter(|point| point.1.is_finite()).collect();
    let peak = grid.iter().map(|point| point.1).fold(f64::MIN, f64::max);
    let (sum, weights) = grid.iter().fold((0.0, 0.0), |(sum, weights), &(theta, likelihood)| {
        let weight = (likelihood - peak).exp();
        (sum + weight * theta, weights + weight)
    });
    shape_at(sum / weights)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shape_of_a_pareto_law_is_found_in_either_tail() {
        for (shape, sign) in [(0.2, 1.0), (0.8, -1.0)] {
            let quantile = |i: u32| sign * ((f64::from(i) + 0.5) / 40_000.0).powf(-shape);
            let tail = Tail::of((0..40_000).map(quantile).collect(), 40_000.0).unwrap();
            assert!((tail.shape - shape).abs() < 0.01, "{tail:?}");
            assert_eq!(tail.is_heavy(), shape > 0.5);
        }
    }
}
