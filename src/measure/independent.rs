//! The statistics of a run, for samples that are known to be independent.

use std::collections::BTreeMap;

use super::analysis::{Analysis, Sampling};
use super::estimate::{Estimate, Withheld, withheld_notes};
use super::hidden::Task;
use super::judgement::Judgement;
use super::length::{Waves, unresolved_note};
use super::observables::Observable;
use super::record::{Record, Rows};
use crate::Result;
use crate::engine::Setup;
use crate::message::{Message, SAMPLES};
use crate::model::{Measurement, Mode};

pub(crate) struct Independent {
    setup: Setup,
    records: Vec<Record>,
    count: u64,
    mode: Option<Mode>,
    waves: Waves,
}

impl Independent {
    pub(crate) fn new(setup: Setup) -> Self {
        let (records, mode) = (Record::all(&setup.model, 1), Mode::new(&setup.model, &[]));
        Self { records, setup, count: 0, mode, waves: Waves::spaced(1) }
    }

    /// Takes in one sample, with its packed `words`.
    pub(crate) fn push(&mut self, measurement: Measurement, words: &[u64]) {
        let rows = Rows { burning: 0, regular: 1, all: 1 };
        Record::absorb(&mut self.records, rows, &self.setup, |_, _, into| into.fill(measurement));
        self.count += 1;
        if let Some(mode) =
            self.mode.as_ref().filter(|_| self.count.is_multiple_of(self.waves.every))
        {
            let mut ups = vec![0; mode.layers.counts()];
            mode.layers.add(words, &mut ups);
            self.waves.push(self.count, measurement.energy, mode.amplitude(&ups));
            self.waves.widen(1, 1);
        }
    }

    /// The estimates, and notes on those without an error. `sample` is one of the samples, packed,
    /// unless they are not to be trusted.
    pub(crate) fn estimates(
        &self,
        sample: Option<&[u64]>,
    ) -> Result<(BTreeMap<Observable, Estimate>, Vec<Message>)> {
        let sampling =
            Sampling { setup: &self.setup, burn_in: Some(0), measure_every: 1, independent: true };
        let analysis = Analysis::new(sampling, &self.records);
        let search = |sample: &[u64]| Task::new(&analysis, |_| Ok(sample.to_vec()))?.run();
        let scouted = sample.map(search).transpose()?;
        let judgement = Judgement::new(analysis, scouted.as_deref());
        let mut observables =
            judgement.estimates(sample.is_none().then_some(Withheld::NotConverged));
        self.waves.add_length(&judgement.analysis, &mut observables);
        let mut notes = withheld_notes(&observables, SAMPLES);
        notes.extend(unresolved_note(&observables, SAMPLES));
        Ok((observables, notes))
    }

    pub(crate) fn series(&self) -> impl Iterator<Item = (u64, Measurement)> + '_ {
        self.records[0].rows(1, self.count)
    }
}
