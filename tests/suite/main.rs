//! The integration tests, in one binary so that they link once and share one GPU instance.

mod analyze;
mod anneal;
mod backends;
mod calibration;
mod checkpoints;
mod cli;
mod convergence;
mod diagnostics;
mod docs;
mod dynamics;
mod equilibrium;
mod exact;
mod folders;
mod graph_formats;
mod graphs;
mod markov;
mod options;
mod pictures;
mod quench;
mod readers;
mod searches;
mod stored;
mod studies;
mod support;
mod trajectories;
mod tsp;
