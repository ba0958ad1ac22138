//! The integration tests, in one binary so that they link once and share one GPU instance.

mod analyze;
mod anneal;
mod backends;
mod checkpoints;
mod cli;
mod convergence;
mod diagnostics;
mod dynamics;
mod equilibrium;
mod graphs;
mod pictures;
mod quench;
mod studies;
mod support;
