//! Autocorrelation by FFT, and the effective sample size of Vehtari et al. (2021).

use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

use super::Moments;

/// Both halves of every chain, so that a trend shows as a disagreement.
pub(super) fn halves<C: AsRef<[f64]>>(chains: &[C]) -> Vec<&[f64]> {
    let halves = chains.iter().map(AsRef::as_ref).flat_map(|chain| {
        let half = chain.len() / 2;
        [&chain[..half], &chain[chain.len() - half..]]
    });
    halves.collect()
}

/// The mean over chains of each one's autocovariance about its own mean, at lags 0 to n − 1.
fn autocovariance(chains: &[&[f64]]) -> Vec<f64> {
    thread_local!(static PLANNER: std::cell::RefCell<RealFftPlanner<f64>> = RealFftPlanner::new().into());
    let draws = chains[0].len();
    let size = (2 * draws).next_power_of_two();
    let (forward, inverse) = PLANNER.with_borrow_mut(|planner| {
        (planner.plan_fft_forward(size), planner.plan_fft_inverse(size))
    });
    let (mut signal, mut spectrum) = (forward.make_input_vec(), forward.make_output_vec());
    let mut power = vec![0.0; spectrum.len()];
    for chain in chains {
        let mean = Moments::of(chain).mean;
        signal.clear();
        signal.extend(chain.iter().map(|x| x - mean));
        signal.resize(size, 0.0);
        forward.process(&mut signal, &mut spectrum).expect("the buffers come from the plan");
        power.iter_mut().zip(&spectrum).for_each(|(power, mode)| *power += mode.norm_sqr());
    }
    spectrum.iter_mut().zip(power).for_each(|(mode, power)| *mode = Complex::from(power));
    inverse.process(&mut spectrum, &mut signal).expect("a power spectrum is real");
    let norm = size as f64 * draws as f64 * chains.len() as f64;
    signal[..draws].iter().map(|sum| sum / norm).collect()
}

/// ρ(t) of chains of equal length together, so that a gap between their means counts as a
/// correlation that never decays. `None` for fewer than 2 draws, or if all are equal.
pub(crate) fn autocorrelation<C: AsRef<[f64]>>(chains: &[C]) -> Option<Vec<f64>> {
    let chains: Vec<&[f64]> = chains.iter().map(AsRef::as_ref).collect();
    let draws = chains.first().map(|chain| chain.len() as f64).filter(|&draws| draws >= 2.0)?;
    let mut covariance = autocovariance(&chains);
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
    let rho = autocorrelation(&halves)?;
    let last = (rho.len().saturating_sub(3)) / 2;
    let (mut sum, mut ceiling, mut pair) = (0.0, f64::INFINITY, 0);
    while pair < last && rho[2 * pair] + rho[2 * pair + 1] > 0.0 {
        ceiling = ceiling.min(rho[2 * pair] + rho[2 * pair + 1]);
        sum += ceiling;
        pair += 1;
    }
    let draws = (halves.len() * rho.len()) as f64;
    // The floor keeps noise in an alternating series from claiming a boundless sample.
    Some(draws / (2.0 * sum - 1.0 + rho[2 * pair].max(0.0)).max(1.0 / draws.log10()))
}
