//! The folder of a job: locked, never overwritten by accident, with files that appear atomically.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use atomic_write_file::AtomicWriteFile;

use crate::engine::bytes_text;
use crate::error::{Error, Result, invalid, require};

pub(crate) const CHECKPOINT: &str = "checkpoint.bin";
pub(crate) const SUMMARY: &str = "summary.json";
/// The beginnings of the names of numbered files.
pub(crate) const FRAMES: &str = "frames/frame-";
pub(crate) const SAMPLES: &str = "samples/sample-";
const LOCK: &str = ".isinglass.lock";

/// Every name that any command writes, by ending. Nothing else in a folder is ever touched.
const RESULTS: [(&[&str], &[&str]); 8] = [
    (&["tour"], &["best"]),
    (&["html"], &["report"]),
    (&["bin"], &["checkpoint"]),
    (&["json"], &["summary"]),
    (&["npy"], &["final"]),
    (
        &["csv"],
        &[
            "series",
            "correlation",
            "first_passage",
            "bench",
            "verify",
            "spins",
            "kernel",
            "distance",
            "counts",
            "tour",
            "scan",
            "slowing",
            "reweighted",
            "convergence",
        ],
    ),
    (&["png"], &["final", "strip", "animation"]),
    (
        &["png", "svg"],
        &[
            "trace",
            "autocorrelation",
            "growth",
            "correlation",
            "collapse",
            "relaxation",
            "hysteresis",
            "coalescence",
            "distance",
            "counts",
            "tour",
            "moves",
            "energy",
            "magnetization",
            "specific_heat",
            "susceptibility",
            "binder",
            "tau",
            "cost",
            "histogram",
            "convergence",
            "first_passage",
        ],
    ),
];

fn is_result(name: &str) -> bool {
    let (stem, ending) = name.rsplit_once('.').unwrap_or_default();
    let numbered = [FRAMES, SAMPLES]
        .iter()
        .any(|start| stem.strip_prefix(start).is_some_and(|number| number.parse::<u64>().is_ok()));
    numbered && ["png", "npy"].contains(&ending)
        || RESULTS.iter().any(|(endings, stems)| endings.contains(&ending) && stems.contains(&stem))
}

/// Whether this is a result that a killed process was still writing, as `.NAME.XXXXXX`.
fn is_leftover(name: &str) -> bool {
    let (folder, file) = name.split_at(name.find('/').map_or(0, |slash| slash + 1));
    let parts = file.strip_prefix('.').and_then(|file| file.rsplit_once('.'));
    parts.is_some_and(|(file, random)| random.len() == 6 && is_result(&format!("{folder}{file}")))
}

/// A folder that this process alone may write.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    /// Earlier results, removed only when there is something to put in their place.
    outdated: Vec<String>,
    cleared: Once,
    _lock: File,
}

impl Folder {
    /// For a new job. Earlier results are an error, unless they are to be replaced.
    pub fn create(path: &Path, replace: bool) -> Result<Self> {
        let mut folder = Self::lock(path)?;
        folder.outdated = folder.names().into_iter().filter(|name| is_result(name)).collect();
        if let Some(name) = folder.outdated.iter().max_by_key(|name| *name == SUMMARY) {
            let finished = folder.summary().is_some_and(|summary| summary["finished"] == true);
            require!(
                replace || finished || !Self::has_checkpoint(path),
                "{0} already holds an unfinished job; continue it with `isinglass resume {0}`, choose another folder, or discard it with `--force`",
                path.display()
            );
            require!(
                replace,
                "{} already holds results ({name}); choose another folder, or add `--force` to replace them",
                path.display()
            );
        }
        Ok(folder)
    }

    /// Refuses an `input`, file or folder, that replacing the results in `path` would destroy.
    pub fn require_apart(path: &Path, input: &Path) -> Result<()> {
        let (Ok(folder), Ok(real)) = (path.canonicalize(), input.canonicalize()) else {
            return Ok(());
        };
        let name = real.strip_prefix(folder).map(Path::to_string_lossy);
        require!(
            !name.is_ok_and(|name| name.is_empty() || is_result(&name)),
            "new results in {} would replace the input {}; choose another folder",
            path.display(),
            input.display()
        );
        Ok(())
    }

