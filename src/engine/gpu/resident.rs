//! Small lattices on the GPU: dispatches `resident.wgsl` for many replicas at once, each on its own course.
//!
//! The spins are so few that they live on the host between calls.

use std::collections::BTreeSet;
use std::ops::Range;

use super::device::{Access, Device};
use super::dispatcher::{COMMON, Dispatcher, dropped_work};
use super::shader::{ShaderVariant, entry_words};
use super::storage::Layout;
use crate::Result;
use crate::engine::colours::{self, Counts};
use crate::engine::cpu::Cpu;
use crate::engine::level::VectorLevel;
use crate::engine::sums::Sums;
use crate::engine::table::{Class, Entry, Table};
use crate::engine::{Course, Engine, Setup, Survey};
use crate::model::Lattice;
use crate::rng::{Purpose, Stream};

const BINDINGS: [Access; 4] = [COMMON[0], COMMON[1], Access::Read, Access::Write];
/// Both colours must fit in the 16 KiB of workgroup memory that every device has, and the up spins
/// of one in 16 bits.
const MAX_QUADS: usize = 500;
/// The records, the chains and the sweeps of one readback.
const MAX_RECORDS: usize = 1 << 20;
const MAX_CHAINS: usize = 4096;
const MAX_SWEEPS: u64 = 1 << 20;
/// The sweeps of one dispatch, whose loops llvmpipe would end after 65,535 turns.
const MAX_DISPATCHED_SWEEPS: usize = 256;

pub(super) struct Resident {
    device: &'static Device,
    variant: ShaderVariant,
    lattice: Lattice,
    host: Cpu,
}

/// One replica, and the sweeps of its course that it is to do next.
struct Task<'a> {
    course: &'a Course,
    /// The course's table, as [`table_words`] gives it.
    table: &'a [u32],
    replica: usize,
    sweeps: Range<u64>,
}

impl Resident {
    pub(super) fn suits(setup: &Setup, lattice: &Lattice) -> bool {
        let layout = Layout::from(lattice);
        layout.layers * layout.layer_quads() <= MAX_QUADS && setup.protocol.settles_at() == 0
    }

    pub(super) fn new(
        device: &'static Device,
        lattice: &Lattice,
        replicas: usize,
        variant: ShaderVariant,
    ) -> Self {
        let host = Cpu::new(lattice, replicas, VectorLevel::best());
        Self { device, variant, lattice: lattice.clone(), host }
    }

    /// Runs the tasks side by side, and adds the sums of each to its series.
    fn run(
        &mut self,
        pipeline: &wgpu::ComputePipeline,
        tasks: &[Task],
        series: &mut [Vec<Sums>],
    ) -> Result<()> {
        let (mut chains, mut spins, mut records) = (Vec::new(), Vec::new(), 0);
        let row_words = self.lattice.shape().row_words();
        for task in tasks {
            task.describe(records as u32, &mut chains);
            records += task.records();
            for row in self.host.replica(task.replica).chunks(row_words) {
                spins.extend(row);
                spins.resize(spins.len().next_multiple_of(4), 0);
            }
        }
        let words = self.dispatch(pipeline, tasks, &chains, &mut spins, records)?;
        let mut rows = spins.chunks(Layout::from(&self.lattice).padded_row_words());
        let mut records = words.as_chunks().0.iter();
        for (task, series) in tasks.iter().zip(series) {
            for (row, stored) in
                self.host.replica(task.replica).chunks_mut(row_words).zip(&mut rows)
            {
                row.copy_from_slice(&stored[..row_words]);
            }
            for &record in records.by_ref().take(task.records()) {
                series.extend(task.sums(&self.lattice, record)?);
            }
        }
        Ok(())
    }

    /// Sweeps `spins` on the device, and returns the words of the `records` records.
    fn dispatch(
        &self,
        pipeline: &wgpu::ComputePipeline,
        tasks: &[Task],
        chains: &[u32],
        spins: &mut Vec<u32>,
        records: usize,
    ) -> Result<Vec<u32>> {
        let (device, mut dispatcher) = (self.device, Dispatcher::new(self.device, 4 * records)?);
        let buffers =
            [device.storage(4 * chains.len() as u64)?, device.storage(4 * spins.len() as u64)?];
        device.write(&buffers[0], 0, chains);
        device.write(&buffers[1], 0, spins);
        let bind_group = dispatcher.bind(&BINDINGS, &buffers.each_ref());
        let updates: usize = if device.adapter.is_software() { 50_000_000 } else { 2_000_000_000 };
        let stretch = (updates / (32 * spins.len())).clamp(1, MAX_DISPATCHED_SWEEPS);
        let longest =
            tasks.iter().map(|task| task.sweeps.end - task.sweeps.start).max().unwrap_or(0);
        for done in (0..longest as u32).step_by(stretch) {
            let groups = [tasks.len() as u32, 1, 1];
            dispatcher.dispatch(pipeline, &bind_group, &[done, stretch as u32], groups)?;
        }
        let words = dispatcher.collect(4 * records)?;
        *spins = device.read(&buffers[1], 0, spins.len())?;
        Ok(words)
    }
}

