// Many sweeps of a small lattice: a workgroup keeps one chain in its own memory. Every chain has
// its own key, time and table, so that many temperatures run side by side.

struct Stretch {
    // The number of sweeps that earlier dispatches have done, and the number to do in this one.
    done: u32,
    sweeps: u32,
}

struct Chain {
    stream: Stream,
    sweeps: u32,
    // Sweep t is measured if phase + t + 1 is a multiple of `every`. The last one always is.
    every: u32,
    phase: u32,
    first_record: u32,
    flips: u32,
    entries: array<Entry, CLASSES + 1u>,
}

const QUADS = LAYERS * LAYER_QUADS;

@group(0) @binding(0) var<uniform> stretch: Stretch;
// Each measurement is a record of four words: `up_and_flips` of colour 0 and of colour 1, the
// broken bonds, and t + 1.
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> chains: array<Chain>;
@group(0) @binding(3) var<storage, read_write> stored: array<vec4<u32>>;

var<workgroup> spins: array<vec4<u32>, 2u * QUADS>;
var<workgroup> sums: array<atomic<u32>, 3>;
var<private> entries: array<Entry, CLASSES + 1u>;
var<private> other: u32;

fn entry(index: u32) -> Entry {
    return entries[index];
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
    let index = group.x;
    let chain = chains[index];
    entries = chain.entries;
    if thread < 3u {
        atomicStore(&sums[thread], 0u);
    }
    for (var quad = thread; quad < 2u * QUADS; quad += WORKGROUP) {
        spins[quad] = stored[2u * QUADS * index + quad];
    }
    workgroupBarrier();
    for (var t = stretch.done; t < min(chain.sweeps, stretch.done + stretch.sweeps); t++) {
        let measured = (chain.phase + t + 1u) % chain.every == 0u || t + 1u == chain.sweeps;
        let low = chain.stream.fixed.x + t;
        let high = chain.stream.fixed.y + select(0u, 1u << 20u, low < t);
        for (var colour = 0u; colour < 2u; colour++) {
            other = (1u - colour) * QUADS;
            let stream = Stream(chain.stream.key, vec2(low, high + (colour << 28u)));
            for (var quad = thread; quad < QUADS; quad += WORKGROUP) {
                let updated = update(place(quad), colour, spins[colour * QUADS + quad], chain.flips, stream);
                spins[colour * QUADS + quad] = updated.spins;
                if measured {
                    atomicAdd(&sums[colour], updated.up_and_flips);
                    atomicAdd(&sums[2], updated.broken * colour);
                }
            }
            workgroupBarrier();
        }
        if measured && thread == 0u {
            let record = 2u + 4u * (chain.first_record + (chain.phase + t) / chain.every);
            for (var sum = 0u; sum < 3u; sum++) {
                atomicStore(&counts[record + sum], atomicExchange(&sums[sum], 0u));
            }
            atomicStore(&counts[record + 3u], t + 1u);
        }
        workgroupBarrier();
    }
    // A driver that has cut the loops above short cuts this one short too, which is how we detect
    // it.
    var quad = thread;
    for (; quad < 2u * QUADS; quad += WORKGROUP) {
        stored[2u * QUADS * index + quad] = spins[quad];
    }
    if quad < 2u * QUADS {
        atomicStore(&counts[1], 1u);
    }
    sign_dispatch(thread, group, groups);
}
