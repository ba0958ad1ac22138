//! `isinglass resume` and `isinglass render`: the commands that start from a checkpoint.

use std::path::PathBuf;

use crate::{Driver, Folder, Length, QuenchSettings, RunSettings, Saved, Style};
use anyhow::Result;
use clap::Args;

use super::Status;
use super::job::{LimitOptions, Presented};
use super::options::{HardwareOptions, OutputOptions, PictureOptions, bad, values};
use super::signals::stop_on_signals;
use super::terminal::{self, note};
use crate::engine::Backend;

#[derive(Args)]
pub struct Resume {
    /// The folder of the job
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A new length, counted from the start of the job
    #[arg(long, value_name = "N", value_parser = values::count::<u64>)]
    sweeps: Option<u64>,
    /// A new effective sample size for a run to reach
    #[arg(long, value_name = "N", value_parser = values::finite, conflicts_with = "sweeps")]
    ess: Option<f64>,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    hardware: HardwareOptions,
}

impl Resume {
    pub fn execute(self, json: bool) -> Result<Status> {
        let (stop, folder) = (Default::default(), Folder::open(&self.folder)?);
        stop_on_signals(&stop)?;
        let (mut saved, style) = Saved::load(&self.folder, &self.hardware.hardware())?;
        saved.require_same_start()?;
        match (&mut saved, self.sweeps.map(Length::Sweeps).or(self.ess.map(Length::Ess))) {
            (_, None) => {}
            (Saved::Run(run), Some(length)) => {
                run.extend(RunSettings { length, ..run.settings().clone() })?
            }
            (Saved::Quench(quench), Some(Length::Sweeps(sweeps))) => {
                quench.extend(QuenchSettings { sweeps, ..quench.settings().clone() })?;
            }
            _ => {
                return Err(bad!(
                    "only a run takes `--ess`, and only a run or a quench takes `--sweeps`"
                ));
            }
        }
        self.limits.drive(
            presented(&mut saved),
            Driver { folder: Some(folder), stop, style, ..Driver::default() },
            json,
        )
    }
}

fn presented(saved: &mut Saved) -> &mut dyn Presented {
    match saved {
        Saved::Run(run) => &mut **run,
        Saved::Quench(quench) => &mut **quench,
        Saved::Study(study) => &mut **study,
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  isinglass render results --crop 256x256+100+100 --magnify 4 --colours gold,navy"
)]
pub struct Render {
    /// The folder of the job; it is redrawn in place unless --out is given
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    pictures: PictureOptions,
    /// Forget the picture options that the job was given
    #[arg(long)]
    plain: bool,
    #[command(flatten)]
    output: OutputOptions,
}

impl Render {
    pub fn execute(self, json: bool) -> Result<Status> {
        // Drawing elsewhere takes no lock, so that a running job can be looked at.
        let elsewhere = self
            .output
            .out
            .as_ref()
            .is_some_and(|out| out.canonicalize().ok() != self.folder.canonicalize().ok());
        let own = if elsewhere { None } else { Some(Folder::open(&self.folder)?) };
        let (mut saved, style) = Saved::load(&self.folder, &Backend::Cpu.into())?;
        if let Saved::Study(study) = &saved {
            self.pictures.require_apply_to(&study.settings().aim)?;
        }
        let style = self.pictures.over(if self.plain { Style::default() } else { style });
        saved.models().into_iter().try_for_each(|model| style.validate(model))?;
        if matches!(&saved, Saved::Quench(quench) if quench.settings().view != style.view) {
            note!(
                "The frames keep the slice, the region and the resolution at which they were taken."
            );
        }
        let job = presented(&mut saved);
        let target = own
            .map_or_else(|| self.output.folder_apart_from([&self.folder]), |own| Ok(Some(own)))?
            .expect("one of the two is there");
        target.require_free(&job.files(&style))?;
        job.report(&target, &style)?;
        terminal::note_results(&target);
        if json {
            terminal::show(true, &job.present()?.0, String::new)?;
        }
        Ok(Status::Done)
    }
}
