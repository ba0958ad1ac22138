//! The moves of a lattice, in classes whose members do not disturb each other.

use std::array::from_fn;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::arrangement::{Arrangement, Move, Part, Seats, Sites};
use super::layout::{Block, Layout};
use super::planes::Planes;
use super::rows::Reach;
use super::runs::{Tile, Tiler, recut};
use crate::engine::Setup;
use crate::engine::combs::Comb;
use crate::engine::cut::Sheets;
use crate::engine::slab::{Slab, Stretch};
use crate::model::{AXES, Bond, Cell, Lattice, Layers, Shell, Sublattices, box_of};

/// The same move at every site of a block: a flip of its spin, or an exchange along one of its bonds.
#[derive(Clone, Copy, Debug)]
struct BlockMove {
    block: usize,
    bond: Option<Bond>,
}

pub(super) struct LatticeMoves {
    lattice: Lattice,
    layout: Layout,
    shells: Vec<Shell>,
    sublattices: Sublattices,
    planes: Planes,
    classes: Vec<Vec<BlockMove>>,
}

impl LatticeMoves {
    /// The layout alone, which is cheap. Two moves of a block must lie further apart than a bond
    /// reaches, and exchanges one cell further still. A block must also lie on one sublattice, and in
    /// one of any [interleaved](Setup::interleaving) classes.
    pub(super) fn layout(setup: &Setup, lattice: &Lattice) -> Layout {
        let apart = lattice.reach() + 1 + usize::from(setup.dynamics.is_conserving());
        let periods = [setup.model.sublattices().period(), setup.interleaving().unwrap_or(1)];
        let period = (apart..).find(|period| periods.iter().all(|&own| period.is_multiple_of(own)));
        Layout::new(lattice, period.expect("their product has multiples"))
    }

    pub(super) fn new(setup: &Setup, lattice: &Lattice, shells: &[Shell]) -> Self {
        let mut moves = Self {
            lattice: lattice.clone(),
            layout: Self::layout(setup, lattice),
            shells: shells.to_vec(),
            sublattices: setup.model.sublattices(),
            planes: Planes::new(&setup.model),
            classes: Vec::new(),
        };
        moves.classes = match setup.dynamics.is_conserving() {
            true => lattice
                .bonds()
                .nearest()
                .iter()
                .flat_map(|&bond| moves.classes_of(Some(bond), None))
                .collect(),
            false => moves.classes_of(None, setup.interleaving()),
        };
        moves
    }

    /// The same with only the sheets of `slab` along `axis`.
    pub(super) fn sliced(self, axis: usize, slab: &Slab) -> Self {
        Self { layout: self.layout.sliced(axis, slab), ..self }
    }

    /// The sheets across `axis`.
    pub(super) fn sheets(&self, axis: usize) -> Sheets {
        let (lattice, along, reach) =
            (&self.lattice, &self.layout.axes[axis], self.lattice.reach());
        let [cells, closing] = along.strip_cells();
        let speed = match self.classes.first().and_then(|class| class[0].bond) {
            // A neighbour of one end acts on the other end, and a sweep is only part of a round.
            Some(_) => {
                (reach + 1)
                    * (self.classes.len() * lattice.sites()).div_ceil(lattice.nearest_pairs())
            }
            None => reach * self.classes.len(),
        };
        Sheets { axis, thickness: along.period(), cells, closing, speed: speed.max(1), reach }
    }

