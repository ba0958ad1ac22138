//! Shares the CPU's cores among the points of a study, or batches them on the GPU.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::{Active, Outcome, Study, StudySettings, size_of};
use crate::engine::{Backend, Ensemble, Hardware, Seat, Setup, Workload, resolve};
use crate::error::{Result, invalid};
use crate::job::Job;
use crate::memory::require_memory;
use crate::study::{Configurations, Run, RunSettings};

/// The chains that run together on a GPU.
const BATCHED_CHAINS: usize = 4096;

/// The points that a worker has finished, and the one that it has not.
type Shift = (Vec<Finished>, Option<Active>);
/// The index of a point, and what is kept of it.
type Finished = (usize, Outcome, Configurations);

/// Most points converge within this many sweeps. Assuming so lets a small study start at once.
const TYPICAL: Workload = Workload { sweeps: Some(100_000), measure_every: 1 };

/// The points of one size that can share the dispatches of a GPU.
pub(super) struct Company {
    /// How many of them may run at a time.
    seats: usize,
    /// The engine of those that are under way.
    ensemble: Mutex<Weak<Ensemble>>,
}

/// The company of each of `runs`, if it can be in one.
pub(super) fn companies(runs: &[RunSettings], hardware: &Hardware) -> Vec<Option<Arc<Company>>> {
    let size = |run: &RunSettings| {
        hardware.shares_dispatches(&run.setup).then(|| size_of(&run.setup.model))
    };
    let (sizes, mut points) = (runs.iter().map(size).collect::<Vec<_>>(), HashMap::new());
    sizes.iter().flatten().for_each(|&size| *points.entry(size).or_insert(0) += 1);
    let company = |(size, points): (usize, usize)| {
        let most = points.min(BATCHED_CHAINS / runs[0].setup.chains);
        // The statistics of each point grow on the host, and must leave room for the rest.
        let fits = |&seats: &usize| {
            seats < 2 || require_memory(2 * seats as u64 * runs[0].record_bytes()).is_ok()
        };
        let seats = std::iter::successors(Some(most), |seats| Some(seats / 2))
            .find(fits)
            .unwrap_or(1)
            .max(1);
        (size, Arc::new(Company { seats, ensemble: Mutex::default() }))
    };
    let companies: HashMap<_, _> = points.into_iter().map(company).collect();
    sizes.iter().map(|size| size.map(|size| Arc::clone(&companies[&size]))).collect()
}

impl Company {
    /// `None` if all seats are taken.
    fn seat(&self, setup: &Setup, hardware: &Hardware) -> Result<Option<Seat>> {
        let mut known = self.ensemble.lock().expect("no worker panics");
        let ensemble =
            known.upgrade().map_or_else(|| Ensemble::new(setup, self.seats, hardware), Ok)?;
        *known = Arc::downgrade(&ensemble);
        Ok(ensemble.seat())
    }
}

impl Active {
    fn finish(&mut self, settings: &StudySettings) -> Result<Finished> {
        let outcome = Outcome::of_finished(&mut self.run, self.seconds, settings)?;
        Ok((self.index, outcome, self.run.take_configurations()))
    }
}

impl Study {
    /// Whether two points can share the dispatches of a GPU.
    fn are_companions(&self, a: usize, b: usize) -> bool {
        self.companies[a]
            .as_ref()
            .zip(self.companies[b].as_ref())
            .is_some_and(|(a, b)| Arc::ptr_eq(a, b))
    }

    /// How many points like this one a GPU runs together.
    pub(super) fn seats(&self, index: usize) -> usize {
        self.companies[index].as_ref().map_or(1, |company| company.seats)
    }

    /// A point that is too small for a GPU may fill one together with its companions.
    pub(super) fn hardware_for(&self, index: usize) -> Result<Hardware> {
        let setup =
            &self.runs.get(index).ok_or_else(|| invalid!("there is no point {index}"))?.setup;
        let together = Setup { chains: self.seats(index) * setup.chains, ..setup.clone() };
        let hardware = self.hardware.alone();
        let placement = resolve(&hardware, &together, TYPICAL)?.place(&together)?;
        Ok(Hardware { backend: placement.backend, ..hardware })
    }

    /// How many points are at work here at a time, if this one is among them. With a crew, none are.
    pub(super) fn room_beside(&self, index: usize) -> Result<usize> {
        Ok(match self.hardware.several_ranks() {
            Some(_) => 0,
            None if self.hardware_for(index)?.backend == Backend::Gpu => self.seats(index),
            None => rayon::current_num_threads(),
        })
    }

    /// On a GPU a point sits with its companions, if it has any. A `setup` from an older checkpoint
    /// may have another automatic algorithm than the point would get now.
    pub(super) fn seat_for(&self, index: usize, setup: &Setup) -> Result<Seat> {
        let hardware = self.hardware_for(index)?;
        // This refuses a point for whose statistics there is no longer room.
        self.runs[index].forecast(&hardware)?;
        if hardware.backend == Backend::Gpu
            && hardware.shares_dispatches(setup)
            && let Some(company) = &self.companies[index]
            && let Some(seat) = company.seat(setup, &hardware)?
        {
            return Ok(seat);
        }
        Seat::alone(setup, &hardware)
    }

