// A Swendsen-Wang sweep in four dispatches, chosen by STAGE: 0 draws the Fortuin-Kasteleyn bonds, 1
// joins the clusters, 2 flips them, and 3 finishes the measurement. A thread takes one word, which
// here is 32 consecutive sites of a row.
//
// A run is a stretch of sites within one word that active bonds along x connect. Only the first
// site of a run has a union-find label. The label is the site's index plus 1, since label 0 is the
// ghost spin. Each label points to a lower one, so the root of a cluster is its lowest site.

struct Step {
    stream: Stream,
    first_chain: u32,
    record: u32,
    // `like.x` is all ones if J > 0, so that like spins satisfy a bond. `like.y` is all ones if h >
    // 0, so that an up spin satisfies the field. Otherwise they are 0.
    like: vec2<u32>,
    entries: array<Entry, 2>,
    // The number of chains stored in `spins` before the first chain of this dispatch.
    skipped: u32,
}

// For the sites of one word: which have an active bond to their next neighbour along x, y and z and
// to the ghost spin, and a random bit each, which flips the cluster if the site is its root.
struct Bonds {
    active_along: array<u32, 4>,
    coins: u32,
}

@group(0) @binding(0) var<uniform> step: Step;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> spins: array<u32>;
@group(0) @binding(3) var<storage, read_write> bonds: array<Bonds>;
@group(0) @binding(4) var<storage, read_write> labels: array<atomic<u32>>;

const HALVES = 2u * ROW_WORDS;
const WORDS = HALVES * HEIGHT * DEPTH;
const LAST = (WIDTH - 1u) / 32u;
const LAST_BIT = (WIDTH - 1u) % 32u;
const FIELD = 3u;

var<private> current: Entry;
// Where this thread's chain starts among the words and among the labels.
var<private> origin: u32;
var<private> first_label: u32;
// Cleared if a driver ends a loop early, as llvmpipe does after 65535 iterations.
var<private> finished: bool = true;
var<workgroup> sums: array<atomic<u32>, 3>;

fn entry(index: u32) -> Entry {
    return current;
}

// Returns the word that holds the next neighbours along `axis`, and the mask of the sites that have
// such a neighbour.
fn ahead(word: u32, axis: u32) -> vec2<u32> {
    let row = word / HALVES;
    let column = word - row * HALVES;
    let sites = low_bits(WIDTH - min(WIDTH, 32u * column));
    if axis == 0u {
        let last = column >= LAST;
        return vec2(select(word + 1u, word - column, last), select(sites, sites >> 1u, last && !PERIODIC));
    }
    let z = row / HEIGHT;
    let place = select(row - z * HEIGHT, z, axis == 2u);
    let stride = select(HALVES, HALVES * HEIGHT, axis == 2u);
    let last = place + 1u == select(HEIGHT, DEPTH, axis == 2u);
    return vec2(select(word + stride, word - place * stride, last), select(sites, 0u, last && !PERIODIC));
}

fn sites_of(word: u32) -> u32 {
    return low_bits(WIDTH - min(WIDTH, 32u * (word % HALVES)));
}

fn top_bit(word: u32) -> u32 {
    return select(31u, LAST_BIT, word % HALVES == LAST);
}

fn unlike(word: u32, axis: u32) -> u32 {
    let own = spins[origin + word];
    let next = spins[origin + ahead(word, axis).x];
    return own ^ select(next, (own >> 1u) | ((next & 1u) << top_bit(word)), axis == 0u);
}

fn activate(word: u32, axis: u32, chain: u32) -> u32 {
    var satisfied = (~spins[origin + word] ^ step.like.y) & sites_of(word);
    current = step.entries[1];
    if axis != FIELD {
        satisfied = (unlike(word, axis) ^ step.like.x) & ahead(word, axis).y;
        current = step.entries[0];
    }
    let stream = Stream(step.stream.key, step.stream.fixed + vec2(0u, chain + (axis << 28u)));
    var lanes = eager(Classes(), satisfied, stream, word);
    for (var block = EAGER_BLOCKS; block < 16u && lanes.open != 0u; block++) {
        let deeper = deepen(Classes(), lanes.open, stream, word, block);
        lanes = Lanes(lanes.hits | deeper.hits, deeper.open);
    }
    return lanes.hits;
}

fn run_starts(word: u32) -> u32 {
    return ~(bonds[origin + word].active_along[0] << 1u) & sites_of(word);
}

fn label(word: u32, starts: u32, bit: u32) -> u32 {
    return 1u + 32u * word + firstLeadingBit(starts & low_bits(bit + 1u));
}

