//! Any job, loaded from its checkpoint.

use std::path::Path;

use super::campaign::Study;
use super::quench::Quench;
use super::run::Run;
use crate::engine::{Hardware, seat_again};
use crate::error::Result;
use crate::job::{Job, Reader, Style};
use crate::model::{Model, SpinFile};

/// A job as its checkpoint holds it.
pub enum Saved {
    /// Of `run`.
    Run(Box<Run>),
    /// Of `quench`.
    Quench(Box<Quench>),
    /// Of `scan` or `slowing`.
    Study(Box<Study>),
}

impl Saved {
    /// Puts the job in `folder` on `hardware`, whatever it ran on before.
    pub fn load(folder: &Path, hardware: &Hardware) -> Result<(Self, Style)> {
        let mut reader = Reader::open(folder)?;
        let style = reader.item()?;
        let job = match reader.item::<String>()?.as_str() {
            "run" => Self::Run(Run::load(&mut reader, |setup| seat_again(setup, hardware))?.into()),
            "quench" => Self::Quench(Quench::load(&mut reader, hardware)?.into()),
            "study" => Self::Study(Study::load(&mut reader, hardware)?.into()),
            kind => return Err(reader.damaged(format_args!("it holds an unknown job, `{kind}`"))),
        };
        Ok((job, style))
    }

    /// Refuses to go on with a study whose start file has changed. A run or a quench has its spins
    /// in the checkpoint, and so has a study that has started every point: it may lack the file.
    pub fn require_same_start(&self) -> Result<()> {
        let Self::Study(study) = self else { return Ok(()) };
        let file = study.settings().start.file();
        let needed = file.filter(|file| !study.is_finished() && file.path().exists());
        needed.map_or(Ok(()), SpinFile::require_unchanged)
    }

    /// The models of which the job draws a `final.png`.
    pub fn models(&self) -> Vec<&Model> {
        match self {
            Self::Run(run) => vec![&run.settings().setup.model],
            Self::Quench(quench) => vec![&quench.settings().setup.model],
            Self::Study(_) => Vec::new(),
        }
    }
}
