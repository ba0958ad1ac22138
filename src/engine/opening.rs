//! Opens the engine that a placement stands for.

use super::backend::Backend;
use super::contract::{Engine, SlabEngine};
use super::cpu::{Clusters, Cpu, Lanes};
use super::general::General;
use super::gpu::{self, Device, GpuStacks};
use super::hardware::Placement;
use super::lanes::Programme;
use super::path::Path;
use super::reference::{LanesTwin, Reference, Twin};
use super::setup::Setup;
use super::slab::Slab;
use super::stack::{LANES, Plan};
use super::stacker::{Stacker, Worker};
use super::tempering::{Tempered, plan_of};
use crate::error::Result;
use crate::model::with_network;

impl Placement {
    /// What advances up to `stacks` stacks of `plan` here.
    pub(super) fn stacker(&self, plan: Plan, stacks: usize) -> Result<Stacker> {
        let (tuning, level) = (&self.tuning, self.tuning.vector_level());
        let Some(adapter) = &self.adapter else {
            let worker =
                if self.backend == Backend::Reference { Worker::Reference } else { Worker::Cpu };
            return Ok(Stacker { plan, level, worker });
        };
        let device = Device::open(adapter, tuning.minimal_device)?;
        let gpu = GpuStacks::new(device, tuning.shader(&device.adapter), &plan, stacks)?;
        let stacker = Stacker { plan, level, worker: Worker::Gpu(Box::new(gpu.into())) };
        stacker.require_trust(&adapter.name).map(|()| stacker)
    }

    /// The engine of the sheets of `slab` along `axis`.
    pub(super) fn slab_engine(
        &self,
        setup: &Setup,
        (axis, slab): (usize, &Slab),
    ) -> Result<Box<dyn SlabEngine>> {
        let (path, tuning, level) = (Path::of(setup), &self.tuning, self.tuning.vector_level());
        if let Some(adapter) = &self.adapter
            && let Some(kernel) = path.kernel(setup, tuning)?.map(gpu::Kernel::for_slab)
        {
            let minimal = tuning.minimal_device;
            return match tuning.shader {
                Some(variant) => {
                    kernel.open_slab(Device::open(adapter, minimal)?, setup, variant, (axis, slab))
                }
                None => gpu::open_trusted_slab(kernel, adapter, minimal, setup, (axis, slab)),
            };
        }
        Ok(match path {
            Path::Checkerboard(lattice) => {
                Box::new(Cpu::of_slab(lattice, setup.chains, level, slab))
            }
            _ => Box::new(Lanes::of(setup, Programme::of_slab(setup, axis, slab), level)),
        })
    }

    /// The engine of the whole lattice.
    pub(super) fn engine(&self, setup: &Setup) -> Result<Box<dyn Engine>> {
        let (path, tuning, level) = (Path::of(setup), &self.tuning, self.tuning.vector_level());
        if let Some(adapter) = &self.adapter
            && let Some(kernel) = path.kernel(setup, tuning)?
        {
            let minimal = tuning.minimal_device;
            return match tuning.shader {
                Some(variant) => kernel.open(Device::open(adapter, minimal)?, setup, variant),
                None => gpu::open_trusted(kernel, adapter, minimal, setup),
            };
        }
        Ok(match (path, self.backend) {
            (Path::Tempering, _) => Box::new(Tempered::new(
                self.stacker(plan_of(setup)?, setup.chains.div_ceil(LANES))?,
            )),
            (Path::General(_), _) if setup.model.disorder.is_some() => Box::new(
                General::of_samples(setup, &Vec::from_iter(0..setup.model.samples()), level),
            ),
            (Path::General(_), _) => {
                with_network!(setup.model, network => Box::new(General::new(setup, network, level)))
            }
            (Path::Checkerboard(_), Backend::Reference) => {
                Box::new(Reference::new(setup, Twin::Checkerboard))
            }
            (Path::Clusters(_), Backend::Reference) => {
                Box::new(Reference::new(setup, Twin::Clusters))
            }
            (Path::Lanes, Backend::Reference) => {
                Box::new(Reference::new(setup, Twin::Lanes(LanesTwin::new(setup).into())))
            }
            (Path::Lanes, _) => Box::new(Lanes::new(setup, level, tuning.wordwise)),
            (Path::Checkerboard(lattice), _) => Box::new(Cpu::new(lattice, setup.chains, level)),
            (Path::Clusters(lattice), _) => Box::new(Clusters::new(setup, lattice, level)),
        })
    }
}
