//! The thermal averages of many systems at one temperature, in groups for a jackknife.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::thermal::{ENERGY, JUDGED, Moment, OVERLAP, Thermal};
use crate::stats::Measured;

/// System k is in group k modulo this.
const GROUPS: usize = 100;
/// Fewer systems show too little of their spread.
const MIN_SYSTEMS: usize = 4;
/// A spread that comes from no more groups than this says little about the rare ones.
const FEW_OUTLIERS: f64 = 3.0;
/// The chance that a drift which is only noise is taken for a real one.
const FALSE_ALARM: f64 = 1e-5;

#[derive(Clone, Default)]
pub(crate) struct Pool {
    /// The number of systems and the sum of their averages, for each group and for all.
    groups: Vec<(f64, Thermal)>,
    total: Thermal,
    pub systems: usize,
}

impl Pool {
    pub(crate) fn add(&mut self, thermal: &Thermal) {
        self.groups.resize(GROUPS.min(self.systems + 1), Default::default());
        let (count, sum) = &mut self.groups[self.systems % GROUPS];
        (*count, *sum) = (*count + 1.0, sum.plus(1.0, thermal));
        (self.total, self.systems) = (self.total.plus(1.0, thermal), self.systems + 1);
    }

    /// The groups of a jackknife. There are none if the systems are too few for one.
    pub(crate) fn groups(&self) -> usize {
        if self.systems < MIN_SYSTEMS { 0 } else { self.groups.len() }
    }

    /// The means over all systems but those of the group `skipped`.
    pub(crate) fn mean(&self, skipped: Option<usize>) -> Thermal {
        let (count, sum) = skipped.map(|group| self.groups[group]).unwrap_or_default();
        Thermal::default().plus(1.0 / (self.systems as f64 - count), &self.total.plus(-1.0, &sum))
    }

    /// A function of the means.
    pub(crate) fn measured(&self, function: impl Fn(&Thermal) -> f64) -> Measured {
        self.spread(|skipped| Some(function(&self.mean(skipped))))
    }

    /// An `estimate` from all groups but one, if that is given. With few groups the error is itself uncertain, and is
    /// widened to the standard deviation of Student's distribution.
    pub(crate) fn spread(&self, estimate: impl Fn(Option<usize>) -> Option<f64>) -> Measured {
        let (Measured { mean, error }, groups) =
            (Measured::jackknife(self.groups(), estimate), self.groups() as f64);
        Measured {
            mean,
            error: error.map(|error| error * ((groups - 1.0) / (groups - 3.0)).sqrt()),
        }
    }

    fn jackknife(&self, function: impl Fn(&Thermal) -> f64) -> Measured {
        Measured::jackknife(self.groups(), |skipped| Some(function(&self.mean(skipped))))
    }

    /// Whether the systems differ by little more than thermal noise, or only a few of them do. Then a
    /// kind of sample that chance has left out could outweigh their whole spread.
    pub(crate) fn seems_uniform(&self) -> bool {
        [ENERGY, OVERLAP].into_iter().any(|judged| {
            let [level, drift] = [Moment::Level(judged), Moment::Drift(judged)];
            let squares = (0..self.groups())
                .map(|group| (self.mean(Some(group))[level] - self.mean(None)[level]).powi(2));
            let (second, fourth) = squares
                .fold((0.0, 0.0), |(second, fourth), own| (second + own, fourth + own * own));
            let [spread, noise] =
                [level, drift].map(|moment| self.jackknife(|at| at[moment]).error.unwrap_or(0.0));
            spread <= 1.5 * noise || second * second <= FEW_OUTLIERS * fourth
        })
    }

    /// Whether the last two windows of time disagree, or the two kinds of start do: beyond chance, and
    /// by more than the error of the average.
    pub(crate) fn is_drifting(&self) -> bool {
        let Ok(student) = StudentsT::new(0.0, 1.0, self.groups() as f64 - 1.0) else {
            return false;
        };
        let sigmas = student.inverse_cdf(1.0 - FALSE_ALARM / 2.0);
        let matters = |judged: usize, moment: Moment| {
            let (gap, level) =
                (self.jackknife(|at| at[moment]), self.jackknife(|at| at[Moment::Level(judged)]));
            let size = gap.mean.unwrap_or(0.0).abs() - 1e-12 * level.mean.unwrap_or(0.0).abs();
            gap.error
                .zip(level.error)
                .is_some_and(|(noise, error)| size > sigmas * noise && size > error)
        };
        (0..JUDGED).any(|judged| {
            matters(judged, Moment::Drift(judged)) || matters(judged, Moment::Split(judged))
        })
    }
}
