//! The error that the measurements themselves show for a formula, or the reason why they show none.

use super::analysis::{Analysis, Sampling};
use super::channels::{Averages, Channel};
use super::estimate::Withheld;
use super::excursion::{Yardstick, with_three_flips};
use super::formula::{Definition, Formula, Input};
use crate::stats::jackknife_error;

/// The error of a mean needs the variance to this relative error: that of 16 rare events.
const VARIANCE_FOR_MEANS: f64 = 0.25;
/// A fluctuation such as c or χ needs it to that of 44, or its error is far from symmetric.
pub(super) const VARIANCE_FOR_FLUCTUATIONS: f64 = 0.15;
/// Widens the error of a fluctuation by a quarter at that limit, and by 1% at a fifth of it.
pub(super) const SKEW: f64 = 12.0;
/// Fewer independent samples may be alike by chance, and so hide how little they show of their
/// spread: for a mean, and for a fluctuation.
const MIN_SAMPLES: [f64; 2] = [50.0, 200.0];

pub(super) type SamplingError = Result<f64, Withheld>;

impl Analysis<'_> {
    pub(super) fn sampling_error(&self, formula: &Formula) -> SamplingError {
        let (setup, averages) = (self.sampling.setup, self.averages());
        let shift = |changed: &Averages| (formula.of(changed) - formula.of(averages)).abs();
        formula.inputs.iter().try_for_each(|&input| self.require_mixed(input))?;
        let varying = || formula.inputs.iter().filter(|input| !self.is_constant(input.channel));
        if varying().next().is_none() {
            return Ok(shift(&with_three_flips(setup, averages)));
        }
        let (mut widened, mut skew) = (*averages, 1.0f64);
        for &input in varying() {
            let relative = self.relative_error_of_variance(input)?;
            let of_mean = self.error(input.channel).ok_or(Withheld::Unmixed)?;
            if let Definition::Mean(_) = formula.definition {
                return Ok(of_mean);
            }
            // A variance such as 1 − ⟨m⟩² can be flat in the mean. Its error is then of second
            // order, which the jackknife misses.
            widened[input.channel].squares += 3.0 * averages[input.channel].count * of_mean.powi(2);
            // A run that sees too few events by chance finds too small a variance, and too small
            // an error of it as well.
            if input.is_fluctuation {
                skew = skew.max(1.0 + SKEW * relative * relative);
            }
        }
        let error =
            jackknife_error(self.jackknife_samples().iter().map(|sample| formula.of(sample)));
        Ok(skew * error.hypot(shift(&widened)))
    }

    fn require_mixed(&self, Input { channel, is_fluctuation }: Input) -> Result<(), Withheld> {
        let Sampling { setup, independent, .. } = self.sampling;
        // Chains that all keep the same sign agree, yet the true mean is 0.
        let signed = channel == Channel::order(&setup.model) && setup.is_symmetric()
            || channel == Channel::Magnetization && setup.is_unbiased();
        if independent && self.averages().count() < MIN_SAMPLES[usize::from(is_fluctuation)] {
            Err(Withheld::FewSamples)
        } else if !self.passes(channel) || signed && self.is_lopsided(channel) {
            Err(Withheld::Unmixed)
        } else {
            Ok(())
        }
    }

    /// Fails if the variance comes from too few events to be known well enough.
    fn relative_error_of_variance(
        &self,
        Input { channel, is_fluctuation }: Input,
    ) -> SamplingError {
        let variances = self.jackknife_samples().iter().map(|sample| sample[channel].variance());
        let relative = jackknife_error(variances) / self.moments(channel).variance();
        let allowed = if is_fluctuation { VARIANCE_FOR_FLUCTUATIONS } else { VARIANCE_FOR_MEANS };
        if relative > allowed { Err(Withheld::RareEvents) } else { Ok(relative) }
    }

    /// Whether the mean is further from 0 than a symmetric series could be by chance.
    fn is_lopsided(&self, channel: Channel) -> bool {
        self.moments(channel).mean.abs() > 6.0 * self.error(channel).unwrap_or(0.0)
    }

    /// The errors against which the effect of hidden states is measured.
    pub(super) fn yardstick(&self) -> Yardstick {
        let with_error =
            |(_, formula)| self.sampling_error(&formula).ok().map(|error| (formula, error));
        Yardstick {
            averages: *self.averages(),
            errors: self.formulas().into_iter().filter_map(with_error).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Backend, Setup, Simulation};
    use crate::measure::record::{Record, Rows};
    use crate::model::{Algorithm, Boundary, Lattice, LatticeKind, Model};

    /// ⟨m²⟩ / ⟨|m|⟩². Its two channels move together, so adding their errors would overstate its own.
    #[test]
    fn a_function_of_two_channels_has_the_error_that_its_scatter_shows() {
        let model = Model::new(Lattice::new(LatticeKind::Square, &[3], Boundary::Open).unwrap());
        let sum = |of: fn(f64) -> f64| {
            let term = |state: usize| {
                let spins: Vec<i8> = (0..9).map(|site| 2 * (state >> site & 1) as i8 - 1).collect();
                of(f64::from(spins.iter().sum::<i8>())) * (-0.4 * model.energy(&spins)).exp()
            };
            (0..512).map(term).sum::<f64>()
        };
        let exact = sum(|m| m * m) * sum(|_| 1.0) / sum(f64::abs).powi(2);
        let ratio = Definition::Function(|at| {
            at.mean(Channel::SquaredMagnetization) / at.mean(Channel::AbsMagnetization).powi(2)
        });
        let sigmas = (0..100).map(|seed| {
            let setup = Setup::new(model.clone(), Algorithm::Metropolis, 0.4, seed);
            let measured = Simulation::new(&setup, &Backend::Cpu.into()).unwrap().advance(4000, 1);
            let mut records = Record::all(&model, setup.chains);
            let (measured, rows) =
                (measured.unwrap(), Rows { burning: 100, regular: 4000, all: 4000 });
            Record::absorb(&mut records, rows, &setup, |chain, first, into| {
                into.copy_from_slice(&measured[chain][first..][..into.len()])
            });
            let sampling = Sampling {
                setup: &setup,
                burn_in: Some(100),
                measure_every: 1,
                independent: false,
            };
            let (analysis, formula) =
                (Analysis::new(sampling, &records), Formula::new(ratio, &setup));
            assert_eq!(formula.inputs.len(), 2);
            (formula.of(analysis.averages()) - exact) / analysis.sampling_error(&formula).unwrap()
        });
        let sigmas = crate::stats::Moments::of(&sigmas.collect::<Vec<_>>());
        assert!(sigmas.mean.abs() < 0.35 && (0.6..1.5).contains(&sigmas.variance()), "{sigmas:?}");
    }
}
