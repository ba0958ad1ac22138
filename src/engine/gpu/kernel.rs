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
use crate::engine::contract::SlabEngine;
use crate::engine::slab::Slab;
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

    /// The one that does its work on one rank's slab.
    pub(crate) fn for_slab(self) -> Self {
        if self == Self::Resident {
            Self::Checkerboard { slab_bytes: MAX_PART_BYTES }
        } else {
            self
        }
    }

    /// The one for Swendsen–Wang. A given slab size limits a dispatch to the sites of such a slab.
    pub(crate) fn for_clusters(slab_bytes: Option<u64>) -> Self {
        let sites = slab_bytes.map_or(u64::MAX, |bytes| bytes.saturating_mul(16));
        Self::Clusters { dispatched_sites: sites.clamp(1, DISPATCHED_SITES as u64) as usize }
    }

    /// The device memory of this `share` of the job, or an error if `adapter` cannot bind it.
    pub(crate) fn bytes(self, setup: &Setup, share: f64, adapter: &Adapter) -> Result<u64> {
        match self {
            Self::Checkerboard { .. } | Self::Resident => {
                Ok((Checkerboard::bytes(setup, rows(setup), adapter)? as f64 * share) as u64)
            }
            Self::Lanes => GpuLanes::bytes(setup, share, adapter),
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
            Self::Checkerboard { .. } | Self::Lanes => {
                self.open_slab(device, setup, variant, (0, &Slab::whole()))?
            }
            Self::Resident => Box::new(Resident::new(device, rows(setup), setup.chains, variant)?),
            Self::Clusters { dispatched_sites } => {
                Box::new(GpuClusters::new(device, setup, rows(setup), variant, dispatched_sites)?)
            }
        })
    }

    /// The same for the sheets of `slab` along `axis`.
    pub(crate) fn open_slab(
        self,
        device: &'static Device,
        setup: &Setup,
        variant: ShaderVariant,
        (axis, slab): (usize, &Slab),
    ) -> Result<Box<dyn SlabEngine>> {
        Ok(match self {
            Self::Checkerboard { slab_bytes } => Box::new(Checkerboard::new(
                device,
                setup,
                rows(setup),
                variant,
                (slab, slab_bytes),
            )?),
            Self::Lanes => Box::new(GpuLanes::new(device, setup, variant, (axis, slab))?),
            Self::Resident | Self::Clusters { .. } => unreachable!("these hold whole lattices"),
        })
    }
}

/// The lattice of a job that is not run in lanes.
pub(super) fn rows(setup: &Setup) -> &Lattice {
    setup.model.lattice().expect("only the lanes run graphs")
}
