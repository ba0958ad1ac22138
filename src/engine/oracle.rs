//! Bit-for-bit checks of a backend against known answers and against the reference.

use std::sync::Mutex;

use super::gpu::{self, Device};
use super::hardware::Backend;
use super::reference::{digit_planes, uniform};
use super::{Batch, Hardware, Setup, Simulation, Stage, Tuning, cpu};
use crate::error::{Error, Result};
use crate::model::{Algorithm, Chance, Lattice, Model, Start, Update};
use crate::rng::{KNOWN_ANSWERS, Purpose, Stream, philox};

/// Whether this backend's Philox gives the published answers.
pub(crate) fn check_philox(hardware: &Hardware) -> Result<bool> {
    let tuning = &hardware.tuning;
    let mut right = true;
    for (counter, key, answer) in KNOWN_ANSWERS {
        right &= match hardware.backend {
            Backend::Reference => philox(key, counter) == answer,
            Backend::Gpu => {
                let device = Device::open(&gpu::choose(hardware.device)?, tuning.minimal_device)?;
                let variant = tuning.shader(&device.adapter);
                gpu::philox(device, variant, key, counter)? == answer
            }
            Backend::Cpu | Backend::Auto => {
                let level = tuning.vector_level();
                cpu::philox_lanes(level, key, counter).iter().all(|lane| *lane == answer)
            }
        };
    }
    Ok(right)
}

/// Fails unless the kernel that `setup` needs equals the CPU's on a small lattice. Each kind of
/// kernel is checked once in a process.
pub(super) fn require_trust(device: &Device, setup: &Setup, tuning: &Tuning) -> Result<()> {
    static TRUSTED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let (variant, resident) = (
        tuning.shader(&device.adapter),
        setup.can_share_dispatches() && tuning.slab_bytes.is_none(),
    );
    let small = Setup { chains: 3, ..setup.shrunk(1 << 16) };
    let kind =
        format!("{} {variant} {resident} {} {}", device.adapter.index, small.model, small.dynamics);
    if TRUSTED.lock().is_ok_and(|trusted| trusted.contains(&kind)) {
        return Ok(());
    }
    // A slab size keeps the small lattice on the kernel for large ones.
    let tuning = Tuning {
        shader: Some(variant),
        slab_bytes: (!resident).then_some(1 << 20),
        ..tuning.clone()
    };
    let hardware = Hardware { backend: Backend::Gpu, device: Some(device.adapter.index), tuning };
    if !agree(&small, [&hardware, &Backend::Cpu.into()], 3)? {
        return Err(Error::Gpu(format!(
            "{} computes other results than the CPU; update its driver",
            device.adapter.name
        )));
    }
    TRUSTED.lock().into_iter().for_each(|mut trusted| trusted.push(kind.clone()));
    Ok(())
}

/// Whether series and spins equal the reference's, through measured and unmeasured sweeps.
pub(crate) fn check_trajectory(setup: &Setup, hardware: &Hardware, sweeps: u64) -> Result<bool> {
    agree(setup, [hardware, &Backend::Reference.into()], sweeps)
}

fn agree(setup: &Setup, hardware: [&Hardware; 2], sweeps: u64) -> Result<bool> {
    let (mut fast, mut plain) =
        (Simulation::new(setup, hardware[0])?, Simulation::new(setup, hardware[1])?);
    let mut same = fast.advance(sweeps, 2)? == plain.advance(sweeps, 2)?;
    for chain in 0..setup.chains {
        same &= fast.spins(chain)? == plain.spins(chain)?;
    }
    Ok(same)
}

/// Whether a site is decided rightly when its threshold first differs from its uniform in digit
/// 0, 1, …, 63, or not at all. By chance, no test would ever reach digit 40.
///
/// The sweeps straddle 2^32, where their number spills into a second counter word.
pub(crate) fn check_deep_digits(hardware: &Hardware) -> Result<bool> {
    let lattice = Lattice::new(crate::LatticeKind::Square, &[330, 4], crate::Boundary::Periodic)?;
    let setup = Setup {
        chains: 1,
        start: Start::Random,
        ..Setup::new(Model::new(lattice), Algorithm::Glauber, 1.0, 9)
    };
    let mut fast = Simulation::new(&setup, hardware)?;
    let mut plain = Simulation::new(&setup, &Backend::Reference.into())?;
    let mut right = true;
    for (trial, sweep) in ((1 << 32) - 65..(1 << 32) + 65).enumerate() {
        let (word, lane, digit) = (trial % 5, trial % 32, trial / 2);
        let stream = Stream::new(setup.seed, 0, sweep, Purpose::EvenSites);
        let uniform = uniform(&digit_planes(stream, word), lane);
        let threshold = uniform ^ (1u64 << 63).unbounded_shr(digit as u32);
        // Every other trial sends the threshold through the class planes instead of the base.
        let chance = |_, sum| {
            Chance::Below(if trial % 2 == 1 && sum == -4 { !threshold } else { threshold })
        };
        let stage =
            Stage { conditions: setup.protocol.at(0, 0.0), update: Update::from_fn(false, chance) };
        let batch = Batch { sweeps: sweep..sweep + 1, measure_every: 1, stages: vec![stage] };
        right &= fast.engine.advance(&batch)? == plain.engine.advance(&batch)?;
        let spins = fast.spins(0)?;
        right &= spins == plain.spins(0)?;
        right &= trial % 2 == 1 || (spins[64 * word + 2 * lane] == 1) == (uniform < threshold);
    }
    Ok(right)
}
