//! Reads text tables as people save them: any usual separator, comments, empty rows, decimal commas.

mod dialect;
mod header;
mod quotes;
mod records;
mod whole;

use std::collections::VecDeque;
use std::fmt::Display;
use std::path::Path;

pub(crate) use self::dialect::is_comment;
use self::dialect::{Dialect, is_numbered, uncommented};
use self::header::counts_from_0;
pub(crate) use self::header::{Content, Row};
use self::records::Records;
use super::lines::Lines;
use super::numbers::{Marks, parse_number};
use crate::error::{Error, Result};

/// The rows from which the dialect and the header are found, unless they are very long.
const SAMPLE: usize = 200;

/// Records with their line numbers.
type Sample = VecDeque<(usize, String)>;

/// A table: a title, a header, and rows that are read one by one.
pub(crate) struct Table {
    /// The rows above the header.
    pub title: Vec<Row>,
    /// It has no cells if there is none.
    pub header: Row,
    /// The first rows of data, or after [`Self::load`] all of them.
    pub rows: Vec<Row>,
    /// After [`Self::load`]: 1 if the first column labels the rows, and otherwise 0.
    pub labels: usize,
    /// The text of each comment above the numbers.
    comments: Vec<String>,
    /// What was read to find the dialect, and has not been split yet.
    sample: Sample,
    records: Records,
    dialect: Dialect,
    marks: Marks,
}

impl Table {
    /// Reads enough to know the header. [`Self::for_rows`] gives the data.
    pub(crate) fn open(path: &Path, content: Content) -> Result<Self> {
        // A few rows will do if they are so wide that many would fill the memory.
        Self::read(path, content, |rows| {
            rows.len() > 8 && rows.len() >= SAMPLE.min(50_000 / rows[rows.len() - 1].cells.len())
        })
    }

    fn read(path: &Path, content: Content, are_enough: fn(&[Row]) -> bool) -> Result<Self> {
        let mut records = Records::new(Lines::open(path)?);
        let mut sample = sample(&mut records)?;
        let texts = sample.iter().map(|record| record.1.trim_matches(' '));
        let (mut numbered, rows): (Vec<_>, Vec<_>) = texts.partition(|text| is_comment(text));
        numbered.retain(|text| is_numbered(text));
        let (dialect, has_unnamed_columns) = (Dialect::new(&rows, &numbered), is_unnamed(&rows));
        let comments = take_comments(&mut sample, &dialect);
        sample.drain(..usize::from(has_unnamed_columns));
        let (marks, (title, header, rows)) = (Marks::new(dialect.separator), Default::default());
        let mut table =
            Self { title, header, rows, labels: 0, comments, sample, records, dialect, marks };
        let mut text = String::new();
        while !are_enough(&table.rows)
            && let Some(line) = table.next_row(&mut text)?
        {
            let cells = table.dialect.cells(&text);
            table.marks.note(line, &cells);
            table.rows.extend((!cells.is_empty()).then_some(Row { line, cells }));
        }
        table.take_header(content)?;
        Ok(table)
    }

    fn take_header(&mut self, content: Content) -> Result<()> {
        let Some(top) = header::find(&self.rows, content) else { return Ok(()) };
        self.title = self.rows.drain(..top).collect();
        self.header = self.rows.remove(0);
        let Row { line, cells } = &self.header;
        // A square has no gaps, so there such a row can only be the header.
        let has_rival = !matches!(content, Content::Square)
            && self.title.iter().any(|row| row.cells.len() >= cells.len());
        if has_rival && cells[0].is_empty() && counts_from_0(&cells[1..]) {
            let cause = "this may be a header, or data below another; remove one, or fill the gap";
            return Err(self.error(*line, cause));
        }
        Ok(())
    }

    /// Replaces `text` with the next record that is no comment, and returns its line.
    fn next_row(&mut self, text: &mut String) -> Result<Option<usize>> {
        if let Some((line, sampled)) = self.sample.pop_front() {
            *text = sampled;
            return Ok(Some(line));
        }
        loop {
            let line = self.records.next(text)?;
            if line.is_none() || !self.dialect.skips(text) {
                return Ok(line);
            }
        }
    }

    /// Calls `visit(table, line, cells)` for each row of data. Cells are trimmed, and empty ones
    /// at the end of a row are dropped.
    pub(crate) fn for_rows(
        &mut self,
        mut visit: impl FnMut(&Self, usize, &[&str]) -> Result<()>,
    ) -> Result<()> {
        for row in std::mem::take(&mut self.rows) {
            visit(self, row.line, &row.cells.iter().map(String::as_str).collect::<Vec<_>>())?;
        }
        let mut text = String::new();
        while let Some(line) = self.next_row(&mut text)? {
            self.dialect.with_cells(&text, |cells| {
                self.marks.note(line, cells);
                if cells.is_empty() { Ok(()) } else { visit(self, line, cells) }
            })?;
        }
        Ok(())
    }

