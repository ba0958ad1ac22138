//! Every dynamics on every lattice and graph: one byte a spin, and one thread a chain.
//!
//! Each algorithm has a module. Its loops take the spins as an argument and are never inlined, which
//! tells the compiler that a store to a spin changes nothing else. They flip a spin by an XOR with
//! −2, which needs no branch. While flips are watched, the local ones also set the site up in `flipped`,
//! which is otherwise empty.

mod kawasaki;
mod rules;
mod single_spin;
mod swendsen_wang;
mod wolff;

use std::ops::Range;

use rayon::prelude::*;

use self::rules::Rules;
pub(crate) use self::wolff::WOLFF_WARM_UP;
use super::contract::{Member, members};
use super::copies::{Copies, Kept, OnHost};
use super::cpu::Draws;
use super::forest::Forest;
use super::sums::Sums;
use super::{Batch, Course, Engine, Setup, VectorLevel};
use crate::Result;
use crate::model::{Algorithm, Dynamics, Graph, Network, Order, Sublattices, VACANT, colour_order};
use crate::rng::{Purpose, Stream};

pub(crate) struct General<N> {
    common: Common<N>,
    chains: Vec<Chain>,
    kept: Kept<i8>,
}

struct Common<N> {
    setup: Setup,
    /// One for each sample. Chain c has sample c modulo their number.
    networks: Vec<N>,
    level: VectorLevel,
    order: Vec<u32>,
    sublattices: Sublattices,
    /// The sublattice of each site of each sample.
    labels: Vec<Vec<u8>>,
}

#[derive(Clone)]
struct Chain {
    spins: Vec<i8>,
    sample: usize,
    /// The clusters that make up N spins, summed over the second half of Wolff's warm-up.
    clusters: u64,
}

#[derive(Default)]
struct Workspace {
    forest: Forest,
    cluster: Vec<u32>,
    classes: Vec<i8>,
    pulls: Vec<f64>,
}

impl General<Graph> {
    /// Chain c has `samples[c]` of the model, counting round and round.
    pub(crate) fn of_samples(setup: &Setup, samples: &[usize], level: VectorLevel) -> Self {
        let mut graphs = Vec::new();
        for alike in samples.chunk_by(usize::eq) {
            graphs.extend(std::iter::repeat_n(setup.model.sample(alike[0]).graph(), alike.len()));
        }
        Self::on(setup, samples, graphs, level)
    }
}

impl<N: Network> General<N> {
    pub(crate) fn new(setup: &Setup, network: N, level: VectorLevel) -> Self {
        Self::on(setup, &[0], vec![network], level)
    }

    /// With the network of each of `samples`. All have the same edges.
    fn on(setup: &Setup, samples: &[usize], networks: Vec<N>, level: VectorLevel) -> Self {
        let model = &setup.model;
        let order =
            if setup.dynamics.is_ordered() { colour_order(&networks[0]) } else { Vec::new() };
        let chain = |chain| Chain {
            spins: vec![-1; model.sites()],
            sample: chain % samples.len(),
            clusters: 0,
        };
        let chains = (0..setup.chains).map(chain).collect();
        Self {
            common: Common {
                setup: setup.clone(),
                networks,
                level,
                order,
                sublattices: setup.model.sublattices(),
                labels: samples.iter().map(|&sample| model.sample_labels(sample)).collect(),
            },
            chains,
            kept: Kept::new(setup.chains, model.sites()),
        }
    }
}

impl<N: Network> Common<N> {
    /// Missing sites move like free spins, and are then set down again, as a checkpoint has them.
    /// Returns how many had flipped, and takes back their marks in `flipped`.
    fn reset_vacancies(&self, chain: &mut Chain, flipped: &mut [i8]) -> u64 {
        if !self.setup.model.has_vacancies() {
            return 0;
        }
        let marks = flipped.iter_mut().zip(&self.labels[chain.sample]);
        marks.filter(|site| *site.1 == VACANT).for_each(|(mark, _)| *mark = -1);
        let sites = chain.spins.iter_mut().zip(&self.labels[chain.sample]);
        let vacant = sites.filter(|site| *site.1 == VACANT);
        vacant.map(|(spin, _)| u64::from(std::mem::replace(spin, -1) > 0)).sum()
    }

