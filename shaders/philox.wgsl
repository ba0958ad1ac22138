// Philox4x32-10, unrolled so that the driver can share the first rounds between calls.

const MULTIPLIERS = vec2(0xD2511F53u, 0xCD9E8D57u);

// The random bits of one chain in one sweep for one purpose.
struct Stream {
    // The keys of the ten rounds, two in each vector. The host works them out, since a kernel would
    // have to keep them in twenty registers.
    keys: array<vec4<u32>, 5>,
    fixed: vec2<u32>,
}

// What digits_ahead.wgsl XORs into the first four rounds of a stream, in place of keys.
struct Ahead {
    for_blocks: array<vec4<u32>, 16>,
    for_all: vec4<u32>,
}

// The same stream for a later chain or purpose.
fn shifted(stream: Stream, by: u32) -> Stream {
    return Stream(stream.keys, stream.fixed + vec2(0u, by));
}

fn philox_round(x: vec4<u32>, key: vec2<u32>) -> vec4<u32> {
    let a = multiply(MULTIPLIERS.x, x.x);
    let b = multiply(MULTIPLIERS.y, x.z);
    return vec4(b.y ^ x.y ^ key.x, b.x, a.y ^ x.w ^ key.y, a.x);
}

fn two_rounds(x: vec4<u32>, keys: vec4<u32>) -> vec4<u32> {
    return philox_round(philox_round(x, keys.xy), keys.zw);
}

fn last_six_rounds(x: vec4<u32>, stream: Stream) -> vec4<u32> {
    return two_rounds(two_rounds(two_rounds(x, stream.keys[2]), stream.keys[3]), stream.keys[4]);
}
