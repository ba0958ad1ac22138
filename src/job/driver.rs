//! Starts or resumes a job, runs it under its limits, saves it as it goes, and writes its results.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::folder::CHECKPOINT;
use super::{
    Ending, Event, Existing, Folder, Forecast, Job, Outcome, Output, Plan, Report, Status, Style,
    Written,
};
use crate::engine::{Backend, Hardware};
use crate::error::{Error, Result};

const STEP: Duration = Duration::from_millis(250);
/// After this long, the results are worth keeping even if nobody asked.
const LONG: Duration = Duration::from_secs(60);
/// The time limit of a job that chooses its own length.
const PATIENCE: Duration = Duration::from_secs(600);
const CHECKPOINT_EVERY: Duration = Duration::from_secs(300);
/// A search is saved after a quarter of its time so far, within these bounds.
const INTERIM_EVERY: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(60)];

/// The limits and the folder of one invocation of a job.
///
/// ```
/// use isinglass::job::{Driver, Existing, Output, Status};
/// use isinglass::study::RunSettings;
/// use isinglass::{Algorithm, Lattice, Model, Setup};
///
/// # let parent = tempfile::tempdir().unwrap();
/// # let path = parent.path().join("job");
/// let setup = Setup::new(Model::new(Lattice::square(16)?), Algorithm::Metropolis, 0.3, 1);
/// let output = Output { path, existing: Existing::Resume(Default::default()) };
/// let mut driver = Driver::default();
/// let mut run = driver.open(RunSettings::from(setup), Some(&output), |_| ())?;
/// assert_eq!(driver.run(&mut run, |_| ())?.status, Status::Done);
/// assert!(output.path.join("series.csv").exists());
/// # Ok::<(), isinglass::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Driver {
    /// Where the job runs.
    pub hardware: Hardware,
    /// Where checkpoints and results go.
    pub folder: Option<Folder>,
    /// Where to make a folder for a job that has none and turns out long or is stopped.
    pub spare_parent: Option<PathBuf>,
    /// Counted from the call of [`Self::run`]. See [`Self::time_limit_of`].
    pub time_limit: Option<Duration>,
    /// The time between saves. By default 5 minutes for a checkpoint, and from a second to a minute
    /// for a search, or longer where saving is slow.
    pub checkpoint_every: Option<Duration>,
    /// Set this, from a signal handler for instance, to save and return.
    pub stop: Arc<AtomicBool>,
    /// How the spins are drawn. It is stored with the checkpoint.
    pub style: Style,
}

impl Driver {
    /// Starts the job of `plan`, or resumes it if `output` says so and holds a checkpoint. `warn`
    /// is told what a large job will cost, before anything is allocated.
    pub fn open<P: Plan>(
        &mut self,
        plan: P,
        output: Option<&Output>,
        warn: impl FnOnce(&Forecast),
    ) -> Result<P::Job> {
        let forecast = self.check(&plan)?;
        if let Some(Output { path, existing: Existing::Resume(unstated) }) = output
            && Folder::has_checkpoint(path)
        {
            self.folder = Some(Folder::open(path)?);
            return self.with_fallback(|hardware| plan.clone().resume(path, hardware, *unstated));
        }
        if let Some(output) = output {
            let folder = self.folder.insert(output.create(plan.inputs())?);
            forecast.iter().try_for_each(|forecast| folder.require_space(forecast.disk_bytes))?;
        }
        if let Some(forecast) = forecast.filter(Forecast::is_large) {
            warn(&forecast);
        }
        self.with_fallback(|hardware| plan.clone().start(hardware))
    }

    /// Does `work` again on the CPU, if a GPU that nobody asked for fails in it.
    pub(crate) fn with_fallback<T>(&mut self, work: impl Fn(&Hardware) -> Result<T>) -> Result<T> {
        work(&self.hardware).or_else(|fault| {
            self.hardware.fall_back(fault)?;
            work(&self.hardware)
        })
    }

