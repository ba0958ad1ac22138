//! What the commands without checkpoints do alike: show progress, stop on a signal, report.

use std::sync::mpsc;
use std::time::Duration;

use anyhow::Result;
use isinglass::{Budget, Folder, Progress, Report, Style};
use serde::Serialize;

use super::Status;
use super::signals::stop_on_signals;
use super::terminal::{Bar, note_results, show};

/// Runs `work` with a progress bar. A signal sets the budget's flag.
pub fn watch<T>(budget: &Budget, work: impl FnOnce() -> isinglass::Result<T>) -> Result<T> {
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
    folder: Option<Folder>,
    style: &Style,
    json: bool,
) -> Result<Status> {
    // After a hangup there is no terminal, and the files matter all the more.
    let shown = show(json, result, || text);
    let status = write_results(folder, |folder| result.report(folder, style))?;
    shown.map(|()| status)
}

/// Writes `files` if there is a folder, and says where they are.
pub fn write_results(
    folder: Option<Folder>,
    files: impl FnOnce(&Folder) -> isinglass::Result<()>,
) -> Result<Status> {
    if let Some(folder) = folder {
        files(&folder)?;
        note_results(&folder);
    }
    Ok(Status::Done)
}
