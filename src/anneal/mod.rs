//! Simulated annealing: a generic annealer, its schedules and budgets, and the search for ground states.

mod annealer;
mod budget;
mod cooling;
mod ground_state;
mod landscape;
mod search;

pub(crate) use annealer::cool;
pub use annealer::{Annealed, Annealer, Moment, Problem};
pub use budget::Budget;
pub(crate) use budget::Timer;
pub use cooling::{Cooling, CoolingShape};
pub use ground_state::{AnnealSettings, GroundState, Restart, anneal};
