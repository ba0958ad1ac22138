//! The second-moment correlation length, against the enumeration of all states.

use std::f64::consts::{PI, TAU};

use isinglass::model::{Boundary, Disorder, LatticeKind, Randomness};
use isinglass::study::{Estimate, RunSettings};
use isinglass::{
    Aim, Algorithm, Backend, ExactSettings, Lattice, Length, Model, Observable, Run, Setup, Study,
    StudySettings, sample_exactly,
};

use crate::support::{BETA_C, gibbs, gpu, model, run, sigmas, start_run, state, torus};

const LENGTH: Observable = Observable::CorrelationLength;

/// A model with its ordering wave vectors, in turns a cell, and the place of each site of a cell.
pub struct Case {
    pub model: Model,
    pub beta: f64,
    pub orders: &'static [[f64; 2]],
    pub basis: &'static [[f64; 2]],
    /// Whether the mean amplitudes are subtracted.
    pub is_connected: bool,
}

impl Case {
    pub fn new(model: Model, beta: f64) -> Self {
        Self { model, beta, orders: &[[0.0; 2]], basis: &[[0.0; 2]], is_connected: false }
    }

    /// S at `turns` from the ordering wave vectors, summed over those.
    pub fn structure_factor(&self, weights: &[f64], turns: [f64; 2]) -> f64 {
        let (sites, width) = (self.model.sites(), self.model.lattice().unwrap().sides()[0]);
        let total: f64 = weights.iter().sum();
        let at = |order: &[f64; 2], sign: f64| {
            let phases = Vec::from_iter((0..sites).map(|site| {
                let (cell, within) = (site / self.basis.len(), self.basis[site % self.basis.len()]);
                let place = [(cell % width) as f64, (cell / width) as f64];
                let along =
                    |i: usize| order[i] * place[i] + sign * turns[i] * (place[i] + within[i]);
                (TAU * (along(0) + along(1))).sin_cos()
            }));
            let mut sums = [0.0; 3];
            for (index, weight) in weights.iter().enumerate() {
                let terms = state(index, sites).into_iter().map(f64::from).zip(&phases);
                let (x, y) =
                    terms.fold((0.0, 0.0), |(x, y), (s, phase)| (x + s * phase.1, y + s * phase.0));
                sums = [
                    sums[0] + weight * x,
                    sums[1] + weight * y,
                    sums[2] + weight * (x * x + y * y),
                ];
            }
            let [x, y, square] = sums.map(|sum| sum / total);
            (square - f64::from(self.is_connected) * (x * x + y * y)) / sites as f64
        };
        self.orders.iter().map(|order| at(order, 1.0).midpoint(at(order, -1.0))).sum()
    }

    fn length(&self, beta: f64) -> f64 {
        let (lattice, weights) = (self.model.lattice().unwrap(), gibbs(&self.model, beta));
        let axis = usize::from(lattice.sides().get(1) >= lattice.sides().first());
        let (side, mut turns) = (lattice.sides()[axis] as f64, [0.0; 2]);
        turns[axis] = 1.0 / side;
        let is_square = matches!(lattice.kind(), LatticeKind::Chain | LatticeKind::Square);
        let ratio =
            self.structure_factor(&weights, [0.0; 2]) / self.structure_factor(&weights, turns);
        (ratio - 1.0).sqrt() / (2.0 * (PI / side).sin())
            * if is_square { 1.0 } else { 0.75f64.sqrt() }
    }

    #[track_caller]
    fn check(&self, found: &Estimate) {
        let [right, wrong] = [1.0, 1.01].map(|factor| self.length(factor * self.beta));
        let shows = (wrong - right).abs() / found.error.unwrap();
        assert!(
            sigmas(found, right) < 4.0 && shows > 1.0,
            "{}: {found:?} {right} {shows}",
            self.model
        );
    }
}

fn lattice(kind: LatticeKind, sides: &[usize], coupling: f64) -> Model {
    Model { coupling, ..Model::new(Lattice::new(kind, sides, Boundary::Periodic).unwrap()) }
}

