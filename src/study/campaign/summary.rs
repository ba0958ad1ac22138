//! The result of a study.

use serde::Serialize;

use super::{Aim, Fit, Outcome, Point, Scaling, Study, StudySettings, dynamic};
use crate::job::Job;
use crate::message::{MERGE, Message, message};
use crate::model::Model;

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
}

impl Study {
    /// Analyses the points so far. A shard has no fits.
    pub fn summary(&self) -> StudySummary {
        self.summarise(true)
    }

    pub(super) fn summarise(&self, fitted: bool) -> StudySummary {
        let (settings, outcomes) = (self.settings().clone(), self.outcomes());
        let outcomes: Vec<&Outcome> = outcomes.iter().map(AsRef::as_ref).collect();
        let points: Vec<Point> = outcomes.iter().map(|outcome| outcome.point.clone()).collect();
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
                notes.extend(reason.map(|reason| message!("No z: {reason}.")));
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