    /// [`Plan::check`], and that the job fits within the limits of this process.
    pub fn check(&self, plan: &impl Plan) -> Result<Option<Forecast>> {
        let forecast = plan.check(&self.hardware, &self.style)?;
        forecast.iter().try_for_each(Forecast::require_within_limits)?;
        Ok(forecast)
    }

    /// The one that was given, or else 10 minutes for a job that chooses its own length.
    pub fn time_limit_of(&self, job: &impl Job) -> Option<Duration> {
        self.time_limit.or(job.chooses_its_length().then_some(PATIENCE))
    }

    /// Runs `job` until it ends or is stopped, and writes its results if there is a folder.
    ///
    /// If a GPU fails, the job goes back to its last checkpoint, or to its beginning. Under
    /// [`Backend::Auto`] it then goes on with the CPU. Otherwise the fault is returned, and the
    /// folder can be resumed.
    pub fn run<J: Report>(
        &mut self,
        job: &mut J,
        mut tell: impl FnMut(Event<J>),
    ) -> Result<Outcome<J::Summary>> {
        let (started, mut concluded) = (Instant::now(), false);
        // A GPU may also fail while the pictures are drawn, after the result has been shown.
        let mut tell = |event: Event<J>| {
            if !matches!(event, Event::Concluded(..)) || !std::mem::replace(&mut concluded, true) {
                tell(event);
            }
        };
        match self.attempt(job, started, &mut tell) {
            Err(fault @ Error::Gpu(_)) => self.recover(job, fault, &mut tell)?,
            outcome => return outcome,
        }
        self.attempt(job, started, tell)
    }

    /// Moves `job` to the CPU if that is allowed, and otherwise leaves a checkpoint if it can.
    fn recover<J: Job>(
        &mut self,
        job: &mut J,
        fault: Error,
        tell: &mut impl FnMut(Event<J>),
    ) -> Result<()> {
        let saved =
            self.folder.as_ref().filter(|folder| folder.holds(CHECKPOINT)).map(Folder::path);
        let cpu = Hardware { backend: Backend::Cpu, device: None, ..self.hardware.clone() };
        let mut rewind = || job.checkpoint().map_or(Ok(()), |job| job.rewind(saved, &cpu));
        let (has_checkpoint, going_on) = (saved.is_some(), self.hardware.fall_back(fault));
        if going_on.is_ok() {
            rewind()?;
            tell(Event::Rewound(job.progress()));
        } else if !has_checkpoint && self.folder.is_some() {
            // The GPU's fault matters more than that the CPU has no room for the job.
            _ = rewind().and_then(|()| self.save_checkpoint(job));
        }
        going_on
    }

    fn attempt<J: Report>(
        &mut self,
        job: &mut J,
        started: Instant,
        mut tell: impl FnMut(Event<J>),
    ) -> Result<Outcome<J::Summary>> {
        let resumable = job.checkpoint().is_some();
        if resumable && job.is_finished() {
            return self.complete(job, tell);
        }
        self.require_free(job)?;
        let ending = self.drive(job, started, &mut tell)?;
        let paused = resumable
            && match ending {
                Ending::Finished => false,
                Ending::TimeLimit => !job.chooses_its_length(),
                Ending::Interrupted => true,
            };
        if paused {
            self.ensure_folder(&mut tell);
        }
        // The checkpoint comes first, since a scheduler's patience is short.
        let saved = match self.save_checkpoint(job) {
            Err(fault @ Error::Gpu(_)) => return Err(fault),
            saved => saved,
        };
        let summary = job.conclude(ending)?;
        tell(Event::Concluded(job, &summary));
        saved?;
        let written = match &self.folder {
            None => Written::Nothing,
            Some(folder) if resumable && ending == Ending::Interrupted => {
                folder.write_summary(&summary).map(|()| Written::Summary)?
            }
            Some(folder) => job.report(&summary, folder, &self.style).map(|()| Written::All)?,
        };
        let status = match (paused, &self.folder) {
            (true, Some(_)) => Status::Checkpointed,
            (true, None) => Status::Unsaved,
            (false, _) => job.status(&summary),
        };
        Ok(Outcome { summary, ending, status, written })
    }

