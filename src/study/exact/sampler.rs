//! Shares the samples among the threads, in batches that do not depend on the machine.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use rayon::prelude::*;

use super::collection::Collection;
use super::random_cluster::RandomCluster;
use super::result::ExactSamples;
use super::sample::Sample;
use super::settings::{ExactSettings, Route};
use super::{glauber, key};
use crate::engine::{Backend, Setup};
use crate::error::Result;
use crate::job::{Control, Search, Status, Style};
use crate::model::temperature_of;
use crate::rng::derived_seed;
use crate::study::Drawn;

/// The drawing of a set of exact samples.
pub struct Sampler {
    pub(crate) settings: ExactSettings,
    route: Route,
    key: u64,
    started: Instant,
    collection: Mutex<Collection>,
    /// See [`ExactSamples::saved`].
    saved: Arc<Mutex<(PathBuf, Style, usize)>>,
}

impl Sampler {
    pub(super) fn new(settings: ExactSettings) -> Result<Self> {
        let (route, started) = (settings.validate()?, Instant::now());
        let key = key::key(settings.seed, &settings.model, settings.beta, route);
        let collection = Collection::new(&settings).into();
        Ok(Self { settings, route, key, started, collection, saved: Arc::default() })
    }

    fn collection(&self) -> MutexGuard<'_, Collection> {
        self.collection.lock().expect("no sampler panics")
    }

    fn wanted(&self) -> u64 {
        self.settings.budget.steps.unwrap_or(u64::MAX)
    }

    /// Small samples are drawn many at a time.
    fn batch_size(&self) -> u64 {
        ((1 << 14) / self.settings.model.sites()).clamp(1, 256) as u64
    }

    /// `None` if the batch is too late to start, or is stopped.
    fn draw(
        &self,
        batch: u64,
        clusters: Option<&RandomCluster>,
        control: &Control,
    ) -> Result<Option<Vec<Sample>>> {
        // Every sample that starts must finish: a deadline would favour those that meet quickly.
        let is_late = self.settings.budget.time.is_some_and(|time| self.started.elapsed() >= time);
        if control.is_stopped() || batch > 0 && is_late {
            return Ok(None);
        }
        let count = self.batch_size().min(self.wanted() - batch * self.batch_size()) as usize;
        let key = derived_seed(self.key, &[batch]);
        match clusters {
            Some(clusters) => {
                Ok((0..count).map(|sample| clusters.sample(key, sample, control)).collect())
            }
            None => glauber::samples(
                &Setup { chains: count, ..self.settings.setup() },
                |_| key,
                control,
            ),
        }
    }

    fn result(&self, so_far: &Collection, exact: bool) -> Result<ExactSamples> {
        let ExactSettings { ref model, beta, seed, keep_all, .. } = self.settings;
        let finite = |x: f64| x.is_finite().then_some(x);
        let sample = so_far.states.first().filter(|_| exact).map(|words| &words[..]);
        let (observables, notes) = so_far.measurements.estimates(sample)?;
        let wanted = self.settings.configurations;
        let count = so_far.samples.min(wanted as u64) as usize;
        Ok(ExactSamples {
            version: env!("CARGO_PKG_VERSION"),
            command: "exact",
            model: model.clone(),
            beta: finite(beta),
            temperature: finite(temperature_of(beta)),
            seed,
            backend: Backend::Cpu,
            route: self.route,
            samples: so_far.samples,
            exact,
            converged: exact,
            finished: exact,
            coalescence_times: so_far.coalescence_times.clone(),
            seconds: self.started.elapsed().as_secs_f64(),
            observables,
            notes,
            series: so_far.measurements.series().collect(),
            states: so_far.states.clone(),
            keep_all,
            configurations: (wanted > 0).then_some(Drawn { count, spacing: None }),
            collected: Arc::clone(&so_far.configurations),
            saved: Arc::clone(&self.saved),
        })
    }
}

impl Search for Sampler {
    type Found = ExactSamples;

    fn run(&self, control: &Control) -> Result<ExactSamples> {
        let ExactSettings { ref model, beta, budget, .. } = self.settings;
        let clusters =
            (self.route == Route::RandomCluster).then(|| RandomCluster::new(model, beta));
        let batches = self.wanted().div_ceil(self.batch_size());
        let wave =
            rayon::current_num_threads() as u64 * ((1 << 20) / model.sites() as u64).clamp(1, 8);
        let mut timer = budget.share(1, self.started, control);
        for first in (0..batches).step_by(wave as usize) {
            (first..batches.min(first + wave)).into_par_iter().try_for_each(|batch| {
                let samples = self.draw(batch, clusters.as_ref(), control);
                samples
                    .and_then(|samples| self.collection().add(batch, samples.unwrap_or_default()))
            })?;
            if timer.progress(self.collection().samples).is_none() {
                break;
            }
        }
        let all = self.collection();
        self.result(&all, all.samples == self.wanted() || !control.is_stopped())
    }

    fn interim(&self) -> Option<ExactSamples> {
        let mut so_far = self.collection();
        so_far.has_grown().then(|| self.result(&so_far, false)).and_then(Result::ok)
    }

    fn status(samples: &ExactSamples) -> Status {
        if samples.exact { Status::Done } else { Status::Biased }
    }
}
