//! Swendsen–Wang sweeps of any network. Each returns the number of flips.

use super::rules::Rules;
use crate::engine::cpu::Draws;
use crate::engine::forest::{Forest, GHOST};
use crate::model::Network;

/// Draws the Fortuin–Kasteleyn bonds from `site` to lower-numbered sites, and merges the clusters
/// that the active ones connect.
#[inline(always)]
fn join_bonds<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &[i8],
    draws: &mut Draws,
    forest: &mut Forest,
    site: usize,
) {
    for (other, weight) in network.bonds(site).filter(|bond| bond.0 < site) {
        if rules.bond::<N>(draws, weight, spins[site] * spins[other]) {
            forest.join(site as u32 + 1, other as u32 + 1);
        }
    }
}

/// Flips each cluster whose lowest site gets a 1 from `coin`.
#[inline(always)]
fn flip_clusters(spins: &mut [i8], forest: &mut Forest, mut coin: impl FnMut(u32) -> u32) -> u64 {
    let flip = |(member, spin): (u32, &mut i8)| {
        let flips = forest.settle(member, coin(member));
        *spin ^= -2 * flips as i8;
        u64::from(flips)
    };
    (1..).zip(spins).map(flip).sum()
}

#[inline(never)]
pub(super) fn sweep<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    forest: &mut Forest,
) -> u64 {
    forest.reset(spins.len());
    for (site, &spin) in spins.iter().enumerate() {
        join_bonds(network, rules, spins, draws, forest, site);
        if rules.ghost(draws, network, site, spin) {
            forest.join(site as u32 + 1, GHOST);
        }
    }
    flip_clusters(spins, forest, |_| draws.next() & 1)
}

/// Swendsen–Wang in fields that differ from site to site. With a ghost spin, a single bond to it
/// would pin a cluster even if the fields on the cluster cancel. So each cluster instead flips by a
/// heat bath in the sum of its fields. A single-spin heat-bath sweep follows, since no cluster move
/// frees a spin whose field balances its bonds.
#[inline(never)]
pub(super) fn sweep_in_fields<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    forest: &mut Forest,
    pulls: &mut Vec<f64>,
) -> u64 {
    forest.reset(spins.len());
    (0..spins.len()).for_each(|site| join_bonds(network, rules, spins, draws, forest, site));
    pulls.clear();
    pulls.resize(spins.len() + 1, 0.0);
    // A parent has a lower index than its children, so one pass in decreasing order collects each
    // cluster's Σ h s at its root.
    for (site, &spin) in spins.iter().enumerate().rev() {
        let pull =
            std::mem::take(&mut pulls[site + 1]) + rules.field(network, site) * f64::from(spin);
        pulls[forest.parents[site + 1] as usize] += pull;
    }
    let flips = flip_clusters(spins, forest, |member| {
        draws.happens(rules.heat_bath(pulls[member as usize])).into()
    });
    for site in 0..spins.len() {
        let pull = rules.local_field(network, spins, site) * f64::from(spins[site]);
        spins[site] ^= -2 * i8::from(draws.happens(rules.heat_bath(pull)));
    }
    flips
}
