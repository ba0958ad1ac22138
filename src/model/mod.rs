//! What is simulated: lattices, couplings, update rules as threshold tables, exact solutions.

mod chance;
mod ising;
mod kaufman;
mod lattice;
mod protocol;
mod rule;
mod shape;
mod spin_file;
mod start;

pub(crate) use chance::Chance;
pub(crate) use ising::Tally;
pub use ising::{Measurement, Model};
pub use kaufman::{Exact, kaufman};
pub use lattice::{Boundary, Lattice, LatticeKind};
pub(crate) use protocol::Conditions;
pub use protocol::{Protocol, Schedule};
pub use rule::{Algorithm, Dynamics, Ties};
pub(crate) use rule::{MAX_NEIGHBOURS, Update};
pub(crate) use shape::Shape;
pub(crate) use spin_file::SOFTWARE;
pub use spin_file::SpinFile;
pub use start::Start;
