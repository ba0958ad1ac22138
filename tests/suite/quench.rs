//! Correlations, exponents, loops and first passages.

use isinglass::engine::Tuning;
use isinglass::model::{Boundary, Disorder, Dynamics, Order, Protocol, Randomness, Schedule, Ties};
use isinglass::study::QuenchSummary;
use isinglass::{Algorithm, Backend, Hardware, Quench, QuenchSettings, Setup, Simulation, Start};

use crate::support::{BETA_C, Sandbox, gpu, model, table, torus};

fn quench(settings: QuenchSettings) -> (Quench, QuenchSummary) {
    let mut quench = Quench::new(settings, &Backend::Cpu.into()).unwrap();
    let summary = quench.finish().unwrap();
    (quench, summary)
}

/// Σ s(x) s(x + r) along every axis of at least 2r sites, and the number of its terms.
fn direct_sum(spins: &[i8], sides: &[usize], boundary: Boundary, r: usize) -> (i64, i64) {
    let (mut sum, mut pairs, mut stride) = (0, 0, 1);
    for &side in sides {
        for site in (0..spins.len()).filter(|_| 2 * r <= side) {
            let x = site / stride % side;
            if x + r < side || boundary == Boundary::Periodic {
                sum += i64::from(spins[site] * spins[site - x * stride + (x + r) % side * stride]);
                pairs += 1;
            }
        }
        stride *= side;
    }
    (sum, pairs)
}

#[test]
fn the_correlation_equals_a_direct_sum_on_every_backend() {
    let slabs = Hardware {
        tuning: Tuning { slab_bytes: Some(400), ..Tuning::default() },
        ..Backend::Gpu.into()
    };
    let mut backends = vec![Backend::Reference.into(), Backend::Cpu.into()];
    backends.extend(gpu().into_iter().flat_map(|_| [Backend::Gpu.into(), slabs.clone()]));
    let cases: [(&[usize], _, _, _); 5] = [
        (&[330, 44], Boundary::Periodic, 1.0, 1),
        (&[129, 35], Boundary::Open, -1.0, 3),
        (&[70, 6, 20], Boundary::Periodic, -1.0, 2),
        (&[5, 9, 17], Boundary::Open, 1.0, 19),
        (&[1030], Boundary::Periodic, 1.0, 2),
    ];
    for (sides, boundary, coupling, chains) in cases {
        let setup = Setup::new(model(sides, boundary, coupling, 0.0), Algorithm::Glauber, 0.7, 2);
        let settings = QuenchSettings::new(Setup { chains, start: Start::Random, ..setup }, 3);
        for hardware in &backends {
            let mut quench = Quench::new(settings.clone(), hardware).unwrap();
            quench.finish().unwrap();
            let spins: Vec<_> =
                (0..chains).map(|chain| quench.simulation().spins(chain).unwrap()).collect();
            let (sweep, curve) = quench.correlations().last().unwrap();
            assert!(sweep == 3 && curve.len() > 8);
            for (r, found) in curve {
                let sums = spins.iter().map(|spins| direct_sum(spins, sides, boundary, r));
                let (sum, pairs) =
                    sums.fold((0, 0), |total, one| (total.0 + one.0, total.1 + one.1));
                let expected = coupling.powi(r as i32) * sum as f64 / pairs as f64;
                assert!(
                    (found - expected).abs() < 1e-14,
                    "{sides:?} on {:?}: C({r}) is {found}, not {expected}",
                    hardware.backend
                );
            }
        }
    }
}

#[test]
fn domains_grow_as_the_square_root_of_time_with_a_calibrated_error() {
    let fits: Vec<_> = (0..12)
        .map(|seed| {
            let setup = Setup {
                chains: 1,
                start: Start::Random,
                ..torus(1024, Algorithm::Glauber, f64::INFINITY, seed)
            };
            quench(QuenchSettings::new(setup, 500)).1.growth_exponent
        })
        .collect();
    assert_eq!(fits[0].window, Some([10, 500]));
    let mean = fits.iter().map(|fit| fit.value.mean.unwrap()).sum::<f64>() / 12.0;
    let chi_squared: f64 = fits
        .iter()
        .map(|fit| {
            ((fit.value.mean.unwrap() - mean) / fit.value.statistical_error.unwrap()).powi(2)
        })
        .sum();
    assert!((mean - 0.5).abs() < 0.03, "{mean}");
    assert!((3.0..40.0).contains(&chi_squared), "{chi_squared}");
}

