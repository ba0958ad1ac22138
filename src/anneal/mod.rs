//! Simulated annealing of any problem, and its schedules.

mod annealer;
mod cooling;

pub(crate) use annealer::cool;
pub use annealer::{Annealed, Annealer, Moment, Problem};
pub use cooling::{Cooling, CoolingShape};
