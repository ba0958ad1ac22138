//! What all long work shares: limits, progress, checkpoints and folders.

mod background;
mod budget;
mod checkpoint;
mod driver;
mod folder;
mod forecast;
mod interim;
mod pace;
mod style;

pub(crate) use background::Background;
pub use budget::Budget;
pub(crate) use budget::Timer;
pub(crate) use checkpoint::{Reader, Writer, require_same};
pub(crate) use driver::LONG;
pub use driver::{Driver, Ending, Event, Job, Progress};
pub(crate) use folder::{FRAMES, SAMPLES};
pub use folder::{Files, Folder};
pub use forecast::Forecast;
pub(crate) use interim::{Lead, Offer, Onlooker, Pacer};
pub(crate) use pace::Pace;
pub use style::Style;
