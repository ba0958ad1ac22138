//! Joins a kernel to `quad.wgsl`, which takes the words of its threads through the seam.

use super::template::{constants, for_classes, repeated, wgsl};
use crate::engine::table::{Class, Table};

/// The words of a workgroup for which `open_shared.wgsl` has room.
const SHARED_WORDS: usize = 1024;
/// With more planes, its requests would not fit in the 16 KiB that every device has.
const MAX_SHARED_PLANES: usize = 11;

pub(super) struct Quads<'a> {
    /// The neighbours in each shell.
    pub shells: Vec<usize>,
    pub classes: &'a [Class],
    /// The table, if it is compiled in.
    pub fixed: Option<&'a Table>,
    /// The quads of a thread.
    pub count: usize,
    /// The words of a quad that can hold sites, and how far apart their numbers are.
    pub words: usize,
    pub stride: usize,
    /// The threads of a workgroup, if they can settle their open lanes together.
    pub team: Option<usize>,
}

impl Quads<'_> {
    /// The plane of the sites with at least `n` unlike neighbours in `shell`. Plane 0 has the up spins,
    /// and each shell ends with the plane of its edge.
    fn plane(&self, shell: usize, n: usize) -> usize {
        self.shells[..shell].iter().map(|neighbours| neighbours + 1).sum::<usize>() + n
    }

    fn edge(&self, shell: usize) -> usize {
        self.plane(shell + 1, 0)
    }

    /// The planes that the threshold of an open lane depends on.
    fn needed_planes(&self) -> Vec<usize> {
        let (certain, mut planes) = (self.fixed.and_then(Table::certain_class), Vec::new());
        for class in self.classes.iter().filter(|&&class| Some(class) != certain) {
            planes.extend(class.up.then_some(0));
            for shell in 0..self.shells.len() {
                let unlike = class.unlike[shell].into();
                planes.extend((unlike > 0).then(|| self.plane(shell, unlike)));
                planes.extend(class.edge[shell].then(|| self.edge(shell)));
            }
        }
        planes.sort_unstable();
        planes.dedup();
        planes
    }

    /// `body` with the seam. `$planes` in it becomes all planes of a word, from `up` and the counts
    /// of `shell.wgsl`.
    pub(super) fn around(&self, body: &str) -> String {
        let (needed, planes) = (self.needed_planes(), self.plane(self.shells.len(), 1));
        let is_shared = needed.len() <= MAX_SHARED_PLANES
            && self.team.is_some_and(|threads| threads * self.count * 4 == SHARED_WORDS);
        let open = if is_shared { wgsl!("open_shared") } else { wgsl!("open_alone") };
        let of_shell = |(shell, &neighbours): (usize, &usize)| {
            let counts = (1..=neighbours).map(move |n| format!(", shell_{shell}.count[{n}]"));
            counts.chain([format!(", shell_{shell}.edge")])
        };
        let listed = String::from_iter(self.shells.iter().enumerate().flat_map(of_shell));
        let source = [wgsl!("seam", "quad"), open, body].concat();
        let source = source.replace("$planes", &format!("up{listed}"));
        let source = repeated(&repeated(&source, "$p", needed.into_iter()), "$a", 0..planes);
        let source = repeated(&repeated(&source, "$w", 0..4 * self.count), "$q", 0..self.count);
        let sizes = constants([
            ("PLANES", planes),
            ("THREAD_QUADS", self.count),
            ("QUAD_WORDS", self.words),
            ("WORD_STRIDE", self.stride),
        ]);
        let count = |shell, n: u8| format!("planes[{}]", self.plane(shell, n.into()));
        let edge = |shell| format!("planes[{}]", self.edge(shell));
        sizes + &for_classes(&source, self.classes, count, edge)
    }
}
