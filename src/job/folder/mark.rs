//! Tells our file from one that has taken its name.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::formats::checksum;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Mark {
    bytes: u64,
    /// Since 1970. While it is the same, the file need not be read.
    modified: Option<Duration>,
    /// The CRC-32, by which a copy of the folder is still ours.
    checksum: u32,
}

impl Mark {
    pub(super) fn new(file: &Metadata, checksum: u32) -> Self {
        let modified = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { bytes: file.len(), modified, checksum }
    }

    pub(super) fn of(path: &Path) -> Option<Self> {
        Some(Self::new(&fs::metadata(path).ok()?, checksum::of(path).ok()?))
    }

    /// The mark of the file at `path`, if that is still the same file.
    pub(super) fn renewed(self, path: &Path) -> Option<Self> {
        let file = fs::symlink_metadata(path).ok().filter(Metadata::is_file)?;
        let now = Self::new(&file, self.checksum);
        let untouched = now.modified.is_some() && now.modified == self.modified;
        let same = || checksum::of(path).is_ok_and(|checksum| checksum == self.checksum);
        (now.bytes == self.bytes && (untouched || same())).then_some(now)
    }
}
