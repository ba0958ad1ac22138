// One stage of a sweep of many stacks, as in `cpu/stack/`. A thread takes one word of a row, and
// the third dimension of a dispatch goes through the stacks.
//
// The host repeats each line that holds a dollar sign and an s, once for each shell.

const MOVES = 0u;
const COUNT = 1u;
const EXCHANGE = 2u;
const SWAP = 3u;

struct Step {
    // Counter words 0 and 2 of the sweep's random numbers, without the purpose.
    fixed: vec2<u32>,
    // The first move or piece of this dispatch, and the number of its threads.
    first: u32,
    threads: u32,
    // Where the counts of stack 0 go, and how many words lie between those of two stacks.
    record: u32,
    record_words: u32,
    width: u32,
    rungs: u32,
    copies: u32,
    pairs: u32,
    sites: u32,
    // The words of one stack in `samples`.
    sample_words: u32,
    // Where each kind starts in `tables`, which begins with the terms.
    moves: u32,
    pieces: u32,
    masks: u32,
    rests: u32,
    shells: u32,
    factors: u32,
    rung_factors: u32,
}

@group(0) @binding(0) var<uniform> step: Step;
// For each stack: its broken bonds, the lanes that exchange, its exchanges and its round trips. The
// records of measured sweeps follow those of all stacks.
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read_write> spins: array<u32>;
@group(0) @binding(3) var<storage, read> tables: array<u32>;
// For each stack: its 20 round keys, its lanes in use, and the signs and presence of each bond.
@group(0) @binding(4) var<storage, read> samples: array<u32>;

var<private> stack: u32;
var<private> column: u32;
var<private> first_term: u32;

fn sample_word(index: u32) -> u32 {
    return samples[stack * step.sample_words + index];
}

fn keys(first: u32) -> vec4<u32> {
    return vec4(sample_word(first), sample_word(first + 1u), sample_word(first + 2u), sample_word(first + 3u));
}

fn stream_of(purpose: u32) -> Stream {
    return Stream(array(keys(0u), keys(4u), keys(8u), keys(12u), keys(16u)), step.fixed | vec2(0u, purpose << 28u));
}

fn place(row: u32, copy: u32) -> u32 {
    return (stack * (step.sites + 3u) + row) * step.width + copy;
}

// The place in `counts` of a word of this stack's own part, which is made of rows.
fn own_count(row: u32, copy: u32) -> u32 {
    return 2u + (stack * (32u * SHELLS + 4u) + row) * step.width + copy;
}

fn differing(term: u32, copy: u32) -> u32 {
    return spins[place(tables[3u * term], copy)] ^ spins[place(tables[3u * term + 1u], copy)];
}

fn bond_bits(term: u32) -> vec2<u32> {
    let first = 21u + 2u * tables[3u * term + 2u];
    return vec2(sample_word(first), sample_word(first + 1u));
}

// The lanes in which a term of the move is broken, and those in which it is there.
fn gather(index: u32) -> vec2<u32> {
    let bits = bond_bits(first_term + index);
    return vec2(differing(first_term + index, column) ^ bits.x, bits.y);
}

fn entry(index: u32) -> Entry {
    let at = step.masks + 9u * 16u * (column / 16u * ENTRIES + index) + column % 16u;
    let first = vec4(tables[at], tables[at + 16u], tables[at + 32u], tables[at + 48u]);
    let second = vec4(tables[at + 64u], tables[at + 80u], tables[at + 96u], tables[at + 112u]);
    return Entry(first, second, vec2(0u), tables[at + 128u]);
}

// The later digits of an entry, as the low and the high half.
fn rest(index: u32) -> vec2<u32> {
    let at = step.rests + 2u * (column * ENTRIES + index);
    return vec2(tables[at], tables[at + 1u]);
}

fn attempt(number: u32) {
    let ends = vec2(tables[step.moves + 3u * number], tables[step.moves + 3u * number + 1u]);
    let places = vec2(place(ends.x, column), place(ends.y, column));
    first_term = tables[step.moves + 3u * number + 2u];
    let sites = sample_word(20u) & select(spins[places.x] ^ spins[places.y], ~0u, ends.x == ends.y);
    let shell_$s = count_shell_$s(vec2(0u));
    var classes: Classes;
    classes[$c] = $conditions;
    let word = number * step.width + column;
    var lanes = eager(classes, sites, stream_of(STACK), word);
    while lanes.open != 0u {
        let lane = lanes.open & (0u - lanes.open);
        var threshold = rest(0u);
        threshold ^= select(vec2(0u), rest($c + 1u), (classes[$c] & lane) != 0u);
        let random = digits(stream_of(STACK_DIGITS), 32u * word + firstTrailingBit(lane), 0u);
        let is_below = random.x < threshold.y || (random.x == threshold.y && random.y < threshold.x);
        lanes = Lanes(lanes.hits | select(0u, lane, is_below), lanes.open ^ lane);
    }
    spins[places.x] ^= lanes.hits;
    if ends.x != ends.y {
        spins[places.y] ^= lanes.hits;
    }
}

