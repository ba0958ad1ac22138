//! Glauber and Metropolis sweeps of any network. Each returns the number of flips.

use super::rules::Rules;
use crate::engine::copies::mark_site;
use crate::engine::cpu::BULK;
use crate::engine::cpu::Draws;
use crate::model::Network;

/// Updates each `sites[i]` in turn, with the random draw `uniforms[i]`.
#[inline(never)]
fn update<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    flipped: &mut [i8],
    sites: &[u32],
    uniforms: &[u32],
) -> u64 {
    let (mut flips, unless_flipping) = (0, if rules.flips { 0 } else { -1 });
    for (&site, &uniform) in sites.iter().zip(uniforms) {
        let old = spins[site as usize];
        let hit = draws.decide(uniform, rules.single(network, spins, site as usize));
        let new = (old | unless_flipping) ^ (-2 * i8::from(hit));
        spins[site as usize] = new;
        mark_site(flipped, site as usize, new != old);
        flips += u64::from(new != old);
    }
    flips
}

pub(super) fn in_order<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    flipped: &mut [i8],
    order: &[u32],
) -> u64 {
    let bulks = order.chunks(BULK).map(|sites| {
        let uniforms = draws.bulk();
        update(network, rules, spins, draws, flipped, sites, &uniforms)
    });
    bulks.sum()
}

/// Like `update`, but for a lattice, with each site's [`Rules::class`] stored in place of its spin.
/// Most attempts change nothing, and then need not look at the neighbours.
#[inline(never)]
fn update_classes<N: Network>(
    network: &N,
    rules: &Rules,
    classes: &mut [i8],
    draws: &mut Draws,
    flipped: &mut [i8],
    sites: &[u32],
    uniforms: &[u32],
) -> u64 {
    let (mut flips, sets) = (0, i8::from(!rules.flips));
    for (&site, &uniform) in sites.iter().zip(uniforms) {
        let class = classes[site as usize];
        let hit = draws.decide(uniform, rules.of_class(class));
        // Metropolis changes the spin on a hit. The heat bath changes it on a hit if it is down,
        // and on a miss if it is up.
        if i8::from(hit) != sets & class {
            classes[site as usize] = class ^ 1;
            let change = if class & 1 == 1 { -4 } else { 4 };
            for (other, _) in network.bonds(site as usize) {
                classes[other] += change;
            }
            mark_site(flipped, site as usize, true);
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
    flipped: &mut [i8],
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
            update_classes(network, rules, classes, draws, flipped, picks, uniforms)
        } else {
            update(network, rules, spins, draws, flipped, picks, uniforms)
        };
    }
    spins.iter_mut().zip(classes).for_each(|(spin, class)| *spin = 2 * (*class & 1) - 1);
    flips
}
