//! Dispatches `sweep.wgsl` and collects what it counts.

use std::collections::HashMap;
use std::ops::Range;

use super::device::{Access, Device, UNIFORM_ALIGNMENT, append, dropped_work, wide, workgroups};
use super::pace::Pace;
use super::shader::{Counting, RULE_BYTES, ShaderVariant, rule_words};
use super::storage::{Part, Storage};
use crate::Result;
use crate::engine::Batch;
use crate::engine::colours::Counts;
use crate::engine::table::{Class, Table};
use crate::model::Lattice;
use crate::rng::{Purpose, Stream};

const BINDINGS: [Access; 7] = [
    Access::Sliding(32),
    Access::Sliding(RULE_BYTES),
    Access::Write,
    Access::Uniform,
    Access::Write,
    Access::Read,
    Access::Read,
];
const MAX_DISPATCHES: usize = 1024;
/// The counts of one chain in one sweep: for each colour three 64-bit sums and the workgroups.
const RECORD_WORDS: usize = 16;
/// Records kept on the device between readbacks.
const RECORDS: usize = 1 << 16;

pub(super) struct Sweeps {
    variant: ShaderVariant,
    chains: usize,
    pipelines: HashMap<(Vec<Class>, Counting), wgpu::ComputePipeline>,
    steps: wgpu::Buffer,
    rules: wgpu::Buffer,
    counts: wgpu::Buffer,
    /// For each part and colour.
    bind_groups: Vec<[wgpu::BindGroup; 2]>,
    pace: Pace,
}

/// Half a sweep of one part.
struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    part: usize,
    colour: usize,
    offsets: [u32; 2],
}

/// The dispatches of one submission, with their uniforms.
#[derive(Default)]
struct Submission {
    dispatches: Vec<Dispatch>,
    steps: Vec<u32>,
    rules: Vec<u32>,
    stage: Option<usize>,
}

impl Sweeps {
    pub(super) fn new(
        device: &Device,
        storage: &Storage,
        chains: usize,
        variant: ShaderVariant,
    ) -> Result<Self> {
        let steps = device.uniform(MAX_DISPATCHES as u64 * UNIFORM_ALIGNMENT)?;
        let rules = device.uniform(MAX_DISPATCHES as u64 * RULE_BYTES)?;
        let counts = device.storage((4 * RECORD_WORDS * (1 + RECORDS.max(chains))) as u64)?;
        let bind = |part: &Part| {
            let uniform = device.uniform(32)?;
            device.write(&uniform, 0, &storage.part_words(part));
            Ok([0, 1].map(|colour| {
                let (own, other) = (&part.colours[colour], &part.colours[1 - colour]);
                device.bind(&BINDINGS, &[&steps, &rules, &counts, &uniform, own, other, other])
            }))
        };
        let bind_groups = storage.parts.iter().map(bind).collect::<Result<_>>()?;
        let (pipelines, pace) = (HashMap::new(), Pace::new(MAX_DISPATCHES));
        Ok(Self { variant, chains, pipelines, steps, rules, counts, bind_groups, pace })
    }

    /// The longest run of sweeps from `first` whose measurements fit on the device.
    pub(super) fn fitting(&self, batch: &Batch, first: u64) -> Range<u64> {
        let measurements = (RECORDS / self.chains).max(1) as u64;
        let end = (first / batch.measure_every + measurements).saturating_mul(batch.measure_every);
        first..end.min(batch.sweeps.end).min(first + (1 << 20))
    }

