//! The implementations of a sweep, and the choices within them.

use super::gpu::{Adapter, ShaderVariant};
use super::level::VectorLevel;
use crate::choice::choices;

choices! {
    /// Which implementation runs the sweeps. All give the same trajectory.
    #[derive(Default)]
    pub enum Backend {
        /// A hardware GPU when that is faster, otherwise the CPU.
        #[default]
        Auto = "auto",
        /// Compute shaders, on a hardware or a software GPU.
        Gpu = "gpu",
        /// SIMD and threads.
        Cpu = "cpu",
        /// The plain, slow program that the others are tested against.
        Reference = "reference",
    }
}

/// Overrides of the kernel that the library would choose.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// The vector instructions of the CPU backend.
    pub vector_level: Option<VectorLevel>,
    /// Whether the CPU's lanes go word by word, as for tiny lattices, and not in tiles.
    pub wordwise: Option<bool>,
    /// The build of the shaders.
    pub shader: Option<ShaderVariant>,
    /// The most bytes of one colour in one GPU buffer, or in one dispatch of Swendsen–Wang.
    pub slab_bytes: Option<u64>,
    /// Use only the limits and features that WebGPU guarantees.
    pub minimal_device: bool,
}

impl Tuning {
    pub(crate) fn vector_level(&self) -> VectorLevel {
        self.vector_level.unwrap_or_else(VectorLevel::best)
    }

    pub(super) fn shader(&self, adapter: &Adapter) -> ShaderVariant {
        self.shader.unwrap_or_else(|| ShaderVariant::available(adapter)[0])
    }
}
