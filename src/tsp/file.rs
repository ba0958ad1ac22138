//! Chooses the reader for a file of cities or a tour.

use std::path::Path;

use super::instance::{Cities, CityFormat, Metric, Rule};
use super::{table, tsplib};
use crate::error::{Result, invalid, require};
use crate::formats::reading::Reading;
use crate::formats::table::Header;
use crate::message::{HEADER, METRIC};

impl Cities {
    /// Reads a TSPLIB file, a table of coordinates or a cost matrix. Only a table takes a metric.
    pub fn read(path: &Path, metric: Option<Metric>) -> Result<Self> {
        Self::read_as(path, metric, None, Header::Found).map(|(cities, _)| cities)
    }

    /// The same for a file that leaves its format or its header open, with an account of it.
    pub fn read_as(
        path: &Path,
        metric: Option<Metric>,
        format: Option<CityFormat>,
        header: Header,
    ) -> Result<(Self, Reading)> {
        let is_marked = tsplib::is_tsplib(path)?;
        let (cities, reading) = if format.map_or(is_marked, |format| format == CityFormat::Tsplib) {
            require!(
                header == Header::Found,
                "{} is no table, so `{HEADER}` does not apply",
                path.display()
            );
            tsplib::read(path)?
        } else {
            table::read(path, metric, format, header)?
        };
        require!(
            metric.is_none() || matches!(cities.rule, Rule::Plain(_)),
            "{} sets its own costs, so `{METRIC}` does not apply",
            path.display()
        );
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok((Self { name, ..cities }, reading))
    }

    /// Reads a tour of these cities: a TSPLIB tour, Concorde's `.sol`, our `tour.csv`, or a list of
    /// numbers from 0 or 1.
    pub fn read_tour(&self, path: &Path) -> Result<(Vec<usize>, Reading)> {
        let (mut numbers, mut skipped) = match tsplib::is_tsplib(path)? {
            true => tsplib::read_tour(path)?,
            false => table::read_tour(path, &self.names)?,
        };
        let end = numbers.iter().take_while(|&&number| number != -1.0).count();
        if numbers.drain(end..).any(|number| number != -1.0) {
            skipped.push("the tours after the first".into());
        }
        if numbers.len() == self.count + 1 && numbers.first() == numbers.last() {
            numbers.pop();
            skipped.push("the return to the start".into());
        } else if numbers.len() == self.count + 1 && numbers[0] == self.count as f64 {
            numbers.remove(0);
            skipped.push("the count above them".into());
        }
        let first = if numbers.contains(&0.0) { 0 } else { 1 };
        let tour = tsplib::permutation(&numbers, first, self.count)
            .map_err(|cause| invalid!("{} is no tour: {cause}", path.display()))?;
        let mut reading = Reading::new(
            path,
            "a tour",
            format!("{} cities, numbered from {first} in the order of their file", self.count),
        );
        reading.skipped = skipped;
        Ok((tour, reading))
    }
}
