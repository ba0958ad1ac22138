//! P(e) and P(m) of a run, from its thinned series.

use serde::{Deserialize, Serialize};

use super::{Run, RunSummary};
use crate::measure::{Distribution, Draws, Observable};
use crate::model::Measurement;

/// One move changes N·m by at most 4, so its possible values are no further apart. The bins need twice that.
const ORDER_STEP: f64 = 8.0;

/// The distributions of one run. A quantity that never changed has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Distributions {
    /// Of the energy per site.
    pub energy: Option<Distribution>,
    /// Of the order parameter, with its sign if it has one.
    pub order: Option<Distribution>,
}

impl Run {
    /// P(e) and P(m) after the burn-in of `summary`. They have errors if it has converged.
    pub fn distributions(&self, summary: &RunSummary) -> Distributions {
        let setup = &self.settings().setup;
        let (model, stride) =
            (&setup.model, self.state.records[0].series.stride() * self.settings().measure_every);
        let rows = (0..setup.chains).flat_map(|chain| self.series(chain));
        let rows =
            rows.filter(|&(sweep, _)| sweep > summary.burn_in && sweep.is_multiple_of(stride));
        let rows: Vec<Measurement> = rows.map(|row| row.1).collect();
        let is_symmetric = setup.is_symmetric() && !model.has_vector_order();
        let signed =
            (!is_symmetric && !model.has_vector_order()).then_some(Observable::order(model));
        let judged = [Observable::Energy, Observable::abs_order(model)].into_iter().chain(signed);
        let ess =
            judged.filter_map(|observable| summary.observables[&observable].ess).reduce(f64::min);
        let ess = ess.filter(|_| summary.converged);

        let of = |value: &dyn Fn(&Measurement) -> f64, step: f64, is_symmetric| {
            let (values, largest_step) =
                (&Vec::from_iter(rows.iter().map(value)), step / model.sites() as f64);
            Distribution::new(Draws { values, largest_step, is_symmetric, ess })
        };
        Distributions {
            energy: of(&|now| now.energy, model.largest_step(), false),
            order: of(&|now| model.order(now), ORDER_STEP, is_symmetric),
        }
    }
}
