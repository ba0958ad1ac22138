//! An open device: buffers, pipelines, waiting and reading back, with failures as errors.

use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, mpsc};

use wgpu::BufferUsages;

use super::adapters::{Adapter, handles};
use crate::engine::lock::locked;
use crate::error::{Error, Result, invalid};
use crate::message::BACKEND;
use crate::model::CHUNK_WORDS;

pub(crate) struct Device {
    pub adapter: Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    failure: Arc<OnceLock<String>>,
    pipelines: Mutex<HashMap<(String, bool), wgpu::ComputePipeline>>,
    /// The buffers through which results are read, while no thread uses them.
    readbacks: Mutex<Vec<wgpu::Buffer>>,
}

/// What a shader may do with a bound buffer.
#[derive(Clone, Copy)]
pub(super) enum Access {
    /// A uniform of this many bytes, at an offset given with each dispatch.
    Sliding(u64),
    Read,
    Write,
}

/// The most workgroups in one dimension of a dispatch.
pub(super) const MAX_GROUPS: usize = 65_535;

const KEPT_PIPELINES: usize = 64;
const LOST: &str = "the device was lost";

impl Device {
    /// Devices stay open until the process ends, and one that has failed is replaced. A `minimal`
    /// one has only what WebGPU guarantees.
    pub(crate) fn open(adapter: &Adapter, minimal: bool) -> Result<&'static Self> {
        Self::open_as(adapter, minimal, false)
    }

    /// A second device, for shaders on trial. Under Vulkan, wgpu loses a device with all its buffers
    /// when the driver fails to compile a shader.
    pub(super) fn open_spare(adapter: &Adapter, minimal: bool) -> Result<&'static Self> {
        Self::open_as(adapter, minimal, true)
    }

    fn open_as(adapter: &Adapter, minimal: bool, spare: bool) -> Result<&'static Self> {
        static OPEN: Mutex<BTreeMap<(usize, bool, bool), &Device>> = Mutex::new(BTreeMap::new());
        let mut open = locked(&OPEN);
        let key = (adapter.index, minimal, spare);
        if let Some(device) = open.get(&key).filter(|device| device.check().is_ok()) {
            return Ok(device);
        }
        let handle = &handles()[adapter.index];
        let mut descriptor = wgpu::DeviceDescriptor::default();
        if !minimal {
            descriptor.required_features = handle.features() & wgpu::Features::SHADER_INT64;
            descriptor.required_limits = handle.limits();
        }
        let (device, queue) =
            pollster::block_on(handle.request_device(&descriptor)).map_err(|cause| {
                Error::Gpu(format!("{} could not be opened: {cause}", adapter.name))
            })?;
        let failure = Arc::new(OnceLock::new());
        let (lost, uncaptured) = (Arc::clone(&failure), Arc::clone(&failure));
        device.set_device_lost_callback(move |_, cause| _ = lost.set(format!("{LOST} ({cause})")));
        device.on_uncaptured_error(Arc::new(move |cause| _ = uncaptured.set(cause.to_string())));
        let limits = device.limits();
        let adapter = Adapter {
            int64: device.features().contains(wgpu::Features::SHADER_INT64),
            max_binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
            ..adapter.clone()
        };
        let device = Box::leak(Box::new(Self {
            adapter,
            device,
            queue,
            failure,
            pipelines: Mutex::default(),
            readbacks: Mutex::default(),
        }));
        open.insert(key, device);
        Ok(device)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::Gpu(cause.clone())))
    }

    /// Marks the device as failed, so that no later job is given it.
    fn fail(&self, cause: &str) -> Error {
        Error::Gpu(self.failure.get_or_init(|| cause.into()).clone())
    }

    fn buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let usage = usage | BufferUsages::COPY_DST;
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        let buffer = self.device.create_buffer(&descriptor);
        match pollster::block_on(scope.pop()) {
            None => self.check().map(|()| buffer),
            Some(_) => Err(invalid!(
                "the job does not fit in the memory of {}; use a smaller lattice, fewer chains or \
                 `{BACKEND} cpu`",
                self.adapter.name
            )),
        }
    }

    pub(super) fn storage(&self, bytes: u64) -> Result<wgpu::Buffer> {
        self.buffer(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    pub(super) fn uniform(&self, bytes: u64) -> Result<wgpu::Buffer> {
        self.buffer(bytes, BufferUsages::UNIFORM)
    }

    pub(super) fn write(&self, buffer: &wgpu::Buffer, offset: u64, words: &[u32]) {
        self.queue.write_buffer(buffer, offset, bytemuck::cast_slice(words));
    }

    pub(super) fn layout(&self, bindings: &[Access]) -> wgpu::BindGroupLayout {
        let entry = |(binding, access): (u32, &Access)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: match access {
                    Access::Sliding(_) => wgpu::BufferBindingType::Uniform,
                    Access::Read => wgpu::BufferBindingType::Storage { read_only: true },
                    Access::Write => wgpu::BufferBindingType::Storage { read_only: false },
                },
                has_dynamic_offset: matches!(access, Access::Sliding(_)),
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        })
    }

    pub(super) fn bind(&self, bindings: &[Access], buffers: &[&wgpu::Buffer]) -> wgpu::BindGroup {
        let entries = (0..).zip(bindings).zip(buffers).map(|((binding, access), &buffer)| {
            let size = if let Access::Sliding(bytes) = access {
                wgpu::BufferSize::new(*bytes)
            } else {
                None
            };
            let resource =
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size });
            wgpu::BindGroupEntry { binding, resource }
        });
        let (layout, entries) = (&self.layout(bindings), &entries.collect::<Vec<_>>());
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    /// Compiles the entry point `main`, or takes the pipeline from the cache. naga adds bounds and
    /// loop checks only if `checked` is set.
    pub(super) fn pipeline(
        &self,
        source: &str,
        bindings: &[Access],
        checked: bool,
    ) -> Result<wgpu::ComputePipeline> {
        if let Some(pipeline) = locked(&self.pipelines).get(&(source.to_owned(), checked)) {
            return Ok(pipeline.clone());
        }
        let shader = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        };
        let module = if checked {
            self.device.create_shader_module(shader)
        } else {
            #[expect(unsafe_code, reason = "naga's checks slow the kernels down")]
            // SAFETY: the sources are this crate's own. Their loops are bounded, their divisors
            // are not 0, and their indices lie within buffers sized from the same constants.
            // The tests run the checked build on the same cases.
            unsafe {
                self.device
                    .create_shader_module_trusted(shader, wgpu::ShaderRuntimeChecks::unchecked())
            }
        };
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&self.layout(bindings))],
            immediate_size: 0,
        });
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                // Each kernel zeroes its own sums, since a driver may do so without a barrier.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        self.check()?;
        let mut pipelines = locked(&self.pipelines);
        if pipelines.len() >= KEPT_PIPELINES {
            pipelines.clear();
        }
        Ok(pipelines.entry((source.to_owned(), checked)).or_insert(pipeline).clone())
    }

    /// The same for several sources side by side, since a driver takes 0.1 to 0.5 s for each.
    pub(super) fn pipelines(
        &self,
        sources: &[String],
        bindings: &[Access],
        checked: bool,
    ) -> Result<Vec<wgpu::ComputePipeline>> {
        // A thread of `rayon` would take up other work while it waits, with its engine still locked.
        std::thread::scope(|scope| {
            let threads = Vec::from_iter(
                sources
                    .iter()
                    .map(|source| scope.spawn(move || self.pipeline(source, bindings, checked))),
            );
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|_| Err(self.fail(LOST))))
                .collect()
        })
    }

    pub(super) fn submit(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<wgpu::SubmissionIndex> {
        self.guard(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            record(&mut encoder);
            self.queue.submit([encoder.finish()])
        })?
        .ok_or_else(|| self.fail(LOST))
    }

    pub(super) fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<()> {
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        self.guard(|| self.device.poll(wait))?.map_err(|cause| self.fail(&cause.to_string()))?;
        Ok(())
    }

    /// Runs `work` and turns a panic into an error, since wgpu reports a lost device by panicking.
    fn guard<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.check()?;
        let result = catch_unwind(AssertUnwindSafe(work));
        self.check()?;
        result.map_err(|_| self.fail(LOST))
    }

    /// Waits for all work so far, and returns `words` words from byte `offset` on.
    pub(super) fn read(
        &self,
        buffer: &wgpu::Buffer,
        offset: u64,
        words: usize,
    ) -> Result<Vec<u32>> {
        self.request(buffer, offset, words)?.read(<[u32]>::to_vec)
    }

    /// Has those words copied out after all work so far, without waiting for that.
    pub(super) fn request(
        &self,
        buffer: &wgpu::Buffer,
        offset: u64,
        words: usize,
    ) -> Result<Readback<'_>> {
        self.request_pieces(&[(buffer, offset, words)])
    }

    /// The same for several pieces, which are joined.
    fn request_pieces(&self, pieces: &[Piece]) -> Result<Readback<'_>> {
        let bytes: u64 = pieces.iter().map(|piece| 4 * piece.2 as u64).sum();
        let size = bytes.next_power_of_two().max(1 << 16);
        let kept = locked(&self.readbacks).extract_if(.., |kept| kept.size() == size).next();
        let staging = kept.map_or_else(|| self.buffer(size, BufferUsages::MAP_READ), Ok)?;
        let copy = self.submit(|encoder| {
            let mut end = 0;
            for &(buffer, offset, words) in pieces {
                encoder.copy_buffer_to_buffer(buffer, offset, &staging, end, 4 * words as u64);
                end += 4 * words as u64;
            }
        })?;
        Ok(Readback { device: self, staging, bytes, copy })
    }

    /// Waits once for all work so far, and appends each list of pieces to a buffer.
    pub(super) fn read_pieces(&self, lists: &[Vec<Piece>], into: &mut [Vec<u32>]) -> Result<()> {
        let requests =
            lists.iter().map(|pieces| self.request_pieces(pieces)).collect::<Result<Vec<_>>>()?;
        requests
            .into_iter()
            .zip(into)
            .try_for_each(|(request, into)| request.read(|words| into.extend(words)))
    }
}

