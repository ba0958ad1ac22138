//! The result of a study.

use serde::Serialize;

use super::{Aim, Point, Scaling, Study, StudySettings};
use crate::model::{Algorithm, Model};
use crate::stats::{Measured, fit_power_law};
use crate::study::{Job, Observable};

/// The points, the fits and every setting: the content of `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct StudySummary {
    version: &'static str,
    /// `scan` or `slowing`.
    pub command: &'static str,
    /// The model at its first size.
    #[serde(flatten, serialize_with = "Model::flat")]
    pub model: Model,
    /// The seed of the whole study.
    pub seed: u64,
    /// What was asked for.
    pub settings: StudySettings,
    /// The sweeps of a chain, summed over the points.
    pub sweeps: u64,
    /// Whether every point of this share has ended.
    pub finished: bool,
    /// Whether they have all converged too.
    pub converged: bool,
    /// Reservations about the result.
    pub notes: Vec<String>,
    /// For a scan.
    #[serde(flatten)]
    pub scaling: Option<Scaling>,
    /// For a study of slowing down.
    pub fits: Vec<Fit>,
    /// The points that have been started.
    pub points: Vec<Point>,
}

/// A fit of τ ∝ L^z.
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    /// The dynamics.
    pub algorithm: Algorithm,
    /// The time is τ_int, except for a signed magnetisation, where it is the exponential time.
    pub observable: Observable,
    /// The exponent.
    pub z: Measured,
    /// τ at L = 1.
    pub amplitude: Option<f64>,
    /// Much more than 1 means that no single power fits.
    pub chi2_per_dof: Option<f64>,
    /// The sizes used.
    pub sizes: Vec<usize>,
    /// z between each of them and the next.
    pub local_slopes: Vec<Measured>,
}

impl Study {
    /// Analyses the points so far. A share has no fits.
    pub fn summary(&self) -> StudySummary {
        let (settings, outcomes) = (self.settings().clone(), self.outcomes());
        let points: Vec<Point> = outcomes.iter().map(|outcome| outcome.point.clone()).collect();
        let (marked, waiting) =
            (points.iter().filter(|point| !point.converged).count(), self.waiting().len());
        let (mut notes, mut scaling, mut fits) = (Vec::new(), None, Vec::new());
        match (&settings.aim, settings.shard) {
            (_, Some((share, shares))) => notes.push(format!("This is share {share} of {shares}; `isinglass merge` joins them and makes the fits.")),
            (Aim::Slowing { fit_from, .. }, _) => fits = dynamic_exponents(&points, &settings.models[0], *fit_from),
            (Aim::Scan { .. }, _) => {
                if scaling.insert(Scaling::new(&settings.models, &outcomes)).crossings.is_empty() && settings.models.len() > 1 {
                    notes.push("No Binder crossing was found where histograms overlap; try closer temperatures around T_c.".into());
                }
            }
        }
        if marked > 0 {
            notes.push(format!(
                "{marked} point(s) have not converged, and are left out of all fits and curves."
            ));
        }
        if waiting > 0 {
            notes.push(format!("{waiting} point(s) have not been started."));
        }
        if settings.chains == 1 || settings.start.is_identical() {
            notes.push(
                "One chain or identical starts: a metastable state could pass for equilibrium."
                    .into(),
            );
        }
        StudySummary {
            version: env!("CARGO_PKG_VERSION"),
            command: if let Aim::Scan { .. } = settings.aim { "scan" } else { "slowing" },
            model: settings.models[0].clone(),
            seed: settings.seed,
            sweeps: points.iter().map(|point| point.sweeps).sum(),
            finished: self.is_finished(),
            converged: self.is_finished() && marked == 0,
            settings,
            notes,
            scaling,
            fits,
            points,
        }
    }
}

fn dynamic_exponents(points: &[Point], model: &Model, fit_from: usize) -> Vec<Fit> {
    let observables = [Observable::abs_order(model), Observable::Energy, Observable::order(model)];
    let mut fits = Vec::new();
    for points in points.chunk_by(|a, b| a.algorithm == b.algorithm) {
        for observable in observables
            .into_iter()
            .filter(|observable| points.iter().any(|point| point.times.contains_key(observable)))
        {
            let usable = |point: &Point| {
                let tau = point.times.get(&observable).filter(|_| point.size >= fit_from)?;
                Some((point.size as f64, tau.mean?, tau.error?))
            };
            let usable: Vec<_> = points.iter().filter_map(usable).collect();
            let (law, sizes) =
                (fit_power_law(&usable), usable.iter().map(|point| point.0 as usize).collect());
            let (algorithm, z, amplitude) = (points[0].algorithm, law.exponent, law.amplitude);
            fits.push(Fit {
                algorithm,
                observable,
                z,
                amplitude,
                chi2_per_dof: law.chi2_per_dof,
                sizes,
                local_slopes: law.local_slopes,
            });
        }
    }
    fits
}
