// The 64-bit product as (low, high), from 16-bit limbs: WGSL has no high multiply.

fn multiply(a: u32, b: u32) -> vec2<u32> {
    let a_low = a & 0xffffu;
    let a_high = a >> 16u;
    let b_low = b & 0xffffu;
    let b_high = b >> 16u;
    let first = a_high * b_low + ((a_low * b_low) >> 16u);
    let second = a_low * b_high + (first & 0xffffu);
    return vec2(a * b, a_high * b_high + (first >> 16u) + (second >> 16u));
}
