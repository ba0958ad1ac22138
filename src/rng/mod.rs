//! Counter-based random numbers: the same bits from the same address, on every backend.

mod philox;
mod stream;

pub use philox::Philox;
pub(crate) use philox::{KNOWN_ANSWERS, MULTIPLIERS, ROUNDS, philox, round_keys};
pub(crate) use stream::{MAX_CHAINS, MAX_SWEEPS, MAX_WORDS, Purpose, Stream};

/// A seed from the operating system, below 2^53 so that every JSON reader keeps it whole.
pub fn fresh_seed() -> u64 {
    use rand::Rng;
    rand::rand_core::UnwrapErr(rand::rngs::SysRng).next_u64() >> 11
}
