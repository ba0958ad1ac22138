//! What an average is to do, and the parts that it consists of.

use serde::{Deserialize, Serialize};

use crate::engine::stack::{LANES, Ladder};
use crate::engine::{Filling, Setup, find_rungs, goes_site_by_site, require_stackable};
use crate::error::{Result, require};
use crate::message::{ALGORITHM, CHAINS, CONFIGURATIONS, CORRELATIONS, SAMPLES};
use crate::model::{Algorithm, Dynamics, Model, OrderParameter, Start};
use crate::rng::derived_seed;
use crate::study::hotter::hotter_betas;
use crate::study::{Aim, Length, RunSettings, StudySettings, size_of};

/// One sample with more sites runs as ordinary chains, which pack it far better than a stack does.
const MAX_REPEATED_SITES: usize = 1 << 14;

/// What an [`super::Average`] is after.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// The averages of one model at one temperature.
    Run,
    /// Averages against temperature, and the critical point.
    Scan,
    /// Autocorrelation times against size.
    Slowing,
}

/// What an [`super::Average`] is to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AverageSettings {
    /// What it is after.
    pub question: Question,
    /// The same model at each size, with its samples.
    pub models: Vec<Model>,
    /// The inverse temperatures.
    pub betas: Vec<f64>,
    /// The dynamics. If empty, [`Algorithm::automatic`] chooses for each size.
    pub dynamics: Vec<Dynamics>,
    /// The first states.
    pub start: Start,
    /// The chains of each sample at each temperature. By default as few as fill a vector.
    pub chains: Option<usize>,
    /// The key of the thermal noise. The samples have their own.
    pub seed: u64,
    /// When a sample ends. An effective sample size is shared among 32 samples.
    pub length: Length,
    /// The fewest sweeps to drop. By default the first half.
    pub burn_in: Option<u64>,
    /// The sweeps between measurements. By default from 1 to 8.
    pub measure_every: Option<u64>,
    /// A sample that has not equilibrated after this many sweeps leaves its averages without errors.
    pub max_sweeps: u64,
    /// Whether a scan finds the free energy and the entropy, for which it adds hotter temperatures.
    #[serde(default)]
    pub free_energy: bool,
    /// Whether a run measures G(r) and S(k).
    #[serde(default)]
    pub correlations: bool,
    /// The independent configurations to draw at each temperature. The samples take turns.
    #[serde(default)]
    pub configurations: usize,
    /// Smaller sizes are left out of the fits.
    pub fit_from: usize,
    /// Do only shard I of N, counted from 0, for [`super::Average::merge`] to join.
    pub shard: Option<(usize, usize)>,
    /// How it was asked for, for its report.
    pub command: String,
}

/// One size with one dynamics, at all temperatures.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Part {
    pub setup: Setup,
    pub ladder: Ladder,
    /// The rungs that were asked for, and then the `added` ones of the free energy.
    pub points: Vec<usize>,
    #[serde(default)]
    pub added: usize,
}

impl Part {
    pub(super) fn asked(&self) -> &[usize] {
        &self.points[..self.points.len() - self.added]
    }
}

impl Model {
    /// Whether its equilibrium is a job for an [`Average`](crate::study::Average): it has several
    /// samples, or its order parameter is the overlap.
    pub fn needs_average(&self) -> bool {
        self.samples() > 1
            || self.order_parameter == Some(OrderParameter::Overlap)
            || self.order_parameter.is_none()
                && self.is_glass()
                && self.sites() <= MAX_REPEATED_SITES
    }
}

impl StudySettings {
    /// The same for a study. A scan by tempering is one too, since its temperatures share a ladder.
    pub fn needs_average(&self) -> bool {
        let is_tempered = self.dynamics.iter().any(|own| own.algorithm() == Algorithm::Tempering);
        self.models.iter().any(Model::needs_average)
            || is_tempered && matches!(self.aim, Aim::Scan { .. })
    }
}

