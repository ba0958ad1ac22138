//! One stack on its way to equilibrium: windows of time that double, each with its review.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::harvest::{Harvest, Picked};
use super::settings::{AverageSettings, Part, Question};
use crate::engine::stack::{LANES, Plan, ROUND_TRIPS, State, Travel};
use crate::engine::{Running, Stacker, WOLFF_WARM_UP, goes_site_by_site, samples_of};
use crate::error::Result;
use crate::job::Writer;
use crate::measure::ensemble::{Bins, Pairs, Pool, Window, Yield};
use crate::model::Dynamics;
use crate::rng::{MAX_SWEEPS, derived_seed};
use crate::study::Length;

/// The measurements in the first window that can be the last.
const FIRST_MEASUREMENTS: u64 = 128;

/// What a window says of the systems of one stack.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub times: Range<u64>,
    /// Those of one system at one temperature.
    pub measurements: u64,
    /// For each lane, and within that for each point.
    pub yields: Vec<Vec<Yield>>,
    /// For each point, see [`Window::distribution`].
    pub distributions: Vec<Vec<[f64; 2]>>,
    pub travel: Travel,
    /// In the first stack of a run, the packed spins of two chains of its first lane.
    pub spins: Vec<Vec<u64>>,
    #[serde(default)]
    pub draws: Pairs,
    /// Set once the window has turned out to be the last, if anything is to follow it.
    #[serde(default)]
    pub harvest: Option<Harvest>,
}

/// What a checkpoint keeps of a [`Course`], beside its stack.
#[derive(Serialize, Deserialize)]
pub(super) struct Progress {
    /// The number of its part, and its own.
    pub key: [usize; 2],
    pub window: Window,
    /// That of the window before.
    pub latest: Option<Outcome>,
}

pub(super) struct Course {
    pub progress: Progress,
    pub running: Running,
}

impl AverageSettings {
    /// The sweeps between measurements, the first sweep that counts, and the end of the first window that
    /// can be the last.
    fn timetable(&self, dynamics: Dynamics, exchanges: bool) -> [u64; 3] {
        let usual = match () {
            () if self.question == Question::Slowing || goes_site_by_site(dynamics) => 1,
            () if exchanges => 8,
            () => 2,
        };
        let every = self.measure_every.unwrap_or(usual);
        let mut half = FIRST_MEASUREMENTS * every;
        while half < self.burn_in.unwrap_or(0) {
            half *= 2;
        }
        let end = match self.length {
            Length::Ess(_) if 2 * half <= self.last_sweep() => return [every, half, 2 * half],
            Length::Ess(_) => self.last_sweep(),
            Length::Sweeps(sweeps) => sweeps,
        };
        let start = self.burn_in.unwrap_or(end / 2).min(end - 1);
        let every = self
            .measure_every
            .unwrap_or(((end - start) / (4 * FIRST_MEASUREMENTS)).clamp(1, usual));
        // The test for drift needs a window before the last.
        let start = start.max(2 * every);
        // The last multiple of the interval must be measured.
        [every.min(end), start.min(end - end % every.min(end) - 1), end]
    }

    fn last_sweep(&self) -> u64 {
        self.max_sweeps.clamp(1, MAX_SWEEPS - 1)
    }
}

impl Course {
    pub(super) fn start(
        settings: &AverageSettings,
        (part, stacker): (&Part, &Stacker),
        key: [usize; 2],
    ) -> Result<Self> {
        let Plan { setup, ladder, .. } = &stacker.plan;
        let (samples, seed) =
            (samples_of(&setup.model, key[1]), derived_seed(setup.seed, &[key[1] as u64]));
        let [every, start, _] = settings.timetable(setup.dynamics, ladder.exchanges);
        let window =
            Window::new(&stacker.plan, samples.len(), (start / 2..start, every), part.asked());
        Ok(Self {
            progress: Progress { key, window, latest: None },
            running: stacker.start(samples, seed)?,
        })
    }

    /// `None` unless both parts have the sizes that the plan gives them.
    pub(super) fn resume(stacker: &Stacker, progress: Progress, state: State) -> Option<Self> {
        let (plan, samples) =
            (&stacker.plan, samples_of(&stacker.plan.setup.model, progress.key[1]));
        let fits = state.fits(plan.wiring.sites, &plan.ladder)
            && progress.window.is_like(&Window::new(plan, samples.len(), (0..0, 1), &[]));
        fits.then(|| Self { progress, running: stacker.resume(state, samples) })
    }

