//! Reads text tables as people save them: any usual separator, comments, empty rows, decimal commas.

mod cells;
mod dialect;
mod lines;
mod numbers;

use std::cell::Cell;
use std::collections::VecDeque;
use std::path::Path;

pub(crate) use self::cells::Cells;
pub(crate) use self::dialect::is_comment;
use self::dialect::{Dialect, SAMPLE, has_counted_header, is_numbered, is_unfinished, uncommented};
pub(crate) use self::lines::Lines;
use self::numbers::Grouping;
pub(crate) use self::numbers::{is_missing, parse_number};
use crate::error::Result;

/// The most lines that a row with line breaks in its cells may take.
const MAX_ROW_LINES: usize = 20;

/// A table, read row by row.
pub(crate) struct Sheet {
    pub lines: Lines,
    /// The last comment above the first row, where NumPy puts its header, if it has a word for
    /// each cell of that row.
    pub commented_header: Vec<String>,
    sample: VecDeque<(usize, String)>,
    dialect: Dialect,
    /// The first line with a decimal point, and the first with a decimal comma.
    marks: Cell<[usize; 2]>,
}

/// Replaces `row` with the next line, and the further lines of any cell that has several.
fn next_row(lines: &mut Lines, row: &mut String) -> Result<Option<usize>> {
    let (number, mut more) = (lines.next(row)?, String::new());
    for _ in 1..MAX_ROW_LINES {
        let in_comment = || is_comment(row) && !row.starts_with('"') && !is_numbered(row);
        if !is_unfinished(row) || in_comment() || lines.next(&mut more)?.is_none() {
            break;
        }
        row.extend([" ", &more]);
    }
    Ok(number)
}

impl Sheet {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let (mut lines, mut sample) = (Lines::open(path)?, VecDeque::new());
        let (mut line, mut comment, mut bytes) = (String::new(), (0, String::new()), 0);
        while sample.len() < SAMPLE
            && bytes < 1 << 22
            && let Some(number) = next_row(&mut lines, &mut line)?
        {
            if line.trim().is_empty() {
                continue;
            } else if !is_comment(&line) || is_numbered(&line) {
                bytes += line.len();
                sample.push_back((number, line.clone()));
            } else if sample.is_empty() {
                comment = (number, line.clone());
            }
        }
        let (numbered, rows): (Vec<_>, Vec<_>) =
            sample.iter().map(|line| line.1.trim_matches(' ')).partition(|line| is_comment(line));
        let (dialect, counted) = (Dialect::new(&rows, &numbered), has_counted_header(&rows));
        sample.retain(|line| !dialect.skips(&line.1));
        sample.drain(..usize::from(counted));

        let width = sample.front().map_or(0, |row| dialect.with_cells(&row.1, |cells| cells.len()));
        let heading = uncommented(&comment.1);
        let mut commented_header = dialect.names(&heading, width);
        if commented_header.first().is_some_and(String::is_empty) {
            // In `#,x,y` the sign heads a column of row numbers.
            sample.push_front((comment.0, heading));
            commented_header.clear();
        }
        Ok(Self { lines, commented_header, sample, dialect, marks: Cell::default() })
    }

    /// What would be the first cell of this line, if it is a comment.
    pub(crate) fn start_of_comment(&self, line: &str) -> Option<String> {
        let first = self
            .dialect
            .with_cells(line.trim_start(), |cells| cells.first().map(|&cell| cell.into()));
        first.filter(|_| self.dialect.skips(line))
    }

    /// Calls `visit(sheet, line, cells)` for each row that is not empty or a comment. Cells are
    /// trimmed, and empty ones at the end of a row are dropped.
    pub(crate) fn for_rows(
        &mut self,
        mut visit: impl FnMut(&Self, usize, &[&str]) -> Result<()>,
    ) -> Result<()> {
        let (mut line, mut grouping) = (String::new(), Grouping::new(self.dialect.separator));
        loop {
            let number = match self.sample.pop_front() {
                Some(sampled) => (sampled.0, line = sampled.1).0,
                None => match next_row(&mut self.lines, &mut line)? {
                    Some(_) if self.dialect.skips(&line) => continue,
                    Some(number) => number,
                    None => break,
                },
            };
            self.dialect.with_cells(&line, |cells| {
                grouping.note(number, cells);
                if cells.is_empty() { Ok(()) } else { visit(self, number, cells) }
            })?;
        }
        grouping.doubt().map_or(Ok(()), |(line, cause)| Err(self.lines.error(line, cause)))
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
