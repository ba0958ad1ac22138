//! `scan --free-energy`, against the enumeration of all states and Kaufman's solution.

use isinglass::model::{Boundary, LatticeKind};
use isinglass::study::{Point, StudySummary};
use isinglass::{Aim, Backend, Lattice, Length, Model, Observable, Study, StudySettings, kaufman};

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
    sandbox.refuses(
        &format!("{line} --free-energy --disorder pm-j:0.5 --samples 32"),
        "--free-energy",
    );
}
