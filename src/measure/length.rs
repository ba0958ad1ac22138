//! The second-moment correlation length, ξ = √(S(0) / S(k) − 1) / (2 sin(k / 2)) at the smallest k.
//!
//! S(0) follows from the order parameter of every measurement. S(k) takes a pass over the spins, so it
//! comes from sparser *looks*.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::analysis::Analysis;
use super::channels::{Averages, Channel};
use super::errors::{SKEW, VARIANCE_FOR_FLUCTUATIONS};
use super::estimate::{Estimate, Withheld};
use super::observables::Observable;
use crate::engine::Setup;
use crate::message::{Message, Name, SIZE, message};
use crate::model::Lattice;
use crate::stats::{Measured, leave_one_out};

/// The looks that are kept, over all chains.
const CAPACITY: usize = 1 << 18;
/// Fewer looks may be alike by chance.
const MIN_LOOKS: f64 = 50.0;
/// The error of a root holds out to this many standard deviations.
const COVERED_SIGMAS: u8 = 4;

/// The energy per site and the amplitude of the longest wave, for every chain at evenly spaced times.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Waves {
    /// The sweeps between two times.
    pub every: u64,
    first_time: u64,
    /// Time after time, and chain after chain.
    looks: Vec<[f64; 3]>,
}

impl Setup {
    /// See [`crate::Model::lattice_with_length`].
    pub(crate) fn lattice_with_length(&self) -> Option<&Lattice> {
        self.model.lattice_with_length(self.dynamics.is_conserving())
    }

    /// Whether no symmetry makes the mean of the order parameter vanish. S(k) then has the mean
    /// amplitudes subtracted, as the susceptibility has.
    pub(crate) fn has_mean_order(&self) -> bool {
        !self.is_symmetric() && !self.model.has_vector_order()
    }
}

/// The root of `square`, which may be negative by chance. Near 0 the root is far from linear, so its error is
/// the least for which n errors cover what n errors of the square allow, for n up to 4.
pub(crate) fn root(square: Measured) -> Measured {
    let Some(mean) = square.mean else { return square };
    let Some(error) = square.error else { return Measured::new(mean.sqrt(), f64::NAN) };
    let at = |sigmas: f64| (mean.max(0.0) + sigmas * error).max(0.0).sqrt();
    let reach = |n: f64| (at(n) - at(0.0)).max(at(0.0) - at(-n)) / n;
    let is_real = mean + f64::from(COVERED_SIGMAS) * error >= 0.0;
    let widest = (1..=COVERED_SIGMAS).map(f64::from).map(reach).fold(0.0, f64::max);
    Measured::new(if is_real { at(0.0) } else { f64::NAN }, widest)
}

/// Says so if the length among `observables` is lost in its error. A larger `effort` would help.
pub(crate) fn unresolved_note(
    observables: &BTreeMap<Observable, Estimate>,
    effort: Name,
) -> Option<Message> {
    let Estimate { mean, error, .. } = *observables.get(&Observable::CorrelationLength)?;
    (mean? <= f64::from(COVERED_SIGMAS) * error?).then(|| {
        message!(
            "correlation_length is only an upper bound, since it is so much shorter than the lattice. \
             Use a smaller `{SIZE}`, or raise `{effort}`."
        )
    })
}

impl Waves {
    pub(crate) fn spaced(every: u64) -> Self {
        Self { every, ..Self::default() }
    }

    pub(crate) fn bytes(chains: usize) -> u64 {
        // They are thinned only at reviews, between which they grow by a fifth.
        (30 * CAPACITY.max(4 * chains)) as u64
    }

    pub(crate) fn push(&mut self, time: u64, energy: f64, [real, imaginary]: [f64; 2]) {
        if self.looks.is_empty() {
            self.first_time = time;
        }
        self.looks.push([energy, real, imaginary]);
    }

    /// Doubles the interval while that leaves it at most `wanted`, or while there are too many looks. Those
    /// in between are dropped.
    pub(crate) fn widen(&mut self, chains: usize, wanted: u64) {
        while 2 * self.every <= wanted || self.looks.len() > CAPACITY.max(4 * chains) {
            let skipped = self.first_time / self.every % 2;
            let kept = self.looks.chunks(chains).skip(skipped as usize).step_by(2);
            self.looks = kept.flatten().copied().collect();
            (self.first_time, self.every) =
                (self.first_time + skipped * self.every, 2 * self.every);
        }
    }

    /// The chain, the time and the content of each look after `burn_in`, chain after chain.
    fn after(&self, burn_in: u64, chains: usize) -> impl Iterator<Item = (usize, u64, [f64; 3])> {
        (0..chains).flat_map(move |chain| {
            let own = (0..).zip(self.looks.iter().skip(chain).step_by(chains));
            own.map(move |(row, &look)| (chain, self.first_time + row * self.every, look))
                .filter(move |look| look.1 > burn_in)
        })
    }

