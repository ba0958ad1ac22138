//! Every dynamics on every lattice and graph: one byte a spin, and one thread a chain.
//!
//! Each algorithm has a module. Its loops take the spins as an argument and are never inlined, which
//! tells the compiler that a store to a spin changes nothing else. They flip a spin by an XOR with
//! −2, which needs no branch.

mod kawasaki;
mod rules;
mod single_spin;
mod swendsen_wang;
mod wolff;

use rayon::prelude::*;

use self::rules::Rules;
pub(crate) use self::wolff::WOLFF_WARM_UP;
use super::cpu::Draws;
use super::forest::Forest;
use super::{Batch, Engine, Setup, VectorLevel};
use crate::Result;
use crate::model::{
    Algorithm, Conditions, Dynamics, Measurement, Network, Order, Tally, colour_order,
};
use crate::rng::{Purpose, Stream};

pub(crate) struct General<N> {
    common: Common<N>,
    chains: Vec<Chain>,
}

struct Common<N> {
    setup: Setup,
    network: N,
    level: VectorLevel,
    order: Vec<u32>,
    staggering: Vec<i8>,
}

#[derive(Clone)]
struct Chain {
    spins: Vec<i8>,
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

impl<N: Network> General<N> {
    pub(crate) fn new(setup: &Setup, network: N, level: VectorLevel) -> Self {
        let order = if setup.dynamics.is_ordered() { colour_order(&network) } else { Vec::new() };
        let chains = vec![Chain { spins: vec![-1; network.sites()], clusters: 0 }; setup.chains];
        Self {
            common: Common {
                setup: setup.clone(),
                network,
                level,
                order,
                staggering: setup.model.staggering(),
            },
            chains,
        }
    }
}

impl<N: Network> Common<N> {
    /// Returns the moves that changed the state, and those that were tried.
    fn sweep(
        &self,
        (index, chain): (usize, &mut Chain),
        time: u64,
        rules: &Rules,
        clusters: u64,
        workspace: &mut Workspace,
    ) -> [u64; 2] {
        let (dynamics, sites) = (self.setup.dynamics, chain.spins.len() as u64);
        let draws =
            &mut Draws::new(self.level, Stream::new(self.setup.seed, index, time, Purpose::Serial));
        let (network, spins) = (&self.network, &mut chain.spins[..]);
        let Workspace { forest, cluster, classes, pulls } = workspace;
        let changed = match dynamics {
            Dynamics::Glauber { order } | Dynamics::Metropolis { order, .. } => match order {
                Order::Checkerboard => {
                    single_spin::in_order(network, rules, spins, draws, &self.order)
                }
                Order::Random => single_spin::at_random(network, rules, spins, draws, classes),
            },
            Dynamics::Kawasaki { .. } => kawasaki::sweep(network, rules, spins, draws),
            Dynamics::SwendsenWang if self.setup.model.has_own_fields() => {
                swendsen_wang::sweep_in_fields(network, rules, spins, draws, forest, pulls)
            }
            Dynamics::SwendsenWang => swendsen_wang::sweep(network, rules, spins, draws, forest),
            Dynamics::Wolff => {
                let count = (time, clusters, &mut chain.clusters);
                return wolff::sweep(network, rules, spins, draws, cluster, count);
            }
        };
        [changed, sites]
    }

    fn measure(&self, spins: &[i8], field: f64, [changed, tried]: [u64; 2]) -> Measurement {
        let (total, staggered) = spins.iter().zip(&self.staggering).fold(
            (0i32, 0i32),
            |(total, staggered), (&spin, &sign)| {
                (
                    total.wrapping_add(spin.into()),
                    staggered.wrapping_add(spin.wrapping_mul(sign).into()),
                )
            },
        );
        let (total, staggered) = (i64::from(total), i64::from(staggered));
        let tally =
            Tally { spins: [(total + staggered) / 2, (total - staggered) / 2], ..Tally::default() };
        let (acceptance, duration) =
            (changed as f64 / tried as f64, tried as f64 / spins.len() as f64);
        Measurement {
            acceptance,
            duration,
            ..self.setup.model.weighted_measurement(field, self.network.sums(spins), tally)
        }
    }
}

impl<N: Network> Engine for General<N> {
    fn advance(&mut self, batch: &Batch) -> Result<Vec<Vec<Measurement>>> {
        let (common, mut series) = (&self.common, vec![Vec::new(); self.chains.len()]);
        let rules: Vec<_> = batch
            .stages
            .iter()
            .map(|stage| Rules::new(&common.setup.model, common.setup.dynamics, stage))
            .collect();
        let middle = WOLFF_WARM_UP.clamp(batch.sweeps.start, batch.sweeps.end);
        for sweeps in [batch.sweeps.start..middle, middle..batch.sweeps.end]
            .into_iter()
            .filter(|sweeps| !sweeps.is_empty())
        {
            let clusters =
                wolff::clusters_per_sweep(self.chains.iter().map(|chain| chain.clusters));
            let chains = self.chains.par_iter_mut().enumerate().zip(&mut series);
            chains.for_each_init(Workspace::default, |workspace, ((index, chain), series)| {
                for time in sweeps.clone() {
                    let moves = common.sweep(
                        (index, chain),
                        time,
                        &rules[batch.stage_index(time)],
                        clusters,
                        workspace,
                    );
                    if batch.measures(time) {
                        series.push(common.measure(
                            &chain.spins,
                            batch.stage(time).conditions.field,
                            moves,
                        ));
                    }
                }
            });
        }
        Ok(series)
    }

    fn measure(&mut self, conditions: Conditions) -> Result<Vec<Measurement>> {
        let measure = |chain: &Chain| {
            self.common.measure(&chain.spins, conditions.field, [0, chain.spins.len() as u64])
        };
        Ok(self.chains.iter().map(measure).collect())
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.common.setup.model.shape().pack(&self.chains[chain].spins, first, words);
        Ok(())
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        self.common.setup.model.shape().unpack(words, first, &mut self.chains[chain].spins);
        Ok(())
    }

    fn learned(&mut self) -> Vec<&mut u64> {
        let wolff = self.common.setup.dynamics.algorithm() == Algorithm::Wolff;
        self.chains.iter_mut().filter(|_| wolff).map(|chain| &mut chain.clusters).collect()
    }
}
