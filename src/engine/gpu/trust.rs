//! Checks each kernel against the CPU before a job relies on it, since drivers can miscompile.

use std::sync::Mutex;

use super::adapters::Adapter;
use super::checkerboard::{Checkerboard, Veto};
use super::device::Device;
use super::kernel::{Kernel, rows};
use super::storage::Layout;
use super::variant::ShaderVariant;
use crate::engine::contract::SlabEngine;
use crate::engine::cpu::{Clusters, Cpu, Lanes};
use crate::engine::lock::locked;
use crate::engine::oracle::agree;
use crate::engine::slab::Slab;
use crate::engine::{Engine, Setup, VectorLevel};
use crate::error::{Error, Result};
use crate::model::{Dynamics, Model, Protocol};

/// A job with this many spins starts with the variant that is quickest on a full GPU. A smaller one
/// starts without its thresholds compiled in, since a scan would compile for longer than it runs.
const MANY_SPINS_IN_ROWS: f64 = (1 << 28) as f64;
const MANY_SPINS_IN_LANES: f64 = (1 << 25) as f64;

/// Opens `kernel` with the first variant that passes the check. A checkerboard engine is also
/// tuned, and checks each variant that it tries.
pub(crate) fn open_trusted(
    kernel: Kernel,
    adapter: &Adapter,
    minimal: bool,
    setup: &Setup,
) -> Result<Box<dyn Engine>> {
    if let Kernel::Checkerboard { .. } = kernel {
        return Ok(open_trusted_slab(kernel, adapter, minimal, setup, (0, &Slab::whole()))?);
    }
    let (device, variants, _) = trusted(kernel, adapter, minimal, setup)?;
    kernel.open(device, setup, variants[0])
}

/// The same for the sheets of `slab` along `axis`.
pub(crate) fn open_trusted_slab(
    kernel: Kernel,
    adapter: &Adapter,
    minimal: bool,
    setup: &Setup,
    (axis, slab): (usize, &Slab),
) -> Result<Box<dyn SlabEngine>> {
    let (device, variants, veto) = trusted(kernel, adapter, minimal, setup)?;
    let Kernel::Checkerboard { slab_bytes } = kernel else {
        return kernel.open_slab(device, setup, variants[0], (axis, slab));
    };
    let engine = Checkerboard::new(device, setup, rows(setup), variants[0], (slab, slab_bytes))?;
    Ok(Box::new(engine.tuned(variants, veto)))
}

/// A working device, the variants of which the first has passed the check there, and the check for the others.
fn trusted(
    kernel: Kernel,
    adapter: &Adapter,
    minimal: bool,
    setup: &Setup,
) -> Result<(&'static Device, Vec<ShaderVariant>, Veto)> {
    let chains = match kernel {
        Kernel::Checkerboard { .. } if Layout::from(rows(setup)).goes_singly(setup.chains) => 1,
        _ if setup.model.samples() == 2 => 2,
        _ => 3,
    };
    let small = Setup { chains, ..setup.shrunk(1 << 17) }.with_fewer_samples();
    let whole = setup.clone();
    let check = move |device, variant| {
        require_trust(kernel, device, &small, variant)?;
        kernel.compile(device, &whole, variant)
    };
    let open = || Device::open(adapter, minimal);
    let (device, variants) =
        first_trusted(open, candidates(kernel, &open()?.adapter, setup), &check)?;
    let variant = variants[0];
    let veto = move |other| match other == variant {
        true => Ok(()),
        false => check(Device::open_spare(&device.adapter, minimal)?, other),
    };
    Ok((device, variants, Box::new(veto)))
}

