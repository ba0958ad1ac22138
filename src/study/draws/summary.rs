//! Diagnoses draws.

use serde::Serialize;

use super::{Column, Draws};
use crate::error::{Result, require};
use crate::message::{AXES, BURN_IN, CHAIN_COLUMN, INTERLEAVED, Message, message};
use crate::stats::{
    Diagnostics, Moments, copied_stretch, diagnose, has_hidden_correlation, interleaving,
    move_together, transient_of,
};

/// A standard deviation this many times as large is no chance: at the ESS of 400 that convergence
/// needs, two samples of one law hardly ever differ so much.
const MAX_WIDER: f64 = 1.2;

/// The diagnostics of each column.
#[derive(Debug, Serialize)]
pub struct DrawsSummary {
    version: &'static str,
    command: &'static str,
    /// The number of chains.
    pub chains: usize,
    /// The draws used of each.
    pub draws: usize,
    /// The draws dropped from the start of each, on request.
    pub burn_in: usize,
    /// Whether every column has converged.
    pub converged: bool,
    /// What was left out, and why.
    pub notes: Vec<Message>,
    /// In the order of the columns.
    #[serde(serialize_with = "as_map")]
    pub observables: Vec<(String, Diagnostics)>,
}

fn as_map<S: serde::Serializer>(
    pairs: &[(String, Diagnostics)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, diagnostics)| (name, diagnostics)))
}

impl Draws {
    /// How many first draws belong to a transient, by the rule that `run` uses for its burn-in.
    pub fn automatic_burn_in(&self) -> usize {
        let usable = self
            .columns
            .iter()
            .filter(|column| column.chains.iter().flatten().all(|x| x.is_finite()));
        usable.map(|column| transient_of(&column.chains)).max().unwrap_or(0)
    }

    /// Diagnoses each column without its first `burn_in` draws. Chains are cut to the shortest.
    pub fn diagnose(&self, burn_in: usize) -> Result<DrawsSummary> {
        let lengths: Vec<usize> =
            self.columns.iter().take(1).flat_map(|column| &column.chains).map(Vec::len).collect();
        let (shortest, longest) = (
            lengths.iter().copied().min().unwrap_or(0),
            lengths.iter().copied().max().unwrap_or(0),
        );
        let draws = shortest.saturating_sub(burn_in);
        require!(
            draws >= 4,
            "the shortest chain has {draws} draw(s) after burn-in, and diagnostics need at least 4"
        );
        let (mut notes, mut observables) = (Vec::new(), Vec::new());
        let mut disorder = None;
        if shortest < longest {
            notes.push(message!("The chains have from {shortest} to {longest} draws; only the last {draws} of each were used."));
        }
        for Column { name, chains, problem } in &self.columns {
            let kept: Vec<&[f64]> =
                chains.iter().map(|chain| &chain[chain.len().saturating_sub(draws)..]).collect();
            match diagnose(&kept) {
                Err(cause) => notes.push(message!(
                    "`{name}` was left out: {}.",
                    problem.clone().unwrap_or(cause.to_string())
                )),
                Ok(mut diagnostics) => {
                    if self.is_from_files {
                        disorder = disorder
                            .or_else(|| layout_note(name, &kept, &diagnostics))
                            .or_else(|| copy_note(name, chains, &diagnostics));
                        if disorder.is_none() && has_hidden_correlation(&kept, &diagnostics) {
                            notes.push(message!("`{name}` has no error: the means of long batches scatter more than its ESS allows. If the rows mix chains, give `{CHAIN_COLUMN}` or `{INTERLEAVED}`."));
                            withhold(&mut diagnostics);
                        }
                    }
                    notes.extend(spread_note(name, &kept, diagnostics.sd));
                    notes.extend(diagnostics.heavy_tailed.then(|| heavy_note(name, &diagnostics)));
                    observables.push((name.clone(), diagnostics));
                }
            }
        }
        if let Some(note) = disorder {
            notes.push(note);
            observables.iter_mut().for_each(|(_, found)| withhold(found));
        }
        require!(
            !observables.is_empty(),
            "no column can be analysed. {}",
            notes.iter().map(Message::nested).collect::<Vec<_>>().join(" ")
        );
        // A column without any number holds labels, so leaving it out does not spoil the verdict.
        let numeric = |column: &&Column| column.chains.iter().flatten().any(|x| x.is_finite());
        let converged = observables.len() == self.columns.iter().filter(numeric).count()
            && observables.iter().all(|column| column.1.converged);
        Ok(DrawsSummary {
            version: env!("CARGO_PKG_VERSION"),
            command: "analyze",
            chains: lengths.len(),
            draws,
            burn_in,
            converged,
            notes,
            observables,
        })
    }
}

