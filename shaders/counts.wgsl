// How a kernel reports to the host, through the buffer `counts` that each kernel declares. Word 0
// counts the finished dispatches, word 1 is set if the driver cut a loop short, and the sums follow
// from word 2 on.

const NO_RECORD = ~0u;

// Adds to a 64-bit sum, which is kept as two 32-bit atomics with the low word first.
fn add_count(index: u32, value: u32) {
    let before = atomicAdd(&counts[2u + index], value);
    if before + value < before {
        atomicAdd(&counts[3u + index], 1u);
    }
}

// A record holds the measurement of one chain after one sweep, in two halves of 8 words. Each half
// has three 64-bit sums (up spins, flips and broken bonds), and then the number of workgroups that
// have added to them.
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
