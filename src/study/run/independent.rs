//! The statistics of a run, for samples that are known to be independent.

use std::collections::BTreeMap;

use super::analysis::Analysis;
use super::hidden::Task;
use super::observables::withheld_notes;
use super::record::Record;
use super::{Estimate, Observable, RunSettings, Withheld};
use crate::Result;
use crate::engine::Setup;
use crate::message::Message;
use crate::model::Measurement;

pub(crate) struct Independent {
    settings: RunSettings,
    records: Vec<Record>,
    count: u64,
}

impl Independent {
    pub(crate) fn new(setup: Setup) -> Self {
        Self {
            records: Record::all(&setup.model, 1),
            settings: RunSettings { burn_in: Some(0), ..setup.into() },
            count: 0,
        }
    }

    pub(crate) fn push(&mut self, measurement: Measurement) {
        Record::absorb(&mut self.records, &[vec![measurement]], (0, 1), &self.settings.setup);
        self.count += 1;
    }

    /// The estimates, and notes on those without an error. `sample` is one of the samples, packed,
    /// unless they are not to be trusted.
    pub(crate) fn estimates(
        &self,
        sample: Option<&[u64]>,
    ) -> Result<(BTreeMap<Observable, Estimate>, Vec<Message>)> {
        let analysis = Analysis::new(&self.settings, &self.records).independent();
        let observables = match sample {
            None => analysis.estimates(Some(Withheld::NotConverged)),
            Some(sample) => {
                let scouted = Task::new(&analysis, |_| Ok(sample.to_vec()))?.run()?;
                analysis.with_scouted(Some(&scouted)).estimates(None)
            }
        };
        let notes = withheld_notes(&observables);
        Ok((observables, notes))
    }

    pub(crate) fn series(&self) -> impl Iterator<Item = (u64, Measurement)> + '_ {
        self.records[0].rows(1, self.count)
    }
}
