//! What is simulated: lattices, graphs, couplings, update rules as threshold tables, exact solutions.

mod automatic;
mod chance;
mod criticality;
mod graph;
mod ising;
mod kaufman;
mod lattice;
mod measurement;
mod network;
mod protocol;
mod rule;
mod shape;
mod spin_file;
mod start;
mod stencil;

pub(crate) use chance::Chance;
pub(crate) use criticality::Universality;
pub use graph::Graph;
pub use ising::{Geometry, Model};
pub use kaufman::{Exact, kaufman};
pub use lattice::{Boundary, Lattice, LatticeKind};
pub use measurement::Measurement;
pub(crate) use measurement::Tally;
pub(crate) use network::{Network, colour_order, with_network};
pub(crate) use protocol::Conditions;
pub use protocol::{Protocol, Schedule};
pub use rule::{Algorithm, Dynamics, Order, Ties};
pub(crate) use rule::{MAX_NEIGHBOURS, Update, activation, in_thermal_units, local_field};
pub(crate) use shape::Shape;
pub(crate) use spin_file::SOFTWARE;
pub use spin_file::SpinFile;
pub use start::Start;
pub(crate) use stencil::Stencil;
