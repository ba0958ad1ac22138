//! The `isinglass` command.

mod cli;

use std::process::ExitCode;

use cli::Status;

fn main() -> ExitCode {
    // wgpu panics when a GPU is lost, and the library turns that into an error.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.location() {
        Some(place) if place.file().contains("wgpu") => {
            cli::note!("The GPU or its driver has failed.")
        }
        _ => report_panic(panic),
    }));
    let status = cli::parse().execute().unwrap_or_else(|error| {
        cli::note!("error: {error:#}");
        match error.downcast_ref() {
            Some(isinglass::Error::Invalid(_)) => Status::BadInput,
            _ => Status::Failed,
        }
    });
    ExitCode::from(status as u8)
}
