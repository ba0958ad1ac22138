//! Studies: many runs over sizes, temperatures and algorithms, and the fits to their results.

mod critical;
mod curves;
mod dynamic;
mod merge;
mod paused;
mod point;
mod scaling;
mod schedule;
mod settings;
mod summary;
mod tasks;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::curves::CurvePoint;
pub use self::dynamic::Fit;
use self::paused::Paused;
pub(crate) use self::point::Outcome;
pub use self::point::Point;
pub use self::scaling::{Crossing, Meeting, Scaling};
use self::settings::expected_cost;
pub(crate) use self::settings::size_of;
pub use self::settings::{Aim, StudySettings};
pub use self::summary::StudySummary;
use super::crew::{Crew, Crewed};
use super::{Configurations, Run, RunSettings};
use crate::engine::{Backend, Hardware, Seat, Setup};
use crate::error::Result;
use crate::job::{Checkpoint, Ending, Job, Kind, Pace, Progress, Reader, Writer, require_same};
use crate::model::Model;

/// A scan over temperatures, or a study of critical slowing down.
///
/// ```
/// use isinglass::{Aim, Hardware, Lattice, Length, Model, Study, StudySettings};
///
/// let aim = Aim::Scan { length: Length::Ess(2000.0), snapshots: false };
/// let models = vec![Model::new(Lattice::square(8)?), Model::new(Lattice::square(16)?)];
/// let settings = StudySettings::new(aim, models, vec![0.41, 0.44, 0.47], 1);
/// let scaling = Study::new(settings, &Hardware::default())?.finish()?.scaling.unwrap();
/// assert!((scaling.critical_temperature.mean.unwrap() - 2.269).abs() < 0.05);
/// # Ok::<(), isinglass::Error>(())
/// ```
pub struct Study {
    state: StudyState,
    hardware: Hardware,
    runs: Vec<RunSettings>,
    /// See [`StudySettings::queue`].
    queue: Vec<usize>,
    companies: Vec<Option<Arc<schedule::Company>>>,
    active: Vec<Active>,
    paused: Paused,
    /// Of the finished points, each of which is a set.
    configurations: Configurations,
    pace: Pace,
    crew: Option<Crew>,
}

/// All of a study but the runs that are under way.
#[derive(Serialize, Deserialize)]
struct StudyState {
    settings: StudySettings,
    /// By their place among [`StudySettings::runs`].
    done: BTreeMap<usize, Outcome>,
}

struct Active {
    index: usize,
    run: Run,
    seconds: f64,
}

impl Active {
    /// Reads the run of a point.
    fn load(
        reader: &mut Reader,
        (index, seconds): (usize, f64),
        seat: impl FnOnce(&Setup) -> Result<Seat>,
    ) -> Result<Self> {
        reader.item::<Kind>()?;
        Ok(Self { index, run: Run::load(reader, |own| seat(&own.setup))?, seconds })
    }
}

impl Study {
    /// Checks the settings. Each point is allocated when its turn comes.
    pub fn new(settings: StudySettings, hardware: &Hardware) -> Result<Self> {
        settings.forecast(hardware)?;
        Ok(Self::assemble(StudyState { settings, done: BTreeMap::new() }, hardware))
    }

    fn assemble(state: StudyState, hardware: &Hardware) -> Self {
        let runs = state.settings.runs();
        Self {
            queue: state.settings.queue(&runs),
            companies: schedule::companies(&runs, hardware),
            runs,
            state,
            hardware: hardware.clone(),
            active: Vec::new(),
            paused: Paused::default(),
            configurations: Configurations::default(),
            pace: Pace::default(),
            crew: None,
        }
    }

    pub(super) fn load(reader: &mut Reader, hardware: &Hardware) -> Result<Self> {
        let state: StudyState = reader.state()?;
        state.settings.validate().map_err(|cause| reader.damaged(cause.message().nested()))?;
        let mut study = Self::assemble(state, hardware);
        for (index, seconds) in reader.item::<Vec<(usize, f64)>>()? {
            if study.active.len() < study.room_beside(index)? {
                let active =
                    Active::load(reader, (index, seconds), |own| study.seat_for(index, own))?;
                study.active.push(active);
            } else {
                let mut active = Active::load(reader, (index, seconds), |own| {
                    Seat::alone(own, &Backend::Cpu.into())
                })?;
                study.paused.set(index, active.paused(study.settings())?)?;
            }
        }
        study.configurations = Configurations::load(study.settings().configurations > 0, reader)?;
        Ok(study)
    }

