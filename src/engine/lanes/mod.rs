//! The geometry of the second packed engine, in which a word holds the same site of up to 32 strips
//! and chains. It fixes the order of the moves and the address of each one's random bits, so the
//! fast kernels and their oracle share it. `docs/kernels.md` has a worked example.

mod arrangement;
mod axis;
mod graph;
mod layout;
mod moves;
mod planes;
mod programme;
mod rows;
mod runs;
mod tiles;

pub(crate) use self::arrangement::{Move, Seats, Sites};
pub(crate) use self::programme::{Law, Programme};
pub(crate) use self::runs::{Role, Run, Slot, Source, Tile};
pub(crate) use self::tiles::{Census, Tiles};
