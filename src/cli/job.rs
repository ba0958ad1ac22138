//! What all commands that run a job do alike: their options, signals, progress and last words.

use std::path::PathBuf;
use std::time::Duration;

use super::caller::Caller;
use crate::{Driver, Error, Folder, Hardware, Report};
use anyhow::Result;
use clap::Args;
use indicatif::{BinaryBytes, HumanDuration};
use serde_json::{Value, json};

use super::Exit;
use super::options::{HardwareOptions, OutputOptions, PictureOptions, values};
use super::terminal::Bar;
use crate::engine::Placement;
use crate::job::{
    Budget, Ended, Ending, Event, Existing, Film, Forecast, Plan, Status, Style, Unstated, Written,
};
use crate::report::number;
use crate::study::{Effort, Parameters};

/// A job as the command line presents it.
pub trait Presented: Report {
    /// The summary for people.
    fn text(&self, summary: &Self::Summary) -> String;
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
    /// Write each sample into disorder/, as a file for --graph
    #[arg(long, requires_all = ["disorder", "out"], help_heading = "Disorder")]
    save_disorder: bool,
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
    pub fn execute(
        &self,
        plan: impl Plan<Job: Presented>,
        unstated: Unstated,
        caller: &Caller,
    ) -> Result<Exit> {
        self.execute_with(Film::default(), plan, unstated, caller)
    }

    pub fn execute_with(
        &self,
        film: Film,
        plan: impl Plan<Job: Presented>,
        unstated: Unstated,
        caller: &Caller,
    ) -> Result<Exit> {
        let (disorder, paper) = (self.save_disorder, self.output.paper()?);
        let style = self.pictures.over(Style { disorder, paper, film, ..Style::default() });
        let mut driver =
            Driver { style, ..self.limits.driver(self.hardware.hardware(caller), caller)? };
        if self.dry_run
            && let Some(forecast) = driver.check(&plan)?
        {
            let (summary, text) = describe(&forecast)?;
            return caller.show(&summary, || text).map(|()| Exit::Done);
        }
        let mut output = self.output.output();
        if let Some(output) = output.as_mut().filter(|_| self.resume) {
            output.existing = Existing::Resume(unstated);
        }
        let mut job = driver.open(plan, output.as_ref(), |forecast| {
            // If the trial fails, so will the job, and that will say why.
            describe(forecast).into_iter().for_each(|(_, text)| caller.note(text));
        })?;
        let time_limit = driver.time_limit_of(&job);
        run(&mut job, driver, time_limit, caller)
    }
}

#[derive(Args)]
pub struct SearchOptions {
    #[command(flatten)]
    output: OutputOptions,
    /// The time between saves of the result so far [default: 1s at first, and 1m later on]
    #[arg(long, value_name = "TIME", value_parser = values::duration, help_heading = "Output")]
    checkpoint_every: Option<Duration>,
}

impl SearchOptions {
    /// A search keeps to the time of its `budget` by itself, and here that only feeds the bar.
    pub fn execute(
        &self,
        plan: impl Plan<Job: Presented>,
        budget: Budget,
        style: Style,
        caller: &Caller,
    ) -> Result<Exit> {
        self.execute_on(Hardware::default(), plan, budget, style, caller)
    }

    pub fn execute_on(
        &self,
        hardware: Hardware,
        plan: impl Plan<Job: Presented>,
        budget: Budget,
        style: Style,
        caller: &Caller,
    ) -> Result<Exit> {
        let limits = LimitOptions { time_limit: None, checkpoint_every: self.checkpoint_every };
        let style = Style { paper: self.output.paper()?, ..style };
        let mut driver = Driver { style, ..limits.driver(hardware, caller)? };
        let mut job = driver.open(plan, self.output.output().as_ref(), |_| ())?;
        run(&mut job, driver, budget.time, caller)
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
        place(&forecast.placement)
    );
    let mut summary = serde_json::to_value(forecast)?;
    (summary["seconds_per_sweep"], summary["seconds"]) = (json!(sweep), json!(seconds));
    Ok((summary, text))
}

