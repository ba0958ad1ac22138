//! Temperature and field as functions of time.

use serde::{Deserialize, Serialize};

use super::scale::validate_energy;
use crate::error::{Result, require};

/// The temperature and the field during one sweep.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Conditions {
    pub beta: f64,
    pub field: f64,
}

/// A value that is linear between given sweeps and constant outside them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    points: Vec<(u64, f64)>,
    cycles: u64,
}

impl Schedule {
    /// From pairs of sweep and value, in increasing order of sweeps.
    pub fn new(points: Vec<(u64, f64)>) -> Result<Self> {
        Self { points, cycles: 1 }.repeated(1)
    }

    /// Starts again after the last point, for `cycles` cycles in all.
    pub fn repeated(self, cycles: u64) -> Result<Self> {
        let schedule = Self { cycles, ..self };
        schedule.validate()?;
        Ok(schedule)
    }

    fn validate(&self) -> Result<()> {
        require!(!self.points.is_empty(), "a schedule needs at least one sweep:value pair");
        require!(self.cycles > 0, "a schedule needs at least one cycle");
        require!(
            self.cycles == 1 || self.period() > 0,
            "a schedule that ends at sweep 0 cannot be repeated"
        );
        for pair in self.points.windows(2) {
            let (before, after) = (pair[0].0, pair[1].0);
            require!(
                before < after,
                "the sweeps of a schedule must increase, but {after} follows {before}"
            );
        }
        Ok(())
    }

    /// The sweeps of one cycle.
    pub fn period(&self) -> u64 {
        self.points.last().map_or(0, |point| point.0)
    }

    /// The sweep from which the value stays as it is.
    pub fn end(&self) -> u64 {
        self.period().saturating_mul(self.cycles)
    }

    /// The value at sweep `time`.
    pub fn at(&self, time: u64) -> f64 {
        let time = match time {
            _ if time >= self.end() => self.period(),
            0 => 0,
            _ => (time - 1) % self.period() + 1,
        };
        let next = self.points.partition_point(|point| point.0 < time);
        let (end, to) = self.points[next];
        if next == 0 || end == time {
            return to;
        }
        let (start, from) = self.points[next - 1];
        from + (to - from) * ((time - start) as f64 / (end - start) as f64)
    }

    pub(crate) fn points(&self) -> &[(u64, f64)] {
        &self.points
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> {
        self.points.iter().map(|point| point.1)
    }
}

/// The temperature of a simulation, and how it and the field change with time.
///
/// The sweep that takes a lattice from time t − 1 to time t runs at the values of time t.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Protocol {
    /// The inverse temperature, infinite for T = 0.
    pub beta: f64,
    /// Temperatures that take the place of `beta`.
    pub schedule: Option<Schedule>,
    /// Fields that take the place of the model's.
    pub field_schedule: Option<Schedule>,
}

impl Protocol {
    /// One inverse temperature and the model's own field throughout.
    pub fn constant(beta: f64) -> Self {
        Self { beta, schedule: None, field_schedule: None }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require!(self.beta >= 0.0, "β is {}; it must be 0 or more", self.beta);
        if let Some(schedule) = &self.schedule {
            schedule.validate()?;
            for t in schedule.values() {
                require!(
                    t >= 0.0 && t.is_finite(),
                    "the schedule has the temperature {t}; it must be finite and 0 or more"
                );
            }
        }
        if let Some(schedule) = &self.field_schedule {
            schedule.validate()?;
            schedule.values().try_for_each(|field| validate_energy("scheduled field", field))?;
        }
        Ok(())
    }

    /// The time from which nothing changes.
    pub fn settles_at(&self) -> u64 {
        self.schedule.iter().chain(&self.field_schedule).map(Schedule::end).max().unwrap_or(0)
    }

    pub(crate) fn at(&self, time: u64, field: f64) -> Conditions {
        Conditions {
            beta: self
                .schedule
                .as_ref()
                .map_or(self.beta, |schedule| 1.0 / schedule.at(time).abs()),
            field: self.field_schedule.as_ref().map_or(field, |schedule| schedule.at(time)),
        }
    }
}

/// 1 / `beta`. Where a temperature of at most 15 digits has that very β, it is that one, as it was typed.
pub(crate) fn temperature_of(beta: f64) -> f64 {
    let typed = format!("{:.14e}", 1.0 / beta).parse().ok();
    typed.filter(|typed| 1.0 / typed == beta).unwrap_or(1.0 / beta)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_is_linear_between_its_points_and_constant_outside() {
        let schedule = Schedule::new(vec![(10, 3.0), (20, 1.0)]).unwrap();
        assert_eq!([0, 10, 15, 20, 99].map(|t| schedule.at(t)), [3.0, 3.0, 2.0, 1.0, 1.0]);
    }

    #[test]
    fn a_repeated_schedule_stops_after_its_last_cycle() {
        let once = Schedule::new(vec![(0, 1.0), (2, -1.0), (4, 1.0)]).unwrap();
        let twice = once.repeated(2).unwrap();
        assert_eq!(
            [0, 1, 4, 5, 6, 8, 10].map(|t| twice.at(t)),
            [1.0, 0.0, 1.0, 0.0, -1.0, 1.0, 1.0]
        );
    }
}
