//! Counts the layers of a model on the device: dispatches `combs.wgsl`.

use std::ops::Range;

use super::device::{Access, Device, MAX_GROUPS, workgroups};
use super::dispatcher::{COMMON, Dispatcher, wide};
use super::storage::Shelf;
use super::variant::ShaderVariant;
use crate::Result;
use crate::engine::combs::Comb;
use crate::engine::ranges::overlap;
use crate::model::Layers;

const BINDINGS: [Access; 3] = [COMMON[0], COMMON[1], Access::Read];
/// The most words of a thread, and the fewest threads of a tooth: enough to read 32 bytes at once.
const THREAD_WORDS: usize = 64;
const TOOTH_THREADS: usize = 8;

pub(super) struct Comber {
    device: &'static Device,
    variant: ShaderVariant,
    /// Made when it is first needed, with room for this many counts.
    dispatcher: Option<(Dispatcher, usize)>,
}

impl Comber {
    pub(super) fn new(device: &'static Device, variant: ShaderVariant) -> Self {
        Self { device, variant, dispatcher: None }
    }

    /// As [`crate::engine::Engine::count_layers`].
    pub(super) fn count<'a>(
        &mut self,
        layers: &Layers,
        replicas: Range<usize>,
        shelves: impl IntoIterator<Item = Shelf<'a>>,
    ) -> Result<Vec<u64>> {
        let (Self { device, variant, .. }, counts) = (&*self, replicas.len() * layers.counts());
        let pipeline = device.pipeline(&variant.combs(), &BINDINGS, variant.checked)?;
        let (dispatcher, _) = match &mut self.dispatcher {
            Some(made) if made.1 >= counts => made,
            other => other.insert((Dispatcher::new(self.device, 2 * counts)?, counts)),
        };
        for Shelf { buffer, chains: held, seats, combs } in shelves {
            let chains = overlap(&held, &replicas);
            for first in chains.clone().step_by(MAX_GROUPS) {
                let bind_group = dispatcher.bind(&BINDINGS, &[buffer]);
                for comb in &combs {
                    let (Comb { tooth: [near, middle, far], teeth, .. }, words) =
                        (*comb, comb.tooth_words());
                    let threads = words.div_ceil(THREAD_WORDS).max(TOOTH_THREADS).min(words);
                    let first_count = (first - replicas.start) * layers.counts() + comb.part;
                    let uniform = [
                        [near, middle, far, teeth].map(|steps| steps.count),
                        [near, middle, far, teeth].map(|steps| steps.stride),
                        [comb.first_word, comb.lanes as usize, threads, first_count],
                        [comb.origin, comb.pitch, comb.lane_pitch, comb.end],
                        [
                            layers.shift as usize,
                            layers.parts(),
                            layers.counts(),
                            first - held.start,
                        ],
                        [seats.group_chains(), seats.strips, seats.words, 0],
                    ];
                    let uniform = uniform.map(|words| words.map(|word| word as u32));
                    let together = MAX_GROUPS.min(chains.end - first);
                    let groups =
                        workgroups(teeth.count * threads, self.variant.workgroup, together);
                    dispatcher.dispatch(&pipeline, &bind_group, uniform.as_flattened(), groups)?;
                }
            }
        }
        Ok(dispatcher.collect(2 * counts)?.chunks(2).map(wide).collect())
    }
}
