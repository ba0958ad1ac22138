//! The folder of a job. Files appear atomically, and only those that isinglass wrote are ever
//! replaced or deleted.

mod files;
mod header;
mod lock;
mod mark;
mod partial;
mod record;
mod unrecorded;

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once};

pub use self::files::Files;
pub(crate) use self::header::MAGIC;
use self::lock::Lock;
use self::partial::{Partial, sync_names};
use self::record::Record;
use crate::error::{Error, Result, invalid, require};
use crate::memory::bytes_text;
use crate::message::{FORCE, RESUME};

pub(crate) const CHECKPOINT: &str = "checkpoint.bin";
pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const FIGURES: &str = "figures.json";
/// The beginnings of the names of numbered files.
pub(crate) const FRAMES: &str = "frames/frame-";
pub(crate) const SAMPLES: &str = "samples/sample-";
pub(crate) const DISORDER: &str = "disorder/";

/// A folder that this process alone may write.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    contents: Mutex<Contents>,
    /// Nothing changes before the first write, so that a refused job leaves no trace.
    begun: Once,
    lock: Lock,
    is_draft: bool,
}

#[derive(Debug)]
struct Contents {
    record: Record,
    /// Earlier results, removed only when there is something to put in their place.
    outdated: Vec<String>,
    /// See [`Folder::renamed`].
    renamed: BTreeMap<String, String>,
}

impl Folder {
    /// For a new job. Earlier results are an error, unless they are to be replaced.
    pub fn create(path: &Path, replace: bool) -> Result<Self> {
        let folder = Self::lock(path)?;
        let mut outdated: Vec<String> = folder.contents().record.names().cloned().collect();
        // The summary vouches for the other files, so it goes first.
        outdated.sort_by_key(|name| name != SUMMARY);
        if let Some(name) = outdated.first() {
            let finished = summary(path).is_some_and(|summary| summary["finished"] == true);
            require!(
                replace || finished || !folder.holds(CHECKPOINT),
                "{0} already holds an unfinished job; continue it with `{RESUME} {0}`, choose another folder, or discard it with `{FORCE}`",
                path.display()
            );
            require!(
                replace,
                "{} already holds results ({name}); choose another folder, or add `{FORCE}` to replace them",
                path.display()
            );
        }
        folder.contents().outdated = outdated;
        Ok(folder)
    }

    /// The names of the files that isinglass has written into `path`, and that have not changed since.
    pub fn listing(path: &Path) -> Vec<String> {
        Record::read(path).names().cloned().collect()
    }

    /// Refuses an `input`, file or folder, that replacing the results in `path` would destroy.
    pub(crate) fn require_apart(path: &Path, input: &Path) -> Result<()> {
        let (Ok(folder), Ok(real)) = (path.canonicalize(), input.canonicalize()) else {
            return Ok(());
        };
        let is_result = |inside: &Path| {
            inside.as_os_str().is_empty()
                || Record::read(path).names().any(|name| Path::new(name) == inside)
        };
        require!(
            !real.strip_prefix(folder).is_ok_and(is_result),
            "new results in {} would replace the input {}; choose another folder",
            path.display(),
            input.display()
        );
        Ok(())
    }

    /// For a job that has a checkpoint there.
    pub fn open(path: &Path) -> Result<Self> {
        Self::require_checkpoint(path)?;
        let folder = Self::lock(path)?;
        // To resume a checkpoint is to replace it, even if it was restored from a copy.
        folder.contents().record.adopt_checkpoint();
        Ok(folder)
    }

    pub(super) fn require_checkpoint(path: &Path) -> Result<()> {
        require!(
            Self::has_checkpoint(path),
            "there is no {CHECKPOINT} in {}. Only a run, a quench or a study writes one, and a job that was killed before its first must start again",
            path.display()
        );
        Ok(())
    }

    /// Whether a job can be resumed from `path`.
    pub(crate) fn has_checkpoint(path: &Path) -> bool {
        path.join(CHECKPOINT).exists()
    }

    /// A new folder in `parent`, named after the time.
    pub(crate) fn spare(parent: &Path) -> Result<Self> {
        let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
        let name = format!(
            "isinglass-{}-{}",
            now.replace([':', '-', 'Z'], "").replace('T', "-"),
            std::process::id()
        );
        let folder = Self::create(&parent.join(name), false)?;
        // It is announced at once, and so must stay.
        folder.lock.keep();
        Ok(folder)
    }

    /// For adding to the results that are there.
    pub(crate) fn lock(path: &Path) -> Result<Self> {
        let unwritable = |cause| {
            invalid!("the folder {} cannot be written: {cause}; choose another", path.display())
        };
        let lock = Lock::take(path).map_err(unwritable)?.ok_or_else(|| {
            invalid!(
                "another process is writing to {}; wait for it, or choose another folder",
                path.display()
            )
        })?;
        Partial::new(path).map_err(unwritable)?;
        let contents =
            Contents { record: Record::read(path), outdated: Vec::new(), renamed: BTreeMap::new() };
        Ok(Self {
            path: path.to_owned(),
            contents: contents.into(),
            begun: Once::new(),
            lock,
            is_draft: false,
        })
    }

    /// The same for a program that reads the data. It leaves out the figures and pictures that can be
    /// drawn later from `figures.json` or the checkpoint, and so saves most of the time of a small job.
    pub fn draft(self) -> Self {
        Self { is_draft: true, ..self }
    }

