//! Finds out how a table is written: its separator, and which lines are comments.

use super::quotes::Splitter;
use crate::formats::numbers::{is_error_value, parse_number};

/// Besides white space, in order of precedence.
pub(super) const SEPARATORS: [char; 4] = ['\t', ';', '|', ','];

pub(super) struct Dialect {
    /// `None` for white space.
    pub separator: Option<char>,
    /// Whether most rows start with a word.
    named: bool,
    quoted: Splitter,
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

impl Dialect {
    /// From the first lines that are no comments, or if there are none, from those like `#1,3,4`.
    pub(super) fn new(rows: &[&str], numbered: &[&str]) -> Self {
        let starts_with_digit = |line: &&&str| {
            line.trim_start_matches(['"', '-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
        };
        let separator = separator(if rows.is_empty() { numbered } else { rows });
        let named = 2 * rows.iter().filter(starts_with_digit).count() < rows.len().max(1);
        Self { separator, named, quoted: Splitter::new(separator.unwrap_or(' ')) }
    }

    /// Whether this line is a comment. Among rows that start with names, `#1 Depot,3,4` is none.
    pub(super) fn skips(&self, line: &str) -> bool {
        let is_row = || self.cells(line).iter().skip(1).any(|cell| parse_number(cell).is_some());
        let name_is_one_cell = self.separator.is_some() || line.starts_with('"');
        is_comment(line) && !(self.named && name_is_one_cell && is_numbered(line) && is_row())
    }

    /// The cells of a line, trimmed and without the empty ones at its end.
    pub(super) fn cells(&self, line: &str) -> Vec<String> {
        self.with_cells(line, |cells| cells.iter().map(|&cell| cell.into()).collect())
    }

    /// The same without a copy of each cell.
    pub(super) fn with_cells<T>(&self, line: &str, visit: impl FnOnce(&[&str]) -> T) -> T {
        let (spaced, quoted);
        let mut cells: Vec<&str> = match (self.separator, line.contains('"')) {
            (None, false) => {
                line.split_once(" #").map_or(line, |parts| parts.0).split_whitespace().collect()
            }
            (Some(separator), false) => {
                without_comment(line, separator).split(separator).map(str::trim).collect()
            }
            (None, true) => {
                spaced = line.replace('\t', " ");
                quoted = self.quoted.split(spaced.trim_end_matches(' '));
                quoted.iter().map(|cell| &*cell.text).filter(|cell| !cell.is_empty()).collect()
            }
            (Some(_), true) => {
                quoted = self.quoted.split(line);
                quoted.iter().map(|cell| cell.text.trim()).collect()
            }
        };
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        visit(&cells)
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

/// A row without the comment at its end. In `Gate # 1,B,2` a name goes on to further cells, and is none.
fn without_comment(line: &str, separator: char) -> &str {
    let is_comment = |&(before, after): &(&str, &str)| {
        let last_cell = before.rsplit(separator).next().unwrap_or(before);
        !after.contains(separator) || parse_number(last_cell.trim()).is_some()
    };
    let mut splits = line.match_indices(" # ").map(|(at, _)| line.split_at(at));
    splits.find(is_comment).map_or(line, |(before, _)| before)
}
