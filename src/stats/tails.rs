//! The shape of a distribution's tails: Pareto's k̂ (Vehtari et al., JMLR 25, 72).

/// From this shape on, the variance is infinite.
const INFINITE_VARIANCE: f64 = 0.5;
/// If the most extreme draws alone give a shape below this, the tail is light, whatever a fit to
/// more draws would say.
const LIGHT: f64 = 0.15;
/// If fewer draws than this carry most of the variance, it is unreliable and may be infinite.
const MIN_CARRIERS: f64 = 8.0;
/// The fewest draws to which a tail's shape is fitted.
const MIN_TAIL: usize = 20;

/// The heavier tail, which falls as x^(−1/k).
#[derive(Clone, Copy, Debug)]
pub(super) struct Tail {
    pub shape: f64,
    /// The effective number of independent draws in the fit.
    draws: f64,
}

impl Tail {
    /// Fits both tails of `values`, whose effective sample size is `ess`, and returns the heavier.
    /// `None` if neither tail has enough draws for a fit.
    pub(super) fn of(mut values: Vec<f64>, ess: f64) -> Option<Self> {
        let (count, repeats) = (values.len(), (values.len() as f64 / ess).max(1.0));
        let short = (count / 5).min((3.0 * (count as f64 * repeats).sqrt()) as usize);
        // Several lengths of tail are fitted: a long one has less noise, and a short one is less
        // biased by the bulk of the distribution.
        let (long, extreme) =
            ((count / 20).clamp(short, 4 * short), (short / 2).min((100.0 * repeats) as usize));
        let mut tails = Vec::new();
        for _upper_then_lower in 0..2 {
            values
                .select_nth_unstable_by(count - 1 - long, f64::total_cmp)
                .2
                .sort_unstable_by(f64::total_cmp);
            let fit = |length: usize| {
                let excess = excess(&values[count - 1 - length..]);
                let draws = excess.len() as f64 / repeats;
                (excess.len() >= MIN_TAIL).then(|| Self { shape: shape(&excess), draws })
            };
            // A second mode or a wider component can look like a heavy tail, but not in the most
            // extreme draws. So a light fit to those overrules the longer fits.
            match fit(extreme).filter(|far| far.shape < LIGHT) {
                Some(far) => tails.push(far),
                None => tails.extend([short, long].into_iter().filter_map(fit)),
            }
            values.iter_mut().for_each(|x| *x = -*x);
        }
        let fitted = tails.into_iter().filter(|tail| tail.shape.is_finite());
        fitted.max_by(|a, b| a.at_worst().total_cmp(&b.at_worst()))
    }

    /// The shape plus its standard error, which is capped at 0.1.
    fn at_worst(self) -> f64 {
        self.shape + ((1.0 + self.shape) / self.draws.sqrt()).min(0.1)
    }

    /// Whether the variance may be infinite: the shape is above 1/2, or within its error of that.
    pub(super) fn is_heavy(self) -> bool {
        self.at_worst() > INFINITE_VARIANCE
    }
}

/// Whether a few of `values` carry most of their variance about `mean`.
pub(super) fn is_carried_by_few(values: impl Iterator<Item = f64>, mean: f64, sd: f64) -> bool {
    let squares = values.map(|x| ((x - mean) / sd).powi(2));
    let (second, fourth) = squares.fold((0.0, 0.0), |sums, x| (sums.0 + x, sums.1 + x * x));
    second * second < MIN_CARRIERS * fourth
}

/// The excesses of the `sorted` values over the threshold of the tail. The threshold is the second
/// lowest distinct value, since the lowest may lie beyond a gap. Tied values are spread evenly down
/// to the next lower value, so that discrete data can be fitted by a continuous law.
fn excess(sorted: &[f64]) -> Vec<f64> {
    let levels: Vec<&[f64]> = sorted.chunk_by(f64::eq).skip(1).collect();
    let spread = levels.windows(2).flat_map(|pair| {
        let (below, step) =
            (pair[0][0] - levels[0][0], (pair[1][0] - pair[0][0]) / pair[1].len() as f64);
        (1..=pair[1].len()).map(move |rank| below + step * rank as f64)
    });
    spread.collect()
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
