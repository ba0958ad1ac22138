//! What the commands without checkpoints do alike: show progress, save as they go, stop on a
//! signal, report.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use crate::{Budget, Folder, Keeper, Progress, Report, Style};
use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::Status;
use super::options::values;
use super::signals::stop_on_signals;
use super::terminal::{Bar, note, note_results, show};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct SavingOptions {
    /// The time between saves of the result so far [default: 1s at first, and 1m later on]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    checkpoint_every: Option<Duration>,
}

impl SavingOptions {
    pub fn keeper(&self, folder: Option<Folder>, style: Style) -> Keeper {
        Keeper {
            folder,
            spare_parent: Some(PathBuf::new()),
            on_new_folder: Some(|path| note!("This job is saved in {}.", path.display())),
            save_every: self.checkpoint_every,
            style,
        }
    }
}

/// Runs `work` with a progress bar. A signal sets the budget's flag.
pub fn watch<T>(budget: &Budget, work: impl FnOnce() -> crate::Result<T>) -> Result<T> {
    stop_on_signals(&budget.stop)?;
    let (working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let bar = Bar::new(0.0, budget.time);
            while done.recv_timeout(Duration::from_millis(200))
                == Err(mpsc::RecvTimeoutError::Timeout)
            {
                let fraction = budget.fraction_done();
                bar.update(&Progress { fraction, status: format!("{:.0}%", 100.0 * fraction) });
            }
        });
        let result = work();
        drop(working);
        Ok(result?)
    })
}

/// Prints a result, and writes its files if there is a folder.
pub fn conclude(
    result: &mut (impl Report + Serialize),
    text: String,
    Keeper { folder, style, .. }: Keeper,
    json: bool,
) -> Result<Status> {
    // After a hangup there is no terminal, and the files matter all the more.
    let shown = show(json, result, || text);
    let status = write_results(folder, |folder| result.report(folder, &style))?;
    shown.map(|()| status)
}

/// Writes `files` if there is a folder, and says where they are.
pub fn write_results(
    folder: Option<Folder>,
    files: impl FnOnce(&Folder) -> crate::Result<()>,
) -> Result<Status> {
    if let Some(folder) = folder {
        files(&folder)?;
        note_results(&folder);
    }
    Ok(Status::Done)
}
