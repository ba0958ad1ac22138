//! The measurements that one call of an engine has made for one simulation.

use std::ops::Range;
use std::sync::Arc;

use super::{Batch, Course};
use crate::model::{Measurement, Model};

/// The part of a batch that belongs to the chains of one simulation.
pub(crate) struct Measurements {
    batch: Arc<dyn Batch>,
    /// The batch's number for chain 0.
    first: usize,
    /// The course of chain 0. The others may differ from it only in β.
    course: Course,
    coupling: f64,
    sites: f64,
}

impl Measurements {
    pub(super) fn new(batch: Arc<dyn Batch>, first: usize, course: Course, model: &Model) -> Self {
        Self { batch, first, course, coupling: model.coupling, sites: model.sites() as f64 }
    }

    /// The sweeps that were done.
    pub(crate) fn sweeps(&self) -> Range<u64> {
        self.course.sweeps.clone()
    }

    /// The rows of each chain: one at every multiple of the interval, and one at the last time.
    pub(crate) fn rows(&self) -> usize {
        self.course.rows()
    }

    /// The rows at multiples of the interval, which are all or all but the last.
    pub(crate) fn regular_rows(&self) -> usize {
        let Course { ref sweeps, measure_every, .. } = self.course;
        (sweeps.end / measure_every - sweeps.start / measure_every) as usize
    }

    /// Hands each look to `sink`, time after time and chain after chain: the time, the energy per site and
    /// the amplitude. Its times must be measured ones.
    pub(crate) fn for_each_look(&self, mut sink: impl FnMut(u64, f64, [f64; 2])) {
        let Course { ref looks, ref sweeps, measure_every, .. } = self.course;
        for (time, amplitudes) in looks.iter().flat_map(|looks| looks.rows()) {
            let row = (time / measure_every - sweeps.start / measure_every - 1) as usize;
            for (chain, amplitude) in amplitudes.enumerate() {
                let mut now = [Measurement::default()];
                self.copy(chain, row, &mut now);
                sink(time, now[0].energy, amplitude);
            }
        }
    }

    /// Fills `into` with the rows of one chain from `first` on.
    pub(crate) fn copy(&self, chain: usize, first: usize, into: &mut [Measurement]) {
        let Self { ref course, coupling, sites, .. } = *self;
        let alike = if course.stages.len() == 1 { into.len().max(1) } else { 1 };
        for (row, into) in (first..).zip(into.chunks_mut(alike)) {
            let field = course.stage(course.measured_sweep(row)).conditions.field;
            self.batch.measure(self.first + chain, row, [coupling, sites, field], into);
        }
    }
}
