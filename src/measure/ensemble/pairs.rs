//! A few measurements of each system, from which P(e) and P(m) are made.

use serde::{Deserialize, Serialize};

use crate::engine::stack::{LANES, Ladder, Readings};
use crate::model::Model;

/// The measurements of all systems at one temperature, unless the systems are more.
const BUDGET: usize = 1 << 15;

/// Pairs of the energy and the order parameter, per site, at evenly spaced times of one window. Their number is a
/// power of two, so every second one of them makes the choice that half as many would have.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Pairs {
    /// Those of the window.
    measurements: u64,
    /// Those of each system.
    pub count: usize,
    /// The rung of each point.
    points: Vec<usize>,
    /// For each lane and point.
    pub taken: Vec<Vec<[f64; 2]>>,
}

impl Pairs {
    /// The most that each system of `model` keeps.
    pub(crate) fn most(model: &Model) -> usize {
        1 << (BUDGET / model.samples().max(LANES)).max(1).ilog2()
    }

    pub(super) fn new(model: &Model, measurements: u64, lanes: usize, points: &[usize]) -> Self {
        let count = Self::most(model).min(1 << measurements.max(1).ilog2());
        Self {
            measurements,
            count,
            points: points.to_vec(),
            taken: vec![Vec::new(); lanes * points.len()],
        }
    }

    /// Takes the `readings` of a lane in the measurement with this `index`, if that is one of the chosen.
    #[inline(always)]
    pub(super) fn add(&mut self, index: u64, lane: usize, ladder: &Ladder, readings: &Readings) {
        let own = self.taken.iter_mut().skip(lane * self.points.len()).zip(&self.points);
        let is_due =
            |taken: &Vec<_>| taken.len() as u64 * self.measurements / self.count as u64 == index;
        for (taken, rung) in own.take_while(|own| is_due(own.0)) {
            // Any rule will do that lets the chains take turns, also in every second measurement.
            let copy = index.count_ones() as usize % ladder.chains * ladder.rungs() + rung;
            taken.push([readings.energy[copy], readings.order[copy]]);
        }
    }
}
