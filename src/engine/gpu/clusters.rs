//! Swendsen–Wang on the GPU: dispatches `clusters.wgsl`.

use std::ops::Range;

use super::adapters::Adapter;
use super::combs::Comber;
use super::device::{Access, Device, MAX_GROUPS, Uploads};
use super::dispatcher::{COMMON, Dispatcher, wide};
use super::records::{NO_RECORD, Recorder, Records, numbered};
use super::shader::ClusterStage;
use super::storage::Layout;
use super::storage::Shelf;
use super::uniforms::{entry_words, stream_words};
use super::variant::ShaderVariant;
use crate::engine::colours::Counts;
use crate::engine::combs::Rows;
use crate::engine::lanes::Seats;
use crate::engine::packed::Packed;
use crate::engine::ranges::overlap;
use crate::engine::sums::Sums;
use crate::engine::{Batch, Course, Engine, Setup};
use crate::error::{Result, require};
use crate::message::BACKEND;
use crate::model::{Conditions, Lattice, Layers, activation};
use crate::rng::Purpose;

const BINDINGS: [Access; 5] = [COMMON[0], COMMON[1], Access::Write, Access::Write, Access::Write];
/// The sites of one dispatch. A driver's watchdog resets a GPU that spends too long on one.
pub(super) const DISPATCHED_SITES: usize = 1 << 24;

pub(crate) struct GpuClusters {
    coupling: f64,
    lattice: Lattice,
    dispatcher: Dispatcher,
    comber: Comber,
    uploads: Uploads,
    stages: Vec<Pass>,
    /// The chains in one dispatch, and the spins of each such part. The labels serve all in turn.
    together: usize,
    parts: Vec<(wgpu::Buffer, wgpu::BindGroup)>,
}

/// One stage, with the workgroups that cover a chain, and those of them in one dispatch.
struct Pass {
    stage: ClusterStage,
    pipeline: wgpu::ComputePipeline,
    groups: usize,
    dispatched: usize,
}

impl GpuClusters {
    /// They come in blocks of 1,024, of which the first is the ghost spin's.
    fn label_bytes(lattice: &Lattice) -> u64 {
        4 * 1024 * (lattice.shape().words().div_ceil(16) as u64 + 1)
    }

    fn together(setup: &Setup, lattice: &Lattice, dispatched_sites: usize) -> usize {
        (4 * dispatched_sites / Self::label_bytes(lattice) as usize).clamp(1, setup.chains)
    }

    /// The device memory of the job, or an error if its labels do not fit one binding.
    pub(crate) fn bytes(setup: &Setup, lattice: &Lattice, adapter: &Adapter) -> Result<u64> {
        let (labels, words) = (Self::label_bytes(lattice), lattice.shape().words() as u64);
        require!(
            labels <= adapter.max_binding_bytes,
            "the cluster labels of this lattice take {} MiB, and {} can bind {} MiB; use `{BACKEND} cpu`",
            labels >> 20,
            adapter.name,
            adapter.max_binding_bytes >> 20
        );
        let together = Self::together(setup, lattice, DISPATCHED_SITES) as u64;
        Ok(8 * words * setup.chains as u64 + (labels + 40 * words) * together)
    }

    pub(crate) fn new(
        device: &'static Device,
        setup: &Setup,
        lattice: &Lattice,
        variant: ShaderVariant,
        dispatched_sites: usize,
    ) -> Result<Self> {
        Self::bytes(setup, lattice, &device.adapter)?;
        let (layout, words) = (Layout::from(lattice), lattice.shape().words() as u64);
        let dispatcher = Dispatcher::new(device, layout.records().room(setup.chains))?;
        let together = Self::together(setup, lattice, dispatched_sites);
        let bonds = device.storage(40 * words * together as u64)?;
        let labels = device.storage(Self::label_bytes(lattice) * together as u64)?;
        let part = |_| {
            let spins = device.storage(8 * words * together as u64)?;
            let bind_group = dispatcher.bind(&BINDINGS, &[&spins, &bonds, &labels]);
            Ok((spins, bind_group))
        };
        let parts = (0..setup.chains.div_ceil(together)).map(part).collect::<Result<_>>()?;
        let pass = |(stage, pipeline)| {
            let (threads, [columns, rows]) =
                (variant.cluster_threads(&layout, stage), layout.patch());
            let groups = match stage {
                ClusterStage::Merge => {
                    (2 * layout.shape.row_words()).div_ceil(columns)
                        * layout.shape.rows().div_ceil(rows)
                }
                _ => (2 * words as usize).div_ceil(threads),
            };
            Pass {
                stage,
                pipeline,
                groups,
                dispatched: dispatched_sites.div_ceil(32 * threads).min(MAX_GROUPS),
            }
        };
        let pipelines = Self::compile(device, setup, lattice, variant)?;
        let stages = ClusterStage::ALL.into_iter().zip(pipelines).map(pass).collect();
        let (coupling, lattice, uploads) =
            (setup.model.coupling, lattice.clone(), Uploads::default());
        let comber = Comber::new(device, variant);
        Ok(Self { coupling, lattice, dispatcher, comber, uploads, stages, together, parts })
    }

