//! Reads the files of D-Wave's qbsolv and dimod, whose lines are `i j bias`.

use std::path::Path;

use super::format::GraphFormat;
use super::terms::{Terms, Vertices};
use crate::error::Result;
use crate::formats::lines::Lines;
use crate::formats::numbers::whole_number;

/// Adds a line `i j bias`, and says whether it is on the diagonal.
fn add(terms: &mut Terms, lines: &Lines, line: usize, text: &str) -> Result<bool> {
    if let [i, j, bias] = text.split_whitespace().collect::<Vec<_>>()[..]
        && let Some((row, column)) = whole_number(i).zip(whole_number(j))
    {
        return terms.add(line, &[i, j], Some(lines.finite(line, bias)?)).map(|()| row == column);
    }
    Err(lines.error(line, format_args!("expected `i j bias`, with whole i and j, not `{text}`")))
}

/// `format` gives the vartype.
pub(super) fn read_coo(path: &Path, format: GraphFormat) -> Result<Terms> {
    let mut terms = Terms::new(path, format);
    let comments = Lines::open(path)?.for_each(
        |text| text.starts_with('#'),
        |lines, line, text| add(&mut terms, lines, line, text).map(drop),
    )?;
    terms.reading.skip(comments, "comment(s)");
    Ok(terms)
}

/// The line `p qubo topology variables diagonal pairs` comes first, and variables count from 0.
pub(super) fn read_qbsolv(path: &Path) -> Result<Terms> {
    const EXPECTED: &str =
        "expected `p qubo 0` and the numbers of variables, diagonal entries and pairs";
    let (mut terms, mut lines) = (Terms::new(path, GraphFormat::Qbsolv), Lines::open(path)?);
    let (mut sizes, mut found) = (None, [0, 0]);
    let is_comment = |text: &str| text.starts_with(['c', 'C', '#']);
    let comments = lines.for_each(is_comment, |lines, line, text| {
        if sizes.is_some() {
            let is_diagonal = add(&mut terms, lines, line, text)?;
            found[usize::from(!is_diagonal)] += 1;
        } else if let ["p", "qubo", _, a, b, c] =
            text.to_lowercase().split_whitespace().collect::<Vec<_>>()[..]
            && let [Some(variables), Some(diagonal), Some(pairs)] = [a, b, c].map(whole_number)
        {
            sizes = Some((variables, [diagonal, pairs]));
        } else {
            return Err(lines.error(line, EXPECTED));
        }
        Ok(())
    })?;
    let (variables, promised) = sizes.ok_or_else(|| lines.error(0, EXPECTED))?;
    if found != promised {
        let ([diagonal, pairs], [a, b]) = (promised, found);
        let cause = format!(
            "it promises {diagonal} diagonal entries and {pairs} pairs, and has {a} and {b}"
        );
        return Err(lines.error(0, cause));
    }
    terms.vertices = Vertices::Stated(0..variables);
    terms.reading.skip(comments, "comment(s)");
    Ok(terms)
}
