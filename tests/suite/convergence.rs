//! Error bars are calibrated, and missing where they would mislead.

use isinglass::model::{Boundary, Dynamics, Order, SpinFile, Ties};
use isinglass::study::{RunSettings, RunSummary, Verdict};
use isinglass::{Algorithm, Backend, Length, Observable, Run, Setup, Simulation, Start, diagnose};
use rayon::prelude::*;

use crate::support::{BETA_C, Sandbox, model, run, sigmas, start_run, torus};

fn assert_no_error_bars(summary: &RunSummary) {
    assert!(!summary.converged);
    assert!(summary.observables.values().all(|estimate| estimate.error.is_none()), "{summary:?}");
}

#[test]
fn two_sigma_covers_the_exact_value_about_95_percent_of_the_time() {
    let runs: Vec<_> = (0..200)
        .into_par_iter()
        .map(|seed| run(torus(16, Algorithm::Metropolis, BETA_C, seed), Length::Ess(500.0)))
        .collect();
    for observable in [Observable::Energy, Observable::SpecificHeat] {
        let distances = runs
            .iter()
            .map(|run| &run.observables[&observable])
            .map(|e| sigmas(e, e.exact.unwrap()));
        let within = |limit| distances.clone().filter(|&distance| distance < limit).count();
        // 191 ± 3 and 137 ± 7 are expected; the second also catches errors that are too wide.
        assert!(
            (182..=199).contains(&within(2.0)),
            "{observable}: {} of 200 within 2σ",
            within(2.0)
        );
        assert!(
            (117..=157).contains(&within(1.0)),
            "{observable}: {} of 200 within 1σ",
            within(1.0)
        );
    }
}

#[test]
fn a_short_run_at_the_critical_point_has_not_converged() {
    for algorithm in [Algorithm::Glauber, Algorithm::Metropolis] {
        assert_no_error_bars(&run(torus(512, algorithm, BETA_C, 1), Length::Sweeps(500)));
    }
}

#[test]
fn a_state_against_the_field_has_not_converged_however_steady_it_looks() {
    let setup = Setup::new(
        model(&[64, 64], Boundary::Periodic, 1.0, -0.05),
        Algorithm::Metropolis,
        1.0 / 1.5,
        1,
    );
    let against = run(Setup { start: Start::Up, ..setup.clone() }, Length::Sweeps(5000));
    assert!(against.observables[&Observable::Magnetization].r_hat.unwrap() < 1.01);
    assert_eq!(against.verdict, Verdict::Metastable);
    assert_no_error_bars(&against);
    assert_no_error_bars(&run(setup.clone(), Length::Sweeps(5000)));
    let along = run(Setup { start: Start::Down, ..setup }, Length::Sweeps(5000));
    assert!(along.converged && along.notes[0].with_options().contains("Identical starts"));
}

#[test]
fn metropolis_escapes_from_stripes_of_width_one_unless_ties_are_accepted() {
    let sandbox = Sandbox::new();
    image::GrayImage::from_fn(16, 16, |x, _| [255 * (x % 2) as u8].into())
        .save(sandbox.path("stripes.png"))
        .unwrap();
    let start = Start::File(SpinFile::open(&sandbox.path("stripes.png")).unwrap());
    let energy = |ties| {
        let setup = torus(16, Dynamics::Metropolis { order: Order::Checkerboard, ties }, 0.6, 1);
        let mut simulation =
            Simulation::new(&Setup { start: start.clone(), ..setup }, &Backend::Cpu.into())
                .unwrap();
        simulation.advance(200, 200).unwrap()[0][0].energy
    };
    assert_eq!(energy(Ties::Accept), 0.0);
    assert!(energy(Ties::Half) < -1.4);
}

#[test]
fn metropolis_decorrelates_at_infinite_temperature_and_the_textbook_rule_is_not_trusted() {
    let summary = run(torus(16, Algorithm::Metropolis, 0.0, 1), Length::Sweeps(5000));
    let energy = summary.observables[&Observable::Energy];
    assert!(sigmas(&energy, 0.0) < 4.0 && (energy.tau_int.unwrap() - 0.5).abs() < 0.05);
    assert_eq!(summary.parameters.temperature, None);
    let textbook = Dynamics::Metropolis { order: Order::Checkerboard, ties: Ties::Accept };
    assert_no_error_bars(&run(
        Setup { chains: 2, ..torus(16, textbook, 0.0, 1) },
        Length::Ess(400.0),
    ));
}