    /// Takes over `settings`, which may differ from this study's own only in what is fitted.
    pub fn refit(&mut self, mut settings: StudySettings) -> Result<()> {
        let own = &mut self.state.settings;
        own.fit_from = settings.fit_from;
        settings.command.clone_from(&own.command);
        require_same(own, &settings)
    }

    /// Runs to the end and returns the result.
    pub fn finish(&mut self) -> Result<StudySummary> {
        while !self.is_finished() {
            self.step(Duration::from_millis(250))?;
        }
        Ok(self.summary())
    }

    /// What this study is to do.
    pub fn settings(&self) -> &StudySettings {
        &self.state.settings
    }

    /// The finished points and those under way, in order.
    pub(crate) fn outcomes(&self) -> Vec<Cow<'_, Outcome>> {
        let done = self.state.done.iter().map(|(&index, outcome)| (index, Cow::Borrowed(outcome)));
        let mut outcomes: BTreeMap<_, _> = done.collect();
        let started = self.active.iter().filter(|active| active.seconds > 0.0);
        outcomes.extend(started.map(|active| {
            (active.index, Cow::Owned(Outcome::of(&active.run, active.seconds, self.settings())))
        }));
        let paused =
            self.paused.standings.iter().filter(|(_, own)| own.outcome.point.seconds > 0.0);
        outcomes.extend(paused.map(|(&index, own)| (index, Cow::Borrowed(&own.outcome))));
        outcomes.into_values().collect()
    }

    /// The configurations of the finished points, and each point that has some with its set and its model.
    pub(crate) fn configurations(&self) -> (&Configurations, Vec<(usize, &Model, &Point)>) {
        let sets = self.configurations.sets().into_iter().filter_map(|index| {
            Some((index, &self.runs.get(index)?.setup.model, &self.state.done.get(&index)?.point))
        });
        (&self.configurations, sets.collect())
    }

    /// The points that are neither done nor active, the longest first.
    fn waiting(&self) -> Vec<usize> {
        let mut queue = self.queue.clone();
        queue.retain(|index| {
            !self.state.done.contains_key(index)
                && self.active.iter().all(|active| active.index != *index)
        });
        queue
    }
}

impl Job for Study {
    type Summary = StudySummary;

    fn step(&mut self, duration: Duration) -> Result<()> {
        let hardware = self.hardware.clone();
        match hardware.several_ranks() {
            Some(ranks) => self.lead(ranks, &hardware, duration),
            None => self.work(duration),
        }
    }

    fn is_finished(&self) -> bool {
        self.active.is_empty() && self.state.done.len() >= self.queue.len()
    }

    fn progress(&self) -> Progress {
        let (queue, cost) = (&self.queue, |index: &usize| expected_cost(&self.runs[*index].setup));
        let active = self.active.iter().map(|own| (&own.index, own.run.progress().fraction));
        let paused = self.paused.standings.iter().map(|(index, own)| (index, own.fraction));
        let under_way: f64 =
            active.chain(paused).map(|(index, fraction)| cost(index) * fraction).sum();
        let fraction = (self.state.done.keys().map(cost).sum::<f64>() + under_way)
            / queue.iter().map(cost).sum::<f64>();
        Progress {
            fraction,
            status: format!("{} of {} points", self.state.done.len(), queue.len()),
        }
    }

    fn conclude(&mut self, ending: Ending) -> Result<StudySummary> {
        self.recall()?;
        // The fits take a second for 10,000 points, and after a signal there is none to spare.
        Ok(self.summarise(ending != Ending::Interrupted))
    }

    fn checkpoint(&mut self) -> Option<&mut dyn Checkpoint> {
        Some(self)
    }
}

impl Checkpoint for Study {
    fn save(&mut self, writer: &mut Writer) -> Result<()> {
        self.recall()?;
        writer.item(&Kind::Study)?;
        writer.item(&self.state)?;
        let active = self.active.iter().map(|active| (active.index, active.seconds));
        let paused =
            self.paused.standings.iter().map(|(&index, own)| (index, own.outcome.point.seconds));
        writer.item(&Vec::from_iter(active.chain(paused)))?;
        self.active.iter_mut().try_for_each(|active| active.run.save(writer))?;
        self.paused
            .runs
            .keys()
            .try_for_each(|index| writer.bytes(&self.paused.runs.bytes(index)?))?;
        self.configurations.save(self.settings().configurations > 0, writer)
    }
}
