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
//! - A [`Driver`] starts or resumes any [`Job`], adds time limits and checkpoints, and has its
//!   [`Report`] written into a [`Folder`].
//!
//! The names that most programs need are at the top level, and all others in the modules below.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `figures` | Plots and strips of pictures among the files of a job |
//! | `cli`, the default | Those, and the `isinglass` command |
//! | `mpi` | [`Ranks`], which share a job |

// Some of what the library can do is so far asked for only by the command line.
#![cfg_attr(not(feature = "cli"), allow(unused))]

pub mod anneal;
mod choice;
#[cfg(feature = "cli")]
pub mod cli;
pub mod engine;
mod error;
mod formats;
pub mod job;
#[cfg(feature = "cli")]
mod machine;
pub mod markov;
mod measure;
mod memory;
mod message;
pub mod model;
mod ranks;
pub mod report;
mod rng;
pub mod stats;
pub mod study;
pub mod tsp;

pub use anneal::{Annealer, Cooling, CoolingShape, Problem};
pub use choice::Choice;
pub use engine::{Backend, Hardware, Setup, Simulation};
pub use error::{Error, Result};
pub use formats::reading::Reading;
pub use formats::table::Header;
pub use job::{Budget, Driver, Folder, Job, Report};
pub use markov::{MarkovChain, Metropolis, Regeneration, Target, WalkSettings, regenerate};
pub use measure::Observable;
pub use message::{Message, Term};
pub use model::{Algorithm, Graph, Lattice, Model, Start, kaufman};
pub use ranks::Ranks;
pub use report::{measured, with_error};
pub use rng::{Philox, fresh_seed};
pub use stats::{diagnose, fit_power_law};
pub use study::{
    Aim, AnnealSettings, ExactSettings, Length, Quench, QuenchSettings, Run, Study, StudySettings,
    anneal, sample_exactly,
};
pub use tsp::{Cities, Metric, TspSettings};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Guide;
