// Combines whole buffers of spins, word by word. See `engine/copies.rs`.

struct Task {
    words: u32,
    // Whether `changed` gains the bits in which the other two differ. If not, it is XORed with `first`.
    marks: u32,
}

const THREAD_WORDS = 4u;

@group(0) @binding(0) var<uniform> task: Task;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> changed: array<u32>;
@group(0) @binding(3) var<storage, read> first: array<u32>;
@group(0) @binding(4) var<storage, read> second: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let start = (group.y * groups.x + group.x) * THREAD_WORDS * WORKGROUP + thread;
    for (var step = 0u; step < THREAD_WORDS; step++) {
        let index = start + step * WORKGROUP;
        if index < task.words {
            let own = changed[index];
            changed[index] = select(own ^ first[index], own | (first[index] ^ second[index]), task.marks != 0u);
        }
    }
    sign_dispatch(thread, group, groups);
}