impl AverageSettings {
    /// Until every sample is in equilibrium, with automatic dynamics.
    pub fn new(question: Question, models: Vec<Model>, betas: Vec<f64>, seed: u64) -> Self {
        Self {
            question,
            models,
            betas,
            dynamics: Vec::new(),
            start: Start::Mixed,
            chains: None,
            seed,
            length: Length::Ess(Length::USUAL_ESS),
            burn_in: None,
            measure_every: None,
            max_sweeps: if question == Question::Scan { 10_000_000 } else { 1_000_000_000 },
            free_energy: false,
            correlations: false,
            configurations: 0,
            fit_from: 0,
            shard: None,
            command: String::new(),
        }
    }

    /// The same question as that of a run, with the default chains and measurements.
    pub fn of_run(
        RunSettings { setup, length, burn_in, correlations, configurations, .. }: RunSettings,
    ) -> Self {
        let usual =
            Self::new(Question::Run, vec![setup.model], vec![setup.protocol.beta], setup.seed);
        Self {
            dynamics: vec![setup.dynamics],
            start: setup.start,
            length,
            burn_in,
            correlations,
            configurations,
            ..usual
        }
    }

    /// The same question as that of a study, with the default chains.
    pub fn of_study(study: StudySettings) -> Result<Self> {
        let StudySettings {
            aim,
            models,
            betas,
            dynamics,
            start,
            max_sweeps,
            seed,
            fit_from,
            free_energy,
            configurations,
            shard,
            command,
            ..
        } = study;
        let usual = Self::new(Question::Slowing, models, betas, seed);
        let usual =
            Self { dynamics, start, max_sweeps, configurations, fit_from, shard, command, ..usual };
        let Aim::Scan { length, snapshots } = aim else { return Ok(usual) };
        require!(!snapshots, "a scan over samples or with tempering keeps no snapshots");
        Ok(Self { question: Question::Scan, length, free_energy, ..usual })
    }

    /// The samples of each size.
    pub fn samples(&self) -> usize {
        self.models.first().map_or(1, Model::samples)
    }

    /// The stacks of each part.
    pub(super) fn stacks(&self) -> usize {
        self.samples().div_ceil(LANES)
    }

    /// Whether this shard has that stack of that part.
    pub(super) fn owns(&self, [part, stack]: [usize; 2]) -> bool {
        self.shard.is_none_or(|(shard, shards)| (part + stack) % shards == shard)
    }

    /// The same with another number of samples.
    pub(super) fn with_samples(mut self, samples: usize) -> Self {
        self.models
            .iter_mut()
            .flat_map(|model| &mut model.disorder)
            .for_each(|own| own.samples = samples);
        self
    }

    pub(super) fn validate(&self) -> Result<()> {
        // One sample of each model must make a valid study.
        let one = self.clone().with_samples(1);
        let aim = match self.question {
            Question::Slowing => Aim::Slowing { precision: 0.05 },
            Question::Run | Question::Scan => Aim::Scan { length: self.length, snapshots: false },
        };
        let models = one
            .models
            .into_iter()
            .map(|model| Model { order_parameter: Some(model.spatial_order()), ..model });
        let usual = StudySettings::new(aim, models.collect(), one.betas, self.seed);
        let dynamics =
            if self.dynamics.is_empty() { vec![Algorithm::Glauber.into()] } else { one.dynamics };
        let study = StudySettings {
            dynamics,
            start: one.start,
            shard: self.shard,
            configurations: self.configurations,
            free_energy: self.free_energy,
            ..usual
        };
        study.validate()?;
        let (length, burn_in, measure_every) =
            (self.length, self.burn_in, self.measure_every.unwrap_or(1));
        RunSettings {
            length,
            burn_in,
            measure_every,
            correlations: self.correlations,
            ..study.runs().swap_remove(0)
        }
        .validate()?;
        self.models.iter().try_for_each(Model::validate)?;
        require!(
            self.models.iter().all(|model| model.disorder == self.models[0].disorder),
            "all sizes need the same disorder and the same `{SAMPLES}`"
        );
        require!(
            self.question == Question::Run || !self.correlations,
            "only a run measures `{CORRELATIONS}`"
        );
        require!(
            !self.dynamics.iter().any(|own| own.is_conserving())
                || !self.correlations && self.configurations == 0,
            "at a fixed magnetisation, `{CORRELATIONS}` and `{CONFIGURATIONS}` need a single sample, and a scan needs `{ALGORITHM} kawasaki`"
        );
        require!(
            self.question != Question::Run || self.models.len() * self.betas.len() == 1,
            "a run has one model and one temperature"
        );
        Ok(())
    }

