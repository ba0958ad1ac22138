// The layout of one colour: layers of rows of quads, a quad being four words.
// A layer is a row of a square lattice, a plane of a cubic one, and the whole of a chain.

const ROW_WORDS = (WIDTH + 63u) / 64u;
const LAST_PLACES = WIDTH - 64u * (ROW_WORDS - 1u);
const ROW_QUADS = (ROW_WORDS + 3u) / 4u;
const LAYER_QUADS = ROW_QUADS * LAYER_ROWS;
// Whether a row has no padding.
const WHOLE_QUADS = WIDTH % 256u == 0u;
// The lane that holds the last site of a row, in the row's last word.
const TOP = (LAST_PLACES - 1u) / 2u;

// The mask of the real sites, as opposed to padding, in quad `column` of a row. The row's sites of
// this colour are at x = 2i + offset.
fn sites_in(column: u32, offset: u32) -> vec4<u32> {
    if WHOLE_QUADS {
        return vec4(~0u);
    }
    let words = vec4(4u * column) + vec4(0u, 1u, 2u, 3u);
    let last = low_bits((LAST_PLACES + 1u - offset) / 2u);
    let inner = select(vec4(0u), vec4(~0u), words < vec4(ROW_WORDS));
    return select(inner, vec4(last), words == vec4(ROW_WORDS - 1u));
}
