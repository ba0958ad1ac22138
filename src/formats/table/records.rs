//! Joins the lines of a row whose quoted cell has several.

use std::collections::VecDeque;

use super::dialect::{SEPARATORS, is_comment, is_numbered};
use super::quotes::{Cell, Splitter};
use crate::error::Result;
use crate::formats::lines::Lines;

const MAX_ROW_LINES: usize = 20;

/// The text of each row and comment.
pub(super) struct Records {
    pub lines: Lines,
    /// The lines that were read in search of a closing quote, with their numbers.
    ahead: VecDeque<(usize, String)>,
    commas: Splitter,
}

impl Records {
    pub(super) fn new(lines: Lines) -> Self {
        Self { lines, ahead: VecDeque::new(), commas: Splitter::new(',') }
    }

    /// Replaces `text` with the next record, and returns the number of its first line.
    pub(super) fn next(&mut self, text: &mut String) -> Result<Option<usize>> {
        let number = match self.ahead.pop_front() {
            Some((number, line)) => (Some(number), *text = line).0,
            None => self.lines.next(text)?,
        };
        if text.contains('"') && (!is_comment(text) || text.starts_with('"') || is_numbered(text)) {
            let further = self.further_lines(text)?;
            self.ahead.drain(..further).for_each(|(_, line)| text.extend([" ", &line]));
        }
        Ok(number)
    }

    /// How many lines after `first` belong to its row. A stray quote joins none.
    fn further_lines(&mut self, first: &str) -> Result<usize> {
        // The separator is found from whole rows, so until then any of them ends a cell.
        let mut row = first.replace(SEPARATORS, ",");
        for taken in 0..MAX_ROW_LINES {
            let cells = self.commas.split(&row);
            if cells.iter().any(|cell| cell.text.contains('\n') && is_stray(cell)) {
                break;
            } else if !cells.iter().any(|cell| cell.is_open) {
                return Ok(taken);
            } else if taken == self.ahead.len() {
                let mut line = String::new();
                self.ahead.extend(self.lines.next(&mut line)?.map(|number| (number, line)));
            }
            let Some((_, line)) = self.ahead.get(taken) else { break };
            row.extend(["\n", &line.replace(SEPARATORS, ",")]);
        }
        Ok(0)
    }
}

/// Whether the quotes around a cell do not belong together: text follows the second, or each
/// fills a cell of its own, as ditto marks do.
fn is_stray(cell: &Cell) -> bool {
    let (source, text) = (cell.source.trim_end_matches(' '), cell.text.trim_matches(' '));
    let is_well_formed =
        source.ends_with('"') && source.matches('"').count() == 2 + 2 * text.matches('"').count();
    let are_dittos = text.starts_with([',', '\n']) && text.ends_with([',', '\n']);
    !cell.is_open && (!is_well_formed || are_dittos)
}
