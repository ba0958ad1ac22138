//! Tells whether a file has changed.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

/// The CRC-32 of a whole file.
pub(crate) fn of(path: &Path) -> io::Result<u32> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let mut checksum = crc32fast::Hasher::new();
    while let bytes @ [_, ..] = file.fill_buf()? {
        checksum.update(bytes);
        let read = bytes.len();
        file.consume(read);
    }
    Ok(checksum.finalize())
}
