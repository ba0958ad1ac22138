//! The fast backends against the oracle, bit for bit.

use isinglass::engine::{ShaderVariant, Tuning, VectorLevel};
use isinglass::model::{Boundary, Dynamics, Measurement, Order, Protocol, Schedule, Ties};
use isinglass::{Algorithm, Backend, Hardware, Setup, Simulation, Start};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{Sandbox, gpu, model, seeded, torus};

/// The series and the final spins, over two calls that end off the measuring grid.
pub fn trajectory(
    setup: &Setup,
    hardware: &Hardware,
    every: u64,
) -> (Vec<Vec<Measurement>>, Vec<Vec<i8>>) {
    let mut simulation = Simulation::new(setup, hardware).unwrap();
    let mut series = vec![simulation.measure().unwrap()];
    series.extend(simulation.advance(3, every).unwrap());
    series.extend(simulation.advance(4, every).unwrap());
    (series, (0..setup.chains).map(|chain| simulation.spins(chain).unwrap()).collect())
}

fn sides() -> impl Strategy<Value = (Vec<usize>, Boundary)> {
    let any = prop_oneof![
        (1..3000usize).prop_map(|length| vec![length]),
        (1..600usize, 1..40usize).prop_map(|(x, y)| vec![x, y]),
        (1..140usize, 1..9usize, 1..9usize).prop_map(|(x, y, z)| vec![x, y, z]),
        select(vec![
            vec![2, 2],
            vec![6, 10],
            vec![66, 34],
            vec![130, 62],
            vec![64, 64],
            vec![256, 6],
            vec![2, 2, 2]
        ]),
    ];
    (any, select(vec![Boundary::Periodic, Boundary::Open])).prop_map(|(sides, boundary)| {
        let even = |side: usize| {
            if boundary == Boundary::Periodic { side.next_multiple_of(2) } else { side }
        };
        (sides.into_iter().map(even).collect(), boundary)
    })
}

prop_compose! {
    fn setups()(
        (sides, boundary) in sides(),
        coupling in prop_oneof![Just(1.0), Just(-1.0), -2.0..2.0],
        field in prop_oneof![Just(0.0), Just(2.0), Just(1e-6), -3.0..3.0],
        beta in prop_oneof![1 => Just(0.0), 1 => Just(f64::INFINITY), 6 => 0.0..1.2],
        algorithm in select(vec![Algorithm::Glauber, Algorithm::Metropolis]),
        ties in select(vec![Ties::Half, Ties::Accept]),
        chains in 1..6usize,
        seed: u64,
    ) -> Setup {
        let order = Order::Checkerboard;
        let dynamics = match algorithm {
            Algorithm::Metropolis => Dynamics::Metropolis { order, ties },
            _ => algorithm.into(),
        };
        Setup { chains, ..Setup::new(model(&sides, boundary, coupling, field), dynamics, beta, seed) }
    }
}

prop_compose! {
    /// Swendsen–Wang needs no checkerboard, so periodic sides may be odd.
    fn cluster_setups()(setup in setups(), odd in 0..8usize) -> Setup {
        let lattice = setup.model.lattice().unwrap();
        let sides: Vec<_> = lattice.sides().iter().enumerate().map(|(axis, side)| side + (odd >> axis & 1)).collect();
        let boundary = if lattice.is_periodic() { Boundary::Periodic } else { Boundary::Open };
        let model = model(&sides, boundary, setup.model.coupling, setup.model.field / 8.0);
        Setup { model, dynamics: Algorithm::SwendsenWang.into(), ..setup }
    }
}

fn any_setups() -> impl Strategy<Value = Setup> {
    prop_oneof![2 => setups(), 1 => cluster_setups()]
}

