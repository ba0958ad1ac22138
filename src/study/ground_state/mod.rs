//! Ground states and maximum cuts, by parallel restarts of simulated annealing.

mod landscape;
mod search;

use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;

use self::landscape::Landscape;
use self::search::{LANES, Search};
use crate::anneal::{Cooling, CoolingShape};
use crate::error::{Result, require};
use crate::job::{Budget, Lead, Onlooker, Pacer, Timer};
use crate::memory::require_memory;
use crate::message::{FIELD, RESTARTS};
use crate::model::{Model, Network, with_network};
use crate::rng::{MAX_CHAINS, Purpose, Stream};

const MAX_SITES: usize = 1 << 28;
/// Points of each restart's history, and the restarts that keep one.
const HISTORY: f64 = 200.0;
const HISTORIES: usize = 64;
const RECOUNT_EVERY: u64 = 256;

/// What [`anneal`] is to do.
#[derive(Clone, Debug)]
pub struct AnnealSettings {
    /// The Hamiltonian.
    pub model: Model,
    /// Read the couplings as the weights w = −J of a Max-Cut problem.
    pub max_cut: bool,
    /// Independent anneals, of which the best counts. Each thread runs eight at a time.
    pub restarts: usize,
    /// The steps are the sweeps of each restart, and the time is that of all together.
    pub budget: Budget,
    /// The first and the last β. By default they follow from the couplings.
    pub beta: Option<[f64; 2]>,
    /// The way between them.
    pub shape: CoolingShape,
    /// The key of all random numbers.
    pub seed: u64,
}

/// The lowest state that was found, which need not be the lowest there is.
#[derive(Clone, Debug, Serialize)]
pub struct GroundState {
    version: &'static str,
    command: &'static str,
    /// The Hamiltonian that was minimised.
    #[serde(flatten, serialize_with = "Model::flat")]
    pub model: Model,
    /// The key of all random numbers.
    pub seed: u64,
    /// The schedule.
    pub beta: Cooling,
    /// H of the best state, recounted from the model.
    pub energy: f64,
    /// For Max-Cut, the weight of the edges between up and down spins.
    pub cut: Option<f64>,
    /// The restarts that reached this energy.
    pub hits: usize,
    /// Whether the search was stopped before its end.
    pub interrupted: bool,
    /// The opposite, as every job states it.
    finished: bool,
    /// The time that it took.
    pub seconds: f64,
    /// Attempted flips a nanosecond, over all restarts.
    pub updates_per_ns: f64,
    /// How each restart fared.
    pub restarts: Vec<Restart>,
    /// The best state, as ±1 in the order of the vertices.
    pub spins: Vec<i8>,
}

/// One anneal from a random state.
#[derive(Clone, Debug, Serialize)]
pub struct Restart {
    /// Its lowest H.
    pub energy: f64,
    /// The same as a cut.
    pub cut: Option<f64>,
    /// The sweeps that it did.
    pub sweeps: u64,
    /// The sweep, and the present and the lowest H, at some times.
    #[serde(skip)]
    pub history: Vec<(u64, f64, f64)>,
}

impl AnnealSettings {
    /// Sixteen restarts of 10,000 sweeps.
    pub fn new(model: Model, seed: u64) -> Self {
        Self {
            model,
            max_cut: false,
            restarts: 16,
            budget: Budget::new(Some(10_000), None),
            beta: None,
            shape: CoolingShape::Geometric,
            seed,
        }
    }

    /// Checks the settings and the memory.
    pub fn validate(&self) -> Result<()> {
        self.model.validate()?;
        self.budget.validate()?;
        self.beta
            .iter()
            .try_for_each(|&[from, to]| Cooling { from, to, shape: self.shape }.validate())?;
        require!(
            (1..=MAX_CHAINS).contains(&self.restarts),
            "`{RESTARTS}` must be from 1 to {MAX_CHAINS}"
        );
        require!(self.model.sites() <= MAX_SITES, "annealing is limited to 2^28 sites");
        require!(
            !self.max_cut || self.model.is_unbiased(),
            "Max-Cut has no fields; remove `{FIELD}` and lines `v v h`"
        );
        require_memory(self.model.sites() as u64 * (64 + 100 * rayon::current_num_threads() as u64))
    }
}

/// Searches for the lowest state.
///
/// ```
/// use isinglass::{AnnealSettings, Graph, Model, anneal};
///
/// let pentagon: Vec<_> = (0..5).map(|v| (v, (v + 1) % 5, 1.0)).collect();
/// let settings = AnnealSettings::new(Model::new(Graph::new(5, &pentagon, &[])?), 1);
/// assert_eq!(anneal(&AnnealSettings { max_cut: true, ..settings })?.cut, Some(4.0));
/// # Ok::<(), isinglass::Error>(())
/// ```
pub fn anneal(settings: &AnnealSettings) -> Result<GroundState> {
    anneal_beside(settings, &mut ())
}

