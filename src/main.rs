//! The `isinglass` command.

mod cli;

use std::process::ExitCode;

use cli::Status;

fn main() -> ExitCode {
    let status = cli::parse().execute().unwrap_or_else(|error| {
        cli::note!("error: {error:#}");
        match error.downcast_ref() {
            Some(isinglass::Error::Invalid(_)) => Status::BadInput,
            _ => Status::Failed,
        }
    });
    ExitCode::from(status as u8)
}