fn draw_bonds(word: u32, chain: u32) {
    for (var axis = 0u; axis < 4u; axis++) {
        if axis < DIMENSION || (axis == FIELD && HAS_FIELD) {
            bonds[origin + word].active_along[axis] = activate(word, axis, chain);
        }
    }
    let signs = Stream(step.stream.key, step.stream.fixed + vec2(0u, chain + (4u << 28u)));
    bonds[origin + word].coins = pick(digits(signs, word / 2u, 0u), word & 1u);
    for (var starts = run_starts(word); starts != 0u; starts &= starts - 1u) {
        let own = 1u + 32u * word + firstTrailingBit(starts);
        atomicStore(&labels[first_label + own], own);
    }
}

// Finds the root of a label, with path halving. Halving only replaces a parent by a lower label of
// the same cluster, so races between threads do no harm.
fn find(start: u32) -> u32 {
    var member = start;
    var parent = atomicLoad(&labels[first_label + member]);
    while parent != member {
        let above = atomicLoad(&labels[first_label + parent]);
        if above != parent {
            atomicMin(&labels[first_label + member], above);
        }
        member = parent;
        parent = above;
    }
    finished = finished && parent == member;
    return member;
}

// Merges two clusters without ever waiting for another thread. If another thread has given the
// higher root a parent in the meantime, the loop goes on to merge that parent too.
fn join(one: u32, other: u32) {
    var a = one;
    var b = other;
    while a != b {
        let roots = vec2(find(a), find(b));
        let higher = max(roots.x, roots.y);
        b = min(roots.x, roots.y);
        // Most bonds lie within one cluster, and their threads would all queue at its root.
        var before = higher;
        if higher != b {
            before = atomicMin(&labels[first_label + higher], b);
        }
        a = select(before, b, before == higher);
    }
    finished = finished && a == b;
}

fn link(word: u32) {
    let starts = run_starts(word);
    if ((bonds[origin + word].active_along[0] >> top_bit(word)) & 1u) == 1u {
        join(label(word, starts, top_bit(word)), 1u + 32u * ahead(word, 0u).x);
    }
    for (var axis = 1u; axis < 4u; axis++) {
        if axis < DIMENSION || (axis == FIELD && HAS_FIELD) {
            let next = select(ahead(word, min(axis, 2u)).x, word, axis == FIELD);
            let next_starts = run_starts(next);
            // Skip a bond if the bond to its left is active and joins the same two runs.
            var left = bonds[origin + word].active_along[axis];
            for (left &= ~(left << 1u) | starts | next_starts; left != 0u; left &= left - 1u) {
                let bit = firstTrailingBit(left);
                join(label(word, starts, bit), select(label(next, next_starts, bit), 0u, axis == FIELD));
            }
            finished = finished && left == 0u;
        }
    }
}

fn flip(word: u32) -> u32 {
    var mask = 0u;
    var starts = run_starts(word);
    for (; starts != 0u; starts &= starts - 1u) {
        let bit = firstTrailingBit(starts);
        let root = find(1u + 32u * word + bit);
        let site = max(root, 1u) - 1u;
        let flips = root != 0u && ((bonds[origin + site / 32u].coins >> (site & 31u)) & 1u) == 1u;
        mask = (mask & low_bits(bit)) | select(0u, ~0u << bit, flips);
    }
    finished = finished && starts == 0u;
    mask &= sites_of(word);
    spins[origin + word] ^= mask;
    return mask;
}

// Counts the up spins of one checkerboard colour in a word.
fn ups(word: u32, colour: u32) -> u32 {
    let row = word / HALVES;
    return countOneBits(spins[origin + word] & (0x55555555u << ((row % HEIGHT + row / HEIGHT + colour) & 1u)));
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let word = (group.y * groups.x + group.x) * WORKGROUP + thread;
    let chain = step.first_chain + group.z;
    origin = (step.skipped + group.z) * WORDS;
    first_label = group.z * (32u * WORDS + 1u);
    if STAGE >= 2u {
        if thread < 3u {
            atomicStore(&sums[thread], 0u);
        }
        workgroupBarrier();
    }
    if word < WORDS {
        if STAGE == 0u {
            draw_bonds(word, chain);
        } else if STAGE == 1u {
            link(word);
        } else if STAGE == 2u {
            atomicAdd(&sums[1], countOneBits(flip(word)));
            atomicAdd(&sums[0], ups(word, 0u));
        } else {
            atomicAdd(&sums[0], ups(word, 1u));
            for (var axis = 0u; axis < DIMENSION; axis++) {
                atomicAdd(&sums[2], countOneBits(unlike(word, axis) & ahead(word, axis).y));
            }
        }
    }
    if STAGE >= 2u {
        workgroupBarrier();
        if thread == 0u && step.record != NO_RECORD {
            let sums = vec3(atomicLoad(&sums[0]), atomicLoad(&sums[1]), atomicLoad(&sums[2]));
            add_record(step.record + chain, STAGE - 2u, sums);
        }
    }
    if !finished {
        atomicStore(&counts[1], 1u);
    }
    sign_dispatch(thread, group, groups);
}
