//! Measures the speed of this machine's backends.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::kernels::{Kernel, kernels};
use crate::engine::{Backend, Ceilings, Hardware, Setup, Simulation};
use crate::error::{Error, Result};
use crate::model::{Algorithm, Boundary, Lattice, LatticeKind, Model, Start};

/// What to measure.
#[derive(Clone, Debug)]
pub struct BenchSettings {
    /// `Auto` measures the CPU and the GPU.
    pub hardware: Hardware,
    /// The lattices. If empty, a range that suits each backend.
    pub lattices: Vec<Lattice>,
    /// The rules.
    pub algorithms: Vec<Algorithm>,
    /// Only the variant of this name. If `None`, each kernel's default at every size, and the
    /// others at one.
    pub variant: Option<String>,
    /// The chains that run together.
    pub chains: usize,
    /// The time for each figure.
    pub duration: Duration,
}

/// The speed of one kernel on one lattice, at β_c.
#[derive(Clone, Debug, Serialize)]
pub struct BenchRow {
    /// The kernel.
    #[serde(flatten)]
    pub kernel: Kernel,
    /// The lattice.
    #[serde(flatten)]
    pub lattice: Lattice,
    /// The rule.
    pub algorithm: Algorithm,
    /// The chains that ran together.
    pub chains: usize,
    /// The CPU threads.
    pub threads: usize,
    /// Without measurements.
    pub updates_per_ns: f64,
    /// With energy and magnetisation measured at every sweep.
    pub measured_updates_per_ns: f64,
    /// Those of this kernel.
    #[serde(flatten)]
    pub ceilings: Ceilings,
    /// `updates_per_ns` over the lower ceiling.
    pub share_of_ceiling: f64,
}

/// Measures each kernel, and hands over each row as soon as it is known.
pub fn bench(settings: &BenchSettings, mut report: impl FnMut(&BenchRow)) -> Result<Vec<BenchRow>> {
    let mut rows = Vec::new();
    for kernel in kernels(&settings.hardware, settings.variant.as_deref())? {
        let ceilings = Ceilings::measure(&kernel.hardware, settings.duration)?;
        let chosen = !settings.lattices.is_empty();
        let lattices =
            if chosen { settings.lattices.clone() } else { usual_lattices(&kernel, settings)? };
        for (lattice, &algorithm) in
            lattices.iter().flat_map(|l| settings.algorithms.iter().map(move |a| (l, a)))
        {
            let beta = lattice.kind().critical_beta().unwrap_or(1.0);
            let setup = Setup::new(Model::new(lattice.clone()), algorithm, beta, 1);
            let setup = Setup { chains: settings.chains, start: Start::Random, ..setup };
            let mut simulation = match Simulation::new(&setup, &kernel.hardware) {
                // The usual range may go beyond this machine's memory, and not all jobs suit a GPU.
                Err(Error::Invalid(_))
                    if !rows.is_empty() && (!chosen || kernel.backend == Backend::Gpu) =>
                {
                    continue;
                }
                simulation => simulation?,
            };
            let [updates_per_ns, measured_updates_per_ns] =
                rates(&mut simulation, [u64::MAX, 1], settings.duration)?;
            let (kernel, lattice, threads) =
                (kernel.clone(), lattice.clone(), simulation.placement().threads);
            let chains = settings.chains;
            rows.push(BenchRow {
                kernel,
                lattice,
                algorithm,
                chains,
                threads,
                updates_per_ns,
                measured_updates_per_ns,
                ceilings,
                share_of_ceiling: updates_per_ns / ceilings.lower(),
            });
            report(&rows[rows.len() - 1]);
        }
    }
    Ok(rows)
}

fn usual_lattices(kernel: &Kernel, settings: &BenchSettings) -> Result<Vec<Lattice>> {
    // The last square is the one at which variants are compared.
    let (squares, cube): (&[usize], _) = match kernel.backend {
        Backend::Reference => (&[64], 16),
        Backend::Gpu if kernel.software => (&[1024, 8192], 256),
        Backend::Gpu => (&[256, 1024, 4096, 16_384, 65_536], 1024),
        Backend::Cpu | Backend::Auto => (&[64, 1000, 1024, 16_384], 512),
    };
    if !kernel.default && settings.variant.is_none() {
        return Ok(vec![Lattice::square(squares[squares.len() - 1])?]);
    }
    let cube = Lattice::new(LatticeKind::Cubic, &[cube], Boundary::Periodic);
    squares.iter().map(|&side| Lattice::square(side)).chain([cube]).collect()
}

/// The speed of a fresh simulation.
pub(super) fn updates_per_ns(
    setup: &Setup,
    hardware: &Hardware,
    measure_every: u64,
    duration: Duration,
) -> Result<f64> {
    Ok(rates(&mut Simulation::new(setup, hardware)?, [measure_every], duration)?[0])
}

/// For each interval between measurements, the median rate of five batches after a warm-up.
/// The intervals take turns, so that a drift of the machine's speed affects all alike.
fn rates<const N: usize>(
    simulation: &mut Simulation,
    intervals: [u64; N],
    duration: Duration,
) -> Result<[f64; N]> {
    const BATCHES: usize = 5;
    let sites = simulation.setup().model.sites() as f64 * simulation.setup().chains as f64;
    let mut time = |sweeps: u64, interval| {
        let started = Instant::now();
        simulation.advance(sweeps, interval).map(|_| started.elapsed().as_secs_f64())
    };
    // Two sweeps compile both pipelines of a GPU.
    time(2, intervals[0])?;
    let (mut sweeps, target) = (2, duration.as_secs_f64() / BATCHES as f64);
    let sweeps = loop {
        let seconds = time(sweeps, intervals[0])?;
        if seconds >= target / 4.0 {
            // The last sweep of a batch is always measured, so a batch needs a few others.
            break ((sweeps as f64 * target / seconds) as u64).max(if N > 1 { 4 } else { 1 });
        }
        sweeps *= 4;
    };
    let mut seconds = [[0.0; BATCHES]; N];
    for batch in 0..BATCHES {
        for (seconds, interval) in seconds.iter_mut().zip(intervals) {
            seconds[batch] = time(sweeps, interval)?;
        }
    }
    Ok(seconds.map(|mut seconds| {
        seconds.sort_by(f64::total_cmp);
        sweeps as f64 * sites / seconds[BATCHES / 2] / 1e9
    }))
}
