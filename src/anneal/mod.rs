//! Simulated annealing: schedules, budgets, and the search for ground states.

mod budget;
mod cooling;
mod ground_state;
mod landscape;
mod search;

pub use budget::Budget;
pub(crate) use budget::Timer;
pub use cooling::{Cooling, CoolingShape};
pub use ground_state::{AnnealSettings, GroundState, Restart, anneal};
