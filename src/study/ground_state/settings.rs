//! What a search for a ground state is to do.

use std::time::Duration;

use crate::anneal::{Cooling, CoolingShape};
use crate::error::{Result, require};
use crate::job::Budget;
use crate::memory::require_memory;
use crate::message::{CONFIGURATIONS, COUPLING, DISORDER, FIELD, MAX_CUT, PLAIN, RESTARTS, SWEEPS};
use crate::model::{Model, Qubo};
use crate::rng::MAX_CHAINS;

const MAX_SITES: usize = 1 << 28;

/// What [`crate::anneal()`] is to do.
#[derive(Clone, Debug)]
pub struct AnnealSettings {
    /// The Hamiltonian.
    pub model: Model,
    /// Read the couplings as the weights w = −J of a Max-Cut problem.
    pub max_cut: bool,
    /// The problem that the model stands for, in whose objective the result is then given.
    pub qubo: Option<Qubo>,
    /// Only anneal, with no merging, so that the best restart counts.
    pub plain: bool,
    /// The number of anneals from random states. By default it follows from the budget.
    pub restarts: Option<usize>,
    /// The steps are the sweeps of each restart, and the time is that of all together. Without a limit or a
    /// number of restarts, the search goes on until it has found its best state again, or for [`Self::patience`].
    pub budget: Budget,
    /// The first and the last β. By default they follow from the couplings.
    pub beta: Option<[f64; 2]>,
    /// The way between them.
    pub shape: CoolingShape,
    /// In plain annealing, keep the best state of every restart.
    pub keep_all: bool,
    /// The key of all random numbers.
    pub seed: u64,
}

impl AnnealSettings {
    /// A search that ends by itself.
    pub fn new(model: Model, seed: u64) -> Self {
        Self {
            model,
            max_cut: false,
            qubo: None,
            plain: false,
            restarts: None,
            budget: Budget::default(),
            beta: None,
            shape: CoolingShape::Geometric,
            keep_all: false,
            seed,
        }
    }

    /// The same for a QUBO.
    pub fn for_qubo(qubo: Qubo, seed: u64) -> Self {
        let model = Model::new(qubo.graph().clone());
        Self { qubo: Some(qubo), ..Self::new(model, seed) }
    }

    /// Whether the work is left to the search, which then goes on until it has found its energy again.
    pub(super) fn leaves_work_open(&self) -> bool {
        self.restarts.is_none() && self.budget.steps.is_none()
    }

    /// Whether nothing says how long it is to go on.
    pub(super) fn is_open(&self) -> bool {
        !self.plain && self.leaves_work_open() && self.budget.time.is_none()
    }

    /// The time limit of a search that ends by itself: 10 seconds, or one for every 50,000 bonds.
    pub fn patience(&self) -> Duration {
        Duration::from_secs((self.model.bond_count() as u64 / 50_000).max(10))
    }

    /// The limits, with those that hold if none is given.
    pub fn limits(&self) -> Budget {
        match self.budget {
            Budget { steps: None, time: None } if self.plain => Budget::new(Some(10_000), None),
            _ if self.is_open() => Budget::new(None, Some(self.patience())),
            given => given,
        }
    }

    /// `None` if only the time or the result ends them.
    pub(super) fn restart_count(&self) -> Option<usize> {
        self.restarts.or(match (self.plain, self.limits()) {
            (true, Budget { steps: Some(_), .. }) => Some(16),
            (true, _) => Some(8 * rayon::current_num_threads()),
            (false, Budget { steps: Some(_), time: None }) => Some(256),
            (false, _) => None,
        })
    }

    /// The Hamiltonian that is minimised.
    pub(super) fn minimised(&self) -> Model {
        let coupling = self.model.coupling * if self.max_cut { -1.0 } else { 1.0 };
        Model { coupling, ..self.model.clone() }
    }

    /// Checks the settings and the memory.
    pub fn validate(&self) -> Result<()> {
        self.model.validate()?;
        if self.budget.steps.is_some() {
            self.budget.validate(SWEEPS)?;
        }
        require!(
            !self.plain || self.model.disorder.is_none(),
            "`{PLAIN}` takes no `{DISORDER}`; give a sample as a graph"
        );
        require!(
            !self.max_cut || self.model.disorder.is_none(),
            "`{MAX_CUT}` takes no `{DISORDER}`"
        );
        require!(
            self.plain || !self.keep_all,
            "`{CONFIGURATIONS}` needs `{PLAIN}`, since merging leaves only one state"
        );
        self.beta
            .iter()
            .try_for_each(|&[from, to]| Cooling { from, to, shape: self.shape }.validate())?;
        require!(
            self.restarts.is_none_or(|own| (1..=MAX_CHAINS).contains(&own)),
            "`{RESTARTS}` must be from 1 to {MAX_CHAINS}"
        );
        require!(self.model.sites() <= MAX_SITES, "annealing is limited to 2^28 sites");
        let is_model =
            |qubo: &Qubo| !self.max_cut && self.model == Model::new(qubo.graph().clone());
        require!(
            self.qubo.as_ref().is_none_or(is_model),
            "a QUBO sets its own objective, so `{MAX_CUT}`, `{COUPLING}` and `{FIELD}` do not apply"
        );
        require!(
            !self.max_cut || self.model.is_unbiased(),
            "Max-Cut has no fields; remove `{FIELD}` and lines `v v h`"
        );
        let (sites, threads) = (self.model.sites() as u64, rayon::current_num_threads() as u64);
        let kept = self.restart_count().filter(|_| self.keep_all).unwrap_or(0);
        // Each thread holds a batch, and the ever smaller problems of its blocks.
        let bonds = self.model.bond_count() as u64 + sites * u64::from(!self.model.is_unbiased());
        require_memory(match self.plain {
            true => sites * (64 + 100 * threads) + (8 * kept * self.model.shape().words()) as u64,
            false => 100 * sites + 60 * bonds + (100 * sites + 120 * bonds) * threads,
        })
    }
}
