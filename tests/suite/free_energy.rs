//! `scan --free-energy`, against the enumeration of all states and Kaufman's solution.

use isinglass::model::{Boundary, Disorder, LatticeKind, Randomness};
use isinglass::study::{Average, AverageSettings, Question};
use isinglass::study::{Point, StudySummary};
use isinglass::{
    Aim, Algorithm, Backend, Lattice, Length, Model, Observable, Study, StudySettings, kaufman,
};

use crate::support::{Sandbox, model, random_graph, sigmas, state};

/// f and s.
fn enumerated(model: &Model, beta: f64) -> [f64; 2] {
    let sites = model.sites();
    let energies = Vec::from_iter((0..1 << sites).map(|index| model.energy(&state(index, sites))));
    let z: f64 = energies.iter().map(|energy| (-beta * energy).exp()).sum();
    let mean = energies.iter().map(|energy| energy * (-beta * energy).exp()).sum::<f64>() / z;
    [-z.ln() / beta, z.ln() + beta * mean].map(|total| total / sites as f64)
}

fn scan(model: &Model, betas: &[f64], ess: f64, seed: u64) -> StudySummary {
    let aim = Aim::Scan { length: Length::Ess(ess), snapshots: false };
    let usual = StudySettings::new(aim, vec![model.clone()], betas.to_vec(), seed);
    let settings = StudySettings { free_energy: true, ..usual };
    Study::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap()
}

fn off(point: &Point, [free_energy, entropy]: [f64; 2]) -> [f64; 2] {
    [(Observable::FreeEnergy, free_energy), (Observable::Entropy, entropy)]
        .map(|(observable, exact)| sigmas(&point.observables[&observable], exact))
}

#[test]
fn kaufmans_entropy_equals_enumeration() {
    for ([width, height], beta) in [([4, 4], 0.44), ([3, 5], 0.1), ([2, 6], 1.5), ([4, 3], 1e-6)] {
        let [_, entropy] = enumerated(&model(&[width, height], Boundary::Periodic, 1.0, 0.0), beta);
        assert!((kaufman(width, height, beta).entropy - entropy).abs() < 1e-11);
    }
}

#[test]
fn f_and_s_match_enumeration_and_would_not_at_1_percent_off() {
    let lattice = |kind, sides: &[usize], boundaries: &[Boundary]| {
        Model::new(Lattice::bounded(kind, sides, boundaries).unwrap())
    };
    let triangular = lattice(LatticeKind::Triangular, &[3, 3], &[Boundary::Periodic]);
    for model in [
        lattice(LatticeKind::Square, &[4, 3], &[Boundary::Antiperiodic, Boundary::UpDown]),
        Model { coupling: -1.0, field: 0.5, ..triangular },
        random_graph(3, false),
    ] {
        for point in scan(&model, &[0.15, 0.6], 40_000.0, 1).points {
            let beta = point.beta.unwrap();
            let (right, wrong) = (
                off(&point, enumerated(&model, beta)),
                off(&point, enumerated(&model, 1.01 * beta)),
            );
            assert!(right.iter().all(|sigmas| sigmas.abs() < 4.0), "{model} {beta} {right:?}");
            assert!(wrong[0].abs() > 4.0, "{model} {beta} {wrong:?}");
        }
    }
}

#[test]
fn the_errors_of_f_and_s_show_their_scatter_across_the_transition() {
    let (model, mut squares) = (model(&[12, 12], Boundary::Periodic, 1.0, 0.0), Vec::new());
    for seed in 0..30 {
        let point = &scan(&model, &[0.5], 1000.0, seed).points[0];
        let exact = [Observable::FreeEnergy, Observable::Entropy]
            .map(|name| point.observables[&name].exact.unwrap());
        squares.push(off(point, exact).map(|sigmas| sigmas * sigmas));
    }
    for which in 0..2 {
        let mean = squares.iter().map(|own| own[which]).sum::<f64>() / squares.len() as f64;
        assert!((0.35..1.9).contains(&mean), "{which}: {mean}");
    }
}

