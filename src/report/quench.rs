//! The files of a quench.

use std::slice::from_ref;

use super::ageing::write_ageing;
use super::configurations::{Set, write_configurations};
use super::disorder::write_samples;
use super::figure::write_figures;
use super::film::write_film;
use super::labels::order_column;
use super::page::Page;
use super::png::Provenance;
use super::quench_figures::Figures;
use super::snapshot::write_final;
use super::spectrum::write_spectra;
use super::table::write_csv;
use super::{Table, captions, lead, measured, methods};
use crate::Result;
use crate::job::{FRAMES, Files, Folder, Report, Style};
use crate::stats::Measured;
use crate::study::{Quench, QuenchSummary, Row};

impl Report for Quench {
    fn write_files(
        &mut self,
        summary: &QuenchSummary,
        folder: &Folder,
        style: &Style,
    ) -> Result<()> {
        let provenance = Provenance::new(&summary.parameters);
        write_series(folder, self)?;
        let correlations = self
            .correlations()
            .flat_map(|(sweep, curve)| curve.into_iter().map(move |(r, c)| (sweep, r, c)));
        write_csv(folder, "correlation.csv", &["sweep", "distance", "correlation"], correlations)?;
        if let Some(passage) = &summary.first_passage {
            write_csv(
                folder,
                "first_passage.csv",
                &["chain", "sweep"],
                passage.times.iter().enumerate(),
            )?;
        }
        if !self.ageing().is_empty() {
            write_ageing(folder, self.ageing())?;
        }
        if self.settings().correlations {
            write_spectra(folder, self.spectra())?;
        }
        #[cfg(feature = "figures")]
        self.scattering()
            .iter()
            .try_for_each(|own| super::spectrum::write_scattering(folder, own, &provenance))?;
        let figures = write_figures(
            folder,
            Figures { quench: self, summary }.all(),
            &provenance,
            &style.paper,
        )?;
        let strip =
            write_film(folder, &self.settings().setup.model, self.frames(), style, &provenance)?;
        let mut page = Page::new(
            "Time evolution",
            (&summary.parameters, summary.parameters.seed),
            lead::of_quench(summary),
            &summary.notes,
        );
        page.figures(figures, captions::QUENCH);
        page.strip(strip, "Chain 0 at some times t, in sweeps.");
        page.tables([("Averages over the chains", self.table(summary))]);
        page.write(folder, &methods::of_quench(summary), "")?;
        let model = &summary.parameters.model;
        let ((configurations, times), protocol) =
            (self.configurations(), &self.settings().setup.protocol);
        let set = |time| {
            let scheduled = protocol.schedule.as_ref().map(|schedule| schedule.at(time as u64));
            Set::new(time, model, scheduled.or(summary.parameters.temperature))
        };
        write_configurations(
            folder,
            configurations,
            &Vec::from_iter(times.into_iter().map(set)),
            1,
        )?;
        write_samples(folder, model, 0..model.samples(), style)?;
        write_final(folder, self.simulation(), style, &provenance)
    }

    /// A `report.html` of the user's own is no reason to refuse the job. Ours then takes another name.
    fn files(&self, style: &Style) -> Files {
        let (settings, frames) = (self.settings(), format!("{FRAMES}#.png"));
        let passage = ["first_passage.csv", "first_passage.png", "first_passage.svg"];
        let cycles = settings.setup.protocol.field_schedule.is_some();
        Files::new(&["series.csv", "correlation.csv", "animation.png", "strip.png", &frames])
            .and_figures(&["trace", "growth", "correlation", "collapse", "relaxation"])
            .and_if(!settings.waiting_times.is_empty(), &["ageing.csv", "ageing.png", "ageing.svg"])
            .and_if(style.film.gif, &["animation.gif"])
            .and_if(settings.persistence, &["persistence.png", "persistence.svg"])
            .and_if(settings.correlations, &["structure_factor.csv", "structure_factor_2d.png"])
            .and_figures(if settings.correlations { &["structure_factor"] } else { &[] })
            .and_if(cycles, &["hysteresis.png", "hysteresis.svg"])
            .and_if(settings.stop_at_magnetization.is_some(), &passage)
            .and_configurations(settings.configurations, from_ref(&settings.setup.model))
            .and_final(&settings.setup.model, style)
            .and_overlap(&settings.setup, style)
            .and_samples(&settings.setup.model, style)
    }
}

impl Quench {
    /// Some rows of the series, for people.
    pub(crate) fn table(&self, summary: &QuenchSummary) -> Table {
        let order = order_column(&summary.parameters.model);
        // An ordered state that relaxes has no domains.
        let names = [
            Some("energy"),
            Some("magnetization"),
            order,
            summary.z.is_none().then_some("domain size"),
            self.settings().persistence.then_some("persistence"),
        ];
        let mut table =
            Table::new(&Vec::from_iter(["sweep"].into_iter().chain(names.into_iter().flatten())));
        let rows = self.series();
        for row in rows.iter().rev().step_by(rows.len().div_ceil(9)).rev() {
            let values = [
                row.energy,
                row.magnetization,
                row.order_parameter,
                row.domain_size,
                row.persistence,
            ]
            .map(measured);
            let shown =
                values.into_iter().zip(names).filter_map(|(value, name)| name.and(Some(value)));
            table.row([row.sweep.to_string()].into_iter().chain(shown));
        }
        table
    }
}

fn write_series(folder: &Folder, quench: &Quench) -> Result<()> {
    let setup = &quench.settings().setup;
    type Column<'a> = (String, Box<dyn Fn(&Row) -> Option<f64> + 'a>);
    type Quantity = (&'static str, fn(&Row) -> Measured);
    let quantities: [Quantity; 5] = [
        ("energy", |row| row.energy),
        ("magnetization", |row| row.magnetization),
        ("domain_size", |row| row.domain_size),
        (order_column(&setup.model).unwrap_or_default(), |row| row.order_parameter),
        (if quench.settings().persistence { "persistence" } else { "" }, |row| row.persistence),
    ];
    let quantities = &Vec::from_iter(quantities.into_iter().filter(|own| !own.0.is_empty()));
    let mut columns: Vec<Column> = Vec::new();
    for (name, get) in quantities {
        columns.push((name.to_string(), Box::new(|row| get(row).mean)));
    }
    for (name, get) in quantities.iter().filter(|_| setup.chains > 1) {
        columns.push((format!("{name}_error"), Box::new(|row| get(row).error)));
    }
    for (name, schedule) in
        [("temperature", &setup.protocol.schedule), ("field", &setup.protocol.field_schedule)]
    {
        if let Some(schedule) = schedule {
            columns.push((name.into(), Box::new(|row| Some(schedule.at(row.sweep)))));
        }
    }
    let header: Vec<&str> =
        ["sweep"].into_iter().chain(columns.iter().map(|column| &*column.0)).collect();
    let cells =
        |row: &Row| (row.sweep, columns.iter().map(|column| column.1(row)).collect::<Vec<_>>());
    write_csv(folder, "series.csv", &header, quench.series().iter().map(cells))
}
