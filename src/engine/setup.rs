//! Everything that fixes the trajectories of some chains.

use serde::{Deserialize, Serialize};

use crate::error::{Result, require};
use crate::message::{CHAINS, MAGNETIZATION, SAMPLES};
use crate::model::{Algorithm, Dynamics, Exact, Graph, Model, OrderParameter, Protocol, Start};
use crate::rng::MAX_CHAINS;

/// Everything that fixes the trajectories.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The Hamiltonian.
    pub model: Model,
    /// How the spins move.
    pub dynamics: Dynamics,
    /// The temperature, and any change of it or of the field.
    pub protocol: Protocol,
    /// The first state of each chain.
    pub start: Start,
    /// The number of independent chains. They share one sample, or else each has its own.
    pub chains: usize,
    /// The key of all random numbers.
    pub seed: u64,
}

impl Setup {
    /// Four chains from mixed starts at one temperature. On a graph, Kawasaki dynamics gets the only
    /// order that it has there.
    pub fn new(model: Model, dynamics: impl Into<Dynamics>, beta: f64, seed: u64) -> Self {
        let protocol = Protocol::constant(beta);
        let dynamics = dynamics.into().on(&model);
        Self { model, dynamics, protocol, start: Start::Mixed, chains: 4, seed }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.model.validate()?;
        self.protocol.validate()?;
        self.start.validate(&self.model)?;
        require!(
            (1..=MAX_CHAINS).contains(&self.chains),
            "there are {} chains; there must be from 1 to {MAX_CHAINS}",
            self.chains
        );
        let samples = self.model.samples();
        require!(
            samples == 1 || samples == self.chains,
            "each of {samples} samples has one chain here; leave out `{CHAINS}`, or `{SAMPLES}`"
        );
        require!(
            self.dynamics.algorithm() != Algorithm::Tempering
                || self.protocol.settles_at() == 0 && samples == 1,
            "tempering takes one sample at a constant temperature and field here"
        );
        self.validate_conservation()
    }

    fn validate_conservation(&self) -> Result<()> {
        if !self.dynamics.is_conserving() {
            return Ok(());
        }
        self.dynamics.require_order_on(&self.model)?;
        require!(
            !self.model.has_vacancies(),
            "missing sites cut the lattice into pieces, and Kawasaki dynamics would conserve the magnetisation of each"
        );
        require!(
            self.model.graph().is_none_or(Graph::is_connected),
            "the graph is not connected, and Kawasaki dynamics would conserve the magnetisation of each piece"
        );
        require!(
            !matches!(self.start, Start::Up | Start::Down),
            "Kawasaki dynamics cannot leave a state with all spins alike; use `{MAGNETIZATION}`"
        );
        let (sites, m) = (self.model.sites() as f64, self.dynamics.magnetization().unwrap_or(0.0));
        require!(
            m.abs() <= 1.0,
            "the magnetisation {m} is impossible: `{MAGNETIZATION}` is per site, from -1 to 1"
        );
        let ups = sites * (1.0 + m) / 2.0;
        let [below, above] = [ups.floor(), ups.ceil()].map(|ups| 2.0 * ups / sites - 1.0);
        require!(
            self.ups().is_none() || (m - below).min(above - m) < 1e-6,
            "the `{MAGNETIZATION}` {m} is impossible with {sites} spins; the nearest are {below:.7} and {above:.7}"
        );
        Ok(())
    }

    /// The same on at most about `sites` sites, from mixed starts, for a trial.
    pub(crate) fn shrunk(&self, sites: usize) -> Self {
        let model = self.model.shrunk(sites);
        let possible = (model.sites() % 2) as f64 / model.sites() as f64;
        Self {
            model,
            start: Start::Mixed,
            dynamics: self.dynamics.conserving(possible),
            ..self.clone()
        }
    }

    /// The same with no more samples than chains.
    pub(crate) fn with_fewer_samples(mut self) -> Self {
        self.model.disorder.iter_mut().for_each(|own| own.samples = own.samples.min(self.chains));
        self
    }

    /// The number of up spins, if the dynamics conserves it and the start does not set it.
    pub(super) fn ups(&self) -> Option<usize> {
        let default = (!matches!(self.start, Start::File(_))).then_some(0.0);
        let m =
            self.dynamics.magnetization().or(default).filter(|_| self.dynamics.is_conserving())?;
        Some((self.model.sites() as f64 * (1.0 + m) / 2.0).round() as usize)
    }

    /// Whether the chains should follow a ferromagnet's field.
    pub(crate) fn can_oppose_field(&self) -> bool {
        self.model.is_ferromagnet_in_field() && !self.dynamics.is_conserving()
    }

    /// Whether chains that never move can have missed only a few short-lived flips. A conserved
    /// or a frustrated state has excitations that are rarely entered and long kept, unless tempering
    /// carries them off.
    pub(crate) fn has_brief_excitations(&self) -> bool {
        self.protocol.beta.is_infinite()
            || self.dynamics.algorithm() == Algorithm::Tempering
            || self.model.is_bulk() && !self.model.is_frustrated() && !self.dynamics.is_conserving()
    }

    /// Whether flips, a sublattice at a time, would pick one of the ordered states. A field or a
    /// magnetised start makes the sublattice that goes first differ from the others. Stripes need
    /// neither, since the order of their four sublattices favours one direction.
    fn could_pick_a_phase(&self) -> bool {
        let has_field = self.model.field != 0.0 || self.protocol.field_schedule.is_some();
        self.dynamics.is_ordered()
            && self.model.natural_order() != OrderParameter::Uniform
            && (has_field
                || matches!(self.start, Start::Up | Start::Down)
                || self.model.natural_order() == OrderParameter::Stripe)
    }

    /// The period of classes of flips that hold equal shares of all sublattices, if such are needed
    /// and exist. Mixed starts are for equilibrium, where the plain classes are quicker.
    pub(crate) fn interleaving(&self) -> Option<usize> {
        let is_needed = self.could_pick_a_phase() && self.start != Start::Mixed;
        let is_free = !self.model.has_checkerboard() && self.model.shells(false).is_some();
        self.model.interleaving().filter(|_| is_needed && is_free)
    }

    /// Whether the order of the flips does pick a phase, so that a quench grows no fair domains.
    pub(crate) fn picks_a_phase(&self) -> bool {
        self.could_pick_a_phase() && self.interleaving().is_none()
    }

    /// The same in random order, where a fixed one would pick one of the ordered states. The
    /// checkerboard of a clean square or cube is kept, since its seeds never change.
    pub fn in_fair_order(mut self) -> Self {
        if self.picks_a_phase() && !self.model.has_checkerboard() {
            self.dynamics = Dynamics::in_random_order(
                self.dynamics.algorithm(),
                &self.model,
                self.protocol.beta,
            );
        }
        self
    }

    /// Whether a symmetry makes the mean magnetisation vanish.
    pub(crate) fn is_unbiased(&self) -> bool {
        self.model.is_unbiased() && !self.dynamics.is_conserving()
    }

    /// The same for the order parameter.
    pub(crate) fn is_symmetric(&self) -> bool {
        self.is_unbiased() || self.model.has_equivalent_sublattices()
    }

    /// The exact averages that the chains should give, where they are known.
    pub(crate) fn exact(&self) -> Option<Exact> {
        self.model.exact(self.protocol.beta).filter(|_| !self.dynamics.is_conserving())
    }
}
