//! What a quench follows in each chain from sweep to sweep: loop areas and first passages.

use serde::{Deserialize, Serialize};

use super::QuenchSettings;
use crate::model::Schedule;
use crate::stats::Measured;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Watch {
    first: f64,
    latest: f64,
    /// −∮ m dh of the first cycle, of all later finished cycles, and of the present one so far.
    areas: [f64; 3],
    /// How far m was from its start after the first cycle.
    gap: f64,
    pub passage: Option<u64>,
}

impl Watch {
    pub(super) fn new(settings: &QuenchSettings, magnetization: f64) -> Self {
        let passage = (settings.stop_at_magnetization == Some(magnetization)).then_some(0);
        Self { first: magnetization, latest: magnetization, areas: [0.0; 3], gap: 0.0, passage }
    }

    pub(super) fn note(&mut self, settings: &QuenchSettings, time: u64, magnetization: f64) {
        if let (Some(goal), None) = (settings.stop_at_magnetization, self.passage) {
            self.passage = ((magnetization - goal) * (self.first - goal) <= 0.0).then_some(time);
        }
        if let Some(schedule) =
            settings.setup.protocol.field_schedule.as_ref().filter(|s| time <= s.end())
        {
            self.areas[2] -=
                (self.latest + magnetization) / 2.0 * (schedule.at(time) - schedule.at(time - 1));
            if time == schedule.period() {
                self.gap = magnetization - self.first;
            }
            if time.is_multiple_of(schedule.period()) {
                self.areas[usize::from(time > schedule.period())] +=
                    std::mem::take(&mut self.areas[2]);
            }
        }
        self.latest = magnetization;
    }
}

/// If only one cycle was run and m ends further than this from where it started, the hysteresis
/// loop is not closed and gets no area.
const MAX_GAP: f64 = 0.05;

/// The mean area of the hysteresis loop, for a field that returns to its first value after each
/// cycle. If there are several cycles, the first is left out, since it depends on the starting
/// state.
pub(super) fn loop_area(watches: &[Watch], schedule: &Schedule, time: u64) -> Measured {
    let cycles = time.min(schedule.end()).checked_div(schedule.period()).unwrap_or(0);
    match cycles {
        _ if schedule.at(0) != schedule.at(schedule.period()) => Measured::default(),
        0 => Measured::default(),
        1 if watches.iter().map(|watch| watch.gap).sum::<f64>().abs()
            > MAX_GAP * watches.len() as f64 =>
        {
            Measured::default()
        }
        1 => Measured::average(watches.iter().map(|watch| watch.areas[0])),
        _ => Measured::average(watches.iter().map(|watch| watch.areas[1] / (cycles - 1) as f64)),
    }
}

/// When the chains first reached a magnetisation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FirstPassage {
    /// The magnetisation.
    pub magnetization: f64,
    /// Each chain's sweep, or `None` if it never got there.
    pub times: Vec<Option<u64>>,
    /// The number of chains that never got there.
    pub never: usize,
    /// The mean time, known only if all got there: leaving out the slow ones would bias it.
    #[serde(flatten)]
    pub time: Measured,
    /// The time by which half had got there.
    pub median: Option<u64>,
}

impl FirstPassage {
    pub(super) fn new(magnetization: f64, watches: &[Watch]) -> Self {
        let times: Vec<_> = watches.iter().map(|watch| watch.passage).collect();
        let mut passed: Vec<u64> = times.iter().flatten().copied().collect();
        passed.sort_unstable();
        let never = times.len() - passed.len();
        let time = Measured::average(passed.iter().filter(|_| never == 0).map(|&time| time as f64));
        Self {
            magnetization,
            median: passed.get((times.len() - 1) / 2).copied(),
            times,
            never,
            time,
        }
    }
}