/// The variants for a job, in the order in which it tries them.
fn candidates(kernel: Kernel, adapter: &Adapter, setup: &Setup) -> Vec<ShaderVariant> {
    let mut variants = ShaderVariant::available(adapter);
    let spins = setup.model.sites() as f64 * setup.chains as f64;
    match kernel {
        Kernel::Checkerboard { .. } if spins >= MANY_SPINS_IN_ROWS => {
            variants.retain(|variant| variant.fixes_table);
            variants.sort_by_key(|variant| variant.quads == 1);
        }
        Kernel::Lanes if spins >= MANY_SPINS_IN_LANES => {}
        _ => variants.sort_by_key(|variant| variant.fixes_table),
    }
    variants
}

/// A working device, with the first of `variants` that passes `check` and those after it. If none does,
/// the error is that of the first.
fn first_trusted(
    open: impl Fn() -> Result<&'static Device>,
    mut variants: Vec<ShaderVariant>,
    check: impl Fn(&'static Device, ShaderVariant) -> Result<()>,
) -> Result<(&'static Device, Vec<ShaderVariant>)> {
    let mut first_fault = None;
    loop {
        let device = open()?;
        let fault = match check(device, variants[0]) {
            Ok(()) => return Ok((device, variants)),
            Err(fault @ Error::Gpu(_)) => first_fault.take().unwrap_or(fault),
            Err(other) => return Err(other),
        };
        variants.remove(0);
        if variants.is_empty() {
            return Err(fault);
        }
        first_fault = Some(fault);
    }
}

/// Fails unless the kernel equals the CPU's on `small`. Each case is run once in a process.
fn require_trust(
    kernel: Kernel,
    device: &'static Device,
    small: &Setup,
    variant: ShaderVariant,
) -> Result<()> {
    type Case = (usize, usize, Kernel, ShaderVariant, Model, Dynamics, Option<Protocol>);
    static TRUSTED: Mutex<Vec<Case>> = Mutex::new(Vec::new());
    // Thresholds that are compiled in make another shader at each temperature.
    let protocol = variant.fixes_table.then(|| small.protocol.clone());
    let case = (
        device.adapter.index,
        small.chains,
        kernel,
        variant,
        small.model.clone(),
        small.dynamics,
        protocol,
    );
    if locked(&TRUSTED).contains(&case) {
        return Ok(());
    }
    kernel.compile(device, small, variant)?;
    let level = VectorLevel::best();
    let cpu: Box<dyn Engine> = match kernel {
        Kernel::Checkerboard { .. } | Kernel::Resident => {
            Box::new(Cpu::new(rows(small), small.chains, level))
        }
        Kernel::Lanes => Box::new(Lanes::new(small, level, None)),
        Kernel::Clusters { .. } => Box::new(Clusters::new(small, rows(small), level)),
    };
    if !agree(small, [kernel.open(device, small, variant)?, cpu], 3)? {
        let name = &device.adapter.name;
        return Err(Error::Gpu(format!(
            "{name} computes other results than the CPU; update its driver"
        )));
    }
    locked(&TRUSTED).push(case);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::gpu::{adapter_or_skip, philox};

    #[test]
    fn a_variant_that_fails_or_ruins_its_device_is_only_discarded() {
        let Some(adapter) = adapter_or_skip() else { return };
        // Other tests hold the main device, and only the spare may be ruined.
        let open = || Device::open_spare(&adapter, false);
        let all = ShaderVariant::available(&adapter);
        let wrong = || Err(Error::Gpu("wrong".into()));
        let faulty = |device: &Device, variant| match all.iter().position(|&own| own == variant) {
            Some(0) => device.pipeline("no shader", &[], true).map(drop),
            Some(1) => {
                device.device.destroy();
                philox(device, variant, [0; 2], [0; 4]).map(drop)
            }
            Some(2..=4) => wrong(),
            _ => Ok(()),
        };
        let (device, variants) = first_trusted(open, all.clone(), faulty).unwrap();
        assert!(variants == all[5..] && !variants[0].wide_multiply);
        assert_eq!(philox(device, variants[0], [0; 2], [0; 4]).unwrap()[0], 0x6627_e8d5);
        assert!(first_trusted(open, all.clone(), |_, _| wrong()).is_err());
    }
}
