// Benchmarks the two things that limit the speed of a sweep, one at a time. With DRAW, a thread
// only draws the eager digits of one quad (8 Philox calls). Otherwise it only reads and writes one
// quad, which measures the memory bandwidth.

struct Step {
    stream: Stream,
    ahead: Ahead,
}

@group(0) @binding(0) var<uniform> step: Step;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> own: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read> other: array<vec4<u32>>;

fn both_blocks(word: u32) -> vec4<u32> {
    return digits(step.stream, word, 0u) ^ digits(step.stream, word, 1u);
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let quad = min((group.y * groups.x + group.x) * WORKGROUP + thread, arrayLength(&own) - 1u);
    if DRAW {
        let word = 4u * quad;
        let bits = both_blocks(word) ^ both_blocks(word + 1u) ^ both_blocks(word + 2u) ^ both_blocks(word + 3u);
        // This is hardly ever true, but it stops the compiler from dropping the draws as unused.
        if (bits.x ^ bits.y ^ bits.z ^ bits.w) == 0u {
            own[quad] = bits;
        }
    } else {
        own[quad] ^= other[quad];
    }
    sign_dispatch(thread, group, groups);
}
