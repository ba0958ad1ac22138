//! What a user asks of a model: runs, quenches, scans, slowing studies, exact samples and ground states.

mod average;
mod campaign;
mod configurations;
mod crew;
mod draws;
mod exact;
mod free_energy;
mod ground_state;
mod hotter;
mod parameters;
mod plans;
mod quench;
mod run;
mod saved;
mod serve;
mod shards;

pub use average::{Average, AverageSettings, AverageSummary, Question, SizeSummary, Transition};
pub use campaign::{
    Aim, Crossing, CurvePoint, Fit, Meeting, Point, Scaling, Study, StudySettings, StudySummary,
};
pub(crate) use campaign::{Outcome, size_of};
pub use configurations::Drawn;
pub(crate) use configurations::{Configurations, Label};
pub use draws::{Axis, Draws, DrawsFormat, DrawsSummary, Layout};
pub use exact::Sampler;
pub use exact::{ExactSamples, ExactSettings, Route, sample_exactly};
pub use ground_state::{AnnealSettings, GroundState, Restart, anneal};
pub use ground_state::{GroundAverage, GroundSample, GroundSampling, GroundSearch, GroundStates};
pub use parameters::{Effort, Parameters};
pub use quench::{Ageing, Exponent, FirstPassage, Quench, QuenchSettings, QuenchSummary, Row};
pub use run::{Length, Run, RunSettings, RunSummary};
pub(crate) use saved::with_job;
pub use saved::{Saved, SavedSummary};

pub use crate::measure::{
    Correlations, Distribution, Distributions, Estimate, Spectrum, Verdict, Withheld,
};
pub use serve::serve;
