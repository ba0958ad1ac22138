//! The time of one exchange of halos between two ranks of one thread.
//!
//! `cargo bench --features mpi --bench halos --no-run`, and then `mpirun -n 2 PROGRAM [gpu]`
//!
//! On a lattice of 8 rows, each rank owns 4 and has the other 4 as its halos, which last for one sweep. So it
//! sweeps as much as one process does on the whole lattice, and the difference is the exchange.

use std::time::Instant;

use isinglass::model::{Boundary, LatticeKind};
use isinglass::{Algorithm, Backend, Hardware, Lattice, Model, Ranks, Setup, Simulation};

/// The median of five batches.
fn microseconds_a_sweep(setup: &Setup, hardware: &Hardware) -> isinglass::Result<f64> {
    let mut chain = Simulation::new(setup, hardware)?;
    let (sweeps, mut times) = ((1 << 31) / setup.model.sites().max(1 << 18) as u64, [0.0; 6]);
    for time in &mut times {
        let started = Instant::now();
        chain.advance(sweeps, u64::MAX)?;
        *time = 1e6 * started.elapsed().as_secs_f64() / sweeps as f64;
    }
    times[1..].sort_by(f64::total_cmp);
    Ok(times[3])
}

fn main() -> isinglass::Result<()> {
    let ranks = Ranks::join(Default::default(), |fault| {
        eprintln!("{fault}");
        1
    })?;
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let alone = Hardware::from(if std::env::args().any(|word| word == "gpu") {
        Backend::Gpu
    } else {
        Backend::Cpu
    });
    let shared = Hardware { ranks: Some(ranks.clone()), ..alone.clone() };
    if ranks.rank() > 0 {
        isinglass::study::serve(&shared);
    }
    for width in [1 << 11, 1 << 17, 1 << 21, 1 << 24].into_iter().filter(|_| ranks.rank() == 0) {
        let lattice = Lattice::new(LatticeKind::Square, &[width, 8], Boundary::Periodic)?;
        let setup =
            Setup { chains: 1, ..Setup::new(Model::new(lattice), Algorithm::Metropolis, 0.44, 1) };
        let exchange =
            microseconds_a_sweep(&setup, &shared)? - microseconds_a_sweep(&setup, &alone)?;
        println!("{} KiB each way: {exchange:.1} µs", width >> 11);
    }
    ranks.leave();
    Ok(())
}
