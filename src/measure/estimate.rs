//! What a run knows of an observable, and why it may lack an error.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::observables::Observable;
use crate::message::{ALGORITHM, Message, Name, TIME_LIMIT, message};
use crate::stats::Measured;

/// Why an estimate has no error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Withheld {
    /// The run as a whole has not converged, or the samples are not exact.
    NotConverged,
    /// There are too few independent samples to show their own spread.
    FewSamples,
    /// The chains have not mixed in this quantity.
    Unmixed,
    /// Its fluctuations come from too few events.
    RareEvents,
    /// States that the chains seldom or never reach could shift it by more than its error.
    HiddenStates,
    /// The run was stopped before its search for such states.
    Unchecked,
    /// The energy has no error at this or at some hotter temperature, over which it is integrated.
    Unbridged,
}

impl std::fmt::Display for Withheld {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::NotConverged => "the run has not converged",
            Self::FewSamples => "there are too few samples to show their own spread",
            Self::Unmixed => "the chains have not mixed in this quantity",
            Self::RareEvents => "the fluctuations come from too few events to be known",
            Self::HiddenStates => {
                "states that are seldom or never reached could shift the result by more than its error"
            }
            Self::Unchecked => "the run was stopped before its search for hidden states",
            Self::Unbridged => "the energy has no error at this or a hotter temperature",
        })
    }
}

/// A sentence for each reason for which some observables lack the errors that others have. `effort`
/// is the setting that buys more data.
pub(crate) fn withheld_notes(
    observables: &BTreeMap<Observable, Estimate>,
    effort: Name,
) -> Vec<Message> {
    let mut names: BTreeMap<Withheld, Vec<String>> = BTreeMap::new();
    for (observable, estimate) in observables {
        if let Some(reason) = estimate.withheld.filter(|&reason| reason != Withheld::NotConverged) {
            names.entry(reason).or_default().push(observable.to_string());
        }
    }
    let note = |(reason, names): (_, Vec<_>)| {
        let advice = match reason {
            Withheld::Unmixed => format!(
                "A sign seldom changes in an ordered phase, so use the modulus, or else another `{ALGORITHM}`"
            ),
            Withheld::Unchecked => format!("Raise `{TIME_LIMIT}`"),
            _ => format!("Raise `{effort}`"),
        };
        message!("No error for {}: {reason}. {advice}.", names.join(", "))
    };
    names.into_iter().map(note).collect()
}

/// What a run knows of one observable. What is unknown or undefined is `None`, never NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The value.
    pub mean: Option<f64>,
    /// One standard error. `None` unless it can be trusted.
    pub error: Option<f64>,
    /// Why there is a value but no error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Withheld>,
    /// 1/2 + Σ ρ(t), in sweeps. Only plain averages have this, an ESS and an R-hat.
    pub tau_int: Option<f64>,
    /// Set in place of `tau_int` when measurements are too sparse to resolve it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tau_int_below: Option<f64>,
    /// The effective sample size.
    pub ess: Option<f64>,
    /// The rank-normalised split R-hat.
    pub r_hat: Option<f64>,
    /// The exact value for this lattice, where it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exact: Option<f64>,
}

impl From<Estimate> for Measured {
    fn from(Estimate { mean, error, .. }: Estimate) -> Self {
        Self { mean, error }
    }
}
