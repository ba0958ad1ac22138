//! Streams and threshold tables, laid out as the shaders' structs.

use crate::engine::table::{Entry, Table};
use crate::model::Chance;
use crate::rng::{MULTIPLIERS, Stream, round_keys};

/// Lays out a stream as the struct `Stream` of `philox.wgsl`.
pub(super) fn stream_words(stream: Stream) -> [u32; 24] {
    let mut words = [0; 24];
    words[..20].copy_from_slice(round_keys(stream.key).as_flattened());
    words[20..22].copy_from_slice(&stream.fixed);
    words
}

/// The struct `Ahead` of `philox.wgsl`: what the first four rounds do to the counter words that are
/// the same for all words of the lattice, XORed with the keys that follow.
pub(super) fn ahead_words(stream: Stream) -> [u32; 68] {
    let multiply = |which: usize, x: u32| {
        let product = u64::from(MULTIPLIERS[which]) * u64::from(x);
        (product as u32, (product >> 32) as u32)
    };
    let (keys, mut words) = (round_keys(stream.key), [0; 68]);
    let [(a_low, a_high), (b_low, b_high)] =
        [0, 1].map(|which| multiply(which, stream.fixed[which]));
    let (blocks, for_all) = words.split_at_mut(64);
    for_all[..2].copy_from_slice(&[b_high ^ keys[0][0], a_low ^ keys[1][1]]);
    for (block, words) in (0..).zip(blocks.chunks_mut(4)) {
        let second = multiply(1, a_high ^ block ^ keys[0][1]);
        let third = multiply(0, second.1 ^ b_low ^ keys[1][0]);
        words[..3].copy_from_slice(&[
            second.0 ^ keys[2][0],
            third.1 ^ keys[2][1],
            third.0 ^ keys[3][1],
        ]);
    }
    words
}

/// Lays out an entry as the struct `Entry` of `seam.wgsl`.
pub(super) fn entry_words(entry: Entry) -> [u32; 12] {
    let spread = |bit: bool| 0u32.wrapping_sub(bit.into());
    let rest =
        [entry.threshold() as u32, (entry.threshold() >> 32) as u32, spread(entry.certain()), 0];
    std::array::from_fn(|word| if word < 8 { spread(entry.digit(word)) } else { rest[word - 8] })
}

/// The base of a table, then the entry of each class.
pub(super) fn table_words(table: &Table) -> Vec<u32> {
    let certain = table.certain_class();
    // The threshold of a certain event is never read, and zeros compile to no work.
    let classes = table
        .classes
        .iter()
        .map(|&(class, entry)| if Some(class) == certain { Chance::Certain.into() } else { entry });
    [table.base].into_iter().chain(classes).flat_map(entry_words).collect()
}