    /// Writes the parts that [`Self::resume`] takes.
    pub(super) fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.item(&(&self.progress, &self.running.stack.state))
    }

    pub(super) fn sweeps(&self) -> u64 {
        self.running.stack.state.sweeps
    }

    fn harvest(&self) -> Option<(&Outcome, &Harvest)> {
        let outcome = self.progress.latest.as_ref()?;
        Some((outcome, outcome.harvest.as_ref()?))
    }

    /// The time at which its work next changes, and the sweeps between measurements until then.
    pub(super) fn next_stop(&self) -> [u64; 2] {
        let Window { ref times, every, .. } = self.progress.window;
        match self.harvest() {
            Some((outcome, harvest)) => [harvest.next_time(outcome.times.end), u64::MAX],
            None if self.sweeps() < times.start => [times.start, u64::MAX],
            None => [times.end, every],
        }
    }

    /// Does what is due at such a stop. Returns the configurations that it gives, and the outcome if that was the last.
    pub(super) fn arrive(
        &mut self,
        settings: &AverageSettings,
        part: &Part,
        plan: &Plan,
    ) -> (Vec<Picked>, Option<Outcome>) {
        let latest = &mut self.progress.latest;
        if let Some(harvest) = latest.as_mut().and_then(|own| own.harvest.as_mut()) {
            let (picked, is_complete) =
                (harvest.take(settings, part, &self.running.stack), harvest.is_complete());
            return (picked, latest.take_if(|_| is_complete));
        }
        let has_ended = self.sweeps() == self.progress.window.times.end;
        let Some(outcome) = has_ended.then(|| self.review(settings, part, plan)).flatten() else {
            return (Vec::new(), None);
        };
        let harvest = Harvest::new(
            settings,
            part,
            &self.running.stack.samples,
            (&outcome.yields, outcome.times.end),
        );
        self.progress.latest = Some(Outcome { harvest, ..outcome });
        (Vec::new(), self.progress.latest.take_if(|own| own.harvest.is_none()))
    }

    /// Judges the window that has just ended. Returns its outcome if that is final, and otherwise opens
    /// the next window. No sample is ever dropped: all go on until the slowest has mixed.
    fn review(&mut self, settings: &AverageSettings, part: &Part, plan: &Plan) -> Option<Outcome> {
        let [every, start, first_end] =
            settings.timetable(part.setup.dynamics, part.ladder.exchanges);
        let (now, outcome) = (self.sweeps(), self.outcome(settings, part));
        let is_final = match settings.length {
            _ if now < first_end => false,
            Length::Ess(_) => {
                2 * now > settings.last_sweep() || outcome.as_ref().is_some_and(Outcome::is_settled)
            }
            Length::Sweeps(_) => true,
        };
        if is_final {
            return outcome;
        }
        let stack = &mut self.running.stack;
        let times = if now < first_end { start..first_end } else { now..2 * now };
        self.progress.window = Window::new(plan, stack.samples.len(), (times, every), part.asked());
        self.progress.latest = outcome;
        stack.state.exchanged.fill(0);
        stack.state.trips = [0; LANES];
        None
    }

    /// `None` if the window holds no measurement.
    fn outcome(
        &self,
        settings: &AverageSettings,
        Part { setup, ladder, points, .. }: &Part,
    ) -> Option<Outcome> {
        let (Progress { key, window, latest }, stack) = (&self.progress, &self.running.stack);
        let (lanes, rungs, shape) = (stack.samples.len(), ladder.rungs(), setup.model.shape());
        let sweeps = self.sweeps() - if latest.is_some() { window.times.start } else { 0 };
        let travel = Travel::of(ladder, &stack.state, lanes, sweeps);
        let ess = if let Length::Ess(ess) = settings.length { ess / LANES as f64 } else { 1.0 };
        let is_warm = setup.dynamics != Dynamics::Wolff || window.times.start >= WOLFF_WARM_UP;
        let of_lane = |lane: usize| {
            let has_travelled = !ladder.exchanges || travel.trips[lane] >= ROUND_TRIPS;
            let at = |(point, &rung): (usize, &usize)| {
                let before = latest.as_ref().map(|latest| &latest.yields[lane][point].thermal);
                let own = window.result([lane, lanes], [rung, rungs], ess, before);
                Yield { has_mixed: own.has_mixed && has_travelled && is_warm, ..own }
            };
            points.iter().enumerate().map(at).collect()
        };
        let spins = |copy: usize| {
            let mut words = vec![0; shape.words()];
            stack.state.read(shape, [0, copy], 0, &mut words);
            words
        };
        let is_drawn = settings.question == Question::Run && key[1] == 0;
        (window.count > 0).then(|| Outcome {
            times: window.times.clone(),
            measurements: window.count * ladder.chains as u64,
            yields: (0..lanes).map(of_lane).collect(),
            distributions: points
                .iter()
                .map(|&rung| window.distribution(Bins::new(shape.sites()), [rung, rungs]))
                .collect(),
            travel: travel.clone(),
            spins: [0, ladder.pairs()].into_iter().filter(|_| is_drawn).map(spins).collect(),
            draws: window.draws.clone(),
            harvest: None,
        })
    }
}

impl Outcome {
    fn is_settled(&self) -> bool {
        let is_steady = |point: usize| {
            let mut pool = Pool::default();
            self.yields.iter().for_each(|lane| pool.add(&lane[point].thermal));
            !pool.is_drifting()
        };
        self.yields.iter().flatten().all(|own| own.has_mixed)
            && (0..self.distributions.len()).all(is_steady)
    }
}