#[test]
fn added_runs_change_no_point_and_shards_give_the_same_integral() {
    let sandbox = Sandbox::new();
    let line = "scan --size 6 --temperatures 2.5,4 --seed 1";
    let (plain, whole) = (sandbox.json(line), sandbox.json(&format!("{line} --free-energy")));
    let of = |summary: &serde_json::Value, name: &str| {
        Vec::from_iter(
            summary["points"]
                .as_array()
                .unwrap()
                .iter()
                .map(|point| point["observables"][name].clone()),
        )
    };
    assert!(
        of(&plain, "energy") == of(&whole, "energy")
            && of(&whole, "entropy")[0]["error"].is_number()
    );
    for shard in 0..2 {
        let part =
            sandbox.json(&format!("{line} --free-energy --shard {shard}/2 --out part{shard}"));
        assert!(of(&part, "entropy").iter().all(serde_json::Value::is_null));
    }
    assert_eq!(
        of(&sandbox.json("merge part0 part1 --out whole"), "entropy"),
        of(&whole, "entropy")
    );
    let short = sandbox.json(&format!("{line} --free-energy --sweeps 50"));
    assert!(
        of(&short, "free_energy")
            .iter()
            .all(|own| own["withheld"] == "unbridged" && own["error"].is_null())
    );
    sandbox.refuses(&format!("{line} --free-energy --algorithm kawasaki"), "--free-energy");
}

/// Each of the 2^9 ways to dilute the sites of a 3 × 3 lattice, with its chance.
#[test]
fn f_and_s_over_samples_match_the_average_of_all_and_their_errors_show_their_scatter() {
    let (clean, beta, share) = (model(&[3, 3], Boundary::Open, 1.0, 0.0), 0.7, 0.2);
    let exact = |beta: f64| {
        let of_sample = |missing: usize| {
            let states = (0..512usize).filter(|index| index & missing == 0).map(|index| {
                let present = |(site, spin): (usize, i8)| spin * i8::from(missing >> site & 1 == 0);
                clean.energy(&Vec::from_iter(state(index, 9).into_iter().enumerate().map(present)))
            });
            let (z, e) = states.fold((0.0, 0.0), |(z, e), own| {
                (z + (-beta * own).exp(), e + own * (-beta * own).exp())
            });
            let count = missing.count_ones() as i32;
            [-f64::ln(z) / beta, beta * e / z + f64::ln(z)]
                .map(|sum| sum / 9.0 * f64::powi(share, count) * f64::powi(1.0 - share, 9 - count))
        };
        (0..512).map(of_sample).fold([0.0; 2], |[f, s], own| [f + own[0], s + own[1]])
    };
    let scan = |algorithm: Algorithm, samples, seed| {
        let mut disorder = Disorder::new(&[(Randomness::SiteDilution, share)], seed).unwrap();
        disorder.samples = samples;
        let models = vec![clean.clone().with_disorder(disorder).unwrap()];
        let usual = AverageSettings::new(Question::Scan, models, vec![beta], seed);
        let settings =
            AverageSettings { free_energy: true, dynamics: vec![algorithm.into()], ..usual };
        Average::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap().points.remove(0)
    };
    let (right, point) = (exact(beta), scan(Algorithm::Metropolis, 6000, 1));
    assert!(off(&point, right).iter().all(|sigmas| sigmas.abs() < 4.0), "{point:?} {right:?}");
    assert!(off(&point, exact(1.01 * beta))[1].abs() > 1.0, "{point:?}");
    let found =
        Vec::from_iter((0..20).map(|seed| off(&scan(Algorithm::Tempering, 64, seed), right)));
    for which in 0..2 {
        let mean = found.iter().map(|own| own[which].powi(2)).sum::<f64>() / 20.0;
        assert!((0.3..2.2).contains(&mean), "{which}: {mean}");
    }
}