    pub(super) fn compile(
        device: &Device,
        setup: &Setup,
        lattice: &Lattice,
        variant: ShaderVariant,
    ) -> Result<Vec<wgpu::ComputePipeline>> {
        let field = setup.model.field != 0.0 || setup.protocol.field_schedule.is_some();
        let sources =
            ClusterStage::ALL.map(|stage| variant.clusters(&Layout::from(lattice), stage, field));
        device.pipelines(&sources, &BINDINGS, variant.checked)
    }

    /// The buffer and the byte at which a packed word is stored.
    fn place(&self, chain: usize, word: usize) -> (&wgpu::Buffer, u64) {
        (
            &self.parts[chain / self.together].0,
            8 * (chain % self.together * self.lattice.shape().words() + word) as u64,
        )
    }
}

impl Recorder for GpuClusters {
    fn dispatcher(&mut self) -> &mut Dispatcher {
        &mut self.dispatcher
    }

    fn records(&self) -> Records {
        Layout::from(&self.lattice).records()
    }

    fn queue(&mut self, course: &Course, sweeps: Range<u64>) -> Result<()> {
        for (sweep, record) in numbered(course, sweeps) {
            let Conditions { beta, field } = course.stage(sweep).conditions;
            let strengths = [self.coupling, field];
            let like = strengths.map(|strength| 0u32.wrapping_sub((strength > 0.0).into()));
            let entries = strengths.map(|strength| entry_words(activation(beta, strength).into()));
            // The shader counts the purposes up from this one.
            let stream = stream_words(course.stream(course.replicas.start, sweep, Purpose::BondsX));
            for (first, (_, bind_group)) in (0..).step_by(self.together).zip(&self.parts) {
                let chains = overlap(&(first..first + self.together), &course.replicas);
                if chains.is_empty() {
                    continue;
                }
                let [chain, skipped] =
                    [course.replicas.start, first].map(|from| (chains.start - from) as u32);
                let uniform =
                    [&stream[..], &[chain, record], &like, entries.as_flattened(), &[skipped]]
                        .concat();
                let needed =
                    |pass: &&Pass| pass.stage != ClusterStage::Count || record != NO_RECORD;
                for pass in self.stages.iter().filter(needed) {
                    for first in (0..pass.groups).step_by(pass.dispatched) {
                        let groups = [pass.dispatched.min(pass.groups - first), 1, chains.len()];
                        let uniform = [&uniform[..], &[first as u32]].concat();
                        self.dispatcher.dispatch(
                            &pass.pipeline,
                            bind_group,
                            &uniform,
                            groups.map(|count| count as u32),
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    fn workgroups(&self) -> u32 {
        self.stages[ClusterStage::Flip as usize].groups as u32
    }

    fn summing(&self) -> impl Fn(usize, &[Counts]) -> Sums {
        let (sites, bonds) = (self.lattice.sites(), self.lattice.nearest_pairs() as i64);
        move |_, parts| {
            let (even, odd) = (parts[0], parts[1]);
            Sums::of_sweep(sites, [even.up, odd.up], bonds - 2 * odd.broken as i64, even.flips)
        }
    }
}

impl Engine for GpuClusters {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        self.run(courses)
    }

    fn count_layers(&mut self, layers: &Layers, replicas: Range<usize>) -> Result<Vec<u64>> {
        let parts = (0..).step_by(self.together).zip(&self.parts);
        let shelves = parts.map(|(first, (buffer, _))| Shelf {
            buffer,
            chains: first..first + self.together,
            seats: Seats { words: 2 * layers.shape.words(), strips: 32 },
            combs: Rows::whole(layers.shape, None).combs(layers),
        });
        self.comber.count(layers, replicas, shelves)
    }

    /// It is seldom wanted, so the host does it.
    fn measure(&mut self, replicas: Range<usize>) -> Result<Vec<Sums>> {
        let (packed, mut words) =
            (Packed::new(&self.lattice), vec![0; self.lattice.shape().words()]);
        let mut scratch = words.clone();
        let sums = |replica| {
            self.read(replica, 0, &mut words)?;
            Ok(packed.sums(&words, 0, &mut scratch))
        };
        replicas.map(sums).collect()
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        let (buffer, offset) = self.place(chain, first);
        let halves = self.dispatcher.device.read(buffer, offset, 2 * words.len())?;
        words.iter_mut().zip(halves.chunks(2)).for_each(|(word, halves)| *word = wide(halves));
        Ok(())
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        let (device, (buffer, offset)) = (self.dispatcher.device, self.place(chain, first));
        device.write(
            buffer,
            offset,
            &words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]).collect::<Vec<_>>(),
        );
        self.uploads.note(device, words.len())
    }
}
