//! Reads what NetworkX's `write_edgelist` and `write_adjlist` write.

use std::collections::BTreeSet;
use std::path::Path;

use super::edges::WEIGHTS;
use super::format::GraphFormat;
use super::terms::Terms;
use crate::error::Result;
use crate::formats::lines::Lines;
use crate::formats::reading::listed;

const DELIMITERS: [char; 4] = ['\t', ',', ';', '|'];

/// Splits Python's text at the `marks` outside brackets and quotes, so that the vertex `(0, 1)` of a
/// grid stays whole.
fn split<'a>(text: &'a str, marks: &[char]) -> Vec<&'a str> {
    let (mut depth, mut quote, mut last) = (0usize, None, ' ');
    let is_mark = |c: char| {
        match (quote, c) {
            (Some(open), _) if c == open && last != '\\' => quote = None,
            (Some(_), _) => {}
            // Within a word, as in O'Hare, it is an apostrophe.
            (None, '\'' | '"') if !last.is_alphanumeric() => quote = Some(c),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        last = c;
        depth == 0 && quote.is_none() && marks.contains(&c)
    };
    text.split(is_mark).map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// The delimiter of a file: a space, unless a line has another between its cells.
fn delimiter(path: &Path) -> Result<char> {
    let mut found = None;
    Lines::open(path)?.for_each(is_comment, |_, _, text| {
        let text = uncommented(text);
        let delimits = |mark: &char| text.contains(*mark) && split(text, &[*mark]).len() > 1;
        found = found.or_else(|| DELIMITERS.into_iter().find(delimits));
        Ok(())
    })?;
    Ok(found.unwrap_or(' '))
}

/// Not `#a b {}`, which may be an edge of the vertex `#a`.
fn is_comment(text: &str) -> bool {
    text.starts_with("# ") || text.starts_with('#') && !text.ends_with('}')
}

/// A colour such as `'#ff0000'` starts no comment.
fn uncommented(text: &str) -> &str {
    let start = text.rfind('}').unwrap_or(0);
    text[start..].find(" #").map_or(text, |comment| &text[..start + comment])
}

/// NumPy writes its scalars as `np.float64(0.5)`.
fn unwrapped(value: &str) -> &str {
    let inner = value.strip_prefix("np.").and_then(|rest| rest.strip_suffix(')')?.split_once('('));
    inner.map_or(value, |(_, number)| number)
}

/// Lines `u v {'weight': 2}`, `u v 2` or `u v`. As in NetworkX, an edge without a weight has the weight 1.
pub(super) fn read_edges(path: &Path) -> Result<Terms> {
    let mut terms = Terms::new(path, GraphFormat::Networkx);
    let (mut used, mut unused) = (BTreeSet::new(), BTreeSet::new());
    let delimiter = delimiter(path)?;
    let comments = Lines::open(path)?.for_each(is_comment, |lines, line, text| {
        let expected = || lines.error(line, format_args!("expected `u v {{…}}`, not `{text}`"));
        let (u, v, data) = match split(uncommented(text), &[delimiter])[..] {
            _ if text.starts_with('#') => {
                return Err(lines
                    .error(line, "this may be a comment or an edge; start a comment with `# `"));
            }
            [u, v] if !v.starts_with('{') => return terms.add(line, &[u, v], None),
            [u, v, weight] if !weight.starts_with('{') => {
                return terms.add(line, &[u, v], Some(lines.finite(line, weight)?));
            }
            [u, v, data] => (u, v, data[1..].strip_suffix('}').ok_or_else(expected)?),
            _ => return Err(expected()),
        };
        let attribute = |entry| match split(entry, &[':'])[..] {
            [key, value] => Ok((key.trim_matches(['\'', '"']), unwrapped(value))),
            _ => Err(expected()),
        };
        let mut attributes =
            split(data, &[',']).into_iter().map(attribute).collect::<Result<Vec<_>>>()?;
        let place =
            |name: &&str| attributes.iter().position(|(key, _)| key.eq_ignore_ascii_case(name));
        let weight = WEIGHTS.iter().find_map(place).map(|at| attributes.remove(at));
        if let Some((key, _)) = attributes.iter().find(|(_, value)| value.parse::<f64>().is_ok())
            && weight.is_none()
        {
            return Err(
                lines.error(line, format_args!("`{key}` may be the coupling; call that `weight`"))
            );
        }
        used.extend(weight.map(|(key, _)| format!("`{key}`")));
        unused.extend(attributes.iter().map(|(key, _)| format!("`{key}`")));
        terms.add(line, &[u, v], weight.map(|(_, value)| lines.finite(line, value)).transpose()?)
    })?;
    terms.reading.columns.extend(used);
    terms.reading.skip(comments, "comment(s)");
    if !unused.is_empty() {
        terms.reading.skipped.push(format!("the attribute(s) {}", listed(&Vec::from_iter(unused))));
    }
    Ok(terms)
}

/// Lines of a vertex and its neighbours.
pub(super) fn read_adjacency(path: &Path) -> Result<Terms> {
    let (mut terms, delimiter) = (Terms::new(path, GraphFormat::AdjacencyList), delimiter(path)?);
    let comments = Lines::open(path)?.for_each(
        |text| text.starts_with('#'),
        |lines, line, text| match split(uncommented(text), &[delimiter])[..] {
            [vertex, ref neighbours @ ..] if !text.contains('{') => {
                terms.add(line, &[vertex], None)?;
                neighbours.iter().try_for_each(|other| terms.add(line, &[vertex, other], None))
            }
            _ => Err(lines.error(line, "expected a vertex and its neighbours; save an edge list")),
        },
    )?;
    terms.reading.skip(comments, "comment(s)");
    Ok(terms)
}
