//! Reads text tables as people save them: any usual separator, comments, empty rows, decimal commas.

mod cells;
mod lines;

use std::cell::Cell;
use std::collections::VecDeque;
use std::path::Path;

pub(crate) use self::cells::{Cells, is_missing};
pub(crate) use self::lines::Lines;
use crate::error::Result;

/// Lines from which the separator is found.
const SAMPLE: usize = 200;

/// A table, read row by row.
pub(crate) struct Sheet {
    pub lines: Lines,
    sample: VecDeque<(usize, String)>,
    /// `None` for white space.
    separator: Option<char>,
    /// Whether most rows start with a word.
    named: bool,
    /// The first line with a decimal point, and the first with a decimal comma.
    marks: Cell<[usize; 2]>,
}

/// Whether this starts with what a spreadsheet writes for a failed formula.
fn is_error_value(text: &str) -> bool {
    let values = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"];
    text.starts_with('#') && values.iter().any(|value| text.starts_with(value))
}

/// Whether this could be 1,234 for a thousand and more.
fn may_group_thousands(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+']).split_once(',').is_some_and(|(high, low)| {
        (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3
    })
}

/// Whether the first line is 0,1,2,… above floats, as pandas heads columns without names.
fn has_counted_header(lines: &[&str]) -> bool {
    let [first, rest @ ..] = lines else { return false };
    rest.len() >= if first.contains(',') { 8 } else { SAMPLE - 1 }
        && first.split(',').zip(0..).all(|(cell, column)| cell == format!("{column}"))
        && rest.iter().flat_map(|line| line.split(',')).all(|cell| cell.contains(['.', 'e']))
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches('"');
    line.starts_with(['#', '%']) && !is_error_value(line)
        || line.starts_with("//")
        || line.starts_with("sep=")
}

/// Whether this starts like `#1 Depot`, which may be a name or a row that was commented out.
fn is_numbered(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches('"');
    line.strip_prefix('#').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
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
            if (!is_comment(&line) || is_numbered(&line)) && !line.trim().is_empty() {
                bytes += line.len();
                sample.push_back((number, line.clone()));
            }
        }
        let all = || sample.iter().map(|line| line.1.trim_matches(' '));
        let texts: Vec<&str> = all().filter(|line| !is_comment(line)).collect();
        let separator = separator(&if texts.is_empty() { all().collect() } else { texts.clone() });
        let is_counted = |line: &&&str| {
            line.trim_start_matches(['"', '-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
        };
        let named = 2 * texts.iter().filter(is_counted).count() < texts.len().max(1);
        if has_counted_header(&texts) {
            let header = sample.iter().position(|line| !is_comment(&line.1));
            sample.remove(header.unwrap_or(0));
        }
        Ok(Self { lines, sample, separator, named, marks: Cell::default() })
    }

    /// Among rows that start with names, `#1 Depot,3,4` is one of them.
    fn skips(&self, line: &str) -> bool {
        let has_number = |separator| {
            line.split(separator)
                .skip(1)
                .any(|cell| parse_number(cell.trim_matches([' ', '"'])).is_some())
        };
        is_comment(line)
            && !(self.named && is_numbered(line) && self.separator.is_some_and(has_number))
    }

    /// Calls `visit(sheet, line, cells)` for each row that is not empty or a comment. Cells are
    /// trimmed, and empty ones at the end of a row are dropped.
    pub(crate) fn for_rows(
        &mut self,
        mut visit: impl FnMut(&Self, usize, &[&str]) -> Result<()>,
    ) -> Result<()> {
        // Semicolons, or any other number with a comma, show that the comma is a decimal one.
        let (mut line, mut grouped, mut decimal) =
            (String::new(), None, self.separator == Some(';'));
        loop {
            let number = match self.sample.pop_front() {
                Some(sampled) => (sampled.0, line = sampled.1).0,
                None => match self.lines.next(&mut line)? {
                    Some(number) => number,
                    None => break,
                },
            };
            if self.skips(&line) {
                continue;
            }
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
            for cell in
                cells.iter().filter(|cell| cell.contains(',') && parse_number(cell).is_some())
            {
                decimal |= !may_group_thousands(cell);
                grouped = grouped.or(Some(number));
            }
            if !cells.is_empty() {
                visit(self, number, &cells)?;
            }
        }
        grouped.filter(|_| !decimal).map_or(Ok(()), |line| {
            let cause = "a comma may be a decimal one or group thousands; write 1.234 or 1234";
            Err(self.lines.error(line, cause))
        })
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
