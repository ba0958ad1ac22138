//! Chains in motion: the one way in to every backend.

use rayon::prelude::*;

use super::contract::{clear_vacancies, for_chunks};
use super::stack::{LANES, Ladders, Tempering, Travel};
use super::{Backend, Batch, Course, Hardware, Lookout, Placement, Seat, Setup, Window};
use crate::error::{Result, invalid, require};
use crate::memory::require_memory;
use crate::message::ALGORITHM;
use crate::model::{
    Algorithm, Layers, Measurement, Model, Protocol, Schedule, temperature_of, validate_energy,
};
use crate::rng::MAX_SWEEPS;

/// Fewer measurements than this take less time than handing them to another thread.
const MIN_SHARE: usize = 4096;

/// Running chains, for those who do their own statistics.
///
/// ```
/// use isinglass::{Algorithm, Backend, Lattice, Model, Setup, Simulation};
///
/// let setup = Setup::new(Model::new(Lattice::square(32)?), Algorithm::Metropolis, 0.4, 1);
/// let mut fast = Simulation::new(&setup, &Backend::Cpu.into())?;
/// let mut plain = Simulation::new(&setup, &Backend::Reference.into())?;
/// assert_eq!(fast.advance(10, 1)?, plain.advance(10, 1)?);
/// assert_eq!(fast.spins(0)?, plain.spins(0)?);
/// # Ok::<(), isinglass::Error>(())
/// ```
pub struct Simulation {
    pub(super) setup: Setup,
    pub(super) seat: Seat,
    pub(super) sweeps: u64,
    /// One for each chain, if they were set.
    pub(super) betas: Vec<f64>,
    /// Set while its measurements are to come with looks at a wave.
    pub(crate) lookout: Option<Lookout>,
    /// See [`super::copies`].
    pub(super) copies: usize,
    /// The missing sites of each sample as packed words, which are empty without site dilution.
    /// Engines are given those sites as down spins.
    vacancies: Vec<Vec<u64>>,
}

impl Simulation {
    /// Allocates the chains and gives them their first states.
    pub fn new(setup: &Setup, hardware: &Hardware) -> Result<Self> {
        Self::seated(setup, Seat::alone(setup, hardware)?)
    }

    /// The same in a given seat.
    pub(crate) fn seated(setup: &Setup, seat: Seat) -> Result<Self> {
        let source = setup.start.source(&setup.model, setup.seed, setup.ups());
        let mut simulation = Self::filled(setup, seat, 0, source)?;
        if let Some(wanted) = setup.dynamics.magnetization() {
            let found = simulation.measure()?[0].magnetization;
            require!(
                (found - wanted).abs() < 1e-6,
                "the start has the magnetisation {found}, not {wanted}"
            );
        }
        Ok(simulation)
    }

    /// Chains at time `sweeps`, whose packed words come from `source(chain, first, words)` in order.
    pub(crate) fn filled(
        setup: &Setup,
        seat: Seat,
        sweeps: u64,
        source: impl FnMut(usize, usize, &mut [u64]) -> Result<()>,
    ) -> Result<Self> {
        let model = &setup.model;
        let samples = 0..if model.has_vacancies() { model.samples() } else { 1 };
        let vacancies: Vec<_> =
            samples.into_par_iter().map(|index| model.sample(index).vacancies()).collect();
        let (setup, betas) = (setup.clone(), Vec::new());
        let mut simulation =
            Self { setup, seat, sweeps, betas, lookout: None, copies: 0, vacancies };
        simulation.fill(source).map(|()| simulation)
    }

    /// Replaces the spins of all chains by those of such a `source`.
    pub(crate) fn fill(
        &mut self,
        mut source: impl FnMut(usize, usize, &mut [u64]) -> Result<()>,
    ) -> Result<()> {
        self.seat.replicas.clone().enumerate().try_for_each(|(chain, replica)| {
            for_chunks(self.setup.model.shape().words(), |first, words| {
                source(chain, first, words)?;
                clear_vacancies(words, first, self.vacancies(chain));
                self.seat.engine().write(replica, first, words)
            })
        })
    }

