//! The files of perfect samples.

use std::slice::from_ref;
use std::sync::Arc;

use serde_json::json;

use super::configurations::{Set, write_configurations};
use super::distributions::{self, Labelled, write_distributions};
use super::figure::{Figure, Panel, Series, write_figures};
use super::notation::temperature_text;
use super::png::Provenance;
use super::run::write_series;
use super::snapshot::{write_final, write_spins};
use crate::Result;
use crate::engine::{Simulation, locked};
use crate::job::{Files, Folder, Report, SAMPLES, Searching, Style};
use crate::stats::Measured;
use crate::study::{ExactSamples, ExactSettings, Sampler, size_of};

impl Report for Searching<Sampler> {
    fn files(&self, style: &Style) -> Files {
        let ExactSettings { ref model, keep_all, configurations, .. } = self.search().settings;
        Files::new(&["series.csv", "distribution.csv"])
            .and_figures(&["coalescence", "distribution"])
            .and_configurations(configurations, from_ref(model))
            .and_final(model, style)
            .and_if(keep_all, &[&format!("{SAMPLES}#.png")])
            .and_if(keep_all && style.npy, &[&format!("{SAMPLES}#.npy")])
    }

    fn write_files(
        &mut self,
        found: &Arc<ExactSamples>,
        folder: &Folder,
        style: &Style,
    ) -> Result<()> {
        found.write_files(folder, style)
    }
}

impl ExactSamples {
    fn write_files(&self, folder: &Folder, style: &Style) -> Result<()> {
        let (model, route) = (self.model.to_string(), self.route.to_string());
        // A sample is written once, before it is known whether the whole set will be exact.
        let parameters =
            json!({"command": "exact", "model": model, "beta": self.beta, "seed": self.seed});
        let mut of_set = parameters.clone();
        of_set["exact"] = self.exact.into();
        let provenance = Provenance::new(&of_set);
        write_series(folder, &self.model, self.series.iter().map(|&row| (0, row)))?;
        let counts = self.coalescence_times.iter().map(|(&time, &count)| {
            (time as f64, Measured::new(count as f64, (count as f64).sqrt()))
        });
        let panel = Panel::new(
            "start before time 0 (sweeps)",
            "samples that first met",
            [Series::points(counts).colour(0).label(&route)],
        );
        let found = &self.distributions();
        let (size, temperature, converged) = (size_of(&self.model), self.temperature, self.exact);
        let found = [Labelled { size, temperature, algorithm: &route, converged, found }];
        write_distributions(folder, &self.model, &found)?;
        let model = format!("{model}, T = {}", temperature_text(temperature, 7));
        let distribution = distributions::figure(&self.model, &model, &found);
        write_figures(
            folder,
            [Figure::new("coalescence", model, [panel.log_x().ticks_at_data()]), distribution],
            &provenance,
            &style.paper,
        )?;
        if let Some(first) = self.states.first() {
            write_final(folder, &mut Simulation::holding(&self.model, first)?, style, &provenance)?;
        }
        if let Some(drawn) = self.configurations {
            // Later samples may have come in since this result was taken.
            let set = Set { count: drawn.count, ..Set::new(0, &self.model, self.temperature) };
            write_configurations(folder, &locked(&self.collected), &[set], 1)?;
        }
        if self.keep_all {
            self.write_new_samples(folder, style, &Provenance::new(&parameters))?;
        }
        Ok(())
    }

    fn write_new_samples(
        &self,
        folder: &Folder,
        style: &Style,
        provenance: &Provenance,
    ) -> Result<()> {
        let (path, last_style, saved) = &mut *self.saved.lock().expect("no writer panics");
        if path != folder.path()
            || last_style != style
            || !folder.holds(&format!("{SAMPLES}000000.png"))
        {
            (*path, *last_style, *saved) = (folder.path().to_owned(), *style, 0);
        }
        for (index, words) in self.states.iter().enumerate().skip(*saved) {
            let mut state = Simulation::holding(&self.model, words)?;
            write_spins(folder, &format!("{SAMPLES}{index:06}"), &mut state, style, provenance)?;
            *saved = index + 1;
        }
        Ok(())
    }
}
