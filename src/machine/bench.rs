//! Measures the speed of this machine's backends.

use std::time::Duration;

use serde::Serialize;

use super::kernels::{Kernel, kernels};
use crate::engine::{Backend, Ceilings, Hardware, Setup, Simulation, rates};
use crate::error::{Error, Result};
use crate::model::{Algorithm, Boundary, Lattice, LatticeKind, Model, Start};

/// What to measure.
#[derive(Clone, Debug)]
pub(crate) struct BenchSettings {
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
pub(crate) struct BenchRow {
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
pub(crate) fn bench(
    settings: &BenchSettings,
    mut report: impl FnMut(&BenchRow),
) -> Result<Vec<BenchRow>> {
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
