//! Queues dispatches into submissions that are long enough to keep the GPU busy and short enough
//! for any watchdog, and returns what they have counted.

use std::time::Instant;

use wgpu::util::StagingBelt;

use super::device::{Access, Device, Readback};
use crate::error::{Error, Result};

const TARGET_SECONDS: f64 = 0.06;
const MAX_DISPATCHES: usize = 1024;
/// Uniforms lie at multiples of this many words, which every device accepts.
const UNIFORM_ALIGNMENT: usize = 64;
/// The size of the largest uniform, but for the lanes. It holds the threshold table of an open cubic
/// lattice in a field.
const UNIFORM_BYTES: u64 = 1792;
/// The words before the sums in `counts.wgsl`.
const HEADER: usize = 2;

/// The first two bindings of every kernel: its uniform, and `counts`.
pub(super) const COMMON: [Access; 2] = [Access::Sliding(UNIFORM_BYTES), Access::Write];

enum Command {
    Dispatch {
        pipeline: wgpu::ComputePipeline,
        bind_group: wgpu::BindGroup,
        offset: u32,
        groups: [u32; 3],
    },
    Copy {
        from: (wgpu::Buffer, u64),
        to: (wgpu::Buffer, u64),
        bytes: u64,
    },
}

pub(super) struct Dispatcher {
    pub device: &'static Device,
    uniforms: wgpu::Buffer,
    counts: wgpu::Buffer,
    commands: Vec<Command>,
    contents: Vec<u32>,
    /// What is written into other buffers before the next submission.
    uploads: Vec<(wgpu::Buffer, Vec<u32>)>,
    /// `write_buffer` would make a new staging buffer for every submission.
    belt: StagingBelt,
    /// The number of dispatches in `commands`. `issued` counts those submitted since the last
    /// readback, and `batch` is the number that fills a submission.
    queued: usize,
    issued: u32,
    batch: usize,
    /// The newest submission, its number of dispatches, and the time when the GPU was free to start
    /// it.
    newest: Option<(wgpu::SubmissionIndex, usize, Instant)>,
}

impl Dispatcher {
    /// Makes a dispatcher whose `counts` buffer has room for `words` words of sums.
    pub(super) fn new(device: &'static Device, words: usize) -> Result<Self> {
        Self::with_uniform(device, words, UNIFORM_BYTES)
    }

    /// The same for a kernel that binds a uniform of this many bytes.
    pub(super) fn with_uniform(device: &'static Device, words: usize, bytes: u64) -> Result<Self> {
        let bytes = bytes.next_multiple_of(4 * UNIFORM_ALIGNMENT as u64);
        Ok(Self {
            device,
            uniforms: device.uniform(MAX_DISPATCHES as u64 * bytes)?,
            counts: device.storage(4 * (HEADER + words) as u64)?,
            commands: Vec::new(),
            contents: Vec::new(),
            uploads: Vec::new(),
            belt: StagingBelt::new(device.device.clone(), 1 << 18),
            queued: 0,
            issued: 0,
            batch: 1,
            newest: None,
        })
    }

    /// Binds `buffers` after the [`COMMON`] two, which `bindings` includes.
    pub(super) fn bind(&self, bindings: &[Access], buffers: &[&wgpu::Buffer]) -> wgpu::BindGroup {
        self.device.bind(bindings, &[&[&self.uniforms, &self.counts], buffers].concat())
    }

    pub(super) fn dispatch(
        &mut self,
        pipeline: &wgpu::ComputePipeline,
        bind_group: &wgpu::BindGroup,
        uniform: &[u32],
        groups: [u32; 3],
    ) -> Result<()> {
        let start = self.contents.len().next_multiple_of(UNIFORM_ALIGNMENT);
        self.contents.resize(start, 0);
        self.contents.extend(uniform);
        let (pipeline, bind_group) = (pipeline.clone(), bind_group.clone());
        self.commands.push(Command::Dispatch {
            pipeline,
            bind_group,
            offset: 4 * start as u32,
            groups,
        });
        self.queued += 1;
        if self.queued >= self.batch { self.submit() } else { Ok(()) }
    }

    /// Fills the start of `buffer`, before all dispatches that have not been submitted yet.
    pub(super) fn upload(&mut self, buffer: &wgpu::Buffer, words: Vec<u32>) {
        self.uploads.push((buffer.clone(), words));
    }

