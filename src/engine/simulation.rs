//! Chains in motion: the one way in to every backend.

use super::gpu::Resident;
use super::hardware::Backend;
use super::{Batch, Engine, Hardware, Placement, Setup, Stage, Survey};
use crate::error::{Result, require};
use crate::model::{Algorithm, Measurement, Model};
use crate::rng::MAX_SWEEPS;

/// Packed words that pass through the host at a time, so that it never holds a second lattice.
pub(super) const CHUNK_WORDS: usize = 1 << 18;
/// Sweeps of a batch while every sweep needs its own table.
const MAX_STAGES: u64 = 1024;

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
    setup: Setup,
    placement: Placement,
    pub(super) engine: Box<dyn Engine>,
    sweeps: u64,
}

impl Simulation {
    /// Allocates the chains and gives them their first states.
    pub fn new(setup: &Setup, hardware: &Hardware) -> Result<Self> {
        let mut simulation = Self::filled(
            setup,
            hardware,
            0,
            setup.start.source(&setup.model, setup.seed, setup.ups()),
        )?;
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
        hardware: &Hardware,
        sweeps: u64,
        mut source: impl FnMut(usize, usize, &mut [u64]) -> Result<()>,
    ) -> Result<Self> {
        let open = |hardware: &Hardware| {
            let placement = hardware.place(setup)?;
            placement.engine(setup).map(|engine| (placement, engine))
        };
        let (placement, mut engine) = match open(hardware) {
            // A GPU that nobody asked for must not fail a job that the CPU can do.
            Err(_) if hardware.backend == Backend::Auto && hardware.device.is_none() => {
                open(&Hardware { backend: Backend::Cpu, ..hardware.clone() })?
            }
            opened => opened?,
        };
        for chain in 0..setup.chains {
            for_chunks(setup.model.shape().words(), |first, words| {
                source(chain, first, words)?;
                engine.write(chain, first, words)
            })?;
        }
        Ok(Self { setup: setup.clone(), placement, engine, sweeps })
    }

    /// One given state, packed, for drawing it.
    pub(crate) fn holding(model: &Model, state: &[u64]) -> Result<Self> {
        let setup = Setup { chains: 1, ..Setup::new(model.clone(), Algorithm::Glauber, 0.0, 0) };
        Self::filled(&setup, &Backend::Cpu.into(), 0, |_, first, words| {
            words.copy_from_slice(&state[first..][..words.len()]);
            Ok(())
        })
    }

    /// What is simulated.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Where it runs.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// The sweeps that each chain has done.
    pub fn sweeps(&self) -> u64 {
        self.sweeps
    }

    /// Runs `sweeps` more sweeps, and returns for each chain a measurement at every time that is
    /// a multiple of `measure_every`, and at the last time.
    pub fn advance(&mut self, sweeps: u64, measure_every: u64) -> Result<Vec<Vec<Measurement>>> {
        let end = self.sweeps.saturating_add(sweeps);
        require!(end <= MAX_SWEEPS, "a chain can have at most 2^40 (1.1e12) sweeps");
        require!(measure_every > 0, "measurements must be at least 1 sweep apart");
        let mut series = vec![Vec::new(); self.setup.chains];
        while self.sweeps < end {
            let batch = self.batch(end, measure_every);
            let stop = batch.sweeps.end;
            for (series, mut more) in series.iter_mut().zip(self.engine.advance(&batch)?) {
                if stop < end && !stop.is_multiple_of(measure_every) {
                    more.pop();
                }
                series.append(&mut more);
            }
            self.sweeps = stop;
        }
        Ok(series)
    }

    /// Advances each by its own number of sweeps, measuring every one. Small lattices of one model
    /// on a GPU share their dispatches.
    pub(crate) fn advance_together(
        mut members: Vec<(&mut Self, u64)>,
    ) -> Result<Vec<Vec<Vec<Measurement>>>> {
        if members.iter_mut().any(|member| member.0.engine.as_resident().is_none()) {
            return members.into_iter().map(|(member, sweeps)| member.advance(sweeps, 1)).collect();
        }
        let batch = |(member, sweeps): &mut (&mut Self, u64)| {
            let batch = member.batch(member.sweeps + *sweeps, 1);
            member.sweeps += *sweeps;
            batch
        };
        let batches: Vec<_> = members.iter_mut().map(batch).collect();
        let residents = members.iter_mut().filter_map(|member| member.0.engine.as_resident());
        Resident::advance_together(&mut residents.zip(&batches).collect::<Vec<_>>())
    }

    /// The sweeps from now to `end`, or fewer while each needs a table of its own.
    fn batch(&self, end: u64, measure_every: u64) -> Batch {
        let Setup { model, dynamics, protocol, .. } = &self.setup;
        let changing = protocol.settles_at().saturating_sub(self.sweeps).max(1);
        let stop = if changing > MAX_STAGES { end.min(self.sweeps + MAX_STAGES) } else { end };
        let stages = (self.sweeps + 1..=stop).take(changing as usize).map(|time| {
            let conditions = protocol.at(time, model.field);
            Stage::new(*dynamics, model.coupling, conditions)
        });
        Batch { sweeps: self.sweeps..stop, measure_every, stages: stages.collect() }
    }

    /// The spins of one chain as ±1, x running fastest. This takes a byte a spin.
    pub fn spins(&mut self, chain: usize) -> Result<Vec<i8>> {
        require!(chain < self.setup.chains, "there is no chain {chain}");
        let shape = self.setup.model.shape();
        let mut spins = vec![0; shape.sites()];
        self.stream(chain, |first, words| {
            shape.unpack(words, first, &mut spins);
            Ok(())
        })?;
        Ok(spins)
    }

    /// Measures each chain as it is, without a sweep.
    pub fn measure(&mut self) -> Result<Vec<Measurement>> {
        self.engine.measure(self.setup.protocol.at(self.sweeps, self.setup.model.field))
    }

    /// What the chains have learned so far, which a checkpoint must keep beside their spins.
    pub(crate) fn learned(&mut self) -> Vec<&mut u64> {
        self.engine.learned()
    }

    pub(crate) fn unlike_pairs(&mut self, survey: &Survey) -> Result<Vec<u64>> {
        self.engine.unlike_pairs(survey, self.setup.chains)
    }

    /// A packed copy of one chain.
    pub(crate) fn words(&mut self, chain: usize) -> Result<Vec<u64>> {
        let mut words = vec![0; self.setup.model.shape().words()];
        self.engine.read(chain, 0, &mut words).map(|()| words)
    }

    /// Hands all packed words of one chain to `sink(first, words)` in order.
    pub(crate) fn stream(
        &mut self,
        chain: usize,
        mut sink: impl FnMut(usize, &[u64]) -> Result<()>,
    ) -> Result<()> {
        for_chunks(self.setup.model.shape().words(), |first, words| {
            self.engine.read(chain, first, words)?;
            sink(first, words)
        })
    }
}

fn for_chunks(words: usize, mut visit: impl FnMut(usize, &mut [u64]) -> Result<()>) -> Result<()> {
    let mut chunk = vec![0; words.min(CHUNK_WORDS)];
    (0..words)
        .step_by(CHUNK_WORDS)
        .try_for_each(|first| visit(first, &mut chunk[..CHUNK_WORDS.min(words - first)]))
}
