//! What a job must offer to be handed out, and what rank 0 and the hands say to each other.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::engine::Hardware;
use crate::error::Result;
use crate::job::{Job, Kind, Reader, Writer};

/// A job of numbered *tasks*, whose results do not depend on who does them or when: points, or stacks.
pub(in crate::study) trait Divisible: Job + Sized + 'static {
    const KIND: Kind;

    /// Writes what [`Self::briefed`] reads.
    fn brief(&self, writer: &mut Writer) -> Result<()>;

    /// The same job for a hand, without any task yet.
    fn briefed(reader: &mut Reader, hardware: &Hardware) -> Result<Self>;

    /// Those that are under way, and then the others in their order.
    fn tasks(&self) -> Vec<usize>;

    /// If `task` runs on a GPU, how many like it each of so many `ranks` should start together.
    fn flight(&self, task: usize, ranks: usize) -> Result<Option<usize>>;

    /// Writes the state of `task`, or nothing if it has not begun.
    fn pack(&mut self, task: usize, writer: &mut Writer) -> Result<()>;

    /// Takes on `task` in that state, in the place of any earlier one.
    fn unpack(&mut self, task: usize, reader: &mut Reader) -> Result<()>;

    /// Writes the results of its finished tasks, and forgets them.
    fn hand_in(&mut self, writer: &mut Writer) -> Result<()>;

    /// Adds such results to its own.
    fn take_in(&mut self, reader: &mut Reader) -> Result<()>;
}

/// Tasks, each with its state.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Parcel(Vec<(usize, ByteBuf)>);

impl Parcel {
    pub(super) fn of(
        job: &mut impl Divisible,
        tasks: impl IntoIterator<Item = usize>,
    ) -> Result<Self> {
        let pack = |task| Ok((task, Writer::into_bytes(|writer| job.pack(task, writer))?.into()));
        tasks.into_iter().map(pack).collect::<Result<_>>().map(Self)
    }

    pub(super) fn unpack(self, job: &mut impl Divisible) -> Result<()> {
        self.0
            .into_iter()
            .try_for_each(|(task, state)| job.unpack(task, &mut state.into_vec().into()))
    }
}

/// From rank 0 to a hand.
#[derive(Serialize, Deserialize)]
pub(super) enum Word {
    /// Go on, with these tasks too.
    Work(Parcel),
    /// Send the states of all tasks, and wait.
    Pause,
    End,
}

/// From a hand, which then waits for a word.
#[derive(Serialize, Deserialize)]
pub(super) struct Report {
    /// See [`Divisible::hand_in`].
    pub results: ByteBuf,
    /// The tasks that it has, and how many it would like to have on a CPU.
    pub held: usize,
    pub wanted: usize,
    /// The answer to any word but `Work`.
    pub paused: Option<Parcel>,
}
