//! The options of bare chains, which only a program can step.

use std::ffi::OsString;
use std::sync::mpsc::Sender;

use clap::{CommandFactory, Parser};

use super::caller::{Caller, Given, Told};
use super::commands::lenient;
use super::keywords::{library_error, parse};
use super::options::{
    ChainOptions, DisorderOptions, HardwareOptions, ModelOptions, TemperatureOptions, Threads,
};
use super::quench::evolving;
use crate::model::Protocol;
use crate::{Hardware, Setup};

#[derive(Parser)]
#[command(name = "simulation")]
struct Options {
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    disorder: DisorderOptions,
    #[command(flatten)]
    temperature: TemperatureOptions,
    #[command(flatten)]
    chains: ChainOptions,
    #[command(flatten)]
    hardware: HardwareOptions,
    #[command(flatten)]
    threads: Threads,
}

pub(super) fn command() -> clap::Command {
    lenient(Options::command())
}

/// The chains that `quench` would run with these options, where they are to run, and on how many
/// threads, with 0 for all cores. They may also have the dynamics that a quench refuses.
pub fn simulation(
    arguments: &[OsString],
    given: Given,
    listener: Sender<Told>,
) -> crate::Result<(Setup, Hardware, usize)> {
    let options: Options = parse(command(), arguments)?;
    let program = Some((listener, Default::default()));
    let caller =
        Caller { json: true, command: String::new(), given: given.into(), program, ranks: None };
    let protocol = |model: &_| Ok(Protocol::constant(options.temperature.beta(model)?));
    let setup = evolving(&options.model, &options.disorder, &options.chains, protocol, &caller);
    Ok((setup.map_err(library_error)?, options.hardware.hardware(&caller), options.threads.count()))
}
