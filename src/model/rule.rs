//! Update rules, and the threshold tables that they become.

use serde::{Deserialize, Serialize};

use super::kinds::MAX_NEIGHBOURS;
use super::{Chance, Conditions, Model};
use crate::choice::choices;

choices! {
    /// How the spins move.
    // Their positions enter the seeds of studies, so new ones go last.
    pub enum Algorithm {
        /// Heat bath: a spin is drawn afresh, given its neighbours.
        Glauber = "glauber",
        /// A spin flips with probability min(1, exp(−βΔH)).
        Metropolis = "metropolis",
        /// The spins at the ends of a bond swap, which conserves the magnetisation.
        Kawasaki = "kawasaki",
        /// One cluster is grown and flipped at a time.
        Wolff = "wolff",
        /// All clusters are found, and each gets a fresh sign.
        SwendsenWang = "swendsen-wang",
    }
}

impl Algorithm {
    /// Whether its sweeps are a physical time.
    pub fn is_local(self) -> bool {
        !matches!(self, Self::Wolff | Self::SwendsenWang)
    }

    /// Whether it is Glauber or Metropolis.
    pub fn is_single_spin(self) -> bool {
        matches!(self, Self::Glauber | Self::Metropolis)
    }
}

choices! {
    /// The order in which Glauber and Metropolis visit the sites.
    pub enum Order {
        /// One colour class after another.
        Checkerboard = "checkerboard",
        /// N uniformly chosen sites a sweep.
        Random = "random",
    }
}

choices! {
    /// What Metropolis does with a flip that costs next to nothing.
    pub enum Ties {
        /// Halve its probability when |βΔH| < 0.1, which makes ordered sweeps ergodic.
        Half = "half",
        /// The textbook rule. In a fixed order it cannot reach every state.
        Accept = "accept",
    }
}

/// An algorithm with its options.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dynamics {
    /// How the spins move.
    pub algorithm: Algorithm,
    /// The order of single-spin updates.
    pub order: Order,
    /// Metropolis's tie rule.
    pub ties: Ties,
    /// The m that Kawasaki dynamics conserves. By default that of the start file, or else 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub magnetization: Option<f64>,
}

impl From<Algorithm> for Dynamics {
    fn from(algorithm: Algorithm) -> Self {
        Self { algorithm, order: Order::Checkerboard, ties: Ties::Half, magnetization: None }
    }
}

impl std::fmt::Display for Dynamics {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.order {
            Order::Random if self.algorithm.is_single_spin() => {
                write!(f, "{} in random order", self.algorithm)
            }
            _ => write!(f, "{}", self.algorithm),
        }
    }
}

/// Below this |βΔH| a flip counts as a tie.
const NEAR_TIE: f64 = 0.1;

/// βE, which is 0 for E = 0 even at T = 0.
#[inline]
pub(crate) fn in_thermal_units(beta: f64, energy: f64) -> f64 {
    if energy == 0.0 { 0.0 } else { beta * energy }
}

/// The chance that a satisfied bond of this strength joins a cluster: 1 − exp(−2β|J|).
pub(crate) fn activation(beta: f64, strength: f64) -> Chance {
    Chance::boltzmann(in_thermal_units(beta, 2.0 * strength.abs())).complement()
}

impl Dynamics {
    /// Random order needs no halving of ties, so it takes the textbook rule, unless every move is
    /// a tie, which would fix the parity of the number of up spins, or T = 0.
    pub fn in_random_order(algorithm: Algorithm, model: &Model, beta: f64) -> Self {
        let textbook = beta > 0.0 && beta.is_finite() && model.largest_step() > 0.0;
        Self {
            order: Order::Random,
            ties: if textbook { Ties::Accept } else { Ties::Half },
            ..algorithm.into()
        }
    }

    /// Whether the sweeps go through the colour classes in a fixed order.
    pub(crate) fn is_ordered(self) -> bool {
        self.algorithm.is_single_spin() && self.order == Order::Checkerboard
    }

