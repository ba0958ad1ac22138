//! Statistics of correlated series. Knows nothing of spins.

mod autocorrelation;
mod blocks;
mod burn_in;
mod diagnostics;
mod extrapolation;
mod fit;
mod independence;
mod jackknife;
mod moments;
mod power_law;
mod reweighting;
mod tails;
mod thinned;

pub(crate) use autocorrelation::{autocorrelation, effective_sample_size};
pub(crate) use blocks::Blocks;
pub(crate) use burn_in::{transient_length, transient_of};
pub use diagnostics::{Diagnostics, diagnose};
pub(crate) use diagnostics::{MAX_R_HAT, MIN_ESS, r_hat};
pub use extrapolation::Extrapolated;
pub use fit::Measured;
pub(crate) use fit::{Line, fit_line, widening};
pub(crate) use independence::{
    copied_stretch, has_hidden_correlation, interleaving, move_together,
};
pub(crate) use jackknife::{jackknife_error, leave_one_out};
pub(crate) use moments::Moments;
pub use power_law::{PowerLaw, fit_power_law};
pub(crate) use reweighting::{Density, Histogram, STRETCHES};
pub(crate) use thinned::Thinned;
