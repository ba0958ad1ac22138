//! The sublattices of an ordered state, and the order parameter that follows from their spins.

use super::cell::Cell;
use super::wave::{MAX_WAVES, Wave};
use crate::choice::choices;

choices! {
    /// What drives the verdict, the Binder cumulant and the crossings.
    pub enum OrderParameter {
        /// The magnetisation m.
        Uniform = "uniform",
        /// m with one of two sublattices reversed.
        Staggered = "staggered",
        /// √(m_x² + m_y² + …) over the directions of stripes.
        Stripe = "stripe",
        /// |Σ s exp(2πi (x + y) / 3)| / N on the triangular lattice.
        ThreeSublattice = "three-sublattice",
        /// The overlap q = Σ s s′ / N of two independent chains, for glasses.
        Overlap = "overlap",
    }
}

impl OrderParameter {
    /// Whether it has several components, so that only its modulus is measured.
    pub(crate) fn is_vector(self) -> bool {
        matches!(self, Self::Stripe | Self::ThreeSublattice)
    }
}

/// The most sublattices of any order parameter.
pub(crate) const MAX_SUBLATTICES: usize = 1 << MAX_WAVES;

/// A division of the sites, such that the order parameter is a function of Σ s over each part.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Sublattices {
    /// Bit i of a sublattice's number is set if its sites are down in wave i.
    Waves(Vec<Wave>),
    /// Those of the triangular lattice, (x + y) mod 3.
    Three,
}

impl Sublattices {
    pub(crate) fn count(&self) -> usize {
        match self {
            Self::Waves(waves) => 1 << waves.len(),
            Self::Three => 3,
        }
    }

    /// They repeat after this many cells along each axis.
    pub(crate) fn period(&self) -> usize {
        if *self == Self::Three { 3 } else { 2 }
    }

    /// The sublattice of a site of a lattice.
    #[inline]
    pub(crate) fn of(&self, cell: Cell, within: usize) -> usize {
        match self {
            Self::Waves(waves) => waves
                .iter()
                .rfold(0, |bits, wave| bits << 1 | usize::from(wave.is_down(cell, within))),
            Self::Three => (cell[0] + cell[1]) % 3,
        }
    }

    /// The number of ordered states: each wave or each choice of one sublattice, and its reverse.
    pub(crate) fn states(&self) -> usize {
        match self {
            Self::Waves(waves) => 2 * waves.len(),
            Self::Three => 6,
        }
    }

    /// The spin of a sublattice in one of those. An odd state is the reverse of the one before it.
    pub(crate) fn spin(&self, state: usize, sublattice: usize) -> i8 {
        let is_down = match self {
            Self::Waves(_) => sublattice >> (state / 2) & 1 == 1,
            Self::Three => sublattice == state / 2,
        };
        if is_down == state.is_multiple_of(2) { -1 } else { 1 }
    }

    /// For each component of the order parameter, the weight of each sublattice in it.
    pub(super) fn components(&self) -> Vec<Vec<f64>> {
        let of_wave =
            |wave| (0..self.count()).map(|part| self.spin(2 * wave, part).into()).collect();
        let sine = 0.75f64.sqrt();
        match self {
            Self::Waves(waves) => (0..waves.len()).map(of_wave).collect(),
            Self::Three => vec![vec![1.0, -0.5, -0.5], vec![0.0, sine, -sine]],
        }
    }

    /// N times the order parameter, from Σ s over each sublattice. It has a sign if there are two,
    /// and is a modulus otherwise. States that a symmetry relates give the very same number.
    pub(crate) fn order(&self, sums: &[i64]) -> f64 {
        let along = |wave: usize| -> i64 {
            sums.iter()
                .enumerate()
                .map(|(part, sum)| i64::from(self.spin(2 * wave, part)) * sum)
                .sum()
        };
        let square = |x: i64| i128::from(x).pow(2);
        let squared = match self {
            Self::Waves(waves) if waves.len() == 1 => return along(0) as f64,
            Self::Waves(waves) => (0..waves.len()).map(along).map(square).sum(),
            // |Σ s exp(2πi (x + y) / 3)|².
            Self::Three => {
                (0..3).map(|part| square(sums[part] - sums[(part + 1) % 3])).sum::<i128>() / 2
            }
        };
        (squared as f64).sqrt()
    }

    /// Σ s and [`Self::order`] of `spins`, which lie on the sublattices `labels`.
    pub(crate) fn total_and_order(&self, spins: &[i8], labels: &[u8]) -> (i64, f64) {
        let mut sums = [0; MAX_SUBLATTICES];
        for (sublattice, sum) in (0..self.count() as u8).zip(&mut sums) {
            let own = spins
                .iter()
                .zip(labels)
                .map(|(&spin, &label)| spin & -i8::from(label == sublattice));
            *sum = own.map(i32::from).fold(0, i32::wrapping_add).into();
        }
        (sums.iter().sum(), self.order(&sums[..self.count()]))
    }
}
