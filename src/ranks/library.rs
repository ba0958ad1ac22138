//! The calls into the MPI library.

use std::sync::Mutex;

use mpi::Threading;
use mpi::environment::Universe;
use mpi::request::{Request, Scope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Equivalence, Source};

use super::wire::{Channel, Wire, wait_for};
use crate::error::{Result, invalid, require};

/// MPI counts bytes in 31 bits, so a message goes in pieces of this size. A shorter one ends it.
const PIECE: usize = 1 << 20;

/// Locked during each call, since not every MPI lets two threads in at once. As a static it is not dropped by
/// a panic, which would wait for the other ranks.
static UNIVERSE: Mutex<Option<Universe>> = Mutex::new(None);

pub(super) struct Mpi {
    rank: usize,
    count: usize,
}

fn call<T>(call: impl FnOnce(&SimpleCommunicator) -> T) -> T {
    let universe = UNIVERSE.lock().expect("no call of MPI panics");
    call(&universe.as_ref().expect("no job outlives MPI").world())
}

fn complete<'a>(request: Request<'a, [u8], impl Scope<'a>>) {
    let mut pending = Some(request);
    wait_for(|| {
        pending = call(|_| pending.take()?.test().err());
        pending.is_none().then_some(())
    });
}

impl Mpi {
    pub(super) fn start() -> Result<Self> {
        let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized)
            .ok_or_else(|| invalid!("MPI has been started already, and cannot start twice"))?;
        require!(
            threading >= Threading::Serialized,
            "this MPI library was built without threads; isinglass needs MPI_THREAD_SERIALIZED"
        );
        *UNIVERSE.lock().expect("no call of MPI panics") = Some(universe);
        Ok(call(|world| Self { rank: world.rank() as usize, count: world.size() as usize }))
    }

    /// Puts the next piece into `buffer` from byte `start` on, if it has come. Returns its sender and its length.
    fn piece(
        channel: Channel,
        from: Option<usize>,
        buffer: &mut Vec<u32>,
        start: usize,
    ) -> Option<[usize; 2]> {
        let tag = channel as i32;
        let (message, status) = call(|world| match from {
            Some(from) => world.process_at_rank(from as i32).immediate_matched_probe_with_tag(tag),
            None => world.any_process().immediate_matched_probe_with_tag(tag),
        })?;
        let length = status.count(u8::equivalent_datatype()) as usize;
        buffer.resize(buffer.len().max((start + length).div_ceil(4)), 0);
        let room = &mut bytemuck::cast_slice_mut(buffer)[start..start + length];
        scope(|scope| complete(call(|_| message.immediate_matched_receive_into(scope, room))));
        Some([status.source_rank() as usize, length])
    }
}

impl Wire for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.count
    }

    fn send(&self, channel: Channel, messages: &[(usize, &[u8])], meanwhile: &mut dyn FnMut()) {
        let pieces = messages.iter().flat_map(|&(to, bytes)| {
            let starts = (0..=bytes.len()).step_by(PIECE);
            starts.map(move |start| (to as i32, &bytes[start..bytes.len().min(start + PIECE)]))
        });
        scope(|scope| {
            let requests = call(|world| {
                Vec::from_iter(pieces.map(|(to, piece)| {
                    world.process_at_rank(to).immediate_send_with_tag(scope, piece, channel as i32)
                }))
            });
            meanwhile();
            requests.into_iter().for_each(complete);
        });
    }

    fn poll(
        &self,
        channel: Channel,
        from: Option<usize>,
        buffer: &mut Vec<u32>,
    ) -> Option<[usize; 2]> {
        let [from, mut last] = Self::piece(channel, from, buffer, 0)?;
        let mut length = last;
        while last == PIECE {
            [_, last] = wait_for(|| Self::piece(channel, Some(from), buffer, length));
            length += last;
        }
        buffer.truncate(length.div_ceil(4));
        Some([from, length])
    }

    fn end(&self) {
        UNIVERSE.lock().expect("no call of MPI panics").take();
    }

    fn abort(&self, status: u8) -> ! {
        call(|world| world.abort(status.into()))
    }
}
