//! The sentences that open a report: which numbers to quote, beside what is known of them.

use std::collections::BTreeMap;

use super::labels::{has_free_order, order_column, order_label};
use super::methods::one_sample;
use super::points::{known_beta, list};
use super::slowing::time_name;
use super::{measured, number, with_error};
use crate::choice::Choice;
use crate::measure::{Estimate, Observable};
use crate::message::{CHAINS, Message, SWEEPS, message};
use crate::model::{Algorithm, Dynamics, LatticeKind, Model, OrderParameter, Randomness};
use crate::stats::{Extrapolated, Measured};
use crate::study::{AverageSummary, Fit, Point, QuenchSummary, Question, StudySummary};

const UNFINISHED: &str = "The job is not finished, and these numbers will change.";

/// A value to compare with.
struct Known {
    value: f64,
    error: f64,
    /// The start of a sentence that states it.
    words: String,
}

impl Known {
    /// `kind` is "exact" or "known".
    fn new(kind: &str, value: f64) -> Self {
        Self { value, error: 0.0, words: format!("The {kind} value is {}", number(value, 7)) }
    }

    fn published(value: f64, error: f64, authors: &str) -> Self {
        Self { value, error, words: format!("{authors} find {}", with_error(value, error)) }
    }
}

/// The paragraph for one result, or `None` unless it has an error.
fn quoted(name: &str, found: impl Into<Measured>, known: Option<Known>) -> Option<String> {
    let found = found.into();
    let (mean, error) = (found.mean?, found.error?);
    let beside = known.map(|own| match (mean - own.value).abs() / error.hypot(own.error) {
        distance if distance.is_finite() => {
            format!(" {}, which is {distance:.1} errors away.", own.words)
        }
        _ => format!(" {}.", own.words),
    });
    Some(format!("{name} = {}.{}", measured(found), beside.unwrap_or_default()))
}

/// The `results` under a sentence that says to quote them, if there are any.
fn to_quote(
    opening: &str,
    results: impl IntoIterator<Item = Option<String>>,
) -> Option<Vec<String>> {
    let all = Vec::from_iter([opening.to_owned()].into_iter().chain(results.into_iter().flatten()));
    (all.len() > 1).then_some(all)
}

pub(super) fn of_averages(
    model: &Model,
    observables: &BTreeMap<Observable, Estimate>,
    converged: bool,
    verdict: &Message,
) -> Vec<String> {
    let [energy, modulus, heat, ..] = Observable::scanned(model);
    let order = match model.order_parameter() {
        OrderParameter::Overlap => {
            ("The squared overlap is ⟨q²⟩".into(), Observable::OverlapSquared)
        }
        _ if order_column(model).is_some() => {
            (format!("The {} is ⟨|m|⟩", order_label(model)), modulus)
        }
        _ if model.is_unbiased() => ("The magnetisation is ⟨|m|⟩".into(), modulus),
        _ => ("The magnetisation is ⟨m⟩".into(), Observable::Magnetization),
    };
    let results =
        [("The energy is e".into(), energy), order, ("The specific heat is c".into(), heat)];
    let results = results.map(|(name, observable): (String, _)| {
        // A conserved m is a setting, and has an error of 0.
        let found = observables
            .get(&observable)
            .filter(|own| observable == energy || own.error != Some(0.0))?;
        quoted(&name, *found, found.exact.map(|own| Known::new("exact", own)))
    });
    to_quote(
        "The chains have converged. Quote these averages per site, which are for this very size.",
        results.into_iter().chain([one_sample(model)]),
    )
    .filter(|_| converged)
    .unwrap_or_else(|| vec!["There is no number to quote yet.".into(), verdict.with_options()])
}

