//! The result of an average.

use std::collections::BTreeMap;

use serde::Serialize;

use super::free_energy::add_free_energy;
use super::totals::{Rung, Totals};
use super::{Average, AverageSettings, Question, Transition};
use crate::engine::stack::LANES;
use crate::engine::{Placement, Setup, Simulation, Tempering};
use crate::error::Result;
use crate::job::Job;
use crate::measure::ensemble::{Definitions, JUDGED, Moment};
use crate::measure::{Correlations, Distributions, Estimate, Observable, unresolved_note};
use crate::message::{MERGE, Message, message};
use crate::model::{Algorithm, Model, temperature_of};
use crate::stats::{Extrapolated, Measured, fit_power_law};
use crate::study::configurations::unconverged_note;
use crate::study::{Drawn, Fit, Point, size_of};

/// The points, the fits and every setting: the content of `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct AverageSummary {
    version: &'static str,
    /// What was asked.
    pub command: Question,
    /// The model at its first size.
    #[serde(flatten, serialize_with = "Model::flat")]
    pub model: Model,
    /// The key of the thermal noise.
    pub seed: u64,
    /// The samples of each size.
    pub samples: usize,
    /// What was asked for.
    pub settings: AverageSettings,
    /// Where the largest size ran last.
    #[serde(flatten)]
    pub placement: Placement,
    /// The sweeps of the slowest sample, summed over the sizes.
    pub sweeps: u64,
    /// The time spent on sweeps and measurements, over all invocations and shards.
    pub seconds: f64,
    /// Attempted spin updates a nanosecond, over all samples, chains and temperatures.
    pub updates_per_ns: f64,
    /// Whether every sample of this shard has ended.
    pub finished: bool,
    /// Whether every point has error bars.
    pub converged: bool,
    /// Reservations about the result.
    pub notes: Vec<Message>,
    /// For a run, its one point.
    #[serde(flatten)]
    pub(crate) only: Option<Only>,
    /// For a scan.
    #[serde(flatten)]
    pub transition: Option<Transition>,
    /// For a study of slowing down.
    pub fits: Vec<Fit>,
    /// What each size with each algorithm has in common at all temperatures.
    pub sizes: Vec<SizeSummary>,
    /// By algorithm, then by size, then by rising temperature.
    pub points: Vec<Point>,
    /// The same for those that were added for the free energy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hotter_points: Vec<Point>,
    /// For each point, P(q) at the middle of each bin.
    #[serde(skip)]
    pub overlaps: Vec<Vec<(f64, Measured)>>,
    /// For each point, P(e) and P(m).
    #[serde(skip)]
    pub distributions: Vec<Distributions>,
    /// For a run, G(r) and S(k), if they were asked for. They are those of the overlap if that is the order parameter.
    #[serde(skip)]
    pub correlations: Vec<Correlations>,
}

/// The keys that the summary of a run has at its top.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Only {
    sites: usize,
    temperature: Option<f64>,
    beta: Option<f64>,
    algorithm: Algorithm,
    chains: usize,
    burn_in: u64,
    verdict: Message,
    observables: BTreeMap<Observable, Estimate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tempering: Option<Tempering>,
    #[serde(skip_serializing_if = "Option::is_none")]
    configurations: Option<Drawn>,
}

/// One size with one algorithm.
#[derive(Clone, Debug, Serialize)]
pub struct SizeSummary {
    /// L.
    pub size: usize,
    /// The algorithm.
    pub algorithm: Algorithm,
    /// Those of each sample at each temperature.
    pub chains: usize,
    /// The ladder, with what the samples did in their last windows.
    pub tempering: Option<Tempering>,
}

/// A row of the table of samples.
pub(crate) struct SampleRow<'a> {
    pub model: &'a Model,
    pub algorithm: Algorithm,
    pub beta: f64,
    /// Counted from the first sample. One sample has a row for each repeat.
    pub index: usize,
    pub sweeps: u64,
    pub has_mixed: bool,
    pub round_trips: Option<f64>,
    pub values: Vec<(Observable, f64)>,
}

/// The observables whose τ_int is measured.
fn timed(setup: &Setup) -> [Observable; JUDGED] {
    let model = &setup.model;
    let is_signless = setup.is_symmetric() || model.has_vector_order();
    let order = if is_signless { Observable::abs_order(model) } else { Observable::order(model) };
    [Observable::Energy, order, Observable::OverlapSquared]
}

