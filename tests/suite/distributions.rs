//! P(m) and P(e), against the enumeration of all states.

use isinglass::model::Boundary;
use isinglass::study::{Average, AverageSettings, Distribution, Question};
use isinglass::{Algorithm, Backend, ExactSettings, Length, Model, Setup, sample_exactly};

use crate::support::{Sandbox, gibbs, model, start_run, state, table};

/// For each bin with an error, how many errors it lies from the exact density of `values`.
fn sigmas(found: &Distribution, values: &[f64], weights: &[f64]) -> Vec<f64> {
    let exact = |middle: f64| {
        let share = |x: f64| match ((x - middle) / found.width).abs() {
            distance if found.is_smoothed => (1.0 - distance).max(0.0),
            distance => f64::from(distance < 0.5),
        };
        values.iter().zip(weights).map(|(&x, weight)| share(x) * weight).sum::<f64>()
    };
    let total: f64 = weights.iter().sum();
    let sigma = |(middle, density): (f64, isinglass::stats::Measured)| {
        Some((density.mean? - exact(middle) / total / found.width) / density.error?)
    };
    found.bins.iter().copied().filter_map(sigma).collect()
}

#[test]
fn both_distributions_match_enumeration_and_would_not_at_1_percent_off() {
    let cases = [
        (model(&[4, 4], Boundary::Periodic, 1.0, 0.0), Algorithm::Metropolis),
        (model(&[5, 3], Boundary::Open, 1.0, 0.0), Algorithm::SwendsenWang),
        (model(&[4, 3], Boundary::Open, 1.0, 0.137), Algorithm::Glauber),
    ];
    for (model, algorithm) in cases {
        let (beta, sites) = (0.4, model.sites());
        let mut run =
            start_run(Setup::new(model.clone(), algorithm, beta, 1), Length::Sweeps(250_000));
        let summary = run.finish().unwrap();
        let found = run.distributions(&summary);
        let per_site = |total: &dyn Fn(&Model, &[i8]) -> f64| {
            Vec::from_iter(
                (0..1 << sites).map(|index| total(&model, &state(index, sites)) / sites as f64),
            )
        };
        let energies = per_site(&Model::energy);
        let orders = per_site(&|_, spins| spins.iter().map(|&spin| f64::from(spin)).sum());
        for (found, values) in [(found.energy.unwrap(), energies), (found.order.unwrap(), orders)] {
            let [right, wrong] = [beta, 1.01 * beta].map(|beta| {
                let sigmas = sigmas(&found, &values, &gibbs(&model, beta));
                assert!(
                    sigmas.len() >= if found.is_smoothed { 4 } else { 8 },
                    "{model}: {sigmas:?}"
                );
                sigmas.into_iter().fold(0.0, |most: f64, sigma| most.max(sigma.abs()))
            });
            assert!(right < 4.0 && wrong > 4.0, "{model}: {right} {wrong}");
        }
    }
}

#[test]
fn a_cold_run_has_both_signs_and_one_that_has_not_converged_has_no_errors() {
    let sandbox = Sandbox::new();
    let rows = |options: &str| {
        sandbox.json(&format!(
            "run --size 32 --algorithm metropolis --seed 1 --force --out run {options}"
        ));
        let rows = table(sandbox.path("run/distribution.csv")).into_iter();
        Vec::from_iter(rows.filter(|row| row.text("quantity") == "magnetization"))
    };
    let cold = rows("-T 1.8 --start up --sweeps 4000");
    let (left, right) = (&cold[0], &cold[cold.len() - 1]);
    assert!(
        (left.get("value") + right.get("value")).abs() < 1e-9
            && left.get("density") == right.get("density")
    );
    assert!(cold.iter().any(|row| !row.text("density_error").is_empty()));
    assert!(rows("-T 2.27 --sweeps 200").iter().all(|row| row.text("density_error").is_empty()));
}

#[test]
fn a_tempered_scan_and_exact_samples_have_them_too() {
    let (model, beta) = (model(&[4, 4], Boundary::Periodic, 1.0, 0.0), 0.35);
    let usual = AverageSettings::new(Question::Scan, vec![model.clone()], vec![0.5, beta], 1);
    let settings = AverageSettings {
        dynamics: vec![Algorithm::Tempering.into()],
        length: Length::Sweeps(20_000),
        ..usual
    };
    let mut summary = Average::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap();
    let samples = sample_exactly(&ExactSettings::new(model.clone(), beta, 20_000, 1)).unwrap();
    let states = || (0..1 << 16).map(|index| state(index, 16));
    let energies = Vec::from_iter(states().map(|spins| model.energy(&spins) / 16.0));
    let orders = Vec::from_iter(
        states().map(|spins| spins.iter().map(|&spin| f64::from(spin) / 16.0).sum()),
    );
    for found in [summary.distributions.remove(1), samples.distributions()] {
        for (found, values) in [(found.energy, &energies), (found.order, &orders)] {
            let sigmas = sigmas(&found.unwrap(), values, &gibbs(&model, beta));
            assert!(sigmas.len() >= 7 && sigmas.iter().all(|own| own.abs() < 4.0), "{sigmas:?}");
        }
    }
}

#[test]
fn gaussian_bonds_leave_the_energy_its_width_and_vacancies_leave_the_overlap_symmetric() {
    let sandbox = Sandbox::new();
    let moments = |line: &str, quantity: &str| {
        let summary = sandbox.json(&format!("run {line} --seed 1 --out job --force"));
        let rows = table(sandbox.path("job/distribution.csv"));
        let rows = Vec::from_iter(rows.iter().filter(|row| row.text("quantity") == quantity));
        let sum = |power| {
            rows.iter().map(|row| row.get("density") * row.get("value").powi(power)).sum::<f64>()
        };
        (sum(1) / sum(0), sum(2) / sum(0), summary)
    };
    let (mean, square, summary) = moments("--size 8 -T 1.5 --disorder gaussian-j:1", "energy");
    let variance =
        summary["observables"]["specific_heat"]["mean"].as_f64().unwrap() * 1.5 * 1.5 / 64.0;
    assert!(((square - mean * mean) / variance - 1.0).abs() < 0.1, "{mean} {square} {variance}");
    let mean = moments("--size 4 -T 1.5 --disorder site-dilution:0.3 --samples 40", "overlap").0;
    assert!(mean.abs() < 0.01, "{mean}");
}