    /// By dynamics, and then by size. Each ladder of tempering takes a short pilot run.
    pub(super) fn parts(&self) -> Result<Vec<Part>> {
        self.validate()?;
        let (mut models, mut betas) = (self.models.clone(), self.betas.clone());
        models.sort_by_key(size_of);
        betas.sort_by(|a, b| b.total_cmp(a));
        let all = (0..self.dynamics.len().max(1))
            .flat_map(|index| models.iter().map(move |model| (index, model)));
        all.map(|(index, model)| self.part(self.dynamics.get(index).copied(), model, &betas))
            .collect()
    }

    fn part(&self, dynamics: Option<Dynamics>, model: &Model, asked: &[f64]) -> Result<Part> {
        let added =
            if self.free_energy { hotter_betas(model, asked, self.length) } else { Vec::new() };
        let mut betas = [asked, &added].concat();
        betas.sort_by(|a, b| b.total_cmp(a));
        let betas = &betas[..];
        let order_parameter =
            model.order_parameter.or(model.is_glass().then_some(OrderParameter::Overlap));
        let model = Model { order_parameter, ..model.clone() };
        let is_named = dynamics.is_some();
        let dynamics = dynamics.unwrap_or_else(|| Algorithm::automatic(&model, betas[0]).into());
        let first_sample = model.disorder.map_or(0, |disorder| disorder.first_sample);
        let labels = [size_of(&model), dynamics.algorithm() as usize, first_sample]
            .map(|label| label as u64);
        let setup = Setup {
            start: self.start.clone(),
            ..Setup::new(model, dynamics, betas[0], derived_seed(self.seed, &labels))
        };
        let is_tempered = dynamics.algorithm() == Algorithm::Tempering;
        let suits_houdayer =
            is_tempered && !dynamics.is_conserving() && setup.model.has_small_clusters();
        let chains = self.chains.unwrap_or(match is_tempered {
            true if suits_houdayer => 4,
            true => 2,
            false if goes_site_by_site(dynamics) => 4,
            false => (16 / betas.len() / 2 * 2).max(4),
        });
        require!(
            chains.is_multiple_of(2) && chains >= if is_tempered { 2 } else { 4 },
            "overlaps need an even number of `{CHAINS}`: at least 2 with tempering, and otherwise at least 4, so that a trapped pair shows"
        );
        require_stackable(&setup, betas[0], chains.saturating_mul(betas.len()))?;
        // Whoever names the temperatures, the algorithm and the sweeps of a scan gets what they asked for.
        let is_fixed = is_named && betas.len() > 1 && matches!(self.length, Length::Sweeps(_));
        let filling = if is_fixed { Filling::Sparing } else { Filling::Free };
        let rungs =
            if is_tempered { find_rungs(&setup, betas, chains, filling)? } else { betas.to_vec() };
        let among = |betas: &[f64]| {
            Vec::from_iter((0..rungs.len()).filter(|&rung| betas.contains(&rungs[rung])))
        };
        let (points, added) = ([among(asked), among(&added)].concat(), added.len());
        let (exchanges, houdayer) =
            (is_tempered && rungs.len() > 1, suits_houdayer && chains.is_multiple_of(4));
        Ok(Part {
            setup,
            ladder: Ladder { betas: rungs, chains, exchanges, houdayer },
            points,
            added,
        })
    }
}
