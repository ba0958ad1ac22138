//! Joins the shards of an average.

use std::path::Path;

use super::{Average, AverageSettings};
use crate::engine::Backend;
use crate::error::Result;
use crate::job::{Job, Kind};
use crate::study::shards::{Shard, join};

impl Average {
    /// Joins the finished shards in `folders` into the average that one machine would have made.
    pub fn merge(folders: &[impl AsRef<Path>]) -> Result<Self> {
        let load = |reader: &mut _| {
            let average = Self::load(reader, &Backend::Cpu.into())?;
            let (own, is_finished) = (average.settings().clone(), average.is_finished());
            let settings = AverageSettings { shard: None, command: String::new(), ..own };
            Ok(Shard { place: own.shard, is_finished, settings, job: average })
        };
        let (mut whole, note) = join(folders, Kind::Average, load, |whole, other| {
            whole.state.seconds += other.state.seconds;
            whole.state.updates += other.state.updates;
            whole.configurations.append(&other.configurations, 0)?;
            whole.archive.append(&other.archive)
        })?;
        whole.state.settings.shard = None;
        whole.state.settings.command += &note;
        Ok(whole)
    }
}
