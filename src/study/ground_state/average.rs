//! The average of the ground-state energy over samples of the disorder.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;

use super::merge::{Clock, Glass, HITS, Merging, suits_packing, unit_of, usual_range};
use super::settings::AnnealSettings;
use super::tempered::{self, Lowest, Tempered};
use crate::anneal::{Cooling, CoolingShape};
use crate::engine::stack::LANES;
use crate::engine::{Hardware, Placement, locked};
use crate::error::{Result, require};
use crate::job::{Budget, Control, Ended, Forecast, Plan, Search, Searching, Status, Style};
use crate::measure::Observable;
use crate::message::{Message, RESTARTS, SAMPLES, SWEEPS, message};
use crate::model::Model;
use crate::rng::derived_seed;
use crate::stats::{Extrapolated, Moments};

/// The updates after which one sample is given up, which take about a minute of one core.
const PATIENCE: f64 = 2e11;
/// With fewer, the error of the mean is itself too uncertain.
const FEWEST_SAMPLES: usize = 16;

/// The [`Plan`] of an average over the samples of a model. The time limit is that of all together. Sweeps and
/// restarts, if they are given, are those of each sample.
#[derive(Clone, Debug)]
pub struct GroundStates(pub AnnealSettings);

/// The lowest state that was found of one sample.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct GroundSample {
    /// Its number.
    pub sample: usize,
    /// H / N.
    pub energy: f64,
    /// H.
    pub total_energy: f64,
    /// The independent searches that reached it.
    pub hits: usize,
    /// Whether those are enough to trust it.
    pub found_again: bool,
    /// `tempering` or `merging`.
    pub method: &'static str,
    /// How far H / N still fell after it had first been found again.
    pub late_gain: f64,
}

/// The mean ground-state energy.
#[derive(Clone, Debug, Serialize)]
pub struct GroundAverage {
    version: &'static str,
    command: &'static str,
    /// The Hamiltonian, with its disorder.
    #[serde(flatten, serialize_with = "Model::flat")]
    pub model: Model,
    /// The key of all random numbers.
    pub seed: u64,
    /// The samples in the average, which are the first ones.
    pub samples: usize,
    /// Where the packed engine ran, and otherwise the CPU.
    #[serde(flatten)]
    pub placement: Placement,
    /// The time that it took.
    pub seconds: f64,
    /// Attempted flips a nanosecond.
    pub updates_per_ns: f64,
    /// Whether all samples are done.
    pub finished: bool,
    /// Whether they are, and each energy was found again. Otherwise there is no error.
    pub converged: bool,
    /// The same in words.
    pub verdict: Message,
    /// The energy per site. Its systematic error allows for the ground states that were missed.
    pub observables: BTreeMap<Observable, Extrapolated>,
    /// Each sample.
    #[serde(skip)]
    pub rows: Vec<GroundSample>,
}

/// A search for the ground states of many samples.
pub struct GroundSampling {
    settings: AnnealSettings,
    hardware: Hardware,
    started: Instant,
    so_far: Mutex<SoFar>,
}

struct SoFar {
    rows: Vec<GroundSample>,
    updates: f64,
    placement: Placement,
    /// The rows in the last interim result.
    shown: usize,
}

impl Plan for GroundStates {
    type Job = Searching<GroundSampling>;

    fn check(&self, _: &Hardware, style: &Style) -> Result<Option<Forecast>> {
        self.0.validate()?;
        let drawn = Style { paper: style.paper, ..Style::default() };
        require!(*style == drawn, "an average over `{SAMPLES}` keeps no spins to draw");
        Ok(None)
    }

    fn inputs(&self) -> Vec<&Path> {
        self.0.model.file().into_iter().collect()
    }

    fn start(self, hardware: &Hardware) -> Result<Self::Job> {
        self.0.validate()?;
        let placement = match self.0.tempering_range() {
            Some(_) => Hardware::default().on_cpu_only("")?,
            None => hardware.on_cpu_only(
                "the ground states of any but small ±J samples, without a given schedule",
            )?,
        };
        let so_far = SoFar { rows: Vec::new(), updates: 0.0, placement, shown: 0 }.into();
        let (settings, hardware, started) = (self.0, hardware.clone(), Instant::now());
        Ok(Searching::new(GroundSampling { settings, hardware, started, so_far }))
    }
}

