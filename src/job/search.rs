//! Makes a job of work that has no steps of its own.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::Serialize;

use super::background::Background;
use super::budget::Control;
use super::checkpoint::Checkpoint;
use super::{Ending, Job, Progress, Status};
use crate::Result;

/// A step only waits, so it may as well be short, and let a signal be answered at once.
const LONGEST_STEP: Duration = Duration::from_millis(50);

/// Work that runs in one piece, and can show its result so far.
pub trait Search: Send + Sync + 'static {
    /// Its result.
    type Found: Serialize + Send + Sync + 'static;

    /// Runs to the end of its budget, or until `control` stops it.
    fn run(&self, control: &Control) -> Result<Self::Found>;

    /// See [`Job::interim`]. It is called while [`Self::run`] is under way.
    fn interim(&self) -> Option<Self::Found>;

    /// See [`Job::status`].
    fn status(_found: &Self::Found) -> Status {
        Status::Done
    }
}

/// A search for a ground state, a tour or exact samples, as a [`Job`]. It runs on threads of its
/// own from the first step on, and stops when it is concluded or dropped.
pub struct Searching<S: Search> {
    search: Arc<S>,
    control: Arc<Control>,
    work: Option<Background<S::Found>>,
    found: Option<Arc<S::Found>>,
}

impl<S: Search> Searching<S> {
    pub(crate) fn new(search: S) -> Self {
        Self { search: search.into(), control: Arc::default(), work: None, found: None }
    }

    pub(crate) fn search(&self) -> &S {
        &self.search
    }
}

impl<S: Search> Job for Searching<S> {
    type Summary = Arc<S::Found>;

    fn step(&mut self, duration: Duration) -> Result<()> {
        if self.is_finished() {
            return Ok(());
        }
        let mut work = match self.work.take() {
            Some(work) => work,
            None => {
                let (search, control) = (Arc::clone(&self.search), Arc::clone(&self.control));
                let (threads, stop) = (rayon::current_num_threads(), Arc::clone(control.flag()));
                Background::start(threads, stop, move || search.run(&control))?
            }
        };
        match work.wait(duration.min(LONGEST_STEP))? {
            Some(found) => self.found = Some(found.into()),
            None => self.work = Some(work),
        }
        Ok(())
    }

    fn is_finished(&self) -> bool {
        self.found.is_some()
    }

    fn progress(&self) -> Progress {
        let fraction = self.control.fraction_done();
        Progress { fraction, status: format!("{:.0}%", 100.0 * fraction) }
    }

    fn conclude(&mut self, ending: Ending) -> Result<Self::Summary> {
        self.control.flag().fetch_or(ending != Ending::Finished, Ordering::Relaxed);
        loop {
            match &self.found {
                Some(found) => return Ok(Arc::clone(found)),
                None => self.step(LONGEST_STEP)?,
            }
        }
    }

    fn status(&self, found: &Self::Summary) -> Status {
        S::status(found)
    }

    fn checkpoint(&mut self) -> Option<&mut dyn Checkpoint> {
        None
    }

    fn interim(&mut self) -> Option<Self::Summary> {
        self.search.interim().map(Arc::new)
    }
}
