//! The convergence diagnostics of Vehtari et al. (2021), with the conventions of ArviZ.

use rayon::slice::ParallelSliceMut;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal};

use super::autocorrelation::halves;
use super::tails::{Tail, is_carried_by_few};
use super::{Moments, effective_sample_size};
use crate::error::{Result, require};

/// Convergence requires an R-hat below this.
pub(crate) const MAX_R_HAT: f64 = 1.01;
/// Convergence requires an effective sample size of at least this.
pub(crate) const MIN_ESS: f64 = 400.0;

/// The diagnostics of one quantity over several chains. Those that are undefined for a constant
/// quantity are then `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Diagnostics {
    /// The mean of all draws.
    pub mean: f64,
    /// Their standard deviation.
    pub sd: f64,
    /// The standard error of the mean, sd / √ESS. `None` unless the chains have converged.
    pub error: Option<f64>,
    /// 1/2 + Σ ρ(t), in draws. ArviZ and emcee print twice this.
    pub tau_int: Option<f64>,
    /// The effective sample size of the mean.
    pub ess: Option<f64>,
    /// The bulk ESS: the effective sample size of the rank-normalised draws.
    pub ess_bulk: Option<f64>,
    /// The tail ESS: the smaller of the effective sample sizes of the 5% and 95% quantiles.
    pub ess_tail: Option<f64>,
    /// The larger of the rank-normalised split R-hat and its folded form.
    pub r_hat: Option<f64>,
    /// The Pareto shape k of the heavier tail, which falls as x^(−1/k). For k ≥ 1/2 the variance is
    /// infinite.
    pub pareto_k: Option<f64>,
    /// Whether the tails are too heavy for sd / √ESS to be an error.
    pub heavy_tailed: bool,
    /// Whether R-hat < 1.01, ESS ≥ 400 and the tails are light, or all draws are equal.
    pub converged: bool,
}

/// Diagnoses chains of equal length, dropping nothing.
///
/// ```
/// let stuck = isinglass::diagnose(&[[0.0, 0.1, 0.2, 0.1], [5.0, 5.1, 5.2, 5.1]])?;
/// assert!(!stuck.converged && stuck.error.is_none());
/// # Ok::<(), isinglass::Error>(())
/// ```
pub fn diagnose<C: AsRef<[f64]> + Sync>(chains: &[C]) -> Result<Diagnostics> {
    let draws = chains.first().map_or(0, |chain| chain.as_ref().len());
    let values = || chains.iter().flat_map(AsRef::as_ref);
    require!(draws >= 4, "a chain has {draws} draw(s), and diagnostics need at least 4");
    require!(
        chains.iter().all(|chain| chain.as_ref().len() == draws),
        "the chains differ in length"
    );
    require!(values().all(|x| x.abs() < 1e140), "a draw is NaN, infinite or beyond 1e140");
    let all: Moments = chains.iter().map(|chain| Moments::of(chain.as_ref())).sum();
    let scores = normal_scores(&halves(chains), |x| x);
    let (bulk, ess_bulk) = (plain_r_hat(&scores, draws / 2), bulk_ess(&scores, draws / 2));
    drop(scores);
    let (r_hat, ess, ess_tail) =
        (larger(bulk, folded_r_hat(chains)), effective_sample_size(chains), tail_ess(chains));
    let sd = all.sample_variance().sqrt();
    let tail = ess.and_then(|ess| Tail::of(values().copied().collect(), ess));
    let heavy_tailed = tail.is_some_and(Tail::is_heavy)
        || all.count >= MIN_ESS && is_carried_by_few(values().copied(), all.mean, sd);
    let mixed = r_hat.zip(ess).is_some_and(|(r, ess)| r < MAX_R_HAT && ess >= MIN_ESS);
    let converged = sd == 0.0 || mixed && !heavy_tailed;
    let error = converged.then(|| sd / ess.unwrap_or(1.0).sqrt());
    let tau_int = ess.map(|ess| all.count / (2.0 * ess));
    Ok(Diagnostics {
        mean: all.mean,
        sd,
        error,
        tau_int,
        ess,
        ess_bulk,
        ess_tail,
        r_hat,
        pareto_k: tail.map(|tail| tail.shape),
        heavy_tailed,
        converged,
    })
}

/// See [`Diagnostics::r_hat`]. Infinite for chains that are constant and differ.
pub(crate) fn r_hat<C: AsRef<[f64]>>(chains: &[C]) -> Option<f64> {
    let half = chains.first().map(|chain| chain.as_ref().len() / 2).filter(|&half| half >= 2)?;
    larger(plain_r_hat(&normal_scores(&halves(chains), |x| x), half), folded_r_hat(chains))
}

fn larger(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}

fn folded_r_hat<C: AsRef<[f64]>>(chains: &[C]) -> Option<f64> {
    let halves = halves(chains);
    let median = quantile(&mut halves.concat(), 0.5);
    plain_r_hat(&normal_scores(&halves, |x| (x - median).abs()), halves[0].len())
}

/// The Gelman–Rubin R-hat of half-chains of length `half`, which lie end to end in `draws`.
fn plain_r_hat(draws: &[f64], half: usize) -> Option<f64> {
    let halves: Vec<Moments> = draws.chunks(half).map(Moments::of).collect();
    let between =
        Moments::of(&halves.iter().map(|half| half.mean).collect::<Vec<_>>()).sample_variance();
    let within =
        halves.iter().map(|half| half.sample_variance()).sum::<f64>() / halves.len() as f64;
    Some((between / within + 1.0 - 1.0 / half as f64).sqrt()).filter(|r| !r.is_nan())
}

fn bulk_ess(scores: &[f64], half: usize) -> Option<f64> {
    effective_sample_size(&scores.chunks(2 * half).collect::<Vec<_>>())
}

fn tail_ess<C: AsRef<[f64]>>(chains: &[C]) -> Option<f64> {
    let draws = chains[0].as_ref().len();
    let values = || chains.iter().flat_map(AsRef::as_ref).copied();
    let tails = [0.05, 0.95].into_iter().filter_map(|p| {
        let bound = quantile(&mut values().collect::<Vec<_>>(), p);
        let below: Vec<f64> = values().map(|x| f64::from(x <= bound)).collect();
        effective_sample_size(&below.chunks(draws).collect::<Vec<_>>())
    });
    tails.reduce(f64::min)
}

/// The quantile `p`, interpolated linearly between order statistics as in NumPy.
fn quantile(values: &mut [f64], p: f64) -> f64 {
    let position = p * (values.len() - 1) as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    low + (high - low) * position.fract()
}

/// The normal quantile of the rank of each `key(draw)`, with average ranks for ties.
fn normal_scores(halves: &[&[f64]], key: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut order: Vec<(f64, usize)> =
        halves.iter().copied().flatten().map(|&x| key(x)).zip(0..).collect();
    order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut scores, mut below) = (vec![0.0; order.len()], 0.0);
    for ties in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = below + (ties.len() as f64 + 1.0) / 2.0;
        let score = Normal::standard().inverse_cdf((rank - 0.375) / (order.len() as f64 + 0.25));
        ties.iter().for_each(|&(_, index)| scores[index] = score);
        below += ties.len() as f64;
    }
    scores
}
