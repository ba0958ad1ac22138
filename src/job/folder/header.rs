//! Recognises a checkpoint by its first bytes.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use serde::de::IgnoredAny;

pub(crate) const MAGIC: &[u8; 12] = b"isinglass\r\n\0";

/// The command that wrote the file at `path`, if that starts like a checkpoint.
pub(crate) fn command_of(path: &Path) -> Option<String> {
    let mut file = BufReader::new(File::open(Some(path).filter(|path| path.is_file())?).ok()?);
    let mut header = [0; MAGIC.len() + 4];
    file.read_exact(&mut header).ok().filter(|()| header.starts_with(MAGIC))?;
    ciborium::from_reader::<IgnoredAny, _>(&mut file).ok()?;
    ciborium::from_reader(file).ok()
}