impl AnnealSettings {
    /// The range of β of an anneal, if the samples are first to be tempered.
    fn tempering_range(&self) -> Option<[f64; 2]> {
        let model = &self.model;
        let may = self.leaves_work_open()
            && (self.beta, self.shape) == (None, CoolingShape::Geometric)
            && tempered::wins(model);
        let glass = may.then(|| Glass::of(model, 0)).filter(|glass| suits_packing(model, glass))?;
        Some(usual_range(&glass).map(|beta| beta / unit_of(model)))
    }
}

impl GroundSampling {
    /// One sample with its updates, unless the time is up first. `tempered` is what tempering has reached.
    fn sample(
        &self,
        index: usize,
        tempered: Option<&Lowest>,
        clock: Clock,
    ) -> Result<Option<(GroundSample, f64)>> {
        let AnnealSettings { ref model, beta, shape, seed, .. } = self.settings;
        let sample = index + model.disorder.map_or(0, |own| own.first_sample);
        let row = |[total_energy, hasty]: [f64; 2], hits, found_again, method| {
            let [energy, late_gain] = [total_energy, (hasty - total_energy).max(0.0)]
                .map(|own| own / model.sites() as f64);
            GroundSample { sample, energy, total_energy, hits, found_again, method, late_gain }
        };
        if let Some(lowest) = tempered.filter(|own| own.is_assured()) {
            let energies = [lowest.energy(), lowest.hasty.unwrap_or(lowest.energy())];
            return Ok(Some((row(energies, tempered::CHAINS, true, "tempering"), 0.0)));
        } else if clock.is_late() {
            return Ok(None);
        }
        let (glass, unit) = (Glass::of(model, index), unit_of(model));
        let [from, to] =
            beta.map_or_else(|| usual_range(&glass), |own| own.map(|beta| beta * unit));
        let is_open = self.settings.leaves_work_open();
        let usual = AnnealSettings {
            budget: Budget { time: None, ..self.settings.budget },
            ..self.settings.clone()
        };
        let merging = Merging {
            glass: &glass,
            cooling: Cooling { from, to, shape },
            seed: derived_seed(seed, &[sample as u64]),
            clock,
            sweeps: usual.budget.steps,
            restarts: usual.restart_count(),
            ends_by_itself: is_open,
            patience: if is_open { PATIENCE } else { f64::INFINITY },
            offer: &|_, _| (),
            report: &|_| (),
        };
        let merged = merging.run(None)?;
        let found_again = match merged.ended {
            Ended::Interrupted | Ended::TimeLimit => return Ok(None),
            Ended::FoundAgain | Ended::Solved => true,
            // A hard sample may be found again too late for the usual assurance. A fixed budget shows
            // nothing of what a longer search would find.
            Ended::Budget => is_open && merged.best.hits >= HITS,
        };
        let (energy, tolerance) = (unit * merged.best.energy, unit * glass.tolerance());
        let found = match tempered.map(Lowest::energy).filter(|&own| own < energy - tolerance) {
            Some(lower) => row([lower; 2], 1, false, "tempering"),
            None => row([energy, unit * merged.hasty], merged.best.hits, found_again, "merging"),
        };
        Ok(Some((found, merged.updates)))
    }

