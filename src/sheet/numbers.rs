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
    /// The first line that has it in a number.
    first: Option<usize>,
    /// Whether some number shows that it is a decimal one.
    decimal: bool,
    /// A bit for each column that has numbers with it, and for each that has whole ones.
    columns: [u64; 2],
}

impl Grouping {
    pub(super) fn new(separator: Option<char>) -> Self {
        let mark = if separator == Some(';') { '.' } else { ',' };
        Self { mark, first: None, decimal: false, columns: [0; 2] }
    }

    pub(super) fn note(&mut self, line: usize, cells: &[&str]) {
        if self.decimal {
            return;
        }
        for (column, cell) in cells.iter().enumerate() {
            if cell.contains(self.mark) && parse_number(cell).is_some() {
                self.decimal |= !may_group_thousands(cell, self.mark);
                self.first = self.first.or(Some(line));
                self.columns[0] |= 1 << (column % 64);
            } else if self.mark == '.' && cell.parse::<i64>().is_ok() {
                self.columns[1] |= 1 << (column % 64);
            }
        }
    }

    /// The line and the cause, if the doubt remains. A column that always has three decimals
    /// after a point is believed.
    pub(super) fn doubt(&self) -> Option<(usize, &'static str)> {
        let line = self.first.filter(|_| !self.decimal)?;
        match self.mark {
            ',' => {
                Some((line, "a comma may be a decimal one or group thousands; write 1.234 or 1234"))
            }
            _ if self.columns[0] & self.columns[1] == 0 => None,
            _ => {
                Some((line, "a point may be a decimal one or group thousands; write 1,234 or 1234"))
            }
        }
    }
}
