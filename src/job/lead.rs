//! How the chains of a search show their best state before it has ended.

use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The lowest cost that any chain has offered, and its state until that is taken.
pub(crate) struct Lead<S>(Mutex<(f64, Option<S>)>);

impl<S> Lead<S> {
    pub(crate) fn new() -> Self {
        Self(Mutex::new((f64::INFINITY, None)))
    }

    /// The state is copied only if it leads.
    pub(crate) fn offer(&self, cost: f64, state: impl FnOnce() -> S) {
        let mut lead = self.0.lock().expect("no chain panics");
        if cost < lead.0 {
            *lead = (cost, Some(state()));
        }
    }

    pub(crate) fn take(&self) -> Option<S> {
        self.0.lock().expect("no chain panics").1.take()
    }
}

/// Spaces the offers of one chain, so that they take at most 2% of its time.
pub(crate) struct Pacer(Instant);

impl Pacer {
    const PAUSE: Duration = Duration::from_millis(250);

    pub(crate) fn new() -> Self {
        Self(Instant::now() + Self::PAUSE)
    }

    pub(crate) fn when_due(&mut self, offer: impl FnOnce()) {
        let now = Instant::now();
        if now >= self.0 {
            offer();
            self.0 = now + Self::PAUSE.max(50 * now.elapsed());
        }
    }
}

/// Takes the cost of a state, and a way to copy that state.
pub(crate) type Offer<'a, S> = &'a (dyn Fn(f64, &dyn Fn() -> S) + Sync);
