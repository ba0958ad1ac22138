//! The files of a run.

use std::collections::BTreeMap;
use std::slice::from_ref;

use super::configurations::{Set, write_configurations};
use super::correlations::{self, write_correlations};
use super::disorder::write_samples;
use super::distributions::{self, Labelled, write_distributions};
use super::figure::{Figure, Panel, Series, write_figures};
use super::labels::{ENERGY, TIME, has_free_order, order_column, order_label};
use super::page::Page;
use super::png::Provenance;
use super::points::cell;
use super::snapshot::write_final;
use super::table::write_csv;
use super::{Table, captions, lead, methods, number, with_error};
use crate::Result;
use crate::choice::Choice;
use crate::job::{Files, Folder, Report, Style};
use crate::measure::{Estimate, Observable};
use crate::model::{Measurement, Model};
use crate::study::{Parameters, Run, RunSummary, size_of};

/// More chains than this would only hide each other.
const CHAINS_DRAWN: usize = 6;

impl Report for Run {
    fn write_files(&mut self, summary: &RunSummary, folder: &Folder, style: &Style) -> Result<()> {
        let provenance = Provenance::new(&summary.parameters);
        let chains = (0..summary.parameters.chains)
            .flat_map(|chain| self.series(chain).map(move |row| (chain, row)));
        write_series(folder, &summary.parameters.model, chains)?;
        let Parameters { model, temperature, dynamics, .. } = &summary.parameters;
        let found = [Labelled {
            size: size_of(model),
            temperature: *temperature,
            algorithm: dynamics.algorithm().name(),
            converged: summary.converged,
            found: &self.distributions(summary),
        }];
        write_distributions(folder, model, &found)?;
        let distribution = distributions::figure(model, title(summary), &found);
        let curves = self.correlations(summary);
        write_correlations(folder, &curves)?;
        let mut figures = vec![trace(self, summary), autocorrelation(self, summary), distribution];
        figures.extend(correlations::figures(&curves, &title(summary), ""));
        let lead = lead::of_averages(
            model,
            &summary.observables,
            summary.converged,
            &summary.verdict.message(),
        );
        let mut page = Page::new(
            "Equilibrium averages",
            (&summary.parameters, summary.parameters.seed),
            lead,
            &summary.notes,
        );
        page.tables([("Averages", summary.table())]);
        page.figures(
            write_figures(folder, figures, &provenance, &style.paper)?,
            captions::EQUILIBRIUM,
        );
        page.write(folder, &methods::of_run(summary), "")?;
        if summary.configurations.is_some_and(|drawn| drawn.count > 0) {
            let set =
                Set { converged: Some(summary.converged), ..Set::new(0, model, *temperature) };
            write_configurations(folder, self.configurations(), &[set], 1)?;
        }
        write_samples(folder, model, 0..model.samples(), style)?;
        write_final(folder, self.simulation(), style, &provenance)
    }

    /// A `report.html` of the user's own is no reason to refuse the job. Ours then takes another name.
    fn files(&self, style: &Style) -> Files {
        Files::new(&["series.csv", "distribution.csv"])
            .and_figures(&["trace", "autocorrelation", "distribution"])
            .and_configurations(
                self.settings().configurations,
                from_ref(&self.settings().setup.model),
            )
            .and_correlations(self.settings().correlations)
            .and_final(&self.settings().setup.model, style)
            .and_overlap(&self.settings().setup, style)
            .and_samples(&self.settings().setup.model, style)
    }
}

impl RunSummary {
    /// The averages, for people.
    pub(crate) fn table(&self) -> Table {
        estimates(&self.observables, if self.converged { "no error" } else { "not converged" })
    }
}

/// From rows of a chain, a sweep and its measurement.
pub(super) fn write_series(
    folder: &Folder,
    model: &Model,
    rows: impl Iterator<Item = (usize, (u64, Measurement))>,
) -> Result<()> {
    let header = [
        "chain",
        "sweep",
        "energy",
        "magnetization",
        "acceptance",
        order_column(model).unwrap_or_default(),
    ];
    let rows = rows.map(|(chain, (sweep, m))| {
        ((chain, sweep, m.energy, m.magnetization, m.acceptance), m.sublattice_order)
    });
    if order_column(model).is_some() {
        write_csv(folder, "series.csv", &header, rows)
    } else {
        write_csv(folder, "series.csv", &header[..5], rows.map(|row| row.0))
    }
}

