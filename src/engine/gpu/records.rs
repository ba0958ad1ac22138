//! Runs a batch with its counts kept on the device, and reads them back in blocks.

use std::ops::Range;

use super::dispatcher::{Dispatcher, dropped_work, wide};
use crate::Result;
use crate::engine::Batch;
use crate::engine::colours::Counts;
use crate::model::{Measurement, Model, Tally};

/// The counts of one chain in one sweep: see `counts.wgsl`.
const RECORD_WORDS: usize = 16;
/// Records kept on the device between readbacks.
const RECORDS: usize = 1 << 16;
pub(super) const NO_RECORD: u32 = !0;

/// A kernel that leaves records.
pub(super) trait Recorder {
    fn dispatcher(&mut self) -> &mut Dispatcher;

    /// Queues `sweeps`. The first chain's record of the first measured sweep is 0.
    fn queue(&mut self, batch: &Batch, sweeps: Range<u64>) -> Result<()>;

    /// The workgroups that sign each half of a record.
    fn workgroups(&self) -> u32;

    fn tally(&self, halves: [Counts; 2]) -> Tally;

    fn run(
        &mut self,
        model: &Model,
        chains: usize,
        batch: &Batch,
    ) -> Result<Vec<Vec<Measurement>>> {
        let (mut series, mut first) = (vec![Vec::new(); chains], batch.sweeps.start);
        while first < batch.sweeps.end {
            let fitting = first / batch.measure_every + (RECORDS / chains).max(1) as u64;
            let sweeps = first..fitting.saturating_mul(batch.measure_every).min(batch.sweeps.end);
            first = sweeps.end;
            self.queue(batch, sweeps.clone())?;
            let measured: Vec<u64> = sweeps.filter(|&sweep| batch.measures(sweep)).collect();
            let words = self.dispatcher().collect(RECORD_WORDS * chains * measured.len())?;
            let workgroups = self.workgroups();
            for (index, halves) in words.as_chunks::<8>().0.as_chunks::<2>().0.iter().enumerate() {
                if halves.iter().any(|half| half[6] != workgroups) {
                    return Err(dropped_work());
                }
                let counts = halves.map(|half| Counts {
                    up: wide(&half),
                    flips: wide(&half[2..]),
                    broken: wide(&half[4..]),
                });
                let field = batch.stage(measured[index / chains]).conditions.field;
                series[index % chains].push(model.measurement(field, self.tally(counts)));
            }
        }
        Ok(series)
    }
}

/// The words that the records of `chains` chains need.
pub(super) fn record_words(chains: usize) -> usize {
    RECORD_WORDS * RECORDS.max(chains)
}

/// Each sweep with the record of its first chain, or [`NO_RECORD`].
pub(super) fn numbered(
    batch: &Batch,
    sweeps: Range<u64>,
    chains: usize,
) -> impl Iterator<Item = (u64, u32)> {
    sweeps.scan(0, move |next, sweep| {
        let record = if batch.measures(sweep) {
            std::mem::replace(next, *next + chains as u32)
        } else {
            NO_RECORD
        };
        Some((sweep, record))
    })
}
