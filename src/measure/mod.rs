//! From the measurements of chains to estimates with errors, and the verdict on them.

mod analysis;
mod channels;
mod correlation;
mod distribution;
pub(crate) mod ensemble;
mod errors;
mod estimate;
mod excursion;
mod formula;
pub(crate) mod hidden;
mod independent;
mod judgement;
mod length;
mod observables;
mod record;
mod spectrum;
mod structure;
mod verdict;

pub(crate) use analysis::{Analysis, Sampling};
pub(crate) use channels::Channel;
pub(crate) use correlation::{Correlator, PairSums};
pub use distribution::{Distribution, Distributions};
pub(crate) use estimate::withheld_notes;
pub use estimate::{Estimate, Withheld};
pub(crate) use excursion::Excursion;
pub(crate) use hidden::Task;
pub(crate) use independent::Independent;
pub(crate) use judgement::Judgement;
pub(crate) use length::{Waves, root, unresolved_note};
pub use observables::Observable;
pub(crate) use record::{Record, Rows};
pub use spectrum::Spectrum;
pub(crate) use spectrum::{Scattering, spectrum_bytes, take_spectrum};
pub use structure::Correlations;
pub(crate) use structure::{Structure, require_distances, shows_spread};
pub use verdict::Verdict;
