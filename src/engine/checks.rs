//! Bit-for-bit checks of a backend against known answers and against the reference.

use super::backend::Backend;
use super::gpu::{self, Device};
use super::oracle::agree;
use super::reference::{digit_planes, uniform};
use super::{Course, Hardware, Setup, Simulation, Stage, cpu};
use crate::error::Result;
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
                let device = Device::open(&hardware.adapter()?, tuning.minimal_device)?;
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

/// Whether sums and spins equal the reference's.
pub(crate) fn check_trajectory(setup: &Setup, hardware: &Hardware, sweeps: u64) -> Result<bool> {
    let open = |hardware: &Hardware| hardware.place(setup)?.engine(setup);
    agree(setup, [open(hardware)?, open(&Backend::Reference.into())?], sweeps)
}

/// Whether a site is decided rightly when its threshold first differs from its uniform in digit
/// 0, 1, …, 63, or not at all. By chance, no test would ever reach digit 40.
///
/// The sweeps straddle 2^32, where their number spills into a second counter word.
pub(crate) fn check_deep_digits(hardware: &Hardware) -> Result<bool> {
    let lattice = Lattice::new(
        crate::model::LatticeKind::Square,
        &[330, 4],
        crate::model::Boundary::Periodic,
    )?;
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
        let course = [Course::single(0..1, setup.seed, sweep, stage)];
        right &= fast.run(&course)?.sums(0, 0) == plain.run(&course)?.sums(0, 0);
        let spins = fast.spins(0)?;
        right &= spins == plain.spins(0)?;
        right &= trial % 2 == 1 || (spins[64 * word + 2 * lane] == 1) == (uniform < threshold);
    }
    Ok(right)
}
