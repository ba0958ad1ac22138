//! A folder's record of the files that isinglass wrote into it.
//!
//! Each line is a name and a [`Mark`], in JSON. It is on the disk before its file appears, so a
//! crash leaves at worst a line that fits no file. Lines are appended, which keeps many files cheap.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Component, Path, PathBuf};

use super::header::command_of;
use super::mark::Mark;
use super::partial::{Partial, sync_names};
use super::{CHECKPOINT, unrecorded};

const RECORD: &str = ".isinglass.files";

/// Our files in one folder.
#[derive(Debug)]
pub(super) struct Record {
    folder: PathBuf,
    marks: BTreeMap<String, Mark>,
    /// The record on the disk, while that is known to be up to date.
    file: Option<File>,
}

/// Whether this is a file of a folder or of one of its subfolders, and no hidden one. The record
/// is data, and a name such as `../thesis.tex` must lead nowhere.
pub(super) fn is_plain(name: &str) -> bool {
    let is_part = |part: &str| {
        let components: Vec<_> = Path::new(part).components().collect();
        matches!(components[..], [Component::Normal(_)]) && !part.starts_with('.')
    };
    name.splitn(2, '/').all(is_part)
}

impl Record {
    /// Keeps those files of the record that are there and unchanged. It writes nothing.
    pub(super) fn read(folder: &Path) -> Self {
        let mut record = Self { folder: folder.to_owned(), marks: BTreeMap::new(), file: None };
        let path = folder.join(RECORD);
        let entries: Vec<(String, Mark)> = if path.is_file() {
            let lines = File::open(path).into_iter().flat_map(|file| BufReader::new(file).lines());
            lines
                .map_while(Result::ok)
                .filter_map(|line| serde_json::from_str(&line).ok())
                .collect()
        } else {
            unrecorded::results(folder)
        };
        // Of the lines for one name, the last is nearly always the one that fits.
        for (name, mark) in entries.into_iter().rev() {
            if !record.marks.contains_key(&name)
                && let Some(mark) = record.path_of(&name).and_then(|path| mark.renewed(&path))
            {
                record.marks.insert(name, mark);
            }
        }
        record
    }

    /// `None` if the name leads out of the folder, or through something that is no folder.
    fn path_of(&self, name: &str) -> Option<PathBuf> {
        let is_blocked = |(subfolder, _)| {
            fs::symlink_metadata(self.folder.join(subfolder)).is_ok_and(|kind| !kind.is_dir())
        };
        (is_plain(name) && !name.split_once('/').is_some_and(is_blocked))
            .then(|| self.folder.join(name))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.marks.keys()
    }

    /// Whether this file is ours, even now.
    pub(super) fn owns(&self, name: &str) -> bool {
        let marked = self.marks.get(name).zip(self.path_of(name));
        marked.is_some_and(|(mark, path)| mark.renewed(&path).is_some())
    }

    /// Whether writing this file would destroy nothing but our own.
    pub(super) fn is_free(&self, name: &str) -> bool {
        self.path_of(name).is_some_and(|path| fs::symlink_metadata(path).is_err())
            || self.owns(name)
    }

    pub(super) fn adopt_checkpoint(&mut self) {
        let path = self.folder.join(CHECKPOINT);
        if !self.owns(CHECKPOINT) && command_of(&path).is_some() {
            self.marks.extend(Mark::of(&path).map(|mark| (CHECKPOINT.to_owned(), mark)));
        }
    }

    /// Records a file, and then has `appear` put it at its path.
    pub(super) fn add(
        &mut self,
        name: &str,
        mark: Mark,
        appear: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<()> {
        // A failure may leave half a line, and then the record is written anew.
        let mut file = self.file.take().map_or_else(|| self.rewritten(), Ok)?;
        file.write_all(&line(name, &mark)?)?;
        file.sync_data()?;
        self.file = Some(file);
        appear(&self.folder.join(name))?;
        self.marks.insert(name.to_owned(), mark);
        Ok(())
    }

    /// Deletes those of these files that are still ours.
    pub(super) fn delete(&mut self, names: &[String]) -> io::Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        // A folder without a record is known by its summary, which may be about to go.
        self.file = Some(self.rewritten()?);
        for name in names {
            if !self.owns(name) || fs::remove_file(self.folder.join(name)).is_ok() {
                self.marks.remove(name);
            }
        }
        self.file = None;
        Ok(())
    }

    fn rewritten(&self) -> io::Result<File> {
        let mut file = Partial::new(&self.folder)?;
        self.marks.iter().try_for_each(|(name, mark)| file.write_all(&line(name, mark)?))?;
        file.finish()?;
        file.move_to(&self.folder.join(RECORD)).inspect(|_| sync_names(&self.folder))
    }
}

fn line(name: &str, mark: &Mark) -> io::Result<Vec<u8>> {
    Ok((serde_json::to_string(&(name, mark))? + "\n").into_bytes())
}
