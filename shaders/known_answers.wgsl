// The known-answer test of Philox. `call[0]` holds a counter and `call[1]` a key, and the output
// overwrites the counter.

@group(0) @binding(0) var<storage, read_write> call: array<vec4<u32>, 2>;

@compute @workgroup_size(1)
fn main() {
    call[0] = philox(call[1].xy, call[0]);
}
