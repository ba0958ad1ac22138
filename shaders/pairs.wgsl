// Counts unlike pairs of spins at one distance along one axis: a thread takes one word of each
// colour. At distance 0 it counts the spins that differ from the ordered state.

struct Probe {
    // The first layer to visit, as an index into the whole lattice and into the `first_*` buffers,
    // and the index of its partner layer in the `second_*` buffers.
    layer: u32,
    first_layer: u32,
    second_layer: u32,
    layers: u32,
    // The separation of a pair along x, across the rows of a layer, and in total.
    sites_along: u32,
    rows_along: u32,
    distance: u32,
    staggered: u32,
    first_chain: u32,
    chain_words: u32,
    groups: u32,
    // The number of counts in each group of chains, and the index of the one that this probe adds
    // to.
    cells: u32,
    cell: u32,
}

@group(0) @binding(0) var<uniform> probe: Probe;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> first_even: array<u32>;
@group(0) @binding(3) var<storage, read> first_odd: array<u32>;
@group(0) @binding(4) var<storage, read> second_even: array<u32>;
@group(0) @binding(5) var<storage, read> second_odd: array<u32>;

var<workgroup> total: atomic<u32>;

const STORED_WORDS = 4u * ROW_QUADS;

fn second_word(colour: u32, row_start: u32, column: u32) -> u32 {
    let index = row_start + min(column, ROW_WORDS - 1u);
    return select(second_even[index], second_odd[index], colour == 1u);
}

fn unlike_pairs(chain: u32, word: u32) -> u32 {
    let row = word / ROW_WORDS;
    let column = word - row * ROW_WORDS;
    let layer = row / LAYER_ROWS;
    let y = row - layer * LAYER_ROWS;
    if layer >= probe.layers || y + probe.rows_along >= LAYER_ROWS {
        return 0u;
    }
    let origin = chain * probe.chain_words;
    let first = origin + (probe.first_layer * LAYER_ROWS + row) * STORED_WORDS + column;
    let second = origin + (probe.second_layer * LAYER_ROWS + row + probe.rows_along) * STORED_WORDS;
    var unlike = 0u;
    for (var colour = 0u; colour < 2u; colour++) {
        let offset = (probe.layer + layer + y + colour) & 1u;
        let shift = (offset + probe.sites_along) / 2u;
        let partner = colour ^ (probe.distance & 1u);
        let low = second_word(partner, second, column + shift / 32u);
        let high = second_word(partner, second, column + shift / 32u + 1u);
        let shifted = (low >> (shift & 31u)) | ((high << 1u) << (31u - (shift & 31u)));
        let ordered = select(~0u, 0u, (colour & probe.staggered) == 1u);
        let spins = select(first_even[first], first_odd[first], colour == 1u);
        let sites = (WIDTH + 1u - offset - probe.sites_along) / 2u;
        let mask = low_bits(sites - min(sites, 32u * column));
        unlike += countOneBits((spins ^ select(shifted, ordered, probe.distance == 0u)) & mask);
    }
    return unlike;
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    if thread == 0u {
        atomicStore(&total, 0u);
    }
    workgroupBarrier();
    atomicAdd(&total, unlike_pairs(group.z, (group.y * groups.x + group.x) * WORKGROUP + thread));
    workgroupBarrier();
    if thread == 0u {
        let cell = (probe.first_chain + group.z) % probe.groups * probe.cells + probe.cell;
        add_count(2u * cell, atomicLoad(&total));
    }
    sign_dispatch(thread, group, groups);
}
