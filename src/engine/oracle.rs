//! Compares two engines bit for bit.

use super::contract::clear_vacancies;
use super::{Course, Engine, Setup};
use crate::Result;
use crate::model::Layers;

/// Whether both give the same sums, spins and layers for `setup`, through measured and unmeasured sweeps.
pub(super) fn agree(setup: &Setup, engines: [Box<dyn Engine>; 2], sweeps: u64) -> Result<bool> {
    let [first, second] = engines.map(|mut engine| -> Result<_> {
        let mut source = setup.start.source(&setup.model, setup.seed, setup.ups());
        let mut spins = vec![vec![0; setup.model.shape().words()]; setup.chains];
        for (chain, words) in spins.iter_mut().enumerate() {
            source(chain, 0, words)?;
            let vacancies = setup.model.sample(chain % setup.model.samples()).vacancies();
            clear_vacancies(words, 0, &vacancies);
            engine.write(chain, 0, words)?;
        }
        let course = Course::new(setup, None, 0..sweeps, 2);
        let (rows, batch) = (course.rows(), engine.advance(&[course])?);
        let all = (0..setup.chains).flat_map(|chain| (0..rows).map(move |row| (chain, row)));
        let sums = Vec::from_iter(all.map(|(chain, row)| batch.sums(chain, row)));
        for (chain, words) in spins.iter_mut().enumerate() {
            engine.read(chain, 0, words)?;
        }
        let layers = Layers::new(&setup.model, 64);
        Ok((sums, spins, engine.count_layers(&layers, 0..setup.chains)?))
    });
    Ok(first? == second?)
}