    /// The chains of `setup` on the CPU, all in one packed `state`.
    pub(crate) fn starting_in(setup: &Setup, state: &[u64]) -> Result<Self> {
        Self::showing(setup, 0, &[state])
    }

    /// The same at time `sweeps`, with the chains taking the `states` in turn.
    pub(crate) fn showing(
        setup: &Setup,
        sweeps: u64,
        states: &[impl AsRef<[u64]>],
    ) -> Result<Self> {
        Self::filled(
            setup,
            Seat::alone(setup, &Backend::Cpu.into())?,
            sweeps,
            |chain, first, words| {
                words.copy_from_slice(
                    &states[chain % states.len()].as_ref()[first..][..words.len()],
                );
                Ok(())
            },
        )
    }

    /// One given state, packed, for drawing it.
    pub(crate) fn holding(model: &Model, state: &[u64]) -> Result<Self> {
        let setup = Setup { chains: 1, ..Setup::new(model.clone(), Algorithm::Glauber, 0.0, 0) };
        Self::starting_in(&setup, state)
    }

    /// A seat for chains of `setup` that run beside these.
    pub(crate) fn another_seat(&self, setup: &Setup) -> Result<Seat> {
        self.seat.another(setup)
    }

    /// Chains of `setup` that go on from where these are, and leave these as they are.
    pub(crate) fn fork(&mut self, setup: &Setup) -> Result<Self> {
        let (seat, sweeps) = (self.another_seat(setup)?, self.sweeps);
        let mut fork = Self::filled(setup, seat, sweeps, |chain, first, words| {
            self.read(chain, first, words)
        })?;
        fork.set_cluster_counts(&self.cluster_counts());
        self.ladders().into_iter().for_each(|ladders| fork.set_ladders(ladders));
        Ok(fork)
    }

    /// What is simulated.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Where it runs.
    pub fn placement(&self) -> &Placement {
        self.seat.placement()
    }

    /// The sweeps that each chain has done.
    pub fn sweeps(&self) -> u64 {
        self.sweeps
    }

    /// From now on, runs each chain at its own inverse temperature in place of the protocol's.
    ///
    /// ```
    /// use isinglass::{Algorithm, Hardware, Lattice, Model, Setup, Simulation};
    ///
    /// let setup = Setup::new(Model::new(Lattice::square(32)?), Algorithm::Metropolis, 0.4, 1);
    /// let mut ladder = Simulation::new(&setup, &Hardware::default())?;
    /// ladder.set_betas(&[0.1, 0.2, 0.3, 0.4])?;
    /// ladder.advance(100, 100)?;
    /// ladder.exchange(0, 3)?;
    /// let now = ladder.measure()?;
    /// assert!(now[0].energy < now[3].energy);
    /// # Ok::<(), isinglass::Error>(())
    /// ```
    pub fn set_betas(&mut self, betas: &[f64]) -> Result<()> {
        let chains = self.setup.chains;
        self.require_untempered()?;
        require!(betas.len() == chains, "{chains} chains need as many β, not {}", betas.len());
        betas.iter().try_for_each(|&beta| Protocol::constant(beta).validate())?;
        self.betas = betas.to_vec();
        Ok(())
    }

    /// From now on, runs all chains at this inverse temperature.
    pub fn set_beta(&mut self, beta: f64) -> Result<()> {
        self.require_untempered()?;
        Protocol::constant(beta).validate()?;
        (self.setup.protocol.beta, self.setup.protocol.schedule) = (beta, None);
        self.betas.clear();
        Ok(())
    }

    /// The temperature of each chain in the next sweep.
    pub fn temperatures(&self) -> Vec<f64> {
        let shared = self.setup.protocol.at(self.sweeps + 1, 0.0).beta;
        let beta = |chain| self.betas.get(chain).copied().unwrap_or(shared);
        (0..self.setup.chains).map(|chain| temperature_of(beta(chain))).collect()
    }

