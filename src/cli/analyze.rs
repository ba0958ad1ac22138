//! `isinglass analyze`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Exit;
use super::options::{OutputOptions, values};
use super::terminal::{show, write_results};
use crate::job::Files;
use crate::message::Message;
use crate::study::{Draws, DrawsSummary};

#[derive(Args)]
pub struct Options {
    /// Tables of draws, as text or .npy; a `chain` column, or one file a chain, separates chains
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Draws to drop from the start of each chain, or `auto` to find them from the data
    #[arg(long, value_name = "N", default_value = "0", value_parser = values::auto_count)]
    burn_in: values::Auto<u64>,
    #[command(flatten)]
    output: OutputOptions,
}

impl Options {
    pub fn execute(self, json: bool) -> Result<Exit> {
        let (draws, folder) = (
            Draws::read(&self.files)?,
            self.output.folder(&Files::new(&[]).and_draws(), &self.files)?,
        );
        let summary = draws.diagnose(
            self.burn_in.0.map_or_else(|| draws.automatic_burn_in(), |count| count as usize),
        )?;
        show(json, &summary, || text(&summary))?;
        write_results(folder, |folder| {
            draws.write_figures(folder, &summary, &self.files[0].display().to_string(), None)?;
            folder.write_summary(&summary)
        })
    }
}

pub fn text(summary: &DrawsSummary) -> String {
    let DrawsSummary { chains, draws, burn_in, notes, .. } = summary;
    let verdict = if summary.converged {
        "Converged."
    } else {
        "Not converged: each column needs R-hat below 1.01, an ESS of 400 and light tails."
    };
    let heading = format!(
        "{chains} chain(s) of {draws} draws, after a burn-in of {burn_in}. Times are in draws.\n"
    );
    let notes: Vec<_> = notes.iter().map(Message::with_options).collect();
    [&[heading, summary.table().to_string(), verdict.into()], &notes[..]].concat().join("\n")
}
