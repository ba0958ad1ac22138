//! The GPU backend: WGSL kernels through wgpu, with measurements reduced on the device.

mod adapters;
mod addresses;
mod ceilings;
mod checkerboard;
mod clusters;
mod combs;
mod copies;
mod device;
mod dispatcher;
mod halos;
mod inspect;
mod kernel;
mod lane_tables;
mod lanes;
mod mirror;
mod quads;
mod records;
mod resident;
mod shader;
mod stacks;
mod storage;
mod sweeps;
mod template;
mod trust;
mod tuner;
mod uniforms;
mod variant;

pub use self::adapters::NO_ADAPTER_ADVICE;
pub use self::adapters::{Adapter, AdapterKind, adapter_at, adapters};
pub(crate) use self::adapters::{choose, why_no_card};
pub(crate) use self::ceilings::ceiling_task;
use self::device::Access;
pub(crate) use self::device::Device;
pub(crate) use self::kernel::Kernel;
pub(crate) use self::stacks::GpuStacks;
pub(crate) use self::trust::{open_trusted, open_trusted_slab};
pub use self::variant::ShaderVariant;
use crate::Result;
use crate::rng::Stream;

/// One Philox call on the device, for the known-answer test.
pub(crate) fn philox(
    device: &Device,
    variant: ShaderVariant,
    key: [u32; 2],
    counter: [u32; 4],
) -> Result<Vec<u32>> {
    let (call, stream) = (device.storage(112)?, Stream { key, fixed: [counter[0], counter[2]] });
    device.write(
        &call,
        0,
        &[&uniforms::stream_words(stream)[..], &[counter[1], counter[3]]].concat(),
    );
    let pipeline = device.pipeline(&variant.known_answers(), &[Access::Write], variant.checked)?;
    device.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &device.bind(&[Access::Write], &[&call]), &[]);
        pass.dispatch_workgroups(1, 1, 1);
    })?;
    device.read(&call, 96, 4)
}

/// The best adapter. Without one a test says that it skips, or fails under CI.
#[cfg(test)]
pub(crate) fn adapter_or_skip() -> Option<Adapter> {
    use std::io::Write;

    let adapter = adapters().into_iter().next();
    if adapter.is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI needs a GPU adapter, such as lavapipe");
        writeln!(std::io::stderr(), "SKIPPED: there is no GPU adapter").unwrap();
    }
    adapter
}

/// Destroys the device of jobs with [`super::Tuning::minimal_device`], which other tests leave alone.
#[cfg(test)]
pub(crate) fn lose_minimal_device(adapter: &Adapter) {
    Device::open(adapter, true).unwrap().device.destroy();
}
