//! Chooses the backend for the many stacks of an average.

use std::time::Instant;

use super::Setup;
use super::backend::Backend;
use super::gpu::{Adapter, GpuStacks};
use super::hardware::{Hardware, Placement};
use super::stack::{LANES, Ladder, Plan};
use super::stacker::{Stacker, Worker, goes_site_by_site};
use crate::error::{Result, require};
use crate::message::{BACKEND, message};

/// With fewer words a CPU thread in all stacks together, a sweep ends before a GPU has started it.
const GPU_WORDS_PER_THREAD: usize = 1 << 16;
/// A trial times a GPU twice. The second time it does the sweeps that take this long at the first rate.
const GPU_TRIAL_NS: f64 = 3e8;

impl Hardware {
    /// What advances `stacks` stacks of `setup` on `ladder`, and where.
    pub(crate) fn stacker(
        &self,
        setup: &Setup,
        ladder: &Ladder,
        stacks: usize,
    ) -> Result<(Stacker, Placement)> {
        let (plan, dynamics) = (|| Plan::new(setup, ladder.clone()), setup.dynamics);
        let on = |adapter: Option<Adapter>| {
            let placement =
                self.placement(adapter, goes_site_by_site(dynamics).then(|| dynamics.to_string()));
            placement.stacker(plan(), stacks).map(|stacker| (stacker, placement))
        };
        let gpu = || {
            require!(
                !goes_site_by_site(dynamics),
                "there is no GPU path for {dynamics} over samples; use `{BACKEND} cpu`"
            );
            self.adapter()
        };
        match (self.backend, self.device) {
            (Backend::Gpu, _) | (Backend::Auto, Some(_)) => return on(Some(gpu()?)),
            _ => self.require_no_device()?,
        }
        let cpu = on(None)?;
        let threads = rayon::current_num_threads();
        let is_large =
            stacks * setup.model.sites() * ladder.width() >= GPU_WORDS_PER_THREAD * threads;
        let is_fit = |adapter: &Adapter| {
            !adapter.is_software() && GpuStacks::fitting(&cpu.0.plan, adapter).is_ok()
        };
        let Some(card) =
            (self.is_automatic() && is_large).then(gpu).and_then(Result::ok).filter(is_fit)
        else {
            return Ok(cpu);
        };
        let on_cpu = stack_trial(&cpu.0, threads.min(stacks))?;
        let objection =
            match on(Some(card)).and_then(|gpu| Ok((stack_trial(&gpu.0, gpu.0.flight())?, gpu))) {
                Ok((on_gpu, gpu)) if on_gpu > on_cpu => return Ok(gpu),
                Ok((on_gpu, _)) => message!(
                    "in a trial the GPU did {on_gpu:.3} updates/ns, and the CPU {on_cpu:.3}"
                ),
                Err(fault) => fault.cause(),
            };
        self.notes.pass_over_gpu(objection);
        Ok(cpu)
    }
}

/// The updates/ns of a few measured sweeps of `stacks` full stacks.
pub(crate) fn stack_trial(stacker: &Stacker, stacks: usize) -> Result<f64> {
    let updates = stacks * LANES * stacker.plan.ladder.copies() * stacker.plan.wiring.sites;
    let worth = if goes_site_by_site(stacker.plan.setup.dynamics) { 1 << 22 } else { 1 << 30 };
    let sweeps = (worth / updates).clamp(1, 256) as u64;
    let first = stacker.start(vec![0; LANES], 0)?.stack;
    let mut all = Vec::from_iter(
        (0..stacks).map(|_| stacker.resume(first.state.clone(), first.samples.clone())),
    );
    let mut flight = Vec::from_iter(all.iter_mut().map(|running| (running, ())));
    let mut rate = |start: u64, sweeps: u64| {
        let started = Instant::now();
        stacker.advance(&mut flight, [start + sweeps, 8], |_, _, _| ())?;
        Ok(sweeps as f64 * updates as f64 / started.elapsed().as_nanos() as f64)
    };
    let first = rate(0, sweeps)?;
    // A GPU spends most of its first call on getting memory and copying the stacks.
    let longer = (GPU_TRIAL_NS * first / updates as f64) as u64;
    if matches!(stacker.worker, Worker::Gpu(_)) && longer > sweeps {
        rate(sweeps, longer)
    } else {
        Ok(first)
    }
}
