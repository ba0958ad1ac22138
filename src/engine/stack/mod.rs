//! The geometry of the third packed engine, for many small systems at many temperatures.
//!
//! A *stack* holds up to 32 systems, one in each lane of its words. Each site has a *row* of words,
//! with one *copy* of the systems for each chain and temperature. So a vector of words is one site at
//! several temperatures, and its neighbours are whole vectors on any lattice or graph. The fast
//! kernels and their oracle share this module. `docs/kernels.md` has a worked example.

mod couplings;
mod exchange;
mod ladder;
mod plan;
mod state;
mod tables;
mod tally;
mod travel;
mod wiring;

pub(crate) use self::exchange::DIGIT;
pub(crate) use self::ladder::{HOUDAYER_EVERY, LANES, Ladder, MAX_WIDTH};
pub(crate) use self::plan::{MAX_STACK_WORDS, Plan};
pub(crate) use self::state::{Stack, State};
pub(crate) use self::tables::MASKS;
pub(crate) use self::tally::{Readings, Tally};
pub use self::travel::Tempering;
pub(crate) use self::travel::{Ladders, ROUND_TRIPS, Travel};
pub(crate) use self::wiring::{Move, Term, row_of};
