//! Philox on vectors of words.

use fearless_simd::prelude::*;

use super::vector::{TILE, within};
use crate::rng::{MULTIPLIERS, Stream, round_keys};

/// Holds the Philox states of `RUN` words, for up to two blocks each, between passes of the rounds.
#[repr(align(64))]
pub(crate) struct Scratch<const RUN: usize = 128>([[u32; 8]; RUN]);

impl<const RUN: usize> Scratch<RUN> {
    pub(crate) const NEW: Self = Self([[0; 8]; RUN]);
}

/// The four words of Philox's state, each as a vector. In words 2 and 3, lanes 1 and 2 of every
/// four are swapped. Each vector multiplication makes that swap, and undoing it every time would
/// cost an instruction.
type State<S> = [<S as Simd>::u32s; 4];

/// Computes [`Stream::digits`] for `count` words, which must fit in a tile, and for `BLOCKS` blocks
/// from `block` on. For the vector at offset `at`, `words(at)` gives the word numbers and
/// `sink(at, digits)` receives the result.
///
/// Each round of Philox must wait for the products of the round before. To hide that latency, `RUN`
/// words go through the rounds together, a few rounds in each pass, so that the processor always
/// has independent work.
#[inline(always)]
pub(crate) fn draw<S: Simd, const BLOCKS: usize, const RUN: usize>(
    simd: S,
    scratch: &mut Scratch<RUN>,
    stream: Stream,
    (block, count): (u32, usize),
    words: impl Fn(usize) -> S::u32s,
    mut sink: impl FnMut(usize, [[S::u32s; 4]; BLOCKS]),
) {
    const { assert!(BLOCKS <= 2, "the scratch holds two blocks") };
    let (keys, lanes) = (round_keys(stream.key), S::u32s::LEN);
    let vectors = count.min(TILE).div_ceil(lanes);
    for first in (0..vectors).step_by(RUN / lanes) {
        let run = first..vectors.min(first + RUN / lanes);
        let states = &mut scratch.0.as_flattened_mut()[..run.len() * 4 * BLOCKS * lanes];
        for (vector, states) in run.clone().zip(states.chunks_exact_mut(4 * BLOCKS * lanes)) {
            let words = words(within(vector * lanes));
            // Much of the first three rounds is the same for all words or for all blocks, so the
            // compiler can hoist it out of these loops.
            for (b, state) in states.chunks_exact_mut(4 * lanes).enumerate() {
                let x = [
                    S::u32s::simd_from(simd, stream.fixed[0]),
                    words,
                    S::u32s::simd_from(simd, stream.fixed[1]),
                    S::u32s::simd_from(simd, block + b as u32),
                ];
                let x = round(simd, round(simd, x, keys[0]), keys[1]);
                store::<S>(round(simd, round(simd, x, keys[2]), keys[3]), state);
            }
        }
        for keys in keys[4..].as_chunks::<2>().0 {
            for state in states.chunks_exact_mut(4 * lanes) {
                store::<S>(round(simd, round(simd, load(simd, state), keys[0]), keys[1]), state);
            }
        }
        for (vector, states) in run.zip(states.chunks_exact(4 * BLOCKS * lanes)) {
            let mut digits = [[S::u32s::simd_from(simd, 0); 4]; BLOCKS];
            for (digits, state) in digits.iter_mut().zip(states.chunks_exact(4 * lanes)) {
                let [a, b, c, d] = load(simd, state);
                *digits = [a, b, pick(simd, c, c, [0, 2, 1, 3]), pick(simd, d, d, [0, 2, 1, 3])];
            }
            sink(within(vector * lanes), digits);
        }
    }
}

#[inline(always)]
fn round<S: Simd>(simd: S, x: State<S>, key: [u32; 2]) -> State<S> {
    let [a_high, a_low] = multiply(simd, x[0], MULTIPLIERS[0]);
    let [b_high, b_low] = multiply(simd, x[2], MULTIPLIERS[1]);
    [b_high ^ (x[1] ^ key[0]), b_low, a_high ^ (x[3] ^ key[1]), a_low]
}

/// The high and the low halves of the products, with lanes 1 and 2 of every four exchanged.
#[inline(always)]
fn multiply<S: Simd>(simd: S, x: S::u32s, factor: u32) -> [S::u32s; 2] {
    const { assert!(cfg!(target_endian = "little")) };
    let (pairs, factor) = (x.bitcast::<S::u64s>(), u64::from(factor));
    let even = ((pairs & u64::from(u32::MAX)) * factor).bitcast();
    let odd = ((pairs >> 32) * factor).bitcast();
    [pick(simd, even, odd, [1, 3, 1, 3]), pick(simd, even, odd, [0, 2, 0, 2])]
}

/// Builds each group of four lanes from two lanes of `a` and then two of `b`, chosen by `lanes`.
/// This compiles to one shuffle.
#[inline(always)]
fn pick<S: Simd>(simd: S, a: S::u32s, b: S::u32s, lanes: [usize; 4]) -> S::u32s {
    let sources = [a.as_slice(), b.as_slice()];
    S::u32s::from_fn(
        simd,
        #[inline(always)]
        |i| sources[i / 2 % 2][i / 4 * 4 + lanes[i % 4]],
    )
}

#[inline(always)]
fn load<S: Simd>(simd: S, from: &[u32]) -> State<S> {
    let mut state = [S::u32s::simd_from(simd, 0); 4];
    for (word, from) in state.iter_mut().zip(from.chunks_exact(S::u32s::LEN)) {
        *word = S::u32s::from_slice(simd, from);
    }
    state
}

#[inline(always)]
fn store<S: Simd>(state: State<S>, to: &mut [u32]) {
    for (word, to) in state.iter().zip(to.chunks_exact_mut(S::u32s::LEN)) {
        word.store_slice(to);
    }
}
