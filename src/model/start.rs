//! The states that chains start from.

use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::network::reached;
use super::{Lattice, Model, OrderParameter, SpinFile};
use crate::error::{Result, require};
use crate::message::SIZE;
use crate::rng::{Purpose, Stream};

/// The state of each chain before its first sweep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// Starts that lie far apart. The chains cycle through ordered, oppositely ordered, random and
    /// random. The ordered state is the model's own, such as the Néel state or stripes, and one
    /// compact domain for Kawasaki dynamics.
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

    pub(crate) fn file(&self) -> Option<&SpinFile> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub(crate) fn validate(&self, model: &Model) -> Result<()> {
        if let Self::File(file) = self {
            let (found, wanted) = (file.shape(), model.shape());
            let size = |[x, y, z]: [usize; 3]| {
                if z > 1 { format!("{x}x{y}x{z}") } else { format!("{x}x{y}") }
            };
            let sides = model.lattice().map_or(&[][..], Lattice::sides);
            let is_folded = sides.len() == 4 && file.sides().len() == 4 && file.sides() != sides;
            require!(
                !is_folded,
                "{} has the sides {:?}, but the model has {sides:?}",
                file.path.display(),
                file.sides()
            );
            require!(
                found == wanted,
                "{} holds {} spins, but the model has {}; {}",
                file.path.display(),
                size(found.sides()),
                size(wanted.sides()),
                if file.is_held() {
                    "it is one state, which all chains get".into()
                } else {
                    format!("leave out `{SIZE}` to take the file's")
                }
            );
        }
        Ok(())
    }

    /// Returns a function `(chain, first, words)` that fills `words` with a chain's packed start
    /// from word `first` on. It must be asked for each chain's words in order. If `ups` is given,
    /// every chain has that many up spins.
    pub(crate) fn source(
        &self,
        model: &Model,
        seed: u64,
        ups: Option<usize>,
    ) -> impl FnMut(usize, usize, &mut [u64]) -> Result<()> {
        const SHARE: usize = 1 << 14;
        let (mut reader, mut by_site) = (None, None);
        move |chain, first, words| {
            if let Self::File(file) = self {
                let reader = match &mut reader {
                    Some(reader) if first > 0 => reader,
                    none => none.insert(file.reader()?),
                };
                return reader.fill(first, words);
            }
            let is_uniform = model.natural_order() == OrderParameter::Uniform;
            if ups.is_some()
                || !is_uniform && !model.lattice().is_some_and(Lattice::is_packed_in_rows)
            {
                if first == 0 {
                    by_site = self.by_site(model, seed, chain, ups);
                }
                if let Some(spins) = &mut by_site {
                    model.shape().pack_next(spins, first, words);
                    return Ok(());
                }
            }
            let shares = words.par_chunks_mut(SHARE).enumerate();
            shares.for_each(|(share, words)| {
                self.fill(model, seed, chain, first + share * SHARE, words)
            });
            Ok(())
        }
    }

    /// Whether each site in turn is up, where the start cannot be made word by word: for a fixed
    /// number of up spins, or an ordered state that is no checkerboard. `None` for other starts.
    fn by_site(
        &self,
        model: &Model,
        seed: u64,
        chain: usize,
        ups: Option<usize>,
    ) -> Option<Box<dyn Iterator<Item = bool>>> {
        let (sites, ordered) =
            (model.sites(), (*self == Self::Mixed && chain % 4 < 2).then_some(chain % 4));
        Some(match (ups, ordered) {
            (None, None) => return None,
            (None, Some(end)) => {
                let state = end * (model.natural_sublattices().states() - 1);
                Box::new(model.ordered_state(state).map(|spin| spin > 0))
            }
            // One compact domain of up spins, made of the first or the last sites. On a graph the
            // sites are taken in breadth-first order.
            (Some(ups), Some(end)) => {
                let mut ranks = Vec::new();
                if let Some(graph) = model.graph() {
                    ranks.resize(sites, 0);
                    (0..).zip(reached(graph)).for_each(|(rank, site)| ranks[site] = rank);
                }
                let ranks = (0..sites).map(move |site| ranks.get(site).copied().unwrap_or(site));
                Box::new(ranks.map(move |rank| [rank, sites - 1 - rank][end] < ups))
            }
            (Some(mut left), None) => {
                let mut generator = Stream::new(seed, chain, 0, Purpose::Start).generator();
                Box::new((0..sites).map(move |site| {
                    let up = (((u128::from(generator.next_u64()) * (sites - site) as u128) >> 64)
                        as usize)
                        < left;
                    left -= usize::from(up);
                    up
                }))
            }
        })
    }

    fn fill(&self, model: &Model, seed: u64, chain: usize, first: usize, words: &mut [u64]) {
        let is_neel = model.natural_order() == OrderParameter::Staggered;
        let ordered = if is_neel { [EVEN_BITS, !EVEN_BITS] } else { [!0; 2] };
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
            *word = sites & pattern.map_or_else(|| stream.coins(index), |pattern| pattern[parity]);
        }
    }
}
