//! Union-find in which the root of a cluster is its lowest member.

/// Member 0 is the ghost spin, so a cluster that is tied to the field has root 0.
#[derive(Default)]
pub(crate) struct Forest {
    pub parents: Vec<u32>,
}

pub(crate) const GHOST: u32 = 0;

impl Forest {
    /// Starts again with the ghost spin and `members` further members, each a cluster of its own.
    pub(crate) fn reset(&mut self, members: usize) {
        self.parents.clear();
        // Reserve exactly, since a `Vec` that grows by doubling could take twice the forecast
        // memory.
        self.parents.reserve_exact(members + 1);
        self.parents.extend(0..=members as u32);
    }

    /// Merges the clusters of `a` and `b` by Rem's algorithm with splicing, which climbs both paths
    /// at once and stops where they meet.
    #[inline(always)]
    pub(crate) fn join(&mut self, mut a: u32, mut b: u32) {
        let parents = &mut self.parents[..];
        loop {
            let (above_a, above_b) = (parents[a as usize], parents[b as usize]);
            let (higher, above_higher) =
                if above_a > above_b { (a, above_a) } else { (b, above_b) };
            let lower = above_a.min(above_b);
            parents[higher as usize] = lower;
            if above_a == above_b || higher == above_higher {
                return;
            }
            (a, b) = (above_higher, lower);
        }
    }

    /// Returns 1 if `member` flips and 0 if not. A root follows its `coin`, and any other member
    /// follows its root. The answer overwrites the member's entry in `parents`, where its children
    /// look it up, so members must be asked in increasing order.
    #[inline(always)]
    pub(crate) fn settle(&mut self, member: u32, coin: u32) -> u32 {
        let parent = std::mem::replace(&mut self.parents[member as usize], coin);
        let flips = self.parents[parent as usize];
        self.parents[member as usize] = flips;
        flips
    }
}
