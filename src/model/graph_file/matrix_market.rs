//! Reads square matrices in NIST's Matrix Market exchange format.

use std::path::Path;

use super::format::GraphFormat;
use super::matrix::require_no_diagonal;
use super::terms::{Terms, Vertices};
use crate::error::Result;
use crate::formats::lines::Lines;
use crate::formats::numbers::whole_number;

/// What the banner says. A file without one is a general matrix in coordinates.
#[derive(Default)]
struct Banner {
    /// Whether every entry is listed, column by column.
    is_array: bool,
    /// Whether one triangle stands for both.
    is_symmetric: bool,
    /// The words of an entry: 2 in a pattern, whose entries are all 1.
    words: Option<usize>,
}

impl Banner {
    fn of(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let [_, "matrix", layout, field, symmetry @ ("general" | "symmetric")] =
            text.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let words = match (layout, field) {
            ("coordinate", "pattern") => 2,
            ("coordinate", "real" | "double" | "integer") => 3,
            ("array", "real" | "double" | "integer") => 1,
            _ => return None,
        };
        Some(Self {
            is_array: words == 1,
            is_symmetric: symmetry == "symmetric",
            words: Some(words),
        })
    }

    /// The side of the matrix and the number of its entries, from the line of sizes.
    fn sizes(&self, words: &[&str]) -> Option<(usize, usize)> {
        let sizes: Vec<usize> =
            words.iter().map(|word| whole_number(word)).collect::<Option<_>>()?;
        match (&sizes[..], self.is_array) {
            (&[n, columns, entries], false) if n == columns => Some((n, entries)),
            (&[n, columns], true) if n == columns => {
                let all = n.checked_mul(n)?;
                Some((n, if self.is_symmetric { (all - n) / 2 + n } else { all }))
            }
            _ => None,
        }
    }
}

/// `format` says what the matrix means.
pub(super) fn read(path: &Path, format: GraphFormat) -> Result<Terms> {
    let (mut terms, mut banner) = (Terms::new(path, format), Banner::default());
    let (mut sizes, mut entries, mut next) = (None, 0, [1, 1]);
    let is_banner =
        |text: &str| text.trim_start_matches('%').to_lowercase().starts_with("matrixmarket ");
    let is_comment = |text: &str| text.starts_with('%') && !is_banner(text);
    let mut lines = Lines::open(path)?;
    let comments = lines.for_each(is_comment, |lines, line, text| {
        let words: Vec<&str> = text.split_whitespace().collect();
        let Some((side, _)) = sizes else {
            if text.starts_with('%') {
                let cause = "a Matrix Market file must hold a real, integer or pattern matrix, general or symmetric";
                banner = Banner::of(text).ok_or_else(|| lines.error(line, cause))?;
            } else {
                let cause = "expected the sizes of a square matrix";
                sizes = Some(banner.sizes(&words).ok_or_else(|| lines.error(line, cause))?);
            }
            return Ok(());
        };
        let expected = *banner.words.get_or_insert(words.len().clamp(2, 3));
        if words.len() != expected {
            return Err(lines.error(line, format_args!("expected {expected} number(s), not `{text}`")));
        }
        let value = if expected == 2 { 1.0 } else { lines.finite(line, words[expected - 1])? };
        let place = next.map(|index| index.to_string());
        let [i, j] = if banner.is_array { [&*place[0], &*place[1]] } else { [words[0], words[1]] };
        let top = if banner.is_symmetric { next[1] + 1 } else { 1 };
        next = if next[0] < side { [next[0] + 1, next[1]] } else { [top, next[1] + 1] };
        entries += 1;
        // In xᵀQx, an entry that stands for both triangles counts twice.
        let is_double = banner.is_symmetric && format == GraphFormat::QuboMatrix && i != j;
        let value = if is_double { 2.0 * value } else { value };
        if value == 0.0 { Ok(()) } else { terms.add(line, &[i, j], Some(value)) }
    })?;
    let (side, promised) = sizes.ok_or_else(|| lines.error(0, "it has no line of sizes"))?;
    if entries != promised {
        return Err(
            lines.error(0, format_args!("it promises {promised} entries, and has {entries}"))
        );
    }
    terms.vertices = Vertices::Stated(1..side.saturating_add(1));
    terms.reading.skip(comments, "comment(s)");
    if format == GraphFormat::MatrixMarket {
        require_no_diagonal(&terms)?;
    }
    Ok(terms)
}