/// Some words of a buffer: their first byte, and their number.
pub(super) type Piece<'a> = (&'a wgpu::Buffer, u64, usize);

/// Words on their way to the host.
pub(super) struct Readback<'a> {
    device: &'a Device,
    staging: wgpu::Buffer,
    bytes: u64,
    copy: wgpu::SubmissionIndex,
}

impl Readback<'_> {
    /// Waits for the words, and shows them to `reader`. It should be brief and leave the device alone,
    /// since wgpu frees their memory when any thread finds the device lost.
    pub(super) fn read<T>(self, reader: impl FnOnce(&[u32]) -> T) -> Result<T> {
        let (Self { device, staging, bytes, copy }, (sender, mapped)) = (self, mpsc::channel());
        staging.map_async(wgpu::MapMode::Read, ..bytes, move |result| _ = sender.send(result));
        device.wait(copy)?;
        let unreadable = || device.fail("its results could not be read");
        mapped.recv().ok().and_then(Result::ok).ok_or_else(unreadable)?;
        let found = reader(bytemuck::cast_slice(
            &staging.get_mapped_range(..bytes).map_err(|_| unreadable())?,
        ));
        staging.unmap();
        locked(&device.readbacks).push(staging);
        Ok(found)
    }
}

/// Spreads `threads` over the first two dimensions of a dispatch, and `chains` over the third.
pub(super) fn workgroups(threads: usize, size: u32, chains: usize) -> [u32; 3] {
    let groups = threads.div_ceil(size as usize);
    let rows = groups.div_ceil(MAX_GROUPS);
    [groups.div_ceil(rows), rows, chains].map(|count| count as u32)
}

/// Limits the uploads in flight, by waiting for the GPU whenever 4 MiB are pending. Each upload
/// needs a staging buffer, and failing to allocate one loses the device.
#[derive(Default)]
pub(super) struct Uploads {
    words: usize,
}

impl Uploads {
    pub(super) fn note(&mut self, device: &Device, words: usize) -> Result<()> {
        // Even the smallest upload has a staging buffer of its own.
        self.words += words.max(1024);
        if self.words >= 1 << 20 {
            self.words = 0;
            device.wait(device.submit(|_| ())?)?;
        }
        device.check()
    }
}

/// Writes `words` into `buffer` from word `first` on, in chunks.
pub(super) fn upload(
    device: &Device,
    buffer: &wgpu::Buffer,
    first: usize,
    words: &[u32],
    uploads: &mut Uploads,
) -> Result<()> {
    (first..).step_by(CHUNK_WORDS).zip(words.chunks(CHUNK_WORDS)).try_for_each(|(first, words)| {
        device.write(buffer, 4 * first as u64, words);
        uploads.note(device, words.len())
    })
}
