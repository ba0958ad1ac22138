//! The paragraph of a report that says how its numbers were made, in words that a paper can take.

use super::markup::verbatim;
use super::notation::temperature_text;
use super::points::{list, title};
use crate::choice::Choice;
use crate::model::{Algorithm, Dynamics, Model, Order, Randomness, Schedule, Start};
use crate::study::{
    AverageSummary, Parameters, Point, QuenchSummary, Question, RunSummary, StudySummary,
};

const CONVERGENCE: &str = "An error is given only where the chains agree (split R-hat below 1.01) and the effective sample size is at least 400 (Vehtari et al., 2021). \
    The errors of means allow for autocorrelation, and those of the specific heat, the susceptibilities and the Binder cumulant are from a jackknife over blocks.";
const EXTRAPOLATION: &str = "The effective values were extrapolated with the known forms of the corrections to scaling, and the quoted errors include what the data leave open of their amplitudes.";
const SLOWING: &str =
    "The exponent z is from the slopes of ln τ against ln L between neighbouring sizes.";

/// The first sentences: the model, which `text` names, the program and the seed.
fn opening(model: &Model, text: &str, dynamics: &[Dynamics], seed: u64) -> String {
    let fixed = dynamics.iter().find_map(|own| own.magnetization());
    let fixed =
        fixed.map_or(String::new(), |m| format!(" The magnetisation was fixed at m = {m}."));
    format!(
        "We simulated the Ising model H = −Σ J s s′ − h Σ s ({}) with isinglass {}, using the Philox random number generator with the seed {seed}.{}{fixed}",
        verbatim(text),
        env!("CARGO_PKG_VERSION"),
        disorder(model),
    )
}

/// The same for a run or a quench.
fn opening_of(parameters: &Parameters) -> String {
    opening(&parameters.model, &parameters.to_string(), &[parameters.dynamics], parameters.seed)
}

fn disorder(model: &Model) -> String {
    let kinds = Randomness::ALL
        .iter()
        .map(|&kind| (kind, model.randomness(kind)))
        .filter(|own| own.1 != 0.0);
    let kinds = String::from_iter(kinds.map(|(kind, size)| match kind {
        Randomness::PmJ => format!(" Each bond has the opposite sign with probability {size}."),
        Randomness::BondDilution => format!(" Each bond is missing with probability {size}."),
        Randomness::SiteDilution => format!(" Each site is empty with probability {size}."),
        Randomness::PmField => {
            format!(" Each site has a further field of ±{size}, with a random sign.")
        }
        Randomness::GaussianJ => {
            format!(" Each bond has J plus a Gaussian number of standard deviation {size}.")
        }
        Randomness::GaussianField => {
            format!(" Each site has a further Gaussian field of standard deviation {size}.")
        }
    }));
    kinds + &one_sample(model).map_or(String::new(), |own| format!(" {own}"))
}

/// For a model with one sample of disorder, the sentence that warns of that.
pub(super) fn one_sample(model: &Model) -> Option<String> {
    let number = model.disorder.filter(|own| own.samples == 1)?.first_sample;
    Some(format!(
        "The results are for one sample of the disorder, number {number}, and are not averaged over it."
    ))
}

fn course(name: &str, schedule: Option<&Schedule>) -> String {
    schedule.map_or(String::new(), |own| {
        let points = Vec::from_iter(
            own.points().iter().map(|(time, value)| format!("{value} at sweep {time}")),
        );
        let cycles = own.end() / own.period().max(1);
        let again =
            if cycles > 1 { format!(", in each of {cycles} cycles") } else { String::new() };
        format!(" The {name} changed linearly through {}{again}.", points.join(", "))
    })
}

fn name(algorithm: Algorithm) -> &'static str {
    match algorithm {
        Algorithm::Glauber => "Glauber (heat-bath) updates",
        Algorithm::Metropolis => "Metropolis updates",
        Algorithm::Kawasaki => "Kawasaki exchanges",
        Algorithm::Wolff => "Wolff cluster updates",
        Algorithm::SwendsenWang => "Swendsen–Wang cluster updates",
        Algorithm::Tempering => "parallel tempering",
    }
}

fn moves(dynamics: Dynamics) -> String {
    let order = match dynamics.order() {
        Some(Order::Random) => " in random order",
        Some(Order::Checkerboard) => " in a fixed checkerboard order",
        None => "",
    };
    format!("{}{order}", name(dynamics.algorithm()))
}

fn start(start: &Start, chains: usize) -> &'static str {
    match start {
        Start::Mixed if chains == 1 => "from the default start",
        Start::Mixed => "from a mixture of ordered and random starts",
        Start::Random => "from random spins",
        Start::Up => "from all spins up",
        Start::Down => "from all spins down",
        _ => "from a given state",
    }
}

fn chains(count: usize) -> String {
    if count == 1 { "one chain".into() } else { format!("{count} independent chains") }
}

