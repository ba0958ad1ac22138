//! What a study is to do, and the runs that it consists of.

use serde::{Deserialize, Serialize};

use crate::engine::{Hardware, Setup};
use crate::error::{Result, require};
use crate::job::Forecast;
use crate::message::{
    ALGORITHM, CONFIGURATIONS, FREE_ENERGY, Message, PRECISION, SIZES, TEMPERATURES, message,
};
use crate::model::{Algorithm, Dynamics, Model, OrderParameter, Start, Universality};
use crate::rng::derived_seed;
use crate::study::configurations::disk_bytes;
use crate::study::hotter::hotter_betas;
use crate::study::run::WINDOW;
use crate::study::{Length, RunSettings};

const MAX_POINTS: usize = 10_000;

/// What a [`super::Study`] is after.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aim {
    /// Averages against temperature, the critical point and its exponents.
    Scan {
        /// When each point ends.
        length: Length,
        /// Whether to keep a picture of the largest lattice at each temperature.
        snapshots: bool,
    },
    /// Autocorrelation times against size, and the exponent z.
    Slowing {
        /// The relative error of τ_int that each point is to reach.
        precision: f64,
    },
}

/// What a [`super::Study`] is to do: one run for each model, temperature and dynamics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudySettings {
    /// What it is after.
    pub aim: Aim,
    /// The same model at each size.
    pub models: Vec<Model>,
    /// The inverse temperatures.
    pub betas: Vec<f64>,
    /// The dynamics. If empty, [`Algorithm::automatic`] chooses for each point.
    pub dynamics: Vec<Dynamics>,
    /// The first states of each point.
    pub start: Start,
    /// The chains of each point.
    pub chains: usize,
    /// A point that has not converged after this many sweeps is marked and left.
    pub max_sweeps: u64,
    /// Each point hashes this with its size, β and algorithm into its own key.
    pub seed: u64,
    /// Smaller sizes are left out of the fits.
    pub fit_from: usize,
    /// Whether a scan finds the free energy and the entropy, for which it adds hotter runs.
    #[serde(default)]
    pub free_energy: bool,
    /// The independent configurations that a scan draws at each point.
    #[serde(default)]
    pub configurations: usize,
    /// Do only shard I of N, counted from 0, for [`super::Study::merge`] to join.
    pub shard: Option<(usize, usize)>,
    /// How the study was asked for, for its report.
    pub command: String,
}

/// L: the first side of a lattice, or the vertices of a graph.
pub(crate) fn size_of(model: &Model) -> usize {
    model.lattice().map_or(model.sites(), |lattice| lattice.sides()[0])
}

impl StudySettings {
    /// Four chains from mixed starts, with automatic dynamics.
    pub fn new(aim: Aim, models: Vec<Model>, betas: Vec<f64>, seed: u64) -> Self {
        let max_sweeps = if let Aim::Scan { .. } = aim { 10_000_000 } else { 1_000_000_000 };
        let (dynamics, command) = (Vec::new(), String::new());
        Self {
            aim,
            models,
            betas,
            dynamics,
            start: Start::Mixed,
            chains: 4,
            max_sweeps,
            seed,
            fit_from: 0,
            free_energy: false,
            configurations: 0,
            shard: None,
            command,
        }
    }

    /// The class of the transition that the sizes scale towards, or why there is none.
    pub(super) fn transition(&self) -> Result<Universality, Message> {
        self.models.iter().try_for_each(|model| model.transition().map(drop))?;
        let fits = self.models[0].fits_its_order();
        match self.models.iter().all(|model| model.fits_its_order() == fits) {
            true => self.models[0].transition(),
            false => Err(message!(
                "the boundaries force a wall on some sizes only; use `{SIZES}` of one parity"
            )),
        }
    }

    /// Whether a point at `beta` was asked for, and not only added for the free energy.
    pub(crate) fn asks_for(&self, beta: Option<f64>) -> bool {
        !self.free_energy || beta.is_none_or(|beta| self.betas.contains(&beta))
    }

    /// All β at which `model` runs, the coldest first.
    fn betas_of(&self, model: &Model) -> Vec<f64> {
        let mut betas = self.betas.clone();
        if let Aim::Scan { length, .. } = self.aim
            && self.free_energy
        {
            betas.extend(hotter_betas(model, &self.betas, length));
        }
        betas.sort_by(|a, b| b.total_cmp(a));
        betas
    }

