//! The command line: options become validated settings, and results become tables.

mod analyze;
mod anneal;
mod bench;
mod commands;
mod devices;
mod exact;
mod exit;
mod job;
mod markov;
mod options;
mod quench;
mod render;
mod resume;
mod run;
mod signals;
mod study;
mod terminal;
mod tsp;
mod verify;

use std::process::ExitCode;

use self::commands::parse;
use self::exit::Exit;
use self::terminal::note;
use crate::Error;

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
        let mut command = std::process::Command::new(program);
        // This returns only if it fails, and then the job may still fit.
        _ = command.args(std::env::args_os().skip(1)).env(HEAPS, "1").exec();
    }
}

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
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
    let status = parse().execute().unwrap_or_else(|error| {
        let Some(error) = error.downcast_ref::<Error>() else {
            note!("error: {error:#}");
            return Exit::Failed;
        };
        note!("error: {}", error.message().with_options());
        if let Error::Invalid(_) = error { Exit::BadInput } else { Exit::Failed }
    });
    ExitCode::from(status as u8)
}
