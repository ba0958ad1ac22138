//! How often a run looks at the longest wave. That is decided only at reviews, so it does not depend on the
//! backend or on interruptions.

use super::{Run, RunSettings};
use crate::engine::Lookout;
use crate::measure::Record;
use crate::model::Mode;

/// The sweeps between looks at first, which cost about a third of a packed sweep: for packed dynamics,
/// and for any other.
const FIRST_INTERVAL: [u64; 2] = [8, 4];
/// A run has at least two looks before its first review.
const LONGEST_FIRST_INTERVAL: u64 = 64;
/// A long run has looks to spare. From these times on, the interval is at least twice and four times the first.
const LONG_TIMES: [u64; 2] = [1 << 12, 1 << 14];
/// A transient makes τ_int look long, so the interval leaves each chain at least this many looks.
const FEWEST_LOOKS: u64 = 256;

impl RunSettings {
    fn first_interval(&self) -> u64 {
        let (setup, sites) = (&self.setup, self.setup.model.sites());
        let side = setup.model.longest_side();
        // Many chains need few looks each, and in a thin lattice a look costs more.
        let factor =
            (setup.chains as u64 / 4).max(if side > 256 && sites < 32 * side { 4 } else { 1 });
        let usual = FIRST_INTERVAL[usize::from(!setup.dynamics.is_ordered())];
        (usual * factor).min(LONGEST_FIRST_INTERVAL).next_multiple_of(self.measure_every)
    }
}

impl Run {
    /// Has the chains look at the longest wave from now on, if the lattice has one.
    pub(super) fn start_looking(&mut self) {
        let (settings, waves) = (&self.state.settings, &mut self.state.waves);
        let mode = (settings.setup.lattice_with_length())
            .and_then(|_| Mode::new(&settings.setup.model, self.simulation.vacancies(0)));
        waves.every = waves.every.max(settings.first_interval());
        let (every, after) = (waves.every, settings.burn_in.unwrap_or(0));
        self.simulation.lookout = mode.map(|mode| Lookout { mode: mode.into(), every, after });
    }

    /// At a review, makes the looks as sparse as τ_int allows.
    pub(super) fn space_looks(&mut self) {
        let (state, now) = (&mut self.state, self.simulation.sweeps());
        let (settings, after) = (&state.settings, state.settings.burn_in.unwrap_or(0));
        // The end of a run is no regular review, and one that is extended must not differ for it.
        if settings.next_regular_review(now - 1) != now {
            return;
        }
        let done = now - after;
        let mut wanted =
            settings.first_interval() << LONG_TIMES.iter().filter(|&&time| done >= time).count();
        let is_about_to_double = (settings.next_regular_review(now) - after).ilog2() > done.ilog2();
        if is_about_to_double && done / FEWEST_LOOKS >= 2 * state.waves.every {
            let time = Record::rough_time(&state.records) * settings.measure_every as f64;
            wanted = wanted.max((time as u64).min(done / FEWEST_LOOKS));
        }
        state.waves.widen(settings.setup.chains, wanted);
        self.simulation.lookout.iter_mut().for_each(|own| own.every = state.waves.every);
    }
}
