// Half a checkerboard sweep: a thread updates a quad of one colour, or two in consecutive layers. A
// dispatch covers one part, which is either some whole chains or a slab of one chain.

struct Step {
    // That of the first chain of this dispatch.
    stream: Stream,
    ahead: Ahead,
    colour: u32,
    // The index of the record into which chain 0 counts this sweep. Chain c uses `record + c`.
    record: u32,
    flips: u32,
    @align(16) part: Part,
    @align(16) entries: array<Entry, CLASSES + 1u>,
}

struct Part {
    first_chain: u32,
    chain_quads: u32,
    first_layer: u32,
    layers: u32,
    // Where the layer before the first and the layer after the last are stored. For a slab these
    // are its halos, and for a whole chain its own last and first layer.
    before: u32,
    after: u32,
    // Where the first chain of this dispatch is stored.
    first_quad: u32,
}

@group(0) @binding(0) var<uniform> step: Step;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> own: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read> other: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read> other_words: array<u32>;

var<workgroup> up_and_flips: atomic<u32>;
var<workgroup> broken: atomic<u32>;

fn entry(index: u32) -> Entry {
    if FIXED_TABLE {
        return fixed_entry(index);
    }
    return step.entries[index];
}

fn other_quad(index: u32) -> vec4<u32> {
    return other[index];
}

fn other_word(index: u32) -> u32 {
    return other_words[index];
}

// A quad in layer `top + down`, at the place `within` that layer. Every thread takes part in the
// barriers, so one beyond the end of the part also reads spins that exist, and draws numbers of its
// own. Its result is dropped.
fn place(chain: u32, top: u32, down: u32, within: u32) -> Place {
    let part = step.part;
    let origin = part.first_quad + chain * part.chain_quads + within;
    let first = min(top, part.layers - 1u);
    let layers = array(
        select(first - 1u, part.before, first == 0u),
        first,
        select(first + 1u, part.after, first + 1u >= part.layers),
        select(first + 2u, part.after, first + 2u >= part.layers),
    );
    let row = within / ROW_QUADS;
    return Place(
        origin + layers[down + 1u] * LAYER_QUADS,
        within - row * ROW_QUADS,
        row,
        part.first_layer + top + down,
        origin + layers[down] * LAYER_QUADS,
        origin + layers[down + 2u] * LAYER_QUADS,
    );
}

// Returns the quad's counts.
fn store(at: Place, updated: Updated) -> vec2<u32> {
    if at.layer - step.part.first_layer < step.part.layers {
        own[at.index] = updated.spins;
        return vec2(updated.up_and_flips, updated.broken);
    }
    return vec2(0u);
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let number = (group.y * groups.x + group.x) * WORKGROUP + thread;
    let chain = step.part.first_chain + group.z;
    let at_$q = place(group.z, number / LAYER_QUADS * THREAD_QUADS, $qu, number % LAYER_QUADS);
    let seen_$q = look(at_$q, step.colour, own[at_$q.index], select(step.flips, FIXED_FLIPS, FIXED_TABLE));
    if thread == 0u {
        atomicStore(&up_and_flips, 0u);
        atomicStore(&broken, 0u);
        clear_requests();
    }
    workgroupBarrier();
    var quads: Quads;
    quads[$q] = seen_$q.quad;
    let hits = decide(quads, shifted(step.stream, group.z), thread);
    var sums = vec2(0u);
    sums += store(at_$q, apply(seen_$q, hits[$q]));
    if COUNT_SPINS {
        atomicAdd(&up_and_flips, sums.x);
    }
    if COUNT_BONDS {
        atomicAdd(&broken, sums.y);
    }
    if COUNT_SPINS {
        workgroupBarrier();
        if thread == 0u {
            let both = atomicLoad(&up_and_flips);
            let sums = vec3(both & 0xffffu, both >> 16u, atomicLoad(&broken));
            add_record(step.record + chain, step.colour, group.x, sums);
        }
    }
    sign_dispatch(thread, group, groups);
}
