//! What all simulations of one geometry with one kind of move have in common.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use super::wordwise::Wordwise;
use crate::engine::Setup;
use crate::engine::cpu::vector::TILE;
use crate::engine::lanes::{Programme, Tiles};
use crate::engine::lock::locked;
use crate::model::{Geometry, Shell, Sublattices};

pub(super) struct Plan {
    pub programme: Programme,
    pub tiles: Tiles,
    wordwise: OnceLock<Wordwise>,
    /// The tiles of all classes, their words and their runs.
    size: [usize; 3],
}

impl Plan {
    /// Those of a few small models are kept, since scouts and exact samples start thousands of short
    /// simulations.
    pub(super) fn of(setup: &Setup) -> Arc<Self> {
        type Key = (bool, bool, Option<usize>, Sublattices, Geometry);
        static KEPT: Mutex<VecDeque<(Key, Arc<Plan>)>> = Mutex::new(VecDeque::new());
        let Setup { model, dynamics, .. } = setup;
        if model.disorder.is_some() {
            return Arc::new(Self::new(Programme::new(setup)));
        }
        let key = (
            model.coupling < 0.0,
            dynamics.is_conserving(),
            setup.interleaving(),
            model.sublattices(),
            model.geometry.clone(),
        );
        if let Some((_, plan)) = locked(&KEPT).iter().find(|kept| kept.0 == key) {
            return Arc::clone(plan);
        }
        let plan = Arc::new(Self::new(Programme::new(setup)));
        if model.sites() <= 1 << 16 {
            let mut kept = locked(&KEPT);
            kept.truncate(7);
            kept.push_front((key, Arc::clone(&plan)));
        }
        plan
    }

    pub(super) fn new(programme: Programme) -> Self {
        let tiles = Tiles::new(&programme, TILE);
        let all = || tiles.classes.iter().flatten();
        let runs = all().flat_map(|tile| &tile.slots).map(|slot| slot.0.len()).sum();
        let size = [all().count(), all().map(|tile| tile.words).sum(), runs];
        Self { programme, tiles, wordwise: OnceLock::new(), size }
    }

    pub(super) fn wordwise(&self) -> &Wordwise {
        self.wordwise.get_or_init(|| Wordwise::new(&self.programme, &self.tiles))
    }

    /// Whether this many `chains` in a group are quicker word by word than in tiles. The costs are
    /// nanoseconds with AVX2. Both ways give the same result.
    pub(super) fn is_quicker_wordwise(&self, chains: usize) -> bool {
        let Programme { shells, exchanges, seats, is_graph, .. } = &self.programme;
        let ([tiles, words, runs], chains) =
            (self.size.map(|count| count as f64), chains.min(seats.group_chains()));
        let (slots, cases) =
            (self.programme.slots() as f64, Shell::cases(shells, *exchanges) as f64);
        let in_tiles = tiles * (150.0 + 15.0 * slots + 4.0 * cases)
            + words * (4.0 + 0.1 * cases)
            + if *is_graph { 6.0 } else { 2.0 } * runs;
        let (lanes, terms) = (chains * seats.strips, if *is_graph { runs / words } else { slots });
        let deciding = lanes.div_ceil(16) as f64 * (5.0 + 2.0 * terms) + 2.2 * lanes as f64;
        let wordwise = words * (15.0 + deciding + 0.25 * terms * (chains - 1) as f64);
        // Its tables take 100 bytes a word or more, and it has one thread a group.
        wordwise < in_tiles && words <= 65_536.0
    }
}