    /// The tiles of `tiler`, which holds these `blocks` in turn.
    fn finish<'a>(
        &self,
        tiler: Tiler,
        size: usize,
        blocks: impl IntoIterator<Item = &'a Block>,
    ) -> Vec<Tile> {
        if self.layout.slabs.iter().all(Slab::is_whole) {
            return tiler.finish();
        }
        let (mut stretches, mut stored, mut before) = (Vec::new(), 0, 0);
        for block in blocks {
            for Stretch { whole, first, is_own } in self.layout.stretches(block, 0..usize::MAX) {
                let whole = before + whole.start..before + whole.end;
                stretches.push(Stretch { whole, first: stored + first, is_own });
            }
            stored += block.words();
            before += self.layout.whole_lengths(block).iter().product::<usize>();
        }
        recut(&tiler.finish(), size, &stretches)
    }

    fn blocks_of(&self, class: usize) -> impl Iterator<Item = &Block> {
        self.classes[class].iter().map(|own| &self.layout.blocks[own.block])
    }

    /// Where the words of `block` are stored that lie in some `sheets`, and that `keeps` takes.
    fn stored(
        &self,
        block: &Block,
        sheets: Range<usize>,
        keeps: fn(&Stretch) -> bool,
    ) -> Vec<Range<usize>> {
        let stretches = self.layout.stretches(block, sheets).into_iter().filter(keeps);
        stretches
            .map(|own| Stretch { first: block.first_word + own.first, ..own }.stored())
            .collect()
    }

    /// The spins that a move changes.
    fn ends(&self, of: BlockMove) -> Vec<Reach> {
        let within = self.layout.blocks[of.block].within;
        let own = Reach { random: self.planes.site(), ..Reach::end(within, [0; AXES]) };
        [own].into_iter().chain(of.bond.map(|bond| Reach::end(bond.to, bond.offset))).collect()
    }

    /// What lies along `bond` from `end`.
    fn along(&self, bond: &Bond, end: Reach) -> Reach {
        let place = self.lattice.bonds().of(bond.from).iter().position(|own| own == bond);
        let random = self.planes.bond(place.expect("it starts at that site"));
        Reach { within: bond.to, offset: bond.offset, negated: bond.weight < 0.0, random, ..end }
    }

    /// The fixed spin that stands for the random field at `end`.
    fn field_at(&self, end: Reach) -> Reach {
        Reach { fixed: true, random: self.planes.field(), ..end }
    }

    /// Whether two reaches lead to the same site, perhaps around a short side.
    fn coincide(&self, a: &Reach, b: &Reach) -> bool {
        let meets = |axis: usize| match a.via[axis] + a.offset[axis] - b.via[axis] - b.offset[axis]
        {
            apart if self.lattice.boundary(axis).wraps() => {
                apart % self.lattice.extent()[axis] as isize == 0
            }
            apart => apart == 0,
        };
        a.within == b.within && (0..AXES).all(meets)
    }

    /// For each shell, and within that for each end, the neighbours whose bonds a move breaks or
    /// mends. That leaves out the other end. A move that has fewer than the shell's most gets its own
    /// spins for the rest, with alternating signs, so that they cancel in pairs.
    fn neighbours(&self, of: BlockMove) -> Vec<Reach> {
        let (ends, mut neighbours) = (self.ends(of), Vec::new());
        for shell in &self.shells {
            if shell.is_field {
                neighbours.push(self.field_at(ends[0]));
                continue;
            }
            let mut negated = false;
            for end in &ends {
                let full = neighbours.len() + shell.neighbours / ends.len();
                let bonds = self
                    .lattice
                    .bonds()
                    .of(end.within)
                    .iter()
                    .filter(|bond| bond.weight.abs() == shell.strength);
                let reaches = bonds.map(|bond| self.along(bond, *end));
                neighbours.extend(
                    reaches.filter(|reach| !ends.iter().any(|end| self.coincide(reach, end))),
                );
                neighbours.resize_with(full, || {
                    negated = !negated;
                    Reach { negated, ..*end }
                });
            }
            assert!(!negated, "the sites of a cell differ by even numbers of bonds");
        }
        neighbours
    }

    /// One class for each place within `period` cells along each axis. Places that are each other's
    /// mirror images follow each other, so that the sweep favours no axis.
    fn interleaved_class(&self, cell: Cell, within: usize, period: usize) -> usize {
        let key = |place: Cell| {
            let mut sorted = place;
            sorted.sort_unstable();
            (place.iter().sum::<usize>() % period, sorted, place)
        };
        let own = key(cell.map(|x| x % period));
        let places =
            box_of(from_fn(|axis| if axis < self.lattice.dimension() { period } else { 1 }));
        places.filter(|&place| key(place) < own).count() * self.lattice.cell().sites() + within
    }

    /// Takes the blocks in order, and puts the move of each into the first class that it does not
    /// disturb. On a bipartite lattice, that sorts flips by sublattice. With an `interleaving`, a
    /// block first tries the class of its coordinates modulo that period.
    fn classes_of(&self, bond: Option<Bond>, interleaving: Option<usize>) -> Vec<Vec<BlockMove>> {
        let small = self.layout.shortened();
        let site = |cell: &Cell, reach: &Reach| {
            let [x, y, z, w] = from_fn(|axis| {
                small.axes[axis].reach(cell[axis], reach.via[axis], reach.offset[axis])?.at
            });
            Some(([x?, y?, z?, w?], reach.within))
        };
        let (mut classes, mut changed_by) =
            (Vec::<Vec<BlockMove>>::new(), HashMap::<_, Vec<usize>>::new());
        let starts =
            |(_, block): &(usize, &Block)| bond.is_none_or(|bond| bond.from == block.within);
        let mut blocks = Vec::from_iter(small.blocks.iter().enumerate().filter(starts));
        // The coordinates that are left over must not push the others out of their classes.
        let is_left_over = |block: &Block| {
            (0..AXES).any(|axis| small.axes[axis].is_left_over(block.classes[axis]))
        };
        blocks.sort_by_key(|(_, block)| interleaving.is_some() && is_left_over(block));
        for (number, block) in blocks {
            let own = BlockMove { block: number, bond };
            let (ends, neighbours) = (self.ends(own), self.neighbours(own));
            let exists = |cell: &Cell| ends.iter().all(|end| site(cell, end).is_some());
            let cells = Vec::from_iter(small.cells(block).map(|(cell, ..)| cell).filter(exists));
            if cells.is_empty() {
                continue;
            }
            let sites = |reach| cells.iter().filter_map(move |cell| site(cell, reach));
            let read = ends.iter().chain(&neighbours).flat_map(sites);
            let taken = BTreeSet::from_iter(
                read.filter_map(|site| changed_by.get(&site)).flatten().copied(),
            );
            let wanted =
                interleaving.map(|period| self.interleaved_class(cells[0], block.within, period));
            let mut tried = wanted.into_iter().chain(0..classes.len());
            let class = tried.find(|class| !taken.contains(class)).unwrap_or(classes.len());
            classes.resize(classes.len().max(class + 1), Vec::new());
            classes[class].push(own);
            ends.iter()
                .flat_map(sites)
                .for_each(|site| changed_by.entry(site).or_default().push(class));
        }
        classes.retain(|class| !class.is_empty());
        classes
    }
}

