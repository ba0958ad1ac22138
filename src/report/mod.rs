//! What a job leaves in its folder: tables as CSV, figures, and pictures of the spins.

mod ageing;
mod anneal;
mod array;
mod average;
mod average_figures;
mod canvas;
mod configurations;
mod correlations;
mod disorder;
mod distributions;
mod draws;
mod exact;
mod figure;
mod film;
mod free_energy;
mod labels;
mod markov;
#[cfg(feature = "figures")]
mod montage;
mod notation;
mod page;
mod palette;
mod png;
mod points;
mod projection;
mod quench;
#[cfg(test)]
mod recovery_tests;
mod run;
mod saved;
mod scan;
mod slowing;
mod snapshot;
mod spectrum;
mod study;
mod table;
mod tempering;
mod text;
mod tsp;

#[cfg(feature = "figures")]
pub(crate) use figure::preload_font;
pub(crate) use labels::order_column;
pub(crate) use markov::{write_counts, write_kernels};
pub use notation::{extrapolated, measured, number, with_error};
pub use table::write_rows;
pub(crate) use text::Table;