    /// The energy and the squared amplitude in each of those.
    pub(crate) fn draws(&self, burn_in: u64, chains: usize) -> impl Iterator<Item = (f64, f64)> {
        self.after(burn_in, chains).map(|(_, _, [energy, x, y])| (energy, x * x + y * y))
    }

    /// Adds ξ to the `observables` of `analysis`, if its lattice has one.
    pub(crate) fn add_length(
        &self,
        analysis: &Analysis,
        observables: &mut BTreeMap<Observable, Estimate>,
    ) {
        let setup = analysis.sampling.setup;
        let Some(lattice) = setup.lattice_with_length() else { return };
        let (samples, is_connected) = (analysis.jackknife_samples(), setup.has_mean_order());
        let add = |a: &[f64; 4], b: &[f64; 4]| [0, 1, 2, 3].map(|index| a[index] + b[index]);
        let (mut stretches, mut all) = (vec![[0.0; 4]; samples.len()], [0.0; 4]);
        for (chain, time, [_, x, y]) in self.after(analysis.burn_in(), setup.chains) {
            let terms = [1.0, x, y, x * x + y * y];
            all = add(&all, &terms);
            if let Some(stretch) = analysis.stretch_of(chain, time) {
                stretches[stretch] = add(&stretches[stretch], &terms);
            }
        }
        let others = if samples.is_empty() { Vec::new() } else { leave_one_out(&stretches, add) };
        let at_wave = |skipped: Option<usize>| {
            let sums = skipped.map_or(all, |stretch| others[stretch]);
            let [_, x, y, square] = sums.map(|sum| sum / sums[0]);
            let spread = square - if is_connected { x * x + y * y } else { 0.0 };
            // Chains that never move leave only the rounding of that difference.
            (spread > 1e-12 * square).then_some(spread)
        };
        let at_zero = |averages: &Averages| {
            let modulus = averages[Channel::abs_order(&setup.model)];
            match is_connected {
                true => averages[Channel::order(&setup.model)].variance(),
                false => modulus.variance() + modulus.mean.powi(2),
            }
        };
        let excess = Measured::jackknife(samples.len(), |skipped| {
            let averages = skipped.map_or(analysis.averages(), |stretch| &samples[stretch]);
            Some(at_zero(averages) / at_wave(skipped)? - 1.0)
        });
        let Measured { mean, error } = Measured::jackknife(samples.len(), at_wave);
        let relative = error.zip(mean).map_or(f64::INFINITY, |(error, mean)| error / mean);
        // A state that was missed or seldom seen changes S(k) by no more than it changes the susceptibility.
        let [_, _, _, of_modulus, _] = Observable::scanned(&setup.model);
        let signed = match setup.model.is_staggered() {
            true => Observable::StaggeredSusceptibility,
            false => Observable::Susceptibility,
        };
        let mut alike = [of_modulus].into_iter().chain(is_connected.then_some(signed));
        let withheld = (alike.find_map(|own| observables.get(&own)?.withheld))
            .or((all[0] < MIN_LOOKS).then_some(Withheld::FewSamples))
            .or((relative > VARIANCE_FOR_FLUCTUATIONS).then_some(Withheld::RareEvents));
        let error = excess.error.filter(|_| withheld.is_none());
        let excess =
            Measured { error: error.map(|own| own * (1.0 + SKEW * relative * relative)), ..excess };
        let Measured { mean, error } =
            root(excess).times(1.0 / lattice.lattice_wave_number(lattice.longest_axis()));
        let estimate =
            Estimate { mean, error, withheld: mean.and(withheld), ..Estimate::default() };
        observables.insert(Observable::CorrelationLength, estimate);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_root_near_0_is_no_further_from_0_in_its_errors_than_its_square_is() {
        for sigmas in [0.3, 1.0, 2.0, 3.0, 4.0] {
            let Measured { mean, error } = root(Measured::new(sigmas * 0.01, 0.01));
            assert!(mean.unwrap() / error.unwrap() <= f64::ceil(sigmas) + 1e-9, "{sigmas}");
        }
        let Measured { mean, error } = root(Measured::new(4.0, 0.01));
        assert!(mean == Some(2.0) && (error.unwrap() / 0.0025 - 1.0).abs() < 0.01);
        assert_eq!(root(Measured::new(-0.01, 0.01)), Measured::new(0.0, 0.1));
        assert_eq!(root(Measured::new(-1.0, 0.01)), Measured::default());
    }
}