impl LimitOptions {
    pub fn driver(&self, hardware: Hardware, caller: &Caller) -> Result<Driver> {
        let Self { time_limit, checkpoint_every } = *self;
        let (spare_parent, stop) = (Some(PathBuf::new()), caller.stop_flag()?);
        Ok(Driver {
            hardware,
            spare_parent,
            time_limit,
            checkpoint_every,
            stop,
            ..Driver::default()
        })
    }
}

/// Runs `job` under a progress bar, prints its result, and says where its files are.
pub fn run(
    job: &mut impl Presented,
    mut driver: Driver,
    time_limit: Option<Duration>,
    caller: &Caller,
) -> Result<Exit> {
    let (bar, mut shown) = (Bar::new(job.progress().fraction, time_limit), Ok(()));
    driver.folder = driver.folder.map(|folder| caller.adopt(folder));
    let note = |text: String| bar.suspend(|| caller.note(text));
    let outcome = driver.run(job, |event| match event {
        Event::Progress(progress) => {
            if let Some(text) = bar.describe(&progress) {
                caller.progress(&bar, progress.fraction, text);
            }
        }
        Event::Rewound(progress) => note(format!("The job goes on from {}.", progress.status)),
        Event::NewFolder(path) => note(format!("This job is saved in {}.", path.display())),
        Event::Concluded(job, summary) => {
            bar.clear();
            // After a hangup there is no terminal, and the files matter all the more.
            shown = caller.show(summary, || job.text(summary));
        }
    });
    if let (Err(Error::Gpu(_)), Some(folder)) = (&outcome, &driver.folder)
        && Folder::has_checkpoint(folder.path())
    {
        bar.clear();
        caller.note_stopped(folder);
    }
    let outcome = outcome?;
    if let Some(folder) = &driver.folder {
        let path = folder.path().display();
        match outcome.written {
            Written::Nothing => {
                caller.note(format_args!("The job in {path} had already finished."))
            }
            Written::Summary => caller.note_renamed(folder),
            Written::All => caller.note_results(folder),
        }
        if outcome.ending != Ending::Finished && job.checkpoint().is_some() {
            caller.note_stopped(folder);
        }
    }
    shown?;
    Ok(match outcome.status {
        Status::Done => Exit::Done,
        Status::NotConverged => Exit::NotConverged,
        Status::Checkpointed => Exit::Checkpointed,
        Status::Biased => Exit::Failed,
        Status::Unsaved => anyhow::bail!(
            "stopped early, and no folder for a checkpoint could be made here; use `--out`"
        ),
    })
}

/// The lines above a job's table.
pub fn heading(parameters: &Parameters, effort: &Effort) -> String {
    let Effort { placement, sweeps, seconds, updates_per_ns, .. } = effort;
    format!(
        "{parameters}\n{}, {} chain(s) of {sweeps} sweeps, seed {}\n{}",
        parameters.dynamics,
        parameters.chains,
        parameters.seed,
        speed(placement, *seconds, *updates_per_ns),
    )
}

/// The lines that say where a job ran, and how fast.
pub fn speed(placement: &Placement, seconds: f64, updates_per_ns: f64) -> String {
    let slow = placement.off_fast_path.as_ref().map_or(String::new(), |why| {
        format!("Off the fast path because of {why}: site by site, one thread a chain.\n")
    });
    let (seconds, rate) = (number(seconds, 3), number(updates_per_ns, 3));
    format!(
        "{}, {} thread(s): {seconds} s at {rate} updates/ns\n{slow}",
        place(placement),
        placement.threads
    )
}

fn place(Placement { ranks, device, .. }: &Placement) -> String {
    if *ranks > 1 { format!("{ranks} ranks, each with {device}") } else { device.clone() }
}

/// Why a search has ended, and how many of its independent `parts` reached the best result.
pub fn last_words(ended: Ended, hits: usize, parts: &str) -> String {
    let why = match ended {
        Ended::Solved => return "It was solved exactly, so nothing is better.".into(),
        Ended::FoundAgain => "The search ended because it had found this again",
        Ended::Budget => "The search did all that it was given",
        Ended::TimeLimit => "The search ended at its time limit",
        Ended::Interrupted => "The search was interrupted",
    };
    format!("{why}: {hits} {parts} reached it. That is no proof that it is the best.")
}
