//! The ways to build the shaders.

use std::fmt;

use super::adapters::Adapter;
use super::storage::Layout;
use crate::engine::lanes::Programme;
use crate::engine::table::MAX_CLASSES;
use crate::model::Shell;

/// The slots of four words that fit in the registers of a thread: a spin and its twelve neighbours.
const MAX_FETCHED_SLOTS: usize = 13;

/// One way to build the shaders. All give the same bits; which is fastest depends on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShaderVariant {
    pub(super) wide_multiply: bool,
    pub(super) checked: bool,
    pub(super) workgroup: u32,
    /// The quads that a thread of `sweep.wgsl` updates.
    pub(super) quads: usize,
    /// The number of blocks of four digits that are drawn eagerly, for every word.
    pub(super) eager_blocks: u32,
    /// Whether a job's own thresholds are compiled in. The driver can then drop the work on their
    /// zero digits. The one variant without this is for small jobs.
    pub(super) fixes_table: bool,
}

impl ShaderVariant {
    /// Every variant that `adapter` can run, the default first.
    pub fn available(adapter: &Adapter) -> Vec<Self> {
        Self::all(adapter.int64)
    }

    /// Every variant, on a device with or without 64-bit integers.
    pub fn all(int64: bool) -> Vec<Self> {
        let usual = Self {
            wide_multiply: int64,
            checked: false,
            workgroup: 256,
            quads: 1,
            eager_blocks: 2,
            fixes_table: true,
        };
        let mut variants = vec![
            usual,
            Self { fixes_table: false, ..usual },
            Self { workgroup: 128, quads: 2, ..usual },
            Self { workgroup: 64, ..usual },
            Self { eager_blocks: 3, ..usual },
        ];
        variants.extend(int64.then_some(Self { wide_multiply: false, ..usual }));
        variants.push(Self { checked: true, ..usual });
        variants
    }

    /// The quads of a thread of `sweep.wgsl`. They lie in consecutive layers.
    pub(super) fn thread_quads(self, layout: &Layout) -> usize {
        self.quads.min(layout.layers)
    }

    /// The threads of a workgroup, unless its eager digits leave too few lanes open to share them.
    pub(super) fn team(self) -> Option<usize> {
        (self.eager_blocks == 2).then_some(self.workgroup as usize)
    }

    /// Each thread of `lanes.wgsl` goes through all runs of its tile, so it takes four words of it in
    /// every variant but the one for small jobs. On a graph they would share no runs.
    pub(super) fn lane_tile(self, programme: &Programme) -> LaneTile {
        let is_simple = programme.slots() <= MAX_FETCHED_SLOTS
            && Shell::cases(&programme.shells, true) <= MAX_CLASSES + 1;
        match self.fixes_table && !programme.is_graph && is_simple {
            true => LaneTile { words: 128, threads: 32 },
            false => LaneTile::SHORT,
        }
    }
}

/// The words that share one list of runs in `lanes.wgsl`, and the threads that update them.
#[derive(Clone, Copy)]
pub(super) struct LaneTile {
    pub words: usize,
    pub threads: usize,
}

impl LaneTile {
    pub(super) const SHORT: Self = Self { words: 64, threads: 64 };

    /// The threads that cover this many words.
    pub(super) fn threads_for(self, words: usize) -> usize {
        words.div_ceil(self.words) * self.threads
    }
}

impl fmt::Display for ShaderVariant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let multiply = if self.wide_multiply { "u64" } else { "limbs" };
        let checked = if self.checked { "-checked" } else { "" };
        let (words, digits) = (
            if self.quads > 1 { "-w8" } else { "" },
            if self.eager_blocks > 2 { "-d12" } else { "" },
        );
        let table = if self.fixes_table { "" } else { "-any" };
        f.pad(&format!("{multiply}-{}{words}{digits}{table}{checked}", self.workgroup))
    }
}