impl Average {
    /// Analyses the samples so far. A shard has no errors and no fits.
    pub fn summary(&self) -> Result<AverageSummary> {
        let (state, settings, mut all) = (&self.state, self.settings().clone(), Vec::new());
        for (index, part) in state.parts.iter().enumerate() {
            let mut totals = Totals::new(
                part,
                (0..settings.stacks()).all(|stack| self.archive.holds([index, stack])),
            );
            self.outcomes(index)
                .try_for_each(|outcome| outcome.map(|(_, outcome)| totals.add(&outcome)))?;
            all.push(totals);
        }
        let placement = state.placement.clone().unwrap_or_else(|| self.stackers[0].1.clone());
        let rungs =
            || all.iter().flat_map(|totals| totals.rungs.iter().map(move |rung| (totals, rung)));
        let point = |(set, (totals, rung)): (usize, (&Totals, _))| {
            let mut drawn = Drawn { count: 0, spacing: totals.spacing };
            self.configurations.for_each(
                &totals.part.setup.model,
                [set, settings.configurations],
                |_, _| {
                    drawn.count += 1;
                    Ok(())
                },
            )?;
            let configurations = (settings.configurations > 0).then_some(drawn);
            Ok(Point { configurations, ..self.point(totals, rung, &placement) })
        };
        let mut points = rungs().enumerate().map(point).collect::<Result<Vec<_>>>()?;
        let mut hotter_points = Vec::new();
        for (totals, points) in all.iter().zip(points.chunks_mut(settings.betas.len())) {
            let mut added = Vec::from_iter(
                totals.added.iter().map(|rung| self.point(totals, rung, &placement)),
            );
            if settings.free_energy && totals.is_complete {
                let both =
                    totals.rungs.iter().zip(points).chain(totals.added.iter().zip(&mut added));
                add_free_energy(&totals.part.setup.model, both.collect());
            }
            hotter_points.extend(added);
        }
        let size = |Totals { part, travel, .. }: &Totals| SizeSummary {
            size: size_of(&part.setup.model),
            algorithm: part.setup.dynamics.algorithm(),
            chains: part.ladder.chains,
            tempering: travel.report(&part.ladder),
        };
        let (sizes, model) =
            (Vec::from_iter(all.iter().map(size)), state.parts[0].setup.model.clone());
        let (mut notes, mut transition, mut fits, mut only) = (Vec::new(), None, Vec::new(), None);
        match (settings.question, settings.shard) {
            (_, Some((shard, shards))) => {
                notes.push(message!("This is shard {shard} of {shards}; `{MERGE}` joins them, and gives the errors and the fits."))
            }
            (Question::Run, _) => only = Some(Only::new(&model, points[0].clone(), sizes[0].clone())),
            (Question::Scan, _) => {
                let (found, note) = Transition::new(&all, settings.fit_from);
                notes.extend(note);
                transition = Some(found);
            }
            (Question::Slowing, _) => {
                fits = power_laws(&points, settings.fit_from);
                notes.push("T_c is not known here, so z is only the effective slope of ln τ_int against ln L at this temperature.".into());
            }
        }
        let mut marked = points
            .iter()
            .filter(|point| !point.converged && only.is_none() && settings.shard.is_none());
        if let Some(first) = marked.next() {
            let (count, verdict) = (1 + marked.count(), first.verdict.nested());
            notes.push(message!("{count} point(s) have no errors, and are left out of all fits. The first has L = {}. {verdict}", first.size));
        }
        if let Some(hottest) =
            hotter_points.iter().rfind(|own| !own.converged && settings.shard.is_none())
        {
            notes.push(message!(
                "A temperature that was added for the free energy has no errors, and so no colder f or s has. {}",
                hottest.verdict.nested()
            ));
        }
        if settings.configurations > 0
            && settings.shard.is_none()
            && points.iter().any(|own| !own.converged)
        {
            notes.push(unconverged_note(if only.is_some() { "this run" } else { "such a point" }));
        }
        notes.extend(
            only.iter().flat_map(|own| unresolved_note(&own.observables, crate::message::SAMPLES)),
        );
        if settings.start.is_identical() {
            notes.push("Identical starts: a metastable state could pass for equilibrium.".into());
        }
        Ok(AverageSummary {
            version: env!("CARGO_PKG_VERSION"),
            command: settings.question,
            model,
            seed: settings.seed,
            samples: settings.samples(),
            settings,
            placement,
            sweeps: all.iter().map(|totals| totals.times[1]).sum(),
            seconds: state.seconds,
            updates_per_ns: state.updates / (state.seconds * 1e9).max(1.0),
            finished: self.is_finished(),
            converged: points.iter().chain(&hotter_points).all(|point| point.converged),
            notes,
            only,
            transition,
            fits,
            sizes,
            points,
            hotter_points,
            correlations: all[0].correlations(),
            distributions: rungs().map(|(totals, rung)| totals.distributions(rung)).collect(),
            overlaps: rungs().map(|(totals, rung)| totals.distribution(rung)).collect(),
        })
    }

