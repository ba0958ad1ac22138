//! Keeps a second process out of a folder.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

const LOCK: &str = ".isinglass.lock";

/// Unless it is told to [`Self::keep`] them, it removes the file and the folders that it made.
#[derive(Debug)]
pub(super) struct Lock {
    file: Option<File>,
    new_file: Option<PathBuf>,
    /// The innermost first.
    new_folders: Vec<PathBuf>,
    kept: AtomicBool,
}

impl Lock {
    /// Makes the folder if it must. `None` if another process holds it.
    pub(super) fn take(folder: &Path) -> io::Result<Option<Self>> {
        let is_missing = |path: &Path| fs::symlink_metadata(path).is_err();
        let new_folders =
            folder.ancestors().take_while(|path| is_missing(path)).map(Path::to_owned).collect();
        let mut lock = Self { file: None, new_file: None, new_folders, kept: false.into() };
        fs::create_dir_all(folder)?;
        let path = folder.join(LOCK);
        let is_new = is_missing(&path);
        let file = File::options().create(true).append(true).open(&path)?;
        // Any other failure means that the file system has no locks, and each has its own way to
        // say so. Clusters with such file systems must stay usable.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !is_at(&file, &path) {
            return Ok(None);
        }
        (lock.file, lock.new_file) = (Some(file), is_new.then_some(path));
        Ok(Some(lock))
    }

    pub(super) fn keep(&self) {
        self.kept.store(true, Ordering::Relaxed);
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if !*self.kept.get_mut() {
            self.new_file.iter().for_each(|path| _ = fs::remove_file(path));
            // NFS cannot remove a folder in which a deleted file is still open.
            self.file = None;
            self.new_folders.iter().for_each(|path| _ = fs::remove_dir(path));
        }
    }
}

/// The last holder may have removed the file between its opening and its locking.
#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata().is_ok_and(|open| fs::metadata(path).is_ok_and(|now| now.ino() == open.ino()))
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.exists()
}
