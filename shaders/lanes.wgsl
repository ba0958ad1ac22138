// The moves of one class on any lattice or graph, or the count of one sum: a thread takes one word of
// one group of chains, or four words of one tile. Their spins are found through runs, as in `lanes/runs.rs`.
//
// The host repeats each line that holds a dollar sign and an s once for each shell, or an n once for
// each neighbour that is fetched ahead, and likewise those of quad.wgsl.

struct Step {
    stream: Stream,
    // The first tile of this dispatch, and the number of its words.
    first_tile: u32,
    words: u32,
    // The word of the stream at which its random bits start.
    first_word: u32,
    flips: u32,
    // The words of a group, its chains, and the lanes of each.
    group_words: u32,
    group_chains: u32,
    strips: u32,
    first_group: u32,
    // The chains that take part.
    first_chain: u32,
    end_chain: u32,
    // The record of `first_chain`, and the word in it to which this dispatch adds.
    record: u32,
    sum: u32,
    // The copies of a record, and the parts of it that this dispatch signs.
    copies: u32,
    signed_parts: u32,
    // In one rank's slab, tiles do not follow each other in their class. `slots` then lists the first word of each
    // from this entry on. Otherwise this is 0.
    addresses: u32,
    @align(16) entries: array<Entry, CLASSES + 1u>,
}

// The flags beside a run's rotation: no stored spins are read, and the lanes are inverted.
const FIXED = 32u;
const INVERTED = 64u;
// With disorder, a run may give only bits for the spins, or only the lanes that have one.
const BITS = 128u;
const PRESENCE = 256u;

// For each word of a thread: the spins of one slot, and the lanes that have one.
struct Found {
    spins: vec4<u32>,
    lanes: vec4<u32>,
}

// Beside a number of runs: each thread of the tile has that many to itself.
const OWN_RUNS = 0x80000000u;

@group(0) @binding(0) var<uniform> step: Step;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
// Threads change some lanes of a word while others read or change the rest.
@group(0) @binding(2) var<storage, read_write> spins: array<atomic<u32>>;
// For each slot of each tile: where its runs start, and their number. A tile has SLOTS slots.
@group(0) @binding(3) var<storage, read> slots: array<vec2<u32>>;
// Each run is: its place in the tile with its length above, its first word, its rotation with the
// flags, and its lanes.
@group(0) @binding(4) var<storage, read> runs: array<vec4<u32>>;

var<workgroup> sums: array<atomic<u32>, 32>;
var<private> origin: u32;
var<private> first_slot: u32;
// The place of this thread's first word in its tile.
var<private> first_place: u32;
// With four words: what `fetch` has found for each slot, and the word that `gather` now serves.
var<private> fetched: array<Found, select(SLOTS, 1u, QUAD_WORDS == 1u)>;
var<private> current: u32;
// `records.wgsl` needs it. As a constant it would make another shader for each size.
var<private> RECORD_COPIES: u32;

fn entry(index: u32) -> Entry {
    if FIXED_TABLE {
        return fixed_entry(index);
    }
    return step.entries[index];
}

fn rotated(word: u32, left: u32) -> u32 {
    return (word << (left & 31u)) | (word >> ((32u - left) & 31u));
}

fn offset_in(run: vec4<u32>, index: u32) -> u32 {
    return first_place + index * WORD_STRIDE - (run.x & 0xffffu);
}

// The spins that a run gives one word of this thread, and the lanes that have one.
fn spins_of(run: vec4<u32>, index: u32) -> vec2<u32> {
    let offset = offset_in(run, index);
    if index >= QUAD_WORDS {
        return vec2(0u);
    }
    // A branch would make each load wait for the one before it.
    let is_inside = offset < (run.x >> 16u);
    let lanes = select(0u, run.w, is_inside);
    var word = rotated(atomicLoad(&spins[origin + run.y + select(0u, offset, is_inside)]), run.z);
    if SIGNED {
        word = select(word, 0u, (run.z & FIXED) != 0u) ^ select(0u, ~0u, (run.z & INVERTED) != 0u);
    }
    if DISORDERED && (run.z & (BITS | PRESENCE)) != 0u {
        return select(vec2(word & lanes, 0u), vec2(0u, select(0u, word, is_inside)), (run.z & PRESENCE) != 0u);
    }
    return vec2(word & lanes, lanes);
}

fn flip_in(run: vec4<u32>, index: u32, changed: u32) {
    let offset = offset_in(run, index);
    let holds_spins = !DISORDERED || (run.z & PRESENCE) == 0u;
    if index < QUAD_WORDS && holds_spins && offset < (run.x >> 16u) && (changed & run.w) != 0u {
        atomicXor(&spins[origin + run.y + offset], rotated(changed & run.w, 32u - run.z));
    }
}

// The first run of a slot that this thread must look at, and the end of those. There is always one,
// and on a large lattice seldom a second.
fn runs_of(slot: u32) -> vec2<u32> {
    let listed = slots[first_slot + slot];
    let count = listed.y & ~OWN_RUNS;
    let first = listed.x + select(0u, first_place * count, listed.y >= OWN_RUNS);
    return vec2(first, first + count);
}

