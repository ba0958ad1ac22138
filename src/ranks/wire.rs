//! What is needed of MPI. No call blocks inside it, so any thread can use it at any time.

use std::time::{Duration, Instant};

/// Messages from one rank to another keep their order within a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Introductions,
    /// Signals, faults and signs of life.
    Watch,
    /// What rank 0 asks of the slabs of a lattice, and what they answer.
    Orders,
    Answers,
    /// From slab to slab.
    Spins,
    /// The points or stacks that rank 0 hands out, and what has become of them.
    Tasks,
    Reports,
}

pub(super) trait Wire: Send + Sync {
    fn rank(&self) -> usize;

    fn count(&self) -> usize;

    /// Sends some bytes to each of some ranks, and calls `meanwhile` before it waits for them to leave.
    fn send(&self, channel: Channel, messages: &[(usize, &[u8])], meanwhile: &mut dyn FnMut());

    /// Fills `buffer` with the next message of one rank or of any, if one has come. Returns its sender and its bytes.
    fn poll(
        &self,
        channel: Channel,
        from: Option<usize>,
        buffer: &mut Vec<u32>,
    ) -> Option<[usize; 2]>;

    fn end(&self);

    /// Ends all ranks.
    fn abort(&self, status: u8) -> !;
}

/// Calls `attempt` until it succeeds. MPI's own waits would keep a core busy, so a long wait sleeps, each
/// time for a small share of its length.
pub(crate) fn wait_for<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    const AWAKE: Duration = Duration::from_millis(1);
    const LONGEST_SLEEP: Duration = Duration::from_millis(2);
    let started = Instant::now();
    loop {
        match (attempt(), started.elapsed()) {
            (Some(found), _) => return found,
            (None, waited) if waited < AWAKE => std::thread::yield_now(),
            (None, waited) => std::thread::sleep(LONGEST_SLEEP.min(waited / 16)),
        }
    }
}
