//! Reads text tables as people save them: any usual separator, comments, empty rows, decimal commas.

mod cells;
mod dialect;
mod lines;
mod numbers;
mod quotes;

use std::cell::Cell;
use std::collections::VecDeque;
use std::path::Path;

pub(crate) use self::cells::{Cells, Summaries};
pub(crate) use self::dialect::is_comment;
use self::dialect::{Dialect, SAMPLE, has_counted_header, is_numbered, uncommented};
pub(crate) use self::lines::Lines;
use self::numbers::Grouping;
pub(crate) use self::numbers::{is_missing, parse_number};
use self::quotes::Lookahead;
use crate::error::Result;

/// A table, read row by row.
pub(crate) struct Sheet {
    pub lines: Lines,
    lookahead: Lookahead,
    sample: VecDeque<(usize, String)>,
    /// The text of each comment above the numbers.
    headings: Vec<String>,
    dialect: Dialect,
    grouping: Grouping,
    /// The first line with a decimal point, and the first with a decimal comma.
    marks: Cell<[usize; 2]>,
}

impl Sheet {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let (mut lines, mut lookahead) = (Lines::open(path)?, Lookahead::default());
        let (mut sample, mut line, mut rows, mut bytes) = (VecDeque::new(), String::new(), 0, 0);
        while rows < SAMPLE
            && bytes < 1 << 22
            && let Some(number) = lookahead.next_row(&mut lines, &mut line)?
        {
            if !line.trim().is_empty() {
                if !is_comment(&line) {
                    (rows, bytes) = (rows + 1, bytes + line.len());
                }
                sample.push_back((number, line.clone()));
            }
        }
        let texts = sample.iter().map(|line| line.1.trim_matches(' '));
        let (mut numbered, rows): (Vec<_>, Vec<_>) = texts.partition(|line| is_comment(line));
        numbered.retain(|line| is_numbered(line));
        let (dialect, counted) = (Dialect::new(&rows, &numbered), has_counted_header(&rows));

        let has_number = |line: &str| {
            dialect.with_cells(line, |cells| cells.iter().any(|cell| parse_number(cell).is_some()))
        };
        let first = sample.iter().position(|line| !dialect.skips(&line.1) && has_number(&line.1));
        let width = first.map_or(0, |first| dialect.with_cells(&sample[first].1, |row| row.len()));
        let mut headings = Vec::new();
        for (_, line) in sample.iter_mut().take(first.unwrap_or(0)) {
            let text = uncommented(line);
            if dialect.heads_row_numbers(&text, width) {
                *line = text;
            } else if dialect.skips(line) {
                headings.push(text);
            }
        }
        sample.retain(|line| !dialect.skips(&line.1));
        sample.drain(..usize::from(counted));
        let (grouping, marks) = (Grouping::new(dialect.separator), Cell::default());
        Ok(Self { lines, lookahead, sample, headings, dialect, grouping, marks })
    }

    /// For each comment above the numbers, the last first: its names, if it has `width` of them.
    /// NumPy puts its header there, and need not separate it as it does the numbers.
    pub(crate) fn commented_headers(
        &self,
        width: usize,
    ) -> impl Iterator<Item = Option<Vec<String>>> {
        self.headings.iter().rev().map(move |heading| {
            let owned = |names: &[&str]| names.iter().map(|&name| name.into()).collect::<Vec<_>>();
            let words = heading.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty());
            [self.dialect.with_cells(heading, owned), words.map(String::from).collect()]
                .into_iter()
                .find(|names| names.len() == width)
        })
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
        let mut line = String::new();
        loop {
            let number = match self.sample.pop_front() {
                Some(sampled) => (sampled.0, line = sampled.1).0,
                None => match self.lookahead.next_row(&mut self.lines, &mut line)? {
                    Some(_) if self.dialect.skips(&line) => continue,
                    Some(number) => number,
                    None => return Ok(()),
                },
            };
            self.dialect.with_cells(&line, |cells| {
                self.grouping.note(number, cells);
                if cells.is_empty() { Ok(()) } else { visit(self, number, cells) }
            })?;
        }
    }

    /// After the last row: fails if the numbers of a column could be a thousand times as large.
    pub(crate) fn require_clear(&self, column: usize) -> Result<()> {
        let doubt = self.grouping.doubt(column);
        doubt.map_or(Ok(()), |(line, cause)| Err(self.lines.error(line, cause)))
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
