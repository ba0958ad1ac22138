// Each thread settles its own open lanes. That needs no workgroup memory, but the threads of a warp
// wait for the one that has most.

fn decide_quad(quad: Quad, stream: Stream) -> vec4<u32> {
    let words = array(
        eager_word(quad, 0u, stream),
        eager_word(quad, 1u, stream),
        eager_word(quad, 2u, stream),
        eager_word(quad, 3u, stream),
    );
    var hits = vec4(words[0].hits, words[1].hits, words[2].hits, words[3].hits);
    var open = vec4(words[0].open, words[1].open, words[2].open, words[3].open);
    // One lane at a time: a thread seldom has two. One loop serves all four words, so that threads
    // do not diverge when different words of theirs are open. A lane has at most 14 more blocks.
    var block = EAGER_BLOCKS;
    while (open.x | open.y | open.z | open.w) != 0u {
        let index = select(select(select(3u, 2u, open.z != 0u), 1u, open.y != 0u), 0u, open.x != 0u);
        let chosen = vec4(index) == vec4(0u, 1u, 2u, 3u);
        let lane = pick(open, index) & (0u - pick(open, index));
        let numbers = lane_digits(classes_of(planes_of(quad, index)), lane, stream, quad.word + index, block);
        let decided = numbers.x != numbers.y || block == 15u;
        hits |= select(vec4(0u), vec4(select(0u, lane, numbers.x < numbers.y)), chosen);
        open ^= select(vec4(0u), vec4(select(0u, lane, decided)), chosen);
        block = select(block + 1u, EAGER_BLOCKS, decided);
    }
    return hits;
}

// Returns the hits of a thread's quads.
fn decide(quads: Quads, stream: Stream, thread: u32) -> Masks {
    var hits: Masks;
    hits[$q] = decide_quad(quads[$q], stream);
    return hits;
}

fn clear_requests() {}
