//! Finds out how a table is written: its separator, and which lines are comments.

use super::numbers::{is_error_value, parse_number};
use super::quotes::tightened;

/// Lines from which the dialect is found.
pub(super) const SAMPLE: usize = 200;
/// Besides white space, in order of precedence.
pub(super) const SEPARATORS: [char; 4] = ['\t', ';', '|', ','];

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// `None` for white space.
    pub separator: Option<char>,
    /// Whether most rows start with a word.
    named: bool,
}

pub(crate) fn is_comment(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches('"');
    line.starts_with(['#', '%']) && !is_error_value(line)
        || line.starts_with("//")
        || line.starts_with("sep=")
}

/// Whether this starts like `#1 Depot`, which may be a name or a row that was commented out.
pub(super) fn is_numbered(line: &str) -> bool {
    let line = line.trim_start().trim_start_matches('"');
    line.strip_prefix('#').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// What follows the `#` of a comment.
pub(super) fn uncommented(comment: &str) -> String {
    match comment.trim_start().split_once('#') {
        Some((quote @ ("" | "\""), rest)) => format!("{quote}{}", rest.trim_start()),
        _ => String::new(),
    }
}

/// Whether the first line is 0,1,2,… above floats, as pandas heads columns without names.
pub(super) fn has_counted_header(lines: &[&str]) -> bool {
    let [first, rest @ ..] = lines else { return false };
    rest.len() >= if first.contains(',') { 8 } else { SAMPLE - 1 }
        && first.split(',').zip(0..).all(|(cell, column)| cell == format!("{column}"))
        && rest.iter().flat_map(|line| line.split(',')).all(|cell| cell.contains(['.', 'e']))
}

impl Dialect {
    /// From the first lines that are no comments, or else from the numbered ones.
    pub(super) fn new(rows: &[&str], numbered: &[&str]) -> Self {
        let is_counted = |line: &&&str| {
            line.trim_start_matches(['"', '-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
        };
        Self {
            separator: separator(if rows.is_empty() { numbered } else { rows }),
            named: 2 * rows.iter().filter(is_counted).count() < rows.len().max(1),
        }
    }

    /// Whether this line is a comment. Among rows that start with names, `#1 Depot,3,4` is none.
    pub(super) fn skips(self, line: &str) -> bool {
        let is_row = || {
            self.with_cells(line, |cells| {
                cells.iter().skip(1).any(|cell| parse_number(cell).is_some())
            })
        };
        let is_one_cell = self.separator.is_some() || line.starts_with('"');
        is_comment(line) && !(self.named && is_one_cell && is_numbered(line) && is_row())
    }

    /// Whether this is what follows the sign of `#,x,y`, where it heads a column of row numbers.
    pub(super) fn heads_row_numbers(self, comment: &str, width: usize) -> bool {
        self.with_cells(comment, |cells| {
            cells.len() >= width.max(2)
                && cells[0].is_empty()
                && cells[1..].iter().any(|cell| parse_number(cell).is_none())
        })
    }

    /// Hands over the cells of a line, trimmed and without the empty ones at its end.
    pub(super) fn with_cells<T>(self, line: &str, visit: impl FnOnce(&[&str]) -> T) -> T {
        let quoted = line.contains('"').then(|| self.quoted_cells(line));
        let plain = line
            .split_once(if self.separator.is_none() { " #" } else { " # " })
            .map_or(line, |parts| parts.0);
        let mut cells: Vec<&str> = match (&quoted, self.separator) {
            (Some(quoted), None) => quoted.iter().filter(|cell| !cell.is_empty()).collect(),
            (Some(quoted), Some(_)) => quoted.iter().map(str::trim).collect(),
            (None, Some(separator)) => plain.split(separator).map(str::trim).collect(),
            (None, None) => plain.split_whitespace().collect(),
        };
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        visit(&cells)
    }

    fn quoted_cells(self, line: &str) -> csv::StringRecord {
        let separator = self.separator.unwrap_or(' ');
        let line = if self.separator.is_none() { line.replace('\t', " ") } else { line.to_owned() };
        let line = tightened(line.trim_matches(' '), separator);
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder
            .has_headers(false)
            .buffer_capacity(256)
            .delimiter(separator as u8)
            .from_reader(line.as_bytes());
        reader.into_records().next().and_then(Result::ok).unwrap_or_default()
    }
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
    let found = SEPARATORS.into_iter().find(|&mark| most(&|line| unquoted(line, mark)));
    found.filter(|_| !most(&spaced))
}
