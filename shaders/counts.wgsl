// How a kernel reports to the host, through the buffer `counts` that each kernel declares. Word 0
// counts the finished dispatches, word 1 is set if a kernel could not do all its work, and the sums
// follow from word 2 on.

// Adds to a 64-bit sum, which is kept as two 32-bit atomics with the low word first.
fn add_count(index: u32, value: u32) {
    let before = atomicAdd(&counts[2u + index], value);
    if before + value < before {
        atomicAdd(&counts[3u + index], 1u);
    }
}

fn sign_dispatch(thread: u32, group: vec3<u32>, groups: vec3<u32>) {
    if thread == 0u && all(group == groups - 1u) {
        atomicAdd(&counts[0], 1u);
    }
}
