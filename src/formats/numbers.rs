//! Numbers as tables spell them.

use std::cell::{Cell, RefCell};

/// What programs write for a missing value, in any case.
const MISSING: [&str; 4] = ["na", "n/a", "null", "none"];
/// What a spreadsheet writes for a failed formula.
const ERROR_VALUES: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"];

/// Also with a decimal comma, a typographic minus, or Fortran's exponent.
pub(crate) fn parse_number(cell: &str) -> Option<f64> {
    let respelled =
        || cell.replace(',', ".").replace(['−', '–'], "-").replace(['D', 'd'], "e").parse().ok();
    cell.parse().ok().or_else(respelled)
}

/// A whole number from 0 up, however it is spelled. Long identifiers keep all their digits.
pub(crate) fn whole_number(cell: &str) -> Option<usize> {
    let is_exact = |x: &f64| x.fract() == 0.0 && (0.0..9e15).contains(x);
    cell.parse().ok().or_else(|| parse_number(cell).filter(is_exact).map(|x| x as usize))
}

/// The value of a cell such as `1/3`.
pub(super) fn fraction(cell: &str) -> Option<f64> {
    let (top, bottom) = cell.split_once('/')?;
    Some(parse_number(top.trim())? / parse_number(bottom.trim())?).filter(|value| value.is_finite())
}

/// Whether this is neither a number nor a fraction.
pub(crate) fn is_word(cell: &str) -> bool {
    parse_number(cell).or_else(|| fraction(cell)).is_none()
}

pub(super) fn is_error_value(text: &str) -> bool {
    text.starts_with('#') && ERROR_VALUES.iter().any(|value| text.starts_with(value))
}

/// Whether this stands where a number should, as `NA` and `#DIV/0!` do.
pub(super) fn is_missing(cell: &str) -> bool {
    is_error_value(cell) || MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether this could be a number from 1,000 to 999,999, with `mark` after the thousands.
fn may_group_thousands(cell: &str, mark: char) -> bool {
    cell.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(high, low)| {
        (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3
    })
}

/// Watches the points and commas of a file, since 1,234 or 1.234 could be either of two numbers.
#[derive(Default)]
pub(super) struct Marks {
    /// The mark in doubt. Semicolons come with decimal commas, and so with points for thousands.
    mark: char,
    /// Whether a number such as 0,5 has shown that this mark is the decimal one.
    decimal: Cell<bool>,
    /// For each column, the first line with this mark in a number, and whether it has an integer.
    columns: RefCell<Vec<(Option<usize>, bool)>>,
    /// Among the numbers in use, the first line with a point, and the first with a comma.
    first_lines: [Cell<usize>; 2],
}

impl Marks {
    pub(super) fn new(separator: Option<char>) -> Self {
        Self { mark: if separator == Some(';') { '.' } else { ',' }, ..Self::default() }
    }

    pub(super) fn note(&self, line: usize, cells: &[impl AsRef<str>]) {
        if self.decimal.get() {
            return;
        }
        let mut columns = self.columns.borrow_mut();
        let width = columns.len().max(cells.len());
        columns.resize(width, (None, false));
        for ((first, whole), cell) in columns.iter_mut().zip(cells.iter().map(AsRef::as_ref)) {
            if cell.contains(self.mark) && parse_number(cell).is_some() {
                self.decimal.update(|decimal| decimal || !may_group_thousands(cell, self.mark));
                first.get_or_insert(line);
            } else if self.mark == '.' {
                *whole |= cell.parse::<i64>().is_ok();
            }
        }
    }

    /// The line and the cause, if the doubt remains. Points in every number of a column are
    /// taken for decimal ones, since programs often print three decimals.
    pub(super) fn doubt(&self, column: usize) -> Option<(usize, &'static str)> {
        let &(first, whole) = self.columns.borrow().get(column).filter(|_| !self.decimal.get())?;
        first.zip(match self.mark {
            ',' => Some("a comma may be a decimal one or group thousands; write 1.234 or 1234"),
            _ if whole => {
                Some("a point may be a decimal one or group thousands; write 1,234 or 1234")
            }
            _ => None,
        })
    }

    /// Fails once the numbers in use have had both a point and a comma.
    pub(super) fn require_one_kind(&self, line: usize, number: &str) -> Result<(), String> {
        for (first, mark) in self.first_lines.iter().zip(['.', ',']) {
            if first.get() == 0 && number.contains(mark) {
                first.set(line);
            }
        }
        match self.first_lines.each_ref().map(Cell::get) {
            [0, _] | [_, 0] => Ok(()),
            [point, comma] => Err(format!(
                "line {point} has a point in a number and line {comma} a comma, so one of them may \
                 group thousands; write numbers such as 1234.5"
            )),
        }
    }
}