    /// Whether some states cannot be reached from others.
    pub(crate) fn is_textbook_sweep(self) -> bool {
        self.is_ordered() && self.algorithm == Algorithm::Metropolis && self.ties == Ties::Accept
    }

    pub(crate) fn is_conserving(self) -> bool {
        self.algorithm == Algorithm::Kawasaki
    }

    /// For Glauber, the chance that the spin is set up; for Metropolis, that it flips.
    pub(crate) fn chance(self, beta: f64, spin: f64, local_field: f64) -> Chance {
        let x = in_thermal_units(beta, 2.0 * local_field);
        match self.algorithm {
            Algorithm::Glauber => Chance::logistic(x),
            Algorithm::Metropolis if self.ties == Ties::Half && x.abs() < NEAR_TIE => {
                Chance::boltzmann(spin * x).halved()
            }
            _ => Chance::boltzmann(spin * x),
        }
    }
}

/// Adds the two, and recognises a tie such as 6 · 0.1 − 0.6 that rounding would hide.
pub(crate) fn local_field(exchange: f64, field: f64) -> f64 {
    let sum = exchange + field;
    if sum.abs() < 1e-14 * field.abs() { 0.0 } else { sum }
}

/// A single-spin rule on a lattice, for every spin and every sum of its neighbours.
#[derive(Clone, Debug)]
pub(crate) struct Update {
    /// Whether the event flips the spin. Otherwise it sets it up, and its absence sets it down.
    pub flips: bool,
    chances: [[Chance; 2 * MAX_NEIGHBOURS + 1]; 2],
}

impl Update {
    pub(crate) fn new(dynamics: Dynamics, coupling: f64, conditions: Conditions) -> Self {
        Self::from_fn(dynamics.algorithm == Algorithm::Metropolis, |spin, sum| {
            let field = local_field(coupling * f64::from(sum), conditions.field);
            dynamics.chance(conditions.beta, spin.into(), field)
        })
    }

    /// Changes nothing, so that a sweep only measures.
    pub(crate) fn idle() -> Self {
        Self::from_fn(true, |_, _| Chance::NEVER)
    }

    pub(crate) fn from_fn(flips: bool, mut chance: impl FnMut(i8, i8) -> Chance) -> Self {
        let chances = [-1, 1].map(|spin| {
            std::array::from_fn(|index| chance(spin, index as i8 - MAX_NEIGHBOURS as i8))
        });
        Self { flips, chances }
    }

    #[inline]
    pub(crate) fn chance(&self, spin: i8, neighbour_sum: i8) -> Chance {
        self.chances[usize::from(spin > 0)][(neighbour_sum + MAX_NEIGHBOURS as i8) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COIN: Chance = Chance::Below(1 << 63);

    #[test]
    fn at_zero_temperature_downhill_is_certain_ties_are_a_coin_and_uphill_is_barred() {
        let cold = Conditions { beta: f64::INFINITY, field: -0.6 };
        let update = Update::new(Algorithm::Metropolis.into(), 0.1, cold);
        assert_eq!(update.chance(1, 4), Chance::Certain);
        assert_eq!(update.chance(1, 6), COIN);
        assert_eq!(update.chance(-1, 4), Chance::NEVER);
    }

    #[test]
    fn near_ties_are_halved_in_both_directions_unless_accepted() {
        let half = Dynamics::from(Algorithm::Metropolis);
        assert_eq!(half.chance(1.0, -1.0, 0.04), COIN);
        assert_eq!(half.chance(1.0, 1.0, 0.04), Chance::boltzmann(0.08).halved());
        assert_eq!(half.chance(1.0, -1.0, 0.06), Chance::Certain);
        assert_eq!(Dynamics { ties: Ties::Accept, ..half }.chance(1.0, 1.0, 0.0), Chance::Certain);
    }
}
