//! Moves one chain's spins between packed words and the lanes.

use fearless_simd::dispatch;

use crate::engine::VectorLevel;
use crate::engine::lanes::{Programme, Sites};

/// Puts the packed `words` from `first` on into the lanes of `chain`, in the spins or in a plane of its group.
pub(super) fn store(
    (programme, level): (&Programme, VectorLevel),
    chain: usize,
    (first, words): (usize, &[u64]),
    into: &mut [u32],
) {
    let first_lane = programme.seats.of(chain).1;
    programme.arrangement.find_sites(first..first + words.len(), true, &mut |sites: Sites| {
        let (lane, gap) = ((first_lane + sites.strip) as u32, sites.gap as u32);
        dispatch!(level.0, _simd => for (word, bit, stored) in sites.by_word() {
            let bits = words[word] >> bit;
            for (step, stored) in into[stored].iter_mut().enumerate() {
                let up = bits.wrapping_shr(gap.wrapping_mul(step as u32)) as u32 & 1;
                *stored = *stored & !(1 << lane) | up << lane;
            }
        });
    });
}

/// The reverse of [`store`]. The sites of other ranks are down.
pub(super) fn load(
    (programme, level): (&Programme, VectorLevel),
    chain: usize,
    (first, words): (usize, &mut [u64]),
    from: &[u32],
) {
    let first_lane = programme.seats.of(chain).1;
    words.fill(0);
    programme.arrangement.find_sites(first..first + words.len(), false, &mut |sites: Sites| {
        let (lane, gap) = ((first_lane + sites.strip) as u32, sites.gap as u32);
        dispatch!(level.0, _simd => for (word, bit, stored) in sites.by_word() {
            let mut bits = 0;
            for (step, stored) in from[stored].iter().enumerate() {
                bits |= u64::from(stored >> lane & 1).wrapping_shl(gap.wrapping_mul(step as u32));
            }
            words[word] |= bits << bit;
        });
    });
}
