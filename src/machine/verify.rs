//! Checks this machine's backends against known answers, the oracle and exact values.

use serde::Serialize;

use super::kernels::{Kernel, kernels};
use crate::Result;
use crate::engine::{Backend, Hardware, Setup, check_deep_digits, check_philox, check_trajectory};
use crate::measure::Observable;
use crate::message::{Message, message};
use crate::model::{Algorithm, Boundary, Disorder, Graph, Lattice, LatticeKind, Model, Randomness};
use crate::study::{Length, Run, RunSettings};

/// The outcome of one check of one kernel.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Check {
    /// The kernel.
    #[serde(flatten)]
    pub kernel: Kernel,
    /// What was checked.
    pub name: Message,
    /// Whether it was right.
    pub passed: bool,
}

/// Kind, sides, boundary, rule, J, h, and the bytes of a slab.
type Case = (LatticeKind, &'static [usize], Boundary, Algorithm, f64, f64, Option<u64>);

/// Every variant runs the first two, and a backend's default runs all.
const CASES: [Case; 10] = {
    use {Algorithm::*, Boundary::*, LatticeKind::*};
    [
        (Square, &[1090, 122], Periodic, Metropolis, 1.0, 0.0, None),
        (Cubic, &[67, 5, 9], Open, Glauber, -1.0, 0.7, Some(400)),
        (Square, &[6, 10], Periodic, Glauber, 1.0, 0.0, None),
        (Square, &[130, 34], Periodic, Metropolis, -0.8, 0.3, Some(128)),
        (Cubic, &[66, 6, 4], Periodic, Metropolis, 1.0, 0.0, None),
        (Square, &[131, 40], Periodic, SwendsenWang, 1.1, 0.0, None),
        (Cubic, &[40, 5, 6], Open, SwendsenWang, -0.6, 0.1, None),
        (Triangular, &[67, 35], Open, Metropolis, -0.5, 0.4, None),
        (Square, &[18, 71], Periodic, Kawasaki, 1.0, 0.0, None),
        (Chain, &[1001], Open, Metropolis, 1.0, -0.2, None),
    ]
};

/// Checks every kernel of the wanted backends, and hands over each outcome as soon as it is known.
pub(crate) fn verify(hardware: &Hardware, mut report: impl FnMut(&Check)) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for kernel in kernels(hardware, None)? {
        let hardware = &kernel.hardware;
        let mut note = |name: String, outcome: Result<bool>| {
            let name = outcome.as_ref().map_or_else(
                |error| message!("{name}: {}", error.message().nested()),
                |_| message!("{name}"),
            );
            checks.push(Check { kernel: kernel.clone(), name, passed: outcome.unwrap_or(false) });
            report(&checks[checks.len() - 1]);
        };
        note("Philox known answers".into(), check_philox(hardware));
        // A slab size keeps a GPU from the kernel for small lattices.
        let mut in_slabs = hardware.clone();
        in_slabs.tuning.slab_bytes = Some(1 << 20);
        let deep = check_deep_digits(hardware)
            .and_then(|right| Ok(right && check_deep_digits(&in_slabs)?));
        note("thresholds that differ in each of 64 digits".into(), deep);
        for (number, &(kind, sides, boundary, algorithm, coupling, field, slab_bytes)) in
            CASES[..if kernel.default { CASES.len() } else { 2 }].iter().enumerate()
        {
            let model =
                Model { coupling, field, ..Model::new(Lattice::new(kind, sides, boundary)?) };
            let mut hardware = hardware.clone();
            hardware.tuning.slab_bytes = slab_bytes;
            let name = format!("{algorithm} equals the reference on {model}");
            // A GPU has other shaders for one chain than for several.
            let setup =
                Setup { chains: [1, 4][number % 2], ..Setup::new(model, algorithm, 0.4, 7) };
            note(name, check_trajectory(&setup, &hardware, 5));
        }
        if kernel.default {
            for model in coupled_models()? {
                let name = format!("metropolis equals the reference on {model}");
                note(
                    name,
                    check_trajectory(
                        &Setup::new(model, Algorithm::Metropolis, 0.4, 7),
                        hardware,
                        5,
                    ),
                );
            }
            let kinds = [(Randomness::PmJ, 0.4), (Randomness::SiteDilution, 0.1)];
            let glass =
                Model::new(Lattice::square(18)?).with_disorder(Disorder::new(&kinds, 7)?)?;
            for algorithm in [Algorithm::Glauber, Algorithm::Tempering] {
                let name = format!("{algorithm} equals the reference on {glass}");
                note(
                    name,
                    check_trajectory(&Setup::new(glass.clone(), algorithm, 0.8, 7), hardware, 5),
                );
            }
            let model = Model::new(Lattice::square(200)?);
            let cold = Setup::new(model, Algorithm::Glauber, f64::INFINITY, 7);
            let name = "glauber equals the reference at T = 0".into();
            note(name, check_trajectory(&cold, hardware, 5));
            note(
                "energy and specific heat within 4σ of Kaufman's".into(),
                matches_kaufman(&kernel),
            );
        }
    }
    Ok(checks)
}

/// A lattice with several shells, signs and fixed spins, and a graph.
fn coupled_models() -> Result<[Model; 2]> {
    let lattice = Lattice::bounded(
        LatticeKind::Square,
        &[21, 70],
        &[Boundary::Antiperiodic, Boundary::UpDown],
    )?;
    let edges = Vec::from_iter(
        (0..300).map(|edge| (edge % 100, (edge + 1 + edge / 7) % 100, [1.0, -1.0][edge % 5 % 2])),
    );
    Ok([
        Model::new(lattice).with_couplings(&[1.0], -0.7)?,
        Model::new(Graph::new(100, &edges, &[])?),
    ])
}

fn matches_kaufman(kernel: &Kernel) -> Result<bool> {
    let side = if kernel.backend == Backend::Reference { 16 } else { 64 };
    let setup = Setup::new(Model::new(Lattice::square(side)?), Algorithm::Metropolis, 0.35, 7);
    let settings = RunSettings { length: Length::Sweeps(6000), ..setup.into() };
    let summary = Run::new(settings, &kernel.hardware)?.finish()?;
    Ok([Observable::Energy, Observable::SpecificHeat].iter().all(|observable| {
        let estimate = summary.observables[observable];
        let values = estimate.mean.zip(estimate.exact).zip(estimate.error);
        values.is_some_and(|((mean, exact), error)| (mean - exact).abs() < 4.0 * error)
    }))
}
