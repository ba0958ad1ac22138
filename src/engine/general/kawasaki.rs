//! Kawasaki sweeps of any network.

use super::rules::Rules;
use crate::engine::copies::mark_site;
use crate::engine::cpu::Draws;
use crate::model::Network;

/// Tries N random bonds, and returns the number of swaps. Bonds between like spins are picked too:
/// leaving them out would change the distribution.
#[inline(never)]
pub(super) fn sweep<N: Network>(
    network: &N,
    rules: &Rules,
    spins: &mut [i8],
    draws: &mut Draws,
    flipped: &mut [i8],
) -> u64 {
    let mut swaps = 0;
    for _ in 0..spins.len() {
        let Some((u, v)) = network.random_bond(|bound| draws.below(bound)) else { break };
        if spins[u] != spins[v] {
            let hit = draws.happens(rules.swap(network, spins, u, v));
            spins[u] ^= -2 * i8::from(hit);
            spins[v] ^= -2 * i8::from(hit);
            [u, v].into_iter().for_each(|site| mark_site(flipped, site, hit));
            swaps += u64::from(hit);
        }
    }
    swaps
}
