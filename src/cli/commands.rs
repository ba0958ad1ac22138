//! The commands, and the options that all of them take.

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use super::caller::Caller;
use super::{
    Exit, analyze, anneal, bench, devices, exact, markov, options, quench, ranks, render, resume,
    run, study, terminal, tsp, verify,
};

/// A fast Ising model simulator with honest error bars.
///
/// One seed gives the same result on every backend, GPU and number of threads or ranks.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object instead of a table
    #[arg(long, global = true, help_heading = "General")]
    pub json: bool,
    #[command(flatten)]
    pub threads: options::Threads,
}

const AFTER_HELP: &str = "\
Examples:
  isinglass run --size 1024 --temperature 2.5 --out results
  isinglass quench --size 2048 --temperature 1.5 --sweeps 1e3 --out coarsening

Exit status: 0 done, 1 failed, 2 bad options or input, 3 not converged, 75 stopped and checkpointed.";

#[derive(Subcommand)]
enum Command {
    /// Equilibrium averages at one temperature, with error bars
    Run(run::Options),
    /// Time evolution: coarsening, relaxation, hysteresis, nucleation
    Quench(quench::Options),
    /// Averages over sizes and temperatures, the critical point and its exponents
    Scan(study::Scan),
    /// Autocorrelation times against size, and the dynamic exponent z
    Slowing(study::Slowing),
    /// Join the shards of a scan or slowing study
    Merge(study::Merge),
    /// Diagnose tables of draws from any sampler
    Analyze(analyze::Options),
    /// Perfect, independent samples, by coupling from the past
    Exact(exact::Options),
    /// Ground states and Max-Cut, by merging simulated anneals
    Anneal(anneal::Options),
    /// Short tours for the travelling salesman
    Tsp(tsp::Options),
    /// Metropolis–Hastings kernels, finite chains and random walks
    #[command(subcommand)]
    Markov(markov::Command),
    /// Continue a job from its checkpoint
    Resume(resume::Resume),
    /// Redraw the pictures and figures in the folder of any command
    Render(render::Render),
    /// List the GPUs and the CPU's vector level
    Devices,
    /// Check this machine's backends against the oracle and exact values
    Verify(verify::Options),
    /// Measure this machine's backends
    Bench(bench::Options),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Values may be negative without an `=`, and words may be in any case.
pub fn lenient(command: clap::Command) -> clap::Command {
    let lenient_value = |arg: clap::Arg| {
        let path = matches!(
            arg.get_value_names().and_then(<[_]>::first).map(|name| name.as_str()),
            Some("DIR" | "FILE")
        );
        let valued = arg.get_action().takes_values() && !arg.is_positional();
        // An option whose value may be left out must not take the next option for it.
        let optional = arg.get_num_args().is_some_and(|range| range.min_values() == 0);
        if valued && !path && !optional {
            arg.allow_hyphen_values(true).ignore_case(true)
        } else {
            arg
        }
    };
    command.mut_args(lenient_value).mut_subcommands(lenient)
}

pub fn command() -> clap::Command {
    lenient(Cli::command()).mut_subcommands(|command| match command.get_name() {
        "run" | "quench" | "resume" => command.arg(ranks::option()),
        "scan" | "slowing" => {
            options::PictureOptions::hide_from_study(command).arg(ranks::option())
        }
        "render" => options::in_place(command),
        _ => command,
    })
}

impl Cli {
    pub fn execute(self, caller: &Caller) -> Result<Exit> {
        match self.command {
            Command::Run(options) => options.execute(caller),
            Command::Quench(options) => options.execute(caller),
            Command::Scan(options) => options.execute(caller),
            Command::Slowing(options) => options.execute(caller),
            Command::Merge(options) => options.execute(caller),
            Command::Analyze(options) => options.execute(caller),
            Command::Anneal(options) => options.execute(caller),
            Command::Tsp(options) => options.execute(caller),
            Command::Exact(options) => options.execute(caller),
            Command::Markov(command) => command.execute(caller),
            Command::Resume(options) => options.execute(caller),
            Command::Render(options) => options.execute(caller),
            Command::Devices => devices::execute(caller),
            Command::Verify(options) => options.execute(caller),
            Command::Bench(options) => options.execute(caller),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command(), "isinglass", &mut script);
                terminal::print(String::from_utf8_lossy(&script).trim_end())?;
                Ok(Exit::Done)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::message::{NAMES, message};

    #[test]
    fn every_name_in_a_message_is_an_option_or_a_command() {
        let mut offered = Vec::new();
        let mut commands = vec![command()];
        while let Some(command) = commands.pop() {
            let options = command.get_arguments().filter_map(clap::Arg::get_long);
            offered.extend(options.map(|option| format!("--{option}")));
            offered.push(format!("isinglass {}", command.get_name()));
            commands.extend(command.get_subcommands().cloned());
        }
        for name in NAMES.iter().map(|name| message!("{name}").with_options()) {
            assert!(offered.contains(&name), "{name}");
        }
    }
}
