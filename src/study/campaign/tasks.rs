//! The points of a study, as tasks for the ranks.

use std::collections::BTreeMap;

use super::{Outcome, Study, StudyState};
use crate::engine::{Backend, Hardware};
use crate::error::Result;
use crate::job::{Checkpoint, Kind, Reader, Writer};
use crate::study::Configurations;
use crate::study::crew::{Crew, Crewed, Divisible};

impl Crewed for Study {
    fn crew(&mut self) -> &mut Option<Crew> {
        &mut self.crew
    }
}

impl Divisible for Study {
    const KIND: Kind = Kind::Study;

    fn brief(&self, writer: &mut Writer) -> Result<()> {
        writer.item(self.settings())
    }

    fn briefed(reader: &mut Reader, hardware: &Hardware) -> Result<Self> {
        let state = StudyState { settings: reader.item()?, done: BTreeMap::new() };
        Ok(Self { queue: Vec::new(), ..Self::assemble(state, hardware) })
    }

    fn tasks(&self) -> Vec<usize> {
        self.active.iter().map(|active| active.index).chain(self.waiting()).collect()
    }

    fn flight(&self, task: usize, ranks: usize) -> Result<Option<usize>> {
        let is_on_gpu = self.hardware_for(task)?.backend == Backend::Gpu;
        Ok(is_on_gpu.then(|| self.seats(task).div_ceil(ranks)))
    }

    fn pack(&mut self, task: usize, writer: &mut Writer) -> Result<()> {
        let active = self.active.iter_mut().find(|active| active.index == task);
        writer.item(&active.as_ref().map(|active| active.seconds))?;
        active.map_or(Ok(()), |active| active.run.save(writer))
    }

    fn unpack(&mut self, task: usize, reader: &mut Reader) -> Result<()> {
        if !self.queue.contains(&task) {
            self.queue.push(task);
        }
        self.active.retain(|active| active.index != task);
        reader
            .item::<Option<f64>>()?
            .map_or(Ok(()), |seconds| self.load_point(reader, task, seconds))
    }

    fn hand_in(&mut self, writer: &mut Writer) -> Result<()> {
        let done = std::mem::take(&mut self.state.done);
        self.queue.retain(|index| !done.contains_key(index));
        writer.item(&done)?;
        std::mem::take(&mut self.configurations).save(true, writer)
    }

    fn take_in(&mut self, reader: &mut Reader) -> Result<()> {
        let done: BTreeMap<usize, Outcome> = reader.item()?;
        self.configurations.append(&Configurations::load(true, reader)?, 0)?;
        self.active.retain(|active| !done.contains_key(&active.index));
        self.state.done.extend(done);
        Ok(())
    }
}