    /// Adds the samples of these stacks, and says whether there was time for all.
    fn add(&self, stacks: Range<usize>, tempered: Option<&Tempered>, clock: Clock) -> Result<bool> {
        let samples = LANES * stacks.start..self.settings.model.samples().min(LANES * stacks.end);
        let lowest = tempered.map(|own| own.run(stacks, self.settings.seed, clock)).transpose()?;
        let Some((lowest, updates)) = lowest.unwrap_or(Some((Vec::new(), 0.0))) else {
            return Ok(false);
        };
        locked(&self.so_far).updates += updates;
        // Samples are taken in a few at a time, so that a stop loses little.
        let indices = Vec::from_iter(samples.clone());
        for indices in indices.chunks(if lowest.is_empty() {
            8 * rayon::current_num_threads()
        } else {
            usize::MAX
        }) {
            let sample =
                |&index: &usize| self.sample(index, lowest.get(index - samples.start), clock);
            let found: Vec<_> =
                indices.par_iter().with_max_len(1).map(sample).collect::<Result<_>>()?;
            let mut so_far = locked(&self.so_far);
            // A later sample that happened to be quick must not stand in for a slow one.
            for (row, updates) in found.iter().map_while(|own| *own) {
                so_far.rows.push(row);
                so_far.updates += updates;
            }
            clock.control.report(so_far.rows.len() as f64 / self.settings.model.samples() as f64);
            if found.iter().any(Option::is_none) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn result(&self) -> GroundAverage {
        let SoFar { rows, updates, placement, .. } = &*locked(&self.so_far);
        let (model, seconds) = (&self.settings.model, self.started.elapsed().as_secs_f64());
        let (count, open) = (rows.len(), rows.iter().filter(|row| !row.found_again).count());
        let finished = count == model.samples();
        let verdict = match () {
            () if !finished => message!(
                "Stopped after {count} of {} samples, so there is no error. Ask for fewer `{SAMPLES}`, or allow more time.",
                model.samples()
            ),
            () if !self.settings.leaves_work_open() => message!(
                "With `{SWEEPS}` or `{RESTARTS}` the mean is only an upper bound, and has no error. Leave them out to have each energy found again."
            ),
            () if open > 0 => message!(
                "The energies of {open} of {count} samples were not found again, so the mean is only an upper bound and has no error. Use smaller samples."
            ),
            () if count < FEWEST_SAMPLES => {
                message!("An error needs at least {FEWEST_SAMPLES} `{SAMPLES}`.")
            }
            () => {
                message!("The energy of each of the {count} samples was found again independently.")
            }
        };
        let (converged, moments) = (
            finished && open == 0,
            Moments::of(&Vec::from_iter(rows.iter().map(|row| row.energy))),
        );
        // What the longer searches have gained over the hasty ones is more than is left to gain.
        let systematic = rows.iter().map(|row| row.late_gain).sum::<f64>() / moments.count;
        let statistical = (moments.sample_variance() / moments.count).sqrt();
        let (mean, known) = ((count > 0).then_some(moments.mean), |own| {
            (converged && count >= FEWEST_SAMPLES).then_some(own)
        });
        let energy = Extrapolated {
            mean,
            error: known(statistical.hypot(systematic)),
            statistical_error: known(statistical),
            systematic_error: known(systematic),
            effective: mean,
        };
        GroundAverage {
            version: env!("CARGO_PKG_VERSION"),
            command: "anneal",
            model: model.clone(),
            seed: self.settings.seed,
            samples: count,
            placement: placement.clone(),
            seconds,
            updates_per_ns: updates / seconds / 1e9,
            finished,
            converged,
            verdict,
            observables: [(Observable::Energy, energy)].into(),
            rows: rows.clone(),
        }
    }
}

impl Search for GroundSampling {
    type Found = GroundAverage;

    fn run(&self, control: &Control) -> Result<GroundAverage> {
        let (model, mut hardware) = (&self.settings.model, self.hardware.clone());
        let clock = Clock {
            control,
            started: self.started,
            limit: self.settings.budget.time,
            has_hurried: &false.into(),
        };
        let (range, stacks) = (self.settings.tempering_range(), model.samples().div_ceil(LANES));
        let attempt = |hardware: &Hardware| {
            let tempered = range.map(|range| Tempered::new(model, range, hardware)).transpose()?;
            tempered.iter().for_each(|own| locked(&self.so_far).placement = own.placement.clone());
            let (threads, flight) =
                (rayon::current_num_threads(), tempered.as_ref().map_or(1, Tempered::flight));
            let mut first = locked(&self.so_far).rows.len() / LANES;
            while first < stacks {
                // Few at first, so that an early stop has some samples to show.
                let end = stacks.min(first + (first / 4).clamp(threads, 8 * threads).max(flight));
                if !self.add(std::mem::replace(&mut first, end)..end, tempered.as_ref(), clock)? {
                    break;
                }
            }
            Ok(())
        };
        attempt(&hardware)
            .or_else(|fault| hardware.fall_back(fault).and_then(|()| attempt(&hardware)))?;
        Ok(self.result())
    }

    fn interim(&self) -> Option<GroundAverage> {
        let is_new = {
            let SoFar { rows, shown, .. } = &mut *locked(&self.so_far);
            std::mem::replace(shown, rows.len()) < rows.len()
        };
        is_new.then(|| self.result())
    }

    fn status(found: &GroundAverage) -> Status {
        if found.converged { Status::Done } else { Status::NotConverged }
    }
}
