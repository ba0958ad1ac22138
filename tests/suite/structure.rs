//! G(r) and S(k), against enumeration and against direct sums over the spins.

use std::f64::consts::TAU;

use isinglass::model::{Boundary, LatticeKind, Randomness};
use isinglass::stats::Measured;
use isinglass::study::{Average, AverageSettings, Correlations, Question, RunSettings};
use isinglass::{
    Algorithm, Backend, Lattice, Length, Model, Observable, Quench, QuenchSettings, Run, Setup,
    Start,
};

use crate::disorder::disordered;
use crate::length::Case;
use crate::support::{Sandbox, gibbs, model, sigmas, state};

/// G at `r` cells along `axis`, over the pairs that exist.
fn correlation(model: &Model, weights: &[f64], axis: usize, r: usize) -> f64 {
    let (lattice, sites) = (model.lattice().unwrap(), model.sites());
    let sides = lattice.sides();
    let (side, stride) = (sides[axis], sites / sides[axis..].iter().product::<usize>());
    let partner = |site: usize| {
        let x = site / stride % side;
        (x + r < side || lattice.is_periodic())
            .then(|| (site, site - x * stride + (x + r) % side * stride))
    };
    let pairs = Vec::from_iter((0..sites).filter_map(partner));
    let of_state =
        |spins: Vec<i8>| pairs.iter().map(|&(u, v)| f64::from(spins[u] * spins[v])).sum::<f64>();
    let total: f64 = weights
        .iter()
        .enumerate()
        .map(|(index, weight)| weight * of_state(state(index, sites)))
        .sum();
    total / weights.iter().sum::<f64>() / pairs.len() as f64
}

/// The most errors by which any value lies from the exact one at `beta`.
fn worst(case: &Case, all: &[Correlations], beta: f64) -> f64 {
    let (weights, mut worst) = (gibbs(&case.model, beta), 0.0f64);
    let mut note = |found: Measured, exact: f64| {
        worst = worst.max((found.mean.unwrap() - exact).abs() / found.error.unwrap())
    };
    for own in all {
        let (axis, sides) = (usize::from(own.axes == "y"), case.model.lattice().unwrap().sides());
        assert_eq!(own.correlation[0].1.mean, Some(1.0));
        own.correlation[1..]
            .iter()
            .for_each(|&(r, found)| note(found, correlation(&case.model, &weights, axis, r)));
        for (periods, &(_, found)) in own.structure_factor.iter().enumerate() {
            let mut turns = [0.0; 2];
            turns[axis] = periods as f64 / sides[axis] as f64;
            note(found, case.structure_factor(&weights, turns));
        }
    }
    worst
}

fn honeycomb() -> Case {
    let lattice = Lattice::new(LatticeKind::Honeycomb, &[4, 2], Boundary::Periodic).unwrap();
    Case { basis: &[[0.0; 2], [1.0 / 3.0; 2]], ..Case::new(Model::new(lattice), 0.5) }
}

#[test]
fn both_match_enumeration_and_would_not_at_1_percent_off() {
    let cases = [
        (Case::new(model(&[4, 4], Boundary::Periodic, 1.0, 0.0), 0.35), Algorithm::Metropolis, 1),
        (
            Case {
                orders: &[[0.5; 2]],
                ..Case::new(model(&[5, 3], Boundary::Open, -1.0, 0.4), 0.5)
            },
            Algorithm::Glauber,
            2,
        ),
        (honeycomb(), Algorithm::SwendsenWang, 2),
    ];
    for (case, algorithm, directions) in cases {
        let setup = Setup::new(case.model.clone(), algorithm, case.beta, 1);
        let settings =
            RunSettings { length: Length::Sweeps(1_500_000), correlations: true, ..setup.into() };
        let mut run = Run::new(settings, &Backend::Cpu.into()).unwrap();
        let summary = run.finish().unwrap();
        let found = run.correlations(&summary);
        let [right, wrong] = [1.0, 1.01].map(|factor| worst(&case, &found, factor * case.beta));
        assert!(
            found.len() == directions && right < 4.0 && wrong > 4.0,
            "{}: {right} {wrong}",
            case.model
        );
    }
}

