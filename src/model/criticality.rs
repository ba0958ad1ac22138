//! Which models have a critical point, and how slowly finite lattices approach it.

use super::{Lattice, Model};

/// Exponents of the Ising class that set the forms of the corrections to scaling.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Universality {
    pub dimension: usize,
    pub nu: f64,
    pub beta_over_nu: f64,
    /// Corrections in the bulk fall as L^−ω. An open boundary adds some in 1 / L.
    pub omega: f64,
}

impl Lattice {
    /// The shortest side that has bonds along it.
    pub(crate) fn shortest_side(&self) -> f64 {
        self.sides().iter().filter(|&&side| side > 1).min().map_or(1.0, |&side| side as f64)
    }

    /// The lattice's class, unless it is a chain. A side of 1 adds no dimension.
    pub(crate) fn universality(&self) -> Option<Universality> {
        let dimension = self.sides().iter().filter(|&&side| side > 1).count();
        match dimension {
            // The analytic background of χ gives ω = γ/ν.
            2 => Some(Universality { dimension, nu: 1.0, beta_over_nu: 0.125, omega: 1.75 }),
            // η = 0.03627 and ω = 0.832 (Hasenbusch, arXiv:1004.4486), and β/ν = (1 + η) / 2.
            3 => Some(Universality { dimension, nu: 0.63, beta_over_nu: 0.518_135, omega: 0.83 }),
            _ => None,
        }
    }
}

impl Model {
    /// The class of the transition at which the order parameter sets in, or why there is none.
    pub(crate) fn transition(&self) -> Result<Universality, &'static str> {
        let lattice = self.lattice().ok_or("a graph has no sizes to scale")?;
        let class = lattice.universality().ok_or("a chain has no phase transition")?;
        let saturating = lattice.coordination() as f64 * self.coupling.abs();
        match () {
            () if self.coupling == 0.0 => Err("free spins have no phase transition"),
            () if self.is_frustrated() => Err("a frustrated model has no order in m to scale"),
            () if self.is_ferromagnet_in_field() => {
                Err("a ferromagnet in a field has no phase transition")
            }
            () if self.field.abs() >= saturating => Err("so strong a field leaves no transition"),
            () => Ok(class),
        }
    }
}
