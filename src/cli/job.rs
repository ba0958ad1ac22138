//! What all commands with checkpoints do alike: forecast, resume, run under signals, report.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::{
    Driver, Effort, Ending, Event, Folder, Forecast, Hardware, Job, Parameters, Report, Saved,
    Style, number,
};
use anyhow::Result;
use clap::Args;
use indicatif::{BinaryBytes, HumanDuration};
use serde_json::{Value, json};

use super::Status;
use super::options::{HardwareOptions, OutputOptions, PictureOptions, bad, values};
use super::signals::stop_on_signals;
use super::terminal::{self, Bar, note};

/// A job as the command line presents it.
pub trait Presented: Job + Report {
    /// The summary as JSON and as text.
    fn present(&self) -> Result<(Value, String)>;
    /// The same after a signal, when there is no time to spare.
    fn present_at_once(&self) -> Result<(Value, String)> {
        self.present()
    }
    /// Whether it runs until it has converged.
    fn chooses_its_length(&self) -> bool {
        false
    }
    /// The time limit unless one is given.
    fn time_limit(&self) -> Option<Duration> {
        None
    }
}

/// The settings of a job, as far as they are the same for a new and for a resumed one.
pub trait Plan: Sized {
    type Job: Presented;
    fn forecast(&self, hardware: &Hardware, style: &Style) -> crate::Result<Forecast>;
    fn start(self, hardware: &Hardware) -> crate::Result<Self::Job>;
    /// `None` if `saved` is of another command. Unless `seeded`, the saved seed holds.
    fn resume(self, saved: Saved, seeded: bool) -> Option<crate::Result<Self::Job>>;
}

#[derive(Args)]
#[command(next_help_heading = "Long jobs")]
pub struct LimitOptions {
    /// Stop after this long, such as 90s, 10m or 2h [default: none; 10m for `run` without --sweeps]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    time_limit: Option<Duration>,
    /// The time between checkpoints [default: 5m]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    checkpoint_every: Option<Duration>,
}

#[derive(Args)]
pub struct JobOptions {
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    limits: LimitOptions,
    /// Start, continue from the checkpoint in --out, or do nothing if finished
    #[arg(long, requires = "out", conflicts_with = "force")]
    resume: bool,
    /// Print the memory, disk and time that the job expects, and stop
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    hardware: HardwareOptions,
    #[command(flatten)]
    pub pictures: PictureOptions,
}

impl JobOptions {
    pub fn execute(&self, plan: impl Plan, seeded: bool, json: bool) -> Result<Status> {
        let (hardware, style) = (self.hardware.hardware(), self.pictures.over(Style::default()));
        let forecast = plan.forecast(&hardware, &style)?;
        forecast.require_within_limits()?;
        if self.dry_run {
            let (summary, text) = describe(&forecast)?;
            return terminal::show(json, &summary, || text).map(|()| Status::Done);
        }
        let stop = Arc::default();
        stop_on_signals(&stop)?;
        let resumed =
            self.output.out.as_deref().filter(|path| self.resume && Folder::has_checkpoint(path));
        let (folder, mut job) = if let Some(path) = resumed {
            let folder = Folder::open(path)?;
            let (saved, _) = Saved::load(path, &hardware)?;
            saved.require_same_start()?;
            let job = plan.resume(saved, seeded);
            (
                Some(folder),
                job.ok_or_else(|| {
                    bad!("{} holds the checkpoint of another command", path.display())
                })??,
            )
        } else {
            let folder = self.output.folder_apart_from(forecast.inputs())?;
            folder.iter().try_for_each(|folder| folder.require_space(forecast.disk_bytes))?;
            if forecast.is_large() {
                note!("{}", describe(&forecast)?.1);
            }
            (folder, plan.start(&hardware)?)
        };
        self.limits.drive(&mut job, Driver { folder, stop, style, ..Driver::default() }, json)
    }
}

