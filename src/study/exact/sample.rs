//! One perfect sample.

use crate::model::Measurement;

pub(super) struct Sample {
    pub words: Vec<u64>,
    pub measurement: Measurement,
    pub coalescence_time: u64,
}
