//! Dispatches `ceilings.wgsl`.

use super::device::{Access, Device, workgroups};
use super::dispatcher::{COMMON, Dispatcher};
use super::storage::{MAX_PART_BYTES, QUAD_BYTES};
use super::uniforms::{ahead_words, stream_words};
use super::variant::ShaderVariant;
use crate::Result;
use crate::rng::{Purpose, Stream};

const BINDINGS: [Access; 4] = [COMMON[0], COMMON[1], Access::Write, Access::Read];

/// A benchmark that only draws random bits if `draw` is set, and otherwise only moves memory. The
/// closure runs a given number of dispatches, and returns the number of bits drawn or moved.
pub(crate) fn ceiling_task(
    device: &'static Device,
    variant: ShaderVariant,
    draw: bool,
) -> Result<impl FnMut(u64) -> Result<f64>> {
    let bytes = MAX_PART_BYTES.min(device.adapter.max_binding_bytes)
        >> if device.adapter.is_software() { 1 } else { 0 };
    let (quads, buffers) = (bytes / QUAD_BYTES, [device.storage(bytes)?, device.storage(bytes)?]);
    let (pipeline, mut dispatcher) = (
        device.pipeline(&variant.ceiling(draw), &BINDINGS, variant.checked)?,
        Dispatcher::new(device, 0)?,
    );
    let bind_group = dispatcher.bind(&BINDINGS, &buffers.each_ref());
    Ok(move |times: u64| {
        for time in 0..times {
            let stream = Stream::new(1, 0, time, Purpose::EvenSites);
            dispatcher.dispatch(
                &pipeline,
                &bind_group,
                &[&stream_words(stream)[..], &ahead_words(stream)].concat(),
                workgroups(quads as usize, variant.workgroup, 1),
            )?;
        }
        dispatcher.collect(0)?;
        Ok((times * quads * 128 * if draw { 8 } else { 3 }) as f64)
    })
}
