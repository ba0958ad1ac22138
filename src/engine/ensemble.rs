//! An engine in which one simulation, or several, have their chains.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use super::lock::locked;
use super::spread::Spread;
use super::{Backend, Engine, Hardware, Placement, Setup};
use crate::error::{Error, Result};

/// An engine whose replicas are divided into seats of equal size. The simulations that sit in one
/// ensemble can advance together, which on a GPU lets many small ones share their dispatches.
pub(crate) struct Ensemble {
    engine: Mutex<Box<dyn Engine>>,
    placement: Placement,
    replicas: usize,
    free: Mutex<Vec<Range<usize>>>,
}

/// The replicas that one simulation has in an [`Ensemble`].
pub(crate) struct Seat {
    ensemble: Arc<Ensemble>,
    pub(super) replicas: Range<usize>,
}

impl Ensemble {
    /// With `seats` seats for simulations like `setup`. They may differ in seed, start and β.
    pub(crate) fn new(setup: &Setup, seats: usize, hardware: &Hardware) -> Result<Arc<Self>> {
        let all = Setup { chains: seats * setup.chains, ..setup.clone() };
        let open = |hardware: &Hardware| {
            let placement = hardware.place(&all)?;
            let engine = match &placement.slabs {
                Some(slabs) => Box::new(Spread::open(&all, &placement, slabs)?),
                None => placement.engine(&all)?,
            };
            Ok::<_, Error>((placement, engine))
        };
        let (placement, engine) = match open(hardware) {
            // A GPU that nobody asked for must not fail a job that the CPU can do.
            Err(fault) if hardware.is_automatic() => {
                let opened = open(&Hardware { backend: Backend::Cpu, ..hardware.clone() })?;
                hardware.notes.pass_over_gpu(fault.cause());
                opened
            }
            opened => opened?,
        };
        if let Some(ranks) =
            hardware.several_ranks().filter(|ranks| ranks.count() > placement.ranks)
        {
            let (used, all) = (placement.ranks, ranks.count());
            hardware.notes.tell(format!(
                "Only {used} of the {all} ranks work, since this model has no more slabs."
            ));
        }
        let free = (0..seats).rev().map(|seat| seat * setup.chains..(seat + 1) * setup.chains);
        let free = Mutex::new(free.collect());
        Ok(Arc::new(Self { engine: engine.into(), placement, replicas: all.chains, free }))
    }

    /// `None` if all are taken.
    pub(crate) fn seat(self: &Arc<Self>) -> Option<Seat> {
        Some(Seat { replicas: locked(&self.free).pop()?, ensemble: Arc::clone(self) })
    }
}

impl Seat {
    /// In an engine of its own.
    pub(crate) fn alone(setup: &Setup, hardware: &Hardware) -> Result<Self> {
        Ok(Ensemble::new(setup, 1, hardware)?.seat().expect("a new ensemble is empty"))
    }

    /// In an engine of its own, on the hardware of this one. A few chains of a lattice that is small enough
    /// to share its engine are quicker on the CPU.
    pub(super) fn another(&self, setup: &Setup) -> Result<Self> {
        Self::alone(
            setup,
            &if self.is_alone() { self.placement().hardware() } else { Backend::Cpu.into() },
        )
    }

    pub(super) fn engine(&self) -> MutexGuard<'_, Box<dyn Engine>> {
        locked(&self.ensemble.engine)
    }

    pub(super) fn placement(&self) -> &Placement {
        &self.ensemble.placement
    }

    pub(super) fn is_alone(&self) -> bool {
        self.replicas.len() == self.ensemble.replicas
    }

    /// The same for the seats of one ensemble, and for no others.
    pub(super) fn ensemble(&self) -> *const Ensemble {
        Arc::as_ptr(&self.ensemble)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        locked(&self.ensemble.free).push(self.replicas.clone());
    }
}
