//! Markov chains in general: Metropolis–Hastings kernels, their properties, and exact samples.

mod chain;
mod expression;
mod file;
mod formula;
mod kernels;
mod matrix;
mod metropolis;
mod properties;
mod regeneration;

pub use chain::MarkovChain;
pub use file::States;
pub use formula::LogDensity;
pub use kernels::Target;
pub use matrix::Matrix;
pub use metropolis::{Metropolis, Walk, WalkSettings};
pub use properties::Properties;
pub use regeneration::{Regeneration, regenerate};
