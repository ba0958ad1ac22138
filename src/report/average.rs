//! The tables and files of an average over samples.

use serde_json::json;

use super::average_figures::{FIGURES, figures};
use super::configurations::{Set, write_configurations};
use super::correlations::write_correlations;
use super::disorder::write_samples;
use super::distributions::{self, COLUMNS, Labelled};
use super::figure::write_figures;
use super::free_energy::{self, write_free_energies};
use super::labels::size_symbol;
use super::notation::temperature_text;
use super::page::Page;
use super::png::Provenance;
use super::points::{
    cell, drawn_configurations, dynamic_exponents, flat, list, mark, meetings, scaled, title,
    with_parts,
};
use super::scan::drawn;
use super::slowing::time_name;
use super::snapshot::write_final;
use super::table::{write_csv, write_rows};
use super::{Table, captions, lead, measured, methods};
use crate::choice::Choice;
use crate::error::Result;
use crate::job::{Files, Folder, Report, Style};
use crate::measure::Observable;
use crate::model::{Model, temperature_of};
use crate::study::{Average, AverageSettings, AverageSummary, Question, Transition, size_of};

impl AverageSummary {
    /// The model with its samples, and without its size unless it has only one.
    pub fn title(&self) -> String {
        let samples =
            if self.samples > 1 { format!("; {} samples", self.samples) } else { String::new() };
        match &self.only {
            Some(_) => format!(
                "{}, T = {}{samples}",
                self.model,
                temperature_text(self.points[0].temperature, 7)
            ),
            None => title(&self.model) + &samples,
        }
    }

    /// The model with the order parameter that one chain has.
    pub(super) fn spatial_model(&self) -> Model {
        Model { order_parameter: Some(self.model.spatial_order()), ..self.model.clone() }
    }

    /// P(e) and P(m) of each point.
    pub(super) fn labelled(&self) -> Vec<Labelled<'_>> {
        self.points
            .iter()
            .zip(&self.distributions)
            .map(|(point, own)| Labelled::of_point(point, own))
            .collect()
    }

    /// Those that the table of a scan shows, with their short names.
    fn shown(&self) -> Vec<(&'static str, Observable)> {
        use Observable::*;
        match self.model.order_parameter() {
            crate::model::OrderParameter::Overlap => vec![
                ("e", Energy),
                ("c", SpecificHeat),
                ("q²", OverlapSquared),
                ("Binder of q", OverlapBinder),
                ("ξ/L", OverlapCorrelationLength),
                ("link overlap", LinkOverlap),
            ],
            _ => ["e", "|m|", "c", "χ of |m|", "Binder", "ξ/L"]
                .into_iter()
                .zip(drawn(&self.model))
                .filter(|own| self.points[0].observables.contains_key(&own.1))
                .collect(),
        }
    }

    /// The results for people, each table with its heading, the conclusions last.
    pub(crate) fn tables(&self) -> Vec<(&'static str, Table)> {
        let mut tables = vec![if self.only.is_some() {
            ("Averages", self.observables())
        } else {
            ("Points", self.points())
        }];
        if self.sizes.iter().any(|size| size.tempering.is_some()) {
            tables.push(("Tempering", self.ladders()));
        }
        tables.extend(
            self.settings.free_energy.then(|| free_energy::table(&self.model, &self.points)),
        );
        tables.extend(drawn_configurations(&self.model, &self.points));
        if self.fits.iter().any(|fit| fit.z.mean.is_some()) {
            tables.push(("Fits of τ ∝ L^z", dynamic_exponents(&self.fits)));
        }
        if let Some(transition) =
            self.transition.as_ref().filter(|found| !found.crossings.is_empty())
        {
            tables.push((
                "Crossings, with the effective exponents there",
                meetings(&transition.crossings),
            ));
            if transition.critical_temperature.error.is_some() {
                tables.push(("Critical point, extrapolated to L = ∞", critical_point(transition)));
            }
        }
        tables
    }

    fn observables(&self) -> Table {
        let mut table = Table::new(&["per site", "estimate", "exact", ""]);
        for (observable, estimate) in &self.points[0].observables {
            table.row([
                observable.to_string(),
                measured((*estimate).into()),
                cell(estimate.exact, 9),
                mark(&self.points[0]),
            ]);
        }
        table
    }

    fn points(&self) -> Table {
        let times = Vec::from_iter(
            self.points[0].times.keys().rev().map(|&own| (time_name(own, false), own)),
        );
        let shown = if times.is_empty() { self.shown() } else { times };
        let names = shown.iter().map(|own| own.0);
        let mut table = Table::new(&Vec::from_iter(
            [size_symbol(&self.model), "T", "algorithm", "sweeps"]
                .into_iter()
                .chain(names)
                .chain([""]),
        ));
        for point in &self.points {
            let labels = [
                point.size.to_string(),
                temperature_text(point.temperature, 6),
                point.algorithm.to_string(),
                point.sweeps.to_string(),
            ];
            let value = |&(_, observable): &(_, Observable)| {
                point
                    .times
                    .get(&observable)
                    .copied()
                    .unwrap_or_else(|| scaled(&self.model, point, observable))
            };
            table.row(
                labels
                    .into_iter()
                    .chain(shown.iter().map(value).map(measured))
                    .chain([mark(point)]),
            );
        }
        table
    }

    fn ladders(&self) -> Table {
        let mut table = Table::new(&[
            size_symbol(&self.model),
            "temperatures",
            "up to",
            "exchange rates",
            "round trips",
            "in the slowest sample",
            "",
        ]);
        for (size, own) in
            self.sizes.iter().filter_map(|own| Some((own.size, own.tempering.as_ref()?)))
        {
            table.row([
                size.to_string(),
                own.temperatures.len().to_string(),
                temperature_text(own.temperatures[own.temperatures.len() - 1], 3),
                own.rates_text(),
                cell(Some(own.round_trips), 3),
                cell(Some(own.fewest_round_trips), 3),
                if own.houdayer { "with Houdayer's moves" } else { "" }.into(),
            ]);
        }
        table
    }
}

