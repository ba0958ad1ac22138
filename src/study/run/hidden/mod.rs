//! States that the chains may have missed.
//!
//! A state that was never visited leaves no trace in R-hat or the ESS. So states are proposed from
//! the model: walls across a lattice, domains grown in a graph, and the ends of anneals. Each has
//! an upper bound on its Gibbs weight. A *scout*, one more chain, starts in it and shows how long a
//! visit lasts. An observable loses its error if two such visits would shift it by more than that.

mod domains;
mod scout;
mod search;
mod walls;

use serde::{Deserialize, Serialize};

pub(super) use self::search::{Search, Task};
use super::analysis::Analysis;
use super::formulas::Formula;
use super::record::{Averages, Channel, channel_values};
use crate::engine::Setup;
use crate::model::{Measurement, Model, in_thermal_units};
use crate::stats::Moments;

/// The visits that chance may have kept from the chains. Each is as long as the longest of a few.
const VISITS: f64 = 2.0;
/// A state is scouted if it could shift an observable by this share of its error.
const WORTH_A_SCOUT: f64 = 0.5;
/// A single flip shows if two would shift an observable by this share of its error.
const FLIP_SHOWS: f64 = 0.01;
/// In a larger lattice, the corners count for nothing beside the rest.
const MAX_GROWN_SITES: usize = 1 << 20;

/// A visit to some rare states.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Excursion {
    /// The measurements of one visit.
    stay: Averages,
    /// An upper bound on the Gibbs weight of such states.
    weight: f64,
    /// Whether the visit ended. If not, the chains may have missed the whole weight.
    returned: bool,
}

impl Excursion {
    /// One measurement of `state`.
    fn brief(setup: &Setup, state: &Measurement, weight: f64, returned: bool) -> Self {
        let stay = channel_values(state, setup).map(|value| Moments::repeated(value, 1.0));
        Self { stay, weight, returned }
    }

    /// `averages` with `count` more measurements like those of the visit.
    fn added_to(&self, averages: &Averages, count: f64) -> Averages {
        std::array::from_fn(|channel| averages[channel] + self.stay[channel].scaled_to(count))
    }

    /// How far the visits that may be missing would move an observable, beyond rounding.
    pub(super) fn shift(&self, formula: Formula, averages: &Averages) -> f64 {
        let by_chance = if self.returned { VISITS * self.stay[0].count } else { f64::INFINITY };
        let missing = by_chance.min(self.weight.min(1.0) * averages[0].count);
        let (found, shifted) =
            (formula.of(averages), formula.of(&self.added_to(averages, missing)));
        (shifted - found).abs() - 1e-12 * found.abs()
    }
}

/// The averages of a run, and the errors that its measurements show.
#[derive(Clone)]
pub(super) struct Yardstick {
    pub averages: Averages,
    pub errors: Vec<(Formula, f64)>,
}

impl Yardstick {
    /// The largest shift of any observable, in its errors.
    fn sigmas(&self, excursion: &Excursion) -> f64 {
        let shifts = self
            .errors
            .iter()
            .map(|&(formula, error)| excursion.shift(formula, &self.averages) / error);
        shifts.fold(0.0, f64::max)
    }
}

/// A state with the mean energy and order of the chains, and with the commoner signs.
fn typical(setup: &Setup, averages: &Averages) -> Measurement {
    let signed = |signed: Channel, modulus: Channel| {
        averages[modulus as usize].mean.copysign(averages[signed as usize].mean)
    };
    let magnetization = match setup.model.is_staggered() {
        true => averages[Channel::Magnetization as usize].mean,
        false => signed(Channel::Magnetization, Channel::AbsMagnetization),
    };
    Measurement {
        energy: averages[Channel::Energy as usize].mean,
        magnetization,
        staggered_magnetization: signed(Channel::Staggered, Channel::AbsStaggered),
        ..Measurement::default()
    }
}

