//! Update rules, and the threshold tables that they become.

use serde::{Deserialize, Serialize};

use super::{Chance, Conditions};

/// How the spins move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Algorithm {
    /// Heat bath: a spin is drawn afresh, given its neighbours.
    Glauber,
    /// A spin flips with probability min(1, exp(−βΔH)).
    Metropolis,
}

/// What Metropolis does with a flip that costs next to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Ties {
    /// Halve its probability when |βΔH| < 0.1, which makes ordered sweeps ergodic.
    Half,
    /// The textbook rule. In a fixed order it cannot reach every state.
    Accept,
}

crate::display_as_option!(Algorithm, Ties);

/// An algorithm with its options.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dynamics {
    /// How the spins move.
    pub algorithm: Algorithm,
    /// Metropolis's tie rule.
    pub ties: Ties,
}

impl From<Algorithm> for Dynamics {
    fn from(algorithm: Algorithm) -> Self {
        Self { algorithm, ties: Ties::Half }
    }
}

impl std::fmt::Display for Dynamics {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.algorithm)
    }
}

/// Below this |βΔH| a flip counts as a tie.
const NEAR_TIE: f64 = 0.1;

impl Dynamics {
    /// For Glauber, the chance that the spin is set up; for Metropolis, that it flips.
    pub(crate) fn chance(self, beta: f64, spin: f64, local_field: f64) -> Chance {
        // At T = 0 a tie is ∞ · 0.
        let x = if local_field == 0.0 { 0.0 } else { 2.0 * beta * local_field };
        match self.algorithm {
            Algorithm::Glauber => Chance::logistic(x),
            Algorithm::Metropolis if self.ties == Ties::Half && x.abs() < NEAR_TIE => {
                Chance::boltzmann(spin * x).halved()
            }
            Algorithm::Metropolis => Chance::boltzmann(spin * x),
        }
    }
}

/// Adds the two, and recognises a tie such as 6 · 0.1 − 0.6 that rounding would hide.
fn local_field(exchange: f64, field: f64) -> f64 {
    let sum = exchange + field;
    if sum.abs() < 1e-14 * field.abs() { 0.0 } else { sum }
}

pub(crate) const MAX_NEIGHBOURS: usize = 6;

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
