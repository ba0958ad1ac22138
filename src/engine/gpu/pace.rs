//! Sizes submissions: long enough to keep the GPU busy, short enough for any watchdog.

use std::time::Instant;

use super::device::Device;
use crate::Result;

const TARGET_SECONDS: f64 = 0.06;

/// Keeps at most two submissions in flight, and learns how many dispatches to put in each.
pub(super) struct Pace {
    dispatches: usize,
    most: usize,
    /// The newest submission, and when the GPU was free to start it.
    newest: Option<(wgpu::SubmissionIndex, usize, Instant)>,
}

impl Pace {
    pub(super) fn new(most: usize) -> Self {
        Self { dispatches: 1, most, newest: None }
    }

    pub(super) fn dispatches(&self) -> usize {
        self.dispatches
    }

    /// Submits `dispatches` dispatches, then waits for the submission before.
    pub(super) fn submit(
        &mut self,
        device: &Device,
        dispatches: usize,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<()> {
        let submission = device.submit(record)?;
        self.finish(device)?;
        self.newest = Some((submission, dispatches, Instant::now()));
        Ok(())
    }

    /// Waits for the newest submission.
    pub(super) fn finish(&mut self, device: &Device) -> Result<()> {
        if let Some((submission, dispatches, started)) = self.newest.take() {
            device.wait(submission)?;
            let fitting = dispatches as f64 * TARGET_SECONDS / started.elapsed().as_secs_f64();
            self.dispatches = (fitting as usize).clamp(1, self.most.min(4 * self.dispatches));
        }
        Ok(())
    }
}
