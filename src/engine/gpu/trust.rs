//! Checks each kernel against the CPU before a job relies on it, since drivers can miscompile.

use std::sync::Mutex;

use super::checkerboard::Checkerboard;
use super::device::Device;
use super::kernel::Kernel;
use super::shader::ShaderVariant;
use crate::engine::cpu::{Clusters, Cpu};
use crate::engine::oracle::agree;
use crate::engine::{Engine, Setup, VectorLevel};
use crate::error::{Error, Result};
use crate::model::{Dynamics, Lattice, Model};

/// Opens `kernel` once it has passed the check. A checkerboard engine is also tuned, and checks
/// each variant that it tries.
pub(crate) fn open_trusted(
    kernel: Kernel,
    device: &'static Device,
    setup: &Setup,
    lattice: &Lattice,
) -> Result<Box<dyn Engine>> {
    let (variant, small) = (
        ShaderVariant::available(&device.adapter)[0],
        Setup { chains: 3, ..setup.shrunk(1 << 16) },
    );
    let veto = move |variant| require_trust(kernel, device, &small, variant);
    veto(variant)?;
    match kernel {
        Kernel::Checkerboard { slab_bytes } => Ok(Box::new(
            Checkerboard::new(device, setup, lattice, variant, slab_bytes)?.tuned(Box::new(veto)),
        )),
        Kernel::Resident | Kernel::Clusters => kernel.open(device, setup, lattice, variant),
    }
}

/// Fails unless the kernel equals the CPU's on `small`. Each case is run once in a process.
fn require_trust(
    kernel: Kernel,
    device: &'static Device,
    small: &Setup,
    variant: ShaderVariant,
) -> Result<()> {
    type Case = (usize, Kernel, ShaderVariant, Model, Dynamics);
    static TRUSTED: Mutex<Vec<Case>> = Mutex::new(Vec::new());
    let case = (device.adapter.index, kernel, variant, small.model.clone(), small.dynamics);
    if TRUSTED.lock().is_ok_and(|trusted| trusted.contains(&case)) {
        return Ok(());
    }
    let (lattice, level) =
        (small.model.lattice().expect("the GPU runs only lattices"), VectorLevel::best());
    let cpu: Box<dyn Engine> = match kernel {
        Kernel::Checkerboard { .. } | Kernel::Resident => {
            Box::new(Cpu::new(lattice, small.chains, level))
        }
        Kernel::Clusters => Box::new(Clusters::new(small, lattice, level)),
    };
    if !agree(small, [kernel.open(device, small, lattice, variant)?, cpu], 3)? {
        let name = &device.adapter.name;
        return Err(Error::Gpu(format!(
            "{name} computes other results than the CPU; update its driver"
        )));
    }
    if let Ok(mut trusted) = TRUSTED.lock() {
        trusted.push(case);
    }
    Ok(())
}
