//! What a job leaves in its folder: tables as CSV, figures, and pictures of the spins.

mod anneal;
mod draws;
mod exact;
mod figure;
mod film;
mod keeper;
mod markov;
mod notation;
mod page;
mod png;
mod quench;
mod run;
mod scan;
mod slowing;
mod snapshot;
mod study;
mod table;
mod text;
mod tsp;

pub use figure::preload_font;
pub use keeper::Keeper;
pub use markov::{write_counts, write_kernels};
pub use notation::{extrapolated, measured, number, with_error};
pub use table::write_rows;
pub use text::Table;

use crate::Result;
use crate::job::{Files, Folder, Style};

/// A job whose results can be written out.
pub trait Report {
    /// Writes every file of the job but its checkpoint, `summary.json` last.
    fn report(&mut self, folder: &Folder, style: &Style) -> Result<()>;

    /// The files that [`Self::report`] may write, for a job that can be asked before its work.
    fn files(&self, _: &Style) -> Files {
        Files::new(&[])
    }
}
