//! The travelling salesman: instances, the three classic chains, and a large-step solver.

mod candidates;
mod chain;
mod classic;
mod curve;
mod file;
mod greedy;
mod groups;
mod instance;
mod large_step;
mod settings;
mod solution;
mod solve;
mod start;
mod table;
mod tour;
mod tree;
mod trip;
mod tsplib;

pub use classic::{ClassicChain, Move};
pub use instance::{Cities, CityFormat, Metric};
pub use settings::TspSettings;
pub use solution::{Attempt, Solution};
pub use trip::{TourSearch, Trip};
