//! Advances chains by some sweeps and returns their measurements, on any of three backends.

mod automatic;
mod batch;
mod ceilings;
mod colours;
mod cpu;
mod forest;
mod general;
mod gpu;
mod hardware;
mod oracle;
mod packed;
mod pairs;
mod picture;
mod reference;
mod setup;
mod simulation;
mod table;
mod timing;

pub(crate) use automatic::{resolve, trial};
use batch::{Batch, Engine, Stage};
pub use ceilings::Ceilings;
pub use cpu::VectorLevel;
pub(crate) use forest::{Forest, GHOST};
pub(crate) use general::WOLFF_WARM_UP;
pub(crate) use gpu::choose as choose_adapter;
pub use gpu::{Adapter, NO_ADAPTER_ADVICE, ShaderVariant, adapters};
pub use hardware::{Backend, Hardware, Placement, Tuning};
pub(crate) use oracle::{check_deep_digits, check_philox, check_trajectory};
pub(crate) use pairs::{Probe, Survey};
pub use picture::{Crop, View};
pub(crate) use picture::{Picture, Window};
pub use setup::Setup;
pub use simulation::Simulation;
pub(crate) use timing::rates;