#[test]
fn walls_that_fly_give_only_an_effective_exponent() {
    let dynamics = Dynamics::Metropolis { order: Order::Checkerboard, ties: Ties::Accept };
    let setup =
        Setup { dynamics, start: Start::Random, ..torus(1024, Algorithm::Metropolis, 0.7, 1) };
    let summary = quench(QuenchSettings::new(setup, 100)).1;
    let growth = summary.growth_exponent.value;
    assert!(growth.effective.unwrap() > 0.55, "{growth:?}");
    assert_eq!((growth.mean, growth.error), (growth.effective, None));
    assert!(summary.notes[0].with_options().contains("--ties accept"));
}

#[test]
fn the_fit_stops_before_saturation_and_is_not_made_in_the_disordered_phase() {
    let setup = |beta| Setup { start: Start::Random, ..torus(256, Algorithm::Glauber, beta, 1) };
    let (cold, summary) = quench(QuenchSettings::new(setup(1.0), 5000));
    let [_, last] = summary.growth_exponent.window.unwrap();
    assert!(
        last < 1000
            && cold
                .series()
                .iter()
                .any(|row| row.sweep == last && row.domain_size.mean <= Some(16.0))
    );
    // Just below T_c, the domains are still smaller than the correlation length.
    for beta in [0.4, 0.45] {
        assert_eq!(
            quench(QuenchSettings::new(setup(beta), 500)).1.growth_exponent.value.mean,
            None
        );
    }
}

#[test]
fn order_decays_at_the_critical_point_with_the_published_exponent() {
    let setup = Setup { chains: 8, start: Start::Up, ..torus(1024, Algorithm::Glauber, BETA_C, 1) };
    let (relaxation, summary) = quench(QuenchSettings::new(setup, 400));
    assert!(relaxation.series().iter().all(|row| row.domain_size.mean.is_none()));
    let z = summary.z.unwrap().value;
    assert!((z.mean.unwrap() - 2.1665).abs() < 0.1 && z.statistical_error.unwrap() < 0.04, "{z:?}");
    assert!((z.mean.unwrap() - 2.1665).abs() < 3.0 * z.error.unwrap(), "{z:?}");
}

#[test]
fn free_spins_follow_both_schedules_exactly() {
    let schedule = |points: &[(u64, f64)]| Schedule::new(points.to_vec()).unwrap();
    let (temperature, field) =
        (schedule(&[(0, 3.0), (20, 1.0)]), schedule(&[(0, -1.0), (20, 1.5)]));
    let protocol = Protocol {
        beta: 0.0,
        schedule: Some(temperature.clone()),
        field_schedule: Some(field.clone()),
    };
    let setup = Setup {
        protocol,
        ..Setup::new(model(&[1024, 1024], Boundary::Periodic, 0.0, 0.0), Algorithm::Glauber, 0.0, 1)
    };
    let (quench, _) =
        quench(QuenchSettings { measure_every: Some(5), ..QuenchSettings::new(setup, 22) });
    assert_eq!(
        quench.series().iter().map(|row| row.sweep).collect::<Vec<_>>(),
        [0, 5, 10, 15, 20, 22]
    );
    for row in &quench.series()[1..] {
        // One standard error is at most 0.0005, and 1% of β up to 0.004.
        let exact = (field.at(row.sweep) / temperature.at(row.sweep)).tanh();
        assert!((row.magnetization.mean.unwrap() - exact).abs() < 0.002, "{row:?}");
    }
}

#[test]
fn a_cold_ferromagnet_has_a_square_loop() {
    // At T = 0 the lattice turns over at |h| = 4J, so the loop is 8 wide and 2 high.
    let field =
        Schedule::new(vec![(0, 5.0), (1000, -5.0), (2000, 5.0)]).unwrap().repeated(3).unwrap();
    let protocol = Protocol { field_schedule: Some(field), ..Protocol::constant(f64::INFINITY) };
    let setup = Setup { protocol, start: Start::Up, ..torus(16, Algorithm::Glauber, 0.0, 1) };
    let open = Setup {
        start: Start::Down,
        protocol: Protocol {
            field_schedule: Some(Schedule::new(vec![(0, 0.0), (9, 5.0), (18, 0.0)]).unwrap()),
            ..setup.protocol.clone()
        },
        ..setup.clone()
    };
    assert_eq!(quench(QuenchSettings::new(open, 18)).1.loop_area.unwrap().mean, None);
    let area = quench(QuenchSettings::new(setup, 6000)).1.loop_area.unwrap();
    assert!((area.mean.unwrap() - 16.0).abs() < 0.05, "{area:?}");
}

