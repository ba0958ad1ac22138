//! Averages over the samples of a disordered model, with the overlaps of their chains.

mod course;
mod crossings;
mod free_energy;
mod harvest;
mod merge;
mod settings;
mod summary;
mod tasks;
mod totals;
mod work;

use std::time::{Duration, Instant};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use self::course::{Course, Outcome};
pub use self::crossings::Transition;
use self::settings::Part;
pub use self::settings::{AverageSettings, Question};
pub use self::summary::{AverageSummary, SizeSummary};
use self::work::{Desk, Work};
use crate::engine::stack::{LANES, State};
use crate::engine::{Hardware, Placement, Stacker};
use crate::error::{Result, require};
use crate::job::{
    Archive, Checkpoint, Ending, Forecast, Job, Kind, Progress, Reader, Status, Writer,
    require_same,
};
use crate::measure::ensemble::Pairs;
use crate::message::{DISORDER, SAMPLES};
use crate::model::Model;
use crate::study::configurations::disk_bytes;
use crate::study::crew::{Crew, Crewed};
use crate::study::{Configurations, Length};

/// A run, a scan or a study of slowing down over many samples, 32 at a time. A model with one sample is
/// repeated 32 times instead, with independent thermal noise.
///
/// ```
/// use isinglass::model::{Disorder, Randomness};
/// use isinglass::study::{Average, AverageSettings, Question};
/// use isinglass::{Hardware, Lattice, Model, Observable};
///
/// // On the Nishimori line, tanh β = 1 − 2p, the energy is −2 (1 − 2p) at any size.
/// let mut disorder = Disorder::new(&[(Randomness::PmJ, 0.25)], 1)?;
/// disorder.samples = 256;
/// let model = Model::new(Lattice::square(6)?).with_disorder(disorder)?;
/// let settings = AverageSettings::new(Question::Run, vec![model], vec![0.5f64.atanh()], 1);
/// let summary = Average::new(settings, &Hardware::default())?.finish()?;
/// let energy = summary.points[0].observables[&Observable::Energy];
/// assert!((energy.mean.unwrap() + 1.0).abs() < 4.0 * energy.error.unwrap());
/// # Ok::<(), isinglass::Error>(())
/// ```
pub struct Average {
    state: AverageState,
    /// One for each part.
    stackers: Vec<(Stacker, Placement)>,
    /// The outcomes of finished stacks, under the numbers of their part and their own.
    archive: Archive<[usize; 2]>,
    /// Each point is a set, and each stack a batch.
    configurations: Configurations,
    active: Vec<Course>,
    /// The stacks that have begun, and for which there is no thread or card here now, as a checkpoint has them.
    paused: Archive<[usize; 2]>,
    /// See [`Desk::waiting`].
    waiting: Vec<[usize; 2]>,
    hardware: Hardware,
    crew: Option<Crew>,
}

/// All of an average but its stacks and their outcomes.
#[derive(Serialize, Deserialize)]
struct AverageState {
    settings: AverageSettings,
    parts: Vec<Part>,
    seconds: f64,
    updates: f64,
    /// Where its last part ran last.
    placement: Option<Placement>,
}

impl AverageSettings {
    /// Checks the settings, and says what the largest size will cost.
    pub fn forecast(&self, hardware: &Hardware) -> Result<Forecast> {
        let parts = self.parts()?;
        let Part { setup, ladder, .. } = &parts[parts.len() - 1];
        let sweeps = if let Length::Sweeps(sweeps) = self.length { Some(sweeps) } else { None };
        let results = 400
            * parts.iter().map(|part| part.points.len()).sum::<usize>()
            * self.samples().max(LANES);
        let row =
            parts[0].structure().filter(|_| self.correlations).map_or(0, |own| own.row_length());
        let draws = 20 * Pairs::most(&setup.model) * parts.len() * self.betas.len();
        let results = results + (draws + 9 * row) * self.samples().max(LANES);
        let files = parts
            .iter()
            .map(|part| disk_bytes(&part.setup.model, self.configurations * self.betas.len()));
        let forecast =
            Forecast::of_stacks(setup, (ladder, self.stacks()), hardware, sweeps, results as u64)?;
        Ok(forecast.with_files(files.fold(0, u64::saturating_add)))
    }
}

impl Average {
    /// Checks the settings and finds the ladders. Each stack is allocated when its turn comes.
    pub fn new(settings: AverageSettings, hardware: &Hardware) -> Result<Self> {
        let state = AverageState {
            parts: settings.parts()?,
            settings,
            seconds: 0.0,
            updates: 0.0,
            placement: None,
        };
        Self::assemble(state, Archive::default(), hardware)
    }

