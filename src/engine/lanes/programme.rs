//! What the sweeps of one dynamics do on one model.

use rand::Rng;

use super::arrangement::{Arrangement, Part, Seats};
use super::graph::GraphMoves;
use super::moves::LatticeMoves;
use super::planes::Planes;
use super::runs::Run;
use crate::engine::cut::Sheets;
use crate::engine::slab::Slab;
use crate::engine::table::Table;
use crate::engine::{Setup, Sums};
use crate::model::{
    Chance, Conditions, Geometry, Lattice, Model, Shell, SpinRule, Sublattices, Ties,
};
use crate::rng::{MAX_SWEEPS, Purpose, Stream};

/// It depends on the geometry, the order parameter, the kind of move and any interleaving.
pub(crate) struct Programme {
    pub arrangement: Box<dyn Arrangement>,
    pub seats: Seats,
    pub parts: Vec<Part>,
    pub shells: Vec<Shell>,
    pub sublattices: Sublattices,
    pub planes: Planes,
    /// Whether the moves are Kawasaki's exchanges.
    pub exchanges: bool,
    /// Whether any neighbour is fixed, or counts with the opposite sign.
    pub is_signed: bool,
    pub is_graph: bool,
    pub sites: usize,
    /// The pairs of sites that can be exchanged.
    pairs: usize,
}

/// How the moves of one setup are decided.
#[derive(Clone, Copy)]
pub(crate) struct Law {
    pub rule: SpinRule,
    coupling: f64,
}

impl Law {
    /// An exchange is decided like a Metropolis flip of one spin that has the other neighbours of
    /// both ends. Its ties are halved, as for ordered flips.
    pub(crate) fn new(setup: &Setup) -> Self {
        let rule =
            setup.dynamics.single_spin().map_or(SpinRule::Metropolis(Ties::Half), |(rule, _)| rule);
        Self { rule, coupling: setup.model.coupling }
    }

    pub(crate) fn flips(self) -> bool {
        self.rule != SpinRule::HeatBath
    }
}

impl Programme {
    /// `setup` must have few shells.
    pub(crate) fn new(setup: &Setup) -> Self {
        Self::of_slab(setup, 0, &Slab::whole())
    }

    /// The same for the sheets of `slab` along `axis`.
    pub(crate) fn of_slab(
        setup @ Setup { model, dynamics, .. }: &Setup,
        axis: usize,
        slab: &Slab,
    ) -> Self {
        let (exchanges, sublattices) = (dynamics.is_conserving(), model.sublattices());
        let shells = model.shells(exchanges).expect("the lanes run only models with few shells");
        let arrangement: Box<dyn Arrangement> = match &model.geometry {
            Geometry::Lattice(lattice) => {
                Box::new(LatticeMoves::new(setup, lattice, &shells).sliced(axis, slab))
            }
            Geometry::Graph(graph) => Box::new(GraphMoves::new(model, graph, &shells)),
        };
        let (sites, pairs) = (model.sites(), model.lattice().map_or(0, Lattice::nearest_pairs));
        let (seats, parts) = (arrangement.seats(), arrangement.parts());
        // On a side of 2, an exchange makes up for its doubled bond with negated spins.
        let is_plain = |lattice: &Lattice| {
            lattice.is_uniform() && !(exchanges && lattice.sides().contains(&2))
        };
        let (is_signed, is_graph) = (
            !model.lattice().is_some_and(is_plain) || model.has_random_fields(),
            model.graph().is_some(),
        );
        Self {
            arrangement,
            seats,
            parts,
            shells,
            sublattices,
            planes: Planes::new(model),
            exchanges,
            is_signed,
            is_graph,
            sites,
            pairs,
        }
    }

    /// How `lattice` is best sliced for so many `ranks`. A later axis leaves longer stretches of words, but the
    /// one with the strips has few sheets.
    pub(crate) fn sheets(setup: &Setup, lattice: &Lattice, ranks: usize) -> Sheets {
        const ENOUGH_DEPTHS: usize = 64;
        let shells = setup.model.shells(setup.dynamics.is_conserving()).unwrap_or_default();
        let moves = LatticeMoves::new(setup, lattice, &shells);
        let all = (0..lattice.dimension()).map(|axis| moves.sheets(axis));
        let best = all.max_by_key(|own| own.full().min(ENOUGH_DEPTHS * ranks * own.depth(1)));
        best.expect("a lattice has an axis")
    }

    /// About the memory of the spins of `setup`, and that of its tiles of `size` words.
    pub(crate) fn bytes(
        setup @ Setup { model, dynamics, chains, .. }: &Setup,
        size: usize,
    ) -> [u64; 2] {
        let exchanges = dynamics.is_conserving();
        let shells = model.shells(exchanges).unwrap_or_default();
        let neighbours: usize = shells.iter().map(|shell| shell.neighbours).sum();
        let (seats, runs) = match &model.geometry {
            Geometry::Lattice(lattice) => {
                let layout = LatticeMoves::layout(setup, lattice);
                let moves = if exchanges { lattice.coordination() / 2 } else { 1 };
                let stretches = 2 * layout.rows() + 4 * layout.seats().words.div_ceil(size);
                (layout.seats(), (moves + 1) * (neighbours + 2) * stretches)
            }
            Geometry::Graph(graph) => (
                Seats { words: graph.vertices(), strips: 1 },
                (neighbours + 6) * graph.vertices() + 2 * graph.edges().len(),
            ),
        };
        let (words, layers) =
            (Planes::new(model).count * seats.words, 1 + 2 * usize::from(model.disorder.is_some()));
        [4 * words * chains.div_ceil(seats.group_chains()), size_of::<Run>() * runs * layers]
            .map(|bytes| bytes as u64)
    }

