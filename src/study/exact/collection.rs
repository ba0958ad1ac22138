//! Takes in the samples in the order of their batches, whichever finishes first.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::ExactSettings;
use super::sample::Sample;
use crate::Result;
use crate::engine::locked;
use crate::measure::Independent;
use crate::study::{Configurations, Label};

pub(super) struct Collection {
    pub samples: u64,
    pub measurements: Independent,
    pub coalescence_times: BTreeMap<u64, u64>,
    pub states: Vec<Arc<Vec<u64>>>,
    /// Results share these, so that none has to copy them.
    pub configurations: Arc<Mutex<Configurations>>,
    wanted_configurations: u64,
    keep_all: bool,
    next_batch: u64,
    /// The batches that wait for an earlier one.
    early: BTreeMap<u64, Vec<Sample>>,
    samples_seen: u64,
}

impl Collection {
    pub(super) fn new(settings: &ExactSettings) -> Self {
        Self {
            samples: 0,
            measurements: Independent::new(settings.setup()),
            coalescence_times: BTreeMap::new(),
            states: Vec::new(),
            configurations: Arc::default(),
            wanted_configurations: settings.configurations as u64,
            keep_all: settings.keep_all,
            next_batch: 0,
            early: BTreeMap::new(),
            samples_seen: 0,
        }
    }

    pub(super) fn add(&mut self, batch: u64, samples: Vec<Sample>) -> Result<()> {
        self.early.insert(batch, samples);
        while let Some(samples) = self.early.remove(&self.next_batch) {
            self.next_batch += 1;
            for sample in samples {
                self.measurements.push(sample.measurement, &sample.words);
                *self.coalescence_times.entry(sample.coalescence_time).or_default() += 1;
                if self.samples < self.wanted_configurations {
                    let label = Label {
                        rank: self.samples as usize,
                        ..Label::new(0, self.samples + 1, sample.measurement)
                    };
                    locked(&self.configurations).add([0, 0], label, &sample.words)?;
                }
                if self.keep_all || self.samples == 0 {
                    self.states.push(sample.words.into());
                }
                self.samples += 1;
            }
        }
        Ok(())
    }

    /// Whether there are more samples than when this was last asked.
    pub(super) fn has_grown(&mut self) -> bool {
        std::mem::replace(&mut self.samples_seen, self.samples) < self.samples
    }
}
