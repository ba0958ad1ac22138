//! One sweep of each dynamics, on any network. Each returns the moves that changed the state.

use super::rules::Rules;
use crate::engine::cpu::{BULK, Draws};
use crate::engine::forest::{Forest, GHOST};
use crate::model::Network;

// These take their state as arguments and are not inlined, which tells the compiler that a store
// to the spins changes nothing else. XOR with −2 turns 1 into −1 and back, without a branch.

/// Updates each of `sites`, with the draw that stands at the same place in `uniforms`.
#[inline(never)]
fn update<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    sites: &[u32],
    uniforms: &[u32],
) -> u64 {
    let (mut flips, unless_flipping) = (0, if rules.flips { 0 } else { -1 });
    for (&site, &uniform) in sites.iter().zip(uniforms) {
        let old = spins[site as usize];
        let hit = draws.decide(uniform, rules.single(network, spins, site as usize));
        let new = (old | unless_flipping) ^ (-2 * i8::from(hit));
        spins[site as usize] = new;
        flips += u64::from(new != old);
    }
    flips
}

pub(super) fn in_order<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    order: &[u32],
) -> u64 {
    let bulks = order.chunks(BULK).map(|sites| {
        let uniforms = draws.bulk();
        update(network, rules, spins, draws, sites, &uniforms)
    });
    bulks.sum()
}

/// [`update`] on a lattice, from each site's stored class. Most attempts change nothing, and then
/// read one byte instead of three rows.
#[inline(never)]
fn update_classes<N: Network>(
    network: &N,
    rules: &Rules,
    classes: &mut [i8],
    draws: &mut Draws,
    sites: &[u32],
    uniforms: &[u32],
) -> u64 {
    let (mut flips, sets) = (0, i8::from(!rules.flips));
    for (&site, &uniform) in sites.iter().zip(uniforms) {
        let class = classes[site as usize];
        let hit = draws.decide(uniform, rules.of_class(class));
        // A hit flips the spin, or else sets it up.
        if i8::from(hit) != sets & class {
            classes[site as usize] = class ^ 1;
            let change = if class & 1 == 1 { -4 } else { 4 };
            for (other, _) in network.bonds(site as usize) {
                classes[other] += change;
            }
            flips += 1;
        }
    }
    flips
}

pub(super) fn at_random<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    classes: &mut Vec<i8>,
) -> u64 {
    let (sites, mut flips) = (spins.len(), 0);
    classes.clear();
    if N::UNIFORM {
        classes.resize(sites, 0);
        network.add_spin_sums(spins, classes);
        classes.iter_mut().zip(&*spins).for_each(|(sum, &spin)| *sum = Rules::class(spin, *sum));
    }
    for first in (0..sites).step_by(BULK / 2) {
        let mut bulk = draws.bulk();
        let (picks, uniforms) = bulk.split_at_mut((sites - first).min(BULK / 2));
        picks.iter_mut().for_each(|pick| *pick = draws.scale(*pick, sites as u32));
        flips += if N::UNIFORM {
            update_classes(network, rules, classes, draws, picks, uniforms)
        } else {
            update(network, rules, spins, draws, picks, uniforms)
        };
    }
    spins.iter_mut().zip(classes).for_each(|(spin, class)| *spin = 2 * (*class & 1) - 1);
    flips
}

/// Like pairs are picked too. Leaving them out would change the distribution.
#[inline(never)]
pub(super) fn kawasaki<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
) -> u64 {
    let mut swaps = 0;
    for _ in 0..spins.len() {
        let Some((u, v)) = network.random_bond(|bound| draws.below(bound)) else { break };
        if spins[u] != spins[v] {
            let hit = draws.happens(rules.swap(network, spins, u, v));
            spins[u] ^= -2 * i8::from(hit);
            spins[v] ^= -2 * i8::from(hit);
            swaps += u64::from(hit);
        }
    }
    swaps
}

/// Joins the satisfied bonds from `site` to earlier sites, each with its chance.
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
pub(super) fn swendsen_wang<N: Network>(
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

/// Swendsen–Wang in fields that differ from site to site. One ghost bond would pin a cluster even
/// where its fields cancel, so each cluster takes its sign from the sum of its fields instead.
/// A heat-bath sweep follows, since no cluster move frees a spin whose field balances its bonds.
#[inline(never)]
pub(super) fn swendsen_wang_in_fields<N: Network>(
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
    // A parent is lower than its child, so going down hands each Σ h s on to the root.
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

/// Grows one cluster, and returns its size and whether it flipped. A cluster that reaches the
/// ghost spin cannot flip, so it need not grow further. `cluster` has room for N + 1 sites.
#[inline(never)]
pub(super) fn wolff<N: Network>(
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
