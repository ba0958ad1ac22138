// What a kernel reports, into the `counts` that it declares. Word 0 counts finished dispatches,
// word 1 is set if a loop was cut short, and the sums follow from word 2 on.

const NO_RECORD = ~0u;

// A 64-bit sum out of 32-bit atomics.
fn add_count(index: u32, value: u32) {
    let before = atomicAdd(&counts[2u + index], value);
    if before + value < before {
        atomicAdd(&counts[3u + index], 1u);
    }
}

// A record has two halves. Each holds the up spins, flips and broken bonds, then the workgroups.
fn add_record(record: u32, half: u32, sums: vec3<u32>) {
    let index = 16u * record + 8u * half;
    add_count(index, sums.x);
    add_count(index + 2u, sums.y);
    add_count(index + 4u, sums.z);
    atomicAdd(&counts[index + 8u], 1u);
}

fn sign_dispatch(thread: u32, group: vec3<u32>, groups: vec3<u32>) {
    if thread == 0u && all(group == groups - 1u) {
        atomicAdd(&counts[0], 1u);
    }
}
