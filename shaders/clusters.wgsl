// A Swendsen-Wang sweep in five stages, of which STAGE chooses one. A thread takes one word, which
// here is 32 consecutive sites of a row.
//
// A run is a stretch of sites within one word that active bonds along x connect. Each run has a
// union-find label. Labels rise with the sites, and label 0 is the ghost spin, so the root of a
// cluster is the run with its lowest site.

// Draws the Fortuin-Kasteleyn bonds.
const DRAW = 0u;
// Joins the clusters within each patch of the lattice, in workgroup memory.
const MERGE = 1u;
// Joins them across the edges of the patches, and to the ghost spin.
const LINK = 2u;
const FLIP = 3u;
// Finishes the measurement.
const COUNT = 4u;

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
    // A stage of a large lattice takes several dispatches, so that no watchdog fires.
    first_group: u32,
}

// For the sites of one word: which have an active bond to their next neighbour along x, y and z and
// to the ghost spin. Bit k of `coins` flips the cluster of run k, if that run is its root.
struct Bonds {
    active_along: array<u32, 4>,
    coins: u32,
}

@group(0) @binding(0) var<uniform> step: Step;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> spins: array<u32>;
@group(0) @binding(3) var<storage, read_write> bonds: array<Bonds>;
// Binding 4 is in labels_atomic.wgsl or labels_plain.wgsl.

const HALVES = 2u * ROW_WORDS;
const WORDS = HALVES * HEIGHT * DEPTH;
const LAST = (WIDTH - 1u) / 32u;
const LAST_BIT = (WIDTH - 1u) % 32u;
const FIELD = 3u;

// The label of run 0 of word 0. The ghost spin has the labels below it to itself.
const FIRST_LABEL = 1024u;
const PATCH_WORDS = PATCH_COLUMNS * PATCH_ROWS;
const PATCHES_ACROSS = (HALVES + PATCH_COLUMNS - 1u) / PATCH_COLUMNS;

var<private> current: Entry;
// Where this thread's chain starts among the spins, the bonds and the labels.
var<private> origin: u32;
var<private> first_bonds: u32;
var<private> first_label: u32;
var<workgroup> sums: array<atomic<u32>, 3>;
// Only the stage that needs it gets this memory, since it limits the workgroups that run at once.
var<workgroup> patch_labels: array<atomic<u32>, select(1u, 32u * PATCH_WORDS, STAGE == MERGE)>;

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
    let stream = shifted(step.stream, chain + (axis << 28u));
    return decide_word(Classes(), satisfied, stream, word);
}

fn run_starts(word: u32) -> u32 {
    return ~(bonds[first_bonds + word].active_along[0] << 1u) & sites_of(word);
}

fn patch_of(word: u32) -> u32 {
    return word / HALVES / PATCH_ROWS * PATCHES_ACROSS + word % HALVES / PATCH_COLUMNS;
}

// The word at `place` in a patch, which is read row by row, or WORDS beyond the lattice's edge.
fn word_in(number: u32, place: u32) -> u32 {
    let row = number / PATCHES_ACROSS * PATCH_ROWS + place / PATCH_COLUMNS;
    let column = number % PATCHES_ACROSS * PATCH_COLUMNS + place % PATCH_COLUMNS;
    return select(WORDS, row * HALVES + column, column < HALVES && row < HEIGHT * DEPTH);
}

// While a patch merges, its labels count its own words alone.
fn label(word: u32, run: u32) -> u32 {
    if STAGE == MERGE {
        return 32u * (word / HALVES % PATCH_ROWS * PATCH_COLUMNS + word % HALVES % PATCH_COLUMNS) + run;
    }
    return FIRST_LABEL + 32u * word + run;
}

// Where a label is stored. Run k of 32 consecutive words lies in one cache line, so that threads
// that go through their runs together read and write whole lines.
fn stored_at(label: u32) -> u32 {
    return first_label + ((label & ~1023u) | ((label & 31u) << 5u) | ((label >> 5u) & 31u));
}

// The same in workgroup memory, where it keeps those threads on different banks.
fn patch_place(label: u32) -> u32 {
    return (label & 31u) * PATCH_WORDS + (label >> 5u);
}

fn parent_of(label: u32) -> u32 {
    if STAGE == MERGE {
        return atomicLoad(&patch_labels[patch_place(label)]);
    }
    return load_label(stored_at(label));
}

fn lower_parent(label: u32, parent: u32) -> u32 {
    if STAGE == MERGE {
        return atomicMin(&patch_labels[patch_place(label)], parent);
    }
    return lower_label(stored_at(label), parent);
}

fn set_parent(label: u32, parent: u32) {
    if STAGE == MERGE {
        atomicStore(&patch_labels[patch_place(label)], parent);
    } else {
        store_label(stored_at(label), parent);
    }
}

fn draw_bonds(word: u32, chain: u32) {
    for (var axis = 0u; axis < 4u; axis++) {
        if axis < DIMENSION || (axis == FIELD && HAS_FIELD) {
            bonds[first_bonds + word].active_along[axis] = activate(word, axis, chain);
        }
    }
    let signs = shifted(step.stream, chain + (4u << 28u));
    let of_sites = pick(digits(signs, word / 2u, 0u), word & 1u);
    var coins = 0u;
    var run = 0u;
    for (var starts = run_starts(word); starts != 0u; starts &= starts - 1u) {
        coins |= ((of_sites >> firstTrailingBit(starts)) & 1u) << run;
        run++;
    }
    bonds[first_bonds + word].coins = coins;
}