#[test]
fn large_clusters_on_the_gpu_equal_those_on_the_cpu() {
    let Some(_) = gpu() else { return };
    for (sides, beta) in
        [(&[1024, 1024][..], 0.45), (&[2, 100_000], f64::INFINITY), (&[64, 64, 64], 0.23)]
    {
        let setup = Setup::new(
            model(sides, Boundary::Periodic, 1.0, 0.0),
            Algorithm::SwendsenWang,
            beta,
            1,
        );
        assert!(
            trajectory(&setup, &Backend::Gpu.into(), 1)
                == trajectory(&setup, &Backend::Cpu.into(), 1),
            "{sides:?}"
        );
    }
}

/// A lattice this large spreads each measurement over several copies of its record.
#[test]
fn the_gpu_sums_the_records_of_a_large_lattice_over_its_slabs() {
    let Some(_) = gpu() else { return };
    let model = model(&[2048, 1030], Boundary::Periodic, 1.0, 0.0);
    let setup = Setup { chains: 2, ..Setup::new(model, Algorithm::Metropolis, 0.44, 1) };
    let expected = trajectory(&setup, &Backend::Cpu.into(), 2);
    for slab_bytes in [None, Some(50_000)] {
        assert!(
            trajectory(&setup, &gpu_with(Tuning { slab_bytes, ..Tuning::default() }), 2)
                == expected
        );
    }
}

/// Small lattices stay on the device, so the host's copy of each chain goes out of date.
#[test]
fn small_lattices_can_be_read_and_exchanged_between_long_batches() {
    let Some(_) = gpu() else { return };
    for (chains, sweeps) in [(4100, 2), (2, 33_000)] {
        let history = |backend: Backend| {
            let setup = Setup { chains, ..torus(4, Algorithm::Glauber, 0.3, 5) };
            let mut simulation = Simulation::new(&setup, &backend.into()).unwrap();
            let mut series = simulation.advance(sweeps, 1).unwrap();
            simulation.exchange(0, chains - 1).unwrap();
            series.extend(simulation.advance(3, 2).unwrap());
            (
                series,
                Vec::from_iter(
                    (0..chains).rev().step_by(7).map(|chain| simulation.spins(chain).unwrap()),
                ),
            )
        };
        assert!(history(Backend::Gpu) == history(Backend::Cpu), "{chains}");
    }
}

fn cpu(level: VectorLevel) -> Hardware {
    Hardware {
        tuning: Tuning { vector_level: Some(level), ..Tuning::default() },
        ..Backend::Cpu.into()
    }
}

fn gpu_with(tuning: Tuning) -> Hardware {
    Hardware { tuning, ..Backend::Gpu.into() }
}

/// Each chain of a ladder must equal the same chain of a simulation at its β alone.
#[test]
fn chains_at_temperatures_of_their_own_run_as_they_would_alone_and_can_be_exchanged() {
    use Algorithm::{Kawasaki, Metropolis, SwendsenWang};
    const BETAS: [f64; 5] = [0.1, 0.45, 0.45, f64::INFINITY, 0.0];
    let mut places = vec![Backend::Reference.into(), Backend::Cpu.into()];
    // The kernel for small lattices; then slabs, two chains a buffer, and all in one.
    let slabs = [None, Some(64), Some(200), Some(1 << 20)];
    let on_gpu = slabs.map(|slab_bytes| gpu_with(Tuning { slab_bytes, ..Tuning::default() }));
    places.extend(gpu().map(|_| on_gpu).into_iter().flatten());
    for algorithm in [Metropolis, SwendsenWang, Kawasaki] {
        let at = |beta| {
            let model = model(&[70, 6], Boundary::Periodic, 1.0, 0.1);
            Setup { chains: BETAS.len(), ..Setup::new(model, algorithm, beta, 3) }
        };
        let alone = |chain: usize| {
            let mut all = Simulation::new(&at(BETAS[chain]), &Backend::Cpu.into()).unwrap();
            (all.advance(7, 2).unwrap().remove(chain), all.spins(chain).unwrap())
        };
        let (series, mut spins): (Vec<_>, Vec<_>) = (0..BETAS.len()).map(alone).unzip();
        spins.swap(1, 4);
        // Lanes have no slabs.
        for hardware in places.iter().take(if algorithm == Kawasaki { 3 } else { usize::MAX }) {
            let mut ladder = Simulation::new(&at(1.0), hardware).unwrap();
            ladder.set_betas(&BETAS).unwrap();
            assert!(ladder.advance(7, 2).unwrap() == series, "{algorithm} {hardware:?}");
            ladder.exchange(4, 1).unwrap();
            assert!((0..5).all(|chain| ladder.spins(chain).unwrap() == spins[chain]));
            assert!(ladder.set_betas(&[0.1]).is_err() && ladder.exchange(0, 5).is_err());
        }
    }
}

