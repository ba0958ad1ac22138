//! `isinglass tsp`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::caller::Caller;
use crate::{Budget, Cities, Header, TspSettings, fresh_seed};
use anyhow::Result;
use clap::Args;

use super::Exit;
use super::job::{Presented, SearchOptions, last_words};
use super::options::FilmOptions;
use super::options::values;
use crate::anneal::CoolingShape;
use crate::job::{Film, Searching, Style};
use crate::report::{Table, number};
use crate::tsp::{CityFormat, Metric, Move, Solution, TourSearch, Trip};

const EXAMPLES: &str = "\
Examples:
  isinglass tsp cities.csv --time-limit 10s --out route
  isinglass tsp --random 50 --compare --out moves";

/// A longer tour is left to the files.
const CITIES_PRINTED: usize = 200;
const POPULATIONS_PRINTED: usize = 12;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A TSPLIB file, a table of coordinates with optional names, or a cost matrix
    #[arg(value_name = "FILE", required_unless_present = "random")]
    file: Option<PathBuf>,
    /// The format of that file [default: from its marks and its shape]
    #[arg(long, value_enum, value_name = "NAME", conflicts_with = "random")]
    format: Option<CityFormat>,
    /// The line of its header, or `none` [default: found from the rows]
    #[arg(long, value_name = "LINE", value_parser = values::header, conflicts_with = "random")]
    header: Option<Header>,
    /// This many random cities in the unit square instead
    #[arg(long, value_name = "N", value_parser = values::count::<usize>, conflicts_with = "file")]
    random: Option<usize>,
    /// The cost between points [default: euclidean; great-circle for latitude and longitude]
    #[arg(long, value_enum)]
    metric: Option<Metric>,
    /// How the tour changes
    #[arg(long = "move", value_enum, value_name = "MOVE", default_value = "auto")]
    kind: Move,
    /// Run swap, adjacent and reverse under three ranges of β
    #[arg(long, conflicts_with_all = ["kind", "chains"])]
    compare: bool,
    /// The range of β, or for --compare a list of ranges [default: from the costs]
    #[arg(long, value_name = "FROM:TO", value_delimiter = ',', value_parser = values::range)]
    beta: Vec<[f64; 2]>,
    /// How β rises [default: geometric; linear for --compare]
    #[arg(long, value_enum, value_name = "SHAPE")]
    schedule: Option<CoolingShape>,
    /// The steps of each chain; with a seed, they fix the result
    #[arg(long, value_name = "N", value_parser = values::count::<u64>)]
    steps: Option<u64>,
    /// The time for everything, such as 10s [default: until the best is found again, or 10s]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    time_limit: Option<Duration>,
    /// Independent chains [default: 4, or one a thread under a time limit]
    #[arg(long, value_name = "N", value_parser = values::count::<usize>)]
    chains: Option<usize>,
    /// Film a tour as it cools, as animation.png
    #[arg(long, requires = "out")]
    animate: bool,
    /// Only measure this tour
    #[arg(long, value_name = "FILE", conflicts_with_all = ["compare", "kind", "steps", "time_limit", "animate"])]
    evaluate: Option<PathBuf>,
    /// The key of all random numbers [default: a fresh one, which is printed]
    #[arg(long, value_name = "N", value_parser = values::count::<u64>)]
    seed: Option<u64>,
    #[command(flatten)]
    job: SearchOptions,
    #[command(flatten)]
    film: FilmOptions,
}

impl Options {
    pub fn execute(self, caller: &Caller) -> Result<Exit> {
        let (started, seed) = (Instant::now(), self.seed.unwrap_or_else(fresh_seed));
        let header = self.header.unwrap_or_default();
        let cities = match (&caller.given.cities, &self.file) {
            (Some((values, shape)), _) => {
                Cities::from_array(values, *shape, self.metric, self.format)?
            }
            (None, Some(path)) => {
                caller.told(Cities::read_as(path, self.metric, self.format, header)?)
            }
            (None, None) => Cities::random(
                self.random.unwrap_or(0),
                self.metric.unwrap_or(Metric::Euclidean),
                seed,
            )?,
        };
        let given = self.evaluate.as_deref().map(|path| cities.read_tour(path)).transpose()?;
        let given = given.map(|read| caller.told(read));
        let budget = Budget::new(
            self.steps,
            self.time_limit.map(|limit| limit.saturating_sub(started.elapsed())),
        );
        let Self { kind, compare, beta: betas, schedule: shape, chains, animate, .. } = self;
        let film = self.film.over(Film::default())?;
        let animate = animate || film != Film::default();
        let settings = TspSettings {
            kind,
            compare,
            betas,
            shape,
            budget,
            chains,
            animate,
            ..TspSettings::new(seed)
        };
        if given.as_ref().is_some_and(|tour| !cities.honours_fixed_edges(tour)) {
            caller.note("This tour lacks some of the fixed edges.");
        }
        let budget = settings.limits(cities.count());
        let inputs = self.file.into_iter().chain(self.evaluate).collect();
        self.job.execute(
            Trip { cities, settings, given, inputs },
            budget,
            Style { film, ..Style::default() },
            caller,
        )
    }
}

impl Presented for Searching<TourSearch> {
    fn text(&self, solution: &Arc<Solution>) -> String {
        text(&self.search().trip.cities, solution)
    }
}

fn text(cities: &Cities, solution: &Solution) -> String {
    let length = number(solution.length, 12);
    let heading = format!("{} cities, {}", cities.count(), cities.costs());
    if solution.attempts.is_empty() {
        return format!("{heading}\nLength: {length}");
    }
    let mut table = Table::new(&["move", "β", "steps", "seconds", "length"]);
    for attempt in &solution.attempts {
        let beta = format!(
            "{} to {}, {}",
            number(attempt.beta.from, 3),
            number(attempt.beta.to, 3),
            attempt.beta.shape
        );
        table.row([
            attempt.kind.to_string(),
            beta,
            attempt.steps.to_string(),
            number(attempt.seconds, 3),
            number(attempt.length, 10),
        ]);
    }
    let mut populations = Table::new(&["population", "generations", "seconds", "length"]);
    for own in solution.populations.iter().take(POPULATIONS_PRINTED) {
        let counts = [own.size, own.generations].map(|count| count.to_string());
        populations.row(counts.into_iter().chain([number(own.seconds, 3), number(own.length, 10)]));
    }
    let (populations, parts) = match solution.populations.len() {
        0 => (String::new(), "search(es)"),
        1..=POPULATIONS_PRINTED => (format!("{populations}\n"), "population(s)"),
        count => (format!("{populations}… {count} in all\n\n"), "population(s)"),
    };
    let names =
        || solution.tour.iter().map(|&city| cities.name_of(city)).collect::<Vec<_>>().join(" → ");
    let tour = if cities.count() <= CITIES_PRINTED {
        names()
    } else {
        "in the files of `--out`, and in `--json`".into()
    };
    let is_solver = solution.attempts[0].kind == Move::Auto;
    let stopped =
        if solution.interrupted && !is_solver { ", before the search was interrupted" } else { "" };
    let why = if is_solver {
        format!("\n{}", last_words(solution.ended, solution.hits, parts))
    } else {
        String::new()
    };
    format!(
        "{heading}, seed {}\n\n{table}\n{populations}Tour: {tour}\nShortest length found{stopped}: {length}{why}",
        solution.seed
    )
}
