//! Perfect samples of the Ising model, by coupling from the past (Propp and Wilson).

mod collection;
mod glauber;
mod key;
mod random_cluster;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;

use self::collection::Collection;
use self::random_cluster::RandomCluster;
use crate::choice::choices;
use crate::engine::{Backend, Setup};
use crate::error::{Result, require};
use crate::job::{Budget, Onlooker, Style};
use crate::measure::{Estimate, Observable};
use crate::memory::require_memory;
use crate::message::{Message, ROUTE, SAMPLES};
use crate::model::{Algorithm, Measurement, Model};
use crate::rng::derived_seed;

const MAX_SAVED: u64 = 100_000;
const MAX_CLUSTER_SITES: usize = 1 << 28;

choices! {
    /// Which monotone chain is run from the past.
    pub enum Route {
        /// Heat-bath sweeps of the spins: any field, but slow near and below T_c.
        Glauber = "glauber",
        /// Heat-bath sweeps of the bonds: any temperature, but fields of one sign.
        RandomCluster = "random-cluster",
    }
}

/// What [`sample_exactly`] is to do.
#[derive(Clone, Debug)]
pub struct ExactSettings {
    /// A ferromagnet, or a model that reversing some spins turns into one.
    pub model: Model,
    /// The inverse temperature.
    pub beta: f64,
    /// By default the quicker of those that are valid.
    pub route: Option<Route>,
    /// The steps are the samples. The time only stops new ones from starting.
    pub budget: Budget,
    /// Keep the spins of every sample, not only of the first.
    pub keep_all: bool,
    /// It is hashed with the model, β and the route into the key of all random numbers.
    pub seed: u64,
}

/// Independent samples, and the averages over them.
#[derive(Serialize)]
pub struct ExactSamples {
    version: &'static str,
    command: &'static str,
    /// The Hamiltonian.
    #[serde(flatten, serialize_with = "Model::flat")]
    pub model: Model,
    /// `None` at T = 0.
    pub beta: Option<f64>,
    /// `None` at β = 0.
    pub temperature: Option<f64>,
    /// The key of all random numbers.
    pub seed: u64,
    backend: Backend,
    /// The chain that was run.
    #[serde(rename = "algorithm")]
    pub route: Route,
    /// The number of samples.
    pub samples: u64,
    /// False after an interruption, which drops the slow samples and so biases the rest.
    pub exact: bool,
    converged: bool,
    finished: bool,
    /// How many samples had met when started this many sweeps in the past, and not from half as far.
    pub coalescence_times: BTreeMap<u64, u64>,
    /// The time that it took.
    pub seconds: f64,
    /// As for a run, without error bars unless the samples are exact.
    pub observables: BTreeMap<Observable, Estimate>,
    /// Why some observables have no error.
    pub notes: Vec<Message>,
    #[serde(skip)]
    pub(crate) series: Vec<(u64, Measurement)>,
    #[serde(skip)]
    pub(crate) keep_all: bool,
    /// The packed spins of the kept samples.
    #[serde(skip)]
    pub(crate) states: Vec<Arc<Vec<u64>>>,
    /// How many of those a folder has already, in which style. Interim results share this.
    #[serde(skip)]
    pub(crate) saved: Arc<Mutex<(PathBuf, Style, usize)>>,
}

struct Sample {
    words: Vec<u64>,
    measurement: Measurement,
    coalescence_time: u64,
}

impl ExactSamples {
    /// The spins of a kept sample, as ±1.
    pub fn spins(&self, sample: usize) -> Option<Vec<i8>> {
        let mut spins = vec![0; self.model.sites()];
        self.model.shape().unpack(self.states.get(sample)?, 0, &mut spins);
        Some(spins)
    }
}

impl ExactSettings {
    /// This many samples, of which only the first is kept.
    pub fn new(model: Model, beta: f64, samples: u64, seed: u64) -> Self {
        Self {
            model,
            beta,
            route: None,
            budget: Budget::new(Some(samples), None),
            keep_all: false,
            seed,
        }
    }

    fn setup(&self) -> Setup {
        Setup {
            chains: 1,
            ..Setup::new(self.model.clone(), Algorithm::Glauber, self.beta, self.seed)
        }
    }

