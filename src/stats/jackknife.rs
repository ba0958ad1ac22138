//! Errors of nonlinear functions of means, from independent groups of data.

use super::Moments;

/// For each group, all the other groups joined by `join`. Needs at least two groups.
pub(crate) fn leave_one_out<T: Clone>(groups: &[T], join: impl Fn(&T, &T) -> T) -> Vec<T> {
    let mut after = groups.to_vec();
    for i in (1..groups.len()).rev() {
        after[i - 1] = join(&groups[i - 1], &after[i]);
    }
    let (mut samples, mut before) = (vec![after[1].clone()], groups[0].clone());
    for (i, group) in groups.iter().enumerate().skip(1) {
        samples.push(after.get(i + 1).map_or_else(|| before.clone(), |after| join(&before, after)));
        before = join(&before, group);
    }
    samples
}

/// The standard error, from the estimates that each leave one group out.
pub(crate) fn jackknife_error(estimates: impl IntoIterator<Item = f64>) -> f64 {
    let spread = Moments::of(&estimates.into_iter().collect::<Vec<_>>());
    (spread.variance() * (spread.count - 1.0)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_of_a_mean_is_the_usual_one() {
        let values = [1.0, 4.0, 2.0, 8.0, 5.0];
        let sums = leave_one_out(&values, |a, b| a + b);
        assert_eq!(sums, [19.0, 16.0, 18.0, 12.0, 15.0]);
        let error = jackknife_error(sums.iter().map(|sum| sum / 4.0));
        assert!((error - (Moments::of(&values).sample_variance() / 5.0).sqrt()).abs() < 1e-14);
    }
}