/// Whether it is Edwards and Anderson's ±J glass in three dimensions.
fn is_cubic_glass(model: &Model) -> bool {
    let is_cube = model
        .lattice()
        .is_some_and(|own| own.kind() == LatticeKind::Cubic && own.bonds().couplings.is_none());
    let is_even = |&kind: &Randomness| {
        model.randomness(kind) == if kind == Randomness::PmJ { 0.5 } else { 0.0 }
    };
    is_cube && model.field == 0.0 && Randomness::ALL.iter().all(is_even)
}

/// `exponents` are ν, and where they were fitted γ/ν and β/ν.
fn of_transition(
    (model, dynamics): (&Model, &[Dynamics]),
    critical: Extrapolated,
    exponents: &[Extrapolated],
    sizes: &[usize],
) -> Option<Vec<String>> {
    let unit = model.coupling.abs();
    let of_glass = is_cubic_glass(model)
        .then(|| Known::published(1.1019 * unit, 0.0029 * unit, "Baity-Jesi et al."));
    let known =
        known_beta(model, dynamics).map(|beta| Known::new("known", 1.0 / beta)).or(of_glass);
    let first = quoted("The critical temperature is T_c", critical, known)?;
    // Only the Ising class has its exponents on record, and a constraint changes them.
    let is_ising = !model.has_vector_order() && !dynamics.iter().any(|own| own.is_conserving());
    let values = model
        .transition()
        .ok()
        .filter(|_| is_ising)
        .map(|own| [own.nu, own.dimension as f64 - 2.0 * own.beta_over_nu, own.beta_over_nu]);
    let others = ["ν", "γ/ν", "β/ν"].into_iter().zip(exponents).enumerate().map(
        |(index, (name, &found))| {
            quoted(
                &format!("The exponent {name}"),
                found,
                values.map(|own| Known::new("known", own[index])),
            )
        },
    );
    let sizes = list(sizes).replace(' ', ", ");
    let opening = format!(
        "Quote these values, which are extrapolated to the infinite lattice from L = {sizes}. Their errors allow for that."
    );
    to_quote(&opening, [Some(first)].into_iter().chain(others))
}

fn known_dynamic_exponent(model: &Model, algorithm: Algorithm) -> Option<Known> {
    let class = model
        .transition()
        .ok()
        .filter(|_| algorithm.is_single_spin() && !model.has_vector_order())?;
    (class.dimension == 2).then(|| Known::published(2.1665, 0.0012, "Nightingale and Blöte"))
}

fn of_fits(model: &Model, fits: &[Fit]) -> Option<Vec<String>> {
    let leading = [Observable::abs_order(model), Observable::OverlapSquared];
    let results = fits.iter().filter(|fit| leading.contains(&fit.observable)).map(|fit| {
        let name = format!("For {}, {} gives z", fit.algorithm, time_name(fit.observable, true));
        quoted(&name, fit.z, known_dynamic_exponent(model, fit.algorithm))
    });
    to_quote(
        "Quote these exponents, which are extrapolated to the infinite lattice. Their errors allow for that.",
        results,
    )
}

fn of_points(
    results: Option<Vec<String>>,
    lacking: &str,
    points: &[Point],
    finished: bool,
) -> Vec<String> {
    let mut lead = results.unwrap_or_else(|| {
        vec![format!("There is no {lacking} to quote. Quote the values that have errors in the table of points, each with its size.")]
    });
    lead.push(match points.iter().filter(|own| !own.converged).count() {
        _ if !finished => UNFINISHED.into(),
        0 => "Every point has converged.".into(),
        count => {
            format!("{count} of {} points have not converged, and enter no fit.", points.len())
        }
    });
    lead
}

pub(super) fn of_study(summary: &StudySummary) -> Vec<String> {
    let StudySummary { model, scaling, fits, points, finished, .. } = summary;
    let transition = scaling.as_ref().and_then(|own| {
        of_transition(
            (model, &summary.settings.dynamics),
            own.critical_temperature,
            &[own.nu, own.gamma_over_nu, own.beta_over_nu],
            &own.fitted_sizes,
        )
    });
    of_points(
        transition.or_else(|| of_fits(model, fits)),
        if summary.is_scan() { "T_c" } else { "z" },
        points,
        *finished,
    )
}