    fn start(&self, index: usize) -> Result<Active> {
        if let Some((standing, run)) = self.paused.get(index)? {
            let seconds = standing.outcome.point.seconds;
            return Active::load(&mut run.into(), (index, seconds), |own| {
                self.seat_for(index, own)
            });
        }
        let settings = self.runs[index].clone();
        let seat = self.seat_for(index, &settings.setup)?;
        Ok(Active { index, run: Run::seated(settings, seat)?, seconds: 0.0 })
    }

    pub(super) fn work(&mut self, duration: Duration) -> Result<()> {
        let waiting = self.waiting();
        let Some(first) =
            self.active.first().map(|active| active.index).or(waiting.first().copied())
        else {
            return Ok(());
        };
        if self.hardware_for(first)?.backend == Backend::Gpu {
            self.work_on_gpu(first, &waiting, duration)?;
        } else {
            self.work_on_cpu(waiting, duration)?;
        }
        let Self { paused, active, state, .. } = self;
        paused.retain(|index| {
            !state.done.contains_key(&index) && active.iter().all(|own| own.index != index)
        });
        Ok(())
    }

    fn work_on_gpu(&mut self, first: usize, waiting: &[usize], duration: Duration) -> Result<()> {
        let aside = self.active.iter_mut().filter(|active| active.run.works_aside());
        let aside = Vec::from_iter(aside.take(rayon::current_num_threads()));
        if !aside.is_empty() {
            aside
                .into_par_iter()
                .with_max_len(1)
                .try_for_each(|active| active.run.step(duration))?;
            return self.retire();
        }
        let in_batch = |index| index == first || self.are_companions(first, index);
        let room = self.seats(first).saturating_sub(self.active.len());
        let started = waiting
            .iter()
            .filter(|&&index| in_batch(index))
            .take(room)
            .map(|&index| self.start(index));
        let started = started.collect::<Result<Vec<_>>>()?;
        let members: Vec<bool> =
            self.active.iter().chain(&started).map(|active| in_batch(active.index)).collect();
        self.active.extend(started);
        let mut batch: Vec<_> = self
            .active
            .iter_mut()
            .zip(members)
            .filter_map(|(active, member)| member.then_some(active))
            .collect();
        let mut runs: Vec<_> = batch.iter_mut().map(|active| &mut active.run).collect();
        let (sweeps, seconds) = Run::advance_together(&mut runs, self.pace.sweeps(duration))?;
        self.pace.note(sweeps, seconds);
        let share = seconds / batch.len() as f64;
        batch.iter_mut().for_each(|active| active.seconds += share);
        self.retire()
    }

    /// Turns the runs that have finished into results.
    fn retire(&mut self) -> Result<()> {
        let finished = self.active.par_iter_mut().filter(|active| active.run.is_finished());
        let finished = finished.map(|active| active.finish(&self.state.settings));
        let finished = finished.collect::<Result<Vec<_>>>()?;
        self.active.retain(|active| !active.run.is_finished());
        self.keep(finished)
    }

    fn keep(&mut self, finished: Vec<Finished>) -> Result<()> {
        for (index, outcome, configurations) in finished {
            self.configurations.append(&configurations, index)?;
            self.state.done.insert(index, outcome);
        }
        Ok(())
    }

    /// Each worker takes the longest point that is left. With fewer points than threads, each
    /// point gets several.
    fn work_on_cpu(&mut self, waiting: Vec<usize>, duration: Duration) -> Result<()> {
        let (threads, deadline) = (rayon::current_num_threads(), Instant::now() + duration);
        let workers = threads.min(self.active.len() + waiting.len());
        let (begun, waiting) = (
            Mutex::new(VecDeque::from(std::mem::take(&mut self.active))),
            Mutex::new(waiting.into_iter()),
        );
        let worker = |threads: usize| -> Result<Shift> {
            let mut done = Vec::new();
            loop {
                let resumed = begun.lock().expect("no worker panics").pop_front();
                let next = || {
                    waiting.lock().expect("no worker panics").next().map(|index| self.start(index))
                };
                let Some(mut active) = resumed.map(Ok).or_else(next).transpose()? else {
                    return Ok((done, None));
                };
                while !active.run.is_finished() {
                    let started = Instant::now();
                    active
                        .run
                        .step(deadline.saturating_duration_since(started).max(duration / 10))?;
                    active.seconds += started.elapsed().as_secs_f64()
                        * threads.min(self.settings().chains) as f64;
                    if Instant::now() >= deadline && !active.run.is_finished() {
                        return Ok((done, Some(active)));
                    }
                }
                done.push(active.finish(self.settings())?);
                if Instant::now() >= deadline {
                    return Ok((done, None));
                }
            }
        };
        let results = std::thread::scope(|scope| {
            let spawn = |index: usize| {
                let (worker, threads) = (&worker, (threads + index) / workers);
                scope.spawn(move || {
                    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
                    pool.map_err(|cause| invalid!("no threads could be started: {cause}"))?
                        .install(|| worker(threads))
                })
            };
            let handles: Vec<_> = (0..workers).map(spawn).collect();
            handles
                .into_iter()
                .map(|handle| handle.join().expect("no worker panics"))
                .collect::<Result<Vec<_>>>()
        })?;
        self.active = begun.into_inner().expect("no worker panics").into();
        for (done, active) in results {
            self.keep(done)?;
            self.active.extend(active);
        }
        Ok(())
    }
}
