//! The two limits on the speed of a sweep: Philox's output, and the memory's bandwidth.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;

use super::backend::Backend;
use super::gpu::{self, Device};
use super::table::EAGER_DIGITS;
use super::{Hardware, cpu};
use crate::Result;

/// What one update takes.
const RANDOM_BITS: f64 = 8.5;
const MEMORY_BITS: f64 = 3.0;

/// The updates/ns of a kernel that did nothing else.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Ceilings {
    /// Drawing 8.5 random bits an update.
    pub philox_ceiling: f64,
    /// Moving 3 bits an update through main or device memory.
    pub memory_ceiling: f64,
}

impl Ceilings {
    pub(crate) fn measure(hardware: &Hardware, duration: Duration) -> Result<Self> {
        let [philox, memory] = if hardware.backend == Backend::Gpu {
            let device = Device::open(&hardware.adapter()?, hardware.tuning.minimal_device)?;
            let rate = |draw| {
                best_rate(
                    duration,
                    gpu::ceiling_task(device, hardware.tuning.shader(&device.adapter), draw)?,
                )
            };
            [rate(true)?, rate(false)?]
        } else {
            const WORDS: usize = 1 << 15;
            let (level, threads) =
                (hardware.tuning.vector_level(), rayon::current_num_threads() as u64);
            let draw = |times: u64| {
                (0..times * threads)
                    .into_par_iter()
                    .for_each(|time| cpu::draw_only(level, time, WORDS));
                Ok((times * threads * (32 * EAGER_DIGITS * WORDS) as u64) as f64)
            };
            // 256 MiB, beyond all but the largest caches.
            let (mut own, other) = (vec![1u64; 1 << 24], vec![2u64; 1 << 24]);
            let stream = |times: u64| {
                for _ in 0..times {
                    let shares = own.par_chunks_mut(WORDS).zip(other.par_chunks(WORDS));
                    shares.for_each(|(own, other)| {
                        own.iter_mut().zip(other).for_each(|(own, other)| *own ^= other)
                    });
                }
                Ok((times * 3 * 64 * std::hint::black_box(&own).len() as u64) as f64)
            };
            [best_rate(duration, draw)?, best_rate(duration, stream)?]
        };
        Ok(Self { philox_ceiling: philox / RANDOM_BITS, memory_ceiling: memory / MEMORY_BITS })
    }

    /// The one that binds.
    pub fn lower(&self) -> f64 {
        self.philox_ceiling.min(self.memory_ceiling)
    }
}

/// The most bits a nanosecond of a task that is repeated ever more often until `duration` is up.
fn best_rate(duration: Duration, mut task: impl FnMut(u64) -> Result<f64>) -> Result<f64> {
    task(1)?;
    let (began, mut times, mut best) = (Instant::now(), 1, 0.0f64);
    while best == 0.0 || began.elapsed() < duration {
        let started = Instant::now();
        best = best.max(task(times)? / started.elapsed().as_nanos() as f64);
        times *= if started.elapsed() < duration / 8 { 2 } else { 1 };
    }
    Ok(best)
}