// Whether this stage joins the bonds between two words.
fn is_due(word: u32, next: u32) -> bool {
    return (patch_of(word) == patch_of(next)) == (STAGE == MERGE);
}

// Joins the runs of two words across the bonds at the sites in `bonded`. Each turn of the one loop is
// one step of a join, so that a thread with a short join does not wait for one with a long one.
fn join_runs(bonded: u32, starts: vec2<u32>, first_labels: vec2<u32>) {
    var left = bonded;
    var pair = vec2(0u);
    while left != 0u || pair.x != pair.y {
        if pair.x == pair.y {
            let so_far = left ^ (left - 1u);
            pair = first_labels + countOneBits(starts & vec2(so_far)) - 1u;
            left &= left - 1u;
        }
        pair = join_step(pair);
    }
    finished = finished && left == 0u && pair.x == pair.y;
}

fn link(word: u32) {
    let starts = run_starts(word);
    for (var axis = 0u; axis < 4u; axis++) {
        let next = select(ahead(word, min(axis, 2u)).x, word, axis == FIELD);
        if select(axis < DIMENSION && is_due(word, next), HAS_FIELD && STAGE == LINK, axis == FIELD) {
            var bonded = bonds[first_bonds + word].active_along[axis];
            // Along x, the last site meets the first run of the next word. The ghost spin is one run.
            var next_starts = 1u;
            if axis == 0u {
                bonded &= 1u << top_bit(word);
            } else if axis != FIELD {
                next_starts = run_starts(next);
            }
            // Skip a bond if the bond to its left is active and joins the same two runs.
            bonded &= ~(bonded << 1u) | starts | next_starts;
            join_runs(bonded, vec2(starts, next_starts), vec2(label(word, 0u), select(label(next, 0u), 0u, axis == FIELD)));
        }
    }
}

// Gives each run of a patch the root of its cluster within that patch.
fn merge(number: u32, thread: u32) {
    let word = word_in(number, thread);
    var runs = 0u;
    if word < WORDS {
        runs = countOneBits(run_starts(word));
    }
    for (var run = 0u; run < runs; run++) {
        set_parent(32u * thread + run, 32u * thread + run);
    }
    workgroupBarrier();
    if word < WORDS {
        link(word);
    }
    workgroupBarrier();
    var run = 0u;
    for (; run < runs; run++) {
        let root = find(parent_of(32u * thread + run));
        set_parent(32u * thread + run, root);
        let parent = FIRST_LABEL + 32u * word_in(number, root >> 5u) + (root & 31u);
        store_label(stored_at(FIRST_LABEL + 32u * word + run), parent);
    }
    finished = finished && run == runs;
}

fn flip(word: u32) -> u32 {
    var mask = 0u;
    var starts = run_starts(word);
    for (var run = 0u; starts != 0u; run++) {
        let bit = firstTrailingBit(starts);
        let root = find(parent_of(label(word, run)));
        let root_word = (max(root, FIRST_LABEL) - FIRST_LABEL) >> 5u;
        let flips = root != 0u && ((bonds[first_bonds + root_word].coins >> (root & 31u)) & 1u) == 1u;
        mask = (mask & low_bits(bit)) | select(0u, ~0u << bit, flips);
        starts &= starts - 1u;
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

// The stages that measure: each adds one half of the record.
fn count(word: u32, chain: u32, number: u32, thread: u32) {
    if thread < 3u {
        atomicStore(&sums[thread], 0u);
    }
    workgroupBarrier();
    if word < WORDS {
        if STAGE == FLIP {
            atomicAdd(&sums[1], countOneBits(flip(word)));
            atomicAdd(&sums[0], ups(word, 0u));
        } else {
            atomicAdd(&sums[0], ups(word, 1u));
            for (var axis = 0u; axis < DIMENSION; axis++) {
                atomicAdd(&sums[2], countOneBits(unlike(word, axis) & ahead(word, axis).y));
            }
        }
    }
    workgroupBarrier();
    if thread == 0u && step.record != NO_RECORD {
        let sums = vec3(atomicLoad(&sums[0]), atomicLoad(&sums[1]), atomicLoad(&sums[2]));
        add_record(step.record + chain, u32(STAGE == COUNT), number, sums);
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let number = step.first_group + group.x;
    let word = number * WORKGROUP + thread;
    let chain = step.first_chain + group.z;
    origin = (step.skipped + group.z) * WORDS;
    first_bonds = group.z * WORDS;
    first_label = group.z * (FIRST_LABEL + (WORDS + 31u) / 32u * 1024u);
    if STAGE == DRAW && word < WORDS {
        draw_bonds(word, chain);
    }
    if STAGE == LINK && word < WORDS {
        link(word);
    }
    if STAGE == MERGE {
        merge(number, thread);
    }
    if STAGE >= FLIP {
        count(word, chain, number, thread);
    }
    if !finished {
        atomicStore(&counts[1], 1u);
    }
    sign_dispatch(thread, group, groups);
}
