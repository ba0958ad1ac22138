//! A file that is still being written, under a name that no user would choose.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::mark::Mark;

const PREFIX: &str = ".isinglass.partial.";

/// Removed when it is dropped.
pub(super) struct Partial {
    file: BufWriter<NamedTempFile>,
    checksum: crc32fast::Hasher,
}

impl Partial {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        // The library's own way to create it would make it private to its owner.
        let file = tempfile::Builder::new()
            .prefix(PREFIX)
            .make_in(folder, |path| File::create_new(path))?;
        Ok(Self {
            file: BufWriter::with_capacity(1 << 16, file),
            checksum: crc32fast::Hasher::new(),
        })
    }

    /// Waits until all of it is on the disk.
    pub(super) fn finish(&mut self) -> io::Result<Mark> {
        self.file.flush()?;
        let file = self.file.get_ref().as_file();
        file.sync_all()?;
        Ok(Mark::new(&file.metadata()?, self.checksum.clone().finalize()))
    }

    /// Gives a finished file its name, and the permissions of the file that it replaces.
    pub(super) fn move_to(self, path: &Path) -> io::Result<File> {
        let (file, _) = self.file.into_parts();
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        if let Ok(old) = fs::metadata(path) {
            // Not every file system has permissions.
            _ = file.as_file().set_permissions(old.permissions());
        }
        Ok(file.persist(path)?)
    }
}

impl Write for Partial {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&written| self.checksum.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Waits until the names in a folder are on the disk, on the systems that can.
pub(super) fn sync_names(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// What killed processes were still writing.
pub(super) fn leftovers(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
        .map(|entry| entry.path())
}
