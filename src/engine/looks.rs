//! The amplitude of the longest wave, which a course takes now and then.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::model::{Layers, Mode};

/// Which wave a simulation looks at. It does so at every multiple of `every` after `after`.
#[derive(Clone)]
pub(crate) struct Lookout {
    pub mode: Arc<Mode>,
    pub every: u64,
    pub after: u64,
}

impl Lookout {
    /// The first of its times after `time`.
    pub(crate) fn next_time(&self, time: u64) -> u64 {
        (time.max(self.after) / self.every + 1) * self.every
    }
}

/// What the replicas of one course see at those times.
pub(crate) struct Looks {
    lookout: Lookout,
    first_time: u64,
    replicas: Range<usize>,
    /// Time after time, the amplitude of each replica.
    amplitudes: Vec<OnceLock<[f64; 2]>>,
}

impl Looks {
    pub(super) fn new(lookout: &Lookout, sweeps: &Range<u64>, replicas: Range<usize>) -> Self {
        let first_time = lookout.next_time(sweeps.start);
        let times = (sweeps.end / lookout.every + 1).saturating_sub(first_time / lookout.every);
        let amplitudes = vec![OnceLock::new(); times as usize * replicas.len()];
        Self { lookout: lookout.clone(), first_time, replicas, amplitudes }
    }

    pub(super) fn layers(&self) -> &Layers {
        &self.lookout.mode.layers
    }

    pub(super) fn is_due(&self, time: u64) -> bool {
        time >= self.first_time && time.is_multiple_of(self.lookout.every)
    }

    /// Takes in the up spins in the layers of `replica`, at a `time` that is due.
    pub(super) fn note(&self, replica: usize, time: u64, ups: &[u64]) {
        let row = ((time - self.first_time) / self.lookout.every) as usize;
        self.amplitudes[row * self.replicas.len() + replica - self.replicas.start]
            .get_or_init(|| self.lookout.mode.amplitude(ups));
    }

    /// Each time, with the amplitude of each chain.
    pub(crate) fn rows(&self) -> impl Iterator<Item = (u64, impl Iterator<Item = [f64; 2]>)> {
        let taken = |slot: &OnceLock<_>| *slot.get().expect("the engine takes every look");
        (0..).zip(self.amplitudes.chunks(self.replicas.len())).map(move |(row, chains)| {
            (self.first_time + row * self.lookout.every, chains.iter().map(taken))
        })
    }
}
