//! Checks and measures the backends of this machine.

mod bench;
mod kernels;
mod verify;

pub(crate) use bench::{BenchSettings, bench};
pub(crate) use kernels::Kernel;
pub(crate) use verify::verify;
