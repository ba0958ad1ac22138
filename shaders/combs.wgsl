// Counts the set bits in each layer of a lattice. `engine/combs.rs` explains a comb and its teeth.
// A few threads share a tooth, and take its words in turn.

struct Comb {
    // The number of steps across a tooth and, last, from tooth to tooth. Then their lengths in words.
    steps: vec4<u32>,
    strides: vec4<u32>,
    first_word: u32,
    lanes: u32,
    tooth_threads: u32,
    // Where the first chain of the dispatch counts this part in its first layer.
    first_count: u32,
    origin: u32,
    pitch: u32,
    lane_pitch: u32,
    end: u32,
    // A layer is 2^shift cells thick, and has `parts` counts.
    shift: u32,
    parts: u32,
    chain_counts: u32,
    // The number of the dispatch's first chain within the buffer.
    first_chain: u32,
    // The chains that share a group of words, the lanes of each, and the words of a group.
    group_chains: u32,
    chain_lanes: u32,
    group_words: u32,
}

@group(0) @binding(0) var<uniform> comb: Comb;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> words: array<u32>;

fn add_to_layer(chain: u32, coordinate: u32, count: u32) {
    if count > 0u {
        let layer = coordinate >> comb.shift;
        add_count(2u * (comb.first_count + chain * comb.chain_counts + layer * comb.parts), count);
    }
}

fn count_share(chain: u32, tooth: u32, share: u32) {
    let seat = comb.first_chain + chain;
    let first_lane = seat % comb.group_chains * comb.chain_lanes;
    let first = seat / comb.group_chains * comb.group_words + comb.first_word + tooth * comb.strides.w;
    // Byte b of element i counts lane 8b + i in `low`, and lane 8b + i + 4 in `high`. The host gives a
    // thread fewer than 256 words.
    var low = vec4(0u);
    var high = vec4(0u);
    var all_lanes = 0u;
    for (var index = share; index < comb.steps.x * comb.steps.y * comb.steps.z; index += comb.tooth_threads) {
        let line = index / comb.steps.x;
        let plane = line / comb.steps.y;
        let place = vec3(index - line * comb.steps.x, line - plane * comb.steps.y, plane);
        let word = (words[first + dot(place, comb.strides.xyz)] >> first_lane) & comb.lanes;
        low += (vec4(word) >> vec4(0u, 1u, 2u, 3u)) & vec4(0x01010101u);
        high += (vec4(word) >> vec4(4u, 5u, 6u, 7u)) & vec4(0x01010101u);
        all_lanes += countOneBits(word);
    }
    let origin = comb.origin + tooth * comb.pitch;
    let last = origin + 31u * comb.lane_pitch;
    if last < comb.end && (last >> comb.shift) == (origin >> comb.shift) {
        add_to_layer(chain, origin, all_lanes);
    } else {
        for (var lane = 0u; lane < 32u && origin + lane * comb.lane_pitch < comb.end; lane++) {
            let bytes = select(low, high, (lane & 4u) != 0u);
            let pair = select(bytes.xy, bytes.zw, (lane & 2u) != 0u);
            let count = (select(pair.x, pair.y, (lane & 1u) != 0u) >> (lane & 24u)) & 0xffu;
            add_to_layer(chain, origin + lane * comb.lane_pitch, count);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let index = (group.y * groups.x + group.x) * WORKGROUP + thread;
    let tooth = index / comb.tooth_threads;
    if tooth < comb.steps.w {
        count_share(group.z, tooth, index - tooth * comb.tooth_threads);
    }
    sign_dispatch(thread, group, groups);
}
