// Union-find without locks. Each label points to a lower one of its cluster, or to itself if it is
// the root. All joins come before all finds. The kernel supplies `parent_of(label)`,
// `set_parent(label, parent)`, and `lower_parent(label, parent)`, which is an `atomicMin`.

// Cleared if a driver ends a loop early, as llvmpipe does after 65535 iterations.
var<private> finished: bool = true;

// One step of joining the clusters of two labels, by Rem's algorithm: the label with the higher
// parent is hung below the lower parent. Returns the pair that still has to be joined, whose labels
// are equal at the end. No thread ever waits for another.
fn join_step(pair: vec2<u32>) -> vec2<u32> {
    let parents = vec2(parent_of(pair.x), parent_of(pair.y));
    // Most bonds lie within one cluster, and their threads would all queue at its root.
    if parents.x == parents.y {
        return parents;
    }
    let moved = select(pair.y, pair.x, parents.x > parents.y);
    let lower = min(parents.x, parents.y);
    let before = lower_parent(moved, lower);
    return vec2(select(before, lower, before == moved), lower);
}

// Finds the root of a label, with path splitting. That only replaces a parent by another label on
// the way to the root, so races between threads do no harm.
fn find(start: u32) -> u32 {
    var member = start;
    var parent = parent_of(member);
    while parent != member {
        let above = parent_of(parent);
        if above != parent {
            set_parent(member, above);
        }
        member = parent;
        parent = above;
    }
    finished = finished && parent == member;
    return member;
}
