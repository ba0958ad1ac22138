//! Cuts the sweeps of simulations into batches, and overlaps each with the statistics of the last.

use std::ops::Range;
use std::sync::Arc;

use super::contract::{MAX_COURSE_SWEEPS, rows_within};
use super::looks::Looks;
use super::ranges::overlap;
use super::{Backend, Batch, Course, Engine, Measurements, Simulation};
use crate::error::{Result, invalid};

/// Sweeps of a course while every sweep needs its own table.
const MAX_STAGES: u64 = 1024;
/// The counts of layers that are fetched at a time.
const MAX_COUNTS: usize = 1 << 22;

/// Takes the looks that are due at the ends of `courses`. One count serves the replicas of them all.
fn look_at_ends(engine: &mut dyn Engine, courses: &[Course]) -> Result<()> {
    let due = courses.iter().filter_map(|course| {
        Some((course, course.looks.as_ref().filter(|looks| looks.is_due(course.sweeps.end))?))
    });
    let due = Vec::from_iter(due);
    let Some(((first, looks), (last, _))) = due.first().zip(due.last()) else { return Ok(()) };
    let (layers, end) = (looks.layers(), last.replicas.end);
    let together = (MAX_COUNTS / layers.counts()).max(1);
    for start in (first.replicas.start..end).step_by(together) {
        let replicas = start..end.min(start + together);
        let ups = engine.count_layers(layers, replicas.clone())?;
        for (course, looks) in &due {
            for replica in overlap(&course.replicas, &replicas) {
                let own = &ups[(replica - start) * layers.counts()..][..layers.counts()];
                looks.note(replica, course.sweeps.end, own);
            }
        }
    }
    Ok(())
}

impl Simulation {
    /// Advances each member to its own last time, in batches. `sink` gets the measurements of each
    /// batch, with `None` for a member that had arrived before it. A GPU runs the next batch meanwhile.
    pub(crate) fn advance_together(
        mut members: Vec<(&mut Self, u64)>,
        measure_every: u64,
        mut sink: impl FnMut(Vec<Option<Measurements>>),
    ) -> Result<()> {
        let on_gpu = members.iter().all(|member| member.0.placement().backend == Backend::Gpu);
        let mut ready = None;
        while members.iter().any(|(member, end)| member.sweeps < *end) {
            let mut next = || Self::batch(&mut members, measure_every);
            ready = Some(match ready {
                None => next(),
                // This thread only waits, so it is worth having even beside a single core.
                Some(ready) if on_gpu => std::thread::scope(|scope| {
                    let next = std::thread::Builder::new().spawn_scoped(scope, next);
                    let next =
                        next.map_err(|cause| invalid!("no thread could be started: {cause}"))?;
                    sink(ready);
                    next.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }),
                Some(ready) => {
                    sink(ready);
                    next()
                }
            }?);
        }
        ready.into_iter().for_each(sink);
        Ok(())
    }

    /// Advances each member as far as one batch goes. Those in one ensemble are a single call of
    /// its engine.
    fn batch(
        members: &mut [(&mut Self, u64)],
        measure_every: u64,
    ) -> Result<Vec<Option<Measurements>>> {
        let mut measured = Vec::from_iter(members.iter().map(|_| None));
        let members = members.iter_mut().zip(&mut measured);
        let mut members: Vec<_> =
            members.filter(|((member, end), _)| member.sweeps < *end).collect();
        members
            .sort_by_key(|((member, _), _)| (member.seat.ensemble(), member.seat.replicas.start));
        for together in members.chunk_by_mut(|a, b| a.0.0.seat.ensemble() == b.0.0.seat.ensemble())
        {
            let replicas = together.iter().map(|((member, _), _)| member.setup.chains).sum();
            let mut engine = together[0].0.0.seat.engine();
            let (rows, stops) =
                (rows_within(engine.room(), replicas) as u64, !engine.looks_in_passing());
            // Courses side by side take as long as the longest, so none goes further than the most
            // frequent looks allow.
            let lookouts = together.iter().flat_map(|((member, _), _)| &member.lookout);
            let longest = lookouts.map(|lookout| lookout.every).min().unwrap_or(u64::MAX);
            let courses = together.iter().flat_map(|((member, end), _)| {
                let stop = member.lookout.as_ref().filter(|_| stops).map_or(*end, |lookout| {
                    let reach = member.sweeps.max(lookout.after) + longest;
                    lookout.next_time(member.sweeps).min(reach).min(*end)
                });
                member.courses(member.batch_end(rows, measure_every).min(stop), measure_every)
            });
            let courses: Vec<_> = courses.collect();
            let batch: Arc<dyn Batch> = engine.advance(&courses)?.into();
            if stops {
                look_at_ends(&mut **engine, &courses)?;
            }
            drop(engine);
            let (leading, mut first) =
                (courses.into_iter().filter(|course| course.first_chain == 0), 0);
            for (((member, _), measured), course) in together.iter_mut().zip(leading) {
                member.sweeps = course.sweeps.end;
                **measured =
                    Some(Measurements::new(Arc::clone(&batch), first, course, &member.setup.model));
                first += member.setup.chains;
            }
        }
        Ok(measured)
    }

    /// The latest time at which a batch of at most `rows` rows can end.
    fn batch_end(&self, rows: u64, measure_every: u64) -> u64 {
        let changing = self.setup.protocol.settles_at().saturating_sub(self.sweeps);
        let longest = if changing > MAX_STAGES { MAX_STAGES } else { MAX_COURSE_SWEEPS };
        (self.sweeps / measure_every + rows)
            .saturating_mul(measure_every)
            .min(self.sweeps + longest)
    }

    /// The sweeps from now to `end`: one course, or one for each chain with a β of its own.
    fn courses(&self, end: u64, measure_every: u64) -> Vec<Course> {
        let course = |beta, chains: Range<usize>| {
            let (first, sweeps) = (self.seat.replicas.start, self.sweeps..end);
            let replicas = first + chains.start..first + chains.end;
            Course {
                looks: self.lookout.as_ref().map(|own| Looks::new(own, &sweeps, replicas.clone())),
                replicas,
                first_chain: chains.start,
                ..Course::new(&self.setup, beta, sweeps, measure_every)
            }
        };
        match &self.betas[..] {
            [] => vec![course(None, 0..self.setup.chains)],
            betas => (0..)
                .zip(betas)
                .map(|(chain, &beta)| course(Some(beta), chain..chain + 1))
                .collect(),
        }
    }
}
