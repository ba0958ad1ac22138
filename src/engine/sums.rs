//! What an engine counts in a sweep, and the measurement that follows from it.

use crate::model::Measurement;

/// One replica after one sweep. The packed engines count integers, which add exactly over
/// threads and slabs, and every backend gives the same measurement.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    /// Σ s_u s_v over the bonds of a lattice with one coupling.
    pub bonds: i64,
    /// Σ s.
    pub total: i64,
    /// See [`crate::model::Sublattices::order`].
    pub order: f64,
    /// The moves that changed the state, and those that were tried.
    pub changed: u64,
    pub tried: u64,
    /// Where `bonds` is not used: Σ w s_u s_v over the edges and Σ h s over the vertices' own fields.
    pub weighted: [f64; 2],
}

impl Sums {
    /// After one attempt at each site, from the up spins with even and with odd x + y + z.
    #[inline(always)]
    pub(crate) fn of_sweep(sites: usize, ups: [u64; 2], bonds: i64, changed: u64) -> Self {
        let sites = sites as i64;
        let [even, odd] = [2 * ups[0] as i64 - (sites + 1) / 2, 2 * ups[1] as i64 - sites / 2];
        Self {
            bonds,
            total: even + odd,
            order: (even - odd) as f64,
            changed,
            tried: sites as u64,
            weighted: [0.0; 2],
        }
    }

    /// For a model of `sites` sites with this `coupling`, in the uniform `field`.
    #[inline]
    pub(crate) fn measurement(self, coupling: f64, sites: f64, field: f64) -> Measurement {
        let Self { weighted: [edges, own_fields], .. } = self;
        let (bonds, total) = (self.bonds as f64 + edges, self.total as f64);
        Measurement {
            // Subtracting from 0 keeps "-0" out of the files.
            energy: (0.0 - coupling * bonds - own_fields - field * total) / sites,
            magnetization: total / sites,
            sublattice_order: self.order / sites,
            acceptance: self.changed as f64 / self.tried as f64,
            duration: self.tried as f64 / sites,
        }
    }
}
