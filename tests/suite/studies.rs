//! Scans, slowing down, shards and reports.

use isinglass::study::StudySummary;
use isinglass::{
    Aim, Algorithm, Backend, Lattice, Length, Model, Observable, Philox, Study, StudySettings,
    fit_power_law, kaufman,
};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::checkpoints::results;
use crate::support::{BETA_C, Sandbox, gpu, table};

fn settings(aim: Aim, sizes: &[usize], betas: &[f64], seed: u64) -> StudySettings {
    let models = sizes.iter().map(|&side| Model::new(Lattice::square(side).unwrap())).collect();
    StudySettings::new(aim, models, betas.to_vec(), seed)
}

fn scan(ess: f64) -> Aim {
    Aim::Scan { length: Length::Ess(ess), snapshots: false }
}

fn finish(settings: StudySettings) -> StudySummary {
    Study::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap()
}

/// The root mean square of deviations in units of their errors, about `centre` or their own mean.
fn scatter(values: &[isinglass::stats::Measured], centre: Option<f64>) -> f64 {
    let mean = centre.unwrap_or(
        values.iter().map(|value| value.mean.unwrap()).sum::<f64>() / values.len() as f64,
    );
    (values
        .iter()
        .map(|value| ((value.mean.unwrap() - mean) / value.error.unwrap()).powi(2))
        .sum::<f64>()
        / values.len() as f64)
        .sqrt()
}

#[test]
fn power_laws_are_recovered_with_calibrated_errors_and_curvature_shows() {
    let mut generator = Philox::seed_from_u64(1);
    let mut fit = |law: &dyn Fn(f64) -> f64| {
        let noisy = |(x, error): (f64, f64)| {
            let y = law(x) * (1.0 + error * Normal::standard().inverse_cdf(generator.random()));
            (x, y, error * y)
        };
        fit_power_law(
            &[(8.0, 0.02), (16.0, 0.05), (32.0, 0.03), (64.0, 0.05), (128.0, 0.04)].map(noisy),
        )
    };
    let fits: Vec<_> = (0..2000).map(|_| fit(&|x| 0.3 * x.powf(2.17))).collect();
    assert!(
        (scatter(&fits.iter().map(|fit| fit.exponent).collect::<Vec<_>>(), Some(2.17)) - 1.0).abs()
            < 0.05
    );
    assert!(
        (scatter(&fits.iter().map(|fit| fit.local_slopes[2]).collect::<Vec<_>>(), Some(2.17))
            - 1.0)
            .abs()
            < 0.05
    );
    assert!(
        (fits.iter().map(|fit| fit.chi2_per_dof.unwrap()).sum::<f64>() / 2000.0 - 1.0).abs() < 0.07
    );
    assert!(fit(&|x| x * x + 200.0).chi2_per_dof.unwrap() > 10.0);
}

#[test]
fn reweighting_matches_kaufman_between_the_points_and_stops_at_gaps() {
    let curves = finish(settings(scan(40_000.0), &[16], &[0.1, 0.38, 0.42, 0.46, 0.5], 1))
        .scaling
        .unwrap()
        .curves;
    assert_eq!((curves.len(), curves[0].beta), (25, 0.38));
    for at in curves {
        let (exact, off) = (kaufman(16, 16, at.beta), kaufman(16, 16, 1.01 * at.beta));
        let sigmas = |index: usize, value: f64| {
            (at.values[index].mean.unwrap() - value).abs() / at.values[index].error.unwrap()
        };
        assert!(
            sigmas(0, exact.energy) < 4.5
                && sigmas(2, exact.specific_heat) < 4.5
                && sigmas(0, off.energy) > 8.0,
            "{at:?}"
        );
    }
}

#[test]
fn scans_find_onsagers_critical_point_with_calibrated_errors() {
    let scans: Vec<_> = (0..24)
        .into_par_iter()
        .map(|seed| {
            finish(settings(scan(3000.0), &[12, 24], &[0.42, 0.44, 0.46], seed)).scaling.unwrap()
        })
        .collect();
    // Two sizes give effective values, with statistical errors only.
    type Case = (fn(&isinglass::study::Scaling) -> isinglass::stats::Extrapolated, f64, f64);
    let cases: [Case; 4] = [
        (|scaling| scaling.critical_beta, BETA_C, 0.002),
        (|scaling| scaling.nu, 1.0, 0.06),
        (|scaling| scaling.gamma_over_nu, 1.75, 0.025),
        (|scaling| scaling.beta_over_nu, 0.125, 0.015),
    ];
    for (get, exact, bias) in cases {
        let statistical = |found: isinglass::stats::Extrapolated| isinglass::stats::Measured {
            mean: found.mean,
            error: found.statistical_error,
        };
        let values: Vec<_> = scans.iter().map(get).map(statistical).collect();
        let mean = values.iter().map(|value| value.mean.unwrap()).sum::<f64>() / 24.0;
        assert!(
            (mean - exact).abs() < bias && (0.6..1.5).contains(&scatter(&values, None)),
            "{mean} for {exact}: {}",
            scatter(&values, None)
        );
    }
}