    /// Checks the settings and the memory, and returns the route that will be taken.
    pub fn validate(&self) -> Result<Route> {
        let (model, threads) = (&self.model, rayon::current_num_threads() as u64);
        let spin_bytes = crate::Hardware::from(Backend::Cpu).place(&self.setup())?.spin_bytes;
        self.budget.validate()?;
        require!(
            !model.is_frustrated(),
            "the model is frustrated: no reversal of spins makes every coupling ferromagnetic, so no \
             chain is monotone and coupling from the past does not apply; use `run`"
        );
        // `automatic` spares a huge lattice the memory of clusters, however much it needs them. Here
        // that is only an option well above T_c: elsewhere the Glauber chains would never meet.
        let needs_clusters = if model.sites() < MAX_CLUSTER_SITES {
            Algorithm::automatic(model, self.beta) == Algorithm::SwendsenWang
        } else {
            let small = model.shrunk(1 << 20);
            Algorithm::automatic(&small, self.beta) == Algorithm::SwendsenWang
                && (Model { field: 0.0, ..small }.critical_beta())
                    .map_or(true, |critical| self.beta >= 0.97 * critical)
        };
        let wanted = self.route.unwrap_or(if needs_clusters {
            Route::RandomCluster
        } else {
            Route::Glauber
        });
        let route = if wanted == Route::RandomCluster && RandomCluster::is_monotone(model) {
            wanted
        } else {
            Route::Glauber
        };
        require!(
            self.route.is_none_or(|asked| asked == route),
            "the random-cluster chain is not monotone here: once the model is mapped to a ferromagnet, its fields have both signs"
        );
        require!(
            route == Route::RandomCluster || self.beta.is_finite(),
            "at T = 0 the Glauber chains may never meet; `anneal` finds ground states"
        );
        require!(
            route == Route::Glauber || model.sites() <= MAX_CLUSTER_SITES,
            "the random-cluster chain is limited to 2^28 sites, and near or below T_c the chains of \
             `{ROUTE} glauber` may never meet; use a smaller lattice, or `run`"
        );
        let kept = if self.keep_all { self.budget.steps.unwrap_or(u64::MAX) } else { 1 };
        require!(
            kept <= MAX_SAVED,
            "at most {MAX_SAVED} samples can be saved; give `{SAMPLES}`, up to that"
        );
        let running = self.budget.steps.unwrap_or(threads).min(threads);
        let working = if route == Route::Glauber {
            2 * spin_bytes * running
        } else {
            model.sites() as u64 * (150 + 20 * running)
        };
        require_memory(working + 8 * model.shape().words() as u64 * (kept + 2 * running))?;
        Ok(route)
    }
}

/// Draws samples that have exactly the Gibbs law.
///
/// ```
/// use isinglass::{ExactSettings, Lattice, Model, sample_exactly};
///
/// let samples = sample_exactly(&ExactSettings::new(Model::new(Lattice::square(16)?), 0.44, 10, 1))?;
/// assert!(samples.exact && samples.spins(0).unwrap().len() == 256);
/// # Ok::<(), isinglass::Error>(())
/// ```
pub fn sample_exactly(settings: &ExactSettings) -> Result<ExactSamples> {
    sample_beside(settings, &mut ())
}

pub(crate) fn sample_beside(
    settings: &ExactSettings,
    onlooker: &mut impl Onlooker<ExactSamples>,
) -> Result<ExactSamples> {
    let route = settings.validate()?;
    let (ExactSettings { model, beta, budget, seed, .. }, started) = (settings, Instant::now());
    let clusters = (route == Route::RandomCluster).then(|| RandomCluster::new(model, *beta));
    let key = key::key(*seed, model, *beta, route);
    // Small samples are drawn in batches, whose size must not depend on the machine.
    let (wanted, size) =
        (budget.steps.unwrap_or(u64::MAX), ((1 << 14) / model.sites()).clamp(1, 256) as u64);
    let draw = |batch: u64| {
        // Every sample that starts must finish: a deadline would favour those that meet quickly.
        if budget.is_stopped()
            || batch > 0 && budget.time.is_some_and(|time| started.elapsed() >= time)
        {
            return Ok(None);
        }
        let (key, count) = (derived_seed(key, &[batch]), size.min(wanted - batch * size) as usize);
        match &clusters {
            Some(clusters) => {
                Ok((0..count).map(|sample| clusters.sample(key, sample, budget)).collect())
            }
            None => glauber::samples(&Setup { chains: count, ..settings.setup() }, |_| key, budget),
        }
    };
    let (collection, saved) = (Mutex::new(Collection::new(settings)), Arc::default());
    let collection = || collection.lock().expect("no sampler panics");
    let result = |so_far: &Collection, exact: bool| {
        let finite = |x: f64| x.is_finite().then_some(x);
        let sample = so_far.states.first().filter(|_| exact).map(|words| &words[..]);
        let (observables, notes) = so_far.measurements.estimates(sample)?;
        Ok(ExactSamples {
            version: env!("CARGO_PKG_VERSION"),
            command: "exact",
            model: model.clone(),
            beta: finite(*beta),
            temperature: finite(1.0 / beta),
            seed: *seed,
            backend: Backend::Cpu,
            route,
            samples: so_far.samples,
            exact,
            converged: exact,
            finished: exact,
            coalescence_times: so_far.coalescence_times.clone(),
            seconds: started.elapsed().as_secs_f64(),
            observables,
            notes,
            series: so_far.measurements.series().collect(),
            states: so_far.states.clone(),
            keep_all: settings.keep_all,
            saved: Arc::clone(&saved),
        })
    };
    let news = || {
        let mut so_far = collection();
        so_far.has_grown().then(|| result(&so_far, false)).and_then(Result::ok)
    };
    let wave = rayon::current_num_threads() as u64 * ((1 << 20) / model.sites() as u64).clamp(1, 8);
    onlooker.beside(news, || {
        let mut timer = budget.share(1, started);
        for first in (0..wanted.div_ceil(size)).step_by(wave as usize) {
            let batches = (first..wanted.div_ceil(size).min(first + wave)).into_par_iter();
            batches.try_for_each(|batch| {
                draw(batch).map(|samples| collection().add(batch, samples.unwrap_or_default()))
            })?;
            if timer.progress(collection().samples).is_none() {
                break;
            }
        }
        Ok::<_, crate::Error>(())
    })?;
    let all = collection();
    result(&all, all.samples == wanted || !budget.is_stopped())
}
