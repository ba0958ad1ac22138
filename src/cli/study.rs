//! `isinglass scan`, `slowing` and `merge`.

use std::path::PathBuf;

use super::caller::Caller;
use crate::{Aim, Length, Report, Start, Study, StudySettings, fresh_seed};
use anyhow::Result;
use clap::Args;

use super::Exit;
use super::job::{JobOptions, Presented, speed};
use super::options::values::{self, Grid, Size};
use super::options::{
    ChainOptions, DisorderOptions, ModelOptions, OutputOptions, TemperatureOptions, bad,
};
use crate::job::{Ending, Job};
use crate::message::Message;
use crate::model::Algorithm;
use crate::report::Table;
use crate::study::{
    Average, AverageSettings, AverageSummary, Point, Question, Saved, StudySummary,
};

#[derive(Args)]
struct Common {
    /// Sizes, such as 16,32,64
    #[arg(long, value_name = "SIDES,…", value_delimiter = ',', value_parser = values::size, conflicts_with_all = ["size", "graph"], help_heading = "Model")]
    sizes: Vec<Size>,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    disorder: DisorderOptions,
    #[command(flatten)]
    chains: ChainOptions,
    /// Mark a point that has not converged after this many sweeps [default: 1e7; 1e9 for slowing]
    #[arg(long, value_name = "N", value_parser = values::count::<u64>, help_heading = "Study")]
    max_sweeps: Option<u64>,
    /// Leave smaller sizes out of the fits
    #[arg(long, value_name = "L", default_value_t = 0, hide_default_value = true, value_parser = values::count::<usize>, help_heading = "Study")]
    fit_from: usize,
    /// Do only shard I of N, counted from 0, for `merge` to join
    #[arg(long, value_name = "I/N", value_parser = values::shard, requires_all = ["seed", "out"], help_heading = "Study")]
    shard: Option<(usize, usize)>,
    #[command(flatten)]
    job: JobOptions,
}

impl Common {
    fn settings(&self, aim: Aim, caller: &Caller) -> Result<StudySettings> {
        self.job.pictures.require_apply_to(&aim)?;
        let (start, seed) =
            (self.chains.start(Start::Mixed, caller)?, self.chains.seed.unwrap_or_else(fresh_seed));
        let models = self.model.models(&self.sizes, &start, caller)?.into_iter();
        let models = models.map(|model| self.disorder.applied_to(model, &self.model, seed));
        let usual = StudySettings::new(aim, models.collect::<Result<_>>()?, Vec::new(), seed);
        let (chains, max_sweeps) = (
            self.chains.chains.unwrap_or(usual.chains),
            self.max_sweeps.unwrap_or(usual.max_sweeps),
        );
        Ok(StudySettings {
            start,
            chains,
            max_sweeps,
            fit_from: self.fit_from,
            shard: self.shard,
            command: caller.command.clone(),
            ..usual
        })
    }

    fn execute(&self, settings: StudySettings, caller: &Caller) -> Result<Exit> {
        if !settings.needs_average() {
            return self.job.execute(settings, self.chains.unstated(), caller);
        }
        let settings =
            AverageSettings { chains: self.chains.chains, ..AverageSettings::of_study(settings)? };
        self.job.execute(settings, self.chains.unstated(), caller)
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  isinglass scan --sizes 16,32,64 --temperatures 2.1:2.5:21 --snapshots --out scan"
)]
pub struct Scan {
    /// FROM:TO:COUNT, or a list such as 2.2,2.3
    #[arg(long, value_name = "GRID", value_parser = values::grid, required_unless_present = "betas", help_heading = "Study")]
    temperatures: Option<Grid>,
    /// The same as inverse temperatures
    #[arg(long, value_name = "GRID", value_parser = values::grid, conflicts_with = "temperatures", help_heading = "Study")]
    betas: Option<Grid>,
    /// Run each point until converged with this effective sample size
    #[arg(long, value_name = "N", default_value_t = Length::USUAL_ESS, value_parser = values::finite, help_heading = "Study")]
    ess: f64,
    /// Run exactly this many sweeps a chain instead
    #[arg(long, value_name = "N", value_parser = values::count::<u64>, conflicts_with_all = ["ess", "max_sweeps"], help_heading = "Study")]
    sweeps: Option<u64>,
    /// Draw the largest lattice at each temperature, as strip.png
    #[arg(long, help_heading = "Study")]
    snapshots: bool,
    /// Find the free energy and the entropy, by adding hotter runs and integrating the energy
    #[arg(long, help_heading = "Study")]
    free_energy: bool,
    /// Draw N independent configurations at each point, into configurations.npy
    #[arg(long, value_name = "N", value_parser = values::count::<usize>, requires = "out", help_heading = "Output")]
    configurations: Option<usize>,
    #[command(flatten)]
    common: Common,
}

