// Each thread settles its own open lanes. That needs no workgroup memory, but the threads of a warp
// wait for the one that has most.

// For the one site in the mask `lane`: its uniform's and its threshold's digits in `block`, as two
// numbers below 16.
fn lane_digits(classes: Classes, lane: u32, stream: Stream, word: u32, block: u32) -> vec2<u32> {
    var threshold = entry(0u).threshold;
    threshold ^= select(vec2(0u), entry($c + 1u).threshold, (classes[$c] & lane) != 0u);
    let random = select(vec4(0u), vec4(8u, 4u, 2u, 1u), vec4(0u) < (digits(stream, word, block) & vec4(lane)));
    return vec2(random.x + random.y + random.z + random.w, from_block(threshold, block) >> 28u);
}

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
        let numbers = lane_digits(classes_of(planes_of(quad, index)), lane, stream, word_of(quad, index), block);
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
