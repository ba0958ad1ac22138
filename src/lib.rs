//! A simulator of the Ising model for GPUs and SIMD CPUs, with honest error bars.
//!
//! One seed gives one trajectory, bit for bit, on every backend and with any number of threads.
//!
//! ```
//! use isinglass::{Algorithm, Hardware, Lattice, Model, Observable, Run, Setup};
//!
//! let model = Model::new(Lattice::square(32)?);
//! let (beta, seed) = (0.35, 1);
//! let setup = Setup::new(model, Algorithm::Metropolis, beta, seed);
//! let summary = Run::new(setup, &Hardware::default())?.finish()?;
//!
//! assert!(summary.converged);
//! let energy = summary.observables[&Observable::Energy];
//! let (mean, error, exact) = (energy.mean.unwrap(), energy.error.unwrap(), energy.exact.unwrap());
//! assert!((mean - exact).abs() < 4.0 * error);
//! # Ok::<(), isinglass::Error>(())
//! ```
//!
//! - [`Run`] finds equilibrium averages, and [`Quench`] follows a time evolution.
//! - [`Study`] scans temperatures and sizes, and [`sample_exactly`] draws perfect samples.
//! - [`anneal()`] finds ground states, [`TspSettings`] tours, and an [`Annealer`] any minimum.
//! - [`Target`], [`MarkovChain`] and [`Metropolis`] are for general chains, and [`diagnose`] for any draws.
//! - [`Simulation`] gives the bare chains, for other statistics.
//! - A [`Driver`] adds time limits and checkpoints to a [`Job`], and [`Report`] writes its files
//!   into a [`Folder`].

mod anneal;
mod choice;
#[cfg(feature = "cli")]
pub mod cli;
mod engine;
mod error;
mod formats;
pub mod job;
mod machine;
mod markov;
mod measure;
mod memory;
mod message;
mod model;
mod report;
mod rng;
mod stats;
pub mod study;
pub mod tsp;

pub use engine::{
    Adapter, AdapterKind, Backend, Ceilings, Crop, Hardware, NO_ADAPTER_ADVICE, Placement, Setup,
    ShaderVariant, Simulation, Tuning, VectorLevel, View, adapters,
};
pub use error::{Error, Result};
pub use markov::{
    LogDensity, MarkovChain, Matrix, Metropolis, Properties, Regeneration, Target, Walk,
    WalkSettings, read_matrix, read_vector, regenerate,
};
pub use model::{
    Algorithm, Boundary, Dynamics, Exact, Geometry, Graph, Lattice, LatticeKind, Measurement,
    Model, Order, Protocol, Schedule, SpinFile, Start, Ties, kaufman,
};
pub use report::{
    Table, extrapolated, measured, number, with_error, write_counts, write_kernels, write_rows,
};
pub use rng::{Philox, fresh_seed};
pub use stats::{Diagnostics, Extrapolated, Measured, PowerLaw, diagnose, fit_power_law};

pub use anneal::{Annealed, Annealer, Cooling, CoolingShape, Moment, Problem};
pub use choice::Choice;
pub use job::{
    Budget, Driver, Ending, Event, Files, Folder, Forecast, Job, Progress, Report, Style,
};
pub use machine::{BenchRow, BenchSettings, Check, Kernel, bench, verify};
pub use measure::{Estimate, Observable, Verdict, Withheld};
pub use memory::address_space_limit;
pub use message::{Message, Term};
pub use model::DynamicsRequest;
pub use study::{
    Aim, AnnealSettings, Crossing, CurvePoint, Draws, DrawsSummary, Effort, ExactSamples,
    ExactSettings, Exponent, FirstPassage, Fit, GroundState, Length, Parameters, Point, Quench,
    QuenchSettings, QuenchSummary, Restart, Route, Row, Run, RunSettings, RunSummary, Saved,
    Scaling, Study, StudySettings, StudySummary, anneal, sample_exactly,
};
pub use tsp::{Attempt, Cities, ClassicChain, Metric, Move, Solution, TspSettings};
