//! Ground states and maximum cuts, by parallel restarts of simulated annealing.

mod landscape;
mod lanes;
mod restarts;
mod result;
mod settings;

use std::path::Path;

pub use self::restarts::Restarts;
pub use self::result::{GroundState, Restart};
pub use self::settings::AnnealSettings;
use crate::engine::Hardware;
use crate::error::Result;
use crate::job::{Control, Forecast, Plan, Search, Searching, Style};

/// Searches for the lowest state.
///
/// ```
/// use isinglass::{AnnealSettings, Graph, Model, anneal};
///
/// let pentagon: Vec<_> = (0..5).map(|v| (v, (v + 1) % 5, 1.0)).collect();
/// let settings = AnnealSettings::new(Model::new(Graph::new(5, &pentagon, &[])?), 1);
/// assert_eq!(anneal(&AnnealSettings { max_cut: true, ..settings })?.cut, Some(4.0));
/// # Ok::<(), isinglass::Error>(())
/// ```
pub fn anneal(settings: &AnnealSettings) -> Result<GroundState> {
    Restarts::new(settings.clone())?.run(&Control::default())
}

impl Plan for AnnealSettings {
    type Job = Searching<Restarts>;

    fn check(&self, _: &Hardware, style: &Style) -> Result<Option<Forecast>> {
        self.validate()?;
        style.validate(&self.model).map(|()| None)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.model.file().into_iter().collect()
    }

    fn start(self, _: &Hardware) -> Result<Self::Job> {
        Restarts::new(self).map(Searching::new)
    }
}