fn found_in(run: vec4<u32>) -> Found {
    let word_$w = spins_of(run, $w);
    return Found(vec4(word_0.x, word_1.x, word_2.x, word_3.x), vec4(word_0.y, word_1.y, word_2.y, word_3.y));
}

fn fetch(slot: u32) -> Found {
    let own = runs_of(slot);
    var found = found_in(runs[own.x]);
    for (var index = own.x + 1u; index < own.y; index++) {
        let more = found_in(runs[index]);
        found = Found(found.spins ^ more.spins, found.lanes ^ more.lanes);
    }
    return found;
}

// One word may have too many neighbours to keep them all, so it fetches each when it is counted.
fn gather(slot: u32) -> vec2<u32> {
    if QUAD_WORDS == 1u {
        let found = fetch(slot);
        return vec2(found.spins.x, found.lanes.x);
    }
    return vec2(pick(fetched[slot].spins, current), pick(fetched[slot].lanes, current));
}

fn flip(slot: u32, changed: vec4<u32>) {
    let own = runs_of(slot);
    for (var index = own.x; index < own.y; index++) {
        let run = runs[index];
        flip_in(run, $w, changed[$w]);
    }
}

fn flips() -> u32 {
    return select(step.flips, FIXED_FLIPS, FIXED_TABLE);
}

fn planes_at(index: u32, own: Found, last: Found) -> Planes {
    if index >= QUAD_WORDS {
        return Planes();
    }
    current = index;
    let up = pick(own.spins, index);
    let shell_$s = count_shell_$s(vec2(up, pick(last.spins, index)) & vec2(flips()));
    return Planes($planes);
}

// The planes of this thread's moves, for the chains in `lanes`.
fn look(word: u32, lanes: u32) -> Quad {
    let own = fetch(0u);
    var last = own;
    var quad: Quad;
    quad.word = step.first_word + word;
    if step.addresses != 0u {
        quad.word = step.first_word + slots[step.addresses + first_slot / SLOTS].x + first_place;
    }
    quad.sites = own.lanes & vec4(lanes);
    if ENDS == 2u {
        last = fetch(1u);
        // Only unlike spins can be exchanged.
        quad.sites &= last.lanes & (own.spins ^ last.spins);
    }
    fetched[$n] = fetch($n);
    let planes_$w = planes_at($w, own, last);
    quad.planes[$a] = vec4(planes_0[$a], planes_1[$a], planes_2[$a], planes_3[$a]);
    return quad;
}

// Makes the moves of the chains in `lanes`, and returns those that happened.
fn attempt(word: u32, group: u32, lanes: u32, thread: u32) -> vec4<u32> {
    var quads: Quads;
    if word < step.words {
        quads[0] = look(word, lanes);
    }
    let hits = decide(quads, shifted(step.stream, group), thread)[0];
    let changed = hits ^ (quads[0].planes[UP] & vec4(lanes & ~flips()));
    if word < step.words {
        flip(0u, changed);
        if ENDS == 2u {
            flip(1u, changed);
        }
    }
    return changed;
}

// The broken bonds of a tile whose slots are their ends.
fn broken() -> vec4<u32> {
    let second = fetch(1u);
    return (fetch(0u).spins ^ second.spins) & second.lanes;
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let counted = (group.y * groups.x + group.x) * WORKGROUP + thread;
    let tile = counted / WORD_STRIDE;
    first_place = counted % WORD_STRIDE;
    let word = tile * TILE + first_place;
    let number = step.first_group + group.z;
    // The chains of this group that take part, counted from its first.
    let before = number * step.group_chains;
    let first = max(step.first_chain, before) - before;
    let end = min(step.end_chain - before, step.group_chains);
    origin = number * step.group_words;
    first_slot = (step.first_tile + tile) * SLOTS;
    RECORD_COPIES = step.copies;
    if MEASURED && thread < 32u {
        atomicStore(&sums[thread], 0u);
    }
    if thread == 0u {
        clear_requests();
    }
    workgroupBarrier();
    var marked = vec4(0u);
    if MOVES {
        marked = attempt(word, number, low_bits(end * step.strips) & ~low_bits(first * step.strips), thread);
    } else if word < step.words {
        marked = broken();
    }
    if MEASURED {
        for (var chain = first; chain < end; chain++) {
            atomicAdd(&sums[chain], ones((marked >> vec4(chain * step.strips)) & vec4(low_bits(step.strips))));
        }
        workgroupBarrier();
        if first <= thread && thread < end {
            let record = step.record + before + thread - step.first_chain;
            add_count(record_start(record, group.x) + step.sum, atomicLoad(&sums[thread]));
            for (var part = 0u; part < step.signed_parts; part++) {
                add_record(record, part, group.x, vec3(0u));
            }
        }
    }
    sign_dispatch(thread, group, groups);
}
