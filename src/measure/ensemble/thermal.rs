//! The thermal averages of one system at one temperature.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// The quantities whose mixing is judged: the energy, the order parameter and q².
pub(crate) const JUDGED: usize = 3;
pub(super) const ENERGY: usize = 0;
pub(super) const OVERLAP: usize = 2;

/// One entry of a [`Thermal`]. An `usize` is the number of a judged quantity.
#[derive(Clone, Copy)]
pub(crate) enum Moment {
    Energy,
    EnergyVariance,
    /// Those of m, and the same of the order parameter.
    Magnetic(Power),
    Ordered(Power),
    SquaredOverlap,
    QuarticOverlap,
    /// |q(k)|² at the longest wavelength.
    Wave,
    LinkOverlap,
    /// S(k) / N of the order parameter at the longest wavelength.
    OrderWave,
    /// τ_int in sweeps.
    Time(usize),
    /// The mean in the last window of time, and that less the mean in the window before.
    Level(usize),
    Drift(usize),
    /// The mean of the chains from ordered starts less that of those from random ones.
    Split(usize),
}

#[derive(Clone, Copy)]
pub(crate) enum Power {
    Signed,
    Modulus,
    Square,
    Fourth,
    /// The variances of the first two.
    Variance,
    ModulusVariance,
}

const POWERS: usize = 6;
const MOMENTS: usize = 7 + 2 * POWERS + 4 * JUDGED;

impl Moment {
    fn place(self) -> usize {
        match self {
            Self::Energy => 0,
            Self::EnergyVariance => 1,
            Self::SquaredOverlap => 2,
            Self::QuarticOverlap => 3,
            Self::Wave => 4,
            Self::LinkOverlap => 5,
            Self::OrderWave => MOMENTS - 1,
            Self::Magnetic(power) => 6 + power as usize,
            Self::Ordered(power) => 6 + POWERS + power as usize,
            Self::Time(judged) => 6 + 2 * POWERS + 4 * judged,
            Self::Level(judged) => Self::Time(judged).place() + 1,
            Self::Drift(judged) => Self::Time(judged).place() + 2,
            Self::Split(judged) => Self::Time(judged).place() + 3,
        }
    }
}

/// Also their sums or means over systems. Checkpoints hold the entries in this order.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "Vec<f64>")]
pub(crate) struct Thermal([f64; MOMENTS]);

/// An entry that a checkpoint lacks is unknown.
impl From<Vec<f64>> for Thermal {
    fn from(stored: Vec<f64>) -> Self {
        Self(std::array::from_fn(|place| stored.get(place).copied().unwrap_or(f64::NAN)))
    }
}

impl Thermal {
    /// `self` plus `factor` times `other`.
    pub(crate) fn plus(&self, factor: f64, other: &Self) -> Self {
        Self(std::array::from_fn(|place| self.0[place] + factor * other.0[place]))
    }
}

impl Index<Moment> for Thermal {
    type Output = f64;

    fn index(&self, moment: Moment) -> &f64 {
        &self.0[moment.place()]
    }
}

impl IndexMut<Moment> for Thermal {
    fn index_mut(&mut self, moment: Moment) -> &mut f64 {
        &mut self.0[moment.place()]
    }
}
