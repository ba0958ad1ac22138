//! The GPU's engines, and which one a job takes.

use super::adapters::Adapter;
use super::checkerboard::Checkerboard;
use super::clusters::{DISPATCHED_SITES, GpuClusters};
use super::device::Device;
use super::lanes::GpuLanes;
use super::resident::Resident;
use super::storage::MAX_PART_BYTES;
use super::sweeps::Sweeps;
use super::variant::ShaderVariant;
use crate::Result;
use crate::engine::{Engine, Setup};
use crate::model::Lattice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kernel {
    /// Checkerboard sweeps in device memory, with at most this many bytes of one colour in a buffer.
    Checkerboard { slab_bytes: u64 },
    /// Checkerboard sweeps of small lattices, in workgroup memory.
    Resident,
    /// Swendsen–Wang, with about this many sites in a dispatch.
    Clusters { dispatched_sites: usize },
    /// Ordered flips of any other model with few shells, and ordered exchanges.
    Lanes,
}

impl Kernel {
    /// The one for checkerboard sweeps. A given slab size keeps even a small lattice in slabs.
    pub(crate) fn for_checkerboard(
        setup: &Setup,
        lattice: &Lattice,
        slab_bytes: Option<u64>,
    ) -> Self {
        match slab_bytes {
            None if Resident::suits(setup, lattice) => Self::Resident,
            _ => Self::Checkerboard { slab_bytes: slab_bytes.unwrap_or(MAX_PART_BYTES) },
        }
    }

    /// The one for Swendsen–Wang. A given slab size limits a dispatch to the sites of such a slab.
    pub(crate) fn for_clusters(slab_bytes: Option<u64>) -> Self {
        let sites = slab_bytes.map_or(u64::MAX, |bytes| bytes.saturating_mul(16));
        Self::Clusters { dispatched_sites: sites.clamp(1, DISPATCHED_SITES as u64) as usize }
    }

    /// The device memory of the job, or an error if `adapter` cannot bind it.
    pub(crate) fn bytes(self, setup: &Setup, adapter: &Adapter) -> Result<u64> {
        match self {
            Self::Checkerboard { .. } | Self::Resident => {
                Checkerboard::bytes(setup, rows(setup), adapter)
            }
            Self::Lanes => GpuLanes::bytes(setup, adapter),
            Self::Clusters { .. } => GpuClusters::bytes(setup, rows(setup), adapter),
        }
    }

    /// Compiles the job's shaders. Its sizes are constants in them, so they are not those of a
    /// smaller lattice. A resident lattice is small enough to be checked as it is. Lanes take their
    /// sizes from tables.
    pub(super) fn compile(
        self,
        device: &Device,
        setup: &Setup,
        variant: ShaderVariant,
    ) -> Result<()> {
        match self {
            Self::Checkerboard { .. } => Sweeps::compile(device, setup, rows(setup), variant),
            Self::Resident | Self::Lanes => Ok(()),
            Self::Clusters { .. } => {
                GpuClusters::compile(device, setup, rows(setup), variant).map(drop)
            }
        }
    }

    /// The engine, with this very variant and without any check of the driver.
    pub(crate) fn open(
        self,
        device: &'static Device,
        setup: &Setup,
        variant: ShaderVariant,
    ) -> Result<Box<dyn Engine>> {
        Ok(match self {
            Self::Checkerboard { slab_bytes } => {
                Box::new(Checkerboard::new(device, setup, rows(setup), variant, slab_bytes)?)
            }
            Self::Lanes => Box::new(GpuLanes::new(device, setup, variant)?),
            Self::Resident => Box::new(Resident::new(device, rows(setup), setup.chains, variant)?),
            Self::Clusters { dispatched_sites } => {
                Box::new(GpuClusters::new(device, setup, rows(setup), variant, dispatched_sites)?)
            }
        })
    }
}

/// The lattice of a job that is not run in lanes.
pub(super) fn rows(setup: &Setup) -> &Lattice {
    setup.model.lattice().expect("only the lanes run graphs")
}
