//! Turns counts of spins into shares of those that are there, for each chain or for distant tiles.

use serde::{Deserialize, Serialize};

use crate::engine::Simulation;
use crate::model::Layers;
use crate::stats::Measured;

/// More chains than this are pooled into this many tiles, and fewer are each cut into up to as many bands.
/// With 8, the errors of θ on a chain were a third too small.
const GROUPS: usize = 16;

/// Counts of spins for each tile at one time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TileCounts(Vec<u64>);

/// A tile is a band of a chain, or a group of chains.
pub(super) struct Census {
    pub layers: Layers,
    /// The spins of each chain, and of each tile.
    spins: Vec<u64>,
    tiles: TileCounts,
}

impl Census {
    pub(super) fn new(simulation: &Simulation) -> Self {
        let setup = simulation.setup();
        let layers = Layers::new(&setup.model, if setup.chains < GROUPS { GROUPS } else { 1 });
        let sites = (0..setup.chains).flat_map(|chain| layers.sites(simulation.vacancies(chain)));
        let sites = Vec::from_iter(sites);
        let mut census = Self { layers, spins: Vec::new(), tiles: TileCounts(Vec::new()) };
        (census.spins, census.tiles) =
            (census.of_chains(&sites).collect(), census.of_tiles(&sites));
        census
    }

    /// From the `counts` of all layers of all chains.
    pub(super) fn of_chains(&self, counts: &[u64]) -> impl Iterator<Item = u64> {
        counts.chunks(self.layers.counts()).map(|own| own.iter().sum())
    }

    pub(super) fn of_tiles(&self, counts: &[u64]) -> TileCounts {
        let layers = counts.chunks(self.layers.parts());
        let mut tiles = vec![0; layers.len().min(GROUPS * self.layers.count())];
        for (index, layer) in layers.enumerate() {
            tiles[index % (GROUPS * self.layers.count())] += layer.iter().sum::<u64>();
        }
        TileCounts(tiles)
    }

    /// The mean over the chains of `value(count, spins)`.
    pub(super) fn average(&self, counts: &[u64], value: impl Fn(f64, f64) -> f64) -> Measured {
        let chains = self.of_chains(counts).zip(&self.spins);
        Measured::average(chains.map(|(count, &spins)| value(count as f64, spins as f64)))
    }

    pub(super) fn tiles(&self) -> usize {
        self.tiles.0.len()
    }

    /// The share of the spins that `counts` has, over all tiles but `skipped`.
    pub(super) fn share(&self, counts: &TileCounts, skipped: Option<usize>) -> f64 {
        let total = |TileCounts(own): &TileCounts| {
            (own.iter().sum::<u64>() - skipped.map_or(0, |tile| own[tile])) as f64
        };
        total(counts) / total(&self.tiles)
    }
}