    /// Writes the results of a job that had finished already, unless its folder holds them.
    fn complete<J: Report>(
        &self,
        job: &mut J,
        mut tell: impl FnMut(Event<J>),
    ) -> Result<Outcome<J::Summary>> {
        let (summary, mut written) = (job.conclude(Ending::Finished)?, Written::Nothing);
        let incomplete = self.folder.as_ref().filter(|folder| !folder.is_complete(&summary));
        incomplete.iter().try_for_each(|_| self.require_free(job))?;
        tell(Event::Concluded(job, &summary));
        if let Some(folder) = incomplete {
            self.save_checkpoint(job)?;
            written = job.report(&summary, folder, &self.style).map(|()| Written::All)?;
        }
        Ok(Outcome { status: job.status(&summary), summary, ending: Ending::Finished, written })
    }

    fn require_free(&self, job: &mut impl Report) -> Result<()> {
        let files = job.files(&self.style).and_pdfs(self.style.paper.pdf);
        let files = if job.checkpoint().is_some() { files.and_checkpoint() } else { files };
        self.folder.iter().try_for_each(|folder| folder.require_free(&files))
    }

    fn drive<J: Report>(
        &mut self,
        job: &mut J,
        started: Instant,
        tell: &mut impl FnMut(Event<J>),
    ) -> Result<Ending> {
        let resumable = job.checkpoint().is_some();
        let (mut saved, mut interval) =
            (Instant::now(), self.interval(resumable, Duration::ZERO, Duration::ZERO));
        loop {
            let left = self
                .time_limit_of(job)
                .map_or(Duration::MAX, |limit| limit.saturating_sub(started.elapsed()));
            if job.is_finished() {
                return Ok(Ending::Finished);
            } else if self.stop.load(Ordering::Relaxed) {
                return Ok(Ending::Interrupted);
            } else if left.is_zero() {
                return Ok(Ending::TimeLimit);
            }
            if saved.elapsed() >= interval {
                if self.checkpoint_every.is_some() {
                    self.ensure_folder(tell);
                }
                let saving = Instant::now();
                self.save_checkpoint(job)?;
                self.save_interim(job);
                interval = self.interval(resumable, started.elapsed(), saving.elapsed());
                saved = Instant::now();
            }
            job.step(STEP.min(left).min(interval))?;
            tell(Event::Progress(job.progress()));
            if started.elapsed() >= LONG {
                self.ensure_folder(tell);
            }
        }
    }

    /// The time to the next save, once the job has run for `elapsed` and a save has taken `saving`.
    fn interval(&self, resumable: bool, elapsed: Duration, saving: Duration) -> Duration {
        self.checkpoint_every.unwrap_or_else(|| match (resumable, &self.folder) {
            (true, _) => CHECKPOINT_EVERY.max(25 * saving),
            (false, None) => INTERIM_EVERY[0],
            (false, Some(_)) => {
                let usual = (elapsed / 4).clamp(INTERIM_EVERY[0], INTERIM_EVERY[1]);
                (10 * saving).clamp(usual, CHECKPOINT_EVERY)
            }
        })
    }

    /// Gives the job a folder in [`Self::spare_parent`] if it has none. A parent that cannot be
    /// written must not cost the user a job for which no folder was asked.
    fn ensure_folder<J: Job>(&mut self, tell: &mut impl FnMut(Event<J>)) {
        if self.folder.is_none()
            && let Some(Ok(folder)) = self.spare_parent.take().as_deref().map(Folder::spare)
        {
            tell(Event::NewFolder(self.folder.insert(folder).path()));
        }
    }

    fn save_checkpoint(&self, job: &mut impl Job) -> Result<()> {
        self.folder
            .as_ref()
            .zip(job.checkpoint())
            .map_or(Ok(()), |(folder, job)| folder.save(job, &self.style))
    }

    fn save_interim(&self, job: &mut impl Report) {
        if let Some(folder) = &self.folder
            && let Some(summary) = job.interim()
        {
            // The search is worth more than this copy, and the last save will name the fault.
            _ = job.report(&summary, folder, &self.style);
        }
    }
}