    /// The memory in which a sample is drawn, whole, even for a slab of it.
    pub(crate) fn drawing_bytes(model: &Model) -> u64 {
        let planes = (Planes::new(model).count - 1) * 8 * model.shape().words();
        (planes + if model.has_vacancies() { 2 * model.sites() } else { 0 }) as u64
    }

    /// The words of a group: its spins, and the planes of its disorder.
    pub(crate) fn group_words(&self) -> usize {
        self.planes.count * self.seats.words
    }

    /// The spins that a move changes.
    pub(crate) fn ends(&self) -> usize {
        1 + usize::from(self.exchanges)
    }

    /// The most slots of any tile: those of a move, or the two ends of a bond.
    pub(crate) fn slots(&self) -> usize {
        (self.ends() + self.shells.iter().map(|shell| shell.neighbours).sum::<usize>()).max(2)
    }

    /// What a measured sweep counts: its moves, the up spins of each sublattice, and the broken bonds
    /// of each shell.
    pub(crate) fn counters(&self) -> usize {
        1 + self.sublattices.count() + self.shells.len()
    }

    /// The chance of the move of a `spin` whose neighbours have these `sums` in the shells. The
    /// neighbours of the other end of an exchange count with the opposite sign, and no uniform field
    /// acts on it.
    pub(crate) fn chance(&self, law: Law, conditions: Conditions, spin: i8, sums: &[i8]) -> Chance {
        let uniform = if self.exchanges { 0.0 } else { conditions.field };
        let field = Shell::local_field(&self.shells, sums, law.coupling, uniform);
        law.rule.chance(conditions.beta, spin.into(), field)
    }

    /// All those chances.
    pub(crate) fn table(&self, law: Law, conditions: Conditions) -> Table {
        Table::from_fn(law.flips(), &self.shells, |spin, sums| {
            self.chance(law, conditions, spin, sums)
        })
    }

    /// The sums of a sweep, from its *tally*: the moves made, Σ s over each sublattice, and Σ ± s s′ over each shell.
    pub(crate) fn sums(&self, tally: &[i64]) -> Sums {
        let (changed, (spins, bonds)) =
            (tally[0] as u64, tally[1..].split_at(self.sublattices.count()));
        let mut weighted = [0.0; 2];
        for (shell, &sum) in self.shells.iter().zip(bonds) {
            weighted[usize::from(shell.is_field)] += shell.strength * sum as f64;
        }
        let (total, order) = (spins.iter().sum(), self.sublattices.order(spins));
        Sums { bonds: 0, weighted, total, order, changed, tried: self.sites as u64 }
    }

    /// Puts into `order` the classes that a sweep goes through. Flips take each once, in order.
    ///
    /// Exchanges go through all classes in rounds, and a sweep is as much of a round as makes N
    /// attempts. Each round is shuffled, so that no direction is preferred. The shuffles are the
    /// same for every seed: they act on the whole lattice at once, and so would add a noise that no
    /// comparison of its parts could show.
    pub(crate) fn sweep(&self, sweep: u64, order: &mut Vec<usize>) {
        order.clear();
        let classes = self.arrangement.classes();
        if !self.exchanges || classes == 0 {
            return order.extend(0..classes);
        }
        let step = |sweep: u64| {
            (u128::from(sweep) * classes as u128 * self.sites as u128 / self.pairs as u128) as u64
        };
        let (steps, length) = (step(sweep)..step(sweep + 1), classes as u64);
        for round in steps.start / length..steps.end.div_ceil(length) {
            let (first, mut random) =
                (order.len(), Stream::new(0, 0, round % MAX_SWEEPS, Purpose::Serial).generator());
            for class in 0..classes {
                order.push(class);
                order.swap(
                    first + class,
                    first + ((u64::from(random.next_u32()) * (class as u64 + 1)) >> 32) as usize,
                );
            }
        }
        order.drain(..(steps.start % length) as usize);
        order.truncate((steps.end - steps.start) as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Algorithm, Boundary, LatticeKind};

    fn programme(kind: LatticeKind, algorithm: Algorithm) -> Programme {
        let lattice = Lattice::new(kind, &[16], Boundary::Periodic).unwrap();
        Programme::new(&Setup::new(Model::new(lattice), algorithm, 0.0, 0))
    }

    #[test]
    fn two_sweeps_of_the_square_lattice_try_each_class_of_bonds_once() {
        let programme = programme(LatticeKind::Square, Algorithm::Kawasaki);
        let classes = |sweep| {
            let mut order = Vec::new();
            programme.sweep(sweep, &mut order);
            order
        };
        let round = |first| [first, first + 1].map(classes).concat();
        let (mut sorted, later) = (round(0), round(2));
        assert_ne!(sorted, later);
        sorted.sort();
        assert_eq!(sorted, Vec::from_iter(0..8));
    }

    #[test]
    fn the_classes_are_as_few_as_the_documentation_says() {
        use LatticeKind::*;
        for (kind, flips, exchanges) in
            [(Square, 2, 8), (Cubic, 2, 12), (Honeycomb, 2, 6), (Triangular, 4, 24)]
        {
            let found = [Algorithm::Glauber, Algorithm::Kawasaki]
                .map(|algorithm| programme(kind, algorithm).arrangement.classes());
            assert_eq!(found, [flips, exchanges], "{kind}");
        }
    }
}
