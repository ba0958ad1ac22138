//! Small lattices on the GPU: dispatches `resident.wgsl` for the chains of many simulations at once.
//!
//! The spins are so few that they live on the host between batches.

use super::device::{Access, Device};
use super::dispatcher::{COMMON, Dispatcher, dropped_work};
use super::shader::{ShaderVariant, entry_words};
use super::storage::Layout;
use crate::Result;
use crate::engine::colours::{self, Counts};
use crate::engine::cpu::Cpu;
use crate::engine::table::{Class, Entry, Table};
use crate::engine::{Batch, Engine, Setup, Survey, Tuning};
use crate::model::{Lattice, Measurement};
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

pub(crate) struct Resident {
    device: &'static Device,
    variant: ShaderVariant,
    setup: Setup,
    lattice: Lattice,
    host: Cpu,
}

/// One chain, and the sweeps that it is to do next.
struct Task {
    member: usize,
    chain: usize,
    sweeps: std::ops::Range<u64>,
}

impl Resident {
    pub(crate) fn suits(setup: &Setup, lattice: &Lattice, tuning: &Tuning) -> bool {
        let layout = Layout::from(lattice);
        layout.layers * layout.layer_quads() <= MAX_QUADS
            && setup.protocol.settles_at() == 0
            && tuning.slab_bytes.is_none()
    }

    pub(crate) fn new(
        device: &'static Device,
        setup: &Setup,
        lattice: &Lattice,
        tuning: &Tuning,
    ) -> Self {
        let (variant, host) =
            (tuning.shader(&device.adapter), Cpu::new(setup, lattice, tuning.vector_level()));
        Self { device, variant, setup: setup.clone(), lattice: lattice.clone(), host }
    }

    /// Runs each member's batch, all in the same dispatches. They must share their lattice.
    pub(crate) fn advance_together(
        members: &mut [(&mut Self, &Batch)],
    ) -> Result<Vec<Vec<Vec<Measurement>>>> {
        let mut series: Vec<_> =
            members.iter().map(|member| vec![Vec::new(); member.0.setup.chains]).collect();
        let chains = members.iter().enumerate().flat_map(|(member, (resident, batch))| {
            (0..resident.setup.chains).map(move |chain| Task {
                member,
                chain,
                sweeps: batch.sweeps.clone(),
            })
        });
        for tasks in chains.collect::<Vec<_>>().chunks_mut(MAX_CHAINS) {
            while tasks.iter().any(|task| !task.sweeps.is_empty()) {
                let fitting = (MAX_RECORDS / tasks.len() - 1) as u64;
                let next = |task: &mut Task| {
                    let most = fitting
                        .saturating_mul(members[task.member].1.measure_every)
                        .min(MAX_SWEEPS);
                    let sweeps = task.sweeps.start..task.sweeps.end.min(task.sweeps.start + most);
                    task.sweeps.start = sweeps.end;
                    Task { sweeps, ..*task }
                };
                let now: Vec<_> = tasks.iter_mut().map(next).collect();
                Self::run(members, &now, &mut series)?;
            }
        }
        Ok(series)
    }

