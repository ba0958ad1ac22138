//! The cheap excitations of any network, found by growing a reversed domain spin by spin.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::RngExt;

use crate::engine::Setup;
use crate::measure::excursion::{Excursion, boltzmann};
use crate::model::{Algorithm, Measurement, Network};
use crate::rng::Philox;

/// One growth finds one domain of each size, and there may be as many such as there are sites.
/// This is a further factor, for the entropy within them.
pub(super) const MARGIN: f64 = 4.0;

/// The first `size` sites of a growth.
pub(super) struct Domain {
    pub size: usize,
    pub state: Measurement,
    /// As if a visit never ended, and with the weight of all domains of about this size.
    pub excursion: Excursion,
    /// The energy that the run's dynamics must overcome to turn the domain back.
    pub barrier: f64,
}

/// One step of a growth.
pub(super) struct Flip {
    pub site: usize,
    cost: f64,
    /// The change of 2 Σ |J| over the bonds around the domain that its reversal satisfies. A
    /// cluster move must leave all of those open to turn it back.
    grip: f64,
}

/// The flips that reverse all that is connected to one site. The first is the cheapest of
/// `tries` random sites, and the next always the cheapest neighbour of the domain, give or take `noise`.
pub(super) fn grow(
    network: &impl Network,
    setup: &Setup,
    origin: &[i8],
    (noise, tries, generator): (f64, usize, &mut Philox),
) -> Vec<Flip> {
    let (model, sites, mut spins) = (&setup.model, origin.len(), origin.to_vec());
    let ghost = setup.dynamics.algorithm() == Algorithm::Wolff || !model.has_own_fields();
    let cost = |site: usize| {
        let exchange = model.coupling * network.weighted_sum(&spins, site);
        2.0 * f64::from(spins[site]) * (exchange + model.field + network.own_field(site))
    };
    let mut costs: Vec<f64> = (0..sites).map(cost).collect();
    let offsets: Vec<f64> = (0..sites).map(|_| noise * generator.random::<f64>()).collect();
    // An integer that sorts as the cost does.
    let rank = |site: usize, costs: &[f64]| {
        let bits = (costs[site] + offsets[site]).to_bits() as i64;
        Reverse(if bits < 0 { bits ^ i64::MAX } else { bits })
    };
    let tried = (0..tries).map(|_| generator.random_range(0..sites as u64) as usize);
    let seed = tried.max_by_key(|&site| rank(site, &costs)).unwrap_or(0);
    let (mut front, mut flips) = (BinaryHeap::from([(rank(seed, &costs), seed)]), Vec::new());
    while let Some((ranked, site)) = front.pop() {
        // A flipped site is marked by 0, and an entry whose cost has changed is out of date.
        if spins[site] == 0 || ranked != rank(site, &costs) {
            continue;
        }
        let spin = std::mem::take(&mut spins[site]);
        let unsatisfied = |strength: f64| (-2.0 * strength * f64::from(spin)).max(0.0);
        let bonds = network.bonds(site).map(|(other, weight)| {
            let leaves_the_edge = if spins[other] == 0 { -1.0 } else { 1.0 };
            leaves_the_edge * unsatisfied(model.coupling * weight * f64::from(origin[other]))
        });
        let field = f64::from(ghost) * unsatisfied(model.field + network.own_field(site));
        flips.push(Flip { site, cost: costs[site], grip: bonds.sum::<f64>() + field });
        for (other, weight) in network.bonds(site).filter(|bond| spins[bond.0] != 0) {
            costs[other] -= 4.0 * model.coupling * weight * f64::from(spin * spins[other]);
            front.push((rank(other, &costs), other));
        }
    }
    flips
}

/// The cheapest domain of each size along a growth from `spins`, which measure as `origin`. Beyond
/// 16 sites, sizes within an eighth of each other count as one.
pub(super) fn cheapest(
    setup: &Setup,
    (spins, origin): (&[i8], Measurement),
    staggering: &[i8],
    flips: &[Flip],
) -> Vec<Domain> {
    let sites = spins.len() as f64;
    let (mut state, mut cost, mut peak, mut scale) = (origin, 0.0, 0.0f64, 0.0);
    let (mut grip, algorithm) = (0.0, setup.dynamics.algorithm());
    let steps = flips.iter().zip(1..).map(|(&Flip { site, cost: step, grip: more }, size)| {
        grip += more;
        (cost, scale) = (cost + step, scale + step.abs());
        peak = peak.max(cost);
        state.energy = origin.energy + cost / sites;
        state.magnetization -= 2.0 * f64::from(spins[site]) / sites;
        state.staggered_magnetization -= 2.0 * f64::from(spins[site] * staggering[site]) / sites;
        let barrier = match algorithm {
            Algorithm::Glauber | Algorithm::Metropolis | Algorithm::Kawasaki => peak - cost,
            Algorithm::SwendsenWang if setup.model.has_own_fields() => grip.min(peak - cost),
            Algorithm::SwendsenWang | Algorithm::Wolff => grip,
        };
        (size, state, barrier, boltzmann(setup, cost, scale))
    });
    let (mut domains, mut steps) = (Vec::new(), steps.peekable());
    while let Some(mut best) = steps.next() {
        // The reversal of everything stands alone.
        let (end, mut weight) = ((best.0 + best.0 / 16 * 2).min(flips.len() - 1), best.3);
        while let Some(step) = steps.next_if(|step| step.0 <= end) {
            weight += step.3;
            best = if step.3 > best.3 { step } else { best };
        }
        let (size, state, barrier, _) = best;
        // Without a field the reversal of everything is a copy, and in one it is alone of its kind.
        let kinds = match size == spins.len() {
            true => f64::from(!setup.model.is_unbiased()),
            false => sites,
        };
        let excursion = Excursion::brief(setup, &state, MARGIN * kinds * weight, false);
        domains.push(Domain { size, state, excursion, barrier });
    }
    domains
}
