// The update of one quad, before and after the seam. `look` turns the neighbours into planes, and
// `apply` takes the hits to the spins and the counts.
//
// The kernel supplies `other_quad(index)` and `other_word(index)`, which read the other colour.

const EDGE = PLANES - 1u;

// Where a quad is, and where the layers before and after it are stored.
struct Place {
    index: u32,
    column: u32,
    row: u32,
    layer: u32,
    before: u32,
    after: u32,
}

// The unlike neighbours of each site among three, as the two bits of their number.
struct Three {
    one: vec4<u32>,
    two: vec4<u32>,
}

struct Seen {
    quad: Quad,
    // What a neighbour is compared with: the old spins under Metropolis, and 0 under the heat bath.
    like: vec4<u32>,
    // All six neighbours of a cubic lattice. A square lattice has one in the second three, and a
    // chain has one in each.
    first: Three,
    second: Three,
}

struct Updated {
    spins: vec4<u32>,
    // The number of up spins in the low 16 bits, and the number of flips in the high 16 bits.
    up_and_flips: u32,
    // Twice the number of unlike neighbours, plus the number of neighbours missing at open edges.
    broken: u32,
}

// Neighbours that are missing at an open edge, in `lanes`, count alternately as like and unlike, so
// that two cancel. `edge` marks the sites that lack an odd number of neighbours so far.
fn fill(neighbour: vec4<u32>, like: vec4<u32>, edge: ptr<function, vec4<u32>>, lanes: vec4<u32>) -> vec4<u32> {
    if PERIODIC {
        return neighbour;
    }
    let filled = (neighbour & ~lanes) | ((like ^ *edge) & lanes);
    *edge ^= lanes;
    return filled;
}

fn all_if(condition: bool) -> vec4<u32> {
    return vec4(select(0u, ~0u, condition));
}

// The lane of a row's last site, if it is in this quad.
fn row_end(column: u32) -> vec4<u32> {
    let last_word = vec4(0u, 1u, 2u, 3u) == vec4((ROW_WORDS - 1u) & 3u);
    return select(vec4(0u), vec4(1u << TOP), last_word) & all_if(column == ROW_QUADS - 1u);
}

// A site has one neighbour along x in the same lane of the other colour, `level`. This is the other
// one, which is one lane further if `offset` is 1, and otherwise one lane back.
fn sideways(at: Place, offset: u32, level: vec4<u32>) -> vec4<u32> {
    let first = at.column == 0u;
    let last = at.column == ROW_QUADS - 1u;
    let behind = select(~0u, ROW_WORDS - 1u, first);
    let ahead = select(4u, 4u - 4u * ROW_QUADS, last);
    let carry = other_word(4u * at.index + select(behind, ahead, offset == 1u));
    if offset == 0u {
        return (level << vec4(1u)) | (vec4(select(carry, carry << (31u - TOP), first), level.xyz) >> vec4(31u));
    }
    let wraps_early = last && !WHOLE_QUADS;
    let right = (level >> vec4(1u)) | (vec4(level.yzw, select(carry, 0u, wraps_early)) << vec4(31u));
    return right | (row_end(at.column) & all_if(wraps_early && (carry & 1u) == 1u));
}

// A full adder. Reversing all three neighbours reverses both bits of their sum.
fn count_three(a: vec4<u32>, b: vec4<u32>, c: vec4<u32>, like: vec4<u32>) -> Three {
    return Three((a ^ b ^ c) ^ like, (a ^ ((a ^ b) & (a ^ c))) ^ like);
}

// `flips` is all ones if a hit flips the spin (Metropolis). It is 0 if a hit sets the spin up and a
// miss sets it down (heat bath).
fn look(at: Place, colour: u32, old: vec4<u32>, flips: u32) -> Seen {
    let offset = (at.layer + at.row + colour) & 1u;
    let like = old & vec4(flips);
    let odd_width = (LAST_PLACES & 1u) == 1u;
    let row_start = vec4(u32(at.column == 0u), 0u, 0u, 0u);
    let no_side = select(row_start, row_end(at.column) & all_if(!odd_width), offset == 1u);
    let stored = other_quad(at.index);

    var edge = vec4(0u);
    let level = fill(stored, like, &edge, row_end(at.column) & all_if(odd_width && offset == 0u));
    let side = fill(sideways(at, offset, stored), like, &edge, no_side);
    var first = Three(level ^ like, vec4(0u));
    var second = Three(side ^ like, vec4(0u));
    if DIMENSION >= 2u {
        let before = fill(other_quad(at.before), like, &edge, all_if(at.layer == 0u));
        let after = fill(other_quad(at.after), like, &edge, all_if(at.layer == LAYERS - 1u));
        first = count_three(level, before, after, like);
    }
    if DIMENSION == 3u {
        let top = at.row == 0u;
        let bottom = at.row == LAYER_ROWS - 1u;
        let above = fill(other_quad(at.index - ROW_QUADS + select(0u, LAYER_QUADS, top)), like, &edge, all_if(top));
        let below = fill(other_quad(at.index + ROW_QUADS - select(0u, LAYER_QUADS, bottom)), like, &edge, all_if(bottom));
        second = count_three(side, above, below, like);
    }

    let one = first.one | second.one;
    let two = first.one & second.one;
    let pair = first.two | second.two;
    let pairs = first.two & second.two;
    let planes = array(old, pair | one, pair | two, pairs | (pair & one), pairs | (pair & two), pairs & one, pairs & two, edge);
    let word = (at.layer * LAYER_ROWS + at.row) * ROW_WORDS + 4u * at.column;
    return Seen(Quad(planes, sites_in(at.column, offset), word), like, first, second);
}

fn apply(seen: Seen, hits: vec4<u32>) -> Updated {
    let spins = seen.like ^ hits;
    let sites = seen.quad.sites;
    // A hit turns every like neighbour into an unlike one and the reverse, so the broken bonds
    // after the update follow from the counts before it.
    var broken = 0u;
    if COUNT_BONDS {
        var unlike = ones((seen.first.one ^ hits) & sites) + ones((seen.second.one ^ hits) & sites);
        if DIMENSION >= 2u {
            unlike += 2u * ones((seen.first.two ^ hits) & sites);
        }
        if DIMENSION == 3u {
            unlike += 2u * ones((seen.second.two ^ hits) & sites);
        }
        let edge = seen.quad.planes[EDGE];
        broken = 2u * unlike + ones(edge & sites) - 2u * ones(edge & hits);
    }
    return Updated(spins, ones(spins) | (ones(spins ^ seen.quad.planes[UP]) << 16u), broken);
}
