//! The GPU backend: WGSL kernels through wgpu, with measurements reduced on the device.

mod adapters;
mod ceilings;
mod clusters;
mod device;
mod dispatcher;
mod inspect;
mod records;
mod resident;
mod shader;
mod storage;
mod sweeps;
mod tuner;

pub(crate) use self::adapters::choose;
pub use self::adapters::{Adapter, NO_ADAPTER_ADVICE, adapters};
pub(crate) use self::ceilings::ceiling_task;
pub(crate) use self::clusters::GpuClusters;
pub(crate) use self::device::Device;
use self::device::{Access, Uploads};
use self::inspect::Inspector;
use self::records::Recorder;
pub(crate) use self::resident::Resident;
pub use self::shader::ShaderVariant;
use self::storage::{Layout, MAX_PART_BYTES, Storage};
use self::sweeps::Sweeps;
use self::tuner::Tuner;
use super::oracle::require_trust;
use super::{Batch, Engine, Setup, Survey, Tuning, Window};
use crate::Result;
use crate::model::{Lattice, Measurement};

/// Checkerboard sweeps.
pub(crate) struct Gpu {
    device: &'static Device,
    setup: Setup,
    sweeps: Sweeps,
    inspector: Inspector,
    uploads: Uploads,
    tuning: Tuning,
    /// Unless the variant was given.
    tuner: Option<Tuner>,
}

impl Gpu {
    pub(crate) fn new(
        device: &'static Device,
        setup: &Setup,
        lattice: &Lattice,
        tuning: &Tuning,
    ) -> Result<Self> {
        let variant = tuning.shader(&device.adapter);
        let candidates = ShaderVariant::available(&device.adapter)
            .into_iter()
            .filter(|variant| !variant.checked);
        let tuner = tuning.shader.is_none().then(|| Tuner::new(candidates));
        let storage = Storage::new(
            device,
            lattice,
            setup.chains,
            tuning.slab_bytes.unwrap_or(MAX_PART_BYTES),
        )?;
        let sweeps = Sweeps::new(device, setup, lattice, storage, variant)?;
        Ok(Self {
            device,
            setup: setup.clone(),
            sweeps,
            inspector: Inspector { variant },
            uploads: Uploads::default(),
            tuning: tuning.clone(),
            tuner,
        })
    }

    /// The device memory of the job, or an error if it cannot be split into bindings.
    pub(crate) fn bytes(setup: &Setup, lattice: &Lattice, adapter: &Adapter) -> Result<u64> {
        let layout = Layout::from(lattice);
        layout.require_fit(adapter)?;
        Ok(2 * layout.layers as u64 * layout.layer_bytes() * setup.chains as u64)
    }
}

impl Engine for Gpu {
    fn advance(&mut self, batch: &Batch) -> Result<Vec<Vec<Measurement>>> {
        if let Some(tuner) = &mut self.tuner {
            while let Err(cause) = require_trust(
                self.device,
                &self.setup,
                &Tuning { shader: Some(tuner.variant()), ..self.tuning.clone() },
            ) {
                if !tuner.discard() {
                    return Err(cause);
                }
            }
            self.sweeps.variant = tuner.variant();
        }
        let started = std::time::Instant::now();
        let series = self.sweeps.run(&self.setup.model, self.setup.chains, batch)?;
        self.tuner.iter_mut().for_each(|tuner| {
            tuner.note(batch.sweeps.end - batch.sweeps.start, started.elapsed().as_secs_f64())
        });
        Ok(series)
    }

    fn unlike_pairs(&mut self, survey: &Survey, _: usize) -> Result<Vec<u64>> {
        self.inspector.unlike_pairs(self.device, &self.sweeps.storage, survey)
    }

    fn block_sums(&mut self, window: &Window) -> Result<Option<Vec<u32>>> {
        self.inspector.block_sums(self.device, &self.sweeps.storage, window)
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.sweeps.storage.read(self.device, chain, first, words)
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        self.sweeps.storage.write(self.device, chain, first, words);
        self.uploads.note(self.device, words.len())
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