    pub(crate) fn is_draft(&self) -> bool {
        self.is_draft
    }

    /// Whether pictures are left out. Without a checkpoint they could not be drawn later.
    pub(crate) fn defers_pictures(&self) -> bool {
        self.is_draft && self.holds(CHECKPOINT)
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().expect("no writer panics")
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses a job that would run out of disk space.
    pub(crate) fn require_space(&self, bytes: u64) -> Result<()> {
        let leftovers = partial::leftovers(&self.path).flat_map(fs::metadata);
        let free = fs4::available_space(&self.path)
            .map_or(u64::MAX, |free| free + leftovers.map(|file| file.len()).sum::<u64>());
        require!(
            bytes <= free,
            "this job needs up to {} in {}, and {} is free; choose another folder",
            bytes_text(bytes),
            self.path.display(),
            bytes_text(free)
        );
        Ok(())
    }

    /// Refuses a job, before its work, if someone else's file has a name that it needs.
    pub fn require_free(&self, files: &Files) -> Result<()> {
        let record = &self.contents().record;
        let Some(name) = files.existing(&self.path).find(|name| !record.is_free(name)) else {
            return Ok(());
        };
        Err(invalid!(
            "{} is in the way of the results: isinglass did not write it, or it has changed since; move it, or choose another folder",
            self.path.join(name).display()
        ))
    }

    /// Each name that someone else's file took during the work, with the name used instead.
    pub fn renamed(&self) -> BTreeMap<String, String> {
        self.contents().renamed.clone()
    }

    /// Whether this is a file of the present job.
    pub(crate) fn holds(&self, name: &str) -> bool {
        let contents = self.contents();
        contents.outdated.is_empty() && contents.record.owns(name)
    }

    /// Removes our frames that are not among `kept`.
    pub(crate) fn keep_frames(&self, kept: &[String]) -> Result<()> {
        let record = &mut self.contents().record;
        let stale = record.names().filter(|name| name.starts_with(FRAMES) && !kept.contains(name));
        let stale: Vec<String> = stale.cloned().collect();
        record.delete(&stale).map_err(Error::io(&self.path))
    }

    /// Writes a file that appears whole or not at all. `content` is given the file, and a function
    /// that names it in an error.
    pub(crate) fn write(
        &self,
        name: &str,
        content: impl FnOnce(&mut dyn Write, &dyn Fn(io::Error) -> Error) -> Result<()>,
    ) -> Result<()> {
        require!(record::is_plain(name), "`{name}` is not the name of a file within a folder");
        let is_picture = [".png", ".gif", ".html"].iter().any(|ending| name.ends_with(ending));
        if is_picture && self.defers_pictures() {
            return Ok(());
        }
        let path = self.path.join(name);
        let blame = Error::io(&path);
        self.begun.call_once(|| {
            self.lock.keep();
            partial::leftovers(&self.path).for_each(|leftover| _ = fs::remove_file(leftover));
        });
        let mut file = Partial::new(&self.path).map_err(&blame)?;
        content(&mut file, &blame)?;
        let mark = file.finish().map_err(&blame)?;

        let Contents { record, outdated, renamed } = &mut *self.contents();
        let mut place = name.to_owned();
        if !record.is_free(name) {
            // It is too late to refuse, and neither file may be lost.
            let flat = name.replace('/', "-");
            let mut others = (1..).map(|number| format!("isinglass-{number}-{flat}"));
            place = others.find(|other| record.is_free(other)).expect("the numbers never end");
            renamed.insert(name.to_owned(), place.clone());
        }
        outdated.retain(|outdated| *outdated != place);
        record.delete(&std::mem::take(outdated)).map_err(&blame)?;
        record.add(&place, mark, |path| file.move_to(path).map(drop)).map_err(&blame)?;
        // The other names can wait for these two, since there may be 100,000 of them.
        if [CHECKPOINT, SUMMARY].contains(&name) {
            sync_names(&self.path);
        }
        Ok(())
    }

    pub(crate) fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write(name, |file, blame| file.write_all(bytes).map_err(blame))
    }

    /// Writes `summary.json`. It comes last, so that its presence vouches for the other files.
    pub fn write_summary(&self, summary: &impl serde::Serialize) -> Result<()> {
        let subfolders =
            [FRAMES, SAMPLES, DISORDER].into_iter().filter_map(|start| start.split('/').next());
        let subfolders = subfolders.map(|name| self.path.join(name)).filter(|path| path.is_dir());
        subfolders.for_each(|path| sync_names(&path));
        self.write(SUMMARY, |file, blame| {
            serde_json::to_writer_pretty(&mut *file, summary)
                .map_err(|cause| blame(cause.into()))?;
            writeln!(file).map_err(blame)
        })
    }

    /// Whether `summary.json` describes a finished job, and agrees with `summary`. An earlier release wrote fewer entries.
    pub(crate) fn is_complete(&self, summary: &impl serde::Serialize) -> bool {
        let stored = self::summary(&self.path);
        stored.zip(serde_json::to_value(summary).ok()).is_some_and(|(stored, now)| {
            let mut entries = stored.as_object().into_iter().flatten();
            stored["finished"] == true
                && entries
                    .all(|(key, own)| key == "version" || now.get(key).is_none_or(|now| now == own))
        })
    }
}

fn summary(folder: &Path) -> Option<serde_json::Value> {
    let path = Some(folder.join(SUMMARY)).filter(|path| path.is_file())?;
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
