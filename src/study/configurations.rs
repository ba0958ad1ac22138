//! Sets of configurations with their labels, which a job collects at one bit a spin.

use serde::{Deserialize, Serialize};

use crate::engine::Setup;
use crate::error::{Result, require};
use crate::job::{Archive, Reader, Writer};
use crate::message::{CONFIGURATIONS, Message, message};
use crate::model::{Measurement, Model};
use crate::rng::derived_seed;

const MAX_CONFIGURATIONS: usize = 1_000_000_000;
/// Configurations are stored together up to this many bytes.
const PIECE_BYTES: usize = 1 << 20;
/// The words of a label.
const LABEL_WORDS: usize = 6;
/// Configurations of one chain lie this many τ_int apart.
pub(super) const SPACING_TIMES: f64 = 10.0;

/// What is known of one configuration.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    /// Counted from the model's first.
    pub sample: usize,
    /// How many of its sample came before it in its set.
    pub rank: usize,
    pub chain: usize,
    pub sweep: u64,
    pub energy: f64,
    pub magnetization: f64,
}

/// The equilibrium configurations of one temperature.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drawn {
    /// How many there are.
    pub count: usize,
    /// The sweeps between two of one chain, once that has been decided.
    pub spacing: Option<u64>,
}

/// The configurations of a job. A *set* is those of one point, or of one time. Its *batches* are read in the
/// order of their numbers, whenever they were added.
#[derive(Default)]
pub(crate) struct Configurations(Archive<[usize; 3]>);

impl Label {
    pub(super) fn new(
        chain: usize,
        sweep: u64,
        Measurement { energy, magnetization, .. }: Measurement,
    ) -> Self {
        Self { sample: 0, rank: 0, chain, sweep, energy, magnetization }
    }

    /// Reverses all spins half of the time, where that is a symmetry. Single flips take very long to do so.
    pub(super) fn with_fair_sign(mut self, setup: &Setup, key: u64, words: &mut [u64]) -> Self {
        let labels = [self.sample as u64, self.chain as u64, self.sweep];
        if setup.is_unbiased() && derived_seed(key, &labels) % 2 == 1 {
            words
                .iter_mut()
                .zip(setup.model.shape().walk(0))
                .for_each(|(word, (_, sites))| *word ^= sites);
            self.magnetization = 0.0 - self.magnetization;
        }
        self
    }
}

pub(super) fn require_few(count: usize) -> Result<()> {
    require!(count <= MAX_CONFIGURATIONS, "`{CONFIGURATIONS}` can be at most 1e9");
    Ok(())
}

/// The warning for configurations from `what`, which has not converged.
pub(super) fn unconverged_note(what: &str) -> Message {
    message!(
        "The configurations of {what} may be out of equilibrium and correlated, since it has not converged."
    )
}

/// The disk space of `count` configurations: as an array, as labels, and in two checkpoints.
pub(super) fn disk_bytes(model: &Model, count: usize) -> u64 {
    (count as u64).saturating_mul((model.sites() + 100 + 2 * record_bytes(model)) as u64)
}

fn record_bytes(model: &Model) -> usize {
    8 * (LABEL_WORDS + model.shape().words())
}

impl Configurations {
    /// Adds one to a batch of a set, as packed `words`.
    pub(super) fn add(
        &mut self,
        [set, batch]: [usize; 2],
        label: Label,
        words: &[u64],
    ) -> Result<()> {
        let piece = match self.last_piece([set, batch]) {
            Some((key, bytes)) => {
                key[2] + usize::from(bytes >= PIECE_BYTES || !self.0.is_newest(key))
            }
            None => 0,
        };
        let Label { sample, rank, chain, sweep, energy, magnetization } = label;
        let label = [
            sample as u64,
            rank as u64,
            chain as u64,
            sweep,
            energy.to_bits(),
            magnetization.to_bits(),
        ];
        let record = Vec::from_iter(label.iter().chain(words).map(|word| word.to_le_bytes()));
        self.0.add_bytes([set, batch, piece], record.as_flattened())
    }

    /// The sets that have any, in order.
    pub(super) fn sets(&self) -> Vec<usize> {
        let mut sets = Vec::from_iter(self.0.keys().map(|key| key[0]));
        sets.dedup();
        sets
    }

    /// Hands each configuration of a set of `model` to `sink`, if it is among the first `count`. Those take turns among
    /// the samples.
    pub(crate) fn for_each(
        &self,
        model: &Model,
        [set, count]: [usize; 2],
        mut sink: impl FnMut(Label, &[u64]) -> Result<()>,
    ) -> Result<()> {
        for (key, _) in self.0.entries([set, 0, 0]..[set + 1, 0, 0]) {
            let words = Vec::from_iter(
                self.0.bytes(key)?.as_chunks().0.iter().map(|&own| u64::from_le_bytes(own)),
            );
            for record in words.chunks_exact(record_bytes(model) / 8) {
                let [sample, rank, chain] =
                    [record[0], record[1], record[2]].map(|word| word as usize);
                let [energy, magnetization] = [record[4], record[5]].map(f64::from_bits);
                let label = Label { sample, rank, chain, sweep: record[3], energy, magnetization };
                if rank * model.samples() + sample < count {
                    sink(label, &record[LABEL_WORDS..])?;
                }
            }
        }
        Ok(())
    }

    /// Keeps the batches for whose set and number `is_kept` holds.
    pub(super) fn retain(&mut self, is_kept: impl Fn([usize; 2]) -> bool) {
        self.0.retain(|[set, batch, _]| is_kept([set, batch]));
    }

    /// Adds those of `other`, with `first_set` added to the numbers of its sets. They follow any that a batch has.
    pub(super) fn append(&mut self, other: &Self, first_set: usize) -> Result<()> {
        other.0.keys().try_for_each(|key @ [set, batch, _]| {
            let set = first_set + set;
            let piece = self.last_piece([set, batch]).map_or(0, |(last, _)| last[2] + 1);
            self.0.add_bytes([set, batch, piece], &other.0.bytes(key)?)
        })
    }

    /// The key and the bytes of the last piece of a batch.
    fn last_piece(&self, [set, batch]: [usize; 2]) -> Option<([usize; 3], usize)> {
        self.0.entries([set, batch, 0]..[set, batch + 1, 0]).next_back()
    }

    /// Only a job that `wants` some has them in its checkpoint.
    pub(super) fn save(&self, wants: bool, writer: &mut Writer) -> Result<()> {
        if wants { self.0.save(writer) } else { Ok(()) }
    }

    pub(super) fn load(wants: bool, reader: &mut Reader) -> Result<Self> {
        if wants { Archive::load(reader).map(Self) } else { Ok(Self::default()) }
    }
}

impl std::fmt::Display for Drawn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} configuration(s)", self.count)?;
        self.spacing.map_or(Ok(()), |spacing| write!(f, ", {spacing} sweep(s) apart in each chain"))
    }
}