pub fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_vector_level_equals_the_reference(setup in any_setups(), threads in 1..4usize, every in 1..4u64) {
        let expected = trajectory(&setup, &Backend::Reference.into(), every);
        for level in VectorLevel::available() {
            prop_assert!(in_pool(threads, || trajectory(&setup, &cpu(level), every)) == expected, "{level}");
        }
    }
}

#[test]
fn the_gpu_equals_the_reference_in_every_variant_and_with_any_slabs() {
    let Some(adapter) = gpu() else { return };
    let variants = ShaderVariant::available(&adapter);
    let slabs = select(vec![None, Some(1), Some(500), Some(3000)]);
    proptest!(seeded(40), |(setup in any_setups(), variant: Index, slab_bytes in slabs, every in 1..3u64)| {
        let hardware = gpu_with(Tuning { shader: Some(*variant.get(&variants)), slab_bytes, ..Tuning::default() });
        prop_assert!(trajectory(&setup, &hardware, every) == trajectory(&setup, &Backend::Reference.into(), every));
    });
}

/// These have several workgroups, of which the last is not full, and an odd number of layers. One
/// chain has another shader than several, and so have rows without padding.
#[test]
fn workgroups_that_share_their_open_lanes_equal_the_cpu() {
    let Some(adapter) = gpu() else { return };
    let variants = ShaderVariant::available(&adapter);
    for (sides, chains) in [(&[512, 515][..], 1), (&[200, 9, 37], 3)] {
        let setup =
            Setup::new(model(sides, Boundary::Open, 1.0, 0.1), Algorithm::Metropolis, 0.3, 2);
        let setup = Setup { chains, ..setup };
        let expected = trajectory(&setup, &Backend::Cpu.into(), 1);
        for &variant in &variants[..3] {
            let hardware = gpu_with(Tuning { shader: Some(variant), ..Tuning::default() });
            assert!(trajectory(&setup, &hardware, 1) == expected, "{sides:?} {variant}");
        }
    }
}

/// These have several tiles, with rows and layers both shorter and longer than one.
#[test]
fn threads_within_one_lattice_change_nothing() {
    for (sides, boundary) in [
        (&[1030, 200][..], Boundary::Periodic),
        (&[131, 30, 31], Boundary::Open),
        (&[200_001], Boundary::Open),
        (&[70_002, 4], Boundary::Periodic),
        (&[20, 1200], Boundary::Periodic),
        (&[192, 200, 4], Boundary::Periodic),
        (&[34, 6, 200], Boundary::Periodic),
        (&[1024, 101], Boundary::Open),
        (&[70_000], Boundary::Periodic),
        (&[33, 1200], Boundary::Open),
        (&[70_001, 3], Boundary::Open),
        (&[40_000, 4], Boundary::Periodic),
    ] {
        for (algorithm, beta) in [(Algorithm::Metropolis, 0.4), (Algorithm::Glauber, f64::INFINITY)]
        {
            let field = if beta.is_finite() { 0.1 } else { 0.0 };
            let setup = Setup::new(model(sides, boundary, 1.0, field), algorithm, beta, 3);
            let setup = Setup { chains: 1, start: Start::Random, ..setup };
            let expected = trajectory(&setup, &Backend::Reference.into(), 1);
            for (threads, level) in
                [1, 2, 3, 7].into_iter().zip(VectorLevel::available().into_iter().cycle())
            {
                let found = in_pool(threads, || trajectory(&setup, &cpu(level), 1));
                assert!(found == expected, "{sides:?} {algorithm} {threads} {level}");
            }
        }
    }
}

