//! Perfect samples of the Ising model, by coupling from the past (Propp and Wilson).

mod collection;
mod glauber;
mod key;
mod random_cluster;
mod result;
mod sample;
mod sampler;
mod settings;

use std::path::Path;

pub use self::result::ExactSamples;
pub use self::sampler::Sampler;
pub use self::settings::{ExactSettings, Route};
use crate::engine::Hardware;
use crate::error::Result;
use crate::job::{Control, Forecast, Plan, Search, Searching, Style};

/// Draws samples that have exactly the Gibbs law.
///
/// ```
/// use isinglass::{ExactSettings, Lattice, Model, sample_exactly};
///
/// let samples = sample_exactly(&ExactSettings::new(Model::new(Lattice::square(16)?), 0.44, 10, 1))?;
/// assert!(samples.exact && samples.spins(0).unwrap().len() == 256);
/// # Ok::<(), isinglass::Error>(())
/// ```
pub fn sample_exactly(settings: &ExactSettings) -> Result<ExactSamples> {
    Sampler::new(settings.clone())?.run(&Control::default())
}

impl Plan for ExactSettings {
    type Job = Searching<Sampler>;

    fn check(&self, _: &Hardware, style: &Style) -> Result<Option<Forecast>> {
        style.validate(&self.model)?;
        self.validate().map(|_| None)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.model.file().into_iter().collect()
    }

    fn start(self, _: &Hardware) -> Result<Self::Job> {
        Sampler::new(self).map(Searching::new)
    }
}