#[test]
fn the_length_matches_enumeration_for_every_order_and_engine() {
    use Algorithm::*;
    use Boundary::*;
    use LatticeKind::*;
    const THIRD: f64 = 1.0 / 3.0;
    let stripes = lattice(Square, &[4], 1.0).with_couplings(&[1.0], -1.0).unwrap();
    let cases = [
        (Case::new(model(&[4, 4], Periodic, 1.0, 0.0), 0.4), Metropolis),
        (Case::new(model(&[5, 3], Open, 1.0, 0.0), 0.6), SwendsenWang),
        (Case::new(model(&[14], Periodic, 1.0, 0.0), 1.0), Wolff),
        (
            Case { orders: &[[0.5; 2]], ..Case::new(model(&[4, 4], Periodic, -1.0, 1.0), 0.4) },
            Glauber,
        ),
        (
            Case { is_connected: true, ..Case::new(model(&[3, 4], Open, 1.0, 0.1), 0.45) },
            Metropolis,
        ),
        (Case { orders: &[[0.5, 0.0], [0.0, 0.5]], ..Case::new(stripes, 0.45) }, Metropolis),
        (
            Case {
                basis: &[[0.0; 2], [THIRD; 2]],
                ..Case::new(lattice(Honeycomb, &[2, 4], 1.0), 0.6)
            },
            Metropolis,
        ),
        (
            Case {
                orders: &[[THIRD; 2]],
                ..Case::new(
                    lattice(Triangular, &[3, 6], -1.0).with_couplings(&[-1.0], 0.5).unwrap(),
                    0.3,
                )
            },
            Glauber,
        ),
    ];
    for (case, algorithm) in cases {
        let setup = Setup::new(case.model.clone(), algorithm, case.beta, 1);
        case.check(&run(setup, Length::Sweeps(600_000)).observables[&LENGTH]);
    }
}

#[test]
fn exact_samples_give_it_too() {
    let case = Case::new(model(&[4, 4], Boundary::Periodic, 1.0, 0.0), 0.4);
    let samples = sample_exactly(&ExactSettings::new(case.model.clone(), 0.4, 50_000, 1)).unwrap();
    case.check(&samples.observables[&LENGTH]);
}

/// On a ring S(k) is known: G(r) = (t^r + t^(L − r)) / (1 + t^L), with t = tanh β.
#[test]
fn its_errors_cover_the_truth_whether_it_is_resolved_or_not() {
    for (side, beta) in [(32, 1.0), (64, 0.7), (256, 0.4)] {
        let (t, k) = (f64::tanh(beta), TAU / f64::from(side));
        let at = |k: f64| -> f64 {
            (0..side).map(|r| (t.powi(r) + t.powi(side - r)) * (k * f64::from(r)).cos()).sum()
        };
        let exact = (at(0.0) / at(k) - 1.0).sqrt() / (2.0 * (k / 2.0).sin());
        let ring = model(&[side as usize], Boundary::Periodic, 1.0, 0.0);
        let found = (0..60).map(|seed| {
            let summary =
                run(Setup::new(ring.clone(), Algorithm::Glauber, beta, seed), Length::Ess(2000.0));
            sigmas(&summary.observables[&LENGTH], exact)
        });
        let found = Vec::from_iter(found);
        let squares = found.iter().map(|sigmas| sigmas * sigmas).sum::<f64>() / 60.0;
        assert!(
            found.iter().all(|&own| own < 4.0) && (0.4..1.5).contains(&squares),
            "{side} {squares}"
        );
    }
}

#[test]
fn it_is_the_same_on_every_backend_and_for_a_run_that_was_extended() {
    let diluted = Model::new(Lattice::square(10).unwrap())
        .with_disorder(Disorder::new(&[(Randomness::SiteDilution, 0.1)], 1).unwrap())
        .unwrap();
    let setups = [
        torus(12, Algorithm::Metropolis, 0.4, 1),
        torus(12, Algorithm::SwendsenWang, 0.4, 1),
        Setup::new(diluted, Algorithm::Glauber, 0.4, 1),
    ];
    for setup in setups {
        let settings =
            |sweeps| RunSettings { length: Length::Sweeps(sweeps), ..setup.clone().into() };
        let mut extended = start_run(setup.clone(), Length::Sweeps(203));
        extended.finish().unwrap();
        extended.extend(settings(500)).unwrap();
        let wanted = extended.finish().unwrap().observables[&LENGTH];
        assert!(wanted.mean.unwrap() > 1.0);
        for backend in
            [Backend::Cpu, Backend::Reference].into_iter().chain(gpu().map(|_| Backend::Gpu))
        {
            let summary = Run::new(settings(500), &backend.into()).unwrap().finish().unwrap();
            assert_eq!(summary.observables[&LENGTH], wanted, "{backend}");
        }
    }
}

/// Salas and Sokal's value for the critical square torus.
#[test]
fn the_curves_of_a_scan_cross_at_the_critical_point_with_the_universal_height() {
    let models = [8, 16, 32].map(|side| Model::new(Lattice::square(side).unwrap())).to_vec();
    let aim = Aim::Scan { length: Length::Ess(20_000.0), snapshots: false };
    let settings = StudySettings::new(aim, models, vec![0.425, 0.44, 0.455], 1);
    let scaling =
        Study::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap().scaling.unwrap();
    let (last, limit) = (scaling.correlation_length_crossings[1], scaling.critical_length_ratio);
    let [critical, error] = [last.temperature.mean, last.temperature.error].map(Option::unwrap);
    assert!((critical * BETA_C - 1.0).abs() < 4.0 * error * BETA_C && error < 0.005, "{last:?}");
    let (ratio, error) = (limit.mean.unwrap(), limit.error.unwrap());
    assert!((ratio - 0.905_05).abs() < 3.0 * error && error < 0.03, "{limit:?}");
}
