//! Joins the shards of a study.

use std::collections::BTreeMap;
use std::path::Path;

use super::settings::StudySettings;
use super::{Study, StudyState};
use crate::engine::Backend;
use crate::error::{Result, invalid, require};
use crate::job::{Job, Kind, Reader};
use crate::message::RESUME;

impl Study {
    /// Joins the finished shards in `folders` into the study that one machine would have made.
    pub fn merge(folders: &[impl AsRef<Path>]) -> Result<Self> {
        let hardware = Backend::Cpu.into();
        let (mut whole, mut seen) = (None::<(StudyState, usize)>, BTreeMap::new());
        for folder in folders.iter().map(AsRef::as_ref) {
            let name = folder.display();
            let (mut reader, _, kind) = Reader::open(folder)?;
            require!(kind == Kind::Study, "{name} holds no scan or slowing study");
            let study = Self::load(&mut reader, &hardware)?;
            require!(
                study.is_finished(),
                "the shard in {name} has not finished; run `{RESUME} {name}`"
            );
            let StudyState { settings, mut done } = study.state;
            let (shard, shards) = settings
                .shard
                .ok_or_else(|| invalid!("{name} holds a whole study, not a shard"))?;
            let settings = StudySettings { shard: None, ..settings };
            let (whole, count) = whole.get_or_insert_with(|| {
                (StudyState { settings: settings.clone(), done: BTreeMap::new() }, shards)
            });
            let same = *count == shards
                && whole.settings
                    == StudySettings { command: whole.settings.command.clone(), ..settings };
            require!(
                same,
                "{name} and {} are shards of different studies",
                folders[0].as_ref().display()
            );
            if let Some(first) = seen.insert(shard, folder) {
                return Err(invalid!(
                    "shard {shard} is repeated: it is in {} and in {name}",
                    first.display()
                ));
            }
            whole.done.append(&mut done);
        }
        let (mut state, shards) = whole.ok_or_else(|| invalid!("there is nothing to merge"))?;
        let missing: Vec<_> =
            (0..shards).filter(|shard| !seen.contains_key(shard)).take(20).collect();
        require!(missing.is_empty(), "of {shards} shards, these are missing: {missing:?}");
        state.settings.command += &format!("\n# and the other shards, {shards} in all, merged");
        Ok(Self::assemble(state, &hardware))
    }
}
