//! The files of finite Markov chains.

use serde_json::json;

use super::figure::{Figure, Panel, Series, write_figures};
use super::markup::abridged;
use super::png::Provenance;
use super::table::{as_text, write_csv};
use crate::Result;
use crate::job::{Files, Folder, Paper};
use crate::markov::{MarkovChain, Properties};
use crate::stats::Measured;

impl Files {
    /// With those of [`write_kernels`].
    pub(crate) fn and_kernels(self) -> Self {
        self.and(&["kernel.csv", "distance.csv"]).and_figures(&["distance"])
    }

    /// With those of [`write_counts`].
    pub(crate) fn and_counts(self) -> Self {
        self.and(&["counts.csv"]).and_figures(&["counts"])
    }

    /// With those of [`crate::study::Draws::write_figures`].
    pub(crate) fn and_draws(self) -> Self {
        self.and_figures(&["trace", "histogram", "autocorrelation"])
    }
}

/// Writes the first of these named kernels as `kernel.csv`, and how fast each nears its target.
pub(crate) fn write_kernels(
    folder: &Folder,
    command: &str,
    kernels: &[(String, MarkovChain, Properties)],
    states: &[String],
    paper: &Paper,
) -> Result<()> {
    if let Some((_, chain, _)) = kernels.first() {
        let header: Vec<_> = states.iter().map(|state| format!("to_{state}")).collect();
        write_csv(folder, "kernel.csv", &header, chain.rows())?;
    }
    let rows = kernels.iter().flat_map(|(name, _, found)| {
        found.distances.iter().enumerate().map(move |(step, distance)| (name, step, distance))
    });
    write_csv(folder, "distance.csv", &["kernel", "step", "distance"], rows)?;
    let curve = |(index, (name, _, found)): (usize, &(String, _, Properties))| {
        Series::line(
            (0..).map(f64::from).zip(found.distances.iter().map(|distance| distance.max(1e-9))),
        )
        .colour(index)
        .label(abridged(name))
    };
    let panel =
        Panel::new("steps", "total variation distance", kernels.iter().enumerate().map(curve))
            .log_y();
    let figure = Figure::new("distance", "Distance from the target, from the worst start", [panel]);
    write_figures(folder, [figure], &Provenance::new(&json!({"command": command})), paper).map(drop)
}

/// Writes how often each state came up, beside the invariant law, and the `others` of its figures.
pub(crate) fn write_counts(
    folder: &Folder,
    (states, counts, law): (&[String], &[u64], &[f64]),
    seed: u64,
    others: Vec<Figure>,
    paper: &Paper,
) -> Result<()> {
    let total = counts.iter().sum::<u64>() as f64;
    let rows = (1..)
        .zip(counts)
        .zip(law)
        .map(|((state, &count), law)| (f64::from(state), count, count as f64 / total, *law));
    write_csv(
        folder,
        "counts.csv",
        &["state", "count", "frequency", "stationary", "name"],
        rows.clone()
            .zip(states)
            .map(|(row, name)| (row.0 as u32, row.1, row.2, row.3, as_text(name))),
    )?;
    let binomial = |share: f64| Measured::new(share, (share * (1.0 - share) / total).sqrt());
    let sampled =
        Series::bars(rows.clone().map(|row| (row.0, binomial(row.2)))).colour(0).label("sampled");
    let exact = Series::points(rows.map(|row| (row.0, Measured::new(row.3, f64::NAN))))
        .label("invariant law");
    let names = (1..).map(f64::from).zip(states.iter().map(|name| abridged(name)));
    let panel = Panel::new("state", "probability", [sampled, exact]).ticks(names);
    let figures =
        others.into_iter().chain([Figure::new("counts", format!("{total} samples"), [panel])]);
    write_figures(
        folder,
        figures,
        &Provenance::new(&json!({"command": "markov", "seed": seed})),
        paper,
    )
    .map(drop)
}
