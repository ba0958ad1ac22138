//! The tables and files of a study.

use serde_json::json;

use super::figure::write_figures;
use super::notation::temperature_text;
use super::page::Page;
use super::png::Provenance;
use super::points::{cell, dynamic_exponents, flat, list, mark, title, with_parts};
use super::table::{write_csv, write_rows};
use super::{Table, measured, scan, slowing};
use crate::error::{Error, Result};
use crate::job::{Files, Folder, Report, Style};
use crate::measure::Observable;
use crate::study::{Aim, Point, Scaling, Study, StudySummary};

const MAX_SNAPSHOTS: usize = 21;

impl StudySummary {
    /// The model, without its size, and what m stands for unless it is the magnetisation.
    pub fn title(&self) -> String {
        title(&self.model)
    }

    fn is_scan(&self) -> bool {
        matches!(self.settings.aim, Aim::Scan { .. })
    }

    /// The results for people, each table with its heading, the conclusions last.
    pub(crate) fn tables(&self) -> Vec<(&'static str, Table)> {
        let mut tables =
            vec![("Points", if self.is_scan() { self.averages() } else { self.times() })];
        if self.settings.free_energy {
            tables.push(("Free energy and entropy per site", self.free_energies()));
        }
        if self.fits.iter().any(|fit| fit.z.mean.is_some()) {
            tables.push(("Fits of τ ∝ L^z", dynamic_exponents(&self.fits)));
        }
        if let Some(scaling) = self.scaling.as_ref().filter(|found| !found.crossings.is_empty()) {
            tables
                .push(("Binder crossings, with the effective exponents there", crossings(scaling)));
            if scaling.critical_temperature.error.is_some() {
                tables.push(("Critical point, extrapolated to L = ∞", critical_point(scaling)));
            }
        }
        tables
    }

    fn averages(&self) -> Table {
        let mut table = Table::new(&[
            "L",
            "T",
            "algorithm",
            "sweeps",
            "e",
            "|m|",
            "c",
            "χ of |m|",
            "Binder",
            "",
        ]);
        for point in &self.points {
            let temperature = temperature_text(point.temperature, 6);
            let labels = [
                point.size.to_string(),
                temperature,
                point.algorithm.to_string(),
                point.sweeps.to_string(),
            ];
            let values = Observable::scanned(&self.model)
                .map(|observable| measured(point.observables[&observable].into()));
            table.row(labels.into_iter().chain(values).chain([mark(point)]));
        }
        table
    }

    fn free_energies(&self) -> Table {
        let known = self.model.exact(1.0).is_some();
        let header = ["L", "T", "f", "s", "exact f", "exact s"];
        let mut table = Table::new(&header[..if known { 6 } else { 4 }]);
        for point in &self.points {
            if summary.settings.free_energy {
                write_rows(folder, "free_energy.csv", &scan::free_energy_rows(summary))?;
            }
            scan::figures(summary)
        } else {
            slowing::figures(summary, &outcomes)
        };

        let mut page = Page::new(&format!("isinglass {}: {}", summary.command, summary.title()));
        page.element("pre", &summary.settings.command);
        let verdict = if summary.converged {
            "Every point has converged."
        } else {
            "Not every point has converged."
        };
        page.element(
            "p",
            &format!("Seed {}, isinglass {}. {verdict}", summary.seed, env!("CARGO_PKG_VERSION")),
        );
        summary.notes.iter().for_each(|note| page.element("p", &note.with_options()));
        let mut tables = summary.tables();
        page.tables(tables.drain(1..).rev());
        page.figures(write_figures(folder, &figures, &provenance)?);
        #[cfg(feature = "figures")]
        write_snapshots(&summary.model, &outcomes, &mut page, folder, style, &provenance)?;
        page.tables(tables);
        for point in summary.points.iter().filter(|point| !point.converged) {
            page.element(
                "p",
                &format!(
                    "L = {}, {}, {}. {}",
                    point.size,
                    label(point),
                    point.algorithm,
                    point.verdict.with_options()
                ),
            );
        }
        folder.write_bytes("report.html", page.finish().as_bytes())
    }

    fn files(&self, _: &Style) -> Files {
        match self.settings().aim {
            Aim::Scan { snapshots, .. } => {
                Files::new(&["report.html", "scan.csv", "reweighted.csv"])
                    .and_figures(&["energy", "magnetization", "specific_heat", "susceptibility"])
                    .and_figures(&["binder", "collapse"])
                    .and_figures(if self.settings().free_energy { &["free_energy"] } else { &[] })
                    .and_if(self.settings().free_energy, &["free_energy.csv"])
                    .and_if(snapshots, &["strip.png"])
            }
            Aim::Slowing { .. } => Files::new(&["report.html", "slowing.csv"]).and_figures(&[
                "tau",
                "autocorrelation",
                "cost",
            ]),
        }
    }
}