    pub(in crate::study) fn validate(&self) -> Result<()> {
        let count = self.models.iter().map(|model| self.betas_of(model).len()).sum::<usize>()
            * self.dynamics.len().max(1);
        require!(
            (1..=MAX_POINTS).contains(&count),
            "a study must have from 1 to {MAX_POINTS} points, not {count}"
        );
        require!(
            !self.free_energy
                || matches!(self.aim, Aim::Scan { .. })
                    && self.dynamics.iter().all(|own| !own.is_conserving()),
            "`{FREE_ENERGY}` needs a scan whose magnetisation is free to change"
        );
        if let Some((shard, shards)) = self.shard {
            require!(
                shard < shards,
                "there is no shard {shard} of {shards}; they are numbered from 0"
            );
        }
        match self.aim {
            Aim::Slowing { precision } => {
                require!(
                    (0.02..=0.15).contains(&precision),
                    "`{PRECISION}` is the relative error of τ_int, from 0.02 to 0.15"
                );
                require!(self.betas.len() == 1, "a study of slowing down has one temperature");
                require!(
                    self.configurations == 0,
                    "a study of slowing down draws no `{CONFIGURATIONS}`"
                );
            }
            Aim::Scan { .. } => {
                require!(self.dynamics.len() <= 1, "a scan has one algorithm");
            }
        }
        let shape = |model: &Model| {
            let sides = model.lattice().map_or(Vec::new(), |lattice| lattice.sides().to_vec());
            sides.into_iter().map(|side| side as f64 / size_of(model) as f64).collect::<Vec<_>>()
        };
        require!(
            self.models.iter().all(|model| shape(model) == shape(&self.models[0])),
            "scaling needs one aspect ratio for all sizes; make a study for each shape"
        );
        // Every model measures m.
        let first = self.models[0].order_parameter();
        require!(
            first == OrderParameter::Uniform
                || self.models.iter().all(|model| model.order_parameter() == first),
            "all models of a study need the same order parameter"
        );
        let mut seeds = std::collections::HashSet::new();
        for run in self.runs() {
            run.validate()?;
            require!(
                seeds.insert(run.setup.seed),
                "a size, a temperature or an algorithm is listed twice, in `{SIZES}`, `{TEMPERATURES}` or `{ALGORITHM}`"
            );
        }
        Ok(())
    }

    /// Checks the settings, and says what the most costly point will take.
    pub fn forecast(&self, hardware: &Hardware) -> Result<Forecast> {
        self.validate()?;
        let runs = self.runs();
        let queue = self.queue(&runs);
        let mut forecasts =
            runs.iter().map(|run| run.forecast(&hardware.alone())).collect::<Result<Vec<_>>>()?;
        let bytes =
            |&index: &usize| disk_bytes(&runs[index].setup.model, runs[index].configurations);
        let costliest = queue.first().copied().unwrap_or(0);
        let mut forecast = forecasts.swap_remove(costliest);
        forecast.disk_bytes -= bytes(&costliest);
        Ok(forecast
            .for_study(queue.len(), hardware.rank_count())
            .with_files(queue.iter().map(bytes).fold(0, u64::saturating_add)))
    }

    /// All points, by dynamics, then by size, then by rising temperature.
    pub(in crate::study) fn runs(&self) -> Vec<RunSettings> {
        let length = match self.aim {
            Aim::Scan { length, .. } => length,
            Aim::Slowing { precision } => Length::Ess((2.0 * WINDOW / precision.powi(2)).round()),
        };
        let mut models = self.models.clone();
        models.sort_by_key(size_of);
        let mut runs = Vec::new();
        for index in 0..self.dynamics.len().max(1) {
            for (model, beta) in models
                .iter()
                .flat_map(|model| self.betas_of(model).into_iter().map(move |beta| (model, beta)))
            {
                let dynamics = self
                    .dynamics
                    .get(index)
                    .copied()
                    .unwrap_or_else(|| Algorithm::automatic(model, beta).into());
                let seed = derived_seed(
                    self.seed,
                    &[size_of(model) as u64, beta.to_bits(), dynamics.algorithm() as u64],
                );
                let setup = Setup {
                    start: self.start.clone(),
                    chains: self.chains,
                    ..Setup::new(model.clone(), dynamics, beta, seed)
                };
                runs.push(RunSettings {
                    length,
                    max_sweeps: Some(self.max_sweeps),
                    configurations: if self.asks_for(Some(beta)) { self.configurations } else { 0 },
                    ..setup.into()
                });
            }
        }
        runs
    }

    /// The indices in `runs` of this shard's points, the longest first. The points are dealt out to
    /// the shards in that order, like cards.
    pub(super) fn queue(&self, runs: &[RunSettings]) -> Vec<usize> {
        let costs: Vec<f64> = runs.iter().map(|run| expected_cost(&run.setup)).collect();
        let mut order: Vec<usize> = (0..costs.len()).collect();
        order.sort_by(|&a, &b| costs[b].total_cmp(&costs[a]));
        let (shard, shards) = self.shard.unwrap_or((0, 1));
        order.into_iter().skip(shard).step_by(shards).collect()
    }
}

/// A rough guess at the time for one effective sample. Only its order matters.
pub(super) fn expected_cost(setup: &Setup) -> f64 {
    let distance = setup
        .model
        .critical_beta()
        .map_or(0.0, |critical| (setup.protocol.beta / critical - 1.0).abs());
    let correlation_length = (size_of(&setup.model) as f64).min(1.0 / distance).max(1.0);
    let sweeps = match setup.dynamics.algorithm() {
        Algorithm::Wolff | Algorithm::Tempering => 100.0,
        Algorithm::SwendsenWang => 20.0 * correlation_length.sqrt().sqrt(),
        Algorithm::Glauber | Algorithm::Metropolis | Algorithm::Kawasaki => {
            0.1 * correlation_length * correlation_length + 1.0
        }
    };
    setup.model.sites() as f64 * sweeps
}