    pub(super) fn copy(
        &mut self,
        from: (&wgpu::Buffer, u64),
        to: (&wgpu::Buffer, u64),
        bytes: u64,
    ) {
        self.commands.push(Command::Copy {
            from: (from.0.clone(), from.1),
            to: (to.0.clone(), to.1),
            bytes,
        });
    }

    /// Submits what is queued, and only then waits for the previous submission, so that two are in
    /// flight and the GPU is not left idle.
    fn submit(&mut self) -> Result<()> {
        self.uploads.push((self.uniforms.clone(), std::mem::take(&mut self.contents)));
        let is_dispatch = |command: &Command| matches!(command, Command::Dispatch { .. });
        let submission = self.device.submit(|encoder| {
            for (buffer, words) in self.uploads.drain(..) {
                let Some(bytes) = wgpu::BufferSize::new(4 * words.len() as u64) else { continue };
                self.belt
                    .write_buffer(encoder, &buffer, 0, bytes)
                    .copy_from_slice(bytemuck::cast_slice(&words));
            }
            self.belt.finish_and_recall_on_submit(encoder);
            // A buffer copy cannot be recorded inside a compute pass, so each copy ends the pass.
            for commands in self.commands.chunk_by(|a, b| is_dispatch(a) && is_dispatch(b)) {
                if let [Command::Copy { from, to, bytes }] = commands {
                    encoder.copy_buffer_to_buffer(&from.0, from.1, &to.0, to.1, *bytes);
                    continue;
                }
                let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
                for command in commands {
                    let Command::Dispatch { pipeline, bind_group, offset, groups: [x, y, z] } =
                        command
                    else {
                        continue;
                    };
                    pass.set_pipeline(pipeline);
                    pass.set_bind_group(0, bind_group, &[*offset]);
                    pass.dispatch_workgroups(*x, *y, *z);
                }
            }
        })?;
        self.commands.clear();
        self.wait()?;
        self.issued = self.issued.wrapping_add(self.queued as u32);
        self.newest = Some((submission, std::mem::take(&mut self.queued), Instant::now()));
        Ok(())
    }

    /// Waits for the newest submission, and uses its duration to size later ones so that they take
    /// about `TARGET_SECONDS`.
    fn wait(&mut self) -> Result<()> {
        if let Some((submission, dispatches, started)) = self.newest.take() {
            self.device.wait(submission)?;
            let fitting = dispatches as f64 * TARGET_SECONDS / started.elapsed().as_secs_f64();
            self.batch = (fitting as usize).clamp(1, MAX_DISPATCHES.min(4 * self.batch));
        }
        Ok(())
    }

    /// Finishes all work, returns the first `words` words of sums, and clears them.
    pub(super) fn collect(&mut self, words: usize) -> Result<Vec<u32>> {
        let sums = self.request(words)?;
        self.wait()?;
        sums.read(<[u32]>::to_vec)
    }

    /// The same without waiting, so that more work can be queued before they are read.
    pub(super) fn request(&mut self, words: usize) -> Result<Requested> {
        if self.queued > 0 {
            self.submit()?;
        }
        let counts = self.device.request(&self.counts, 0, HEADER + words)?;
        self.device.submit(|encoder| {
            encoder.clear_buffer(&self.counts, 0, Some(4 * (HEADER + words) as u64))
        })?;
        Ok(Requested { counts, dispatches: std::mem::take(&mut self.issued) })
    }
}

/// Sums on their way to the host.
pub(super) struct Requested {
    counts: Readback<'static>,
    dispatches: u32,
}

impl Requested {
    /// As [`Readback::read`], unless a dispatch was dropped.
    pub(super) fn read<T>(self, reader: impl FnOnce(&[u32]) -> T) -> Result<T> {
        let checked = |counts: &[u32]| {
            (counts[..HEADER] == [self.dispatches, 0]).then(|| reader(&counts[HEADER..]))
        };
        self.counts.read(checked)?.ok_or_else(dropped_work)
    }
}

/// The error for work that was not finished. A watchdog may end work early, and some drivers then
/// report it as done.
pub(super) fn dropped_work() -> Error {
    Error::Gpu("it dropped some of its work, perhaps for a watchdog".into())
}

/// Joins the low and the high word of a 64-bit sum from `counts.wgsl`.
pub(super) fn wide(words: &[u32]) -> u64 {
    u64::from(words[1]) << 32 | u64::from(words[0])
}
