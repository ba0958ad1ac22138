//! Wolff's single-cluster updates of any network.

use super::rules::Rules;
use crate::engine::cpu::Draws;
use crate::model::Network;

/// In this many first sweeps, clusters are grown until they hold N spins, to learn how many that
/// takes. Stopping by size biases measurements, so later sweeps have a fixed number of clusters.
pub(crate) const WOLFF_WARM_UP: u64 = 64;

/// The warm-up counts clusters in fixed point, in which this number stands for one.
const ONE: u64 = 256;

/// The clusters of each sweep after the warm-up, from what each chain `counted` in it. The least
/// count is taken, since a chain that is still disordered has small clusters and asks for too many.
pub(super) fn clusters_per_sweep(counted: impl Iterator<Item = u64>) -> u64 {
    (counted.min().unwrap_or(0) / (ONE * WOLFF_WARM_UP / 2)).max(1)
}

/// Sweep number `time`, of `clusters` clusters unless it belongs to the warm-up, whose second half
/// adds to `counted`. Returns the spins that flipped, and those in all of its clusters.
pub(super) fn sweep<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    cluster: &mut Vec<u32>,
    (time, clusters, counted): (u64, u64, &mut u64),
) -> [u64; 2] {
    let sites = spins.len() as u64;
    // Clusters of one spin always flip, so a fixed number of them would fix the parity of Σ s.
    let clusters = clusters + u64::from(2 * clusters > sites && draws.next() & 1 == 1);
    cluster.resize(spins.len() + 1, 0);
    let [mut count, mut flipped, mut grown] = [0; 3];
    while if time < WOLFF_WARM_UP { grown < sites } else { count < clusters } {
        let (size, has_flipped) = flip_cluster(network, rules, spins, draws, cluster);
        count += 1;
        grown += size as u64;
        flipped += size as u64 * u64::from(has_flipped);
    }
    if (WOLFF_WARM_UP / 2..WOLFF_WARM_UP).contains(&time) {
        *counted += (ONE as f64 * count as f64 * sites as f64 / grown as f64) as u64;
    }
    [flipped, grown]
}

/// Grows one cluster, and returns its size and whether it flipped. A cluster that reaches the
/// ghost spin cannot flip, so it need not grow further. `cluster` has room for N + 1 sites.
#[inline(never)]
fn flip_cluster<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    cluster: &mut [u32],
) -> (usize, bool) {
    // Members are marked by doubling their spins, after which no product with them is ±1.
    cluster[0] = draws.below(spins.len() as u32);
    spins[cluster[0] as usize] *= 2;
    let (mut size, mut next, mut free) = (1, 0, true);
    while next < size && free {
        let site = cluster[next] as usize;
        let spin = spins[site] >> 1;
        for (other, weight) in network.bonds(site) {
            let neighbour = spins[other];
            let joins = rules.bond::<N>(draws, weight, spin * neighbour);
            spins[other] = neighbour << u8::from(joins);
            cluster[size] = other as u32;
            size += usize::from(joins);
        }
        free = !rules.ghost(draws, network, site, spin);
        next += 1;
    }
    let sign = if free { -1 } else { 1 };
    cluster[..size]
        .iter()
        .for_each(|&site| spins[site as usize] = sign * (spins[site as usize] >> 1));
    (size, free)
}
