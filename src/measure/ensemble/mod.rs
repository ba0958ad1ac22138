//! Averages over independent systems: the samples of a disordered model, or repeats of one system.
//!
//! Each system gives one [`Thermal`] row of averages over time. The systems are independent, so a
//! jackknife over them has both the disorder and the thermal noise in its error.

mod distribution;
mod estimates;
mod pairs;
mod pool;
mod thermal;
mod window;

pub(crate) use self::distribution::Bins;
pub(crate) use self::estimates::Definitions;
pub(crate) use self::pairs::Pairs;
pub(crate) use self::pool::Pool;
pub(crate) use self::thermal::{JUDGED, Moment};
pub(crate) use self::window::{Window, Yield};
