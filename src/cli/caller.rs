//! Who has asked for a command, and is told how it goes: a terminal, or a program such as Python.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::Sender;

use anyhow::Result;
use serde::Serialize;

use super::exit::Exit;
use super::signals::stop_on_signals;
use super::terminal::{self, Bar, note};
use crate::model::{Entries, SpinFile};
use crate::{Folder, Ranks, Reading};

/// What a program hands over in memory, in place of the files that its options name.
#[derive(Default)]
pub struct Given {
    /// For `--graph`.
    pub graph: Option<Entries>,
    /// For `--start`.
    pub start: Option<SpinFile>,
    /// For `tsp`: an array of coordinates or of costs, row by row, and its shape.
    pub cities: Option<(Vec<f64>, [usize; 2])>,
    /// The program's temporary folder. Results in it are [drafts](Folder::draft), and no message names it.
    pub scratch: Option<PathBuf>,
}

/// What a command tells a program.
pub enum Told {
    /// From now on there is work to lose, so that a request to stop is worth waiting for.
    Begun,
    /// A line that a terminal would show on stderr.
    Note(String),
    /// The share of the work that is done, and the same in words.
    Progress(f64, String),
    /// The object of `--json`.
    Summary(String),
}

#[derive(Clone)]
pub struct Caller {
    pub json: bool,
    /// What the user typed, for a report.
    pub command: String,
    pub given: Arc<Given>,
    /// Where a program listens, and the flag by which it stops the work. `None` for a terminal.
    pub program: Option<(Sender<Told>, Arc<AtomicBool>)>,
    /// Under `--mpi`.
    pub ranks: Option<Ranks>,
}

impl Caller {
    pub fn terminal(json: bool, arguments: &[OsString]) -> Self {
        let words = arguments.iter().skip(1).map(|argument| argument.to_string_lossy());
        let command = Vec::from_iter(["isinglass".into()].into_iter().chain(words));
        Self { json, command: command.join(" "), given: Arc::default(), program: None, ranks: None }
    }

    pub fn note(&self, text: impl Display) {
        match &self.program {
            Some((listener, _)) => _ = listener.send(Told::Note(text.to_string())),
            None => note!("{text}"),
        }
    }

    /// Gives `summary` as JSON, or else `text`.
    pub fn show(&self, summary: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let shown = if self.json { serde_json::to_string_pretty(summary)? } else { text() };
        match &self.program {
            Some((listener, _)) => _ = listener.send(Told::Summary(shown)),
            None => terminal::print(shown)?,
        }
        Ok(())
    }

    /// Shows how far the work has come.
    pub fn progress(&self, bar: &Bar, fraction: f64, text: String) {
        match &self.program {
            Some((listener, _)) => _ = listener.send(Told::Progress(fraction, text)),
            None => bar.draw(fraction, text),
        }
    }

    /// The flag that stops a job. At a terminal, from here on, a signal sets it and no longer ends the process.
    pub fn stop_flag(&self) -> Result<Arc<AtomicBool>> {
        if let Some((listener, stop)) = &self.program {
            _ = listener.send(Told::Begun);
            return Ok(Arc::clone(stop));
        } else if let Some(ranks) = &self.ranks {
            return Ok(ranks.stop_flag());
        }
        let stop = Arc::default();
        stop_on_signals(&stop).map(|()| stop)
    }

    /// What `path` is called within the program's temporary folder, if it lies there.
    pub fn in_scratch<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.strip_prefix(self.given.scratch.as_ref()?).ok()
    }

    /// Says how a file of the user's was read.
    pub fn tell(&self, reading: &Reading) {
        if self.in_scratch(reading.path()).is_none() {
            self.note(reading);
        }
    }

    /// The same, and returns what it held.
    pub fn told<T>(&self, (contents, reading): (T, Reading)) -> T {
        self.tell(&reading);
        contents
    }

    /// `folder`, as a draft if only the program will read it.
    pub fn adopt(&self, folder: Folder) -> Folder {
        if self.in_scratch(folder.path()).is_some() { folder.draft() } else { folder }
    }

    /// Writes `files` if there is a folder, and says where they are.
    pub fn write_results(
        &self,
        folder: Option<Folder>,
        files: impl FnOnce(&Folder) -> crate::Result<()>,
    ) -> Result<Exit> {
        if let Some(folder) = folder.map(|folder| self.adopt(folder)) {
            files(&folder)?;
            self.note_results(&folder);
        }
        Ok(Exit::Done)
    }

    /// Says where the results are.
    pub fn note_results(&self, folder: &Folder) {
        self.note_renamed(folder);
        if !folder.is_draft() {
            self.note(format_args!("Results are in {}.", folder.path().display()));
        }
    }

    pub fn note_renamed(&self, folder: &Folder) {
        for (name, instead) in folder.renamed() {
            self.note(format_args!(
                "Another file took the name {name} during the work, so ours is called {instead}."
            ));
        }
    }

    /// Says how to go on with the job in `folder`. A program does so in its own words.
    pub fn note_stopped(&self, folder: &Folder) {
        if self.program.is_none() {
            let (path, mpi) =
                (folder.path().display(), if self.ranks.is_some() { " --mpi" } else { "" });
            note!("Stopped early. Continue with: isinglass resume {path}{mpi}");
        }
    }
}