    fn run(
        members: &mut [(&mut Self, &Batch)],
        tasks: &[Task],
        series: &mut [Vec<Vec<Measurement>>],
    ) -> Result<()> {
        let (device, variant, lattice) =
            (members[0].0.device, members[0].0.variant, members[0].0.lattice.clone());
        let (layout, row_words) = (Layout::from(&lattice), lattice.shape().row_words());
        let tables: Vec<_> =
            members.iter().map(|member| Table::new(&member.1.stages[0].update, &lattice)).collect();
        let mut classes: Vec<Class> =
            tables.iter().flat_map(|table| &table.classes).map(|class| class.0).collect();
        classes.sort_unstable();
        classes.dedup();
        let (mut chains, mut spins, mut records) = (Vec::new(), Vec::new(), vec![0]);
        for task in tasks {
            let (resident, batch) = &mut members[task.member];
            let Stream { key, fixed } =
                Stream::new(resident.setup.seed, task.chain, task.sweeps.start, Purpose::EvenSites);
            let [sweeps, every, phase] = task.timing(batch);
            let table = &tables[task.member];
            let first_record = records[records.len() - 1];
            records
                .push(first_record + if sweeps > 0 { (phase + sweeps).div_ceil(every) } else { 0 });
            chains.extend(key.into_iter().chain(fixed).chain([sweeps, every, phase, first_record]));
            chains.extend([0u32.wrapping_sub(table.flips.into()), 0, 0, 0]);
            let entry = |class| {
                table
                    .classes
                    .iter()
                    .find(|found| Some(&found.0) == class)
                    .map_or(Entry::ZERO, |found| found.1)
            };
            let entries = (0..classes.len().max(1)).map(|index| entry(classes.get(index)));
            chains.extend([table.base].into_iter().chain(entries).flat_map(entry_words));
            for row in resident.host.chain(task.chain).chunks(row_words) {
                spins.extend(row);
                spins.resize(spins.len().next_multiple_of(4), 0);
            }
        }
        let pipeline =
            device.pipeline(&variant.resident(&layout, &classes), &BINDINGS, variant.checked)?;
        let mut dispatcher = Dispatcher::new(device, 4 * records[tasks.len()] as usize)?;
        let buffers =
            [device.storage(4 * chains.len() as u64)?, device.storage(4 * spins.len() as u64)?];
        device.write(&buffers[0], 0, &chains);
        device.write(&buffers[1], 0, &spins);
        let bind_group = dispatcher.bind(&BINDINGS, &buffers.each_ref());
        let updates: usize = if device.adapter.is_software() { 50_000_000 } else { 2_000_000_000 };
        let stretch = (updates / (32 * spins.len())).clamp(1, MAX_DISPATCHED_SWEEPS);
        let longest =
            tasks.iter().map(|task| task.sweeps.end - task.sweeps.start).max().unwrap_or(0);
        for done in (0..longest as u32).step_by(stretch) {
            dispatcher.dispatch(
                &pipeline,
                &bind_group,
                &[done, stretch as u32],
                [tasks.len() as u32, 1, 1],
            )?;
        }
        let words = dispatcher.collect(4 * records[tasks.len()] as usize)?;
        let spins = device.read(&buffers[1], 0, spins.len())?;
        let mut rows = spins.chunks(layout.padded_row_words());
        for (task, range) in tasks.iter().zip(records.windows(2)) {
            let (resident, batch) = &mut members[task.member];
            for (row, stored) in
                resident.host.chain(task.chain).chunks_mut(row_words).zip(&mut rows)
            {
                row.copy_from_slice(&stored[..row_words]);
            }
            for &[even, odd, broken, time] in
                &words.as_chunks().0[range[0] as usize..range[1] as usize]
            {
                let sweep =
                    task.sweeps.start + u64::from(time.checked_sub(1).ok_or_else(dropped_work)?);
                let counts = |both: u32| Counts {
                    up: (both & 0xffff).into(),
                    flips: (both >> 16).into(),
                    broken: broken.into(),
                };
                if batch.measures(sweep) {
                    let (field, tally) = (
                        batch.stages[0].conditions.field,
                        colours::tally(&lattice, [even, odd].map(counts)),
                    );
                    series[task.member][task.chain]
                        .push(resident.setup.model.measurement(field, tally));
                }
            }
        }
        Ok(())
    }
}

impl Task {
    /// The `sweeps`, `every` and `phase` of the shader, in which a longer interval does not fit.
    fn timing(&self, batch: &Batch) -> [u32; 3] {
        let every = batch.measure_every.min(2 * MAX_SWEEPS);
        let until_next = batch.measure_every - self.sweeps.start % batch.measure_every;
        [self.sweeps.end - self.sweeps.start, every, every - until_next.min(every)]
            .map(|value| value as u32)
    }
}

impl Engine for Resident {
    fn advance(&mut self, batch: &Batch) -> Result<Vec<Vec<Measurement>>> {
        Ok(Self::advance_together(&mut [(self, batch)])?.concat())
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.host.read(chain, first, words)
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        self.host.write(chain, first, words)
    }

    fn unlike_pairs(&mut self, survey: &Survey, chains: usize) -> Result<Vec<u64>> {
        self.host.unlike_pairs(survey, chains)
    }

    fn as_resident(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}