pub(crate) fn anneal_beside(
    settings: &AnnealSettings,
    onlooker: &mut impl Onlooker<GroundState>,
) -> Result<GroundState> {
    settings.validate()?;
    let AnnealSettings { max_cut, restarts, seed, ref budget, .. } = *settings;
    let started = Instant::now();
    let model = Model {
        coupling: settings.model.coupling * if max_cut { -1.0 } else { 1.0 },
        ..settings.model.clone()
    };
    let landscape = Landscape::new(&model);
    let [from, to] = settings.beta.unwrap_or_else(|| {
        landscape.temperatures().map(|temperature| 1.0 / (temperature * landscape.unit))
    });
    let cooling = Cooling { from, to, shape: settings.shape };
    let (groups, lead) = (restarts.div_ceil(LANES), Lead::new());
    let counted = |spins: &[i8], sweeps, history| {
        let (energy, cut) = with_network!(model, network => recount(&model, &network, spins));
        Restart { energy, cut: max_cut.then_some(cut), sweeps, history }
    };
    let result = |spins, all: Vec<Restart>, best: usize, interrupted: bool| {
        let (Restart { energy, cut, .. }, seconds) = (&all[best], started.elapsed().as_secs_f64());
        let is_hit = |restart: &&Restart| restart.energy - energy <= 1e-12 * energy.abs();
        let sweeps: f64 = all.iter().map(|restart| restart.sweeps as f64).sum();
        GroundState {
            version: env!("CARGO_PKG_VERSION"),
            command: "anneal",
            model: model.clone(),
            seed,
            beta: cooling,
            energy: *energy,
            cut: *cut,
            hits: all.iter().filter(is_hit).count(),
            interrupted,
            finished: !interrupted,
            seconds,
            updates_per_ns: sweeps * model.sites() as f64 / seconds / 1e9,
            restarts: all,
            spins,
        }
    };
    // An interim result knows only of the restart that leads.
    let news = || {
        let (spins, sweeps): (Vec<i8>, u64) = lead.take()?;
        let leader = counted(&spins, sweeps, Vec::new());
        Some(result(spins, vec![leader], 0, true))
    };
    let run = |group: usize| {
        let lanes = LANES.min(restarts - group * LANES);
        let mut search = Search::new(
            &landscape,
            lanes,
            Stream::new(seed, group, 0, Purpose::Serial).generator(),
        );
        let offer = |search: &Search, sweeps| {
            let energy = |lane: usize| search.best_energies[lane];
            let lane = (0..lanes).min_by(|&a, &b| energy(a).total_cmp(&energy(b))).unwrap_or(0);
            lead.offer(energy(lane), || (search.best_spins(lane), sweeps));
        };
        let (sweeps, history) =
            descend(&mut search, cooling, landscape.unit, budget.share(groups, started), offer);
        let restart = |lane| {
            let (index, spins) = (group * LANES + lane, search.best_spins(lane));
            let point = |(sweep, now, best): &Look| {
                (*sweep, landscape.unit * now[lane], landscape.unit * best[lane])
            };
            let history = history.iter().filter(|_| index < HISTORIES).map(point).collect();
            let restart = counted(&spins, sweeps, history);
            (restart.energy, index, spins, vec![(index, restart)])
        };
        (0..lanes).map(restart).collect::<Vec<_>>()
    };
    // Once the time is up, further restarts would only delay the answer.
    let is_due = |group: &usize| {
        *group == 0
            || !budget.is_stopped() && budget.time.is_none_or(|time| started.elapsed() < time)
    };
    let best = onlooker.beside(news, || {
        (0..groups).take_while(is_due).par_bridge().flat_map_iter(run).reduce_with(|a, b| {
            let (mut best, other) = if (a.0, a.1) <= (b.0, b.1) { (a, b) } else { (b, a) };
            best.3.extend(other.3);
            best
        })
    });
    let (_, index, spins, mut all) = best.expect("the first restart always runs");
    all.sort_by_key(|restart| restart.0);
    let all = all.into_iter().map(|restart| restart.1).collect();
    Ok(result(spins, all, index, budget.is_stopped()))
}

/// H, and the weight of the cut for w = −J.
fn recount(model: &Model, network: &impl Network, spins: &[i8]) -> (f64, f64) {
    let across =
        |site: usize| network.bonds(site).filter(move |&(other, _)| spins[other] < spins[site]);
    let cut: f64 = (0..spins.len()).flat_map(across).map(|bond| bond.1).sum();
    (model.energy(spins), 0.0 - model.coupling * cut)
}

/// A sweep, with the present and the lowest energy of each lane.
type Look = (u64, [f64; LANES], [f64; LANES]);

/// Returns the sweeps done, and their history.
fn descend(
    search: &mut Search,
    cooling: Cooling,
    unit: f64,
    mut timer: Timer,
    offer: impl Fn(&Search, u64),
) -> (u64, Vec<Look>) {
    let (mut history, mut sweeps, mut pacer) = (Vec::new(), 0, Pacer::new());
    while let Some(progress) = timer.progress(sweeps) {
        search.sweep(1.0 / (cooling.beta(progress) * unit));
        sweeps += 1;
        if sweeps % RECOUNT_EVERY == 0 {
            search.recount();
        }
        // A sweep of a small model takes no longer than a look at the clock.
        if sweeps % 16 == 0 || search.sites() > 1000 {
            pacer.when_due(|| offer(search, sweeps));
        }
        if progress * HISTORY >= history.len() as f64 {
            history.push((sweeps, search.energies, search.best_energies));
        }
    }
    // The bound guards against rounding, which could make a cycle of flips look downhill.
    _ = (0..100).find(|_| !search.sweep(0.0));
    offer(search, sweeps);
    history.push((sweeps, search.energies, search.best_energies));
    (sweeps, history)
}
