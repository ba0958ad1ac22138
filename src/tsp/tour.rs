//! A tour as an array that changes by reversals, which can be undone.

#[derive(Clone)]
pub(super) struct Tour {
    order: Vec<u32>,
    positions: Vec<u32>,
    /// The first position and the length of each reversal since the last [`Self::keep`].
    log: Vec<(usize, usize)>,
}

impl Tour {
    pub(super) fn new(order: &[usize]) -> Self {
        let mut positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &city)| positions[city] = position as u32);
        Self { order: order.iter().map(|&city| city as u32).collect(), positions, log: Vec::new() }
    }

    #[inline(always)]
    fn wrap(&self, position: usize) -> usize {
        position.min(position.wrapping_sub(self.order.len()))
    }

    #[inline(always)]
    pub(super) fn position(&self, city: usize) -> usize {
        self.positions[city] as usize
    }

    /// The city at `position`, which wraps around and must be below twice the number of cities.
    #[inline(always)]
    pub(super) fn at(&self, position: usize) -> usize {
        self.order[self.wrap(position)] as usize
    }

    #[inline(always)]
    pub(super) fn step(&self, city: usize, forward: bool) -> usize {
        self.at(self.position(city) + if forward { 1 } else { self.order.len() - 1 })
    }

    /// The steps forward from one position to another.
    #[inline(always)]
    pub(super) fn gap(&self, from: usize, to: usize) -> usize {
        self.wrap(to + self.order.len() - from)
    }

    fn reverse_unlogged(&mut self, first: usize, length: usize) {
        let count = self.order.len();
        let (mut i, mut j, mut left) = (first, self.wrap(first + length.max(1) - 1), length / 2);
        while left > 0 {
            let run = left.min(count - i).min(j + 1);
            for (i, j) in (i..i + run).zip((0..=j).rev()) {
                let (a, b) = (self.order[i], self.order[j]);
                (self.order[i], self.order[j]) = (b, a);
                (self.positions[a as usize], self.positions[b as usize]) = (j as u32, i as u32);
            }
            (i, j, left) = (self.wrap(i + run), self.wrap(j + count - run), left - run);
        }
    }

    fn reverse(&mut self, first: usize, length: usize) {
        self.log.push((self.wrap(first), length));
        self.reverse_unlogged(self.wrap(first), length);
    }

    /// Replaces the edges a–b and c–d by a–c and b–d, where b follows a as d follows c.
    pub(super) fn two_opt(&mut self, [a, b, c, d]: [usize; 4]) {
        let (from, to) = if self.step(a, true) == b { (b, c) } else { (a, d) };
        let (first, count) = (self.position(from), self.order.len());
        let length = self.gap(first, self.position(to)) + 1;
        if 2 * length <= count {
            self.reverse(first, length)
        } else {
            self.reverse(first + length, count - length)
        }
    }

    /// Cuts after each of these positions, and puts the pieces in the opposite order, each in its
    /// own direction. Three cuts move a stretch, and four make a double bridge.
    pub(super) fn rearrange<const N: usize>(&mut self, mut cuts: [usize; N]) {
        cuts.sort_unstable();
        let length = |piece: usize| self.gap(cuts[piece % N], cuts[(piece + 1) % N]);
        let lengths: [usize; N] = std::array::from_fn(length);
        // The longest piece stays where it is.
        let longest = (0..N).max_by_key(|&piece| lengths[piece]).unwrap_or(0);
        (1..N)
            .map(|piece| (longest + piece) % N)
            .for_each(|piece| self.reverse(cuts[piece] + 1, lengths[piece]));
        self.reverse(cuts[(longest + 1) % N] + 1, self.order.len() - lengths[longest]);
    }

    pub(super) fn keep(&mut self) {
        self.log.clear();
    }

    pub(super) fn undo(&mut self) {
        while let Some((first, length)) = self.log.pop() {
            self.reverse_unlogged(first, length);
        }
    }

    /// The order at the last [`Self::keep`].
    pub(super) fn kept(&self) -> Vec<usize> {
        let mut kept = self.clone();
        kept.undo();
        kept.order.into_iter().map(|city| city as usize).collect()
    }
}
