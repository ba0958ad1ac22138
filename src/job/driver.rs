//! Runs a job under a time limit, with checkpoints, until it ends or is told to stop.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::checkpoint::Writer;
use super::{Folder, Style};
use crate::Result;

/// Work that can be done in steps and saved between them, without any effect on its result.
pub trait Job {
    /// Works for at most about `duration`.
    fn step(&mut self, duration: Duration) -> Result<()>;
    /// Whether there is nothing left to do.
    fn is_finished(&self) -> bool;
    /// How far it has come.
    fn progress(&self) -> Progress;
    #[doc(hidden)]
    fn save(&mut self, writer: &mut Writer) -> Result<()>;
}

/// How far a job has come.
#[derive(Clone, Debug)]
pub struct Progress {
    /// From 0 to 1; an estimate if the job chooses its own length.
    pub fraction: f64,
    /// The same in words.
    pub status: String,
}

impl Progress {
    pub(crate) fn of_sweeps(done: u64, total: u64) -> Self {
        Self { fraction: done as f64 / total as f64, status: format!("sweep {done} of {total}") }
    }
}

/// Why a [`Driver`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The job is done.
    Finished,
    /// The time is up.
    TimeLimit,
    /// [`Driver::stop`] was set.
    Interrupted,
}

/// What a [`Driver`] tells its caller along the way.
#[derive(Debug)]
pub enum Event<'a> {
    /// A step is done.
    Progress(Progress),
    /// The job had no folder and now has this one.
    NewFolder(&'a Path),
}

/// The limits and the folder of one invocation of a job.
#[derive(Debug, Default)]
pub struct Driver {
    /// Where checkpoints go.
    pub folder: Option<Folder>,
    /// Where to make a folder for a job that has none and turns out long or is interrupted.
    pub spare_parent: Option<PathBuf>,
    /// Counted from the call of [`Self::drive`].
    pub time_limit: Option<Duration>,
    /// By default 5 minutes, or longer if checkpoints would take more than 4% of the time.
    pub checkpoint_every: Option<Duration>,
    /// Set this, from a signal handler for instance, to save and return.
    pub stop: Arc<AtomicBool>,
    /// Stored with the checkpoint.
    pub style: Style,
}

const STEP: Duration = Duration::from_millis(250);
const CHECKPOINT_EVERY: Duration = Duration::from_secs(300);
/// After this long, the results are worth keeping even if nobody asked.
pub(crate) const LONG: Duration = Duration::from_secs(60);

impl Driver {
    /// Runs `job`. The last checkpoint is left to [`Self::save`], so that the result can be shown
    /// even if the disk is full.
    pub fn drive(&mut self, job: &mut dyn Job, mut tell: impl FnMut(Event)) -> Result<Ending> {
        let started = Instant::now();
        let (mut saved, mut interval) =
            (started, self.checkpoint_every.unwrap_or(CHECKPOINT_EVERY));
        loop {
            let left = self
                .time_limit
                .map_or(Duration::MAX, |limit| limit.saturating_sub(started.elapsed()));
            if job.is_finished() {
                return Ok(Ending::Finished);
            } else if self.stop.load(Ordering::Relaxed) {
                return Ok(Ending::Interrupted);
            } else if left.is_zero() {
                return Ok(Ending::TimeLimit);
            }
            if saved.elapsed() >= interval {
                self.ensure_folder(&mut tell);
                let saving = Instant::now();
                self.save(job)?;
                interval =
                    self.checkpoint_every.unwrap_or(CHECKPOINT_EVERY.max(25 * saving.elapsed()));
                saved = Instant::now();
            }
            job.step(STEP.min(left).min(interval))?;
            tell(Event::Progress(job.progress()));
            if started.elapsed() >= LONG {
                self.ensure_folder(&mut tell);
            }
        }
    }

    /// Gives the job a folder in [`Self::spare_parent`] if it has none. A parent that cannot be
    /// written must not cost the user a job for which no folder was asked.
    pub fn ensure_folder(&mut self, mut tell: impl FnMut(Event)) {
        if self.folder.is_none()
            && let Some(Ok(folder)) = self.spare_parent.take().as_deref().map(Folder::spare)
        {
            tell(Event::NewFolder(self.folder.insert(folder).path()));
        }
    }

    /// Writes a checkpoint, if there is a folder.
    pub fn save(&self, job: &mut dyn Job) -> Result<()> {
        self.folder.as_ref().map_or(Ok(()), |folder| folder.save(job, &self.style))
    }
}
