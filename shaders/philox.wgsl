// Philox4x32-10, unrolled so that the driver can share the first rounds between calls.

fn philox_round(x: vec4<u32>, key: vec2<u32>, round: u32) -> vec4<u32> {
    let k = key + round * vec2(0x9E3779B9u, 0xBB67AE85u);
    let a = multiply(0xD2511F53u, x.x);
    let b = multiply(0xCD9E8D57u, x.z);
    return vec4(b.y ^ x.y ^ k.x, b.x, a.y ^ x.w ^ k.y, a.x);
}

fn philox(key: vec2<u32>, counter: vec4<u32>) -> vec4<u32> {
    var x = counter;
    x = philox_round(x, key, 0u);
    x = philox_round(x, key, 1u);
    x = philox_round(x, key, 2u);
    x = philox_round(x, key, 3u);
    x = philox_round(x, key, 4u);
    x = philox_round(x, key, 5u);
    x = philox_round(x, key, 6u);
    x = philox_round(x, key, 7u);
    x = philox_round(x, key, 8u);
    return philox_round(x, key, 9u);
}

// The random bits of one chain in one sweep for one purpose.
struct Stream {
    key: vec2<u32>,
    fixed: vec2<u32>,
}

// Digits 4 * block to 4 * block + 3 of the uniforms of the 32 sites in `word`.
fn digits(stream: Stream, word: u32, block: u32) -> vec4<u32> {
    return philox(stream.key, vec4(stream.fixed.x, word, stream.fixed.y, block));
}
