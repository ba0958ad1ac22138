// The seam: the stage of a packed kernel that makes the random decisions. From class planes, a
// table of thresholds and Philox counters it finds the hits, the sites whose uniform random number
// is below their threshold. It knows nothing of the lattice. See docs/kernels.md for the terms.
//
// The host repeats each line that holds a dollar sign and a c, once for each class.
// The kernel supplies `entry(index)`: the base of the table at 0, and class c at c + 1.

struct Entry {
    // Digits 0 to 7 of the threshold. Each of them, and `certain` too, is a word of all ones or all
    // zeros, so that it can be ANDed with a class plane.
    first: vec4<u32>,
    second: vec4<u32>,
    threshold: vec2<u32>,
    certain: u32,
}

alias Classes = array<u32, CLASSES>;

struct Lanes {
    hits: u32,
    open: u32,
}

// Compares one more digit. The first one in which a uniform and its threshold differ decides, and
// makes a hit if the threshold has the 1 there. So `hits` holds that digit of the threshold for the
// lanes that are open, and those that stay open move on to the `next` one.
fn compare_digit(lanes: Lanes, random: u32, digit: u32, next: u32) -> Lanes {
    let open = lanes.open & ~(random ^ digit);
    return Lanes(lanes.hits ^ (open & (lanes.hits ^ next)), open);
}

fn compare(lanes: Lanes, random: vec4<u32>, threshold: vec4<u32>, next: u32) -> Lanes {
    let one = compare_digit(lanes, random.x, threshold.x, threshold.y);
    let two = compare_digit(one, random.y, threshold.y, threshold.z);
    let three = compare_digit(two, random.z, threshold.z, threshold.w);
    return compare_digit(three, random.w, threshold.w, next);
}

fn eager(classes: Classes, sites: u32, stream: Stream, word: u32) -> Lanes {
    var certain = entry(0u).certain;
    var first = entry(0u).first;
    var second = entry(0u).second;
    certain ^= classes[$c] & entry($c + 1u).certain;
    first ^= vec4(classes[$c]) & entry($c + 1u).first;
    second ^= vec4(classes[$c]) & entry($c + 1u).second;
    let lanes = Lanes(sites & (certain | first.x), sites & ~certain);
    let four = compare(lanes, digits(stream, word, 0u), first, second.x);
    let eight = compare(four, digits(stream, word, 1u), second, 0u);
    if EAGER_BLOCKS == 2u {
        return eight;
    }
    let twelve = deepen(classes, eight.open, stream, word, 2u);
    return Lanes(eight.hits | twelve.hits, twelve.open);
}

// A word whose highest four bits are the digits of a threshold in `block`.
fn from_block(threshold: vec2<u32>, block: u32) -> u32 {
    return select(threshold.x, threshold.y, block < 8u) << ((4u * block) & 31u);
}

// The four digits of a threshold in `block`, each as a word of all ones or all zeros.
fn spread(threshold: vec2<u32>, block: u32) -> vec4<u32> {
    let rest = from_block(threshold, block);
    return bitcast<vec4<u32>>(bitcast<vec4<i32>>(vec4(rest) << vec4(0u, 1u, 2u, 3u)) >> vec4(31u));
}

fn deepen(classes: Classes, open: u32, stream: Stream, word: u32, block: u32) -> Lanes {
    var threshold = spread(entry(0u).threshold, block);
    threshold ^= vec4(classes[$c]) & spread(entry($c + 1u).threshold, block);
    return compare(Lanes(open & threshold.x, open), digits(stream, word, block), threshold, 0u);
}

// Returns the hits of one word, after drawing digits from block `first` on until no lane is open.
fn settle(classes: Classes, so_far: Lanes, stream: Stream, word: u32, first: u32) -> u32 {
    var lanes = so_far;
    for (var block = first; block < 16u && lanes.open != 0u; block++) {
        let deeper = deepen(classes, lanes.open, stream, word, block);
        lanes = Lanes(lanes.hits | deeper.hits, deeper.open);
    }
    return lanes.hits;
}

// Returns the hits among the `sites` of one word.
fn decide_word(classes: Classes, sites: u32, stream: Stream, word: u32) -> u32 {
    return settle(classes, eager(classes, sites, stream, word), stream, word, EAGER_BLOCKS);
}

// Returns `quad[index]`. It uses selects, since a dynamic index would move the vector out of
// registers.
fn pick(quad: vec4<u32>, index: u32) -> u32 {
    let pair = select(quad.xy, quad.zw, index >= 2u);
    return select(pair.x, pair.y, (index & 1u) == 1u);
}