#[test]
fn first_passages_are_those_of_the_full_series_and_the_missing_ones_are_counted() {
    let setup = Setup::new(
        model(&[32, 32], Boundary::Periodic, 1.0, -0.15),
        Algorithm::Glauber,
        1.0 / 1.7,
        1,
    );
    let setup = Setup { chains: 20, start: Start::Up, ..setup };
    let passage = |sweeps| {
        quench(QuenchSettings {
            stop_at_magnetization: Some(0.0),
            ..QuenchSettings::new(setup.clone(), sweeps)
        })
        .1
    };
    let whole = passage(1_000_000);
    let series = Simulation::new(&setup, &Backend::Cpu.into())
        .unwrap()
        .advance(whole.effort.sweeps, 1)
        .unwrap();
    let times: Vec<_> = series
        .iter()
        .map(|chain| chain.iter().position(|now| now.magnetization <= 0.0).map(|i| i as u64 + 1))
        .collect();
    let found = whole.first_passage.unwrap();
    assert!(found.times == times && found.never == 0 && found.time.error.is_some());
    assert!(whole.effort.sweeps < 2 * times.iter().flatten().max().unwrap());
    let cut = passage(found.median.unwrap()).first_passage.unwrap();
    assert_eq!((cut.never, cut.time.mean, cut.median), (10, None, found.median));
}

/// Free spins under Glauber's rule in random order keep their value unless they are chosen, so
/// C(t, t_w) is (1 − 1/N)^(N (t − t_w)) times the share of sites that are there.
#[test]
fn the_two_time_correlation_of_free_spins_decays_as_it_must_across_a_resume() {
    let sandbox = Sandbox::new();
    let line = "quench --size 64 --beta 0 --order random --disorder site-dilution:0.25 --samples 64 \
                --waiting-times 7,0 --seed 1";
    sandbox.json(&format!("{line} --sweeps 12 --out whole"));
    sandbox.json(&format!("{line} --sweeps 9 --out parts"));
    sandbox.json(&format!("{line} --sweeps 12 --out parts --resume"));
    assert!(sandbox.read("whole/ageing.csv") == sandbox.read("parts/ageing.csv"));
    let rows = table(sandbox.path("whole/ageing.csv"));
    let times = |waited| {
        Vec::from_iter(
            rows.iter()
                .filter(|row| row.get("waiting_time") == waited)
                .map(|row| row.get("sweep") as u64),
        )
    };
    assert_eq!(
        (times(0.0), times(7.0)),
        (vec![0, 1, 2, 3, 4, 5, 6, 8, 10], vec![7, 8, 9, 10, 11, 12])
    );
    for row in &rows {
        let exact = 0.75
            * (1.0 - 1.0 / 4096.0f64).powf(4096.0 * (row.get("sweep") - row.get("waiting_time")));
        let error = row.get("correlation_error");
        assert!(error < 0.003 && (row.get("correlation") - exact).abs() < 4.0 * error, "{exact}");
    }
    sandbox.refuses(&format!("{line} --sweeps 7"), "--waiting-times");
}

#[test]
fn the_two_time_correlation_equals_a_direct_sum() {
    let setup = Setup { chains: 1, start: Start::Random, ..torus(70, Algorithm::Glauber, 0.7, 2) };
    let mut plain = Simulation::new(&setup, &Backend::Reference.into()).unwrap();
    let [then, now] =
        [5, 15].map(|sweeps| plain.advance(sweeps, sweeps).and_then(|_| plain.spins(0)).unwrap());
    let direct = then.iter().zip(now).map(|(a, b)| f64::from(a * b)).sum::<f64>() / 4900.0;
    for backend in [Backend::Cpu].into_iter().chain(gpu().map(|_| Backend::Gpu)) {
        let settings =
            QuenchSettings { waiting_times: vec![5], ..QuenchSettings::new(setup.clone(), 20) };
        let mut quench = Quench::new(settings, &backend.into()).unwrap();
        quench.finish().unwrap();
        let &(sweep, found) = quench.ageing()[0].correlations.last().unwrap();
        assert_eq!((sweep, found.mean), (20, Some(direct)));
    }
}

