//! Saves the result of a search as it goes, since a search has no checkpoint.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::Report;
use crate::Result;
use crate::job::{Folder, LONG, Onlooker, Style};
use crate::study::{
    AnnealSettings, ExactSamples, ExactSettings, GroundState, anneal_beside, sample_beside,
};
use crate::tsp::{Cities, Solution, TspSettings};

/// The default interval is a quarter of the time so far, within these bounds.
const INTERVALS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(60)];
/// Slow saves stretch it up to this.
const LONGEST_INTERVAL: Duration = Duration::from_secs(300);

/// Runs a search, and writes its result so far into a folder, with `"finished": false`. The last
/// result is left to [`Report`], so that it can be shown even if the disk is full.
#[derive(Debug, Default)]
pub struct Keeper {
    /// Where the results go.
    pub folder: Option<Folder>,
    /// Where to make a folder for a search that has none and turns out long.
    pub spare_parent: Option<PathBuf>,
    /// Is told of such a folder.
    pub on_new_folder: Option<fn(&Path)>,
    /// By default a second at first, and a minute later on.
    pub save_every: Option<Duration>,
    /// How the spins are drawn.
    pub style: Style,
}

impl Keeper {
    /// Like [`crate::anneal()`], and saves the lowest state so far.
    pub fn anneal(&mut self, settings: &AnnealSettings) -> Result<GroundState> {
        anneal_beside(settings, self)
    }

    /// Like [`TspSettings::solve`], and saves the shortest tour so far.
    pub fn solve<'a>(
        &mut self,
        settings: &TspSettings,
        cities: &'a Cities,
    ) -> Result<Solution<'a>> {
        settings.solve_beside(cities, self)
    }

    /// Like [`crate::sample_exactly`], and saves the finished samples.
    pub fn sample_exactly(&mut self, settings: &ExactSettings) -> Result<ExactSamples> {
        sample_beside(settings, self)
    }

    fn save_until<T: Report>(&mut self, ended: Receiver<()>, news: impl Fn() -> Option<T> + Sync) {
        let (started, mut interval) = (Instant::now(), self.save_every.unwrap_or(INTERVALS[0]));
        while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
            if self.folder.is_none()
                && started.elapsed() >= self.save_every.unwrap_or(LONG).min(LONG)
            {
                self.make_folder();
            }
            let saving = Instant::now();
            if let Some(folder) = &self.folder
                // The search keeps every thread of the usual pool busy.
                && let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(1).build()
            {
                // The search is worth more than this copy, and the last save will name the fault.
                _ = pool.install(|| news().map(|mut result| result.report(folder, &self.style)));
            }
            let usual = match self.folder {
                Some(_) => (started.elapsed() / 4).clamp(INTERVALS[0], INTERVALS[1]),
                None => INTERVALS[0],
            };
            let stretched = (10 * saving.elapsed()).clamp(usual, LONGEST_INTERVAL);
            interval = self.save_every.unwrap_or(stretched);
        }
    }

    fn make_folder(&mut self) {
        self.folder = self.spare_parent.take().and_then(|parent| Folder::spare(&parent).ok());
        if let Some((folder, tell)) = self.folder.as_ref().zip(self.on_new_folder) {
            tell(folder.path());
        }
    }
}

impl<T: Report> Onlooker<T> for Keeper {
    fn beside<R>(&mut self, news: impl Fn() -> Option<T> + Sync, work: impl FnOnce() -> R) -> R {
        std::thread::scope(|scope| {
            let ((_working, ended), news) = (mpsc::channel(), &news);
            scope.spawn(move || self.save_until(ended, news));
            work()
        })
    }
}