#[test]
fn the_error_of_an_autocorrelation_time_is_calibrated() {
    let time = |seed| {
        let study = settings(Aim::Slowing { precision: 0.07 }, &[4], &[BETA_C], seed);
        finish(StudySettings { dynamics: vec![Algorithm::Glauber.into()], ..study }).points[0]
            .times
            .clone()
    };
    let times: Vec<_> = (0..100).into_par_iter().map(time).collect();
    for (observable, exact) in [
        (Observable::AbsMagnetization, Some(1.959_946)),
        (Observable::Energy, Some(1.637_655)),
        (Observable::Magnetization, None),
    ] {
        let found =
            scatter(&times.iter().map(|times| times[&observable]).collect::<Vec<_>>(), exact);
        assert!((0.7..1.3).contains(&found), "{observable}: {found}");
    }
}

#[test]
fn slowing_tells_local_from_cluster_dynamics_and_leaves_out_what_has_not_converged() {
    let sandbox = Sandbox::new();
    let job = "slowing --sizes 6,12,24,96 --algorithms glauber,swendsen-wang --precision 0.08 --max-sweeps 2e5 --seed 1 --out study";
    let summary = sandbox.json(job);
    let fit = |algorithm: &str| {
        summary["fits"]
            .as_array()
            .unwrap()
            .iter()
            .find(|fit| fit["algorithm"] == algorithm)
            .unwrap()
    };
    assert_eq!(
        (&fit("glauber")["observable"], &fit("glauber")["sizes"]),
        (&"abs_magnetization".into(), &serde_json::json!([6, 12, 24]))
    );
    assert!(
        (fit("glauber")["z"]["mean"].as_f64().unwrap() - 2.2).abs() < 0.25
            && fit("swendsen-wang")["z"]["mean"].as_f64().unwrap() < 0.5
    );
    let marked = &table(sandbox.path("study/slowing.csv"))[3];
    assert_eq!([marked.text("converged"), marked.text("tau_int_energy_error")], ["false", ""]);
    assert_eq!(
        sandbox.json(&format!("{job} --resume --fit-from 12"))["fits"][0]["sizes"],
        serde_json::json!([12, 24])
    );
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&sandbox.read("study/summary.json")).unwrap()["fits"]
            [0]["sizes"][0],
        12
    );
}

const SCAN: &str =
    "scan --sizes 8,12 --temperatures 2.2:2.6:5 --algorithm glauber --ess 500 --snapshots --seed 1";

fn numbers(mut summary: serde_json::Value) -> serde_json::Value {
    summary["settings"]["command"].take();
    results(summary)
}

#[test]
fn merged_shares_and_a_resumed_study_equal_the_whole() {
    let sandbox = Sandbox::new();
    let whole = numbers(sandbox.json(&format!("{SCAN} --out whole")));
    for shard in 0..3 {
        sandbox.json(&format!("{SCAN} --shard {shard}/3 --threads {} --out s{shard}", shard + 1));
    }
    assert_eq!(numbers(sandbox.json("merge s2 s0 s1 --out merged")), whole);
    for name in ["scan.csv", "reweighted.csv", "binder.svg"] {
        assert!(
            sandbox.read(&format!("merged/{name}")) == sandbox.read(&format!("whole/{name}")),
            "{name}"
        );
    }
    sandbox
        .output(&format!("{SCAN} --shard 1/3 --out cut --time-limit 1ms --backend reference"), 75);
    sandbox.json(&format!("{} --shard 1/3 --out other", SCAN.replace("--seed 1", "--seed 2")));
    for (folders, cause) in [
        ("s0 s2", "missing: [1]"),
        ("s0 s1 s2 s1", "repeated"),
        ("s0 other s2", "different studies"),
        ("s0 cut s2", "not finished"),
        ("whole", "not a shard"),
    ] {
        sandbox.refuses(&format!("merge {folders} --out bad"), cause);
    }
    sandbox.json("resume cut");
    assert_eq!(numbers(sandbox.json("merge s0 cut s2 --out resumed")), whole);
}

#[test]
fn temperatures_batched_on_the_gpu_give_the_same_study() {
    let Some(_) = gpu() else { return };
    let sandbox = Sandbox::new();
    let job = "scan --sizes 8,66 --betas 0,0.01,0.2,0.3 --algorithm metropolis --field 0.1 --ess 400 --seed 1";
    assert_eq!(numbers(sandbox.json(&format!("{job} --backend gpu"))), numbers(sandbox.json(job)));
}

#[test]
fn the_report_stands_alone_and_keeps_text_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write("<b>&.txt", "1 2\n2 3\n");
    sandbox.json("scan --graph <b>&.txt --temperatures 1,2,3 --snapshots --seed 4242 --out study");
    let page = String::from_utf8(sandbox.read("study/report.html")).unwrap();
    assert!(
        page.contains("isinglass scan --graph &lt;b&gt;&amp;.txt")
            && page.contains("Seed 4242")
            && !page.contains("<b>")
    );
    assert!(page.matches("src=\"data:image/").count() == 7 && page.matches("src=").count() == 7);
    assert!(!String::from_utf8(sandbox.read("study/energy.svg")).unwrap().contains("<b>"));
}