/// No digit is drawn beyond a threshold's last 1, and none eagerly if that is among the first four.
#[test]
fn thresholds_with_few_digits_equal_the_reference() {
    for sides in [&[20_000][..], &[66, 34], &[20, 6, 6]] {
        for digits in 1..=9 {
            let beta = digits as f64 * std::f64::consts::LN_2 / 4.0;
            let model = model(sides, Boundary::Periodic, 1.0, 0.0);
            let setup = Setup::new(model, Algorithm::Metropolis, beta, 3);
            let expected = trajectory(&setup, &Backend::Reference.into(), 1);
            for level in VectorLevel::available() {
                assert!(
                    trajectory(&setup, &cpu(level), 1) == expected,
                    "{sides:?} {digits} {level}"
                );
            }
        }
    }
}

/// Covers the Philox known answers and thresholds that force each of the 64 digits.
#[test]
fn verify_passes_on_every_kernel() {
    let backends =
        [Backend::Reference, Backend::Cpu].into_iter().chain(gpu().map(|_| Backend::Gpu));
    for backend in backends {
        let summary = Sandbox::new().json(&format!("verify --backend {backend}"));
        let checks = summary["checks"].as_array().unwrap();
        for name in ["Philox", "64 digits", "equals the reference", "Kaufman"] {
            let has = |check: &serde_json::Value| check["name"].as_str().unwrap().contains(name);
            assert!(checks.iter().any(has), "{backend} lacks {name}");
        }
        assert!(checks.iter().all(|check| check["passed"] == true), "{checks:#?}");
    }
}

#[test]
fn schedules_are_followed_alike_with_only_what_webgpu_guarantees() {
    let schedule = |points: &[(u64, f64)]| Some(Schedule::new(points.to_vec()).unwrap());
    let protocol = Protocol {
        schedule: schedule(&[(0, 4.0), (5, 0.0)]),
        field_schedule: schedule(&[(0, 1.0), (3, 0.0), (6, -2.0)]),
        ..Protocol::constant(0.0)
    };
    let setup = Setup { protocol, ..torus(66, Algorithm::Metropolis, 0.0, 4) };
    let expected = trajectory(&setup, &Backend::Reference.into(), 1);
    assert!(trajectory(&setup, &Backend::Cpu.into(), 1) == expected);
    if gpu().is_some() {
        assert!(
            trajectory(&setup, &gpu_with(Tuning { minimal_device: true, ..Tuning::default() }), 1)
                == expected
        );
    }
}

#[test]
fn the_gpu_takes_more_chains_than_one_dispatch_or_one_readback_holds() {
    let Some(adapter) = gpu() else { return };
    let setup = Setup { chains: 65_540, ..torus(2, Algorithm::Glauber, 0.3, 5) };
    let series =
        |hardware: &Hardware| Simulation::new(&setup, hardware).unwrap().advance(2, 1).unwrap();
    let shader = ShaderVariant::available(&adapter)
        .into_iter()
        .find(|variant| variant.to_string().ends_with("-64"));
    assert!(
        series(&gpu_with(Tuning { shader, ..Tuning::default() })) == series(&Backend::Cpu.into())
    );
}

/// A change here breaks the promise that a seed gives the same trajectory in every release.
#[test]
fn a_seed_keeps_its_trajectory() {
    let mut simulation =
        Simulation::new(&torus(16, Algorithm::Metropolis, 0.44, 1), &Backend::Cpu.into()).unwrap();
    let ends = simulation.advance(100, 100).unwrap().concat();
    let totals: Vec<_> = ends
        .iter()
        .map(|end| [end.energy, end.magnetization].map(|x| (256.0 * x) as i32))
        .collect();
    assert_eq!(totals, [[-288, -2], [-400, -214], [-408, -216], [-240, 8]]);
}
