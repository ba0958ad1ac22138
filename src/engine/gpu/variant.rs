//! The ways to build the shaders.

use std::fmt;

use super::adapters::Adapter;
use super::storage::Layout;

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
    /// Whether a job's own thresholds are compiled into `sweep.wgsl`. The driver can then drop the
    /// work on their zero digits.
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

    /// Whether a workgroup whose threads take this many `quads` suits `open_shared.wgsl`.
    pub(super) fn shares_open_lanes(self, quads: usize) -> bool {
        self.eager_blocks == 2 && self.workgroup as usize * quads == 256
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
