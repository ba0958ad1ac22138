// Counts the up spins in the blocks of a picture: a thread takes one row of one block.

struct Window {
    // The first row to visit: the index of its first word, the parity of its y + z, and its row
    // number within the window.
    first_word: u32,
    parity: u32,
    first_row: u32,
    rows: u32,
    x: u32,
    width: u32,
    block: u32,
    columns: u32,
    staggered: u32,
}

@group(0) @binding(0) var<uniform> window: Window;
// One 32-bit sum a pixel.
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> even: array<u32>;
@group(0) @binding(3) var<storage, read> odd: array<u32>;

fn ups(row: u32, start: u32, end: u32) -> u32 {
    var ups = 0u;
    for (var colour = 0u; colour < 2u; colour++) {
        let offset = (window.parity + row + colour) & 1u;
        let first = (start + 1u - offset) / 2u;
        let last = (end + 1u - offset) / 2u;
        let reversed = select(0u, ~0u, (colour & window.staggered) == 1u);
        for (var column = first / 32u; 32u * column < last; column++) {
            let index = window.first_word + row * 4u * ROW_QUADS + column;
            let mask = low_bits(last - 32u * column) & ~low_bits(first - min(first, 32u * column));
            ups += countOneBits((select(even[index], odd[index], colour == 1u) ^ reversed) & mask);
        }
    }
    return ups;
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let index = (group.y * groups.x + group.x) * WORKGROUP + thread;
    let row = index / window.columns;
    let column = index - row * window.columns;
    if row < window.rows {
        let start = column * window.block;
        let end = min(start + window.block, window.width);
        let pixel = (window.first_row + row) / window.block * window.columns + column;
        atomicAdd(&counts[2u + pixel], ups(row, window.x + start, window.x + end));
    }
    sign_dispatch(thread, group, groups);
}
