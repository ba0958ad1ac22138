//! Threads beside the work, which bring signals and faults to rank 0, and notice a rank that has died.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{JoinHandle, sleep};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::post::Post;
use super::wire::Channel;
use crate::error::{Error, Result, invalid};
use crate::message::{Message, message};

/// Time is counted in ticks, and not by the clock, so that a job can be suspended.
const TICK: Duration = Duration::from_millis(20);
const TICKS_A_SECOND: usize = 50;
/// A rank that gives no sign of life for this many seconds is taken for dead.
const SILENCE: usize = 15;

/// An error on its way to rank 0.
#[derive(Serialize, Deserialize)]
pub(crate) struct Fault {
    is_invalid: bool,
    message: Message,
}

impl Fault {
    pub(super) fn new(rank: usize, machine: &str, error: &Error) -> Self {
        let message = message!("rank {rank} on {machine}: {}", error.message().nested());
        Self { is_invalid: matches!(error, Error::Invalid(_)), message }
    }
}

impl From<Fault> for Error {
    fn from(Fault { is_invalid, message }: Fault) -> Self {
        if is_invalid { Self::Invalid(message) } else { Self::Rank(message) }
    }
}

#[derive(Serialize, Deserialize)]
enum Sign {
    Alive,
    Signalled,
    Failed(Fault),
    /// The last one.
    Leaving,
}

/// Has rank 0 report `fault` and end the job.
pub(super) fn report(post: &Post, fault: Fault) -> ! {
    post.send(Channel::Watch, 0, &Sign::Failed(fault));
    loop {
        std::thread::park();
    }
}

pub(super) struct Watch {
    watchman: Arc<Watchman>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

struct Watchman {
    post: Post,
    signalled: Arc<AtomicBool>,
    on_fault: fn(&Error) -> u8,
    stop: Arc<AtomicBool>,
    is_leaving: AtomicBool,
    /// Set once all whom it listens to have left.
    is_alone: AtomicBool,
}

impl Watch {
    pub(super) fn start(
        post: &Post,
        signalled: Arc<AtomicBool>,
        on_fault: fn(&Error) -> u8,
    ) -> Result<Self> {
        let (post, (stop, is_leaving, is_alone)) = (post.clone(), Default::default());
        let watchman = Arc::new(Watchman { post, signalled, on_fault, stop, is_leaving, is_alone });
        // A message to a dead rank may never leave, so the thread that listens sends none.
        let threads = [Watchman::call, Watchman::listen].map(|work| {
            let watchman = Arc::clone(&watchman);
            let thread = std::thread::Builder::new().spawn(move || work(&watchman));
            thread.map_err(|cause| invalid!("no threads could be started: {cause}"))
        });
        Ok(Self { watchman, threads: Mutex::new(threads.into_iter().collect::<Result<_>>()?) })
    }

    pub(super) fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.watchman.stop)
    }

    pub(super) fn is_released(&self) -> bool {
        self.watchman.is_alone.load(Relaxed)
    }

    /// Waits until no sign is on its way.
    pub(super) fn end(&self) {
        self.watchman.is_leaving.store(true, Relaxed);
        for thread in self.threads.lock().expect("no watchman panics").drain(..) {
            thread.join().expect("no watchman panics");
        }
    }
}

impl Watchman {
    /// Rank 0 is in touch with all others, and they with it alone.
    fn peers(&self) -> std::ops::Range<usize> {
        if self.post.rank() == 0 { 1..self.post.count() } else { 0..1 }
    }

    fn call(&self) {
        let tell = |sign| self.peers().for_each(|peer| self.post.send(Channel::Watch, peer, &sign));
        for tick in (0..).take_while(|_| !self.is_leaving.load(Relaxed)) {
            if self.signalled.load(Relaxed) && !self.stop.swap(true, Relaxed) {
                tell(Sign::Signalled);
            } else if tick % TICKS_A_SECOND == 0 {
                tell(Sign::Alive);
            }
            sleep(TICK);
        }
        tell(Sign::Leaving);
    }

    fn listen(&self) {
        // If rank 0 has died, rank 1 says so, and ends the others before they do.
        let seconds = if self.post.rank() <= 1 { SILENCE } else { 2 * SILENCE };
        let mut silent_ticks = BTreeMap::from_iter(self.peers().map(|peer| (peer, 0)));
        while !(silent_ticks.is_empty() && self.is_leaving.load(Relaxed)) {
            sleep(TICK);
            while let Some((peer, sign)) = self.post.poll(Channel::Watch, None) {
                silent_ticks.insert(peer, 0);
                match sign {
                    Sign::Alive => {}
                    Sign::Signalled => self.stop.store(true, Relaxed),
                    Sign::Failed(fault) => self.abort(&fault.into()),
                    Sign::Leaving => _ = silent_ticks.remove(&peer),
                }
            }
            self.is_alone.store(silent_ticks.is_empty(), Relaxed);
            for (peer, ticks) in &mut silent_ticks {
                *ticks += 1;
                if *ticks > seconds * TICKS_A_SECOND {
                    self.abort(&Error::Rank(message!(
                        "rank {peer} has not answered for {seconds} s, so it was killed or its node has failed"
                    )));
                }
            }
        }
    }

    fn abort(&self, fault: &Error) -> ! {
        let status = (self.on_fault)(fault);
        // A launcher drops the output that it has not passed on yet.
        sleep(10 * TICK);
        self.post.0.abort(status)
    }
}
