//! Numbers as tables spell them.

/// Also with a decimal comma, a typographic minus, or Fortran's exponent.
pub(crate) fn parse_number(cell: &str) -> Option<f64> {
    let respelled =
        || cell.replace(',', ".").replace(['−', '–'], "-").replace(['D', 'd'], "e").parse().ok();
    cell.parse().ok().or_else(respelled)
}

/// Whether this starts with what a spreadsheet writes for a failed formula.
pub(super) fn is_error_value(text: &str) -> bool {
    let values = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"];
    text.starts_with('#') && values.iter().any(|value| text.starts_with(value))
}

/// Whether this stands where a number should, as `NA` and `#DIV/0!` do.
pub(crate) fn is_missing(cell: &str) -> bool {
    is_error_value(cell) || ["na", "n/a", "null"].contains(&&*cell.to_lowercase())
}

/// Whether this could be a thousand and more, with `mark` after the thousands.
fn may_group_thousands(cell: &str, mark: char) -> bool {
    cell.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(high, low)| {
        (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3
    })
}

/// Watches for a file in which 1,234 or 1.234 could be either of two numbers.
pub(super) struct Grouping {
    /// The mark in doubt. Semicolons come with decimal commas, and so with points for thousands.
    mark: char,
    /// Whether some number shows that it is a decimal one.
    decimal: bool,
    /// For each column, the first line that has it in a number, and whether any number lacks it.
    columns: Vec<(Option<usize>, bool)>,
}

impl Grouping {
    pub(super) fn new(separator: Option<char>) -> Self {
        let mark = if separator == Some(';') { '.' } else { ',' };
        Self { mark, decimal: false, columns: Vec::new() }
    }

    pub(super) fn note(&mut self, line: usize, cells: &[&str]) {
        if self.decimal {
            return;
        }
        self.columns.resize(self.columns.len().max(cells.len()), (None, false));
        for ((first, whole), cell) in self.columns.iter_mut().zip(cells) {
            if cell.contains(self.mark) && parse_number(cell).is_some() {
                self.decimal |= !may_group_thousands(cell, self.mark);
                first.get_or_insert(line);
            } else if self.mark == '.' {
                *whole |= cell.parse::<i64>().is_ok();
            }
        }
    }

    /// The line and the cause, if the doubt remains. A column that always has three decimals
    /// after a point is believed.
    pub(super) fn doubt(&self, column: usize) -> Option<(usize, &'static str)> {
        let &(first, whole) = self.columns.get(column).filter(|_| !self.decimal)?;
        first.zip(match self.mark {
            ',' => Some("a comma may be a decimal one or group thousands; write 1.234 or 1234"),
            _ if whole => {
                Some("a point may be a decimal one or group thousands; write 1,234 or 1234")
            }
            _ => None,
        })
    }
}