impl Arrangement for LatticeMoves {
    fn seats(&self) -> Seats {
        self.layout.seats()
    }

    fn parts(&self) -> Vec<Part> {
        let part = |block: &Block| {
            let (cell, own) = (self.layout.first_cell(block), self.layout.own(block));
            let members =
                |axis: usize| self.layout.axes[axis].members(block.classes[axis], &own[axis].whole);
            Part {
                words: self.stored(block, 0..usize::MAX, |stretch| stretch.is_own),
                sublattice: self.sublattices.of(cell, block.within),
                sites: (0..AXES).map(members).product(),
            }
        };
        self.layout.blocks.iter().map(part).collect()
    }

    fn find_sites(&self, words: Range<usize>, with_halos: bool, visit: &mut dyn FnMut(Sites)) {
        self.layout.find_sites(words, with_halos, visit);
    }

    fn words_of(&self, sheets: &Range<usize>) -> Vec<Range<usize>> {
        self.layout
            .blocks
            .iter()
            .flat_map(|block| self.stored(block, sheets.clone(), |_| true))
            .collect()
    }

    fn combs(&self, layers: &Layers) -> Vec<Comb> {
        self.layout.blocks.iter().flat_map(|block| self.layout.combs(block, layers)).collect()
    }

    fn classes(&self) -> usize {
        self.classes.len()
    }

    fn class_words(&self, class: usize) -> usize {
        let words = |block| self.layout.whole_lengths(block).iter().product::<usize>();
        self.blocks_of(class).map(words).sum()
    }

    fn moves(&self, class: usize) -> Vec<Move> {
        let (lattice, mut words, mut moves) = (&self.lattice, 0, Vec::new());
        for &BlockMove { block, bond } in &self.classes[class] {
            let block = &self.layout.blocks[block];
            for (cell, word, strip) in self.layout.cells(block) {
                let partner = bond
                    .map(|bond| Some(lattice.site(lattice.step(cell, bond.offset)?.at?, bond.to)));
                if partner != Some(None) {
                    let site = lattice.site(cell, block.within);
                    moves.push(Move {
                        site,
                        partner: partner.flatten(),
                        word: words + word,
                        strip,
                    });
                }
            }
            words += block.words();
        }
        moves
    }

    fn class_tiles(&self, class: usize, size: usize) -> Vec<Tile> {
        let reaches = |own| [self.ends(own), self.neighbours(own)].concat();
        let mut tiler = Tiler::new(size, reaches(self.classes[class][0]).len());
        for &own in &self.classes[class] {
            let block = &self.layout.blocks[own.block];
            tiler.add_words(block.words());
            for (slot, reach) in reaches(own).into_iter().enumerate() {
                self.layout.add_slot((&mut tiler, slot), block, reach, |_| true);
            }
        }
        self.finish(tiler, size, self.blocks_of(class))
    }

    fn bond_tiles(&self, shell: usize, size: usize) -> Vec<Tile> {
        let (mut tiler, mut blocks) = (Tiler::new(size, 2), Vec::new());
        let mut add = |own: Reach, other: Reach, keeps| {
            for block in self.layout.blocks.iter().filter(|block| block.within == own.within) {
                blocks.push(block);
                tiler.add_words(block.words());
                self.layout.add_slot((&mut tiler, 0), block, own, |_| true);
                self.layout.add_slot((&mut tiler, 1), block, other, keeps);
            }
        };
        let end = |within| Reach::end(within, [0; AXES]);
        let Shell { is_field, strength, .. } = self.shells[shell];
        for own in (0..self.lattice.cell().sites()).map(end).filter(|_| is_field) {
            add(own, self.field_at(own), |_| true);
        }
        let mut add =
            |bond: Bond, keeps| add(end(bond.from), self.along(&bond, end(bond.from)), keeps);
        let bonds = self.lattice.bonds().all().iter();
        for &bond in bonds.filter(|bond| !is_field && bond.weight.abs() == strength) {
            add(bond, |_| true);
            // A bond that starts at a fixed spin can only be counted from its other end.
            if (0..AXES)
                .any(|axis| bond.offset[axis] != 0 && self.lattice.boundary(axis).is_fixed())
            {
                add(bond.reversed(), |source| source.fixed);
            }
        }
        let mut tiles = self.finish(tiler, size, blocks);
        tiles.retain(|tile| tile.is_own);
        tiles
    }
}
