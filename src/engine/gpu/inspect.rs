//! Measures pair counts and block-averaged pictures on the GPU, so that the spins need not be read
//! back. The shaders are `pairs.wgsl` and `overview.wgsl`.

use super::device::{Access, Device, workgroups};
use super::dispatcher::{COMMON, Dispatcher, wide};
use super::storage::{Part, Storage};
use super::variant::ShaderVariant;
use crate::Result;
use crate::engine::ranges::overlap;
use crate::engine::{Survey, Window};

const BINDINGS: [Access; 6] =
    [COMMON[0], COMMON[1], Access::Read, Access::Read, Access::Read, Access::Read];
/// The longest side of a block of sites that becomes one pixel. The limit keeps the loops of a
/// thread short, and the sum of a block within 32 bits.
const MAX_BLOCK: usize = 4096;

struct Dispatch<'a> {
    uniform: Vec<usize>,
    parts: [&'a Part; 2],
    threads: usize,
    chains: usize,
}

pub(super) struct Inspector {
    pub variant: ShaderVariant,
}

impl Inspector {
    /// Counts the pairs that start in `storage`. They end there too, unless there are `visitors`, one for each chain.
    pub(super) fn unlike_pairs(
        &self,
        device: &'static Device,
        (storage, visitors): (&Storage, &[Part]),
        survey: &Survey,
    ) -> Result<Vec<u64>> {
        let layout = storage.layout;
        let cells = survey
            .bands
            .iter()
            .flat_map(|band| survey.probes.iter().map(move |probe| (band, probe)));
        let mut dispatches = Vec::new();
        for (cell, (band, probe)) in cells.enumerate() {
            let band = band.start / layout.layer_rows..band.end / layout.layer_rows;
            let mut along = [0; 3];
            along[if probe.axis > 0 && probe.axis + 1 == layout.dimension {
                2
            } else {
                probe.axis
            }] = probe.distance;
            for first in storage.own_parts() {
                let own = storage.parts_of(first.chains.start).filter(|_| visitors.is_empty());
                for second in own.chain(visitors.get(first.chains.start)) {
                    let partners = second.layers.start.saturating_sub(along[2])
                        ..second.layers.end.saturating_sub(along[2]);
                    let layers = overlap(&overlap(&band, &first.layers), &partners);
                    if layers.is_empty() {
                        continue;
                    }
                    let starts = [
                        layers.start - first.layers.start,
                        layers.start + along[2] - second.layers.start,
                    ];
                    let uniform = [
                        [layers.start, starts[0], starts[1], layers.len()],
                        [along[0], along[1], probe.distance, survey.staggered.into()],
                        [
                            first.chains.start,
                            4 * first.layers.len() * layout.layer_quads(),
                            survey.groups,
                            survey.counts() / survey.groups,
                        ],
                        [cell, 0, 0, 0],
                    ];
                    let threads = layers.len() * layout.layer_rows * layout.shape.row_words();
                    dispatches.push(Dispatch {
                        uniform: uniform.concat(),
                        parts: [first, second],
                        threads,
                        chains: first.chains.len(),
                    });
                }
            }
        }
        let pipeline =
            device.pipeline(&self.variant.pairs(&layout), &BINDINGS, self.variant.checked)?;
        let words = self.run(device, &pipeline, &dispatches, 2 * survey.counts())?;
        Ok(words.chunks(2).map(wide).collect())
    }

    pub(super) fn block_sums(
        &self,
        device: &'static Device,
        storage: &Storage,
        window: &Window,
    ) -> Result<Option<Vec<u32>>> {
        if !(2..=MAX_BLOCK).contains(&window.block) {
            return Ok(None);
        }
        let (layout, [columns, rows]) = (storage.layout, window.pixels());
        let top = window.top(layout.shape);
        let dispatch = |part: &'_ Part| {
            let held = part.layers.start * layout.layer_rows..part.layers.end * layout.layer_rows;
            let rows = overlap(&held, &(top..top + window.crop.height));
            let first_word = rows.start.saturating_sub(held.start) * layout.padded_row_words();
            let place = [first_word, layout.shape.parity(rows.start), rows.start - top, rows.len()];
            let picture =
                [window.crop.x, window.crop.width, window.block, columns, window.staggered.into()];
            ([&place[..], &picture].concat(), rows.len() * columns)
        };
        let dispatches = storage.parts_of(0).map(|part| {
            let (uniform, threads) = dispatch(part);
            Dispatch { uniform, parts: [part; 2], threads, chains: 1 }
        });
        let dispatches: Vec<_> = dispatches.filter(|dispatch| dispatch.threads > 0).collect();
        let pipeline =
            device.pipeline(&self.variant.overview(&layout), &BINDINGS, self.variant.checked)?;
        self.run(device, &pipeline, &dispatches, columns * rows).map(Some)
    }

    /// Runs the dispatches, and returns the first `words` words of their sums.
    fn run(
        &self,
        device: &'static Device,
        pipeline: &wgpu::ComputePipeline,
        dispatches: &[Dispatch],
        words: usize,
    ) -> Result<Vec<u32>> {
        let mut dispatcher = Dispatcher::new(device, words)?;
        for Dispatch { uniform, parts: [first, second], threads, chains } in dispatches {
            let uniform: Vec<u32> = uniform.iter().map(|&value| value as u32).collect();
            let ([a, b], [c, d]) = (&first.colours, &second.colours);
            let bind_group = dispatcher.bind(&BINDINGS, &[a, b, c, d]);
            dispatcher.dispatch(
                pipeline,
                &bind_group,
                &uniform,
                workgroups(*threads, self.variant.workgroup, *chains),
            )?;
        }
        dispatcher.collect(words)
    }
}
