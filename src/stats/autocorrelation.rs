//! Autocorrelation by FFT, and the effective sample size of Vehtari et al. (2021).

use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

use super::Moments;

/// Splits every chain into two halves, so that a drift within a chain shows as a disagreement
/// between chains.
pub(super) fn halves<C: AsRef<[f64]>>(chains: &[C]) -> Vec<&[f64]> {
    let halves = chains.iter().map(AsRef::as_ref).flat_map(|chain| {
        let half = chain.len() / 2;
        [&chain[..half], &chain[chain.len() - half..]]
    });
    halves.collect()
}

/// The mean over chains of each one's autocovariance about its own mean, at lags below `lags`.
///
/// The chain is cut into stretches. Each is correlated by FFT with itself and the `lags` draws
/// after it, so that neither the length of the transform nor its memory grows with the chain.
fn autocovariance(chains: &[&[f64]], lags: usize) -> Vec<f64> {
    thread_local!(static PLANNER: std::cell::RefCell<RealFftPlanner<f64>> = RealFftPlanner::new().into());
    let draws = chains[0].len();
    let size = (draws + lags).min(4 * lags).next_power_of_two();
    let (forward, inverse) = PLANNER.with_borrow_mut(|planner| {
        (planner.plan_fft_forward(size), planner.plan_fft_inverse(size))
    });
    let (mut signal, mut power) = (forward.make_input_vec(), forward.make_output_vec());
    let (mut early, mut late) = (power.clone(), Vec::new());
    for chain in chains {
        let mean = Moments::of(chain).mean;
        let mut transform = |stretch: &[f64], spectrum: &mut [Complex<f64>]| {
            signal.clear();
            signal.extend(stretch.iter().map(|x| x - mean));
            signal.resize(size, 0.0);
            forward.process(&mut signal, spectrum).expect("the buffers come from the plan");
        };
        for start in (0..draws).step_by(size - lags) {
            let end = draws.min(start + size - lags);
            transform(&chain[start..end], &mut early);
            if end < draws {
                late.resize(early.len(), Complex::ZERO);
                transform(&chain[start..draws.min(start + size)], &mut late);
            }
            let products = early
                .iter()
                .zip(if end < draws { &late } else { &early })
                .map(|(early, late)| early.conj() * late);
            power.iter_mut().zip(products).for_each(|(power, product)| *power += product);
        }
    }
    inverse.process(&mut power, &mut signal).expect("the first and the last mode are real");
    let norm = size as f64 * draws as f64 * chains.len() as f64;
    signal[..lags].iter().map(|sum| sum / norm).collect()
}

/// The autocorrelation ρ(t) for t below `lags`, from several chains of equal length. The variance
/// between their means is included, so that a gap between chains counts as a correlation that never
/// decays. `None` for fewer than 2 draws, or if all draws are equal.
pub(crate) fn autocorrelation<C: AsRef<[f64]>>(chains: &[C], lags: usize) -> Option<Vec<f64>> {
    let chains: Vec<&[f64]> = chains.iter().map(AsRef::as_ref).collect();
    let draws = chains.first().map(|chain| chain.len() as f64).filter(|&draws| draws >= 2.0)?;
    let mut covariance = autocovariance(&chains, lags.min(chains[0].len()));
    let means: Vec<f64> = chains.iter().map(|chain| Moments::of(chain).mean).collect();
    let between = if chains.len() > 1 { Moments::of(&means).sample_variance() } else { 0.0 };
    let (within, total) = (covariance[0] * draws / (draws - 1.0), covariance[0] + between);
    covariance.iter_mut().for_each(|c| *c = 1.0 - (within - *c) / total);
    covariance[0] = 1.0;
    (total > 0.0).then_some(covariance)
}

/// The ESS of the mean: split chains, and Geyer's initial monotone sequence.
pub(crate) fn effective_sample_size<C: AsRef<[f64]>>(chains: &[C]) -> Option<f64> {
    let halves = halves(chains);
    let (length, mut lags) = (halves.first()?.len(), 256);
    let last = length.saturating_sub(3) / 2;
    let (rho, pairs) = loop {
        let rho = autocorrelation(&halves, lags)?;
        match rho.chunks_exact(2).take(last).position(|pair| pair[0] + pair[1] <= 0.0) {
            None if lags < length => lags *= 64,
            end => break (rho, end.unwrap_or(last)),
        }
    };
    let monotone = rho.chunks(2).take(pairs).scan(f64::INFINITY, |ceiling, pair| {
        *ceiling = ceiling.min(pair[0] + pair[1]);
        Some(*ceiling)
    });
    let draws = (halves.len() * length) as f64;
    // In an anticorrelated series, noise could bring the denominator near 0. Its floor limits the
    // ESS of n draws to n log₁₀ n.
    Some(
        draws
            / (2.0 * monotone.sum::<f64>() - 1.0 + rho[2 * pairs].max(0.0))
                .max(1.0 / draws.log10()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_add_up_to_the_direct_sum() {
        let chain: Vec<f64> =
            (0..1000).map(|t| f64::from(t * t % 37) + f64::from(t) / 50.0).collect();
        let mean = Moments::of(&chain).mean;
        for (lag, found) in autocovariance(&[&chain], 20).into_iter().enumerate() {
            let direct: f64 =
                chain.iter().zip(&chain[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum();
            assert!((found - direct / 1000.0).abs() < 1e-10);
        }
    }
}
