//! The oracle: one byte a spin, one site at a time, sharing no update code with the fast backends.

mod clusters;

use super::{Batch, Engine, Setup};
use crate::Result;
use crate::model::{Algorithm, Conditions, Lattice, Measurement, Model, Tally, Update};
use crate::rng::{Purpose, Stream};

pub(crate) struct Reference {
    model: Model,
    lattice: Lattice,
    algorithm: Algorithm,
    seed: u64,
    chains: Vec<Vec<i8>>,
}

impl Reference {
    pub(crate) fn new(setup: &Setup, lattice: &Lattice) -> Self {
        let Setup { ref model, seed, chains, .. } = *setup;
        let (lattice, algorithm) = (lattice.clone(), setup.dynamics.algorithm());
        Self {
            model: model.clone(),
            lattice,
            algorithm,
            seed,
            chains: vec![vec![-1; model.sites()]; chains],
        }
    }

    /// Updates the even sites, then the odd ones, and returns how many changed.
    fn sweep(&mut self, chain: usize, sweep: u64, update: &Update) -> u64 {
        let mut flips = 0;
        for colour in 0..2 {
            let stream = Stream::new(self.seed, chain, sweep, Purpose::colour(colour));
            // The sites of a word come one after another and share their Philox calls.
            let mut drawn = (usize::MAX, [0; 64]);
            for site in 0..self.model.sites() {
                if self.colour(site) != colour {
                    continue;
                }
                let (word, lane) = self.address(site);
                if drawn.0 != word {
                    drawn = (word, digit_planes(stream, word));
                }
                let spin = self.chains[chain][site];
                let chance = update.chance(spin, self.neighbour_sum(chain, site));
                let new = match (update.flips, chance.happens(uniform(&drawn.1, lane))) {
                    (true, true) => -spin,
                    (true, false) => spin,
                    (false, true) => 1,
                    (false, false) => -1,
                };
                flips += u64::from(new != spin);
                self.chains[chain][site] = new;
            }
        }
        flips
    }

    fn colour(&self, site: usize) -> usize {
        let [width, height, _] = self.model.shape().sides();
        (site % width + site / width % height + site / width / height) % 2
    }

    /// A word holds the 32 sites of one colour in 64 consecutive places of a row.
    fn address(&self, site: usize) -> (usize, usize) {
        let width = self.model.shape().width;
        let (row, x) = (site / width, site % width);
        (row * width.div_ceil(64) + x / 64, x % 64 / 2)
    }

    /// The site one `step` of ±1 along `axis`, if there is one.
    fn neighbour(&self, site: usize, axis: usize, step: isize) -> Option<usize> {
        let sides = self.lattice.sides();
        let (side, stride) = (*sides.get(axis)?, sides[..axis].iter().product::<usize>());
        let here = site / stride % side;
        let there = (here + side).wrapping_add_signed(step);
        (there / side == 1 || self.lattice.is_periodic())
            .then(|| site - here * stride + there % side * stride)
    }

    fn neighbour_sum(&self, chain: usize, site: usize) -> i8 {
        let neighbours =
            (0..3).flat_map(|axis| [-1, 1].map(|step| self.neighbour(site, axis, step)));
        neighbours.flatten().map(|other| self.chains[chain][other]).sum()
    }

    fn tally(&self, chain: usize, flips: u64) -> Tally {
        let mut tally = Tally { flips, ..Tally::default() };
        for (site, &spin) in self.chains[chain].iter().enumerate() {
            tally.spins[self.colour(site)] += i64::from(spin);
            tally.bonds += i64::from(spin * self.neighbour_sum(chain, site));
        }
        tally.bonds /= 2;
        tally
    }
}

/// All 64 binary digits of the uniforms of a word, the most significant first.
pub(crate) fn digit_planes(stream: Stream, word: usize) -> [u32; 64] {
    bytemuck::cast(std::array::from_fn::<_, 16, _>(|block| {
        stream.digits(word as u32, block as u32)
    }))
}

pub(crate) fn uniform(planes: &[u32; 64], lane: usize) -> u64 {
    planes.iter().fold(0, |uniform, plane| uniform << 1 | u64::from(plane >> lane & 1))
}

impl Engine for Reference {
    fn advance(&mut self, batch: &Batch) -> Result<Vec<Vec<Measurement>>> {
        let mut series = vec![Vec::new(); self.chains.len()];
        for (chain, series) in series.iter_mut().enumerate() {
            for sweep in batch.sweeps.clone() {
                let stage = batch.stage(sweep);
                let flips = match self.algorithm {
                    Algorithm::SwendsenWang => self.swendsen_wang(chain, sweep, stage.conditions),
                    _ => self.sweep(chain, sweep, &stage.update),
                };
                if batch.measures(sweep) {
                    let tally = self.tally(chain, flips);
                    series.push(self.model.measurement(stage.conditions.field, tally));
                }
            }
        }
        Ok(series)
    }

    fn measure(&mut self, conditions: Conditions) -> Result<Vec<Measurement>> {
        let tallies = (0..self.chains.len()).map(|chain| self.tally(chain, 0));
        Ok(tallies.map(|tally| self.model.measurement(conditions.field, tally)).collect())
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.model.shape().pack(&self.chains[chain], first, words);
        Ok(())
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        self.model.shape().unpack(words, first, &mut self.chains[chain]);
        Ok(())
    }
}
