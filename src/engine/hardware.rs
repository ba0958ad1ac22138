//! Where a simulation runs. Nothing here changes a result.

use serde::{Deserialize, Serialize};

use super::cpu::{Cpu, VectorLevel};
use super::gpu::{self, Adapter, Device, Gpu, ShaderVariant};
use super::reference::Reference;
use super::{Engine, Setup};
use crate::error::{Result, require};

/// Which implementation runs the sweeps. All give the same trajectory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    /// A hardware GPU when that is faster, otherwise the CPU.
    #[default]
    Auto,
    /// Compute shaders, on a hardware or a software GPU.
    Gpu,
    /// SIMD and threads.
    Cpu,
    /// The plain, slow program that the others are tested against.
    Reference,
}

crate::display_as_option!(Backend);

/// The wishes for where to run. Threads come from the current `rayon` pool.
#[derive(Clone, Debug, Default)]
pub struct Hardware {
    /// The implementation.
    pub backend: Backend,
    /// The [`Adapter::index`] of the GPU.
    pub device: Option<usize>,
    /// Choices that are best left to the library, except in tests and benchmarks.
    pub tuning: Tuning,
}

/// Overrides of the kernel that the library would choose.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// The vector instructions of the CPU backend.
    pub vector_level: Option<VectorLevel>,
    /// The build of the shaders.
    pub shader: Option<ShaderVariant>,
    /// The most bytes of one colour in one GPU buffer.
    pub slab_bytes: Option<u64>,
    /// Use only the limits and features that WebGPU guarantees.
    pub minimal_device: bool,
}

impl From<Backend> for Hardware {
    fn from(backend: Backend) -> Self {
        Self { backend, ..Self::default() }
    }
}

/// Where a simulation does run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Placement {
    /// Never `Auto`.
    pub backend: Backend,
    /// The GPU, or the CPU with its vector level.
    pub device: String,
    /// The CPU threads.
    pub threads: usize,
    /// The memory that the spins take, on the device for a GPU.
    #[serde(skip)]
    pub spin_bytes: u64,
    #[serde(skip)]
    adapter: Option<Adapter>,
    #[serde(skip)]
    tuning: Tuning,
}

/// Below this many sites a CPU thread, a sweep ends before a GPU has started it.
const GPU_SITES_PER_THREAD: f64 = 65_536.0;

impl Hardware {
    /// Chooses the backend and checks that the spins fit, without allocating them.
    pub fn place(&self, setup: &Setup) -> Result<Placement> {
        setup.validate()?;
        let (model, threads) = (&setup.model, rayon::current_num_threads());
        let large =
            model.sites() as f64 * setup.chains as f64 >= GPU_SITES_PER_THREAD * threads as f64;
        let adapter = match (self.backend, self.device) {
            (Backend::Gpu, _) | (Backend::Auto, Some(_)) => Some(gpu::choose(self.device)?),
            (Backend::Auto, None) if large => {
                gpu::choose(None).ok().filter(|adapter| !adapter.is_software())
            }
            (backend, device) => {
                require!(
                    device.is_none(),
                    "`--device` names a GPU, which `--backend {backend}` does not use"
                );
                None
            }
        };
        let (backend, device, chain_bytes) = match &adapter {
            Some(adapter) => {
                let name = format!("{} ({}, {})", adapter.name, adapter.kind, adapter.api);
                (Backend::Gpu, name, Gpu::chain_bytes(&model.lattice))
            }
            None if self.backend == Backend::Reference => {
                (Backend::Reference, "CPU (scalar)".into(), model.sites() as u64)
            }
            None => {
                let level = self.tuning.vector_level.unwrap_or_else(VectorLevel::best);
                (Backend::Cpu, format!("CPU ({level})"), 8 * model.shape().words() as u64)
            }
        };
        let spin_bytes = chain_bytes.saturating_mul(setup.chains as u64);
        let placement = Placement {
            backend,
            device,
            threads,
            spin_bytes,
            adapter,
            tuning: self.tuning.clone(),
        };
        require_memory(placement.host_bytes())?;
        Ok(placement)
    }
}

impl Placement {
    /// The share of [`Self::spin_bytes`] that comes out of main memory.
    pub(crate) fn host_bytes(&self) -> u64 {
        let own_memory = self.adapter.as_ref().is_some_and(|adapter| adapter.kind == "discrete");
        if own_memory { 0 } else { self.spin_bytes }
    }

    pub(super) fn engine(&self, setup: &Setup) -> Result<Box<dyn Engine>> {
        let Setup { model, seed, chains, .. } = setup;
        Ok(match &self.adapter {
            Some(adapter) => {
                let device = Device::open(adapter, self.tuning.minimal_device)?;
                Box::new(Gpu::new(device, model, *seed, *chains, &self.tuning)?)
            }
            None if self.backend == Backend::Reference => {
                Box::new(Reference::new(model, *seed, *chains))
            }
            None => {
                let level = self.tuning.vector_level.unwrap_or_else(VectorLevel::best);
                Box::new(Cpu::new(model, *seed, *chains, level))
            }
        })
    }
}

/// Refuses a job that needs more main memory than is free.
pub(crate) fn require_memory(bytes: u64) -> Result<()> {
    // Asking the system takes longer than a small job.
    if bytes < 64 << 20 {
        return Ok(());
    }
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    let free = system.available_memory().min(limit);
    require!(
        bytes <= free || free == 0,
        "this job needs {} of memory and {} is free; use a smaller lattice or fewer chains",
        bytes_text(bytes),
        bytes_text(free)
    );
    Ok(())
}

pub(crate) fn bytes_text(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string()
}
