// Many sweeps of a small lattice: a workgroup keeps one chain in its own memory. Every task has
// its own key, time and table, so that many temperatures run side by side.

struct Stretch {
    // The number of sweeps that earlier dispatches have done, and the number to do in this one.
    done: u32,
    sweeps: u32,
}

// Consecutive chains under the same conditions. Workgroup (x, y) runs chain x of task y.
struct Task {
    stream: Stream,
    first_replica: u32,
    chains: u32,
    first_record: u32,
    records_per_chain: u32,
    sweeps: u32,
    // Sweep t is measured if phase + t + 1 is a multiple of `every`. The last one always is.
    every: u32,
    phase: u32,
    flips: u32,
    entries: array<Entry, CLASSES + 1u>,
}

const QUADS = LAYERS * LAYER_QUADS;

@group(0) @binding(0) var<uniform> stretch: Stretch;
// The sums are the sweeps that each replica has done, by which the host detects dropped work.
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> tasks: array<Task>;
@group(0) @binding(3) var<storage, read_write> stored: array<vec4<u32>>;
// Three words for each measurement: `up_and_flips` of colour 0 and of colour 1, and the broken bonds.
@group(0) @binding(4) var<storage, read_write> records: array<u32>;

var<workgroup> spins: array<vec4<u32>, 2u * QUADS>;
var<workgroup> sums: array<atomic<u32>, 3>;
var<private> own_task: u32;
var<private> entries: array<Entry, CLASSES + 1u>;
var<private> other: u32;

fn entry(index: u32) -> Entry {
    // A small table stays in registers, and a large one would spill from them.
    if CLASSES <= 4u {
        return entries[index];
    }
    return tasks[own_task].entries[index];
}

fn other_quad(index: u32) -> vec4<u32> {
    return spins[other + index];
}

fn other_word(index: u32) -> u32 {
    return pick(spins[other + index / 4u], index & 3u);
}

fn place(quad: u32) -> Place {
    let layer = quad / LAYER_QUADS;
    let within = quad - layer * LAYER_QUADS;
    let row = within / ROW_QUADS;
    let before = quad - LAYER_QUADS + select(0u, QUADS, layer == 0u);
    let after = quad + LAYER_QUADS - select(0u, QUADS, layer == LAYERS - 1u);
    return Place(quad, within - row * ROW_QUADS, row, layer, before, after);
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let task = tasks[group.y];
    let replica = task.first_replica + group.x;
    // A task may have fewer chains than the dispatch has workgroups for it.
    let quads = select(0u, 2u * QUADS, group.x < task.chains);
    let end = select(0u, min(task.sweeps, stretch.done + stretch.sweeps), group.x < task.chains);
    own_task = group.y;
    entries = task.entries;
    if thread < 3u {
        atomicStore(&sums[thread], 0u);
    }
    for (var quad = thread; quad < quads; quad += WORKGROUP) {
        spins[quad] = stored[2u * QUADS * replica + quad];
    }
    workgroupBarrier();
    var record = task.first_record + group.x * task.records_per_chain + (task.phase + stretch.done) / task.every;
    var unmeasured = (task.phase + stretch.done) % task.every;
    var t = stretch.done;
    for (; t < end; t++) {
        unmeasured++;
        let measured = unmeasured == task.every || t + 1u == task.sweeps;
        let low = task.stream.fixed.x + t;
        let high = task.stream.fixed.y + group.x + select(0u, 1u << 20u, low < t);
        for (var colour = 0u; colour < 2u; colour++) {
            other = (1u - colour) * QUADS;
            let stream = Stream(task.stream.keys, vec2(low, high + (colour << 28u)));
            for (var quad = thread; quad < QUADS; quad += WORKGROUP) {
                let seen = look(place(quad), colour, spins[colour * QUADS + quad], task.flips);
                let updated = apply(seen, decide_quad(seen.quad, stream));
                spins[colour * QUADS + quad] = updated.spins;
                if measured {
                    atomicAdd(&sums[colour], updated.up_and_flips);
                    atomicAdd(&sums[2], updated.broken * colour);
                }
            }
            workgroupBarrier();
        }
        if measured {
            if thread < 3u {
                records[3u * record + thread] = atomicExchange(&sums[thread], 0u);
            }
            record++;
            unmeasured = 0u;
        }
        workgroupBarrier();
    }
    // A driver that has cut the loops above short cuts this one short too, which is how we detect
    // it.
    var quad = thread;
    for (; quad < quads; quad += WORKGROUP) {
        stored[2u * QUADS * replica + quad] = spins[quad];
    }
    if quad < quads {
        atomicStore(&counts[1], 1u);
    }
    if thread == 0u && t > stretch.done {
        atomicAdd(&counts[2u + replica], t - stretch.done);
    }
    sign_dispatch(thread, group, groups);
}
