//! The GPU backend: WGSL kernels through wgpu, with measurements reduced on the device.

mod adapters;
mod device;
mod inspect;
mod pace;
mod shader;
mod storage;
mod sweeps;

pub(crate) use self::adapters::choose;
pub use self::adapters::{Adapter, NO_ADAPTER_ADVICE, adapters};
use self::device::Access;
pub(crate) use self::device::Device;
use self::inspect::Inspector;
pub use self::shader::ShaderVariant;
use self::storage::{Layout, MAX_PART_BYTES, Storage};
use self::sweeps::Sweeps;
use super::{Batch, Engine, Survey, Tuning, Window, colours};
use crate::Result;
use crate::model::{Lattice, Measurement, Model};

/// Uploads wait once this many words are pending: a failed staging buffer loses the device.
const MAX_PENDING_WORDS: usize = 1 << 20;

pub(crate) struct Gpu {
    device: &'static Device,
    model: Model,
    seed: u64,
    chains: usize,
    storage: Storage,
    sweeps: Sweeps,
    inspector: Inspector,
    pending_words: usize,
}

impl Gpu {
    pub(crate) fn new(
        device: &'static Device,
        model: &Model,
        seed: u64,
        chains: usize,
        tuning: &Tuning,
    ) -> Result<Self> {
        let variant = tuning.shader.unwrap_or_else(|| ShaderVariant::available(&device.adapter)[0]);
        let storage = Storage::new(
            device,
            &model.lattice,
            chains,
            tuning.slab_bytes.unwrap_or(MAX_PART_BYTES),
        )?;
        let sweeps = Sweeps::new(device, &storage, chains, variant)?;
        Ok(Self {
            device,
            model: model.clone(),
            seed,
            chains,
            storage,
            sweeps,
            inspector: Inspector::new(variant),
            pending_words: 0,
        })
    }

    /// The device memory of one chain.
    pub(crate) fn chain_bytes(lattice: &Lattice) -> u64 {
        let layout = Layout::from(lattice);
        2 * layout.layers as u64 * layout.layer_bytes()
    }
}

impl Engine for Gpu {
    fn advance(&mut self, batch: &Batch) -> Result<Vec<Vec<Measurement>>> {
        let lattice = &self.model.lattice;
        let mut series = vec![Vec::new(); self.chains];
        let mut first = batch.sweeps.start;
        while first < batch.sweeps.end {
            let sweeps = self.sweeps.fitting(batch, first);
            first = sweeps.end;
            let records = self.sweeps.run(
                self.device,
                &self.storage,
                (lattice, self.seed),
                batch,
                sweeps.clone(),
            )?;
            for (sweep, records) in
                sweeps.filter(|&sweep| batch.measures(sweep)).zip(records.chunks(self.chains))
            {
                let field = batch.stage(sweep).conditions.field;
                for (series, &counts) in series.iter_mut().zip(records) {
                    series.push(self.model.measurement(field, colours::tally(lattice, counts)));
                }
            }
        }
        Ok(series)
    }

    fn unlike_pairs(&mut self, survey: &Survey, _: usize) -> Result<Vec<u64>> {
        self.inspector.unlike_pairs(self.device, &self.storage, survey)
    }

    fn block_sums(&mut self, window: &Window) -> Result<Option<Vec<u32>>> {
        self.inspector.block_sums(self.device, &self.storage, window)
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.storage.read(self.device, chain, first, words)
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        self.storage.write(self.device, chain, first, words);
        // Even the smallest upload has a staging buffer of its own.
        self.pending_words += words.len().max(1024);
        if self.pending_words >= MAX_PENDING_WORDS {
            self.pending_words = 0;
            self.device.wait(self.device.submit(|_| ())?)?;
        }
        self.device.check()
    }
}

/// One Philox call on the device, for the known-answer test.
pub(crate) fn philox(
    device: &Device,
    variant: ShaderVariant,
    key: [u32; 2],
    counter: [u32; 4],
) -> Result<Vec<u32>> {
    let call = device.storage(32)?;
    device.write(&call, 0, &[&counter[..], &key].concat());
    let pipeline = device.pipeline(&variant.known_answers(), &[Access::Write], variant.checked)?;
    device.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &device.bind(&[Access::Write], &[&call]), &[]);
        pass.dispatch_workgroups(1, 1, 1);
    })?;
    device.read(&call, 0, 4)
}
