// Replaces a counter, which is followed by its key, with the output of Philox.

@group(0) @binding(0) var<storage, read_write> call: array<vec4<u32>, 2>;

@compute @workgroup_size(1)
fn main() {
    call[0] = philox(call[1].xy, call[0]);
}
