// A workgroup settles the open lanes of its 1,024 words together. About one word in nine has any,
// so the threads post those words as requests, and each takes one. A sixteenth of the requests is
// still open after one more block, and these are handed out again.

// A workgroup makes at most about 120 ± 10 requests. The chance of more than LAST_START is below
// 10^-25. Threads then write into the places after it, and the host is told that work was dropped.
const REQUESTS = 256u;
const LAST_START = REQUESTS - 4u * THREAD_QUADS;

// The number of requests, and of those that are handed out again. The kernel zeroes both.
var<workgroup> posted: array<atomic<u32>, 2>;
var<workgroup> request_words: array<u32, REQUESTS>;
var<workgroup> request_open: array<u32, REQUESTS>;
var<workgroup> request_hits: array<u32, REQUESTS>;
var<workgroup> request_plane_$p: array<u32, REQUESTS>;
var<workgroup> still_open: array<u32, REQUESTS>;

// Posts a word as `request` if it is open, and returns the number of the next request.
fn post(request: u32, quad: Quad, index: u32, open: u32) -> u32 {
    if open != 0u {
        request_words[request] = word_of(quad, index);
        request_open[request] = open;
        request_plane_$p[request] = pick(quad.planes[$p], index);
    }
    return request + min(open, 1u);
}

fn requested_classes(request: u32) -> Classes {
    var planes: Planes;
    planes[$p] = request_plane_$p[request];
    return classes_of(planes);
}

fn answer(stream: Stream, thread: u32) {
    let requests = min(atomicLoad(&posted[0]), LAST_START);
    for (var request = thread; request < requests; request += WORKGROUP) {
        let classes = requested_classes(request);
        let lanes = deepen(classes, request_open[request], stream, request_words[request], EAGER_BLOCKS);
        request_hits[request] = lanes.hits;
        if lanes.open != 0u {
            request_open[request] = lanes.open;
            still_open[atomicAdd(&posted[1], 1u)] = request;
        }
    }
    workgroupBarrier();
    for (var turn = thread; turn < atomicLoad(&posted[1]); turn += WORKGROUP) {
        let request = still_open[turn];
        let lanes = Lanes(request_hits[request], request_open[request]);
        let word = request_words[request];
        request_hits[request] = settle(requested_classes(request), lanes, stream, word, EAGER_BLOCKS + 1u);
    }
}

// Returns the hits of a thread's quads. All threads of the workgroup must call it.
fn decide(quads: Quads, stream: Stream, thread: u32) -> Masks {
    let lanes_$w = eager_word(quads[$w / 4], $w % 4u, stream);
    var own_requests = 0u;
    own_requests += min(lanes_$w.open, 1u);
    var next = 0u;
    if own_requests != 0u {
        next = atomicAdd(&posted[0], own_requests);
        if next + own_requests > LAST_START {
            atomicStore(&counts[1], 1u);
            next = LAST_START;
        }
    }
    let request_$w = next; next = post(next, quads[$w / 4], $w % 4u, lanes_$w.open);
    workgroupBarrier();
    answer(stream, thread);
    workgroupBarrier();
    var hits: Masks;
    hits[$w / 4][$w % 4] = lanes_$w.hits | (lanes_$w.open & request_hits[request_$w]);
    return hits;
}

fn clear_requests() {
    atomicStore(&posted[0], 0u);
    atomicStore(&posted[1], 0u);
}
