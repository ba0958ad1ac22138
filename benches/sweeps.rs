//! The speed of a sweep, for comparing two versions of the code: `cargo bench`.

use criterion::{Criterion, Throughput};
use isinglass::{Algorithm, Backend, Lattice, Model, Setup, Simulation, Start};

fn main() -> isinglass::Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    for side in [64, 1024] {
        let model = Model::new(Lattice::square(side)?);
        let mut group = criterion.benchmark_group(format!("{side}x{side}"));
        group.throughput(Throughput::Elements(100 * model.sites() as u64));
        for algorithm in [Algorithm::Metropolis, Algorithm::Glauber] {
            let setup = Setup::new(model.clone(), algorithm, model.critical_beta()?, 1);
            let setup = Setup { chains: 1, start: Start::Random, ..setup };
            let mut simulation = Simulation::new(&setup, &Backend::Cpu.into())?;
            group.bench_function(algorithm.to_string(), |bencher| {
                bencher.iter(|| simulation.advance(100, 1))
            });
        }
    }
    criterion.final_summary();
    Ok(())
}
