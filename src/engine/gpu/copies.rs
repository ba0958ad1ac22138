//! Copies of the spins in device memory: dispatches `copies.wgsl`.

use super::device::{Access, workgroups};
use super::dispatcher::{COMMON, Dispatcher};
use super::variant::ShaderVariant;
use crate::Result;
use crate::engine::copies::{Copies, FLIPPED, Target, UNFLIPPED};

const BINDINGS: [Access; 5] =
    [Access::Sliding(16), COMMON[1], Access::Write, Access::Read, Access::Read];
/// As in the shader.
const THREAD_WORDS: usize = 4;

/// The copies of an engine on a GPU.
pub(super) struct Shadows {
    variant: ShaderVariant,
    /// All buffers of its spins, and the same for each copy.
    spins: Vec<wgpu::Buffer>,
    copies: Vec<Vec<wgpu::Buffer>>,
    /// Set while flips are watched.
    marking: Option<Pass>,
}

/// One dispatch for each buffer, with its words.
struct Pass {
    pipeline: wgpu::ComputePipeline,
    marks: bool,
    parts: Vec<(wgpu::BindGroup, usize)>,
}

impl Shadows {
    pub(super) fn new(
        variant: ShaderVariant,
        spins: impl IntoIterator<Item = wgpu::Buffer>,
    ) -> Self {
        Self { variant, spins: spins.into_iter().collect(), copies: Vec::new(), marking: None }
    }

    pub(super) fn is_watching(&self) -> bool {
        self.marking.is_some()
    }

    /// Queues the marking of flipped spins, if those are watched. None may have flipped twice since the last.
    pub(super) fn mark(&self, dispatcher: &mut Dispatcher) -> Result<()> {
        self.marking.iter().try_for_each(|pass| self.queue(dispatcher, pass))
    }

    fn pass(
        &self,
        dispatcher: &Dispatcher,
        buffers: [&[wgpu::Buffer]; 3],
        marks: bool,
    ) -> Result<Pass> {
        let pipeline =
            dispatcher.device.pipeline(&self.variant.copies(), &BINDINGS, self.variant.checked)?;
        let part = |(index, own): (usize, &wgpu::Buffer)| {
            (dispatcher.bind(&BINDINGS, &buffers.map(|all| &all[index])), own.size() as usize / 4)
        };
        Ok(Pass { pipeline, marks, parts: self.spins.iter().enumerate().map(part).collect() })
    }

    fn queue(&self, dispatcher: &mut Dispatcher, pass: &Pass) -> Result<()> {
        pass.parts.iter().try_for_each(|(bind_group, words)| {
            let groups = workgroups(words.div_ceil(THREAD_WORDS), self.variant.workgroup, 1);
            dispatcher.dispatch(
                &pass.pipeline,
                bind_group,
                &[*words as u32, pass.marks.into()],
                groups,
            )
        })
    }
}

/// Those with the engine's dispatcher, once the device has all spins and may change them.
pub(super) struct OnDevice<'a>(pub &'a mut Shadows, pub &'a mut Dispatcher);

impl Copies for OnDevice<'_> {
    fn add_copy(&mut self) -> Result<()> {
        let Self(shadows, dispatcher) = self;
        let copy = shadows.spins.iter().map(|own| dispatcher.device.storage(own.size()));
        copy.collect::<Result<_>>().map(|copy| shadows.copies.push(copy))
    }

    fn xor(&mut self, copy: usize, target: Target) -> Result<()> {
        let Self(shadows, dispatcher) = self;
        let (spins, copy) = (&shadows.spins[..], &shadows.copies[copy][..]);
        let buffers =
            if target == Target::Spins { [spins, copy, copy] } else { [copy, spins, spins] };
        shadows.queue(dispatcher, &shadows.pass(dispatcher, buffers, false)?)?;
        dispatcher.collect(0).map(drop)
    }

    fn watch_flips(&mut self) -> Result<()> {
        let Self(shadows, dispatcher) = self;
        let buffers = [&shadows.copies[FLIPPED][..], &shadows.copies[UNFLIPPED], &shadows.spins];
        shadows.pass(dispatcher, buffers, true).map(|pass| shadows.marking = Some(pass))
    }
}
