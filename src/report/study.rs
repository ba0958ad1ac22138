//! The tables and files of a study.

use serde_json::json;

use super::configurations::{Set, write_configurations};
use super::disorder::write_samples;
use super::distributions::{self, Labelled, write_distributions};
use super::figure::write_figures;
use super::free_energy::{self, write_free_energies};
use super::labels::{size_label, size_symbol};
use super::notation::temperature_text;
use super::page::Page;
use super::png::Provenance;
use super::points::{
    cell, drawn_configurations, dynamic_exponents, flat, list, mark, meetings, scaled, title,
    with_parts,
};
use super::table::{write_csv, write_rows};
use super::{Table, captions, lead, measured, methods, scan, slowing};
use crate::error::{Error, Result};
use crate::job::{Files, Folder, Report, Style};
use crate::measure::Observable;
use crate::stats::Measured;
use crate::study::{Aim, Point, Scaling, Study, StudySummary};

const MAX_SNAPSHOTS: usize = 21;

impl StudySummary {
    /// The model, without its size, and what m stands for unless it is the magnetisation.
    pub fn title(&self) -> String {
        title(&self.model)
    }

    pub(super) fn is_scan(&self) -> bool {
        matches!(self.settings.aim, Aim::Scan { .. })
    }

    pub(super) fn has_lengths(&self) -> bool {
        self.points.iter().any(|own| own.observables.contains_key(&Observable::CorrelationLength))
    }

    /// The results for people, each table with its heading, the conclusions last.
    pub(crate) fn tables(&self) -> Vec<(&'static str, Table)> {
        let mut tables =
            vec![("Points", if self.is_scan() { self.averages() } else { self.times() })];
        if self.settings.free_energy {
            tables.push(free_energy::table(&self.model, &self.points));
        }
        tables.extend(drawn_configurations(&self.model, &self.points));
        if self.fits.iter().any(|fit| fit.z.mean.is_some()) {
            tables.push(("Fits of τ ∝ L^z", dynamic_exponents(&self.fits)));
        }
        if let Some(scaling) = self.scaling.as_ref().filter(|found| !found.crossings.is_empty()) {
            tables
                .push(("Binder crossings, with the effective exponents there", crossings(scaling)));
            if !scaling.correlation_length_crossings.is_empty() {
                tables.push(("Crossings of ξ/L", meetings(&scaling.correlation_length_crossings)));
            }
            if scaling.critical_temperature.error.is_some() {
                tables.push(("Critical point, extrapolated to L = ∞", critical_point(scaling)));
            }
        }
        tables
    }

    fn averages(&self) -> Table {
        let length = self.has_lengths().then_some(Observable::CorrelationLength);
        let header = [
            size_symbol(&self.model),
            "T",
            "algorithm",
            "sweeps",
            "e",
            "|m|",
            "c",
            "χ of |m|",
            "Binder",
        ];
        let mut table =
            Table::new(&[&header[..], length.map(|_| "ξ/L").as_slice(), &[""]].concat());
        for point in &self.points {
            let temperature = temperature_text(point.temperature, 6);
            let labels = [
                point.size.to_string(),
                temperature,
                point.algorithm.to_string(),
                point.sweeps.to_string(),
            ];
            let values = Observable::scanned(&self.model).into_iter().chain(length);
            let values = values.map(|observable| measured(scaled(&self.model, point, observable)));
            table.row(labels.into_iter().chain(values).chain([mark(point)]));
        }
        table
    }

    fn times(&self) -> Table {
        let mut table = Table::new(&[
            "algorithm",
            size_symbol(&self.model),
            "sweeps",
            "τ_int of |m|",
            "τ_int of e",
            "τ_exp of m",
            "ESS a second",
            "",
        ]);
        for point in &self.points {
            let kinds = [
                Observable::abs_order(&self.model),
                Observable::Energy,
                Observable::order(&self.model),
            ];
            let times =
                kinds.map(|kind| point.times.get(&kind).copied().map_or(String::new(), measured));
            let labels =
                [point.algorithm.to_string(), point.size.to_string(), point.sweeps.to_string()];
            table.row(
                labels.into_iter().chain(times).chain([cell(point.ess_per_second, 3), mark(point)]),
            );
        }
        table
    }
}

fn crossings(scaling: &Scaling) -> Table {
    let mut table = Table::new(&["sizes", "T", "Binder", "ν", "γ/ν", "β/ν"]);
    for at in &scaling.crossings {
        let values = [at.temperature, at.binder, at.nu, at.gamma_over_nu, at.beta_over_nu];
        let sizes = format!("{} and {}", at.sizes[0], at.sizes[1]);
        table.row([sizes].into_iter().chain(values.map(measured)));
    }
    table
}

fn critical_point(scaling: &Scaling) -> Table {
    let sizes = format!("from L = {}", list(&scaling.fitted_sizes));
    let mut table = Table::new(&[&sizes, "value", "statistical", "systematic"]);
    for (name, value) in [
        ("T_c", scaling.critical_temperature),
        ("β_c", scaling.critical_beta),
        ("Binder", scaling.critical_binder),
        ("ξ/L", scaling.critical_length_ratio),
        ("ν", scaling.nu),
        ("γ/ν", scaling.gamma_over_nu),
        ("β/ν", scaling.beta_over_nu),
    ] {
        if value.mean.is_some() {
            table.row([name.into()].into_iter().chain(with_parts(value)));
        }
    }
    table
}

fn label(point: &Point) -> String {
    format!("T = {}", temperature_text(point.temperature, 5))
}

