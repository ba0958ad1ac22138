//! The oracle: one byte a spin, one site at a time, sharing no update code with the fast backends.

mod clusters;
mod lanes;
mod stack;

use std::ops::Range;

pub(crate) use self::lanes::LanesTwin;
pub(crate) use self::stack::StackTwin;
use super::copies::{Copies, Kept, OnHost};
use super::sums::Sums;
use super::{Batch, Course, Engine, Setup};
use crate::Result;
use crate::model::{Lattice, Model};
use crate::rng::{Purpose, Stream};

pub(crate) struct Reference {
    model: Model,
    twin: Twin,
    chains: Vec<Vec<i8>>,
    kept: Kept<i8>,
}

/// The fast engine whose trajectory the oracle is to give.
pub(crate) enum Twin {
    Checkerboard,
    Clusters,
    Lanes(Box<LanesTwin>),
}

impl Reference {
    pub(crate) fn new(setup: &Setup, twin: Twin) -> Self {
        let chains = vec![vec![-1; setup.model.sites()]; setup.chains];
        Self {
            model: setup.model.clone(),
            twin,
            chains,
            kept: Kept::new(setup.chains, setup.model.sites()),
        }
    }

    fn lattice(&self) -> &Lattice {
        self.model.lattice().expect("only the lanes run graphs")
    }

    /// Updates the even sites, then the odd ones, and returns how many changed.
    fn sweep(&mut self, chain: usize, course: &Course, sweep: u64) -> u64 {
        let (update, mut flips) = (&course.stage(sweep).update, 0);
        for colour in 0..2 {
            let stream = course.stream(chain, sweep, Purpose::colour(colour));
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

    /// The word and lane of a site. A word holds the 32 sites of one colour among 64 consecutive
    /// sites of a row.
    fn address(&self, site: usize) -> (usize, usize) {
        let width = self.model.shape().width;
        let (row, x) = (site / width, site % width);
        (row * width.div_ceil(64) + x / 64, x % 64 / 2)
    }

    /// The site one `step` of ±1 along `axis`, if there is one.
    fn neighbour(&self, site: usize, axis: usize, step: isize) -> Option<usize> {
        let sides = self.lattice().sides();
        let (side, stride) = (*sides.get(axis)?, sides[..axis].iter().product::<usize>());
        let here = site / stride % side;
        let there = (here + side).wrapping_add_signed(step);
        (there / side == 1 || self.lattice().is_periodic())
            .then(|| site - here * stride + there % side * stride)
    }

    fn neighbour_sum(&self, chain: usize, site: usize) -> i8 {
        let neighbours =
            (0..3).flat_map(|axis| [-1, 1].map(|step| self.neighbour(site, axis, step)));
        neighbours.flatten().map(|other| self.chains[chain][other]).sum()
    }

    fn sums(&self, chain: usize, flips: u64) -> Sums {
        let spins = &self.chains[chain];
        if let Twin::Lanes(twin) = &self.twin {
            return twin.sums(spins, chain, flips);
        }
        let mut sums = Sums { changed: flips, tried: spins.len() as u64, ..Sums::default() };
        for (site, &spin) in spins.iter().enumerate() {
            sums.total += i64::from(spin);
            sums.order += f64::from(spin) * [1.0, -1.0][self.colour(site)];
            sums.bonds += i64::from(spin * self.neighbour_sum(chain, site));
        }
        sums.bonds /= 2;
        sums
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
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let mut all = Vec::new();
        for course in courses {
            for chain in course.replicas.clone() {
                let mut series = Vec::new();
                for sweep in course.sweeps.clone() {
                    let flips = match &self.twin {
                        Twin::Checkerboard => self.sweep(chain, course, sweep),
                        Twin::Clusters => self.swendsen_wang(chain, course, sweep),
                        Twin::Lanes(twin) => {
                            let spins =
                                (&mut self.chains[chain][..], self.kept.flips_of(chain).flipped);
                            twin.sweep(spins, chain, course, sweep)
                        }
                    };
                    self.kept.flips_of(chain).mark(0, &self.chains[chain]);
                    if course.measures(sweep) {
                        series.push(self.sums(chain, flips));
                    }
                }
                all.push(series);
            }
        }
        Ok(Box::new(all))
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        let stores = self.chains.iter_mut().map(Vec::as_mut_slice);
        Ok(Some(Box::new(OnHost(&mut self.kept, stores.collect()))))
    }

    fn measure(&mut self, replicas: Range<usize>) -> Result<Vec<Sums>> {
        Ok(replicas.map(|chain| self.sums(chain, 0)).collect())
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
