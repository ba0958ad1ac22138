//! Compares the chains of a simulation with what they were at an earlier time.

use super::Simulation;
use super::copies::{Copies, FLIPPED, Target};
use crate::error::{Result, invalid};
use crate::model::Layers;

impl Simulation {
    fn with_copies(&self, work: impl FnOnce(&mut dyn Copies) -> Result<()>) -> Result<()> {
        let refusal = || invalid!("{} keeps no copies of its spins", self.setup.dynamics);
        let mut engine = self.seat.engine();
        work(&mut *engine.copies()?.filter(|_| self.seat.is_alone()).ok_or_else(refusal)?)
    }

    /// The number of copies that it keeps.
    pub(crate) fn copies(&self) -> usize {
        self.copies
    }

    /// Adds a copy with all spins down.
    pub(crate) fn add_copy(&mut self) -> Result<()> {
        self.with_copies(|copies| copies.add_copy()).map(|()| self.copies += 1)
    }

    /// Adds a copy of the chains as they are.
    pub(crate) fn keep_copy(&mut self) -> Result<()> {
        self.add_copy()?;
        self.with_copies(|copies| copies.xor(self.copies - 1, Target::Copy))
    }

    /// From now on, notes which spins flip. That takes the first two copies, which a checkpoint may have brought.
    pub(crate) fn watch_flips(&mut self) -> Result<()> {
        if self.copies == 0 {
            self.add_copy()?;
            self.keep_copy()?;
        }
        self.with_copies(|copies| copies.watch_flips())
    }

    /// Does `work` with `copy` in the place of the spins.
    pub(crate) fn with_copy<T>(
        &mut self,
        copy: usize,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.between(copy, &[Target::Spins, Target::Copy, Target::Spins], work)
    }

    /// Does `work` between two rounds of `steps`, of which the second undoes the first.
    fn between<T>(
        &mut self,
        copy: usize,
        steps: &[Target],
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let round =
            |copies: &mut dyn Copies| steps.iter().try_for_each(|&step| copies.xor(copy, step));
        self.with_copies(round)?;
        let result = work(self);
        self.with_copies(round).and(result)
    }

    /// The spins in each of the `layers` of each chain that differ from `copy`.
    pub(crate) fn count_changed(&mut self, copy: usize, layers: &Layers) -> Result<Vec<u64>> {
        self.between(copy, &[Target::Spins], |own| own.count_ups(layers))
    }

    /// Those that have flipped since [`Self::watch_flips`].
    pub(crate) fn count_flipped(&mut self, layers: &Layers) -> Result<Vec<u64>> {
        self.with_copy(FLIPPED, |own| own.count_ups(layers))
    }
}
