//! Counter-based random numbers: the same bits from the same address, on every backend.

mod philox;
mod stream;

pub use philox::Philox;
pub(crate) use philox::{KNOWN_ANSWERS, MULTIPLIERS, philox, round_keys};
pub(crate) use stream::{MAX_CHAINS, MAX_SWEEPS, MAX_WORDS, Purpose, Stream};

/// Derives a separate seed from `seed` for each list of `labels`. Like a fresh seed, it is below
/// 2^53.
pub(crate) fn derived_seed(seed: u64, labels: &[u64]) -> u64 {
    // Purpose 15 keeps these counters apart from those of every simulation.
    let mix = |seed: u64, &label: &u64| {
        let [low, high, ..] = philox(
            [seed as u32, (seed >> 32) as u32],
            [label as u32, (label >> 32) as u32, 15 << 28, 0],
        );
        u64::from(high) << 32 | u64::from(low)
    };
    labels.iter().fold(seed, mix) >> 11
}

/// A seed from the operating system, below 2^53 so that every JSON reader keeps it whole.
pub fn fresh_seed() -> u64 {
    use rand::Rng;
    rand::rand_core::UnwrapErr(rand::rngs::SysRng).next_u64() >> 11
}