    fn assemble(
        state: AverageState,
        archive: Archive<[usize; 2]>,
        hardware: &Hardware,
    ) -> Result<Self> {
        // A finished average may yet get more samples.
        let stacker =
            |part: &Part| hardware.stacker(&part.setup, &part.ladder, state.settings.stacks());
        let stackers = state.parts.iter().map(stacker).collect::<Result<_>>()?;
        let mut average = Self {
            state,
            stackers,
            archive,
            configurations: Configurations::default(),
            active: Vec::new(),
            paused: Archive::default(),
            waiting: Vec::new(),
            hardware: hardware.clone(),
            crew: None,
        };
        average.list_waiting();
        Ok(average)
    }

    /// All stacks of this shard, the largest size last.
    fn keys(&self) -> impl Iterator<Item = [usize; 2]> {
        let AverageState { settings, parts, .. } = &self.state;
        let of_part = move |part| (0..settings.stacks()).rev().map(move |stack| [part, stack]);
        (0..parts.len()).flat_map(of_part).filter(|&key| settings.owns(key))
    }

    fn list_waiting(&mut self) {
        let is_begun = |key| {
            self.archive.holds(key)
                || self.paused.holds(key)
                || self.active.iter().any(|own| own.progress.key == key)
        };
        self.waiting = self.keys().filter(|&key| !is_begun(key)).collect();
    }

    pub(super) fn load(reader: &mut Reader, hardware: &Hardware) -> Result<Self> {
        let state: AverageState = reader.item()?;
        state.settings.validate().map_err(|cause| reader.damaged(cause.message().nested()))?;
        let mut average = Self::assemble(state, Archive::load(reader)?, hardware)?;
        for _ in 0..reader.item::<usize>()? {
            let course = average.load_course(reader)?;
            if average.has_room(course.progress.key) {
                average.active.push(course);
            } else {
                average.paused.replace(
                    course.progress.key,
                    &Writer::into_bytes(|writer| course.save(writer))?,
                )?;
            }
        }
        average.configurations =
            Configurations::load(average.settings().configurations > 0, reader)?;
        average.list_waiting();
        Ok(average)
    }

    /// Reads a stack that is under way.
    fn load_course(&self, reader: &mut Reader) -> Result<Course> {
        let (progress, state): (course::Progress, State) = reader.item()?;
        let stacker = self.stackers.get(progress.key[0]);
        let course = stacker.and_then(|(stacker, _)| Course::resume(stacker, progress, state));
        course.ok_or_else(|| reader.damaged("a stack does not fit its model"))
    }

    /// Whether that stack can be at work here beside the active ones. With a crew, none is.
    fn has_room(&self, [part, _]: [usize; 2]) -> bool {
        let room = self.stackers[part].0.flight().max(rayon::current_num_threads());
        self.hardware.several_ranks().is_none() && self.active.len() < room
    }

    /// Takes over `settings`, which may differ from this average's own in having more samples, and in
    /// what is fitted.
    pub fn extend(&mut self, settings: AverageSettings) -> Result<()> {
        let (samples, own) = (settings.samples(), &mut self.state.settings);
        own.fit_from = settings.fit_from;
        require_same(
            own,
            &AverageSettings { command: own.command.clone(), ..settings }
                .with_samples(own.samples()),
        )?;
        self.add_samples(samples)
    }

    /// Goes on to `samples` samples in all. The result is that of an average that had them from the start.
    pub fn add_samples(&mut self, samples: usize) -> Result<()> {
        self.recall().map(|()| self.crew = None)?;
        let (before, state) = (self.settings().samples(), &mut self.state);
        if samples == before {
            return Ok(());
        }
        require!(
            state.settings.models[0].disorder.is_some(),
            "a model without `{DISORDER}` has no `{SAMPLES}`"
        );
        require!(
            samples > before,
            "the job has {before} samples already; `{SAMPLES}` counts them all"
        );
        let settings = state.settings.clone().with_samples(samples);
        settings.validate()?;
        state.settings = settings;
        let plans = self.stackers.iter_mut().map(|(stacker, _)| &mut stacker.plan.setup);
        let setups = state.parts.iter_mut().map(|part| &mut part.setup).chain(plans);
        setups.flat_map(|setup| &mut setup.model.disorder).for_each(|own| own.samples = samples);
        // The samples of a stack end together, so one that was not full is done again.
        let is_full = |[_, stack]: [usize; 2]| stack < before / LANES;
        self.archive.retain(is_full);
        self.paused.retain(is_full);
        self.configurations.retain(is_full);
        self.active.retain(|own| is_full(own.progress.key));
        self.list_waiting();
        Ok(())
    }

    /// Runs to the end and returns the result.
    pub fn finish(&mut self) -> Result<AverageSummary> {
        while !self.is_finished() {
            self.step(Duration::from_millis(250))?;
        }
        self.summary()
    }

