//! What a study keeps of a run, beyond its summary.

use super::{Run, RunSummary};
use crate::measure::{Channel, Observable};
use crate::stats::{Histogram, Measured, STRETCHES};

/// The summation window W in Madras and Sokal's error of τ_int, in units of the longest τ_int. It
/// is about where ρ sinks into noise. The value matches the scatter between seeds; the usual 5
/// makes the errors a sixth too small.
pub(crate) const WINDOW: f64 = 7.0;

impl Run {
    /// The histogram for reweighting: the energies after burn-in, with the modulus of the order
    /// parameter and the squared amplitude of the longest wave.
    pub(crate) fn histogram(&self, summary: &RunSummary) -> Option<Histogram> {
        let setup = &self.settings().setup;
        // The reweighted curves give an error for each of these observables, so a run is used only
        // if none of their errors is withheld.
        let trusted = Observable::scanned(&setup.model)
            .iter()
            .all(|observable| summary.observables[observable].withheld.is_none());
        let ess = summary.observables[&Observable::Energy]
            .ess
            .filter(|_| trusted && setup.protocol.beta.is_finite())?;
        let rows = (0..setup.chains)
            .flat_map(|chain| self.series(chain))
            .filter(|row| row.0 > summary.burn_in);
        let draws: Vec<_> = rows
            .map(|(_, now)| {
                (now.energy * setup.model.sites() as f64, setup.model.order(&now).abs())
            })
            .collect();
        let looks = self.state.waves.draws(summary.burn_in, setup.chains);
        let looks = looks.map(|(energy, square)| (energy * setup.model.sites() as f64, square));
        let looks = Vec::from_iter(looks.filter(|_| !setup.has_mean_order()));
        Some(Histogram::new(setup.protocol.beta, &draws, &looks, ess.min(draws.len() as f64)))
    }

    /// The relative error of each τ_int, by Madras and Sokal's formula, and the exponential time
    /// of the signed order parameter.
    pub(crate) fn time_scales(&self) -> (f64, Measured) {
        let setup = &self.settings().setup;
        let analysis = self.state.analysis();
        let (signed, modulus) = (Channel::order(&setup.model), Channel::abs_order(&setup.model));
        let (means, length) =
            (analysis.block_means(signed), self.state.records[0].layout().length() as f64);
        let slowest = [Channel::Energy, modulus]
            .iter()
            .filter_map(|&channel| analysis.tau_int(channel))
            .fold(0.0, f64::max)
            / length;
        let window = (WINDOW * slowest).max(2.0);
        let relative_error =
            (2.0 * (2.0 * window + 1.0) / (means.len() * means[0].len()) as f64).sqrt();
        let free = setup.is_symmetric()
            && !setup.model.has_vector_order()
            && setup.dynamics.algorithm().is_single_spin();
        let decay = free
            .then(|| exponential_time(&means, (3.0 * slowest).ceil() as usize))
            .flatten()
            .unwrap_or_default();
        let sweeps = |blocks: f64| blocks * length * self.settings().measure_every as f64;
        (relative_error, Measured { mean: decay.mean.map(sweeps), error: decay.error.map(sweeps) })
    }
}

/// The exponential autocorrelation time of series of mean 0. It is measured between lag `first`, by
/// which the faster modes have decayed, and the lag at which the correlation has halved again.
/// `None` if the series are too short for that.
fn exponential_time(chains: &[Vec<f64>], first: usize) -> Option<Measured> {
    let length = chains[0].len();
    let products = |lag: usize| {
        let (mut sums, total) = ([(0.0, 0.0); STRETCHES], chains.len() * (length - lag));
        for (index, product) in
            chains.iter().flat_map(|x| x.iter().zip(&x[lag..]).map(|(a, b)| a * b)).enumerate()
        {
            let (sum, count) = &mut sums[index * STRETCHES / total];
            (*sum, *count) = (*sum + product, *count + 1.0);
        }
        move |skipped: Option<usize>| {
            let kept = (0..STRETCHES)
                .filter(|&stretch| Some(stretch) != skipped)
                .map(|stretch| sums[stretch]);
            kept.clone().map(|sum| sum.0).sum::<f64>() / kept.map(|sum| sum.1).sum::<f64>()
        }
    };
    let gaps = std::iter::successors(Some(1), |gap| Some(gap + gap / 4 + 1));
    let mut gaps = gaps
        .take_while(|gap| first + gap < length / 2 && 50 * gap < chains.len() * length)
        .peekable();
    gaps.peek()?;
    let near = products(first);
    let (gap, far) = gaps
        .map(|gap| (gap, products(first + gap)))
        .find(|(_, far)| far(None) < near(None) / 2.0)?;
    let time =
        |skipped| Some(gap as f64 / (near(skipped) / far(skipped)).ln()).filter(|&time| time > 0.0);
    Some(Measured::jackknife(STRETCHES, time))
        .filter(|time| time.error.zip(time.mean).is_some_and(|(error, mean)| error < mean / 2.0))
}
