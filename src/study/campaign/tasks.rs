//! The points of a study, as tasks for the ranks.

use std::collections::BTreeMap;

use serde_bytes::ByteBuf;

use super::paused::Standing;
use super::{Outcome, Study, StudyState};
use crate::engine::{Backend, Hardware};
use crate::error::Result;
use crate::job::{Kind, Reader, Writer};
use crate::study::Configurations;
use crate::study::crew::{Crew, Crewed, Divisible};

impl Crewed for Study {
    fn crew(&mut self) -> &mut Option<Crew> {
        &mut self.crew
    }
}

impl Divisible for Study {
    const KIND: Kind = Kind::Study;
    type State = (Standing, ByteBuf);

    fn brief(&self, writer: &mut Writer) -> Result<()> {
        writer.item(self.settings())
    }

    fn briefed(reader: &mut Reader, hardware: &Hardware) -> Result<Self> {
        let state = StudyState { settings: reader.item()?, done: BTreeMap::new() };
        Ok(Self { queue: Vec::new(), ..Self::assemble(state, hardware) })
    }

    fn tasks(&self) -> Vec<usize> {
        let mut tasks = self.waiting();
        tasks.sort_by_key(|task| !self.paused.standings.contains_key(task));
        self.active.iter().map(|active| active.index).chain(tasks).collect()
    }

    fn flight(&self, task: usize, ranks: usize) -> Result<Option<usize>> {
        let is_on_gpu = self.hardware_for(task)?.backend == Backend::Gpu;
        Ok(is_on_gpu.then(|| self.seats(task).div_ceil(ranks)))
    }

    fn pack(&mut self, task: usize) -> Result<Option<Self::State>> {
        let paused = match self.active.iter_mut().find(|active| active.index == task) {
            Some(active) => Some(active.paused(&self.state.settings)?),
            None => self.paused.get(task)?,
        };
        Ok(paused.map(|(standing, run)| (standing, ByteBuf::from(run))))
    }

    fn unpack(&mut self, task: usize, state: Option<Self::State>) -> Result<()> {
        if !self.queue.contains(&task) {
            self.queue.push(task);
        }
        state.map_or(Ok(()), |(standing, run)| self.paused.set(task, (standing, run.into_vec())))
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
        self.paused.retain(|index| !done.contains_key(&index));
        self.state.done.extend(done);
        Ok(())
    }
}