/// Says why no column can have an error, if this one shows that the chains are not what they seem.
fn layout_note(name: &str, chains: &[&[f64]], found: &Diagnostics) -> Option<Message> {
    if let Some(period) = interleaving(chains, found) {
        return Some(message!(
            "There are no errors: in `{name}`, draws {period} apart are far more alike than neighbours, as if {period} chains took turns, or one went round in a cycle. For the former, give `{INTERLEAVED} {period}`."
        ));
    }
    move_together(chains, found).then(|| message!(
        "There are no errors: in `{name}` the chains move together, so they are not independent. They may be copies, or share a seed or a transient, or chains and draws are swapped, which `{AXES}` mends."
    ))
}

fn copy_note(name: &str, chains: &[Vec<f64>], found: &Diagnostics) -> Option<Message> {
    let mut chains = chains.iter().filter(|_| found.converged && found.sd > 0.0);
    let length = chains.find_map(|chain| copied_stretch(chain))?;
    Some(message!(
        "There are no errors: in `{name}`, a chain repeats its first {length} draws. Remove the copies."
    ))
}

/// Removes all that rests on the order of the draws.
fn withhold(found: &mut Diagnostics) {
    let Diagnostics { error, tau_int, ess, ess_bulk, ess_tail, converged, .. } = found;
    (*error, *tau_int, *ess, *ess_bulk, *ess_tail, *converged) = Default::default();
}

/// Points out a constant column, or one whose first tenth adds much to its spread.
fn spread_note(name: &str, chains: &[&[f64]], sd: f64) -> Option<Message> {
    let draws = chains[0].len();
    let late: Moments = chains.iter().map(|chain| Moments::of(&chain[draws / 10..])).sum();
    if sd == 0.0 {
        return Some(message!("`{name}` is constant."));
    }
    (draws >= 100 && late.variance().sqrt() < 0.9 * sd)
        .then(|| message!("`{name}` seems to start with a transient; try a longer `{BURN_IN}`."))
}

fn heavy_note(name: &str, found: &Diagnostics) -> Message {
    let shape = found.pareto_k.map_or(String::new(), |k| format!(" (Pareto k̂ = {k:.2})"));
    message!(
        "`{name}` has no error: rare, far draws dominate its variance, which may be infinite{shape}."
    )
}

impl DrawsSummary {
    /// Compares each column with a second walk that reaches further into the tails: see
    /// [`crate::markov::Walk::tails`]. A column loses its error if that walk finds a heavy tail, or
    /// a clearly wider spread.
    pub fn compare_tails(&mut self, tails: &[Diagnostics]) {
        for ((name, found), far) in self.observables.iter_mut().zip(tails) {
            if far.heavy_tailed && !found.heavy_tailed {
                (found.heavy_tailed, found.pareto_k) = (true, far.pareto_k);
                self.notes.push(heavy_note(name, found));
            } else if found.converged && far.sd > MAX_WIDER * found.sd {
                self.notes
                    .push(message!("`{name}` has no error: the walk has not reached its tails."));
            } else {
                continue;
            }
            (self.converged, found.converged, found.error) = (false, false, None);
        }
    }

    /// Notes the known mean of the first column. Chains that are far from it have missed some
    /// states, whatever their diagnostics say, and so lose their verdict and error bar.
    pub fn compare_with(&mut self, exact: f64) {
        self.notes.push(message!("The exact mean is {}.", exact as f32));
        if let Some((_, found)) = self.observables.first_mut()
            && found
                .error
                .is_some_and(|error| (found.mean - exact).abs() > 5.0 * error + 1e-9 * exact.abs())
        {
            (self.converged, found.converged, found.error) = (false, false, None);
            self.notes.push("The chains are far from it, so they have missed some states.".into());
        }
    }
}
