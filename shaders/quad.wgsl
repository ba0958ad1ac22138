// Takes the words of a thread's quads through the eager digits of the seam. `decide`, which also
// settles the lanes that those leave open, is in open_alone.wgsl or open_shared.wgsl.
//
// The host repeats each line that holds a dollar sign and a q, w, a or p: once for each of the thread's
// quads, for each of their words, for each plane, or for each plane that the threshold of an open lane
// depends on.

// What the classes of a site are made of. After the up spins, each shell has a plane for the sites with
// at least 1, 2 and so on unlike neighbours, and then one for its edge.
alias Planes = array<u32, PLANES>;
const UP = 0u;

struct Quad {
    planes: array<vec4<u32>, PLANES>,
    sites: vec4<u32>,
    // The number of its first word, for Philox. The others follow WORD_STRIDE apart.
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
    var planes: Planes;
    planes[$a] = pick(quad.planes[$a], index);
    return planes;
}

fn word_of(quad: Quad, index: u32) -> u32 {
    return quad.word + index * WORD_STRIDE;
}

fn eager_word(quad: Quad, index: u32, stream: Stream) -> Lanes {
    if index >= QUAD_WORDS {
        return Lanes();
    }
    return eager(classes_of(planes_of(quad, index)), pick(quad.sites, index), stream, word_of(quad, index));
}
