//! Sets of configurations: one array, and a table with a row for each.

use super::array::{write_header, write_spins};
use crate::Result;
use crate::job::{Files, Folder};
use crate::model::Model;
use crate::study::{Configurations, Label, size_of};

type Sink<'a> = dyn FnMut(&Set, Label, &[u64]) -> Result<()> + 'a;

/// One set, with what all its configurations have in common.
pub(super) struct Set<'a> {
    pub number: usize,
    pub model: &'a Model,
    pub temperature: f64,
    /// For equilibrium chains.
    pub converged: Option<bool>,
    /// The most that are written.
    pub count: usize,
}

impl<'a> Set<'a> {
    pub(super) fn new(number: usize, model: &'a Model, temperature: Option<f64>) -> Self {
        let temperature = temperature.unwrap_or(f64::INFINITY);
        Self { number, model, temperature, converged: None, count: usize::MAX }
    }
}

/// The stem of the files of `model`, which is one of so many `sizes`.
fn stem(model: &Model, sizes: usize) -> String {
    if sizes > 1 { format!("configurations-{}", size_of(model)) } else { "configurations".into() }
}

impl Files {
    /// With those of [`write_configurations`], if the job is to draw a `count` of them.
    pub(super) fn and_configurations(self, count: usize, models: &[Model]) -> Self {
        models.iter().map(|model| stem(model, models.len())).fold(self, |files, stem| {
            files.and_if(count > 0, &[&format!("{stem}.npy"), &format!("{stem}.csv")])
        })
    }
}

/// Writes a pair of files for each size among the `sets`, of a job that has this many `sizes`.
pub(super) fn write_configurations(
    folder: &Folder,
    all: &Configurations,
    sets: &[Set],
    sizes: usize,
) -> Result<()> {
    for sets in sets.chunk_by(|a, b| size_of(a.model) == size_of(b.model)) {
        let (model, stem) = (sets[0].model, stem(sets[0].model, sizes));
        let for_each = |sink: &mut Sink| {
            sets.iter().try_for_each(|set| {
                all.for_each(model, [set.number, set.count], |label, words| sink(set, label, words))
            })
        };
        let mut count = 0;
        folder.write(&format!("{stem}.csv"), |file, blame| {
            let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(file);
            let more = [model.disorder.map(|_| "sample"), sets[0].converged.map(|_| "converged")];
            let header = ["temperature", "chain", "sweep", "energy", "magnetization"];
            csv.write_record(header.iter().chain(more.iter().flatten()))
                .map_err(|cause| blame(cause.into()))?;
            for_each(&mut |set, Label { sample, chain, sweep, energy, magnetization, .. }, _| {
                let sample = model.disorder.map(|disorder| disorder.first_sample + sample);
                let labels = (set.temperature, chain, sweep, energy, magnetization);
                count += 1;
                csv.serialize((labels, sample.as_slice(), set.converged.as_slice()))
                    .map_err(|cause| blame(cause.into()))
            })?;
            csv.flush().map_err(blame)
        })?;
        folder.write(&format!("{stem}.npy"), |file, blame| {
            write_header(file, model, Some(count)).map_err(blame)?;
            let mut vacancies = (usize::MAX, Vec::new());
            for_each(&mut |_, label, words| {
                if model.has_vacancies() && vacancies.0 != label.sample {
                    vacancies = (label.sample, model.sample(label.sample).vacancies());
                }
                write_spins(file, model, (0, words), &vacancies.1).map_err(blame)
            })
        })?;
    }
    Ok(())
}
