//! The statistics of a run, for samples that are known to be independent.

use std::collections::BTreeMap;

use super::analysis::Analysis;
use super::record::Record;
use super::{Estimate, Observable, RunSettings};
use crate::engine::Setup;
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

    /// Too few samples do not even show their own spread, and get no errors.
    pub(crate) fn estimates(&self, trusted: bool) -> BTreeMap<Observable, Estimate> {
        Analysis::new(&self.settings, &self.records)
            .independent()
            .estimates(trusted && self.count >= 4)
    }

    pub(crate) fn series(&self) -> impl Iterator<Item = (u64, Measurement)> + '_ {
        self.records[0].rows(1, self.count)
    }
}