fn trace(run: &Run, summary: &RunSummary) -> Figure {
    let model = &summary.parameters.model;
    let panel = |label, quantity: &dyn Fn(&Measurement) -> f64, exact: Option<f64>| {
        let mut series = Vec::new();
        let chains: Vec<Vec<_>> = (0..summary.parameters.chains.min(CHAINS_DRAWN))
            .map(|chain| {
                run.series(chain).map(|(sweep, row)| (sweep as f64, quantity(&row))).collect()
            })
            .collect();
        // The first sweeps lie so far out that they would flatten everything else.
        let shown = |point: &&(f64, f64)| {
            point.0 >= (summary.effort.sweeps / 200).min(summary.burn_in / 2) as f64
        };
        for (chain, points) in chains.iter().enumerate() {
            let points: Vec<_> = points.iter().filter(shown).copied().collect();
            series.push(Series::trace(&points).colour(chain).label(format!("chain {chain}")));
        }
        if summary.burn_in > 0 {
            series.push(Series::mark(summary.burn_in as f64).label("end of burn-in"));
        }
        series.extend(exact.map(|exact| {
            Series::dashed([0, summary.effort.sweeps].map(|t| (t as f64, exact)))
                .label("exact mean")
        }));
        Panel::new(TIME, label, series)
    };
    let energy = panel(ENERGY, &|row| row.energy, summary.observables[&Observable::Energy].exact);
    // Clusters reverse the whole lattice all the time, and the signed value would fill the panel.
    let order = if summary.parameters.dynamics.algorithm().is_local() || !model.is_unbiased() {
        panel(order_label(model), &|row| model.order(row), None)
    } else {
        panel("order parameter |m|", &|row| model.order(row).abs(), None)
    };
    let order = has_free_order(model, summary.parameters.dynamics).then_some(order);
    Figure::new("trace", &summary.parameters, [energy].into_iter().chain(order))
}

fn autocorrelation(run: &Run, summary: &RunSummary) -> Figure {
    let quantities =
        [("e", Observable::Energy), ("|m|", Observable::abs_order(&summary.parameters.model))];
    let tau = |observable| summary.observables[&observable].tau_int;
    let longest =
        quantities.iter().filter_map(|&(_, observable)| tau(observable)).fold(0.5, f64::max);
    let curve = |(index, (name, observable)): (usize, (&str, Observable))| {
        let points = run.autocorrelation(summary, observable, 8.0 * longest);
        let label = match tau(observable) {
            Some(tau) if summary.converged => format!("{name}, τ_int = {}", number(tau, 3)),
            _ => name.to_owned(),
        };
        Series::trace(&points).colour(index).label(label)
    };
    let mut series: Vec<_> = quantities.into_iter().enumerate().map(curve).collect();
    series.push(Series::level(0.0, &series));
    Figure::new(
        "autocorrelation",
        title(summary),
        [Panel::new("lag t (sweeps)", "autocorrelation ρ(t)", series)],
    )
}

fn title(summary: &RunSummary) -> String {
    format!("{}{}", summary.parameters, if summary.converged { "" } else { " (not converged)" })
}

/// `lacking` stands in place of a missing error.
pub(crate) fn estimates(observables: &BTreeMap<Observable, Estimate>, lacking: &str) -> Table {
    let mut table = Table::new(&["per site", "estimate", "exact", "τ_int", "ESS", "R-hat"]);
    for (observable, estimate) in observables {
        let tau = estimate
            .tau_int_below
            .map_or_else(|| cell(estimate.tau_int, 3), |bound| format!("< {bound}"));
        let r_hat = estimate.r_hat.map_or(String::new(), |r_hat| format!("{r_hat:.3}"));
        table.row([
            observable.to_string(),
            value(estimate, lacking),
            cell(estimate.exact, 9),
            tau,
            cell(estimate.ess, 3),
            r_hat,
        ]);
    }
    table
}

fn value(estimate: &Estimate, lacking: &str) -> String {
    match (estimate.mean, estimate.error) {
        (Some(mean), Some(error)) => with_error(mean, error),
        (Some(mean), None) => format!("{} {lacking}", number(mean, 4)),
        (None, _) => "undefined".into(),
    }
}
