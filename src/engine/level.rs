//! The sets of vector instructions for which the CPU kernels are compiled.

use std::fmt;

use fearless_simd::Level;

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct VectorLevel(pub(crate) Level);

impl VectorLevel {
    /// The widest one.
    pub fn best() -> Self {
        Self(Level::new())
    }

    /// Every level with a vector width of its own, the widest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        let mut levels = vec![Self(best)];
        #[cfg(target_arch = "x86_64")]
        levels.extend(best.as_avx2().map(Level::Avx2).map(Self));
        levels.push(Self(Level::baseline()));
        levels.dedup_by_key(|level| level.name());
        levels
    }

    /// `avx512`, `avx2`, `sse4.2`, `sse2`, `neon` or `scalar`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Level::Sse4_2(_) => "sse4.2",
            #[cfg(target_arch = "x86_64")]
            Level::Sse2(_) => "sse2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "neon",
            _ => "scalar",
        }
    }
}

impl fmt::Display for VectorLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
