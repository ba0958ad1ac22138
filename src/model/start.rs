//! The states that chains start from.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Model, SpinFile};
use crate::error::{Result, require};
use crate::rng::{Purpose, Stream};

/// The state of each chain before its first sweep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// Far apart, in turn: ordered, oppositely ordered, random, random. Ordered is Néel for J < 0.
    Mixed,
    /// Every spin up.
    Up,
    /// Every spin down.
    Down,
    /// Independent fair spins, different in each chain.
    Random,
    /// The same picture or array for every chain.
    File(SpinFile),
}

const EVEN_BITS: u64 = 0x5555_5555_5555_5555;

impl Start {
    /// Whether every chain starts from the same state.
    pub(crate) fn is_identical(&self) -> bool {
        !matches!(self, Self::Mixed | Self::Random)
    }

    pub(crate) fn validate(&self, model: &Model) -> Result<()> {
        if let Self::File(file) = self {
            let (found, wanted) = (file.shape(), model.shape());
            let size = |[x, y, z]: [usize; 3]| {
                if z > 1 { format!("{x}x{y}x{z}") } else { format!("{x}x{y}") }
            };
            require!(
                found == wanted,
                "{} holds {} spins, but the model has {}; leave out `--size` to take the file's",
                file.path.display(),
                size(found.sides()),
                size(wanted.sides())
            );
        }
        Ok(())
    }

    /// Gives the packed words of each chain, when asked as `(chain, first, words)` in order.
    pub(crate) fn source(
        &self,
        model: &Model,
        seed: u64,
    ) -> impl FnMut(usize, usize, &mut [u64]) -> Result<()> {
        const SHARE: usize = 1 << 14;
        let mut reader = None;
        move |chain, first, words| {
            if let Self::File(file) = self {
                let reader = match &mut reader {
                    Some(reader) if first > 0 => reader,
                    none => none.insert(file.reader()?),
                };
                return reader.fill(first, words);
            }
            let shares = words.par_chunks_mut(SHARE).enumerate();
            shares.for_each(|(share, words)| {
                self.fill(model, seed, chain, first + share * SHARE, words)
            });
            Ok(())
        }
    }

    fn fill(&self, model: &Model, seed: u64, chain: usize, first: usize, words: &mut [u64]) {
        let ordered = if model.is_staggered() { [EVEN_BITS, !EVEN_BITS] } else { [!0; 2] };
        let pattern = match (self, chain % 4) {
            (Self::Up, _) => Some([!0; 2]),
            (Self::Down, _) => Some([0; 2]),
            (Self::Mixed, 0) => Some(ordered),
            (Self::Mixed, 1) => Some(ordered.map(|word| !word)),
            _ => None,
        };
        let stream = Stream::new(seed, chain, 0, Purpose::Start);
        for ((index, word), (parity, sites)) in (first..).zip(words).zip(model.shape().walk(first))
        {
            let random = || {
                let [low, high, ..] = stream.digits(index as u32, 0);
                u64::from(high) << 32 | u64::from(low)
            };
            *word = sites & pattern.map_or_else(random, |pattern| pattern[parity]);
        }
    }
}
