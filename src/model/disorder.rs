//! Quenched disorder: the kinds of randomness that a model's bonds, sites and fields can have.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::scale::validate_energy;
use crate::Choice;
use crate::choice::choices;
use crate::error::{Result, require};
use crate::message::{DISORDER, FIRST_SAMPLE, SAMPLES};

/// The number of a sample has 32 bits, and a study keeps an index of a few bytes for each.
const MAX_SAMPLES: usize = 10_000_000;

choices! {
    /// One kind of randomness. Each has one number.
    pub enum Randomness {
        /// This share of the bonds has the opposite sign.
        PmJ = "pm-j",
        /// This share of the bonds is missing.
        BondDilution = "bond-dilution",
        /// This share of the sites is missing.
        SiteDilution = "site-dilution",
        /// Each site has a field of this size, and of a random sign.
        PmField = "pm-field",
        /// Each bond gains a Gaussian number with this standard deviation.
        GaussianJ = "gaussian-j",
        /// Each site has a Gaussian field with this standard deviation.
        GaussianField = "gaussian-field",
    }
}

/// Some samples of a random model. A sample depends on the seed, its number and the lattice alone.
///
/// ```
/// use isinglass::model::{Disorder, Randomness};
/// use isinglass::{Lattice, Model};
///
/// let diluted = Disorder::new(&[(Randomness::BondDilution, 0.25)], 1)?;
/// let sample = Model::new(Lattice::square(100)?).with_disorder(diluted)?;
/// assert!((sample.energy(&[1; 10_000]) + 15_000.0).abs() < 250.0);
/// # Ok::<(), isinglass::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disorder {
    #[serde(with = "by_name")]
    kinds: [f64; Randomness::ALL.len()],
    /// The key of all samples.
    pub seed: u64,
    /// The number of the first sample.
    pub first_sample: usize,
    /// How many there are.
    pub samples: usize,
}

impl Disorder {
    /// Sample 0 of the model with these kinds of randomness.
    pub fn new(kinds: &[(Randomness, f64)], seed: u64) -> Result<Self> {
        let mut disorder = Self { kinds: Default::default(), seed, first_sample: 0, samples: 1 };
        for (index, &(kind, value)) in kinds.iter().enumerate() {
            require!(
                kinds[..index].iter().all(|earlier| earlier.0 != kind),
                "`{DISORDER} {kind}` is given twice"
            );
            disorder.kinds[kind as usize] = value;
        }
        disorder.validate().map(|()| disorder)
    }

    /// The share or the size of one kind, which is 0 if it is absent.
    pub fn of(&self, kind: Randomness) -> f64 {
        self.kinds[kind as usize]
    }

    pub(super) fn validate(&self) -> Result<()> {
        use Randomness::*;
        for &kind in Randomness::ALL {
            let value = self.of(kind);
            let (is_valid, range) = match kind {
                PmJ | BondDilution => ((0.0..=1.0).contains(&value), "a share from 0 to 1"),
                SiteDilution => ((0.0..1.0).contains(&value), "a share from 0 to below 1"),
                PmField | GaussianJ | GaussianField => (value >= 0.0, "a size from 0 up"),
            };
            require!(is_valid, "`{DISORDER} {kind}:{value}` needs {range}");
            validate_energy("disorder", value)?;
        }
        require!(self.first_sample < MAX_SAMPLES, "`{FIRST_SAMPLE}` must be below {MAX_SAMPLES}");
        require!(
            self.samples > 0 && self.first_sample.saturating_add(self.samples) <= MAX_SAMPLES,
            "`{SAMPLES}` must be from 1 to {}",
            MAX_SAMPLES - self.first_sample
        );
        Ok(())
    }
}

impl fmt::Display for Disorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let present = Randomness::ALL.iter().filter(|&&kind| self.of(kind) != 0.0);
        let kinds = Vec::from_iter(present.map(|&kind| format!("{kind}:{}", self.of(kind))));
        if kinds.is_empty() { f.write_str("no disorder") } else { f.write_str(&kinds.join(", ")) }
    }
}

/// The kinds that are present, as a map from their names.
mod by_name {
    use std::collections::HashMap;

    use serde::{Deserialize, Deserializer, Serializer};

    use super::*;

    type Kinds = [f64; Randomness::ALL.len()];

    pub fn serialize<S: Serializer>(kinds: &Kinds, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Randomness::ALL.iter().zip(kinds).filter(|kind| *kind.1 != 0.0))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Kinds, D::Error> {
        let stored = HashMap::<String, f64>::deserialize(deserializer)?;
        Ok(std::array::from_fn(|kind| *stored.get(Randomness::ALL[kind].name()).unwrap_or(&0.0)))
    }
}