    /// What this average is to do.
    pub fn settings(&self) -> &AverageSettings {
        &self.state.settings
    }

    /// The configurations, and the model of each point in turn, whose number is that of its set.
    pub(crate) fn configurations(&self) -> (&Configurations, impl Iterator<Item = &Model>) {
        let models =
            self.state.parts.iter().flat_map(|part| part.asked().iter().map(|_| &part.setup.model));
        (&self.configurations, models)
    }

    fn work(&mut self, deadline: Instant) -> Result<()> {
        for key in Vec::from_iter(self.paused.keys()) {
            if self.has_room(key) {
                self.active.push(self.load_course(&mut self.paused.bytes(key)?.into())?);
                self.paused.retain(|own| own != key);
            }
        }
        let Self { state, stackers, archive, configurations, active, waiting, .. } = self;
        let desk =
            Desk { active, waiting, archive, configurations, updates: &mut state.updates }.into();
        Work { settings: &state.settings, parts: &state.parts, stackers, desk, deadline }.run()
    }

    /// The outcomes of one part in order, each with the number of its stack. A stack that is under way
    /// gives that of its last whole window.
    fn outcomes(&self, part: usize) -> impl Iterator<Item = Result<(usize, Outcome)>> {
        (0..self.settings().stacks()).filter_map(move |stack| {
            let key = [part, stack];
            let outcome = if self.archive.holds(key) {
                self.archive.get(key)
            } else if self.paused.holds(key) {
                self.paused
                    .get(key)
                    .map(|(own, _): (course::Progress, IgnoredAny)| own.latest)
                    .transpose()?
            } else {
                Ok(self
                    .active
                    .iter()
                    .find(|own| own.progress.key == key)?
                    .progress
                    .latest
                    .clone()?)
            };
            Some(outcome.map(|outcome| (stack, outcome)))
        })
    }
}

impl Job for Average {
    type Summary = AverageSummary;

    fn step(&mut self, duration: Duration) -> Result<()> {
        let (hardware, started) = (self.hardware.clone(), Instant::now());
        match hardware.several_ranks() {
            Some(ranks) => self.lead(ranks, &hardware, duration)?,
            None => self.work(started + duration)?,
        }
        let ranks = hardware.rank_count();
        self.state.seconds += started.elapsed().as_secs_f64();
        self.state.placement = self.stackers.last().map(|(_, placement)| placement.clone());
        self.state.placement.iter_mut().for_each(|placement| placement.ranks = ranks);
        Ok(())
    }

    fn is_finished(&self) -> bool {
        self.active.is_empty() && self.waiting.is_empty() && self.paused.keys().next().is_none()
    }

    fn progress(&self) -> Progress {
        let cost =
            |[part, _]: [usize; 2]| (self.state.parts[part].setup.model.sites() as f64).powf(1.5);
        let share = |own: &Course| match self.settings().length {
            Length::Sweeps(sweeps) => own.sweeps() as f64 / sweeps as f64,
            Length::Ess(_) => 0.0,
        };
        let under_way: f64 =
            self.active.iter().map(|own| cost(own.progress.key) * share(own)).sum();
        let (done, sweep) =
            (self.archive.keys().count(), self.active.iter().map(Course::sweeps).max());
        // The sweeps of stacks on other ranks are not known here.
        let sweep = String::from_iter(sweep.map(|sweep| format!(", sweep {sweep}")));
        Progress {
            fraction: (self.archive.keys().map(cost).sum::<f64>() + under_way)
                / self.keys().map(cost).sum::<f64>().max(1.0),
            status: format!("{done} of {} stacks of {LANES}{sweep}", self.keys().count()),
        }
    }

    fn conclude(&mut self, _: Ending) -> Result<AverageSummary> {
        self.recall()?;
        self.summary()
    }

    fn status(&self, summary: &AverageSummary) -> Status {
        if self.chooses_its_length() && !summary.converged {
            Status::NotConverged
        } else {
            Status::Done
        }
    }

    fn chooses_its_length(&self) -> bool {
        self.settings().question == Question::Run
            && matches!(self.settings().length, Length::Ess(_))
    }

    fn checkpoint(&mut self) -> Option<&mut dyn Checkpoint> {
        Some(self)
    }
}

impl Checkpoint for Average {
    fn save(&mut self, writer: &mut Writer) -> Result<()> {
        self.recall()?;
        writer.item(&Kind::Average)?;
        writer.item(&self.state)?;
        self.archive.save(writer)?;
        writer.item(&(self.active.len() + self.paused.keys().count()))?;
        self.active.iter().try_for_each(|course| course.save(writer))?;
        self.paused.keys().try_for_each(|key| writer.bytes(&self.paused.bytes(key)?))?;
        self.configurations.save(self.settings().configurations > 0, writer)
    }
}