    /// For each comment above the numbers, the last first: its names, if it has `width` of them.
    /// NumPy puts its header there, and need not separate it as it does the numbers.
    pub(crate) fn commented_headers(
        &self,
        width: usize,
    ) -> impl Iterator<Item = Option<Vec<String>>> {
        self.comments.iter().rev().map(move |comment| {
            let words = comment.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty());
            [self.dialect.cells(comment), words.map(String::from).collect()]
                .into_iter()
                .find(|names| names.len() == width)
        })
    }

    /// What would be the first cell of this line, if it is a comment.
    pub(crate) fn start_of_comment(&self, line: &str) -> Option<String> {
        let cells = self.dialect.skips(line).then(|| self.dialect.cells(line.trim_start()));
        cells?.into_iter().next()
    }

    /// After the last row: whether the file ends within a line, as one that was cut short does.
    pub(crate) fn ends_within_line(&self) -> bool {
        !self.records.lines.ended
    }

    /// After the last row: fails if the numbers of a column could be a thousand times as large.
    pub(crate) fn require_clear(&self, column: usize) -> Result<()> {
        self.marks.doubt(column).map_or(Ok(()), |(line, cause)| Err(self.error(line, cause)))
    }

    /// The number in `cell`, which may be NaN or infinite, or `None` if it is text.
    pub(crate) fn number(&self, line: usize, cell: &str) -> Result<Option<f64>> {
        let Some(value) = parse_number(cell) else { return Ok(None) };
        self.marks.require_one_kind(line, cell).map_err(|cause| self.error(line, cause))?;
        Ok(Some(value))
    }

    /// The finite number in `cell`, which is called `what` in an error.
    pub(crate) fn finite(&self, line: usize, cell: &str, what: &str) -> Result<f64> {
        self.number(line, cell)?.filter(|value| value.is_finite()).ok_or_else(|| {
            self.error(line, format_args!("the {what} `{cell}` is not a finite number"))
        })
    }

    /// An error in the file, at `line` unless that is 0.
    pub(crate) fn error(&self, line: usize, cause: impl Display) -> Error {
        self.records.lines.error(line, cause)
    }
}

/// The first records that are not blank.
fn sample(records: &mut Records) -> Result<Sample> {
    let (mut sample, mut text, mut rows, mut bytes) = (Sample::new(), String::new(), 0, 0);
    while rows < SAMPLE
        && bytes < 1 << 22
        && let Some(line) = records.next(&mut text)?
    {
        if !text.trim().is_empty() {
            if !is_comment(&text) {
                (rows, bytes) = (rows + 1, bytes + text.len());
            }
            sample.push_back((line, text.clone()));
        }
    }
    Ok(sample)
}

/// Removes the comments, and returns the text of those above the numbers. `#,x,y` stays as a row,
/// since its `#` names a column of row numbers.
fn take_comments(sample: &mut Sample, dialect: &Dialect) -> Vec<String> {
    let is_number = |cell: &String| parse_number(cell).is_some();
    let has_number = |text: &str| !dialect.skips(text) && dialect.cells(text).iter().any(is_number);
    let first = sample.iter().position(|record| has_number(&record.1));
    let width = first.map_or(0, |first| dialect.cells(&sample[first].1).len());
    let mut comments = Vec::new();
    for (_, text) in sample.iter_mut().take(first.unwrap_or(0)) {
        let comment = uncommented(text);
        let names = dialect.cells(&comment);
        if names.len() >= width.max(2) && names[0].is_empty() && !names[1..].iter().all(is_number) {
            *text = comment;
        } else if dialect.skips(text) {
            comments.push(comment);
        }
    }
    sample.retain(|record| !dialect.skips(&record.1));
    comments
}

/// Whether the first line is `0,1,2` above nothing but floats, as pandas writes columns that have
/// no names. A lone `0` is more often data, so it takes more rows to show that it is not.
fn is_unnamed(lines: &[&str]) -> bool {
    let [first, rest @ ..] = lines else { return false };
    rest.len() >= if first.contains(',') { 8 } else { SAMPLE - 1 }
        && counts_from_0(first.split(','))
        && rest.iter().flat_map(|line| line.split(',')).all(|cell| cell.contains(['.', 'e']))
}
