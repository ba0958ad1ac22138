//! `isinglass run`.

use super::caller::Caller;
use crate::{Length, Run, Setup, Start, fresh_seed};
use anyhow::Result;
use clap::Args;

use super::Exit;
use super::job::{JobOptions, Presented, heading};
use super::options::{ChainOptions, DisorderOptions, ModelOptions, TemperatureOptions, values};
use crate::report::number;
use crate::study::{AverageSettings, RunSettings, RunSummary};

#[derive(Args)]
#[command(after_help = "Example:\n  isinglass run --size 1024 --temperature 2.5 --out results")]
pub struct Options {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    disorder: DisorderOptions,
    #[command(flatten)]
    temperature: TemperatureOptions,
    #[command(flatten)]
    chains: ChainOptions,
    /// Run until converged with this effective sample size
    #[arg(long, value_name = "N", default_value_t = Length::USUAL_ESS, value_parser = values::finite, help_heading = "Length")]
    ess: f64,
    /// Run exactly this many sweeps a chain instead, burn-in included
    #[arg(long, value_name = "N", value_parser = values::count::<u64>, conflicts_with = "ess", help_heading = "Length")]
    sweeps: Option<u64>,
    /// Sweeps to leave out of the averages, or `auto` to find them from the data
    #[arg(long, value_name = "N", default_value = "auto", value_parser = values::auto_count, help_heading = "Length")]
    burn_in: values::Auto<u64>,
    /// Sweeps between measurements [default: 1; up to 8 over samples]
    #[arg(long, value_name = "K", value_parser = values::count::<u64>, help_heading = "Length")]
    measure_every: Option<u64>,
    /// Measure G(r) and S(k), into correlation.csv and structure_factor.csv
    #[arg(long, requires = "out", help_heading = "Output")]
    correlations: bool,
    /// Then draw N independent configurations, into configurations.npy
    #[arg(long, value_name = "N", value_parser = values::count::<usize>, requires = "out", help_heading = "Output")]
    configurations: Option<usize>,
    #[command(flatten)]
    job: JobOptions,
}

impl Options {
    pub fn execute(self, caller: &Caller) -> Result<Exit> {
        let start = self.chains.start(Start::Mixed, caller)?;
        let seed = self.chains.seed.unwrap_or_else(fresh_seed);
        let model =
            self.disorder.applied_to(self.model.model(&start, caller)?, &self.model, seed)?;
        let beta = self.temperature.beta(&model)?;
        let dynamics = self.chains.request().automatic(&model, beta)?;
        let setup = Setup::new(model, dynamics, beta, seed);
        let settings = RunSettings {
            setup: Setup { start, chains: self.chains.chains.unwrap_or(setup.chains), ..setup },
            length: self.sweeps.map_or(Length::Ess(self.ess), Length::Sweeps),
            burn_in: self.burn_in.0,
            measure_every: self.measure_every.unwrap_or(1),
            max_sweeps: None,
            correlations: self.correlations,
            configurations: self.configurations.unwrap_or(0),
        };
        if settings.setup.model.needs_average() {
            let (chains, measure_every, command) =
                (self.chains.chains, self.measure_every, caller.command.clone());
            let settings = AverageSettings {
                chains,
                measure_every,
                command,
                ..AverageSettings::of_run(settings)
            };
            return self.job.execute(settings, self.chains.unstated(), caller);
        }
        self.job.execute(settings, self.chains.unstated(), caller)
    }
}

impl Presented for Run {
    fn text(&self, summary: &RunSummary) -> String {
        text(summary)
    }
}

fn text(summary: &RunSummary) -> String {
    let table = summary.table();
    let acceptance = summary
        .acceptance
        .map_or(String::new(), |acceptance| format!(", acceptance {}", number(acceptance, 3)));
    let ladder =
        summary.tempering.as_ref().map_or(String::new(), |tempering| format!("{tempering}\n"));
    let drawn = summary.configurations.map_or(String::new(), |drawn| format!("{drawn}.\n"));
    let notes: String =
        summary.notes.iter().map(|note| format!("\n{}", note.with_options())).collect();
    format!(
        "{}\n{table}\nBurn-in {} sweeps{acceptance}.\n{ladder}{drawn}{}{notes}",
        heading(&summary.parameters, &summary.effort),
        summary.burn_in,
        summary.verdict.message().with_options()
    )
}
