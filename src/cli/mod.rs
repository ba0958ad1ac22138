//! The command line: options become validated settings, and results become tables.
//!
//! [`main`] serves a terminal. A [`Call`] runs the same commands for a program, such as the Python package.

mod analyze;
mod anneal;
mod bench;
mod call;
mod caller;
mod commands;
mod devices;
mod exact;
mod exit;
mod job;
mod keywords;
mod markov;
mod options;
mod quench;
mod ranks;
mod render;
mod resume;
mod run;
mod signals;
mod simulation;
mod study;
mod terminal;
mod tsp;
mod verify;

use std::ffi::OsString;

use clap::FromArgMatches;

pub use self::call::Call;
use self::caller::Caller;
pub use self::caller::{Given, Told};
use self::commands::Cli;
use self::exit::Exit;
pub use self::keywords::Keyword;
pub use self::simulation::simulation;
use self::terminal::note;
use crate::Ranks;

/// The options of `command`, or of [`simulation()`] under that name.
pub fn keywords(command: &str) -> Vec<Keyword> {
    let all = commands::command().subcommand(simulation::command());
    let threads = all.get_arguments().filter(|arg| arg.get_id() == "threads");
    let own = all.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments);
    let own = own.filter(|arg| arg.get_id() != "threads" && arg.get_id() != ranks::MPI);
    own.chain(threads).filter_map(Keyword::of).collect()
}

/// glibc reserves 64 MiB of addresses for each thread, and under `ulimit -v` that takes the room
/// that a job was promised. Only the environment at the start can tell it not to.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn restart_with_one_heap() {
    use std::os::unix::process::CommandExt;
    const HEAPS: &str = "MALLOC_ARENA_MAX";
    if crate::memory::address_space_limit().is_some()
        && std::env::var_os(HEAPS).is_none()
        && let Ok(program) = std::env::current_exe()
    {
        let (mut command, mut arguments) =
            (std::process::Command::new(program), std::env::args_os());
        // Python finds its environment by the name under which it was started.
        command.arg0(arguments.next().unwrap_or_default());
        // This returns only if it fails, and then the job may still fit.
        _ = command.args(arguments).env(HEAPS, "1").exec();
    }
}

/// Runs the command in `arguments`, which start with the program's name, and returns its exit status.
/// It takes over the signals and the threads of the process.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    restart_with_one_heap();
    // wgpu panics when a GPU is lost, and the library turns that into an error.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.location() {
        Some(place) if place.file().contains("wgpu") => {
            note!("The GPU or its driver has failed.")
        }
        _ => report_panic(panic),
    }));
    let reported = |error: anyhow::Error| {
        error.downcast_ref().map(Exit::after_error).unwrap_or_else(|| {
            note!("error: {error:#}");
            Exit::Failed
        })
    };
    let arguments = Vec::from_iter(arguments);
    let status = ranks::join(&arguments).map(|ranks| {
        let status = execute(&arguments, ranks.as_ref()).unwrap_or_else(reported);
        ranks.into_iter().for_each(Ranks::leave);
        status
    });
    status.unwrap_or_else(reported) as u8
}

fn execute(arguments: &[OsString], ranks: Option<&Ranks>) -> anyhow::Result<Exit> {
    let parsed = commands::command()
        .try_get_matches_from(arguments)
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let threads = match parsed.as_ref().map_or(0, |(cli, _)| cli.threads.count()) {
        0 => ranks.map_or(0, Ranks::threads),
        given => given,
    };
    // With this thread in the pool, a batch of sweeps starts without waking another.
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build_global();
    match (parsed, ranks.filter(|ranks| ranks.rank() > 0)) {
        (parsed, Some(ranks)) => Ok(ranks::serve(ranks, parsed.map(|(_, matches)| matches))),
        (Ok((cli, _)), None) => {
            pool?;
            let caller = Caller { ranks: ranks.cloned(), ..Caller::terminal(cli.json, arguments) };
            cli.execute(&caller)
        }
        (Err(refusal), None) => {
            _ = refusal.print();
            Ok(if refusal.use_stderr() { Exit::BadInput } else { Exit::Done })
        }
    }
}
