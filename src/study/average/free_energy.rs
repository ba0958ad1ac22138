//! The free energy and the entropy of an average. All its temperatures have the same samples, so their errors
//! are not independent, and a jackknife over the samples repeats the whole integral.

use super::totals::Rung;
use crate::measure::{Estimate, Observable};
use crate::model::Model;
use crate::study::Point;
use crate::study::free_energy::{Observables, integrate};

const INTEGRATED: [Observable; 2] = [Observable::FreeEnergy, Observable::Entropy];

/// Adds both to the `points` of one model, each of which comes with its rung.
pub(super) fn add_free_energy(model: &Model, mut points: Vec<(&Rung, &mut Point)>) {
    points.sort_by(|a, b| a.0.definitions.beta.total_cmp(&b.0.definitions.beta));
    // What the jackknife does not see stays with each energy: the allowance for rare states.
    let unseen = |(rung, point): &(&Rung, &mut Point)| {
        let seen = rung.pool.measured(|at| rung.definitions.value(Observable::Energy, at)).error?;
        Some((point.observables[&Observable::Energy].error?.powi(2) - seen * seen).max(0.0).sqrt())
    };
    let unseen = Vec::from_iter(points.iter().map(unseen));
    let integral = |skipped: Option<usize>| {
        let mut all = Vec::from_iter(points.iter().zip(&unseen).map(|((rung, _), &unseen)| {
            let estimate = |(observable, error)| {
                let mean = Some(rung.definitions.value(observable, &rung.pool.mean(skipped)));
                (observable, Estimate { mean, error, ..Estimate::default() })
            };
            Observables::from(
                [(Observable::Energy, unseen), (Observable::SpecificHeat, Some(0.0))].map(estimate),
            )
        }));
        integrate(model, points.iter().map(|own| own.1.beta).zip(&mut all));
        all
    };
    let pool = &points[0].0.pool;
    let (whole, others) =
        (integral(None), Vec::from_iter((0..pool.groups()).map(|group| integral(Some(group)))));
    for (index, (_, point)) in points.iter_mut().enumerate() {
        for (observable, &found) in
            INTEGRATED.iter().filter_map(|own| Some((own, whole[index].get(own)?)))
        {
            let statistical = pool.spread(|skipped| {
                skipped.map_or(&whole, |group| &others[group])[index][observable].mean
            });
            let error = found
                .error
                .zip(statistical.error)
                .map(|(rest, statistical)| rest.hypot(statistical));
            point.observables.insert(*observable, Estimate { error, ..found });
        }
    }
}
