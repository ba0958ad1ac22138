//! Reads text tables as people save them: any usual separator, comments, empty rows, decimal commas.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, invalid};

/// Lines from which the separator is found.
const SAMPLE: usize = 200;
const MAX_LINE_BYTES: u64 = 64 << 20;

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

    /// An error in the file, at `line` unless that is 0.
    pub(crate) fn error(&self, line: usize, cause: impl Display) -> Error {
        let place = if line > 0 { format!(", line {line}") } else { String::new() };
        invalid!("{}{place}: {cause}", self.path.display())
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

/// A table, read row by row.
pub(crate) struct Sheet {
    pub lines: Lines,
    sample: VecDeque<(usize, String)>,
    /// `None` for white space.
    separator: Option<char>,
    /// The first line with a decimal point, and the first with a decimal comma.
    marks: Cell<[usize; 2]>,
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches('"');
    line.starts_with(['#', '%']) || line.starts_with("//") || line.starts_with("sep=")
}

impl Sheet {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let (mut lines, mut sample, mut line) =
            (Lines::open(path)?, VecDeque::new(), String::new());
        let mut bytes = 0;
        while sample.len() < SAMPLE
            && bytes < 1 << 22
            && let Some(number) = lines.next(&mut line)?
        {
            if !is_comment(&line) && !line.trim().is_empty() {
                bytes += line.len();
                sample.push_back((number, line.clone()));
            }
        }
        let separator =
            separator(&sample.iter().map(|line| line.1.trim_matches(' ')).collect::<Vec<_>>());
        Ok(Self { lines, sample, separator, marks: Cell::default() })
    }

    /// Calls `visit(sheet, line, cells)` for each row that is not empty or a comment. Cells are
    /// trimmed, and empty ones at the end of a row are dropped.
    pub(crate) fn for_rows(
        &mut self,
        mut visit: impl FnMut(&Self, usize, &[&str]) -> Result<()>,
    ) -> Result<()> {
        let mut line = String::new();
        loop {
            let number = match self.sample.pop_front() {
                Some(sampled) => (sampled.0, line = sampled.1).0,
                None => match self.lines.next(&mut line)? {
                    Some(_) if is_comment(&line) => continue,
                    Some(number) => number,
                    None => return Ok(()),
                },
            };
            let quoted = if line.contains('"') {
                self.quoted_cells(&line)
            } else {
                csv::StringRecord::new()
            };
            let plain = line
                .split_once(if self.separator.is_none() { " #" } else { " # " })
                .map_or(&*line, |parts| parts.0);
            let mut cells: Vec<&str> = match self.separator {
                None if !quoted.is_empty() => {
                    quoted.iter().filter(|cell| !cell.is_empty()).collect()
                }
                _ if !quoted.is_empty() => quoted.iter().map(str::trim).collect(),
                Some(separator) => plain.split(separator).map(str::trim).collect(),
                None => plain.split_whitespace().collect(),
            };
            cells.truncate(
                cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1),
            );
            if !cells.is_empty() {
                visit(self, number, &cells)?;
            }
        }
    }

    fn quoted_cells(&self, line: &str) -> csv::StringRecord {
        let separator = self.separator.unwrap_or(' ');
        // A quote opens a cell only if it comes first.
        let line =
            line.trim_matches(' ').replace(&format!("{separator} \""), &format!("{separator}\""));
        let line = if self.separator.is_none() { line.replace('\t', " ") } else { line };
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder
            .has_headers(false)
            .buffer_capacity(256)
            .delimiter(separator as u8)
            .from_reader(line.as_bytes());
        reader.into_records().next().and_then(Result::ok).unwrap_or_default()
    }

    /// The number in `cell`, which may be NaN or infinite, or `None` if it is text.
    pub(crate) fn number(&self, line: usize, cell: &str) -> Result<Option<f64>> {
        let Some(value) = parse_number(cell) else { return Ok(None) };
        let mut marks = self.marks.get();
        for (first, mark) in marks.iter_mut().zip(['.', ',']) {
            if *first == 0 && cell.contains(mark) {
                *first = line;
            }
        }
        self.marks.set(marks);
        match marks {
            [0, _] | [_, 0] => Ok(Some(value)),
            [point, comma] => Err(self.lines.error(
                line,
                format_args!(
                    "line {point} has a point in a number and line {comma} a comma, so one of them \
                     may group thousands; write numbers such as 1234.5"
                ),
            )),
        }
    }

    /// The finite number in `cell`, which is called `what` in an error.
    pub(crate) fn finite(&self, line: usize, cell: &str, what: &str) -> Result<f64> {
        let value = self.number(line, cell)?.filter(|value| value.is_finite());
        value.ok_or_else(|| {
            self.lines.error(line, format_args!("the {what} `{cell}` is not a finite number"))
        })
    }
}

/// Also with a decimal comma, a typographic minus, or Fortran's exponent.
pub(crate) fn parse_number(cell: &str) -> Option<f64> {
    let respelled =
        || cell.replace(',', ".").replace(['−', '–'], "-").replace(['D', 'd'], "e").parse().ok();
    cell.parse().ok().or_else(respelled)
}

/// The first of the usual separators that most lines have, or else white space.
fn separator(lines: &[&str]) -> Option<char> {
    let most = |test: &dyn Fn(&str) -> bool| {
        2 * lines.iter().filter(|line| test(line)).count() >= lines.len().max(1)
    };
    let unquoted =
        |line: &str, mark: char| line.split('"').step_by(2).any(|part| part.contains(mark));
    // In `1 2 0,5` the comma is a decimal one, and in `1 2<tab>3` the tab is just more space.
    let spaced = |line: &str| {
        let is_number = |word: &str| {
            parse_number(word).is_some() && !word.starts_with(',') && !word.ends_with(',')
        };
        let numbers = |cell: &str| {
            cell.split_whitespace().count() > 1 && cell.split_whitespace().all(is_number)
        };
        line.split('\t').any(numbers)
    };
    let found = ['\t', ';', '|', ','].into_iter().find(|&mark| most(&|line| unquoted(line, mark)));
    found.filter(|_| !most(&spaced))
}
