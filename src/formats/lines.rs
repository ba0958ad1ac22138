//! Reads a text file line by line.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::numbers::parse_number;
use crate::error::{Error, Result, invalid, require};

const MAX_LINE_BYTES: u64 = 64 << 20;

/// An error in a file, at `line` unless that is 0.
pub(crate) fn error_at(path: &Path, line: usize, cause: impl Display) -> Error {
    let place = if line > 0 { format!(", line {line}") } else { String::new() };
    invalid!("{}{place}: {cause}", path.display())
}

/// The lines of a text file, numbered from 1, whatever its byte-order mark and line ends.
pub(crate) struct Lines {
    path: PathBuf,
    reader: Box<dyn BufRead + Send>,
    number: usize,
    /// Whether the last line had an end. A file that was cut short has none.
    pub ended: bool,
}

impl Lines {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)
            .map_err(|cause| invalid!("{} cannot be read: {cause}", path.display()))?;
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file);
        Ok(Self {
            path: path.to_owned(),
            reader: Box::new(BufReader::with_capacity(1 << 16, text)),
            number: 0,
            ended: true,
        })
    }

    /// For a first look at a file that will be opened again, which a pipe would not survive.
    pub(crate) fn preview(path: &Path) -> Result<Self> {
        require!(
            path.metadata().map_or(true, |file| file.is_file()),
            "{} is a pipe or a folder; name a saved file",
            path.display()
        );
        Self::open(path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Calls `visit(lines, number, text)` for each line that is neither blank nor a comment, with
    /// its text trimmed. Returns the number of comments.
    pub(crate) fn for_each(
        &mut self,
        is_comment: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&Self, usize, &str) -> Result<()>,
    ) -> Result<usize> {
        let (mut line, mut comments) = (String::new(), 0);
        while let Some(number) = self.next(&mut line)? {
            match line.trim() {
                "" => {}
                text if is_comment(text) => comments += 1,
                text => visit(self, number, text)?,
            }
        }
        Ok(comments)
    }

    pub(crate) fn error(&self, line: usize, cause: impl Display) -> Error {
        error_at(&self.path, line, cause)
    }

    /// The finite number that `word` spells as programs do, with a decimal point.
    pub(crate) fn finite(&self, line: usize, word: &str) -> Result<f64> {
        let value = parse_number(word).filter(|value| value.is_finite() && !word.contains(','));
        value.ok_or_else(|| self.error(line, format_args!("`{word}` is not a finite number")))
    }

    /// Replaces `line` with the next one, and returns its number.
    pub(crate) fn next(&mut self, line: &mut String) -> Result<Option<usize>> {
        let mut bytes = std::mem::take(line).into_bytes();
        bytes.clear();
        let read = self
            .read_line(&mut bytes)
            .map_err(|cause| self.error(0, format_args!("it cannot be read: {cause}")))?;
        self.number += 1;
        if bytes.contains(&0) || bytes.len() as u64 > MAX_LINE_BYTES {
            return Err(
                self.error(self.number, "this is not a text table; save it as CSV or plain text")
            );
        }
        *line = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Ok(read.then_some(self.number))
    }

    fn read_line(&mut self, line: &mut Vec<u8>) -> std::io::Result<bool> {
        while line.len() as u64 <= MAX_LINE_BYTES {
            let buffer = self.reader.fill_buf()?;
            let Some(end) = buffer.iter().position(|byte| b"\r\n".contains(byte)) else {
                let length = buffer.len() as u64;
                if self.reader.by_ref().take(length).read_to_end(line)? == 0 {
                    break;
                }
                continue;
            };
            let carriage_return = buffer[end] == b'\r';
            line.extend(&buffer[..end]);
            self.reader.consume(end + 1);
            if carriage_return && self.reader.fill_buf()?.first() == Some(&b'\n') {
                self.reader.consume(1);
            }
            return Ok(true);
        }
        self.ended &= line.is_empty();
        Ok(!line.is_empty())
    }
}
