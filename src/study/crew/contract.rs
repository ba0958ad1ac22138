//! What a job must offer to be handed out, and what rank 0 and the hands say to each other.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::engine::Hardware;
use crate::error::Result;
use crate::job::{Job, Kind, Reader, Writer};

/// A job of numbered *tasks*, whose results do not depend on who does them or when: points, or stacks.
pub(in crate::study) trait Divisible: Job + Sized + 'static {
    const KIND: Kind;
    /// That of a task.
    type State: Serialize + DeserializeOwned;

    /// Writes what [`Self::briefed`] reads.
    fn brief(&self, writer: &mut Writer) -> Result<()>;

    /// The same job for a hand, without any task yet.
    fn briefed(reader: &mut Reader, hardware: &Hardware) -> Result<Self>;

    /// Those that are under way, and then the others in their order.
    fn tasks(&self) -> Vec<usize>;

    /// If `task` runs on a GPU, how many like it each of so many `ranks` should start together.
    fn flight(&self, task: usize, ranks: usize) -> Result<Option<usize>>;

    /// The state of `task`, if it has begun.
    fn pack(&mut self, task: usize) -> Result<Option<Self::State>>;

    /// Takes on `task`, which is not active here, in that state.
    fn unpack(&mut self, task: usize, state: Option<Self::State>) -> Result<()>;

    /// Writes the results of its finished tasks, and forgets them.
    fn hand_in(&mut self, writer: &mut Writer) -> Result<()>;

    /// Adds such results to its own.
    fn take_in(&mut self, reader: &mut Reader) -> Result<()>;
}

/// Tasks, each with its state.
pub(super) type Parcel<S> = Vec<(usize, Option<S>)>;

pub(super) fn pack<J: Divisible>(
    job: &mut J,
    tasks: impl IntoIterator<Item = usize>,
) -> Result<Parcel<J::State>> {
    tasks.into_iter().map(|task| Ok((task, job.pack(task)?))).collect()
}

pub(super) fn unpack<J: Divisible>(job: &mut J, parcel: Parcel<J::State>) -> Result<()> {
    parcel.into_iter().try_for_each(|(task, state)| job.unpack(task, state))
}

/// From rank 0 to a hand.
#[derive(Serialize, Deserialize)]
pub(super) enum Word<S> {
    /// Go on, with these tasks too.
    Work(Parcel<S>),
    /// Send the states of all tasks, and wait.
    Pause,
    End,
}

/// From a hand, which then waits for a word.
#[derive(Serialize, Deserialize)]
pub(super) struct Report<S> {
    /// See [`Divisible::hand_in`].
    pub results: ByteBuf,
    /// The tasks that it has, and how many it would like to have on a CPU.
    pub held: usize,
    pub wanted: usize,
    /// The answer to any word but `Work`.
    pub paused: Option<Parcel<S>>,
}
