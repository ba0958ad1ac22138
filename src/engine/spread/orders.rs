//! The calls of an [engine](crate::engine::Engine), as they travel to the slabs.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::engine::copies::Target;
use crate::engine::{Backend, Course, Setup, Stage, Survey, Window};
use crate::model::Conditions;

/// The answer to `Open` is a fault or none. That to any other is some words, which add up over the slabs.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Order {
    Open(Box<Setup>, Backend),
    Close,
    Advance(Itinerary),
    Measure(Range<usize>),
    Read { replica: usize, words: Range<usize> },
    Write { replica: usize, first: usize, bytes: ByteBuf },
    CountLayers { axis: usize, shift: u32, replicas: Range<usize> },
    CountPairs(Survey),
    SumBlocks(Window),
    AddCopy,
    Xor(usize, Target),
    WatchFlips,
}

/// A [`Course`] without the tables that follow from its conditions.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Itinerary {
    pub replicas: Range<usize>,
    seed: u64,
    first_chain: usize,
    pub sweeps: Range<u64>,
    measure_every: u64,
    conditions: Vec<Conditions>,
}

impl From<&Course> for Itinerary {
    fn from(course @ &Course { seed, first_chain, measure_every, .. }: &Course) -> Self {
        let (replicas, sweeps) = (course.replicas.clone(), course.sweeps.clone());
        let conditions = course.stages.iter().map(|stage| stage.conditions).collect();
        Self { replicas, seed, first_chain, sweeps, measure_every, conditions }
    }
}

impl Itinerary {
    /// The course of some of its `sweeps`.
    pub(super) fn leg(&self, setup: &Setup, sweeps: Range<u64>) -> Course {
        let Self { seed, first_chain, measure_every, ref conditions, .. } = *self;
        let [first, last] = [sweeps.start, sweeps.end - 1]
            .map(|sweep| ((sweep - self.sweeps.start) as usize).min(conditions.len() - 1));
        Course {
            replicas: self.replicas.clone(),
            seed,
            first_chain,
            measures_last: sweeps.end == self.sweeps.end,
            sweeps,
            measure_every,
            stages: conditions[first..=last].iter().map(|&own| Stage::new(setup, own)).collect(),
            looks: None,
        }
    }
}
