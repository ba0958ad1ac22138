//! Hands the stacks of an average to the threads, or to a GPU.

use std::sync::Mutex;
use std::time::Instant;

use rayon::prelude::*;

use super::course::Course;
use super::settings::{AverageSettings, Part};
use crate::engine::stack::Readings;
use crate::engine::{Backend, Placement, Stacker, goes_site_by_site, locked};
use crate::error::Result;
use crate::job::Archive;
use crate::study::Configurations;

/// The updates between two looks at the clock: site by site, on one thread, and on a GPU.
const UPDATES_AT_ONCE: [usize; 3] = [1 << 20, 1 << 26, 1 << 34];

/// What the threads take from and give back to.
pub(super) struct Desk<'a> {
    pub active: &'a mut Vec<Course>,
    /// The keys of the stacks that have not been started, the next one last.
    pub waiting: &'a mut Vec<[usize; 2]>,
    pub archive: &'a mut Archive<[usize; 2]>,
    pub configurations: &'a mut Configurations,
    pub updates: &'a mut f64,
}

pub(super) struct Work<'a> {
    pub settings: &'a AverageSettings,
    pub parts: &'a [Part],
    pub stackers: &'a [(Stacker, Placement)],
    pub desk: Mutex<Desk<'a>>,
    pub deadline: Instant,
}

/// Stacks can be advanced together if they have this in common.
fn stage(course: &Course) -> (usize, u64, [u64; 2]) {
    (course.progress.key[0], course.sweeps(), course.next_stop())
}

impl Work<'_> {
    /// Works until the deadline, or until all is done.
    pub(super) fn run(&self) -> Result<()> {
        // A GPU has one queue, and the general engine shares its own work among the threads.
        let is_shared = |(stacker, placement): &(Stacker, Placement)| {
            placement.backend == Backend::Gpu || goes_site_by_site(stacker.plan.setup.dynamics)
        };
        let threads = rayon::current_num_threads();
        let workers = if self.stackers.iter().any(is_shared) { 1 } else { threads };
        (0..workers).into_par_iter().with_max_len(1).try_for_each(|_| {
            while let mut flight = self.take(threads / workers)?
                && !flight.is_empty()
            {
                let flown = self.fly(&mut flight);
                locked(&self.desk).active.append(&mut flight);
                if flown.is_err() || Instant::now() >= self.deadline {
                    return flown;
                }
            }
            Ok(())
        })
    }

    /// Stacks of one part that have done equally many sweeps: as many as its backend takes, or `least`.
    fn take(&self, least: usize) -> Result<Vec<Course>> {
        let (mut desk, room) =
            (locked(&self.desk), |part: usize| self.stackers[part].0.flight().max(least));
        if let Some(first) = desk.active.first().map(stage) {
            return Ok(desk
                .active
                .extract_if(.., |own| stage(own) == first)
                .take(room(first.0))
                .collect());
        }
        let Some(&[part, _]) = desk.waiting.last() else { return Ok(Vec::new()) };
        let next = || desk.waiting.pop_if(|key| key[0] == part);
        let keys = Vec::from_iter(std::iter::from_fn(next).take(room(part)));
        drop(desk);
        keys.into_par_iter()
            .map(|key| {
                Course::start(self.settings, (&self.parts[part], &self.stackers[part].0), key)
            })
            .collect()
    }

    /// Advances `flight` until the deadline, or until its stacks part ways. Those that finish leave it for the archive.
    fn fly(&self, flight: &mut Vec<Course>) -> Result<()> {
        let part = flight[0].progress.key[0];
        let (stacker, placement) = &self.stackers[part];
        let (plan, on_gpu) = (&stacker.plan, placement.backend == Backend::Gpu);
        let is_slow =
            goes_site_by_site(plan.setup.dynamics) || placement.backend == Backend::Reference;
        while let Some(first) = flight.first() {
            let (now, [stop, every]) = (first.sweeps(), first.next_stop());
            let lanes: usize = flight.iter().map(|own| own.running.stack.samples.len()).sum();
            let updates = lanes * plan.ladder.copies() * plan.wiring.sites;
            let most = UPDATES_AT_ONCE
                [usize::from(!is_slow) + usize::from(on_gpu && !placement.is_software_gpu())];
            let end = stop.min(now + (most / updates).clamp(1, 1 << 12) as u64);
            let members = flight.iter_mut().map(|Course { progress, running }| {
                (running, (&mut progress.window, Readings::new(plan, plan.ladder.copies())))
            });
            stacker.advance(
                &mut Vec::from_iter(members),
                [end, every],
                |(window, readings), stack, tally| window.add(plan, readings, stack, tally),
            )?;
            let arrive = |own: &mut Course| match end == stop {
                true => own.arrive(self.settings, &self.parts[part], plan),
                false => Default::default(),
            };
            let (arrivals, mut desk) =
                (flight.par_iter_mut().map(arrive).collect::<Vec<_>>(), locked(&self.desk));
            *desk.updates += (end - now) as f64 * updates as f64;
            for (index, (picked, outcome)) in arrivals.iter().enumerate().rev() {
                let key @ [_, stack] = flight[index].progress.key;
                for (point, label, words) in picked {
                    desk.configurations.add(
                        [part * self.settings.betas.len() + point, stack],
                        *label,
                        words,
                    )?;
                }
                if let Some(outcome) = outcome {
                    desk.archive.add(key, outcome)?;
                    flight.remove(index);
                }
            }
            if Instant::now() >= self.deadline
                || flight.iter().any(|own| stage(own) != stage(&flight[0]))
            {
                break;
            }
        }
        Ok(())
    }
}
