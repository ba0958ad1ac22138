//! The tables and figures of draws from any sampler.

use serde_json::json;

use super::figure::{Figure, Panel, Series, write_figures};
use super::markup::abridged;
use super::png::Provenance;
use super::table::{as_text, write_csv};
use super::{Table, number, with_error};
use crate::Result;
use crate::job::{Folder, Paper};
use crate::stats::{Measured, autocorrelation};
use crate::study::{Draws, DrawsSummary};

const COLUMNS_DRAWN: usize = 6;
const CHAINS_DRAWN: usize = 6;
const BINS: usize = 60;

impl DrawsSummary {
    /// The diagnostics for people.
    pub(crate) fn table(&self) -> Table {
        let mut table = Table::new(&["", "mean", "sd", "τ_int", "ESS", "bulk", "tail", "R-hat"]);
        for (name, found) in &self.observables {
            let mean = found.error.map_or_else(
                || format!("{} not converged", number(found.mean, 4)),
                |error| with_error(found.mean, error),
            );
            let values = [Some(found.sd), found.tau_int, found.ess, found.ess_bulk, found.ess_tail];
            let cells = values.map(|value| value.map_or(String::new(), |value| number(value, 3)));
            let r_hat = found.r_hat.map_or(String::new(), |r_hat| format!("{r_hat:.3}"));
            table.row(
                [name.escape_debug().to_string(), mean].into_iter().chain(cells).chain([r_hat]),
            );
        }
        table
    }
}

impl Draws {
    /// Writes all draws as `series.csv`.
    pub fn write_series(&self, folder: &Folder) -> Result<()> {
        let (names, columns): (Vec<_>, Vec<_>) =
            self.columns().map(|(name, chains)| (as_text(name), chains)).unzip();
        let chains = columns.iter().take(1).flat_map(|chains| chains.iter().enumerate());
        let places =
            chains.flat_map(|(chain, draws)| (0..draws.len()).map(move |draw| (chain, draw)));
        let rows = places.map(|(chain, draw)| {
            (chain, draw, columns.iter().map(|chains| chains[chain][draw]).collect::<Vec<_>>())
        });
        write_csv(
            folder,
            "series.csv",
            &[vec!["chain".into(), "draw".into()], names].concat(),
            rows,
        )
    }

    /// Draws the traces, histograms and autocorrelations of the first columns.
    pub fn write_figures(
        &self,
        folder: &Folder,
        summary: &DrawsSummary,
        title: &str,
        seed: Option<u64>,
        paper: &Paper,
    ) -> Result<()> {
        let provenance = Provenance::new(&json!({"source": title, "seed": seed}));
        write_figures(folder, self.figures(summary, title), &provenance, paper).map(drop)
    }

    pub(crate) fn figures(&self, summary: &DrawsSummary, title: &str) -> [Figure; 3] {
        let (mut traces, mut histograms, mut decays) = (Vec::new(), Vec::new(), Vec::new());
        let columns = self.columns().filter_map(|(name, chains)| {
            Some((summary.observables.iter().find(|found| found.0 == name)?, chains))
        });
        for (index, ((name, found), chains)) in columns.take(COLUMNS_DRAWN).enumerate() {
            let name = &abridged(name);
            let kept: Vec<&[f64]> =
                chains.iter().map(|chain| &chain[chain.len() - summary.draws..]).collect();
            let styled =
                |chain: usize, series: Series| series.colour(chain).label(format!("chain {chain}"));
            let drawn = || kept.iter().take(CHAINS_DRAWN).enumerate();
            let points = |draws: &[f64]| {
                (0..)
                    .map(f64::from)
                    .zip(draws.iter().copied())
                    .step_by(draws.len().div_ceil(1000))
                    .collect::<Vec<_>>()
            };
            traces.push(Panel::new(
                "draw",
                name,
                drawn().map(|(chain, draws)| styled(chain, Series::trace(&points(draws)))),
            ));
            let (low, high) = kept
                .iter()
                .copied()
                .flatten()
                .fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
            let is_discrete = high - low < BINS as f64
                && kept.iter().copied().flatten().all(|x| x.fract() == 0.0);
            histograms.push(if is_discrete {
                let each = drawn().map(|(chain, draws)| {
                    styled(chain, Series::points(shares(&[draws], low, high)))
                });
                let all =
                    Series::bars(shares(&kept, low, high)).colour(CHAINS_DRAWN).label("all chains");
                Panel::new(name, "probability", [all].into_iter().chain(each))
            } else {
                Panel::new(
                    name,
                    "density",
                    drawn().map(|(chain, draws)| styled(chain, histogram(draws, low, high))),
                )
            });
            let rho = autocorrelation(
                &kept,
                (8.0 * found.tau_int.unwrap_or(25.0)).clamp(10.0, 1e5) as usize,
            )
            .unwrap_or_default();
            decays.push(
                Series::trace(&(0..).map(f64::from).zip(rho).collect::<Vec<_>>())
                    .colour(index)
                    .label(name),
            );
        }
        let decays = [Panel::new("lag t (draws)", "autocorrelation ρ(t)", decays)];
        [
            Figure::new("trace", title, traces),
            Figure::new("histogram", title, histograms),
            Figure::new("autocorrelation", title, decays),
        ]
    }
}

/// The share of the draws at each integer from `low` to `high`.
fn shares(chains: &[&[f64]], low: f64, high: f64) -> impl Iterator<Item = (f64, Measured)> + use<> {
    let mut counts = vec![0.0; (high - low) as usize + 1];
    chains.iter().copied().flatten().for_each(|x| counts[(x - low) as usize] += 1.0);
    let total: f64 = counts.iter().sum();
    (0..)
        .zip(counts)
        .map(move |(step, count)| (low + f64::from(step), Measured::new(count / total, f64::NAN)))
}

fn histogram(draws: &[f64], low: f64, high: f64) -> Series {
    let (width, mut counts) = ((high - low) / BINS as f64, [0.0; BINS]);
    draws.iter().for_each(|x| counts[(((x - low) / width) as usize).min(BINS - 1)] += 1.0);
    let step = |(bin, count): (usize, f64)| {
        [bin, bin + 1].map(|edge| (low + edge as f64 * width, count / (width * draws.len() as f64)))
    };
    Series::line(counts.into_iter().enumerate().flat_map(step))
}
