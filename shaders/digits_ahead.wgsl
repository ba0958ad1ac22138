// The same function as in digits.wgsl, for a dispatch that has only one stream. Half of the first
// four rounds does not depend on the word, and the host has done that half.
//
// The kernel supplies `step.ahead`.

fn digits(stream: Stream, word: u32, block: u32) -> vec4<u32> {
    let for_all = step.ahead.for_all;
    let for_block = step.ahead.for_blocks[block];
    let second = multiply(MULTIPLIERS.x, word ^ for_all.x);
    let third = multiply(MULTIPLIERS.y, second.y ^ for_all.y);
    let a = multiply(MULTIPLIERS.x, third.y ^ for_block.x);
    let b = multiply(MULTIPLIERS.y, second.x ^ for_block.y);
    return last_six_rounds(vec4(b.y ^ third.x ^ stream.keys[1].z, b.x, a.y ^ for_block.z, a.x), stream);
}