    fn point(&self, totals: &Totals, rung: &Rung, placement: &Placement) -> Point {
        let (setup, beta, (distrust, verdict)) =
            (&totals.part.setup, rung.definitions.beta, totals.verdict(rung));
        let time = |(judged, observable)| {
            let Measured { mean, error } = rung.pool.measured(|at| at[Moment::Time(judged)]);
            (
                observable,
                Measured { mean, error: error.filter(|&error| distrust.is_none() && error > 0.0) },
            )
        };
        let is_timed = self.settings().question == Question::Slowing;
        Point {
            size: size_of(&setup.model),
            temperature: (beta > 0.0).then(|| temperature_of(beta)),
            beta: Some(beta),
            algorithm: setup.dynamics.algorithm(),
            seed: self.settings().seed,
            backend: placement.backend,
            sweeps: totals.times[1],
            burn_in: totals.times[0],
            seconds: self.state.seconds * placement.threads as f64,
            ess_per_second: None,
            converged: distrust.is_none(),
            verdict,
            observables: rung.definitions.estimates(&rung.pool, totals.measurements, distrust),
            configurations: None,
            times: timed(setup).into_iter().enumerate().filter(|_| is_timed).map(time).collect(),
        }
    }

    /// Hands the thermal averages of each sample at each temperature to `sink`, one stack at a time.
    pub(crate) fn for_each_sample(
        &self,
        mut sink: impl FnMut(SampleRow) -> Result<()>,
    ) -> Result<()> {
        for (index, part) in self.state.parts.iter().enumerate() {
            for outcome in self.outcomes(index) {
                let ((stack, outcome), setup) = (outcome?, &part.setup);
                for (lane, own) in outcome.yields.iter().enumerate().flat_map(|(lane, own)| {
                    own.iter().zip(part.asked()).map(move |own| (lane, own))
                }) {
                    let beta = part.ladder.betas[*own.1];
                    sink(SampleRow {
                        model: &setup.model,
                        algorithm: setup.dynamics.algorithm(),
                        beta,
                        index: if setup.model.samples() > 1 { LANES * stack + lane } else { 0 },
                        sweeps: outcome.times.end,
                        has_mixed: own.0.has_mixed,
                        round_trips: part.ladder.exchanges.then_some(outcome.travel.trips[lane]),
                        values: Definitions { setup, beta }.values(&own.0.thermal),
                    })?;
                }
            }
        }
        Ok(())
    }

    /// The models, each with the indices of the samples that this shard has.
    pub(crate) fn own_samples(
        &self,
    ) -> impl Iterator<Item = (&Model, impl Iterator<Item = usize>)> {
        self.state.parts.iter().enumerate().map(move |(index, part)| {
            let is_own = move |sample: &usize| self.settings().owns([index, sample / LANES]);
            (&part.setup.model, (0..part.setup.model.samples()).filter(is_own))
        })
    }

    /// For a run, the setup of two chains of its first sample.
    pub(crate) fn drawn(&self) -> Option<Setup> {
        let model = self.settings().clone().with_samples(1).models.swap_remove(0);
        let model = Model { order_parameter: Some(model.spatial_order()), ..model };
        (self.settings().question == Question::Run)
            .then(|| Setup { chains: 2, ..Setup::new(model, Algorithm::Glauber, 0.0, 0) })
    }

    /// Those two chains as they were at the end of their last window.
    pub(crate) fn last_states(&self) -> Result<Option<Simulation>> {
        let first = self.outcomes(0).next().transpose()?.filter(|own| !own.1.spins.is_empty());
        let both = first.zip(self.drawn());
        both.map(|((_, outcome), setup)| {
            Simulation::showing(&setup, outcome.times.end, &outcome.spins)
        })
        .transpose()
    }
}

impl Only {
    fn new(
        model: &Model,
        point: Point,
        SizeSummary { algorithm, chains, tempering, .. }: SizeSummary,
    ) -> Self {
        let Point { temperature, beta, burn_in, verdict, observables, configurations, .. } = point;
        Self {
            sites: model.sites(),
            temperature,
            beta,
            algorithm,
            chains,
            burn_in,
            verdict,
            observables,
            tempering,
            configurations,
        }
    }
}

/// One straight line through τ_int for each algorithm and observable.
fn power_laws(points: &[Point], fit_from: usize) -> Vec<Fit> {
    let fit = |points: &[Point], observable: Observable| {
        let usable = |point: &Point| {
            let tau = point.times.get(&observable).filter(|_| point.size >= fit_from)?;
            Some((point.size as f64, tau.mean.filter(|&tau| tau > 0.0)?, tau.error?))
        };
        let times = Vec::from_iter(points.iter().filter_map(usable));
        let law = fit_power_law(&times);
        let Measured { mean, error } = law.exponent;
        Fit {
            algorithm: points[0].algorithm,
            observable,
            z: Extrapolated {
                mean,
                statistical_error: error,
                effective: mean,
                ..Extrapolated::default()
            },
            amplitude: law.amplitude,
            chi2_per_dof: law.chi2_per_dof,
            sizes: times.iter().map(|time| time.0 as usize).collect(),
            local_slopes: law.local_slopes,
        }
    };
    let algorithms = points.chunk_by(|a, b| a.algorithm == b.algorithm);
    algorithms
        .flat_map(|points| {
            points[0].times.keys().rev().map(move |&observable| fit(points, observable))
        })
        .collect()
}