    /// From now on, runs all chains in this uniform field.
    pub fn set_field(&mut self, field: f64) -> Result<()> {
        self.require_untempered()?;
        validate_energy("field", field)?;
        let field_schedule = Some(Schedule::new(vec![(0, field)])?);
        let protocol = Protocol { field_schedule, ..self.setup.protocol.clone() };
        if self.setup.protocol.field_schedule.is_some() {
            self.setup.protocol = protocol;
        } else {
            // An engine that was built for one field may have no room for another.
            let fork = self.fork(&Setup { protocol, ..self.setup.clone() })?;
            *self = Self { betas: std::mem::take(&mut self.betas), ..fork };
        }
        Ok(())
    }

    /// The uniform field now.
    pub fn field(&self) -> f64 {
        self.setup.protocol.at(self.sweeps, self.setup.model.field).field
    }

    fn require_untempered(&self) -> Result<()> {
        require!(
            self.setup.dynamics.algorithm() != Algorithm::Tempering,
            "the ladder of `{ALGORITHM} tempering` is for one temperature and one field, so they cannot change"
        );
        Ok(())
    }

    /// Swaps the spins of two chains. Each keeps its temperature and its random numbers.
    pub fn exchange(&mut self, a: usize, b: usize) -> Result<()> {
        require!(
            self.setup.model.samples() == 1,
            "chains of different samples cannot be exchanged"
        );
        let replicas = [self.replica(a)?, self.replica(b)?];
        self.seat.engine().exchange(replicas, self.setup.model.shape().words())
    }

    fn replica(&self, chain: usize) -> Result<usize> {
        require!(chain < self.setup.chains, "there is no chain {chain}");
        Ok(self.seat.replicas.start + chain)
    }

    /// Runs `sweeps` more sweeps, and returns for each chain a measurement at every time that is
    /// a multiple of `measure_every`, and at the last time.
    pub fn advance(&mut self, sweeps: u64, measure_every: u64) -> Result<Vec<Vec<Measurement>>> {
        let end = self.sweeps.saturating_add(sweeps);
        require!(end <= MAX_SWEEPS, "a chain can have at most 2^40 (1.1e12) sweeps");
        require!(measure_every > 0, "measurements must be at least 1 sweep apart");
        let mut series = vec![Vec::new(); self.setup.chains];
        Self::advance_together(vec![(self, end)], measure_every, |measured| {
            let Some(measured) = &measured[0] else { return };
            let rows = match measured.sweeps().end == end {
                true => measured.rows(),
                false => measured.regular_rows(),
            };
            let chains = series.par_iter_mut().enumerate().with_min_len(MIN_SHARE / (rows + 1) + 1);
            chains.for_each(|(chain, series)| {
                let before = series.len();
                series.resize(before + rows, Measurement::default());
                measured.copy(chain, 0, &mut series[before..]);
            });
        })?;
        Ok(series)
    }

    pub(super) fn run(&self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        self.seat.engine().advance(courses)
    }

    /// The spins of one chain as ±1, x running fastest, and 0 for a missing site. This takes a byte a spin.
    pub fn spins(&mut self, chain: usize) -> Result<Vec<i8>> {
        Ok(self.setup.model.shape().spins(&self.words(chain)?, self.vacancies(chain)))
    }

    /// The same for all chains in turn, unless they would not fit in memory.
    pub fn all_spins(&mut self) -> Result<Vec<i8>> {
        let (sites, chains) = (self.setup.model.sites(), self.setup.chains);
        require_memory(((chains + 1) * sites) as u64)?;
        let mut all = Vec::with_capacity(chains * sites);
        (0..chains)
            .try_for_each(|chain| self.spins(chain).map(|spins| all.extend(spins)))
            .map(|()| all)
    }

