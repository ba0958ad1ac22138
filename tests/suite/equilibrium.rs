//! Averages and autocorrelation times against exact values.

use isinglass::{
    Algorithm, Boundary, Dynamics, Estimate, Length, Observable, RunSettings, RunSummary, Setup,
    Ties, kaufman,
};

use crate::support::{BETA_C, Row, data, model, run, sigmas, start_run, table, torus};

/// Over the thousands of comparisons here, 4σ would be passed by chance.
const TOLERANCE: f64 = 4.5;

/// Runs until a β that is off by 1% would move the energy by 6.5σ, as de/dβ = −c/β².
fn precise_run(setup: Setup, specific_heat: f64) -> RunSummary {
    let target = 0.01 * specific_heat / setup.protocol.beta / 6.5;
    let spread = (specific_heat / setup.model.sites() as f64).sqrt() / setup.protocol.beta;
    let mut sweeps = ((spread / target).powi(2) / 4.0).max(3000.0);
    let mut run = start_run(setup, Length::Sweeps(sweeps as u64));
    for _ in 0..12 {
        let summary = run.finish().unwrap();
        let error = summary.observables[&Observable::Energy].error;
        match error {
            Some(error) if error <= target => return summary,
            Some(error) => sweeps *= 1.1 * (error / target).powi(2),
            None if sweeps > 1e6 => return summary,
            None => sweeps *= 3.0,
        }
        run.extend(RunSettings { length: Length::Sweeps(sweeps as u64), ..run.settings().clone() })
            .unwrap();
    }
    panic!("the error does not shrink");
}

fn assert_matches(summary: &RunSummary, expected: &[(Observable, f64)]) {
    let context = format!("{} on {}", summary.parameters.dynamics, summary.parameters);
    assert!(summary.converged, "{context}: {}", summary.verdict);
    for &(observable, exact) in expected {
        let estimate @ Estimate { mean, error, .. } = summary.observables[&observable];
        // A free sign need not have been sampled; a conserved quantity has no error.
        let unsampled = observable == Observable::Magnetization && exact == 0.0 && error.is_none();
        let conserved = error == Some(0.0) && (mean.unwrap() - exact).abs() < 1e-12;
        assert!(
            unsampled || conserved || sigmas(&estimate, exact) < TOLERANCE,
            "{context}: {observable} is {estimate:?}, not {exact}"
        );
    }
}

fn moments(row: &Row, sites: usize, m: f64) -> Vec<(Observable, f64)> {
    let [beta, abs_m, m2, m4] = ["beta", "abs_m", "m2", "m4"].map(|column| row.get(column));
    let response = beta * sites as f64;
    let mut expected = vec![
        (Observable::Energy, row.get("e")),
        (Observable::SpecificHeat, row.get("c")),
        (Observable::Magnetization, m),
        (Observable::AbsMagnetization, abs_m),
        (Observable::Susceptibility, response * (m2 - m * m)),
        (Observable::AbsSusceptibility, response * (m2 - abs_m * abs_m)),
    ];
    expected.extend((m2 > 0.0).then(|| (Observable::Binder, 1.0 - m4 / (3.0 * m2 * m2))));
    expected
}

fn small_systems(dynamics: Dynamics) {
    let mut checked = 0;
    for (seed, row) in (0..).zip(table(data("small_systems.csv"))) {
        let sides: Vec<usize> =
            row.text("shape").split('x').map(|side| side.parse().unwrap()).collect();
        let boundary =
            if row.text("boundary") == "open" { Boundary::Open } else { Boundary::Periodic };
        if !row.text("total_spin").is_empty() || boundary == Boundary::Periodic && sides[0] % 2 == 1
        {
            continue;
        }
        let model = model(&sides, boundary, row.get("J"), row.get("h"));
        let (sites, beta, field) = (model.sites(), row.get("beta"), model.field);
        // Deep in the ordered phase, local updates do not carry a chain across to a weak field.
        let trapped = sides.len() > 1 && beta > 0.6 && field != 0.0 && field.abs() < 0.3;
        let summary = precise_run(Setup::new(model, dynamics, beta, seed), row.get("c"));
        if summary.converged || !trapped {
            assert_matches(&summary, &moments(&row, sites, row.get("m")));
            checked += 1;
        }
    }
    assert!(checked >= 60, "{checked}");
}

#[test]
fn glauber_matches_the_small_systems() {
    small_systems(Algorithm::Glauber.into());
}

