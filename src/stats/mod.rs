//! Statistics of correlated series. Knows nothing of spins.

mod autocorrelation;
mod blocks;
mod burn_in;
mod diagnostics;
mod fit;
mod jackknife;
mod moments;
mod thinned;

pub(crate) use autocorrelation::{autocorrelation, effective_sample_size};
pub(crate) use blocks::Blocks;
pub(crate) use burn_in::transient_length;
pub use diagnostics::{Diagnostics, diagnose};
pub(crate) use diagnostics::{MAX_R_HAT, MIN_ESS, r_hat};
pub use fit::Measured;
pub(crate) use fit::{Line, fit_line};
pub(crate) use jackknife::{jackknife_error, leave_one_out};
pub(crate) use moments::Moments;
pub(crate) use thinned::Thinned;
