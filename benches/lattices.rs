//! The speed of the lanes, as a share of the clean square lattice's: `cargo bench --bench lattices`.
//! One chain on one thread near the transition, and the median of five rounds, in which the cases
//! take turns. With `-- gpu` it runs on the GPU, with sides 8 times as long in two dimensions and 3 times in more.

use std::time::Instant;

use isinglass::model::{Boundary, Disorder, LatticeKind, Randomness};
use isinglass::{Algorithm, Backend, Lattice, Model, Setup, Simulation, Start};
use rayon::prelude::*;

/// The lattice, its side and boundary, the couplings J and J2, and the dynamics.
type Case = (LatticeKind, usize, Boundary, &'static [f64], f64, Algorithm);

const CASES: &[Case] = {
    use {Algorithm::*, Boundary::*, LatticeKind::*};
    &[
        (Square, 1024, Periodic, &[1.0], 0.0, Metropolis),
        (Square, 1024, Periodic, &[1.0], 0.0, Kawasaki),
        (Cubic, 128, Periodic, &[1.0], 0.0, Kawasaki),
        (Square, 1023, Periodic, &[1.0], 0.0, Metropolis),
        (Square, 1024, Antiperiodic, &[1.0], 0.0, Metropolis),
        (Square, 1024, UpDown, &[1.0], 0.0, Metropolis),
        (Square, 1024, Periodic, &[1.0, 0.4], 0.0, Metropolis),
        (Square, 1024, Periodic, &[1.0], -0.7, Metropolis),
        (Triangular, 1023, Periodic, &[1.0], 0.0, Metropolis),
        (Triangular, 1024, Periodic, &[1.0], 0.0, Metropolis),
        (Honeycomb, 1024, Periodic, &[1.0], 0.0, Metropolis),
        (Kagome, 512, Periodic, &[1.0], 0.0, Metropolis),
        (Bcc, 64, Periodic, &[1.0], 0.0, Metropolis),
        (Fcc, 64, Periodic, &[1.0], 0.0, Metropolis),
        (Hypercubic, 32, Periodic, &[1.0], 0.0, Metropolis),
    ]
};

const DISORDERED: &[(LatticeKind, usize, Randomness, f64)] = &[
    (LatticeKind::Square, 1024, Randomness::PmJ, 0.5),
    (LatticeKind::Square, 1024, Randomness::SiteDilution, 0.1),
    (LatticeKind::Cubic, 128, Randomness::PmJ, 0.5),
    (LatticeKind::Cubic, 128, Randomness::PmField, 1.0),
];

/// About the transition to stripes at J2 = −0.7.
const STRIPE_BETA: f64 = 0.78;

fn updates_per_ns(simulation: &mut Simulation, measure_every: u64) -> f64 {
    let sites = simulation.setup().model.sites() as u64;
    let updates = if simulation.placement().backend == Backend::Gpu { 1 << 35 } else { 1 << 28 };
    let (sweeps, started) = (updates / sites, Instant::now());
    simulation.advance(sweeps, measure_every).unwrap();
    (sweeps * sites) as f64 / started.elapsed().as_nanos() as f64
}

fn main() {
    let backend =
        if std::env::args().any(|word| word == "gpu") { Backend::Gpu } else { Backend::Cpu };
    if backend == Backend::Cpu {
        rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    }
    let lattice = |kind: LatticeKind, side: usize, boundary| {
        let times = if backend == Backend::Gpu { [8, 3, 3][kind.dimension() - 2] } else { 1 };
        // An odd side stays odd.
        Lattice::new(kind, &[side.next_multiple_of(2) * times - side % 2], boundary).unwrap()
    };
    let start = |model, algorithm: Algorithm, beta| {
        let setup =
            Setup { chains: 1, start: Start::Random, ..Setup::new(model, algorithm, beta, 1) };
        (Simulation::new(&setup, &backend.into()).unwrap(), [[0.0; 5]; 2])
    };
    let clean = |&(kind, side, boundary, nearest, j2, algorithm): &Case| {
        let model = Model::new(lattice(kind, side, boundary));
        let model = model.with_couplings(nearest, j2).unwrap();
        let beta = model.critical_beta().unwrap_or(STRIPE_BETA);
        start(model, algorithm, beta)
    };
    let disordered = |&(kind, side, randomness, value): &(_, _, _, _)| {
        let clean = Model::new(lattice(kind, side, Boundary::Periodic));
        let (beta, disorder) =
            (clean.critical_beta().unwrap(), Disorder::new(&[(randomness, value)], 1));
        start(clean.with_disorder(disorder.unwrap()).unwrap(), Algorithm::Metropolis, beta)
    };
    let mut cases: Vec<_> =
        CASES.par_iter().map(clean).chain(DISORDERED.par_iter().map(disordered)).collect();
    for round in 0..5 {
        for (simulation, rates) in &mut cases {
            rates[0][round] = updates_per_ns(simulation, u64::MAX);
            rates[1][round] = updates_per_ns(simulation, 1);
        }
    }
    let median = |mut rates: [f64; 5]| *rates.select_nth_unstable_by(2, f64::total_cmp).1;
    for (simulation, rates) in &cases {
        let ([plain, measured], clean) = (rates.map(median), median(cases[0].1[0]));
        let Setup { model, dynamics, .. } = simulation.setup();
        println!(
            "| {model} | {dynamics} | {plain:.2} ({measured:.2}) | {:.0}% |",
            100.0 * plain / clean
        );
    }
}
