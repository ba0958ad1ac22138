//! Where a simulation runs. Nothing here changes a result.

use serde::{Deserialize, Serialize};

use super::backend::{Backend, Tuning};
use super::cut::Cut;
use super::gpu::{self, Adapter, AdapterKind, GpuStacks, Kernel};
use super::lanes::Programme;
use super::notes::Notes;
use super::path::{Path, USUAL_RUNGS};
use super::rungs::require_stackable;
use super::setup::Setup;
use super::tempering::plan_of;
use crate::error::{Error, Result, require};
use crate::memory::require_memory_for_each;
use crate::message::{BACKEND, DEVICE};
use crate::ranks::Ranks;

/// The wishes for where to run. Threads come from the current `rayon` pool.
#[derive(Clone, Debug, Default)]
pub struct Hardware {
    /// The implementation.
    pub backend: Backend,
    /// The [`Adapter::index`] of the GPU.
    pub device: Option<usize>,
    /// Choices that are best left to the library, except in tests and benchmarks.
    pub tuning: Tuning,
    /// Who is told why a GPU was passed over, or a rank left idle.
    pub notes: Notes,
    /// The processes that share the job. One lattice is split over them, and a study is handed out in parts.
    pub ranks: Option<Ranks>,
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
    /// The CPU threads, of rank 0 if there are several.
    pub threads: usize,
    /// The ranks that share the work.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub ranks: usize,
    /// Why the job runs site by site, on one thread a chain, if it does.
    pub off_fast_path: Option<String>,
    /// The memory that the spins of one rank take, on the device for a GPU.
    #[serde(skip)]
    pub spin_bytes: u64,
    /// The host's own copy of the spins on a GPU, for the kernels that keep one.
    #[serde(skip)]
    pub(crate) copy_bytes: u64,
    #[serde(skip)]
    pub(super) adapter: Option<Adapter>,
    #[serde(skip)]
    pub(super) tuning: Tuning,
    /// If the lattice is split.
    #[serde(skip)]
    pub(super) slabs: Option<(Ranks, Cut)>,
}

fn one() -> usize {
    1
}

fn is_one(ranks: &usize) -> bool {
    *ranks == 1
}

/// Below this many sites a CPU thread, a sweep ends before a GPU has started it.
const GPU_SITES_PER_THREAD: f64 = 65_536.0;
/// Cluster labels and site numbers have 32 bits.
const MAX_LABELLED_SITES: usize = (1 << 31) - 64;

impl Hardware {
    /// Whether the choice between a GPU and the CPU is left to the library.
    pub(super) fn is_automatic(&self) -> bool {
        self.backend == Backend::Auto && self.device.is_none()
    }

    /// The ranks, if there are several.
    pub(crate) fn several_ranks(&self) -> Option<&Ranks> {
        self.ranks.as_ref().filter(|ranks| ranks.are_several())
    }

    /// The ranks that share the work, or 1.
    pub(crate) fn rank_count(&self) -> usize {
        self.several_ranks().map_or(1, Ranks::count)
    }

    /// For work that one rank does by itself.
    pub(crate) fn alone(&self) -> Self {
        Self { ranks: self.ranks.as_ref().map(Ranks::alone), ..self.clone() }
    }

    /// The GPU that is asked for, or else the one that is this rank's.
    pub(crate) fn adapter(&self) -> Result<Adapter> {
        gpu::choose(self.device, self.ranks.as_ref().map_or(0, |ranks| ranks.node().turn))
    }

    /// The slabs of `setup`, unless one rank holds all of it.
    fn cut(&self, setup: &Setup, on_gpu: bool) -> Result<Option<Cut>> {
        let Some(ranks) = self.several_ranks().map(Ranks::count) else { return Ok(None) };
        require!(self.backend != Backend::Reference, "`{BACKEND} reference` runs on one rank only");
        let spins = setup.model.sites() as f64 * setup.chains as f64;
        let cut = Path::of(setup)
            .sheets(setup, ranks)?
            .map(|sheets| Cut::new(sheets, ranks, spins, on_gpu));
        Ok(cut.filter(|cut| cut.slabs > 1))
    }

    /// For a job that will run on the CPU.
    pub(super) fn require_no_device(&self) -> Result<()> {
        require!(
            self.device.is_none(),
            "`{DEVICE}` names a GPU, which `{BACKEND} {}` does not use",
            self.backend
        );
        Ok(())
    }

    pub(crate) fn asks_for_gpu(&self) -> bool {
        self.backend == Backend::Gpu || self.device.is_some()
    }

    /// The CPU, for `work` that no GPU can do. It is an error to have asked for one.
    pub(crate) fn on_cpu_only(&self, work: &str) -> Result<Placement> {
        require!(!self.asks_for_gpu(), "there is no GPU path for {work}; use `{BACKEND} cpu`");
        Ok(Hardware::from(Backend::Cpu).placement(None, None))
    }

    /// Takes the CPU from now on if `fault` is that of a GPU that nobody asked for, and says so.
    /// Otherwise it returns the fault.
    pub(crate) fn fall_back(&mut self, fault: Error) -> Result<()> {
        match fault {
            Error::Gpu(_) if self.is_automatic() => {
                self.notes.pass_over_gpu(fault.cause());
                self.backend = Backend::Cpu;
                Ok(())
            }
            other => Err(other),
        }
    }

