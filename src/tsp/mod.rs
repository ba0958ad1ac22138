//! The travelling salesman: instances, the three classic chains, and a large-step solver.

mod candidates;
mod classic;
mod greedy;
mod instance;
mod large_step;
mod solution;
mod solve;
mod table;
mod tour;
mod tsplib;

pub use classic::{ClassicChain, Move};
pub use instance::{Cities, Metric};
pub use solution::{Attempt, Solution};
pub use solve::TspSettings;