#[test]
fn metropolis_matches_the_small_systems() {
    small_systems(Algorithm::Metropolis.into());
}

#[test]
fn the_cube_of_64_spins_is_matched() {
    for (seed, row) in (0..).zip(table(data("cube_4x4x4.csv"))) {
        for algorithm in [Algorithm::Glauber, Algorithm::Metropolis] {
            let setup = Setup::new(
                model(&[4; 3], Boundary::Periodic, 1.0, 0.0),
                algorithm,
                row.get("beta"),
                seed,
            );
            assert_matches(&precise_run(setup, row.get("c")), &moments(&row, 64, 0.0));
        }
    }
}

#[test]
fn kaufmans_formula_gives_the_tabulated_values() {
    for row in table(data("torus_2d.csv")) {
        let exact = kaufman(row.get("lx") as usize, row.get("ly") as usize, row.get("beta"));
        assert!((exact.energy - row.get("e")).abs() < 1e-11, "{row:?} {exact:?}");
        assert!((exact.specific_heat - row.get("c")).abs() < 1e-9, "{row:?} {exact:?}");
    }
}

#[test]
fn kaufmans_formula_holds_at_the_extremes() {
    for side in [2, 4, 524_288] {
        assert_eq!(kaufman(side, side, 0.0).energy, 0.0);
        assert_eq!(kaufman(side, side, f64::INFINITY).energy, -2.0);
        assert!((kaufman(side, side, 19.0).energy + 2.0).abs() < 1e-9);
    }
    assert!((kaufman(64, 64, 1e-7).energy / -2e-7 - 1.0).abs() < 1e-4);
    assert!((kaufman(524_288, 524_288, BETA_C).energy + 2f64.sqrt()).abs() < 2e-6);
    // Z = 2 exp(8β) + 12 + 2 exp(−8β), with every bond doubled.
    let energy = -2.0 * 2.4f64.sinh() / (2.4f64.cosh() + 3.0);
    assert!((kaufman(2, 2, 0.3).energy - energy).abs() < 1e-12);
}

#[test]
fn tori_match_kaufman_for_either_sign_and_any_size_of_the_coupling() {
    let rows = table(data("torus_2d.csv")).into_iter().filter(|row| {
        let (width, height, beta) = (row.get("lx"), row.get("ly"), row.get("beta"));
        width % 2.0 == 0.0
            && height % 2.0 == 0.0
            && width * height <= if beta < 0.42 { 16_384.0 } else { 256.0 }
    });
    for (seed, row) in (0..).zip(rows) {
        let coupling = [1.0, -1.0, 0.25][seed as usize % 3];
        let model = model(
            &[row.get("lx") as usize, row.get("ly") as usize],
            Boundary::Periodic,
            coupling,
            0.0,
        );
        let algorithm = [Algorithm::Glauber, Algorithm::Metropolis][seed as usize / 3 % 2];
        let summary = precise_run(
            Setup::new(model, algorithm, row.get("beta") / coupling.abs(), seed),
            row.get("c"),
        );
        let energy = row.get("e") * coupling.abs();
        assert_matches(
            &summary,
            &[(Observable::Energy, energy), (Observable::SpecificHeat, row.get("c"))],
        );
        assert!((summary.observables[&Observable::Energy].exact.unwrap() - energy).abs() < 1e-10);
    }
}

#[test]
fn autocorrelation_times_match_the_exact_ones() {
    for row in table(data("tau_4x4.csv")).iter().filter(|row| row.text("order") == "checkerboard") {
        let dynamics = match row.text("rule") {
            "heat_bath" => Algorithm::Glauber.into(),
            "metropolis_half" => Algorithm::Metropolis.into(),
            _ => Dynamics { ties: Ties::Accept, ..Algorithm::Metropolis.into() },
        };
        // The exact times are those of the states that an ordered start reaches.
        let setup = Setup { chains: 2, ..torus(4, dynamics, BETA_C, 1) };
        let summaries: Vec<_> = (0..30)
            .map(|seed| run(Setup { seed, ..setup.clone() }, Length::Sweeps(16_000)))
            .collect();
        for (observable, column) in
            [(Observable::Energy, "tau_int_e"), (Observable::AbsMagnetization, "tau_int_abs_m")]
        {
            let tau = summaries
                .iter()
                .map(|summary| summary.observables[&observable].tau_int.unwrap())
                .sum::<f64>()
                / 30.0;
            assert!((tau / row.get(column) - 1.0).abs() < 0.03, "{row:?}: {observable} has {tau}");
        }
    }
}