/// Writes the snapshots of a scan as `strip.png`, if it has any, and adds them to its page.
#[cfg(feature = "figures")]
fn write_snapshots(
    model: &crate::Model,
    outcomes: &[std::borrow::Cow<crate::study::Outcome>],
    page: &mut Page,
    folder: &Folder,
    style: &Style,
    provenance: &Provenance,
) -> Result<()> {
    let pictures: Vec<_> = outcomes
        .iter()
        .filter_map(|outcome| Some((label(&outcome.point), outcome.snapshot.as_ref()?)))
        .collect();
    if !pictures.is_empty() {
        let chosen: Vec<_> =
            pictures.iter().step_by(pictures.len().div_ceil(MAX_SNAPSHOTS)).cloned().collect();
        let png = super::montage::strip(model, &chosen, style, provenance)
            .map_err(Error::io(folder.path()))?;
        folder.write_bytes("strip.png", &png)?;
        page.strip(Some(png), "The largest lattice at the end of its run at each temperature.");
    }
    Ok(())
}

impl Report for Study {
    fn write_files(
        &mut self,
        summary: &StudySummary,
        folder: &Folder,
        style: &Style,
    ) -> Result<()> {
        let outcomes = self.outcomes();
        let provenance = Provenance::new(
            &json!({"command": summary.settings.command, "model": summary.title(), "seed": summary.seed}),
        );
        let times = [
            ("int", Observable::abs_order(&summary.model)),
            ("int", Observable::Energy),
            ("exp", Observable::order(&summary.model)),
        ];
        let times = if summary.is_scan() { &[] } else { &times[..] };
        let rows: Vec<_> = summary.points.iter().map(|point| flat(point, times)).collect();
        write_rows(folder, &format!("{}.csv", summary.command), &rows)?;
        if let Some(scaling) = &summary.scaling {
            let names = Observable::scanned(&summary.model)
                .into_iter()
                .chain([Observable::CorrelationLength])
                .flat_map(|name| [name.to_string(), format!("{name}_error")]);
            let header: Vec<_> = ["size", "temperature", "beta"]
                .map(String::from)
                .into_iter()
                .chain(names)
                .collect();
            let rows = scaling.curves.iter().map(|at| {
                let cells = |value: Measured| (value.mean, value.error);
                (
                    at.size,
                    1.0 / at.beta,
                    at.beta,
                    at.values.map(cells),
                    cells(at.correlation_length),
                )
            });
            write_csv(folder, "reweighted.csv", &header, rows)?;
        }
        let (configurations, points) = self.configurations();
        let sets = Vec::from_iter(points.into_iter().map(|(number, model, point)| Set {
            converged: Some(point.converged),
            ..Set::new(number, model, point.temperature)
        }));
        write_configurations(folder, configurations, &sets, summary.settings.models.len())?;
        summary
            .settings
            .models
            .iter()
            .try_for_each(|model| write_samples(folder, model, 0..1, style))?;
        let figures = if summary.is_scan() {
            let found = Vec::from_iter(
                outcomes
                    .iter()
                    .filter(|outcome| summary.settings.asks_for(outcome.point.beta))
                    .map(|outcome| Labelled::of_point(&outcome.point, &outcome.distributions)),
            );
            write_distributions(folder, &summary.model, &found)?;
            if summary.settings.free_energy {
                write_free_energies(folder, &summary.points, &summary.hotter_points)?;
            }
            let critical = summary.scaling.as_ref().and_then(|own| own.critical_temperature.mean);
            scan::figures(summary)
                .into_iter()
                .chain(
                    summary.settings.free_energy.then(|| {
                        free_energy::figure(&summary.model, summary.title(), &summary.points)
                    }),
                )
                .chain(distributions::figures(&summary.model, &summary.title(), critical, &found))
                .collect()
        } else {
            slowing::figures(summary, &outcomes)
        };

        let (subject, captions) = captions::of_study(summary.is_scan());
        let mut page = Page::new(
            subject,
            (&summary.title(), summary.seed),
            lead::of_study(summary),
            &summary.notes,
        );
        let tables = page.short_tables(summary.tables());
        page.figures(write_figures(folder, figures, &provenance, &style.paper)?, captions);
        #[cfg(feature = "figures")]
        write_snapshots(&summary.model, &outcomes, &mut page, folder, style, &provenance)?;
        page.tables(tables);
        for point in summary.points.iter().filter(|point| !point.converged) {
            let (size, verdict) =
                (size_label(&summary.model, point.size), point.verdict.with_options());
            page.paragraph(&format!("{size}, {}, {}. {verdict}", label(point), point.algorithm));
        }
        page.write(folder, &methods::of_study(summary), &summary.settings.command)
    }

    fn files(&self, style: &Style) -> Files {
        let files = match self.settings().aim {
            Aim::Scan { snapshots, .. } => {
                Files::new(&["report.html", "scan.csv", "reweighted.csv", "distribution.csv"])
                    .and_figures(&["energy", "magnetization", "specific_heat", "susceptibility"])
                    .and_figures(&["binder", "correlation_length"])
                    .and_figures(&["collapse", "distribution", "distribution_collapse"])
                    .and_free_energy(self.settings().free_energy)
                    .and_configurations(self.settings().configurations, &self.settings().models)
                    .and_if(snapshots, &["strip.png"])
            }
            Aim::Slowing { .. } => Files::new(&["report.html", "slowing.csv"]).and_figures(&[
                "tau",
                "autocorrelation",
                "cost",
            ]),
        };
        self.settings().models.iter().fold(files, |files, model| files.and_samples(model, style))
    }
}
