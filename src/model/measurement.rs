//! What is measured of a chain, from integer sums.

use serde::{Deserialize, Serialize};

use super::{Lattice, Model};

/// One chain after one sweep, per site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 5]", into = "[f64; 5]")]
pub struct Measurement {
    /// H / N, the field term included.
    pub energy: f64,
    /// Σ s / N.
    pub magnetization: f64,
    /// The same with the sign of one sublattice reversed.
    pub staggered_magnetization: f64,
    /// The share of this sweep's attempts that changed the state.
    pub acceptance: f64,
    /// The length of this sweep in units of N updates: 1, except for Wolff's fixed number of clusters.
    pub duration: f64,
}

impl From<[f64; 5]> for Measurement {
    fn from(
        [energy, magnetization, staggered_magnetization, acceptance, duration]: [f64; 5],
    ) -> Self {
        Self { energy, magnetization, staggered_magnetization, acceptance, duration }
    }
}

impl From<Measurement> for [f64; 5] {
    fn from(m: Measurement) -> Self {
        [m.energy, m.magnetization, m.staggered_magnetization, m.acceptance, m.duration]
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

impl Tally {
    /// From the up spins with even and with odd x + y + z.
    pub(crate) fn from_counts(lattice: &Lattice, ups: [u64; 2], bonds: i64, flips: u64) -> Self {
        let sites = lattice.sites() as i64;
        Self {
            bonds,
            spins: [2 * ups[0] as i64 - (sites + 1) / 2, 2 * ups[1] as i64 - sites / 2],
            flips,
        }
    }
}

impl Model {
    pub(crate) fn measurement(&self, field: f64, tally: Tally) -> Measurement {
        self.weighted_measurement(field, (tally.bonds as f64, 0.0), tally)
    }

    /// The same with the [`super::Network::sums`] in place of the tally's bonds.
    pub(crate) fn weighted_measurement(
        &self,
        field: f64,
        (bonds, own): (f64, f64),
        tally: Tally,
    ) -> Measurement {
        let sites = self.sites() as f64;
        let [even, odd] = tally.spins;
        let total = (even + odd) as f64;
        Measurement {
            // Subtracting from 0 keeps "-0" out of the files.
            energy: (0.0 - self.coupling * bonds - own - field * total) / sites,
            magnetization: total / sites,
            staggered_magnetization: (even - odd) as f64 / sites,
            acceptance: tally.flips as f64 / sites,
            duration: 1.0,
        }
    }

    /// The signed order parameter.
    pub(crate) fn order(&self, measurement: &Measurement) -> f64 {
        if self.is_staggered() {
            measurement.staggered_magnetization
        } else {
            measurement.magnetization
        }
    }
}
