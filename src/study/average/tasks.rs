//! The stacks of an average, as tasks for the ranks.

use serde_bytes::ByteBuf;

use super::Average;
use crate::engine::{Backend, Hardware};
use crate::error::Result;
use crate::job::{Archive, Kind, Reader, Writer};
use crate::study::Configurations;
use crate::study::crew::{Crew, Crewed, Divisible};

impl Average {
    fn key(&self, task: usize) -> [usize; 2] {
        [task / self.settings().stacks(), task % self.settings().stacks()]
    }
}

impl Crewed for Average {
    fn crew(&mut self) -> &mut Option<Crew> {
        &mut self.crew
    }
}

impl Divisible for Average {
    const KIND: Kind = Kind::Average;
    type State = ByteBuf;

    fn brief(&self, writer: &mut Writer) -> Result<()> {
        writer.item(&self.state)
    }

    fn briefed(reader: &mut Reader, hardware: &Hardware) -> Result<Self> {
        let mut average = Self::assemble(reader.item()?, Archive::default(), hardware)?;
        (average.waiting, average.state.updates) = (Vec::new(), 0.0);
        Ok(average)
    }

    fn tasks(&self) -> Vec<usize> {
        let begun = self.active.iter().map(|own| own.progress.key).chain(self.paused.keys());
        let keys = begun.chain(self.waiting.iter().rev().copied());
        keys.map(|[part, stack]| part * self.settings().stacks() + stack).collect()
    }

    fn flight(&self, task: usize, ranks: usize) -> Result<Option<usize>> {
        let (stacker, placement) = &self.stackers[self.key(task)[0]];
        let share = self.settings().stacks().div_ceil(ranks);
        Ok((placement.backend == Backend::Gpu).then(|| stacker.flight().min(share)))
    }

    fn pack(&mut self, task: usize) -> Result<Option<Self::State>> {
        let key = self.key(task);
        let state = match self.active.iter().find(|own| own.progress.key == key) {
            Some(course) => Some(Writer::into_bytes(|writer| course.save(writer))?),
            None => self.paused.holds(key).then(|| self.paused.bytes(key)).transpose()?,
        };
        Ok(state.map(ByteBuf::from))
    }

    fn unpack(&mut self, task: usize, state: Option<Self::State>) -> Result<()> {
        let key = self.key(task);
        self.waiting.retain(|&own| own != key);
        if let Some(state) = state {
            return self.paused.replace(key, &state);
        }
        self.waiting.insert(0, key);
        Ok(())
    }

    fn hand_in(&mut self, writer: &mut Writer) -> Result<()> {
        writer.item(&std::mem::take(&mut self.state.updates))?;
        std::mem::take(&mut self.archive).save(writer)?;
        std::mem::take(&mut self.configurations).save(true, writer)
    }

    fn take_in(&mut self, reader: &mut Reader) -> Result<()> {
        self.state.updates += reader.item::<f64>()?;
        let finished = Archive::load(reader)?;
        self.archive.append(&finished)?;
        self.waiting.retain(|&key| !finished.holds(key));
        self.paused.retain(|key| !finished.holds(key));
        self.configurations.append(&Configurations::load(true, reader)?, 0)
    }
}
