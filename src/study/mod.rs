//! Whole jobs: their chains, their stopping rules, their folders and their checkpoints.

mod bench;
mod campaign;
mod checkpoint;
mod choice;
mod draws;
mod driver;
mod folder;
mod forecast;
mod kernels;
mod pace;
mod parameters;
mod quench;
mod run;
mod style;
mod verify;

pub use bench::{BenchRow, BenchSettings, bench};
pub use campaign::{
    Aim, Crossing, CurvePoint, Fit, Point, Scaling, Study, StudySettings, StudySummary,
};
pub(crate) use campaign::{Outcome, size_of};
pub use checkpoint::Saved;
pub use draws::{Draws, DrawsSummary};
pub(crate) use driver::LONG;
pub use driver::{Driver, Ending, Event, Job, Progress};
pub(crate) use folder::{FRAMES, SAMPLES};
pub use folder::{Files, Folder};
pub use forecast::Forecast;
pub use kernels::Kernel;
pub(crate) use parameters::as_text;
pub use parameters::{Effort, Parameters};
pub use quench::{Exponent, FirstPassage, Quench, QuenchSettings, QuenchSummary, Row};
pub(crate) use run::Independent;
pub use run::{Estimate, Length, Observable, Run, RunSettings, RunSummary, Verdict, Withheld};
pub use style::Style;
pub use verify::{Check, verify};
