//! Options that several commands share.

mod choices;
mod disorder;
mod figures;
mod model;
mod pictures;
pub mod values;

use std::path::{Path, PathBuf};

use super::caller::Caller;
use crate::engine::Backend;
use crate::engine::Notes;
use crate::job::{Existing, Files, Output, Paper};
use crate::{Folder, Hardware};
use anyhow::Result;
use clap::Args;
pub use disorder::DisorderOptions;
pub use figures::{FigureOptions, FilmOptions, NoFigures, in_place};
pub use model::{ChainOptions, ModelOptions, TemperatureOptions};
pub use pictures::PictureOptions;

/// An error that ends the program with the status for bad input.
macro_rules! bad {
    ($($message:tt)+) => { anyhow::Error::from(crate::error::invalid!($($message)+)) };
}
pub(crate) use bad;

#[derive(Args)]
pub struct Threads {
    /// CPU threads [default: all cores, or with --mpi a share of them]
    #[arg(long, global = true, value_name = "N", help_heading = "General", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl Threads {
    /// 0 stands for all cores.
    pub fn count(&self) -> usize {
        self.threads.map_or(0, usize::from)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Hardware")]
pub struct HardwareOptions {
    /// Where to run; the results are the same
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
    /// The GPU: its number in `isinglass devices`, its PCI address, or its NVIDIA UUID
    #[arg(long, value_name = "GPU", value_parser = values::device)]
    device: Option<usize>,
}

impl HardwareOptions {
    pub fn hardware(&self, caller: &Caller) -> Hardware {
        let (caller, ranks) = (caller.clone(), caller.ranks.clone());
        let notes = Notes::to(move |why| caller.note(why.with_options()));
        Hardware { device: self.device, notes, ranks, ..self.backend.into() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions<F: Args = FigureOptions> {
    /// Write the summary, data and figures into this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Replace the results that the folder holds
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    pub figures: F,
}

impl OutputOptions {
    /// How a new job's figures are set.
    pub fn paper(&self) -> Result<Paper> {
        self.figures.over(Paper::default())
    }
}

impl<F: Args> OutputOptions<F> {
    /// What was asked for.
    pub fn output(&self) -> Option<Output> {
        let path = self.out.clone()?;
        Some(Output {
            path,
            existing: if self.force { Existing::Replace } else { Existing::Refuse },
        })
    }

    /// For a command that reads `inputs`.
    pub fn folder_apart_from(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Option<Folder>> {
        Ok(self.output().map(|output| output.create(inputs)).transpose()?)
    }

    /// The same, for one that knows already which `files` it will write.
    pub fn folder(
        &self,
        files: &Files,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Option<Folder>> {
        let folder = self.folder_apart_from(inputs)?;
        folder.iter().try_for_each(|folder| folder.require_free(files))?;
        Ok(folder)
    }
}

/// For a command that reads no file.
pub const NO_INPUTS: [&Path; 0] = [];
