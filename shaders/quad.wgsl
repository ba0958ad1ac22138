// Takes the words of a thread's quads through the eager digits of the seam. `decide`, which also
// settles the lanes that those leave open, is in open_alone.wgsl or open_shared.wgsl.
//
// The host repeats each line that holds a dollar sign and a q, w or p: once for each of the thread's
// quads, for each of their words, or for each plane that the threshold of an open lane depends on.

// What the classes of a site are made of. Plane n marks the sites with at least n unlike neighbours,
// for n from 1 to 6.
const UP = 0u;
const EDGE = 7u;
alias Planes = array<u32, 8>;

struct Quad {
    planes: array<vec4<u32>, 8>,
    sites: vec4<u32>,
    // The number of its first word, for Philox.
    word: u32,
}

alias Quads = array<Quad, THREAD_QUADS>;
alias Masks = array<vec4<u32>, THREAD_QUADS>;

fn classes_of(planes: Planes) -> Classes {
    let up = planes[UP];
    var classes: Classes;
    classes[$c] = $conditions;
    return classes;
}

fn planes_of(quad: Quad, index: u32) -> Planes {
    let all = quad.planes;
    return Planes(
        pick(all[0], index), pick(all[1], index), pick(all[2], index), pick(all[3], index),
        pick(all[4], index), pick(all[5], index), pick(all[6], index), pick(all[7], index),
    );
}

fn eager_word(quad: Quad, index: u32, stream: Stream) -> Lanes {
    // In a narrow lattice the other words of a quad are only padding.
    if index >= ROW_WORDS {
        return Lanes();
    }
    return eager(classes_of(planes_of(quad, index)), pick(quad.sites, index), stream, quad.word + index);
}
