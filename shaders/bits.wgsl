// Bit masks for every layout of the spins.

fn low_bits(count: u32) -> u32 {
    return select((1u << (count & 31u)) - 1u, ~0u, count >= 32u);
}

fn ones(quad: vec4<u32>) -> u32 {
    let counts = countOneBits(quad);
    return counts.x + counts.y + counts.z + counts.w;
}