    /// Whether on a GPU the chains of `setup` can run in the same dispatches as others of their model.
    pub(crate) fn shares_dispatches(&self, setup: &Setup) -> bool {
        matches!(Path::of(setup).kernel(setup, &self.tuning), Ok(Some(Kernel::Resident)))
    }

    /// Chooses the backend and checks that the spins fit, without allocating them.
    pub fn place(&self, setup: &Setup) -> Result<Placement> {
        setup.validate()?;
        let (model, threads, path) = (&setup.model, rayon::current_num_threads(), Path::of(setup));
        if let Path::Tempering = path {
            require_stackable(setup, setup.protocol.beta, USUAL_RUNGS)?;
        }
        require!(
            matches!(path, Path::Checkerboard(_))
                || 64 * model.shape().words() <= MAX_LABELLED_SITES,
            "beyond 2^31 sites, the range of cluster labels and site numbers, only checkerboard glauber and \
             metropolis can run, on clean chains and square and cubic lattices without an odd periodic side"
        );
        let share = |cut: &Option<Cut>| cut.as_ref().map_or(1.0, Cut::largest_share);
        let gpu_share = share(&self.cut(setup, true)?);
        let spins = gpu_share * model.sites() as f64 * setup.chains as f64;
        let large = spins >= GPU_SITES_PER_THREAD * threads as f64;
        let on_gpu = || {
            let kernel = path.kernel(setup, &self.tuning)?;
            let adapter = self.adapter()?;
            let bytes = match kernel {
                Some(kernel) => kernel.bytes(setup, gpu_share, &adapter)?,
                None => GpuStacks::fitting(&plan_of(setup)?, &adapter)
                    .map(|_| path.cpu_bytes(setup, Backend::Cpu))?,
            };
            Ok::<_, Error>((adapter, bytes))
        };
        let gpu = match (self.backend, self.device) {
            (Backend::Gpu, _) | (Backend::Auto, Some(_)) => Some(on_gpu()?),
            (Backend::Auto, None) if large && !matches!(path, Path::General(_)) => match on_gpu() {
                Ok((adapter, bytes)) if !adapter.is_software() => Some((adapter, bytes)),
                found => {
                    let why = gpu::why_no_card(found.err());
                    why.into_iter().for_each(|why| self.notes.pass_over_gpu(why));
                    None
                }
            },
            _ => self.require_no_device().map(|()| None)?,
        };
        let (adapter, gpu_bytes) = gpu.unzip();
        let off_fast_path = if let Path::General(why) = &path { Some(why.clone()) } else { None };
        let mut placement = self.placement(adapter, off_fast_path);
        let cut = self.cut(setup, gpu_bytes.is_some())?;
        let cpu_bytes = (path.cpu_bytes(setup, placement.backend) as f64 * share(&cut)) as u64
            + cut.as_ref().map_or(0, |_| Programme::drawing_bytes(model));
        let is_copied = matches!(
            path.kernel(setup, &self.tuning),
            Ok(None | Some(Kernel::Lanes | Kernel::Resident))
        );
        placement.spin_bytes = gpu_bytes.unwrap_or(cpu_bytes);
        placement.copy_bytes = if gpu_bytes.is_some() && is_copied { cpu_bytes } else { 0 };
        placement.ranks = cut.as_ref().map_or(1, |cut| cut.slabs);
        placement.slabs = self.ranks.clone().zip(cut);
        let neighbours = placement.slabs.as_ref().map_or(1, |(ranks, _)| ranks.node().ranks);
        require_memory_for_each(placement.host_bytes(), neighbours.min(placement.ranks))?;
        Ok(placement)
    }

    /// On `adapter`, or else on the CPU, with no memory counted yet.
    pub(super) fn placement(
        &self,
        adapter: Option<Adapter>,
        off_fast_path: Option<String>,
    ) -> Placement {
        let (backend, device) = match &adapter {
            Some(adapter) => {
                (Backend::Gpu, format!("{} ({}, {})", adapter.name, adapter.kind, adapter.api))
            }
            None if self.backend == Backend::Reference => {
                (Backend::Reference, "CPU (scalar)".into())
            }
            None => (Backend::Cpu, format!("CPU ({})", self.tuning.vector_level())),
        };
        let (threads, tuning) = (rayon::current_num_threads(), self.tuning.clone());
        Placement {
            backend,
            device,
            threads,
            ranks: 1,
            slabs: None,
            off_fast_path,
            spin_bytes: 0,
            copy_bytes: 0,
            adapter,
            tuning,
        }
    }
}

impl Placement {
    pub(crate) fn is_software_gpu(&self) -> bool {
        self.adapter.as_ref().is_some_and(Adapter::is_software)
    }

    /// The wishes that lead here.
    pub(super) fn hardware(&self) -> Hardware {
        let device = self.adapter.as_ref().map(|adapter| adapter.index);
        let ranks = self.slabs.as_ref().map(|(ranks, _)| ranks.clone());
        Hardware { device, tuning: self.tuning.clone(), ranks, ..self.backend.into() }
    }

    /// What the spins take of main memory.
    pub(crate) fn host_bytes(&self) -> u64 {
        let own_memory =
            self.adapter.as_ref().is_some_and(|adapter| adapter.kind == AdapterKind::Discrete);
        self.copy_bytes + if own_memory { 0 } else { self.spin_bytes }
    }
}