/// The end of the shader's `Chain`: whether hits flip, and an entry for each of `classes`.
fn table_words(table: &Table, classes: &[Class]) -> Vec<u32> {
    let entry = |index: usize| {
        let found = table.classes.iter().find(|found| Some(&found.0) == classes.get(index));
        found.map_or(Entry::ZERO, |found| found.1)
    };
    let entries = [table.base].into_iter().chain((0..classes.len().max(1)).map(entry));
    let flips = [0u32.wrapping_sub(table.flips.into()), 0, 0, 0];
    flips.into_iter().chain(entries.flat_map(entry_words)).collect()
}

impl Task<'_> {
    /// Takes off the first sweeps, as many as leave at most `records` records.
    fn split_off(&mut self, records: usize) -> Self {
        let most = (records as u64 - 1).saturating_mul(self.course.measure_every).min(MAX_SWEEPS);
        let sweeps = self.sweeps.start..self.sweeps.end.min(self.sweeps.start + most);
        self.sweeps.start = sweeps.end;
        Self { sweeps, ..*self }
    }

    /// The `sweeps`, `every` and `phase` of the shader. An interval that is longer than any task
    /// is shortened to fit 32 bits, which moves no measurement.
    fn timing(&self) -> [u32; 3] {
        let interval = self.course.measure_every;
        let (every, until_next) =
            (interval.min(2 * MAX_SWEEPS), interval - self.sweeps.start % interval);
        [self.sweeps.end - self.sweeps.start, every, every - until_next.min(every)]
            .map(|value| value as u32)
    }

    fn records(&self) -> usize {
        let [sweeps, every, phase] = self.timing();
        if sweeps > 0 { (phase + sweeps).div_ceil(every) as usize } else { 0 }
    }

    /// Adds the shader's `Chain` to `words`.
    fn describe(&self, first_record: u32, words: &mut Vec<u32>) {
        let Stream { key, fixed } =
            self.course.stream(self.replica, self.sweeps.start, Purpose::EvenSites);
        words.extend(key.into_iter().chain(fixed).chain(self.timing()).chain([first_record]));
        words.extend(self.table);
    }

    /// `None` for a record that was taken only because this task ends there, and not its course.
    fn sums(&self, lattice: &Lattice, [even, odd, broken, time]: [u32; 4]) -> Result<Option<Sums>> {
        let sweep = self.sweeps.start + u64::from(time.checked_sub(1).ok_or_else(dropped_work)?);
        let counts = |both: u32| Counts {
            up: (both & 0xffff).into(),
            flips: (both >> 16).into(),
            broken: broken.into(),
        };
        Ok(self.course.measures(sweep).then(|| colours::sums(lattice, [even, odd].map(counts))))
    }
}

impl Engine for Resident {
    fn advance(&mut self, courses: &[Course]) -> Result<Vec<Vec<Sums>>> {
        let table = |course: &Course| Table::new(&course.stages[0].update, &self.lattice);
        let tables: Vec<_> = courses.iter().map(table).collect();
        // One shader serves all courses, so it has every class that any of them needs.
        let classes = tables.iter().flat_map(|table| &table.classes).map(|class| class.0);
        let classes = Vec::from_iter(classes.collect::<BTreeSet<_>>());
        let source = self.variant.resident(&Layout::from(&self.lattice), &classes);
        let pipeline = self.device.pipeline(&source, &BINDINGS, self.variant.checked)?;
        let tables: Vec<_> = tables.iter().map(|table| table_words(table, &classes)).collect();
        let tasks = courses.iter().zip(&tables).flat_map(|(course, table)| {
            course.replicas.clone().map(move |replica| Task {
                course,
                table,
                replica,
                sweeps: course.sweeps.clone(),
            })
        });
        let mut tasks: Vec<_> = tasks.collect();
        let mut series = vec![Vec::new(); tasks.len()];
        for (tasks, series) in tasks.chunks_mut(MAX_CHAINS).zip(series.chunks_mut(MAX_CHAINS)) {
            let records = MAX_RECORDS / tasks.len();
            while tasks.iter().any(|task| !task.sweeps.is_empty()) {
                let now: Vec<_> = tasks.iter_mut().map(|task| task.split_off(records)).collect();
                self.run(&pipeline, &now, series)?;
            }
        }
        Ok(series)
    }

    fn read(&mut self, replica: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.host.read(replica, first, words)
    }

    fn write(&mut self, replica: usize, first: usize, words: &[u64]) -> Result<()> {
        self.host.write(replica, first, words)
    }

    fn unlike_pairs(&mut self, survey: &Survey) -> Result<Option<Vec<u64>>> {
        self.host.unlike_pairs(survey)
    }
}
