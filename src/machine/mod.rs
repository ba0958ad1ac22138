//! Checks and measures the backends of this machine.

mod bench;
mod kernels;
mod verify;

pub use bench::{BenchRow, BenchSettings, bench};
pub use kernels::Kernel;
pub use verify::{Check, verify};
