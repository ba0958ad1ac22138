//! Simulated annealing: a generic annealer, its schedules and budgets, and the search for ground states.

mod annealer;
mod budget;
mod cooling;
mod ground_state;
mod interim;
mod landscape;
mod search;

pub(crate) use annealer::cool;
pub use annealer::{Annealed, Annealer, Moment, Problem};
pub use budget::Budget;
pub(crate) use budget::Timer;
pub use cooling::{Cooling, CoolingShape};
pub(crate) use ground_state::anneal_beside;
pub use ground_state::{AnnealSettings, GroundState, Restart, anneal};
pub(crate) use interim::{Lead, Offer, Onlooker, Pacer};