    /// Runs `sweeps`, and returns the counts of each measured sweep and chain.
    pub(super) fn run(
        &mut self,
        device: &Device,
        storage: &Storage,
        (lattice, seed): (&Lattice, u64),
        batch: &Batch,
        sweeps: Range<u64>,
    ) -> Result<Vec<[Counts; 2]>> {
        let records = self.chains * sweeps.clone().filter(|&sweep| batch.measures(sweep)).count();
        let words = RECORD_WORDS * (1 + records);
        device.submit(|encoder| encoder.clear_buffer(&self.counts, 0, Some(4 * words as u64)))?;
        let tables: Vec<_> =
            batch.stages.iter().map(|stage| Table::new(&stage.update, lattice)).collect();
        let (mut submission, mut record, mut rule) = (Submission::default(), 0, 0);
        for sweep in sweeps.clone() {
            let (stage, measure) = (batch.stage_index(sweep), batch.measures(sweep));
            let counting = if measure {
                [Counting::Spins, Counting::SpinsAndBonds]
            } else {
                [Counting::Nothing; 2]
            };
            for (colour, part) in
                (0..2).flat_map(|colour| (0..storage.parts.len()).map(move |part| (colour, part)))
            {
                if submission.stage.replace(stage) != Some(stage) {
                    rule = append(&mut submission.rules, RULE_BYTES, &rule_words(&tables[stage]));
                }
                let Stream { key, fixed } = Stream::new(seed, 0, sweep, Purpose::colour(colour));
                let step = [key, fixed, [colour as u32, record]];
                let step = append(&mut submission.steps, UNIFORM_ALIGNMENT, step.as_flattened());
                let pipeline = self.pipeline(device, storage, &tables[stage], counting[colour])?;
                submission.dispatches.push(Dispatch {
                    pipeline,
                    part,
                    colour,
                    offsets: [step, rule],
                });
                if submission.dispatches.len() >= self.pace.dispatches() {
                    self.submit(device, storage, std::mem::take(&mut submission))?;
                }
            }
            record += if measure { self.chains as u32 } else { 0 };
        }
        self.submit(device, storage, submission)?;
        self.pace.finish(device)?;
        let dispatches = 2 * (sweeps.end - sweeps.start) * storage.parts.len() as u64;
        self.decode(storage, &device.read(&self.counts, 0, words)?, dispatches as u32)
    }

    fn pipeline(
        &mut self,
        device: &Device,
        storage: &Storage,
        table: &Table,
        counting: Counting,
    ) -> Result<wgpu::ComputePipeline> {
        let key = (table.classes.iter().map(|&(class, _)| class).collect::<Vec<_>>(), counting);
        if let Some(pipeline) = self.pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let source = self.variant.sweep(&storage.layout, &key.0, counting);
        let pipeline = device.pipeline(&source, &BINDINGS, self.variant.checked)?;
        Ok(self.pipelines.entry(key).or_insert(pipeline).clone())
    }

    fn submit(&mut self, device: &Device, storage: &Storage, submission: Submission) -> Result<()> {
        let Submission { dispatches, steps, rules, .. } = submission;
        if dispatches.is_empty() {
            return Ok(());
        }
        device.write(&self.steps, 0, &steps);
        device.write(&self.rules, 0, &rules);
        self.pace.submit(device, dispatches.len(), |encoder| {
            // Slabs exchange their edges before each half-sweep, and a copy cannot be in a pass.
            for run in dispatches.chunk_by(|_, next| storage.slabs == 1 || next.part > 0) {
                if run[0].part == 0 {
                    storage.share_edges(encoder, 1 - run[0].colour);
                }
                let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
                for dispatch in run {
                    let part = &storage.parts[dispatch.part];
                    let [x, y] = groups(storage, part, self.variant);
                    pass.set_pipeline(&dispatch.pipeline);
                    pass.set_bind_group(
                        0,
                        &self.bind_groups[dispatch.part][dispatch.colour],
                        &dispatch.offsets,
                    );
                    pass.dispatch_workgroups(x, y, part.chains.len() as u32);
                }
            }
        })
    }

    /// Trusts the counts only if the GPU has signed for all its work.
    fn decode(
        &self,
        storage: &Storage,
        words: &[u32],
        dispatches: u32,
    ) -> Result<Vec<[Counts; 2]>> {
        let slabs = storage.parts_of(0).iter();
        let workgroups: u32 =
            slabs.map(|part| groups(storage, part, self.variant).iter().product::<u32>()).sum();
        let halves = words[RECORD_WORDS..].as_chunks::<8>().0;
        if words[0] != dispatches || halves.iter().any(|half| half[6] != workgroups) {
            return Err(dropped_work());
        }
        let counts = |half: &[u32; 8]| {
            let [up, flips, broken] = [0, 2, 4].map(|i| wide(&half[i..]));
            Counts { up, flips, broken }
        };
        Ok(halves.as_chunks::<2>().0.iter().map(|record| record.each_ref().map(counts)).collect())
    }
}

fn groups(storage: &Storage, part: &Part, variant: ShaderVariant) -> [u32; 2] {
    workgroups(part.layers.len() * storage.layout.layer_quads(), variant.workgroup)
}
