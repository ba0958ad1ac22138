//! The files of perfect samples.

use serde_json::json;

use super::Report;
use super::figure::{Figure, Panel, Series, write_figures};
use super::png::Provenance;
use super::run::write_series;
use super::snapshot::{write_final, write_spins};
use crate::Result;
use crate::engine::Simulation;
use crate::exact::{ExactSamples, ExactSettings};
use crate::stats::Measured;
use crate::study::{Files, Folder, SAMPLES, Style};

impl ExactSettings {
    /// The files that its result may write.
    pub fn files(&self, style: &Style) -> Files {
        Files::new(&["series.csv"])
            .and_figures(&["coalescence"])
            .and_final(style)
            .and_if(self.keep_all, &[&format!("{SAMPLES}#.png")])
            .and_if(self.keep_all && style.npy, &[&format!("{SAMPLES}#.npy")])
    }
}

impl Report for ExactSamples {
    fn report(&mut self, folder: &Folder, style: &Style) -> Result<()> {
        let (model, route) = (self.model.to_string(), self.route.to_string());
        let provenance = Provenance::new(
            &json!({"command": "exact", "model": model, "beta": self.beta, "seed": self.seed, "exact": self.exact}),
        );
        write_series(folder, &self.model, self.measurements.series().map(|row| (0, row)))?;
        let counts = self.coalescence_times.iter().map(|(&time, &count)| {
            (time as f64, Measured::new(count as f64, (count as f64).sqrt()))
        });
        let panel = Panel::new(
            "start before time 0 (sweeps)",
            "samples that first met",
            [Series::points(counts).colour(0).label(route)],
        );
        write_figures(folder, &[Figure::new("coalescence", model, [panel.log_x()])], &provenance)?;
        for (index, words) in self.states.iter().enumerate() {
            let mut state = Simulation::holding(&self.model, words)?;
            if index == 0 {
                write_final(folder, &mut state, style, &provenance)?;
            }
            if self.keep_all {
                write_spins(
                    folder,
                    &format!("{SAMPLES}{index:06}"),
                    &mut state,
                    style,
                    &provenance,
                )?;
            }
        }
        folder.write_summary(self)
    }
}