// Adds up a piece of a counter, of at most 63 terms, in six binary digits for each lane.
fn count(number: u32) {
    let piece = step.pieces + 4u * number;
    let is_paired = tables[piece + 3u] == 1u;
    var low = vec4(0u);
    var high = vec2(0u);
    for (var term = tables[piece]; term < tables[piece + 1u]; term++) {
        let bits = bond_bits(term);
        var other = bits.x;
        if is_paired {
            other = differing(term, column + step.pairs);
        }
        let unlike = (differing(term, column) ^ other) & bits.y;
        let into_high = unlike & low.x & low.y & low.z & low.w;
        low ^= vec4(unlike) & vec4(~0u, low.x, low.x & low.y, low.x & low.y & low.z);
        high ^= vec2(into_high, into_high & high.x);
    }
    let first = 2u + step.record + stack * step.record_words + 32u * tables[piece + 2u] * step.width + column;
    for (var lane = 0u; lane < countOneBits(sample_word(20u)); lane++) {
        let weighted = (((low >> vec4(lane)) & vec4(1u)) | (((vec4(high, 0u, 0u) >> vec4(lane)) & vec4(1u)) << vec4(4u))) << vec4(0u, 1u, 2u, 3u);
        atomicAdd(&counts[first + lane * step.width], weighted.x | weighted.y | weighted.z | weighted.w);
    }
}

// The product of two factors of `stack/exchange.rs`, each a mantissa and an exponent.
fn times(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let product = multiply(a.x, b.x);
    let is_normal = product.y >= 0x80000000u;
    return select(vec2((product.y << 1u) | (product.x >> 31u), a.y + b.y - 1u), vec2(product.y, a.y + b.y), is_normal);
}

fn factor(index: u32) -> vec2<u32> {
    let at = step.factors + 2u * (column % step.rungs * step.rung_factors + index);
    return vec2(tables[at], tables[at + 1u]);
}

// Marks one lane if this copy exchanges with the next in it.
fn decide_exchange(lane: u32) {
    let rung = column % step.rungs;
    let has_turn = column < step.copies && rung + 1u < step.rungs && rung % 2u == step.fixed.x % 2u;
    var exchanges = false;
    if has_turn && lane < countOneBits(sample_word(20u)) {
        var chance = vec2(0x80000000u, 1u);
        for (var shell = 0u; shell != SHELLS; shell++) {
            let at = own_count(32u * shell + lane, column);
            let first = tables[step.shells + 2u * shell];
            let d = tables[step.shells + 2u * shell + 1u] + atomicLoad(&counts[at]) - atomicLoad(&counts[at + 1u]);
            chance = times(chance, times(factor(first + d % DIGIT), factor(first + DIGIT + d / DIGIT)));
        }
        let random = pick(digits(stream_of(EXCHANGES), lane / 4u * step.width + column, 0u), lane % 4u);
        let shift = -bitcast<i32>(chance.y);
        exchanges = shift < 0 || (shift < 32 && random < (chance.x >> u32(shift & 31)));
    }
    if exchanges {
        atomicOr(&counts[own_count(32u * SHELLS, column)], 1u << lane);
        atomicAdd(&counts[own_count(32u * SHELLS + 1u, column)], 1u);
    } else {
        atomicAnd(&counts[own_count(32u * SHELLS, column)], ~(1u << lane));
    }
}

fn swap_with_next(row: u32, copy: u32) {
    let mask = atomicLoad(&counts[own_count(32u * SHELLS, copy)]);
    if mask != 0u {
        let changes = (spins[place(row, copy)] ^ spins[place(row, copy + 1u)]) & mask;
        spins[place(row, copy)] ^= changes;
        spins[place(row, copy + 1u)] ^= changes;
    }
}

// The threads after those of the last site clear the broken bonds, and one for each chain follows its
// replicas.
fn swap(site: u32) {
    if site < step.sites {
        swap_with_next(site + 1u, column);
        return;
    }
    for (var row = 0u; row != 32u * SHELLS; row++) {
        atomicStore(&counts[own_count(row, column)], 0u);
    }
    if column < step.copies && column % step.rungs == 0u {
        for (var rung = 0u; rung < step.rungs; rung++) {
            swap_with_next(site + 1u, column + rung);
        }
        for (var lane = 0u; lane < 32u; lane++) {
            atomicAdd(&counts[own_count(32u * SHELLS + 2u, lane)], (spins[place(site + 1u, column)] >> lane) & 1u);
        }
        spins[place(site + 1u, column)] = 0u;
        spins[place(site + 1u, column + step.rungs - 1u)] = sample_word(20u);
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let word = (group.y * groups.x + group.x) * WORKGROUP + thread;
    stack = group.z;
    column = word % step.width;
    if word < step.threads {
        let number = step.first + word / step.width;
        switch STAGE {
            case MOVES: { attempt(number); }
            case COUNT: { count(number); }
            case EXCHANGE: { decide_exchange(number); }
            default: { swap(number); }
        }
    }
    sign_dispatch(thread, group, groups);
}