pub(super) fn of_average(summary: &AverageSummary) -> Vec<String> {
    let AverageSummary { model, transition, fits, points, finished, .. } = summary;
    let transition = transition.as_ref().and_then(|own| {
        of_transition(
            (model, &summary.settings.dynamics),
            own.critical_temperature,
            &[own.nu],
            &own.fitted_sizes,
        )
    });
    match summary.command {
        Question::Run => {
            of_averages(model, &points[0].observables, points[0].converged, &points[0].verdict)
        }
        Question::Scan => of_points(transition, "T_c", points, *finished),
        Question::Slowing => of_points(of_fits(model, fits), "z", points, *finished),
    }
}

pub(super) fn of_quench(summary: &QuenchSummary) -> Vec<String> {
    let (model, dynamics, last) =
        (&summary.parameters.model, summary.parameters.dynamics, &summary.last);
    let power = if has_free_order(model, dynamics) { 2 } else { 3 };
    let growth = Known {
        value: 1.0 / f64::from(power),
        error: 0.0,
        words: format!("Theory gives 1/{power}"),
    };
    let persistence = match model.lattice().map(|own| own.dimension()) {
        Some(1) => Known::new("exact", 0.375),
        _ => Known::published(0.199, 0.002, "Blanchard, Cugliandolo and Picco"),
    };
    let exponents = [
        (
            "The dynamic exponent is z",
            summary.z.as_ref(),
            known_dynamic_exponent(model, dynamics.algorithm()),
        ),
        (
            "The growth exponent is n",
            Some(&summary.growth_exponent),
            model.disorder.is_none().then_some(growth),
        ),
        ("The persistence exponent is θ", summary.persistence_exponent.as_ref(), Some(persistence)),
    ];
    let means = [
        ("The area of the loop is W", summary.loop_area),
        ("The mean time of first passage is τ", summary.first_passage.as_ref().map(|own| own.time)),
    ];
    let results =
        exponents.into_iter().map(|(name, found, known)| quoted(name, found?.value, known));
    let late = summary.first_passage.as_ref().filter(|own| own.never > 0).map(|own| {
        let (never, all) = (own.never, own.times.len());
        message!("{never} of {all} chains have not made their first passage, so it has no mean time. Raise `{SWEEPS}`.").with_options()
    });
    let results = results.chain(means.map(|(name, found)| quoted(name, found?, None)));
    let mut lead = to_quote("Quote the following.", results)
        .or(late.map(|own| vec![own]))
        .unwrap_or_else(|| {
            let bare = means.into_iter().find_map(|(name, found)| Some((name, found?.mean?)));
            let reason = summary.z.as_ref().unwrap_or(&summary.growth_exponent).reason.as_ref();
            vec![match (bare, reason) {
                (Some((name, mean)), _) => message!(
                    "{name} = {}. An error to quote takes more `{CHAINS}`.",
                    number(mean, 4)
                )
                .with_options(),
                (None, Some(reason)) => {
                    format!("There is no exponent to quote: {}.", reason.with_options())
                }
                (None, None) => "There is no exponent to quote.".into(),
            }]
        });
    let values = [
        ("e", last.energy),
        (
            if order_column(model).is_some() { order_label(model) } else { "m" },
            last.order_parameter,
        ),
        ("ℓ", last.domain_size),
    ];
    let values = values.into_iter().filter(|own| own.1.mean.is_some());
    let values = Vec::from_iter(values.map(|(name, own)| format!("{name} = {}", measured(own))));
    lead.push(format!(
        "After {} sweeps, the averages over the chains are {}.",
        last.sweep,
        values.join(", ")
    ));
    lead.extend((!summary.effort.finished).then(|| UNFINISHED.into()));
    lead
}
