//! The result of a study.

use serde::Serialize;

use super::{Aim, Fit, Outcome, Point, Scaling, Study, StudySettings, dynamic, size_of};
use crate::job::Job;
use crate::message::{MAX_SWEEPS, MERGE, Message, SWEEPS, message};
use crate::model::Model;
use crate::study::Length;
use crate::study::configurations::unconverged_note;
use crate::study::free_energy::integrate;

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
    /// Whether every point of this shard has ended.
    pub finished: bool,
    /// Whether they have all converged too.
    pub converged: bool,
    /// Reservations about the result.
    pub notes: Vec<Message>,
    /// For a scan.
    #[serde(flatten)]
    pub scaling: Option<Scaling>,
    /// For a study of slowing down.
    pub fits: Vec<Fit>,
    /// The points that have been started.
    pub points: Vec<Point>,
    /// The same for those that were added for the free energy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hotter_points: Vec<Point>,
}

impl Study {
    /// Analyses the points so far. A shard has no fits.
    pub fn summary(&self) -> StudySummary {
        self.summarise(true)
    }

    pub(super) fn summarise(&self, fitted: bool) -> StudySummary {
        let (settings, outcomes) = (self.settings().clone(), self.outcomes());
        let mut points: Vec<Point> = outcomes.iter().map(|outcome| outcome.point.clone()).collect();
        // The integral needs every point, and a shard or an unfinished study lacks some.
        let is_integrated = settings.free_energy && settings.shard.is_none() && self.is_finished();
        for points in points.chunk_by_mut(|a, b| a.size == b.size).filter(|_| is_integrated) {
            let model = settings.models.iter().find(|model| size_of(model) == points[0].size);
            if let Some(model) = model {
                integrate(
                    model,
                    points.iter_mut().rev().map(|own| (own.beta, &mut own.observables)),
                );
            }
        }
        let (points, hotter_points): (Vec<_>, Vec<_>) =
            points.into_iter().partition(|point| settings.asks_for(point.beta));
        let outcomes = outcomes.iter().map(AsRef::as_ref);
        let outcomes: Vec<&Outcome> =
            outcomes.filter(|own: &&Outcome| settings.asks_for(own.point.beta)).collect();
        let (marked, waiting) =
            (points.iter().filter(|point| !point.converged).count(), self.waiting().len());
        let (mut notes, mut scaling, mut fits) = (Vec::new(), None, Vec::new());
        match (&settings.aim, settings.shard) {
            (_, Some((shard, shards))) => notes.push(message!(
                "This is shard {shard} of {shards}; `{MERGE}` joins them and makes the fits."
            )),
            _ if !fitted => notes.push("The fits are left to `resume` or `render`.".into()),
            (Aim::Slowing { .. }, _) => {
                let (found, reason) = dynamic::fits(&settings, &points);
                notes.extend(reason.map(|reason| message!("No z: {}.", reason.nested())));
                fits = found;
            }
            (Aim::Scan { .. }, _) => {
                let (found, note) = Scaling::new(&settings, &outcomes);
                notes.extend(note);
                scaling = Some(found);
            }
        }
        let lacking = points.iter().filter(|point| point.lacks_errors(&settings.models[0])).count();
        if lacking > 0 {
            notes.push(message!(
                "At {lacking} point(s), rare states leave some observables without an error; `withheld` \
                 in the JSON says why. No curve passes through such a point."
            ));
        }
        if marked > 0 {
            notes.push(message!(
                "{marked} point(s) have not converged, and are left out of all fits and curves."
            ));
        }
        if marked > 0 && settings.configurations > 0 {
            notes.push(unconverged_note("such a point"));
        }
        let unconverged = || hotter_points.iter().filter(|point| !point.converged);
        if let Some(hottest) = unconverged().filter_map(|point| point.temperature).reduce(f64::max)
        {
            let is_fixed = matches!(settings.aim, Aim::Scan { length: Length::Sweeps(_), .. });
            let limit = if is_fixed { SWEEPS } else { MAX_SWEEPS };
            notes.push(message!(
                "{} run(s) that were added for the free energy have not converged, the hottest at T = {hottest:.4}. \
                 f and s have no errors from there down; allow more `{limit}`, or try a smaller lattice.",
                unconverged().count()
            ));
        }
        if waiting > 0 {
            notes.push(message!("{waiting} point(s) have not been started."));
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
            sweeps: points.iter().chain(&hotter_points).map(|point| point.sweeps).sum(),
            finished: self.is_finished(),
            converged: self.is_finished() && marked == 0 && unconverged().count() == 0,
            settings,
            notes,
            scaling,
            fits,
            points,
            hotter_points,
        }
    }
}