#[test]
fn persistence_and_ageing_count_what_a_sweep_by_sweep_comparison_does_on_every_backend() {
    let diluted = Disorder::new(&[(Randomness::SiteDilution, 0.2), (Randomness::PmJ, 0.1)], 1);
    let models = [
        model(&[70, 12], Boundary::Periodic, -1.0, 0.0),
        model(&[7, 5, 6], Boundary::Open, 1.0, 0.0),
        model(&[9, 35], Boundary::Periodic, 1.0, 0.0).with_disorder(diluted.unwrap()).unwrap(),
    ];
    let slabs = Hardware {
        tuning: Tuning { slab_bytes: Some(100), ..Tuning::default() },
        ..Backend::Gpu.into()
    };
    let mut backends = vec![Backend::Reference.into(), Backend::Cpu.into()];
    backends.extend(gpu().into_iter().flat_map(|_| [Backend::Gpu.into(), slabs.clone()]));
    for model in models {
        let setup = Setup {
            chains: 3,
            start: Start::Random,
            ..Setup::new(model, Algorithm::Glauber, 0.8, 1)
        };
        let mut plain = Simulation::new(&setup, &Backend::Cpu.into()).unwrap();
        let history = Vec::from_iter((0..=13).map(|_| {
            let spins = Vec::from_iter((0..3).flat_map(|chain| plain.spins(chain).unwrap()));
            plain.advance(1, 1).map(|_| spins).unwrap()
        }));
        let present = Vec::from_iter((0..history[0].len()).filter(|&site| history[0][site] != 0));
        let still =
            present.iter().filter(|&&site| history.iter().all(|now| now[site] == history[0][site]));
        let persistence = still.count() as f64 / present.len() as f64;
        let products = present.iter().map(|&site| f64::from(history[3][site] * history[13][site]));
        let correlation = products.sum::<f64>() / history[0].len() as f64;
        for hardware in &backends {
            let usual = QuenchSettings::new(setup.clone(), 13);
            let settings = QuenchSettings { persistence: true, waiting_times: vec![3], ..usual };
            let mut quench = Quench::new(settings, hardware).unwrap();
            let last = quench.finish().unwrap().last;
            assert!(
                (last.persistence.mean.unwrap() - persistence).abs() < 1e-12,
                "{}",
                setup.model
            );
            let (time, found) = *quench.ageing()[0].correlations.last().unwrap();
            assert!(time == 13 && (found.mean.unwrap() - correlation).abs() < 1e-12);
            assert_eq!(
                quench.simulation().spins(2).unwrap(),
                history[13][2 * setup.model.sites()..]
            );
        }
    }
}

/// At β = 0 every attempt of the heat bath flips with the chance 1/2, however often a site is picked.
#[test]
fn a_spin_that_flips_back_within_a_sweep_has_not_persisted() {
    let sandbox = Sandbox::new();
    let line =
        "quench --size 128 --beta 0 --order random --sweeps 2 --chains 16 --persistence --seed 1";
    let found = &sandbox.json(line)["final"]["persistence"];
    let [mean, error] = ["mean", "error"].map(|key| found[key].as_f64().unwrap());
    assert!((mean - (1.0 - 0.5 / 16384.0f64).powi(32768)).abs() < 4.0 * error && error < 0.002);

    let line = "quench --size 18x40 -T 2 --algorithm kawasaki --chains 2 --persistence --seed 1";
    let of =
        |backend| sandbox.json(&format!("{line} --sweeps 5 --backend {backend}"))["final"].clone();
    let wanted = of("reference");
    assert!((0.05..0.6).contains(&wanted["persistence"]["mean"].as_f64().unwrap()));
    ["cpu"]
        .into_iter()
        .chain(gpu().map(|_| "gpu"))
        .for_each(|backend| assert_eq!(of(backend), wanted));
    let last = if gpu().is_some() { "gpu" } else { "cpu" };
    sandbox.json(&format!("{line} --sweeps 2 --backend {last} --out parts"));
    assert_eq!(sandbox.json(&format!("resume parts --sweeps 5 --backend {last}"))["final"], wanted);
}

/// Derrida, Hakim and Pasquier's exact θ = 3/8.
#[test]
fn persistence_on_a_cold_chain_falls_with_the_exact_exponent() {
    let setup = Setup::new(
        model(&[1 << 20], Boundary::Periodic, 1.0, 0.0),
        Algorithm::Glauber,
        f64::INFINITY,
        1,
    );
    let usual = QuenchSettings::new(Setup { start: Start::Random, chains: 8, ..setup }, 1000);
    let theta =
        quench(QuenchSettings { persistence: true, ..usual }).1.persistence_exponent.unwrap().value;
    assert!((theta.mean.unwrap() - 0.375).abs() < 3.0 * theta.error.unwrap(), "{theta:?}");
    assert!(
        theta.error.unwrap() < 0.01 && (theta.effective.unwrap() - 0.375).abs() < 0.01,
        "{theta:?}"
    );
}
