//! The integration tests, in one binary so that they link once and share one GPU instance.

mod backends;
mod checkpoints;
mod cli;
mod convergence;
mod diagnostics;
mod equilibrium;
mod pictures;
mod quench;
mod support;