impl Scan {
    pub fn execute(self, caller: &Caller) -> Result<Exit> {
        let length = self.sweeps.map_or(Length::Ess(self.ess), Length::Sweeps);
        let (mut settings, chains) = (
            self.common.settings(Aim::Scan { length, snapshots: self.snapshots }, caller)?,
            &self.common.chains,
        );
        settings.free_energy = self.free_energy;
        settings.configurations = self.configurations.unwrap_or(0);
        settings.betas.extend(
            self.temperatures.iter().flat_map(|grid| &grid.0).map(|temperature| 1.0 / temperature),
        );
        settings.betas.extend(self.betas.iter().flat_map(|grid| &grid.0));
        if !chains.request().is_open() {
            let smallest = settings.betas.iter().copied().fold(f64::INFINITY, f64::min);
            settings.dynamics.push(chains.request().dynamics(
                Algorithm::Metropolis,
                &settings.models[0],
                smallest,
            )?);
        }
        chains.request().require_used(&settings.dynamics)?;
        self.common.execute(settings, caller)
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  isinglass slowing --sizes 8,16,32,64 --algorithms glauber,wolff --out slowing"
)]
pub struct Slowing {
    /// The dynamics to compare [default: glauber]
    #[arg(
        long,
        value_name = "NAME,…",
        value_delimiter = ',',
        conflicts_with = "algorithm",
        help_heading = "Study"
    )]
    algorithms: Vec<Algorithm>,
    /// The relative error of τ_int that each point is to reach [default: 0.05]
    #[arg(long, value_name = "SHARE", value_parser = values::finite, help_heading = "Study")]
    precision: Option<f64>,
    #[command(flatten)]
    temperature: TemperatureOptions,
    #[command(flatten)]
    common: Common,
}

impl Slowing {
    pub fn execute(self, caller: &Caller) -> Result<Exit> {
        let mut settings = self
            .common
            .settings(Aim::Slowing { precision: self.precision.unwrap_or(0.05) }, caller)?;
        let (model, chains) = (&settings.models[0], &self.common.chains);
        let beta = if self.temperature.is_given() {
            self.temperature.beta(model)?
        } else {
            model.critical_beta()?
        };
        settings.dynamics = match &self.algorithms[..] {
            [] if chains.asks_for_auto() => {
                vec![chains.request().automatic(model, beta)?]
            }
            [] => vec![chains.request().dynamics(Algorithm::Glauber, model, beta)?],
            algorithms => algorithms
                .iter()
                .map(|&algorithm| chains.request().applied_to(algorithm, model, beta))
                .collect(),
        };
        chains.request().require_used(&settings.dynamics)?;
        settings.betas.push(beta);
        if self.precision.is_some() && settings.needs_average() {
            return Err(bad!(
                "`--precision` does not apply to an average over samples; more `--samples` reduce its errors"
            ));
        }
        self.common.execute(settings, caller)
    }
}

impl Presented for Study {
    fn text(&self, summary: &StudySummary) -> String {
        tables_and_notes(
            format!("{}, seed {}\n", summary.title(), summary.seed),
            summary.tables(),
            &summary.notes,
        )
    }
}

impl Presented for Average {
    fn text(&self, summary: &AverageSummary) -> String {
        let AverageSummary { seed, placement, seconds, updates_per_ns, points, sizes, .. } =
            summary;
        let (mut heading, mut notes) =
            (format!("{}, seed {seed}\n", summary.title()), summary.notes.clone());
        if summary.command == Question::Run {
            let Point { algorithm, sweeps, verdict, .. } = &points[0];
            heading += &format!(
                "{algorithm}, {} chains a sample, of up to {sweeps} sweeps\n",
                sizes[0].chains
            );
            notes.insert(0, verdict.clone());
        }
        heading += &speed(placement, *seconds, *updates_per_ns);
        tables_and_notes(heading, summary.tables(), &notes)
    }
}

fn tables_and_notes(heading: String, tables: Vec<(&str, Table)>, notes: &[Message]) -> String {
    let tables = tables.into_iter().map(|(heading, table)| format!("{heading}\n{table}"));
    let parts = [heading].into_iter().chain(tables).chain(notes.iter().map(Message::with_options));
    Vec::from_iter(parts).join("\n").trim_end().to_owned()
}

#[derive(Args)]
pub struct Merge {
    /// The folders of all shards
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
}

impl Merge {
    pub fn execute(self, caller: &Caller) -> Result<Exit> {
        let (mut study, mut style) = Saved::merge(&self.folders)?;
        style.paper = self.output.figures.over(style.paper)?;
        let folder = self
            .output
            .folder(&study.files(&style).and_checkpoint().and_pdfs(style.paper.pdf), &self.folders)?
            .ok_or_else(|| bad!("the whole study needs a folder; add `--out DIR`"))?;
        let summary = study.conclude(Ending::Finished)?;
        caller.show(&summary, || study.text(&summary))?;
        caller.write_results(Some(folder), |folder| {
            folder.save(study.checkpoint().expect("a study has one"), &style)?;
            study.report(&summary, folder, &style)
        })
    }
}