#[test]
fn merging_into_blocks_does_not_change_the_autocorrelation_time() {
    // The blocks end up 16 sweeps long, which is longer than τ_int.
    let settings = RunSettings {
        length: Length::Sweeps(250_000),
        burn_in: Some(0),
        ..torus(8, Algorithm::Glauber, BETA_C, 1).into()
    };
    let mut run = Run::new(settings, &Backend::Cpu.into()).unwrap();
    let blocked = run.finish().unwrap().observables[&Observable::Energy];
    let chains: Vec<Vec<f64>> =
        (0..4).map(|chain| run.series(chain).map(|row| row.1.energy).collect()).collect();
    assert_eq!(chains[0].len(), 250_000);
    let raw = diagnose(&chains).unwrap();
    assert!((blocked.mean.unwrap() - raw.mean).abs() < 1e-12);
    assert!(
        (blocked.tau_int.unwrap() / raw.tau_int.unwrap() - 1.0).abs() < 0.03,
        "{blocked:?} {raw:?}"
    );
}

#[test]
fn a_long_series_is_thinned_and_keeps_its_last_sweep() {
    let mut run = start_run(
        Setup { chains: 64, ..torus(2, Algorithm::Glauber, 0.3, 1) },
        Length::Sweeps(40_001),
    );
    run.finish().unwrap();
    let sweeps: Vec<u64> = run.series(0).map(|row| row.0).collect();
    assert_eq!(
        (sweeps.len(), &sweeps[..2], &sweeps[9999..]),
        (10_001, &[4, 8][..], &[40_000, 40_001][..])
    );
}

#[test]
fn a_frozen_run_ends_promptly_and_has_converged_only_if_its_starts_agree() {
    let cold = |start, chains, length| {
        run(Setup { start, chains, ..torus(16, Algorithm::Glauber, f64::INFINITY, 1) }, length)
    };
    let agreeing = cold(Start::Mixed, 2, Length::Sweeps(1_000_000_000));
    assert!(agreeing.effort.sweeps < 1000 && agreeing.verdict == Verdict::Frozen);
    let estimate = |observable| {
        (agreeing.observables[&observable].mean, agreeing.observables[&observable].error)
    };
    assert_eq!(estimate(Observable::Energy), (Some(-2.0), Some(0.0)));
    assert_eq!(estimate(Observable::Susceptibility), (None, None));
    // A third of all random starts end in stripes.
    let striped = cold(Start::Random, 32, Length::Ess(400.0));
    assert!(striped.effort.sweeps < 100_000 && striped.verdict == Verdict::Stuck);
    assert_no_error_bars(&striped);
    assert_no_error_bars(&cold(Start::Up, 4, Length::Ess(400.0)));
}

#[test]
fn rare_excitations_are_not_mistaken_for_none() {
    for seed in 0..20 {
        let summary = run(
            Setup { chains: 2, ..torus(8, Algorithm::Metropolis, 1.75, seed) },
            Length::Ess(400.0),
        );
        let energy = summary.observables[&Observable::Energy];
        assert!(sigmas(&energy, energy.exact.unwrap()) < 4.0, "{summary:?}");
    }
}

#[test]
fn a_frozen_chain_is_not_trusted_since_its_excitations_are_large_and_lasting() {
    let ring = |beta| Setup {
        chains: 2,
        ..Setup::new(model(&[128], Boundary::Periodic, 1.0, 0.0), Algorithm::Metropolis, beta, 1)
    };
    assert_eq!(run(ring(6.0), Length::Ess(400.0)).verdict, Verdict::RareEvents);
    let summary =
        run(Setup { dynamics: Algorithm::SwendsenWang.into(), ..ring(3.5) }, Length::Ess(400.0));
    let t = 3.5f64.tanh();
    assert!(
        sigmas(&summary.observables[&Observable::Energy], -(t + t.powi(127)) / (1.0 + t.powi(128)))
            < 4.0
    );
}

#[test]
fn sparse_measurements_give_a_bound_in_place_of_a_time() {
    let settings = RunSettings { measure_every: 50, ..torus(8, Algorithm::Glauber, 0.3, 1).into() };
    let energy = Run::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap().observables
        [&Observable::Energy];
    assert_eq!((energy.tau_int, energy.tau_int_below), (None, Some(50.0)));
    assert!(sigmas(&energy, energy.exact.unwrap()) < 4.0);
}

#[test]
fn an_antiferromagnet_reports_the_ferromagnets_order_as_staggered() {
    let setup =
        Setup::new(model(&[4, 4], Boundary::Periodic, -1.0, 0.0), Algorithm::Glauber, BETA_C, 1);
    let summary = run(setup, Length::Sweeps(100_000));
    assert!(
        sigmas(&summary.observables[&Observable::AbsStaggeredMagnetization], 0.843_860_444_8) < 4.0
    );
    assert!(
        sigmas(
            &summary.observables[&Observable::StaggeredSusceptibility],
            BETA_C * 16.0 * 0.761_358_908_6
        ) < 4.0
    );
}
