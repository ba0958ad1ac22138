//! Runs a course with its counts kept on the device, and reads them back in blocks.

use std::ops::Range;

use super::dispatcher::{Dispatcher, dropped_work, wide};
use crate::Result;
use crate::engine::colours::Counts;
use crate::engine::sums::Sums;
use crate::engine::{Batch, Course};

/// The copies of records that are kept on the device between readbacks.
const RECORDS: usize = 1 << 16;
pub(super) const NO_RECORD: u32 = !0;

/// The form of the counts of one chain in one sweep: see `records.wgsl`.
#[derive(Clone, Copy)]
pub(super) struct Records {
    pub parts: usize,
    pub copies: usize,
}

impl Records {
    /// With `parts` parts, for this many sites. An H100 gains nothing from more than a few
    /// copies, and the host must read them all.
    pub(super) fn new(parts: usize, sites: usize) -> Self {
        Self { parts, copies: (sites >> 19).next_power_of_two().min(8) }
    }

    /// The words that those of `chains` chains need.
    pub(super) fn room(self, chains: usize) -> usize {
        8 * self.parts * RECORDS.max(chains * self.copies)
    }

    /// One part of a record, to which `workgroups` workgroups must have added.
    fn sum_copies(self, record: &[u32], part: usize, workgroups: u32) -> Result<Counts> {
        let (mut sum, mut added) = (Counts::default(), 0);
        for copy in record.as_chunks::<8>().0.iter().skip(part).step_by(self.parts) {
            sum =
                sum + Counts { up: wide(copy), flips: wide(&copy[2..]), broken: wide(&copy[4..]) };
            added = copy[6].wrapping_add(added);
        }
        if added == workgroups { Ok(sum) } else { Err(dropped_work()) }
    }
}

/// A kernel that leaves records.
pub(super) trait Recorder {
    fn dispatcher(&mut self) -> &mut Dispatcher;

    fn records(&self) -> Records;

    /// Queues `sweeps`. The first chain's record of the first measured sweep is 0.
    fn queue(&mut self, course: &Course, sweeps: Range<u64>) -> Result<()>;

    /// The workgroups that add to each part of a record. A record with fewer shows dropped work.
    fn workgroups(&self) -> u32;

    /// What turns the parts of a chain's record into sums.
    fn summing(&self) -> impl Fn(usize, &[Counts]) -> Sums;

    /// As [`crate::engine::Engine::advance`], one course after another.
    fn run(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let mut all = Vec::new();
        for course in courses {
            let (series, summing) = (self.count(course)?, self.summing());
            let parts = self.records().parts;
            all.extend(course.replicas.clone().zip(series).map(|(chain, counts)| {
                Vec::from_iter(counts.chunks(parts).map(|record| summing(chain, record)))
            }));
        }
        Ok(Box::new(all))
    }

    /// Runs `course`, and returns for each of its chains the parts of one record after another.
    fn count(&mut self, course: &Course) -> Result<Vec<Vec<Counts>>> {
        let (chains, records @ Records { parts, copies }) = (course.replicas.len(), self.records());
        let (mut series, mut first) = (vec![Vec::new(); chains], course.sweeps.start);
        while first < course.sweeps.end {
            let fitting =
                first / course.measure_every + (RECORDS / (chains * copies)).max(1) as u64;
            let sweeps = first..fitting.saturating_mul(course.measure_every).min(course.sweeps.end);
            first = sweeps.end;
            self.queue(course, sweeps.clone())?;
            let measured = sweeps.filter(|&sweep| course.measures(sweep)).count();
            let words = self.dispatcher().collect(8 * parts * copies * chains * measured)?;
            let workgroups = self.workgroups();
            for (index, record) in words.chunks(8 * parts * copies).enumerate() {
                for part in 0..parts {
                    series[index % chains].push(records.sum_copies(record, part, workgroups)?);
                }
            }
        }
        Ok(series)
    }
}

/// Each sweep with the record of its first chain, or [`NO_RECORD`].
pub(super) fn numbered(course: &Course, sweeps: Range<u64>) -> impl Iterator<Item = (u64, u32)> {
    sweeps.scan(0, move |next, sweep| {
        let record = if course.measures(sweep) {
            std::mem::replace(next, *next + course.replicas.len() as u32)
        } else {
            NO_RECORD
        };
        Some((sweep, record))
    })
}
