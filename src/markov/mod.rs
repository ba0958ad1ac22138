//! Markov chains in general: Metropolis–Hastings kernels, their properties, and exact samples.

mod chain;
mod expression;
mod formula;
mod kernels;
mod matrix;
mod metropolis;
mod properties;
mod regeneration;

pub use chain::MarkovChain;
pub use formula::LogDensity;
pub use kernels::Target;
pub use matrix::{Matrix, read_matrix, read_vector};
pub use metropolis::{Metropolis, Walk, WalkSettings};
pub use properties::Properties;
pub use regeneration::{Regeneration, regenerate};
