//! Checks what the ESS assumes: that each chain is one chain, in order, and apart from the others.
//!
//! The ESS sums the autocorrelation only until it first vanishes, and adds up the chains.

use super::autocorrelation::autocorrelation;
use super::diagnostics::Diagnostics;
use super::moments::Moments;

/// How many standard deviations a finding needs. A table may have thousands of columns.
const SIGNIFICANCE: f64 = 5.0;
/// The draws in which interleaving is looked for, which bounds the time.
const DRAWS_SEARCHED: usize = 1 << 16;
/// Fewer draws could repeat by chance.
const MIN_COPIED: usize = 100;

/// Whether a variance that is `ratio` times the expected one, from so many degrees of freedom, is
/// no chance. The cube root of a χ² variable is nearly normal (Wilson and Hilferty).
fn is_excess(ratio: f64, freedom: f64) -> bool {
    let variance = 2.0 / (9.0 * freedom);
    ratio.cbrt() > 1.0 - variance + SIGNIFICANCE * variance.sqrt()
}

/// The number of chains that seem to take turns: a lag at which the autocorrelation has a spike.
pub(crate) fn interleaving(chains: &[&[f64]], found: &Diagnostics) -> Option<usize> {
    let length = chains[0].len().min(DRAWS_SEARCHED);
    let centred = |chain: &&[f64]| {
        let mean = Moments::of(&chain[..length]).mean;
        chain[..length].iter().map(|draw| draw - mean).collect()
    };
    let chains: Vec<Vec<f64>> = chains.iter().take(DRAWS_SEARCHED / length).map(centred).collect();
    let rho = autocorrelation(&chains, length / 2 + 2)?;
    // A period of 2 leaves the ESS right, since that sums the lags in pairs.
    let spike = |lag: usize| rho[lag] - rho[lag - 1].abs().max(rho[lag + 1].abs());
    let lag = (3..rho.len().saturating_sub(1)).max_by(|&a, &b| spike(a).total_cmp(&spike(b)))?;
    // The error comes from the products themselves, so that a few large draws prove nothing.
    let products =
        chains.iter().flat_map(|chain| chain.iter().zip(&chain[lag..]).map(|(a, b)| a * b));
    let (sum, squares) = products.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
    let error = rho[lag] * f64::sqrt(squares) / sum;
    let is_alternating = rho[2] > rho[lag] / 2.0 && spike(2) > rho[2] / 2.0;
    let is_spike = spike(lag) > (rho[lag] / 2.0).max(0.1).max((SIGNIFICANCE + 1.0) * error);
    (found.sd > 0.0 && is_spike && !is_alternating).then_some(lag)
}

/// Whether the means of long batches scatter at least twice as much as a converged ESS allows.
pub(crate) fn has_hidden_correlation(chains: &[&[f64]], found: &Diagnostics) -> bool {
    let (Some(tau), true) = (found.tau_int, found.converged) else { return false };
    [16usize, 64, 256].iter().any(|batches| {
        let length = chains[0].len() / batches.div_ceil(chains.len());
        let batches = chains.iter().flat_map(|chain| chain.chunks_exact(length.max(1)));
        let means: Vec<f64> = batches.map(|batch| Moments::of(batch).mean).collect();
        // The ESS of anticorrelated draws holds only for far longer batches.
        let expected = found.sd.powi(2) * (2.0 * tau).max(1.0) / length as f64;
        let ratio = Moments::of(&means).sample_variance() / expected;
        ratio > 2.0 && is_excess(ratio, means.len() as f64 - 1.0)
    })
}

/// Whether the mean over converged chains varies more from draw to draw than independent ones allow.
pub(crate) fn move_together(chains: &[&[f64]], found: &Diagnostics) -> bool {
    let (Some(tau), true) = (found.tau_int, found.converged) else { return false };
    let mut sums = vec![0.0; chains[0].len()];
    for chain in chains {
        sums.iter_mut().zip(*chain).for_each(|(sum, draw)| *sum += draw - found.mean);
    }
    let within: f64 = chains.iter().map(|chain| Moments::of(chain).variance()).sum();
    let ratio = Moments::of(&sums).variance() / within;
    // Anticorrelated draws tell less about a variance, as correlated ones do.
    ratio > 1.3 && is_excess(ratio, sums.len() as f64 / (2.0 * tau).max(0.5 / tau))
}

/// The length of a stretch of draws that the whole chain only repeats, as when a file was joined to
/// itself. Short stretches are left to [`interleaving`], since a chain may be periodic.
pub(crate) fn copied_stretch(chain: &[f64]) -> Option<usize> {
    let copies =
        (2..=chain.len() / MIN_COPIED).filter(|&copies| chain.len().is_multiple_of(copies));
    let mut lengths = copies.map(|copies| chain.len() / copies);
    lengths.find(|&length| chain[length..] == chain[..chain.len() - length])
}
