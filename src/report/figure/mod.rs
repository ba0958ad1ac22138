//! Figures. Their data become a scene of shapes and text, and that becomes SVG, PNG and PDF. Without the
//! feature `figures`, only the data are written.

mod data;
mod files;
#[cfg(feature = "figures")]
mod plot;

pub(super) use self::data::{Figure, Panel, Series};
pub(crate) use self::files::{Figures, write_figures};
#[cfg(feature = "figures")]
pub(super) use self::plot::labelled;
