//! Chooses the reader for a file of cities or a tour.

use std::path::Path;

use super::instance::{Cities, Metric, Rule};
use super::{table, tsplib};
use crate::error::{Result, invalid, require};
use crate::message::METRIC;

impl Cities {
    /// Reads a TSPLIB file, a table of coordinates or a cost matrix. Only a table takes a metric.
    pub fn read(path: &Path, metric: Option<Metric>) -> Result<Self> {
        let cities =
            if tsplib::is_tsplib(path)? { tsplib::read(path)? } else { table::read(path, metric)? };
        require!(
            metric.is_none() || matches!(cities.rule, Rule::Plain(_)),
            "{} sets its own costs, so `{METRIC}` does not apply",
            path.display()
        );
        Ok(Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            ..cities
        })
    }

    /// Reads a tour of these cities: a TSPLIB tour, a list of numbers from 1, or our `tour.csv`.
    pub fn read_tour(&self, path: &Path) -> Result<Vec<usize>> {
        let read = if tsplib::is_tsplib(path)? { tsplib::read_tour } else { table::read_tour };
        let mut numbers = read(path)?;
        numbers.truncate(numbers.iter().take_while(|&&number| number != -1.0).count());
        if numbers.len() == self.count + 1 && numbers.first() == numbers.last() {
            numbers.pop();
        }
        tsplib::permutation(&numbers, self.count)
            .map_err(|cause| invalid!("{} is no tour: {cause}", path.display()))
    }
}