fn critical_point(transition: &Transition) -> Table {
    let sizes = format!("from L = {}", list(&transition.fitted_sizes));
    let mut table = Table::new(&[&sizes, "value", "statistical", "systematic"]);
    for (name, value) in [("T_c", transition.critical_temperature), ("ν", transition.nu)] {
        table.row([name.into()].into_iter().chain(with_parts(value)));
    }
    table
}

/// One row for each sample and temperature, as a stream.
fn write_sample_table(average: &Average, summary: &AverageSummary, folder: &Folder) -> Result<()> {
    // The ξ of one sample is often the root of a negative number.
    let columns = Vec::from_iter(summary.points[0].observables.keys().filter(|own| {
        !own.is_length() && ![Observable::FreeEnergy, Observable::Entropy].contains(own)
    }));
    let labels = [
        "size",
        "sample",
        "temperature",
        "beta",
        "algorithm",
        "sweeps",
        "equilibrated",
        "round_trips",
    ];
    let header =
        labels.map(String::from).into_iter().chain(columns.iter().map(ToString::to_string));
    folder.write("samples.csv", |file, blame| {
        let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(file);
        csv.write_record(header).map_err(|cause| blame(cause.into()))?;
        average.for_each_sample(|row| {
            let number = row.model.disorder.map_or(0, |disorder| disorder.first_sample) + row.index;
            let value = |column: &&Observable| {
                row.values
                    .iter()
                    .find(|own| own.0 == **column && own.1.is_finite())
                    .map(|own| own.1)
            };
            let place = (
                size_of(row.model),
                number,
                (row.beta > 0.0).then(|| temperature_of(row.beta)),
                row.beta,
                row.algorithm,
            );
            let values = Vec::from_iter(columns.iter().map(value));
            csv.serialize((place, row.sweeps, row.has_mixed, row.round_trips, values))
                .map_err(|cause| blame(cause.into()))
        })?;
        csv.flush().map_err(blame)
    })
}

fn table_name(question: Question) -> &'static str {
    match question {
        Question::Run => "run.csv",
        Question::Scan => "scan.csv",
        Question::Slowing => "slowing.csv",
    }
}

impl Report for Average {
    fn write_files(
        &mut self,
        summary: &AverageSummary,
        folder: &Folder,
        style: &Style,
    ) -> Result<()> {
        let provenance = Provenance::new(
            &json!({"command": summary.settings.command, "model": summary.title(), "seed": summary.seed}),
        );
        let times = Vec::from_iter(summary.points[0].times.keys().rev().map(|&own| ("int", own)));
        let rows = Vec::from_iter(summary.points.iter().map(|point| flat(point, &times)));
        write_rows(folder, table_name(summary.command), &rows)?;
        write_sample_table(self, summary, folder)?;
        let bins = summary.points.iter().zip(&summary.overlaps).flat_map(|(point, bins)| {
            bins.iter().map(|(q, density)| {
                (
                    point.size,
                    point.temperature,
                    point.algorithm.name(),
                    "overlap",
                    *q,
                    density.mean,
                    density.error,
                )
            })
        });
        let labelled = summary.labelled();
        let others = distributions::rows(&summary.spatial_model(), &labelled).collect::<Vec<_>>();
        write_csv(folder, "distribution.csv", &COLUMNS, bins.chain(others))?;
        if summary.settings.free_energy {
            write_free_energies(folder, &summary.points, &summary.hotter_points)?;
        }
        write_correlations(folder, &summary.correlations)?;
        let ((configurations, models), wanted) =
            (self.configurations(), summary.settings.configurations);
        let sets = models.zip(&summary.points).enumerate().map(|(number, (model, point))| Set {
            converged: Some(point.converged),
            count: wanted,
            ..Set::new(number, model, point.temperature)
        });
        let sets = Vec::from_iter(sets.filter(|_| wanted > 0));
        write_configurations(folder, configurations, &sets, summary.settings.models.len())?;
        self.own_samples()
            .try_for_each(|(model, samples)| write_samples(folder, model, samples, style))?;
        if let Some(mut chains) = self.last_states()? {
            write_final(folder, &mut chains, style, &provenance)?;
        }

        let subject = match summary.command {
            Question::Run => "Equilibrium averages",
            question => captions::of_study(question == Question::Scan).0,
        };
        let mut page = Page::new(
            subject,
            (&summary.title(), summary.seed),
            lead::of_average(summary),
            &summary.notes,
        );
        let tables = page.short_tables(summary.tables());
        page.figures(
            write_figures(folder, figures(summary), &provenance, &style.paper)?,
            captions::SAMPLES,
        );
        page.tables(tables);
        page.write(folder, &methods::of_average(summary), &summary.settings.command)
    }

    fn files(&self, style: &Style) -> Files {
        let files = Files::new(&[
            "report.html",
            table_name(self.settings().question),
            "samples.csv",
            "distribution.csv",
        ]);
        let AverageSettings { correlations, configurations, ref models, .. } = *self.settings();
        let files = files
            .and_free_energy(self.settings().free_energy)
            .and_correlations(correlations)
            .and_configurations(configurations, models);
        let files = self
            .settings()
            .models
            .iter()
            .fold(files.and_figures(FIGURES), |files, model| files.and_samples(model, style));
        self.drawn().iter().fold(files, |files, setup| {
            files.and_final(&setup.model, style).and_overlap(setup, style)
        })
    }
}
