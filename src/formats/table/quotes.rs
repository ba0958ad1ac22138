//! Finds where quoted cells start and end, and joins the lines of one that has several.

use std::collections::VecDeque;

use super::Lines;
use super::dialect::{SEPARATORS, is_comment, is_numbered};
use crate::error::Result;

/// The most lines that a row may take.
const MAX_ROW_LINES: usize = 20;

/// The lines that were read in search of a closing quote.
#[derive(Default)]
pub(super) struct Lookahead(VecDeque<(usize, String)>);

impl Lookahead {
    /// Replaces `row` with the next row, and returns its first line. A quote that is not closed
    /// in good order is a stray one, such as a ditto mark, and joins nothing.
    pub(super) fn next_row(
        &mut self,
        lines: &mut Lines,
        row: &mut String,
    ) -> Result<Option<usize>> {
        let number = match self.0.pop_front() {
            Some((number, line)) => (Some(number), *row = line).0,
            None => lines.next(row)?,
        };
        let Some(open) = open_quote(row) else { return Ok(number) };
        if is_comment(row) && !row.starts_with('"') && !is_numbered(row) {
            return Ok(number);
        }
        let mut joined = row.clone();
        for taken in 0..MAX_ROW_LINES - 1 {
            let mut line = String::new();
            if taken == self.0.len() {
                self.0.extend(lines.next(&mut line)?.map(|number| (number, line)));
            }
            let Some((_, line)) = self.0.get(taken) else { break };
            let (inside, after) = line.split_at(closing_quote(line).unwrap_or(line.len()));
            let are_dittos = ends_cell(&row[open + 1..]) && starts_cell(inside);
            if after.strip_prefix('"').is_some_and(|rest| are_dittos || !ends_cell(rest)) {
                break;
            }
            joined.extend([" ", line]);
            if open_quote(&joined).is_none() {
                self.0.drain(..=taken);
                *row = joined;
                break;
            }
        }
        Ok(number)
    }
}

/// Without the spaces before each cell, since a quote opens one only if it comes first. What is
/// within quotes stays as it is.
pub(super) fn tightened(mut line: &str, separator: char) -> String {
    let mut tight = String::with_capacity(line.len());
    while !line.is_empty() {
        line = line.trim_start_matches(' ');
        let quoted =
            line.strip_prefix('"').map_or(0, |rest| closing_quote(rest).unwrap_or(rest.len()) + 1);
        let end = line[quoted..].find(separator).map_or(line.len(), |at| quoted + at + 1);
        tight += &line[..end];
        line = &line[end..];
    }
    tight
}

fn starts_cell(before: &str) -> bool {
    before.trim_end_matches(' ').chars().next_back().is_none_or(|c| SEPARATORS.contains(&c))
}

fn ends_cell(after: &str) -> bool {
    after.trim_start_matches(' ').chars().next().is_none_or(|c| SEPARATORS.contains(&c))
}

/// Where a quote opens a cell that the line does not close.
fn open_quote(line: &str) -> Option<usize> {
    let mut from = 0;
    loop {
        let quote = from + line[from..].find('"')?;
        from = quote + 1;
        if starts_cell(&line[..quote]) {
            let Some(end) = closing_quote(&line[from..]) else { return Some(quote) };
            from += end + 1;
        }
    }
}

/// The first quote that is not doubled.
fn closing_quote(text: &str) -> Option<usize> {
    let mut quotes = text.match_indices('"').map(|found| found.0).peekable();
    loop {
        let quote = quotes.next()?;
        if quotes.next_if_eq(&(quote + 1)).is_none() {
            return Some(quote);
        }
    }
}
