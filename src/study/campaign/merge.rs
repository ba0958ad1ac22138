//! Joins the shards of a study.

use std::path::Path;

use super::Study;
use super::settings::StudySettings;
use crate::engine::Backend;
use crate::error::Result;
use crate::job::{Job, Kind};
use crate::study::shards::{Shard, join};

impl Study {
    /// Joins the finished shards in `folders` into the study that one machine would have made.
    pub fn merge(folders: &[impl AsRef<Path>]) -> Result<Self> {
        let hardware = Backend::Cpu.into();
        let load = |reader: &mut _| {
            let study = Self::load(reader, &hardware)?;
            let (own, is_finished) = (study.settings().clone(), study.is_finished());
            let settings = StudySettings { shard: None, command: String::new(), ..own };
            Ok(Shard {
                place: own.shard,
                is_finished,
                settings,
                job: (study.state, study.configurations),
            })
        };
        let ((mut state, configurations), note) =
            join(folders, Kind::Study, load, |whole, mut other| {
                whole.0.done.append(&mut other.0.done);
                whole.1.append(&other.1, 0)
            })?;
        state.settings.shard = None;
        state.settings.command += &note;
        Ok(Self { configurations, ..Self::assemble(state, &hardware) })
    }
}
