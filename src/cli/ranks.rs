//! `--mpi`: all ranks are started with the same words, and only rank 0 acts on them.

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches};

use super::exit::Exit;
use super::signals::stop_on_signals;
use crate::error::invalid;
use crate::{Error, Hardware, Ranks};

pub const MPI: &str = "mpi";

pub fn option() -> Arg {
    let help = "Share the job among the ranks of mpirun or srun; the results are the same";
    Arg::new(MPI).long(MPI).action(ArgAction::SetTrue).help(help).help_heading("Hardware")
}

/// Starts MPI if it is asked for. That comes before the options are read, so that only rank 0 reports bad ones.
pub fn join(arguments: &[OsString]) -> Result<Option<Ranks>> {
    if !arguments.iter().any(|word| word.as_encoded_bytes().starts_with(b"--mpi")) {
        return Ok(None);
    }
    let signalled = Arc::default();
    let on_fault = |fault: &Error| Exit::after_error(fault) as u8;
    let ranks = Ranks::join(Arc::clone(&signalled), on_fault)?;
    stop_on_signals(&signalled).map(|()| Some(ranks))
}

/// Works for rank 0. Options that are bad only here, such as a `--device` of another machine, end the job once this
/// rank is needed.
pub fn serve(ranks: &Ranks, matches: Result<ArgMatches, clap::Error>) -> Exit {
    let options =
        matches.as_ref().ok().and_then(ArgMatches::subcommand).map(|(_, options)| options);
    let hardware = Hardware {
        backend: options
            .and_then(|own| own.try_get_one("backend").ok()?.copied())
            .unwrap_or_default(),
        device: options.and_then(|own| own.try_get_one("device").ok()?.copied()),
        ranks: Some(ranks.clone()),
        ..Hardware::default()
    };
    match matches {
        Ok(_) => crate::study::serve(&hardware),
        Err(refusal) => ranks
            .refuse(invalid!("{}", refusal.to_string().trim_start_matches("error: ").trim_end())),
    }
    Exit::Done
}