/// The lowest and the highest, or the only one.
fn span<T: PartialOrd + Copy>(
    values: impl Iterator<Item = T>,
    text: impl Fn(T) -> String,
) -> String {
    let ends = values.map(|own| (own, own)).reduce(|(low, high), (own, _)| {
        (if own < low { own } else { low }, if own > high { own } else { high })
    });
    ends.map_or(String::new(), |(low, high)| {
        if low == high { text(low) } else { format!("{} to {}", text(low), text(high)) }
    })
}

/// Where the `points` lie, and what ran there.
fn grid(points: &[Point], symbol: &str) -> String {
    let mut sizes = Vec::from_iter(points.iter().map(|own| own.size));
    sizes.sort_unstable();
    sizes.dedup();
    let mut names = Vec::from_iter(points.iter().map(|own| name(own.algorithm)));
    names.sort_unstable();
    names.dedup();
    let last = names.pop().unwrap_or_default();
    let moves =
        if names.is_empty() { last.into() } else { format!("{} or {last}", names.join(", ")) };
    let temperatures = points.iter().map(|own| own.temperature.unwrap_or(f64::INFINITY));
    format!(
        "We ran {symbol} = {} at T = {}, with {}, for {} sweeps",
        list(&sizes).replace(' ', ", "),
        span(temperatures, |own| temperature_text(own.is_finite().then_some(own), 7)),
        moves,
        span(points.iter().map(|own| own.sweeps), |own| own.to_string()),
    )
}

pub(super) fn of_run(RunSummary { parameters, effort, burn_in, .. }: &RunSummary) -> String {
    format!(
        "{} We ran {} of {} sweeps {}, with {}, and discarded the first {burn_in} sweeps. {CONVERGENCE}",
        opening_of(parameters),
        chains(parameters.chains),
        effort.sweeps,
        start(&parameters.start, parameters.chains),
        moves(parameters.dynamics),
    )
}

pub(super) fn of_quench(summary: &QuenchSummary) -> String {
    let (parameters, growth) = (&summary.parameters, &summary.growth_exponent);
    let exponents = [
        ("z", summary.z.as_ref()),
        ("n", Some(growth)),
        ("θ", summary.persistence_exponent.as_ref()),
    ];
    let fits = String::from_iter(exponents.into_iter().filter_map(|(name, found)| {
        let [first, last] = found?.window?;
        Some(format!(" The exponent {name} is from slopes on logarithmic axes between sweeps {first} and {last}."))
    }));
    let size = summary.last.domain_size.mean.map_or("", |_| {
        " The domain size ℓ is the distance at which the equal-time correlation falls to half its value at short range."
    });
    let courses = course("temperature", parameters.schedule.as_ref())
        + &course("field", parameters.field_schedule.as_ref());
    let has_limit = exponents.iter().any(|own| own.1.is_some_and(|own| own.value.error.is_some()));
    let errors = if has_limit { format!(" {EXTRAPOLATION}") } else { String::new() };
    format!(
        "{} We followed {} for {} sweeps {}, with {}.{courses}{size}{fits}{errors} Statistical errors are from the scatter between chains, or between distant parts of one.",
        opening_of(parameters),
        chains(parameters.chains),
        summary.effort.sweeps,
        start(&parameters.start, parameters.chains),
        moves(parameters.dynamics),
    )
}

pub(super) fn of_study(summary: &StudySummary) -> String {
    let analysis = if summary
        .scaling
        .as_ref()
        .is_some_and(|own| own.critical_temperature.error.is_some())
    {
        format!(
            " Between the temperatures we used multi-histogram reweighting. The crossings of the Binder cumulants of neighbouring sizes give T_c, \
             and the quotients of observables there give the exponents, with errors from a jackknife of the whole analysis. {EXTRAPOLATION}"
        )
    } else {
        slowing(&summary.fits)
    };
    format!(
        "{} {}. Each point has {} {}, and its burn-in was found from the data and discarded. {CONVERGENCE}{analysis}",
        opening(&summary.model, &title(&summary.model), &summary.settings.dynamics, summary.seed),
        grid(&summary.points, super::labels::size_symbol(&summary.model)),
        chains(summary.settings.chains),
        start(&summary.settings.start, summary.settings.chains),
    )
}

fn slowing(fits: &[crate::study::Fit]) -> String {
    if fits.iter().any(|fit| fit.z.error.is_some()) {
        format!(" {SLOWING} {EXTRAPOLATION}")
    } else {
        String::new()
    }
}

pub(super) fn of_average(summary: &AverageSummary) -> String {
    let errors = match summary.samples {
        1 => "Errors are from a jackknife over independent repeats of the simulation.".into(),
        count => format!(
            "Averages are over {count} samples of the disorder, each tested for equilibrium, and errors are from a jackknife over the samples."
        ),
    };
    let analysis = match &summary.transition {
        Some(own) if summary.command == Question::Scan && own.critical_temperature.error.is_some() => {
            " T_c and ν are from the crossings of neighbouring sizes, extrapolated with corrections in 1 / L and L^(−1/2), for which the quoted errors allow.".into()
        }
        _ => slowing(&summary.fits),
    };
    format!(
        "{} {}. {errors}{analysis}",
        opening(&summary.model, &title(&summary.model), &summary.settings.dynamics, summary.seed),
        grid(&summary.points, super::labels::size_symbol(&summary.model)),
    )
}
