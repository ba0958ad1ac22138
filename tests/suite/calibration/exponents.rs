//! Critical points and exponents over many seeds, against their known limits.

use std::collections::BTreeMap;

use isinglass::model::{Boundary, LatticeKind};
use isinglass::stats::Extrapolated;
use isinglass::study::StudySummary;
use isinglass::{
    Aim, Algorithm, Backend, Lattice, Length, Model, Quench, QuenchSettings, Setup, Start, Study,
    StudySettings,
};
use rayon::prelude::*;

use super::tally::Tally;

/// A name, the estimate and the truth.
pub type Found = Vec<(String, Extrapolated, f64)>;

/// One kind of lattice at several sizes.
#[derive(Clone, Copy, Debug)]
pub struct Sizes(pub LatticeKind, pub Boundary, pub &'static [usize]);

impl Sizes {
    fn models(self) -> Vec<Model> {
        self.2
            .iter()
            .map(|&side| Model::new(Lattice::new(self.0, &[side], self.1).unwrap()))
            .collect()
    }

    fn critical_beta(self) -> f64 {
        self.0.critical_beta().unwrap()
    }

    /// ν, γ/ν, β/ν and the z of single flips. The sources are in docs/published.md.
    fn exponents(self) -> [f64; 4] {
        match self.0 {
            LatticeKind::Cubic => [0.629_912, 1.963_73, 0.518_135, 2.0245],
            _ => [1.0, 1.75, 0.125, 2.1665],
        }
    }

    fn study(self, aim: Aim, betas: &[f64], dynamics: &[Algorithm], seed: u64) -> StudySummary {
        let betas = betas.iter().map(|share| share * self.critical_beta()).collect();
        let settings = StudySettings {
            dynamics: dynamics.iter().map(|&algorithm| algorithm.into()).collect(),
            ..StudySettings::new(aim, self.models(), betas, seed)
        };
        Study::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap()
    }

    /// `betas` are in units of β_c.
    pub fn scan(self, betas: &[f64], ess: f64, seed: u64) -> Found {
        let aim = Aim::Scan { length: Length::Ess(ess), snapshots: false };
        let (found, truth) = (self.study(aim, betas, &[], seed).scaling.unwrap(), self.exponents());
        vec![
            ("T_c".into(), found.critical_temperature, 1.0 / self.critical_beta()),
            ("ν".into(), found.nu, truth[0]),
            ("γ/ν".into(), found.gamma_over_nu, truth[1]),
            ("β/ν".into(), found.beta_over_nu, truth[2]),
        ]
    }

    pub fn slowing(self, precision: f64, seed: u64) -> Found {
        let fits = self.study(Aim::Slowing { precision }, &[1.0], &[Algorithm::Glauber], seed).fits;
        fits.iter()
            .map(|fit| (format!("z of {}", fit.observable), fit.z, self.exponents()[3]))
            .collect()
    }

    /// At the first size: z from order at β_c if `depth` is 1, or else growth at `depth` β_c.
    pub fn quench(self, depth: f64, chains: usize, sweeps: u64, seed: u64) -> Found {
        let model = self.models().remove(0);
        let setup = Setup::new(model, Algorithm::Glauber, depth * self.critical_beta(), seed);
        let start = if depth == 1.0 { Start::Up } else { Start::Random };
        let settings = QuenchSettings::new(Setup { chains, start, ..setup }, sweeps);
        let summary = Quench::new(settings, &Backend::Cpu.into()).unwrap().finish().unwrap();
        vec![match summary.z {
            Some(z) => ("z".into(), z.value, self.exponents()[3]),
            None => ("growth".into(), summary.growth_exponent.value, 0.5),
        }]
    }
}

/// For each quantity, how its errors fare over so many seeds.
pub fn over_seeds(seeds: u64, study: impl Fn(u64) -> Found + Sync) -> BTreeMap<String, Tally> {
    let mut tallies = BTreeMap::<_, Tally>::new();
    let found: Vec<Found> = (0..seeds).into_par_iter().map(&study).collect();
    for (seed, found) in found.into_iter().enumerate() {
        for (name, value, truth) in found {
            let tally = tallies.entry(name).or_default();
            tally.trials += 1;
            tally.converged += usize::from(value.error.is_some());
            tally.add(value.into(), truth, &format!("seed {seed}"));
        }
    }
    tallies
}
