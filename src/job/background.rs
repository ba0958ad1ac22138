//! Work on threads of its own, which a job waits for one step at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use crate::error::{Result, invalid};

/// Dropping it tells the work to stop.
pub(crate) struct Background<T> {
    result: std::sync::Mutex<Receiver<Result<T>>>,
    stop: Arc<AtomicBool>,
}

impl<T: Send + 'static> Background<T> {
    /// `work` should end soon after `stop` is set. It gets a new pool of `threads` threads, since
    /// the thread that waits for it may be the only one of the present pool.
    pub(crate) fn start(
        threads: usize,
        stop: Arc<AtomicBool>,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<Self> {
        let (sender, result) = channel();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|cause| invalid!("no threads could be started: {cause}"))?;
        let thread = std::thread::Builder::new().spawn(move || _ = sender.send(pool.install(work)));
        thread.map_err(|cause| invalid!("no threads could be started: {cause}"))?;
        Ok(Self { result: result.into(), stop })
    }

    /// The result, if it comes within `duration`.
    pub(crate) fn wait(&mut self, duration: Duration) -> Result<Option<T>> {
        match self.result.get_mut().expect("it is never locked").recv_timeout(duration) {
            Err(RecvTimeoutError::Timeout) => Ok(None),
            result => result.expect("the work does not panic").map(Some),
        }
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}