/// The Boltzmann factor of a state that costs `energy` more, where rounding counts as nothing.
fn boltzmann(setup: &Setup, energy: f64, scale: f64) -> f64 {
    let energy = if energy.abs() < 1e-12 * scale { 0.0 } else { energy };
    libm::exp(-in_thermal_units(setup.protocol.beta, energy))
}

/// The flip of one spin, with all the weight that it may have.
fn single_flip(setup: &Setup, averages: &Averages, weight: f64) -> Excursion {
    let (per_site, mut state) = (1.0 / setup.model.sites() as f64, typical(setup, averages));
    let lessened = |m: f64| m - (2.0 * per_site).copysign(m);
    state.energy += setup.model.largest_step() * per_site;
    state.staggered_magnetization = lessened(state.staggered_magnetization);
    if !setup.dynamics.is_conserving() {
        state.magnetization = lessened(state.magnetization);
    }
    Excursion::brief(setup, &state, weight, true)
}

/// A quantity that never changed is exact only at T = 0. Otherwise about three flips may have been
/// missed by chance, and their effect is its error.
pub(super) fn with_three_flips(setup: &Setup, averages: &Averages) -> Averages {
    let flips = if setup.protocol.beta.is_finite() { 3.0 } else { 0.0 };
    single_flip(setup, averages, 1.0).added_to(averages, flips)
}

/// The reversed phase of a ferromagnet in a field needs no scout. Its weight is known exactly from
/// the visited states, and [`Channel::Mirror`] measures how much of it was missed.
fn reversed_phase(analysis: &Analysis) -> Option<Excursion> {
    let (setup, missed) = (&analysis.settings.setup, analysis.moments(Channel::Mirror).mean.abs());
    let mut state = typical(setup, analysis.averages());
    state.energy += 2.0 * setup.model.field * state.magnetization;
    state.magnetization *= -1.0;
    let weight = missed / (2.0 * state.magnetization.abs());
    (missed > 4.0 * analysis.error(Channel::Mirror).unwrap_or(0.0))
        .then(|| Excursion::brief(setup, &state, weight, false))
}

/// Whether the large excitations are walls, whose weight follows from the sides.
fn has_plain_walls(setup: &Setup) -> bool {
    let plain = |model: &Model| model.lattice().is_some() && !model.is_frustrated();
    plain(&setup.model) && !setup.dynamics.is_conserving()
}

/// Whether domains must be grown. On a plain lattice they add only the droplets at open edges and
/// corners, and those count only where it is so cold that a single flip shows.
fn has_irregular_domains(setup: &Setup, yardstick: impl FnOnce() -> Yardstick) -> bool {
    let open = setup.model.lattice().is_some_and(|lattice| !lattice.is_periodic());
    !has_plain_walls(setup)
        || open && setup.model.sites() <= MAX_GROWN_SITES && {
            let yardstick = yardstick();
            yardstick.sigmas(&single_flip(setup, &yardstick.averages, 1.0)) > FLIP_SHOWS
        }
}

/// Whether the errors must wait for a [`Search`].
pub(super) fn needs_search(analysis: &Analysis) -> bool {
    let setup = &analysis.settings.setup;
    if has_irregular_domains(setup, || analysis.yardstick()) {
        return true;
    }
    let slabs = walls::slabs(setup, analysis.averages());
    !slabs.is_empty() && {
        let yardstick = analysis.yardstick();
        slabs.iter().any(|slab| yardstick.sigmas(&slab.excursion) > WORTH_A_SCOUT)
    }
}

/// All that the chains may have missed, or `None` if that is not known without a search.
pub(super) fn excursions(analysis: &Analysis) -> Option<Vec<Excursion>> {
    let setup = &analysis.settings.setup;
    let mut all = match analysis.scouted {
        Some(scouted) => scouted.to_vec(),
        None if needs_search(analysis) => return None,
        None => Vec::new(),
    };
    all.extend(reversed_phase(analysis));
    if has_plain_walls(setup) {
        all.push(single_flip(setup, analysis.averages(), walls::flip_weight(setup)));
    }
    Some(all)
}