    /// The reverse of [`Self::all_spins`]. What is given for a missing site is ignored.
    pub fn set_spins(&mut self, spins: &[i8]) -> Result<()> {
        let (shape, chains) = (self.setup.model.shape(), self.setup.chains);
        let sites = shape.sites();
        require!(
            spins.len() == chains * sites,
            "{chains} chain(s) of {sites} sites cannot take {} spins",
            spins.len()
        );
        for (chain, own) in spins.chunks(sites).enumerate() {
            let is_missing = |(word, bit): (usize, usize)| {
                self.vacancies(chain).get(word).is_some_and(|vacant| vacant >> bit & 1 == 1)
            };
            let mut others = own.iter().enumerate().filter(|(_, spin)| !matches!(spin, 1 | -1));
            let fault = others.find(|&(site, _)| !is_missing(shape.place_of(site)));
            if let Some((site, spin)) = fault {
                return Err(invalid!("spins must be 1 or -1, and site {site} has {spin}"));
            }
        }
        self.fill(|chain, first, words| {
            shape.pack(&spins[chain * sites..][..sites], first, words);
            Ok(())
        })
    }

    /// The missing sites of one chain as packed words, or nothing if there can be none.
    pub(crate) fn vacancies(&self, chain: usize) -> &[u64] {
        &self.vacancies[chain % self.vacancies.len()]
    }

    /// Measures each chain as it is, without a sweep.
    pub fn measure(&mut self) -> Result<Vec<Measurement>> {
        let model = &self.setup.model;
        let (sites, field) = (model.sites() as f64, self.field());
        let sums = self.seat.engine().measure(self.seat.replicas.clone())?;
        Ok(sums.into_iter().map(|sums| sums.measurement(model.coupling, sites, field)).collect())
    }

    /// For Wolff, what each chain counted in its warm-up.
    pub(crate) fn cluster_counts(&self) -> Vec<u64> {
        let mut engine = self.seat.engine();
        let counts = engine.cluster_counts().into_iter().skip(self.seat.replicas.start);
        counts.take(self.setup.chains).map(|count| *count).collect()
    }

    pub(crate) fn set_cluster_counts(&mut self, counts: &[u64]) {
        let mut engine = self.seat.engine();
        let places = engine.cluster_counts().into_iter().skip(self.seat.replicas.start);
        places.zip(counts).for_each(|(place, &count)| *place = count);
    }

    /// Under tempering, its ladder and how well that has worked so far.
    pub fn tempering(&self) -> Option<Tempering> {
        let (Ladders { ladder, states }, mut travel) = (self.ladders()?, Travel::default());
        for (first, state) in (0..).step_by(LANES).zip(&states) {
            travel.add(&Travel::of(
                &ladder,
                state,
                LANES.min(self.setup.chains - first),
                self.sweeps,
            ));
        }
        travel.report(&ladder)
    }

    pub(crate) fn ladders(&self) -> Option<Ladders> {
        self.seat.engine().ladders()
    }

    pub(crate) fn set_ladders(&mut self, ladders: Ladders) {
        self.seat.engine().set_ladders(ladders);
    }

    /// The up spins in each of the `layers`, for one chain after another.
    pub(crate) fn count_ups(&mut self, layers: &Layers) -> Result<Vec<u64>> {
        self.seat.engine().count_layers(layers, self.seat.replicas.clone())
    }

    /// The up spins of chain 0 in each block of `window`, if there is a quicker way than reading.
    pub(super) fn block_sums(&mut self, window: &Window) -> Result<Option<Vec<u32>>> {
        if self.seat.is_alone() { self.seat.engine().block_sums(window) } else { Ok(None) }
    }

    /// Copies out the packed words of one chain from `first` on.
    pub(super) fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.seat.engine().read(self.replica(chain)?, first, words)?;
        clear_vacancies(words, first, self.vacancies(chain));
        Ok(())
    }

    /// A packed copy of one chain.
    pub(crate) fn words(&mut self, chain: usize) -> Result<Vec<u64>> {
        let mut words = vec![0; self.setup.model.shape().words()];
        self.read(chain, 0, &mut words).map(|()| words)
    }

    /// Hands all packed words of one chain to `sink(first, words)` in order.
    pub(crate) fn stream(
        &mut self,
        chain: usize,
        mut sink: impl FnMut(usize, &[u64]) -> Result<()>,
    ) -> Result<()> {
        for_chunks(self.setup.model.shape().words(), |first, words| {
            self.read(chain, first, words)?;
            sink(first, words)
        })
    }
}