fn describe(forecast: &Forecast) -> Result<(Value, String)> {
    let sweep = forecast.seconds_per_sweep()?;
    let seconds = forecast.sweeps.map(|sweeps| sweeps as f64 * sweep);
    let time = match seconds {
        Some(seconds) => {
            format!("about {}", HumanDuration(Duration::from_secs_f64(seconds.clamp(1.0, 1e15))))
        }
        None => format!(
            "{} sweeps a second until it converges or meets its time limit",
            number(1.0 / sweep, 2)
        ),
    };
    let (memory, disk) = (BinaryBytes(forecast.memory_bytes), BinaryBytes(forecast.disk_bytes));
    let text = format!(
        "Expected on {}: {memory} of memory, up to {disk} of disk, and {time}.",
        forecast.placement.device
    );
    let mut summary = serde_json::to_value(forecast)?;
    (summary["seconds_per_sweep"], summary["seconds"]) = (json!(sweep), json!(seconds));
    Ok((summary, text))
}

impl LimitOptions {
    pub fn drive(&self, job: &mut dyn Presented, mut driver: Driver, json: bool) -> Result<Status> {
        driver.time_limit = self.time_limit.or(job.time_limit());
        driver.checkpoint_every = self.checkpoint_every;
        driver.spare_parent = Some(PathBuf::new());
        let was_finished = job.is_finished();
        let files = job.files(&driver.style).and_checkpoint();
        // A job that has nothing left to write needs no names.
        if let Some(folder) = &driver.folder
            && !(was_finished && folder.is_complete(&job.present()?.0))
        {
            folder.require_free(&files)?;
        }
        let bar = Bar::new(job.progress().fraction, driver.time_limit);
        let mut tell = |event: Event| match event {
            Event::Progress(progress) => bar.update(&progress),
            Event::NewFolder(path) => {
                bar.note(format_args!("This job is saved in {}.", path.display()))
            }
        };
        let ending = driver.drive(job, &mut tell)?;
        let stopped = ending == Ending::Interrupted
            || ending == Ending::TimeLimit && !job.chooses_its_length();
        if stopped {
            driver.ensure_folder(&mut tell);
        }
        drop(bar);
        // The checkpoint comes first, since a scheduler's patience is short.
        let saved = if was_finished { Ok(()) } else { driver.save(job) };
        let (summary, text) =
            if ending == Ending::Interrupted { job.present_at_once() } else { job.present() }?;
        // After a hangup there is no terminal, and the files matter all the more.
        let shown = terminal::show(json, &summary, || text);
        saved?;
        if let Some(folder) = &driver.folder {
            let path = folder.path().display();
            if was_finished && folder.is_complete(&summary) {
                note!("The job in {path} had already finished.");
            } else if ending == Ending::Interrupted {
                folder.write_summary(&summary)?;
                terminal::note_renamed(folder);
            } else {
                if was_finished {
                    driver.save(job)?;
                }
                job.report(folder, &driver.style)?;
                terminal::note_results(folder);
            }
            if ending != Ending::Finished {
                note!("Stopped early. Continue with: isinglass resume {path}");
            }
        }
        shown?;
        Ok(match () {
            () if stopped && driver.folder.is_some() => Status::Checkpointed,
            () if stopped => anyhow::bail!(
                "stopped early, and no folder for a checkpoint could be made here; use `--out`"
            ),
            () if job.chooses_its_length() && summary["converged"] == false => Status::NotConverged,
            () => Status::Done,
        })
    }
}

/// The lines above a job's table.
pub fn heading(parameters: &Parameters, effort: &Effort) -> String {
    let Effort { placement, sweeps, seconds, updates_per_ns, .. } = effort;
    let slow = placement.off_fast_path.as_ref().map_or(String::new(), |why| {
        format!("Off the fast path because of {why}: site by site, one thread a chain.\n")
    });
    format!(
        "{parameters}\n{}, {} chain(s) of {sweeps} sweeps, seed {}\n{}, {} thread(s): {} s at {} updates/ns\n{slow}",
        parameters.dynamics,
        parameters.chains,
        parameters.seed,
        placement.device,
        placement.threads,
        number(*seconds, 3),
        number(*updates_per_ns, 3),
    )
}
