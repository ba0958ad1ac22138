//! What a job leaves in its folder: tables as CSV, figures, and pictures of the spins.

mod anneal;
mod figure;
mod film;
mod notation;
mod png;
mod quench;
mod run;
mod snapshot;
mod table;

pub use notation::{measured, number, with_error};
pub use table::write_rows;

use crate::Result;
use crate::study::{Folder, Style};

/// A job whose results can be written out.
pub trait Report {
    /// Writes every file of the job but its checkpoint, `summary.json` last.
    fn report(&mut self, folder: &Folder, style: &Style) -> Result<()>;
}
