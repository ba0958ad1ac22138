//! P(e) and P(m) of a run, from its thinned series.

use super::{Run, RunSummary};
use crate::measure::{Distributions, Observable};

impl Run {
    /// P(e) and P(m) after the burn-in of `summary`. They have errors if it has converged.
    pub fn distributions(&self, summary: &RunSummary) -> Distributions {
        let setup = &self.settings().setup;
        let (model, stride) =
            (&setup.model, self.state.records[0].series.stride() * self.settings().measure_every);
        let rows = (0..setup.chains).flat_map(|chain| self.series(chain));
        let rows =
            rows.filter(|&(sweep, _)| sweep > summary.burn_in && sweep.is_multiple_of(stride));
        let pairs = Vec::from_iter(rows.map(|(_, now)| [now.energy, model.order(&now)]));
        let signed = setup.has_mean_order().then_some(Observable::order(model));
        let judged = [Observable::Energy, Observable::abs_order(model)].into_iter().chain(signed);
        let ess =
            judged.filter_map(|observable| summary.observables[&observable].ess).reduce(f64::min);
        Distributions::new(
            setup,
            &pairs,
            ess.filter(|_| summary.converged).map(|ess| ess.min(pairs.len() as f64)),
        )
    }
}
