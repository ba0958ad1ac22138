//! The Hamiltonian, and the measurements that follow from integer sums over a lattice.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Exact, Lattice, LatticeKind, Shape, kaufman};
use crate::error::{Result, invalid, require};

/// H = −J Σ s_u s_v − h Σ s_v, with each bond counted once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// Where the spins sit.
    #[serde(flatten)]
    pub lattice: Lattice,
    /// J: positive for a ferromagnet.
    pub coupling: f64,
    /// The uniform field h.
    pub field: f64,
}

/// One chain after one sweep, per site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 4]", into = "[f64; 4]")]
pub struct Measurement {
    /// H / N, the field term included.
    pub energy: f64,
    /// Σ s / N.
    pub magnetization: f64,
    /// The same with the sign of one sublattice reversed.
    pub staggered_magnetization: f64,
    /// The share of this sweep's attempts that changed the state.
    pub acceptance: f64,
}

impl From<[f64; 4]> for Measurement {
    fn from([energy, magnetization, staggered_magnetization, acceptance]: [f64; 4]) -> Self {
        Self { energy, magnetization, staggered_magnetization, acceptance }
    }
}

impl From<Measurement> for [f64; 4] {
    fn from(m: Measurement) -> Self {
        [m.energy, m.magnetization, m.staggered_magnetization, m.acceptance]
    }
}

/// The integer sums behind a [`Measurement`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    /// Σ s_u s_v over bonds.
    pub bonds: i64,
    /// Σ s over each checkerboard colour.
    pub spins: [i64; 2],
    pub flips: u64,
}

impl Model {
    /// The ferromagnet with J = 1 and no field.
    pub fn new(lattice: Lattice) -> Self {
        Self { lattice, coupling: 1.0, field: 0.0 }
    }

    /// The number of spins.
    pub fn sites(&self) -> usize {
        self.shape().sites()
    }

    /// β_c of the infinite lattice, where it is known.
    pub fn critical_beta(&self) -> Result<f64> {
        self.validate()?;
        let kind = self.lattice.kind();
        require!(
            self.coupling != 0.0 && self.field == 0.0,
            "`critical` needs a coupling and no field; give the temperature as a number"
        );
        let beta = kind.critical_beta().ok_or_else(|| {
            invalid!("a {kind} has no critical temperature; give the temperature as a number")
        })?;
        Ok(beta / self.coupling.abs())
    }

    /// The exact energy and specific heat of this very lattice, where they are known.
    pub fn exact(&self, beta: f64) -> Option<Exact> {
        let lattice = &self.lattice;
        let torus = lattice.kind() == LatticeKind::Square && lattice.is_periodic();
        // Reversing one sublattice turns the antiferromagnet into the ferromagnet.
        let ferromagnet = self.coupling > 0.0 || lattice.has_checkerboard();
        if !(torus && ferromagnet && self.field == 0.0 && self.coupling != 0.0) {
            return None;
        }
        let scale = self.coupling.abs();
        let exact = kaufman(lattice.sides()[0], lattice.sides()[1], beta * scale);
        Some(Exact { energy: exact.energy * scale, ..exact })
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.lattice.validate()?;
        validate_energy("coupling", self.coupling)?;
        validate_energy("field", self.field)
    }

    /// The same model with at most about `sites` sites, for a trial of its speed.
    pub(crate) fn shrunk(&self, sites: usize) -> Self {
        Self { lattice: self.lattice.shrunk(sites), ..self.clone() }
    }

    pub(crate) fn shape(&self) -> Shape {
        self.lattice.shape()
    }

    /// Whether the order parameter is the staggered magnetisation.
    pub(crate) fn is_staggered(&self) -> bool {
        self.coupling < 0.0
    }

    pub(crate) fn is_ferromagnet_in_field(&self) -> bool {
        self.field != 0.0 && self.coupling > 0.0
    }

    /// Whether reversing every spin keeps the energy.
    pub(crate) fn is_unbiased(&self) -> bool {
        self.field == 0.0
    }

    /// Whether a symmetry makes the mean of the order parameter vanish.
    pub(crate) fn is_symmetric(&self) -> bool {
        // A reflection across an even side swaps the sublattices and keeps the field.
        let swappable = self.lattice.sides().iter().any(|side| side % 2 == 0);
        self.is_unbiased() || self.is_staggered() && swappable
    }

    /// The signed order parameter.
    pub(crate) fn order(&self, measurement: &Measurement) -> f64 {
        if self.is_staggered() {
            measurement.staggered_magnetization
        } else {
            measurement.magnetization
        }
    }

    /// The most that one flip can change H.
    pub(crate) fn largest_step(&self) -> f64 {
        2.0 * (2.0 * self.lattice.dimension() as f64 * self.coupling.abs() + self.field.abs())
    }

    pub(crate) fn measurement(&self, field: f64, tally: Tally) -> Measurement {
        let sites = self.sites() as f64;
        let [even, odd] = tally.spins;
        let total = (even + odd) as f64;
        Measurement {
            // Subtracting from 0 keeps "-0" out of the files.
            energy: (0.0 - self.coupling * tally.bonds as f64 - field * total) / sites,
            magnetization: total / sites,
            staggered_magnetization: (even - odd) as f64 / sites,
            acceptance: tally.flips as f64 / sites,
        }
    }
}

/// Keeps the square of an energy, and so every variance, within the range of `f64`.
pub(super) fn validate_energy(name: &str, value: f64) -> Result<()> {
    require!(
        value == 0.0 || (1e-100..=1e100).contains(&value.abs()),
        "the {name} is {value:e}; it must be 0 or of a size between 1e-100 and 1e100"
    );
    Ok(())
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, J = {}, h = {}", self.lattice, self.coupling, self.field)
    }
}
