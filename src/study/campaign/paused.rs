//! Points that have begun, and for which there is no thread or card here now. Many ranks leave more of those than one
//! machine could hold, so they wait in a temporary file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Active, Outcome, StudySettings};
use crate::error::Result;
use crate::job::{Archive, Checkpoint, Job, Writer};

/// What is shown of such a point.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::study) struct Standing {
    pub(super) outcome: Outcome,
    /// The share of its work that is done.
    pub(super) fraction: f64,
}

#[derive(Default)]
pub(super) struct Paused {
    pub standings: BTreeMap<usize, Standing>,
    /// The run of each, as a checkpoint has it.
    pub runs: Archive<usize>,
}

impl Active {
    /// Its standing, and its run as a checkpoint has it.
    pub(super) fn paused(&mut self, settings: &StudySettings) -> Result<(Standing, Vec<u8>)> {
        let outcome = Outcome::of(&self.run, self.seconds, settings);
        let standing = Standing { outcome, fraction: self.run.progress().fraction };
        Ok((standing, Writer::into_bytes(|writer| self.run.save(writer))?))
    }
}

impl Paused {
    pub(super) fn set(&mut self, index: usize, (standing, run): (Standing, Vec<u8>)) -> Result<()> {
        self.standings.insert(index, standing);
        self.runs.replace(index, &run)
    }

    pub(super) fn get(&self, index: usize) -> Result<Option<(Standing, Vec<u8>)>> {
        let standing = self.standings.get(&index).cloned();
        standing.map(|standing| Ok((standing, self.runs.bytes(index)?))).transpose()
    }

    pub(super) fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        self.standings.retain(|&index, _| is_kept(index));
        self.runs.retain(is_kept);
    }
}
