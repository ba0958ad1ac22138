//! Reads text tables as people save them: any usual separator, comments, empty rows, decimal commas.

mod dialect;
mod header;
mod quotes;
mod records;
mod whole;

use std::collections::{HashSet, VecDeque};
use std::fmt::Display;
use std::path::Path;

pub(crate) use self::dialect::is_comment;
use self::dialect::{Dialect, is_numbered, uncommented};
pub use self::header::Header;
use self::header::counts_from_0;
pub(crate) use self::header::{Content, Row, places};
use self::records::Records;
pub(crate) use self::whole::is_total;
use super::foreign;
use super::lines::Lines;
use super::numbers::{Marks, parse_number};
use super::reading::{Reading, listed};
use crate::error::{Error, Result};
use crate::message::HEADER;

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
    /// What was left out besides the title and the comments.
    pub skipped: Vec<String>,
    skipped_comments: usize,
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
    pub(crate) fn open(path: &Path, content: Content, header: Header) -> Result<Self> {
        // A few rows will do if they are so wide that many would fill the memory.
        Self::read(path, content, header, |rows| {
            rows.len() > 8 && rows.len() >= SAMPLE.min(50_000 / rows[rows.len() - 1].cells.len())
        })
    }

    fn read(
        path: &Path,
        content: Content,
        header: Header,
        are_enough: fn(&[Row]) -> bool,
    ) -> Result<Self> {
        let mut records = Records::new(Lines::open(path)?);
        let title = take_title(&mut records, header)?;
        let mut sample = sample(&mut records)?;
        let texts = sample.iter().map(|record| record.1.trim_matches(' '));
        let (mut numbered, rows): (Vec<_>, Vec<_>) = texts.partition(|text| is_comment(text));
        numbered.retain(|text| is_numbered(text));
        let (dialect, mut skipped) = (Dialect::new(&rows, &numbered), Vec::from_iter(title));
        if header == Header::Found && is_unnamed(&rows) {
            let numbers = sample.iter().position(|record| !is_comment(&record.1));
            let numbers = numbers.and_then(|place| sample.remove(place));
            skipped.extend(numbers.map(|(line, _)| format!("the column numbers in line {line}")));
        }
        if !matches!(header, Header::Line(_)) {
            foreign::refuse(&records.lines, sample.iter())?;
        }
        let records_read = sample.len();
        let comments = take_comments(&mut sample, &dialect);
        let mut table = Self {
            title: Vec::new(),
            header: Row::default(),
            rows: Vec::new(),
            labels: 0,
            skipped,
            skipped_comments: records_read - sample.len(),
            comments,
            sample,
            records,
            marks: Marks::new(dialect.separator),
            dialect,
        };
        let mut text = String::new();
        while !are_enough(&table.rows)
            && let Some(line) = table.next_row(&mut text)?
        {
            let cells = table.dialect.cells(&text);
            table.marks.note(line, &cells);
            table.rows.extend((!cells.is_empty()).then_some(Row { line, cells }));
        }
        table.take_header(content, header)?;
        Ok(table)
    }

    fn take_header(&mut self, content: Content, header: Header) -> Result<()> {
        let top = match header {
            Header::Found => header::find(&self.rows, content),
            Header::None => None,
            Header::Line(line) if self.rows.first().is_some_and(|row| row.line == line) => Some(0),
            Header::Line(line) => return Err(self.error(line, "there is no header here")),
        };
        let Some(top) = top else {
            let may_be_numbered = matches!(content, Content::Numbers | Content::Series)
                && header == Header::Found
                && self.dialect.separator == Some(',');
            return match header::stray_column_numbers(&self.rows).filter(|_| may_be_numbered) {
                Some(line) => Err(self.unclear(line, "data, or pandas's numbers of the columns")),
                None => Ok(()),
            };
        };
        self.title = self.rows.drain(..top).collect();
        self.header = self.rows.remove(0);
        let Row { line, cells } = &self.header;
        // A square has no gaps, so there such a row can only be the header.
        let has_rival = !matches!(content, Content::Square)
            && self.title.iter().any(|row| row.cells.len() >= cells.len());
        if has_rival && cells[0].is_empty() && counts_from_0(&cells[1..]) {
            return Err(self.unclear(*line, "a header, or data below another"));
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
            self.skipped_comments += 1;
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

    /// Whether white space separates the cells, so that a name cannot have any.
    pub(crate) fn is_spaced(&self) -> bool {
        self.dialect.separator.is_none()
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

    /// After the last row: the account of a table of which these columns were `used`.
    pub(crate) fn reading(&self, format: &str, counts: impl Display, used: &[usize]) -> Reading {
        let header = &self.header.cells;
        let name = |&at: &usize| match header.get(at).filter(|name| !name.is_empty()) {
            Some(name) => format!("`{name}`"),
            None => (at + 1).to_string(),
        };
        let mut reading = Reading::new(self.records.lines.path(), format, counts);
        reading.columns = used.iter().map(name).collect();
        let title: Vec<_> = self.title.iter().map(|row| row.line.to_string()).collect();
        if !title.is_empty() {
            reading.skipped.push(format!("the title in line(s) {}", listed(&title)));
        }
        if !header.is_empty() && self.header.line > 0 {
            reading.skipped.push(format!("the header in line {}", self.header.line));
        }
        reading.skipped.extend(self.skipped.iter().cloned());
        let used: HashSet<_> = used.iter().collect();
        let width = header.len().max(self.width());
        let unused: Vec<_> =
            (0..width).filter(|at| !used.contains(at)).map(|at| name(&at)).collect();
        reading.skip(self.skipped_comments, "comment(s)");
        if !used.is_empty() && !unused.is_empty() {
            reading.skipped.push(format!("column(s) {}", listed(&unused)));
        }
        reading
    }

    /// The refusal of a line that has two `readings`, which the place of the header settles.
    pub(crate) fn unclear(&self, line: usize, readings: &str) -> Error {
        let remedy = format!("start a title with `#`, or give `{HEADER} LINE` or `{HEADER} none`");
        self.error(line, format_args!("this may be {readings}; {remedy}"))
    }

    /// An error in the file, at `line` unless that is 0.
    pub(crate) fn error(&self, line: usize, cause: impl Display) -> Error {
        self.records.lines.error(line, cause)
    }
}

/// Passes over the lines above a header whose place is given, and says so if there are any.
fn take_title(records: &mut Records, header: Header) -> Result<Option<String>> {
    let Header::Line(top @ 2..) = header else { return Ok(None) };
    while records.lines.next(&mut String::new())?.is_some_and(|line| line + 1 < top) {}
    Ok(Some(format!("all above line {top}")))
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
    rest.len()
        >= if first.contains(',') { first.split(',').count().clamp(3, 8) } else { SAMPLE - 1 }
        && counts_from_0(first.split(','))
        && rest.iter().flat_map(|line| line.split(',')).all(|cell| cell.contains(['.', 'e']))
}