    /// Returns the moves that changed the state, and those that were tried.
    fn sweep(
        &self,
        (chain, flipped): (&mut Chain, &mut [i8]),
        (time, stream): (u64, Stream),
        rules: &Rules,
        clusters: u64,
        workspace: &mut Workspace,
    ) -> [u64; 2] {
        let (dynamics, sites) = (self.setup.dynamics, chain.spins.len() as u64);
        let draws = &mut Draws::new(self.level, stream);
        let (network, spins) = (&self.networks[chain.sample], &mut chain.spins[..]);
        let Workspace { forest, cluster, classes, pulls } = workspace;
        let changed = match dynamics {
            Dynamics::Glauber { order } | Dynamics::Metropolis { order, .. } => match order {
                Order::Checkerboard => {
                    single_spin::in_order(network, rules, spins, draws, flipped, &self.order)
                }
                Order::Random => {
                    single_spin::at_random(network, rules, spins, draws, flipped, classes)
                }
            },
            Dynamics::Kawasaki { .. } => kawasaki::sweep(network, rules, spins, draws, flipped),
            Dynamics::SwendsenWang if self.setup.model.has_own_fields() => {
                swendsen_wang::sweep_in_fields(network, rules, spins, draws, forest, pulls)
            }
            Dynamics::SwendsenWang => swendsen_wang::sweep(network, rules, spins, draws, forest),
            Dynamics::Tempering { .. } => unreachable!("tempering has an engine of its own"),
            Dynamics::Wolff => {
                let count = (time, clusters, &mut chain.clusters);
                return wolff::sweep(network, rules, spins, draws, cluster, count);
            }
        };
        [changed, sites]
    }

    fn sums(&self, Chain { spins, sample, .. }: &Chain, [changed, tried]: [u64; 2]) -> Sums {
        let (total, order) = self.sublattices.total_and_order(spins, &self.labels[*sample]);
        let (bonds, weighted) = match self.networks[*sample].sums(spins) {
            (bonds, _) if N::UNIFORM => (bonds as i64, [0.0; 2]),
            weighted => (0, weighted.into()),
        };
        Sums { bonds, total, order, changed, tried, weighted }
    }
}

impl<N: Network> Engine for General<N> {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let (common, Setup { model, dynamics, .. }) = (&self.common, &self.common.setup);
        let rules = |course: &Course| {
            course.stages.iter().map(|stage| Rules::new(model, *dynamics, stage)).collect()
        };
        let rules: Vec<Vec<_>> = courses.iter().map(rules).collect();
        let mut series = vec![Vec::new(); courses.iter().map(|course| course.replicas.len()).sum()];
        // Wolff's chains compare their counts between the warm-up and the later sweeps.
        for phase in [0..WOLFF_WARM_UP, WOLFF_WARM_UP..u64::MAX] {
            let sweeps = |course: &Course| {
                course.sweeps.start.max(phase.start)..course.sweeps.end.min(phase.end)
            };
            if courses.iter().all(|course| sweeps(course).is_empty()) {
                continue;
            }
            let counted = |course: &Course| {
                self.chains[course.replicas.clone()].iter().map(|chain| chain.clusters)
            };
            let clusters: Vec<_> =
                courses.iter().map(counted).map(wolff::clusters_per_sweep).collect();
            let states = self.chains.iter_mut().zip(self.kept.flips());
            let members = members(courses, states).into_par_iter().zip(&mut series);
            members.for_each_init(Workspace::default, |workspace, (member, series)| {
                let Member { course, replica, state: (chain, flips) } = member;
                let (course, rules, clusters) =
                    (&courses[course], &rules[course], clusters[course]);
                for time in sweeps(course) {
                    let (stream, rules) = (
                        course.stream(replica, time, Purpose::Serial),
                        &rules[course.stage_index(time)],
                    );
                    let mut moves = common.sweep(
                        (chain, flips.flipped),
                        (time, stream),
                        rules,
                        clusters,
                        workspace,
                    );
                    moves[0] =
                        moves[0].saturating_sub(common.reset_vacancies(chain, flips.flipped));
                    if course.measures(time) {
                        series.push(common.sums(chain, moves));
                    }
                    course.look(replica, time, |layers, ups| {
                        layers.add(&layers.shape.packed(&chain.spins), ups)
                    });
                }
            });
        }
        Ok(Box::new(series))
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        let stores = self.chains.iter_mut().map(|chain| &mut chain.spins[..]);
        Ok(Some(Box::new(OnHost(&mut self.kept, stores.collect()))))
    }

    fn looks_in_passing(&self) -> bool {
        true
    }

    fn measure(&mut self, replicas: Range<usize>) -> Result<Vec<Sums>> {
        let sums = |chain: &Chain| self.common.sums(chain, [0, chain.spins.len() as u64]);
        Ok(self.chains[replicas].iter().map(sums).collect())
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.common.setup.model.shape().pack(&self.chains[chain].spins, first, words);
        Ok(())
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        self.common.setup.model.shape().unpack(words, first, &mut self.chains[chain].spins);
        Ok(())
    }

    fn cluster_counts(&mut self) -> Vec<&mut u64> {
        let wolff = self.common.setup.dynamics.algorithm() == Algorithm::Wolff;
        self.chains.iter_mut().filter(|_| wolff).map(|chain| &mut chain.clusters).collect()
    }
}
