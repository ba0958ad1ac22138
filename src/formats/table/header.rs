//! The one rule that tells a table's title and header from its data.

use std::collections::HashMap;

use crate::formats::numbers::{is_missing, is_word, parse_number, whole_number};

/// The cells of a row, and the number of the line at which it starts.
#[derive(Default)]
pub(crate) struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

/// Where the header of a table is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Header {
    /// Found from the rows. A file that leaves a doubt is refused.
    #[default]
    Found,
    /// There is none, and no title.
    None,
    /// In this line, counted from 1. The lines above it are skipped.
    Line(usize),
}

/// What the caller knows of the data.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    /// Each row has numbers, and perhaps labels.
    Numbers,
    /// The same, but never a matrix, in which an empty corner could be part of the diagonal.
    Series,
    /// As `Numbers`, but several rows of several numbers make a square.
    Square,
    /// Each row has up to two labels and perhaps a number. So data may be all words, and only its
    /// names can give a header away.
    Pairs { is_header: fn(&[String]) -> bool },
}

/// Which of the first rows is the header. Those above it are a title. In order of precedence:
///
/// 1. A row above the data, or their first, that [is evidently one](is_evident).
/// 2. The last row above the data. But below a row of full width, shorter ones are data with gaps.
/// 3. A row of words below a short title that looked like data, such as `Trip of 2024`.
pub(super) fn find(rows: &[Row], content: Content) -> Option<usize> {
    let width = rows.iter().rev().take(3).map(|row| row.cells.len()).max()?;
    let is_data: &dyn Fn(&Row) -> bool = match content {
        Content::Pairs { .. } => &could_be_pair(rows),
        Content::Numbers | Content::Series | Content::Square => &could_be_numbers(rows),
    };
    let above = rows.iter().take_while(|row| !is_data(row)).count();
    // A lone cell may be data, but is a title if a header follows.
    let reach = rows.iter().take_while(|row| row.cells.len() == 1 || !is_data(row)).count();
    let evident = (0..rows.len().min(reach + 1)).find(|&top| is_evident(rows, top, content));
    if let Content::Pairs { .. } = content {
        // Pairs differ in width, and may be all words, so neither tells anything more.
        return evident.or(above.checked_sub(1));
    }
    let is_short = |row: &&Row| row.cells.iter().filter(|cell| !is_word(cell)).count() < 2;
    let mut titles = rows.iter().take(4).take_while(is_short).filter(|_| width > 1);
    evident
        .or_else(|| rows[..above].iter().rposition(|row| row.cells.len() == width))
        .or(above.checked_sub(1))
        .or_else(|| titles.position(|row| row.cells.len() > 1 && !is_data(row)))
}

fn is_name(cell: &str) -> bool {
    cell.contains(char::is_alphabetic) && is_word(cell) && !is_missing(cell)
}

/// A test for data among these rows: it has a number or a missing value. `D,NA,NA` is data, but
/// `Na,Cl` is none, since it has a name above numbers.
fn could_be_numbers(rows: &[Row]) -> impl Fn(&Row) -> bool {
    let has_number = |row: &Row| !row.cells.iter().all(|cell| is_word(cell));
    let data: Vec<&Row> = rows.iter().filter(|row| has_number(row)).take(3).collect();
    let is_numeric =
        move |at: usize| data.iter().any(|row| row.cells.get(at).is_some_and(|a| !is_word(a)));
    move |row| {
        let names_numbers =
            || (0..).zip(&row.cells).any(|(at, cell)| is_name(cell) && is_numeric(at));
        has_number(row) || row.cells.iter().any(|cell| is_missing(cell)) && !names_numbers()
    }
}

/// The same for pairs. One or two words are data too, unless most rows have numbers for labels.
fn could_be_pair(rows: &[Row]) -> impl Fn(&Row) -> bool {
    let fits = |row: &Row, may_be_words: bool| match &row.cells[..] {
        // From five cells on it is a title even with a number third, as in `Max cut 2024 by Ann`.
        [first, _, third, rest @ ..] => {
            parse_number(first).is_some() || !is_name(third) && rest.len() < 2
        }
        labels => may_be_words || labels.iter().any(|label| parse_number(label).is_some()),
    };
    let is_numbered = |row: &&Row| row.cells.iter().take(2).all(|a| whole_number(a).is_some());
    let pairs = rows.iter().filter(|row| fits(row, true));
    let are_named = 2 * pairs.clone().filter(is_numbered).count() < pairs.count();
    move |row| fits(row, are_named)
}

/// Whether the caller knows the names in a row, or they repeat the labels of the rows below, or
/// it has the marks of pandas: columns numbered from 0, or an empty cell above rows numbered so.
fn is_evident(rows: &[Row], top: usize, content: Content) -> bool {
    let (cells, below) = (&rows[top].cells, &rows[top + 1..]);
    // Labels, or an empty corner above them, would leave no square.
    let is_square = || {
        let widest = below.iter().map(|row| row.cells.len()).max();
        below.len() == cells.len()
            && widest <= Some(cells.len())
            && !rows[..top].iter().any(|row| row.cells[0].is_empty())
            && !below.iter().any(|row| is_word(&row.cells[0]))
    };
    let has_index =
        || below.len() >= 4 && counts_from_0(below[..4].iter().map(|row| &row.cells[0]));
    match content {
        Content::Pairs { is_header } => is_header(cells),
        Content::Square if cells.len() > 1 && counts_from_0(cells) => is_square(),
        Content::Series if top == 0 && cells[0].is_empty() && has_index() => true,
        _ if cells[0].is_empty() && counts_from_0(&cells[1..]) => true,
        _ => {
            let has_corner = is_word(&cells[0]) && cells.len() == below.len() + 1;
            has_corner && below.len() > 1 && named_columns(cells, below).is_some()
        }
    }
}

/// The line of a first row `0,1` whose numbers are all below those in their columns.
pub(super) fn stray_column_numbers(rows: &[Row]) -> Option<usize> {
    let (first, rest) = rows.split_first().filter(|(first, _)| first.cells.len() > 1)?;
    let is_above = |row: &Row| {
        let mut cells = row.cells.iter().zip(0..);
        cells.all(|(cell, column)| parse_number(cell).is_some_and(|x| x > f64::from(column + 1)))
    };
    (counts_from_0(&first.cells) && rest.len() >= 3 && rest.iter().all(is_above))
        .then_some(first.line)
}

pub(super) fn counts_from_0(cells: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
    cells.into_iter().zip(0..).all(|(cell, number)| cell.as_ref() == format!("{number}"))
}

/// If `header` ends with the labels of `rows` in some order: the place of each among those names.
pub(super) fn named_columns(header: &[String], rows: &[Row]) -> Option<Vec<usize>> {
    let corner = header.len().checked_sub(rows.len()).filter(|&corner| corner <= 1)?;
    places(&Vec::from_iter(rows.iter().map(|row| &row.cells[0])), &header[corner..])
}

/// The place of each of `wanted` among `names`, if each has its own. Failing an exact match, the
/// letter case and a leading `to_` do not count.
pub(crate) fn places(wanted: &[impl AsRef<str>], names: &[String]) -> Option<Vec<usize>> {
    let loose = |name: &str| name.to_lowercase().trim_start_matches("to_").to_owned();
    [str::to_owned, loose].into_iter().find_map(|key: fn(&str) -> String| {
        let mut places: HashMap<String, usize> =
            names.iter().map(|name| key(name)).zip(0..).collect();
        wanted.iter().map(|name| places.remove(&key(name.as_ref()))).collect()
    })
}