    /// For a job that has a checkpoint there.
    pub fn open(path: &Path) -> Result<Self> {
        Self::require_checkpoint(path)?;
        Self::lock(path)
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
    pub fn has_checkpoint(path: &Path) -> bool {
        path.join(CHECKPOINT).exists()
    }

    /// A new folder in `parent`, named after the time.
    pub(super) fn spare(parent: &Path) -> Result<Self> {
        let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
        let name = format!(
            "isinglass-{}-{}",
            now.replace([':', '-', 'Z'], "").replace('T', "-"),
            std::process::id()
        );
        Self::create(&parent.join(name), false)
    }

    fn lock(path: &Path) -> Result<Self> {
        let unwritable = |cause| {
            invalid!("the folder {} cannot be written: {cause}; choose another", path.display())
        };
        fs::create_dir_all(path).map_err(unwritable)?;
        let lock =
            File::options().create(true).append(true).open(path.join(LOCK)).map_err(unwritable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                return Err(invalid!(
                    "another process is writing to {}; wait for it, or choose another folder",
                    path.display()
                ));
            }
            // Some cluster file systems have no locks, and must stay usable.
            Err(TryLockError::Error(cause)) if cause.kind() != io::ErrorKind::Unsupported => {
                return Err(unwritable(cause));
            }
            _ => {}
        }
        AtomicWriteFile::open(path.join(SUMMARY))
            .and_then(AtomicWriteFile::discard)
            .map_err(unwritable)?;
        let folder =
            Self { path: path.to_owned(), outdated: Vec::new(), cleared: Once::new(), _lock: lock };
        folder.remove(folder.names().iter().filter(|name| is_leftover(name)));
        Ok(folder)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses a job that would run out of disk space.
    pub fn require_space(&self, bytes: u64) -> Result<()> {
        let free = fs4::available_space(&self.path).unwrap_or(u64::MAX);
        require!(
            bytes <= free,
            "this job needs up to {} in {}, and {} is free; choose another folder",
            bytes_text(bytes),
            self.path.display(),
            bytes_text(free)
        );
        Ok(())
    }

    fn names(&self) -> Vec<String> {
        let list = |prefix: String| {
            let entries = fs::read_dir(self.path.join(&prefix)).into_iter().flatten().flatten();
            entries.map(move |entry| format!("{prefix}{}", entry.file_name().to_string_lossy()))
        };
        ["", "frames/", "samples/"].map(String::from).into_iter().flat_map(list).collect()
    }

    fn remove(&self, names: impl Iterator<Item = impl AsRef<Path>>) {
        names.for_each(|name| _ = fs::remove_file(self.path.join(name)));
    }

    /// Removes the frames that are not among `kept`.
    pub(crate) fn keep_frames(&self, kept: &[String]) {
        let frames =
            self.names().into_iter().filter(|name| name.starts_with(FRAMES) && is_result(name));
        self.remove(frames.filter(|name| !kept.contains(name)));
    }

    /// Writes a file that appears whole or not at all. `content` is given the file, and a function
    /// that names it in an error.
    pub(crate) fn write(
        &self,
        name: &str,
        content: impl FnOnce(&mut dyn Write, &dyn Fn(io::Error) -> Error) -> Result<()>,
    ) -> Result<()> {
        assert!(is_result(name), "{name} is missing from RESULTS");
        let path = self.path.join(name);
        let blame = Error::io(&path);
        fs::create_dir_all(path.parent().unwrap_or(&self.path)).map_err(&blame)?;
        let mut file =
            BufWriter::with_capacity(1 << 16, AtomicWriteFile::open(&path).map_err(&blame)?);
        content(&mut file, &blame)?;
        let file = file.into_inner().map_err(|cause| blame(cause.into_error()))?;
        self.cleared
            .call_once(|| self.remove(self.outdated.iter().filter(|&outdated| outdated != name)));
        file.commit().map_err(&blame)
    }

    pub(crate) fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write(name, |file, blame| file.write_all(bytes).map_err(blame))
    }

    /// Writes `summary.json`. It comes last, so that its presence vouches for the other files.
    pub fn write_summary(&self, summary: &impl serde::Serialize) -> Result<()> {
        self.write(SUMMARY, |file, blame| {
            serde_json::to_writer_pretty(&mut *file, summary)
                .map_err(|cause| blame(cause.into()))?;
            writeln!(file).map_err(blame)
        })
    }

    fn summary(&self) -> Option<serde_json::Value> {
        serde_json::from_slice(&fs::read(self.path.join(SUMMARY)).ok()?).ok()
    }

    /// Whether `summary.json` describes a finished job with the same sweeps and fits as `summary`.
    pub fn is_complete(&self, summary: &impl serde::Serialize) -> bool {
        self.summary().zip(serde_json::to_value(summary).ok()).is_some_and(|(stored, now)| {
            stored["finished"] == true
                && ["sweeps", "fits"].iter().all(|key| stored[key] == now[key])
        })
    }
}
