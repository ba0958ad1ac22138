// Copies the scattered words of some sheets of the lanes into a buffer of their own, or back.

struct Task {
    // The words of those sheets in one group of chains, and in all groups.
    listed: u32,
    words: u32,
    group_words: u32,
    is_export: u32,
}

@group(0) @binding(0) var<uniform> task: Task;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> spins: array<u32>;
@group(0) @binding(3) var<storage, read_write> gathered: array<u32>;
// Where each of those words is stored within its group.
@group(0) @binding(4) var<storage, read> places: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let index = (group.y * groups.x + group.x) * WORKGROUP + thread;
    if index < task.words {
        let stored = index / task.listed * task.group_words + places[index % task.listed];
        if task.is_export != 0u {
            gathered[index] = spins[stored];
        } else {
            spins[stored] = gathered[index];
        }
    }
    sign_dispatch(thread, group, groups);
}