/// On a ring with a share p of its bonds missing, G(r) = g^r with g = (1 − p) tanh β, but for terms in g^L. The overlap of
/// a glass has tanh² β in its place.
#[test]
fn over_samples_both_and_the_length_are_those_of_a_random_ring() {
    let (ring, beta) = (model(&[32], Boundary::Periodic, 1.0, 0.0), 1.1f64);
    for (kind, share, length, decay) in [
        (Randomness::BondDilution, 0.1, Observable::CorrelationLength, 0.9 * beta.tanh()),
        (Randomness::PmJ, 0.5, Observable::OverlapCorrelationLength, beta.tanh().powi(2)),
    ] {
        let usual = AverageSettings::new(
            Question::Run,
            vec![disordered(ring.clone(), &[(kind, share)], 4096)],
            vec![beta],
            1,
        );
        let settings = AverageSettings { correlations: true, ..usual };
        let summary = Average::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap();
        let pair = |r: i32| decay.powi(r) + decay.powi(32 - r);
        let wave = |k: f64| (0..32).map(|r| pair(r) * (k * f64::from(r)).cos()).sum::<f64>();
        let Correlations { correlation, structure_factor, .. } = &summary.correlations[0];
        let pairs = correlation[1..].iter().map(|&(r, found)| (found, pair(r as i32)));
        for (found, exact) in
            pairs.chain(structure_factor.iter().map(|&(k, found)| (found, wave(k))))
        {
            assert!(
                (found.mean.unwrap() - exact).abs() < 4.0 * found.error.unwrap(),
                "{kind} {found:?} {exact}"
            );
        }
        assert!(correlation[1].1.error.unwrap() < 0.0012);
        let exact = (wave(0.0) / wave(TAU / 32.0) - 1.0).sqrt() / (2.0 * (TAU / 64.0).sin());
        let found = &summary.points[0].observables[&length];
        assert!(
            sigmas(found, exact) < 4.0 && found.error.unwrap() < 0.01 * exact,
            "{found:?} {exact}"
        );
    }
}

#[test]
fn a_quench_averages_the_direct_sums_over_rings() {
    let lattice =
        |kind, sides: &[usize]| Model::new(Lattice::new(kind, sides, Boundary::Periodic).unwrap());
    let cases = [
        (lattice(LatticeKind::Triangular, &[9, 6]), -0.5, 0.0),
        (Model { coupling: -1.0, ..lattice(LatticeKind::Cubic, &[6, 4, 8]) }, 0.0, 0.5),
        (
            disordered(
                lattice(LatticeKind::Square, &[70, 5]),
                &[(Randomness::SiteDilution, 0.2)],
                1,
            ),
            0.0,
            0.0,
        ),
    ];
    for (model, cosine, order) in cases {
        let sides: [usize; 3] =
            std::array::from_fn(|axis| *model.lattice().unwrap().sides().get(axis).unwrap_or(&1));
        let setup = Setup {
            chains: 1,
            start: Start::Random,
            ..Setup::new(model, Algorithm::Glauber, 0.5, 1)
        };
        let mut quench = Quench::new(
            QuenchSettings { correlations: true, ..QuenchSettings::new(setup, 7) },
            &Backend::Cpu.into(),
        )
        .unwrap();
        quench.finish().unwrap();
        let spins = quench.simulation().spins(0).unwrap();
        let place =
            |site: usize| [site % sides[0], site / sides[0] % sides[1], site / sides[0] / sides[1]];
        let wave = |index: usize| {
            let turns = [0, 1, 2].map(|axis| place(index)[axis] as f64 / sides[axis] as f64);
            let phase = |site| {
                TAU * (0..3)
                    .map(|axis| (order + turns[axis]) * place(site)[axis] as f64)
                    .sum::<f64>()
            };
            let part = |of: fn(f64) -> f64| {
                (0..spins.len()).map(|site| f64::from(spins[site]) * of(phase(site))).sum::<f64>()
            };
            let [x, y, z] = turns.map(|turns| TAU * (turns - turns.round()));
            let length =
                ((x * x + y * y - 2.0 * cosine * x * y) / (1.0 - cosine * cosine) + z * z).sqrt();
            (length, (part(f64::cos).powi(2) + part(f64::sin).powi(2)) / spins.len() as f64)
        };
        let (waves, spectrum) =
            (Vec::from_iter((0..spins.len()).map(wave)), quench.spectra().last().unwrap());
        let smallest = TAU / *sides.iter().max().unwrap() as f64 / f64::sqrt(1.0 - cosine * cosine);
        assert!(spectrum.sweep == 7 && spectrum.rings.len() >= 4);
        // The inner rings are one smallest k wide.
        for &(k, found) in spectrum.rings.iter().take(20) {
            let is_within = |own: &&(f64, f64)| {
                (own.0 / smallest).round() == (k / smallest).round() && own.0 <= TAU / 2.0
            };
            let ring = Vec::from_iter(waves.iter().filter(is_within));
            let exact = ring.iter().map(|own| own.1).sum::<f64>() / ring.len() as f64;
            assert!((found.mean.unwrap() - exact).abs() < 1e-9, "{sides:?} {k} {found:?} {exact}");
        }
    }
}

#[test]
fn a_run_that_has_not_converged_gives_no_errors_and_a_graph_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.json("run --size 32 -T 2.27 --algorithm metropolis --sweeps 300 --correlations --seed 1 --out short");
    let rows = crate::support::table(sandbox.path("short/correlation.csv"));
    assert!(rows.len() == 17 && rows.iter().all(|row| row.text("correlation_error").is_empty()));
    sandbox.write("ring.txt", "a b\nb c\nc a\n");
    sandbox.refuses("run --graph ring.txt -T 2 --correlations --out ring", "--correlations");
}
