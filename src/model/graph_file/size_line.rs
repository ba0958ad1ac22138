//! Tells a first line that states the size of a graph, as Gset's `n m` does, from a first edge.

use super::format::GraphFormat;
use super::terms::{Term, Terms, Vertices};
use crate::error::Result;
use crate::message::FORMAT;

/// Takes the line `n m` from numbered terms, if `format` or the rows below say that it is one.
pub(super) fn take(terms: &mut Terms, format: Option<GraphFormat>) -> Result<()> {
    let is_gset = format == Some(GraphFormat::Gset);
    let is_qubo = format == Some(GraphFormat::Qubo);
    let ([first, rest @ ..], true) = (&terms.list[..], format != Some(GraphFormat::Edges)) else {
        return Ok(());
    };
    let numbers = terms.numbers();
    let ends = |term: &Term| term.ends.map(|end| numbers[end as usize].unwrap_or(0));
    let first_number = usize::from(rest.iter().flat_map(ends).all(|number| number > 0));
    let needed =
        rest.iter().flat_map(ends).max().map_or(0, |last| last.saturating_add(1) - first_number);
    let ([n, m], count) = (ends(first), rest.len());
    // The last line is left out, since it may have been cut short.
    let weighted = rest.first().is_some_and(|term| term.cells == 3)
        && rest.iter().rev().skip(1).all(|term| term.cells == 3);
    let (edges_fit, vertices_fit) = (m == count, needed <= n && n > 0);
    let or_edges = format!("or `{FORMAT} edges`");
    let is_size_of_matrix = n == m && vertices_fit && first.value == count as f64 && count > 0;
    let (line, cause) = match first.cells {
        3 if is_qubo && !is_size_of_matrix => return Ok(()),
        _ if is_qubo => {
            let cause = "this may state the size; remove it, or if it is a term, move it down. \
                         OR-Library's files are maximised and count each pair twice, so convert them first";
            (first.line, cause.into())
        }
        1 | 3 if is_gset => {
            (first.line, "expected the numbers of vertices and edges, `n m`".into())
        }
        1 if rest.first().is_some_and(|term| term.cells > 1) && (vertices_fit || edges_fit) => (
            first.line,
            format!("`{n}` may be a count or a vertex; remove it, or give `{FORMAT} edges`"),
        ),
        3 if is_size_of_matrix => (
            first.line,
            format!(
                "this may be a field or the size of a matrix; give `{FORMAT} matrix-market` {or_edges}"
            ),
        ),
        1 | 3 => return Ok(()),
        _ if edges_fit && weighted && rest[count - 1].cells < 3 => (
            rest[count - 1].line,
            "this edge has no weight, so the file seems to be truncated".into(),
        ),
        _ if edges_fit && (is_gset || weighted && n > 1 || vertices_fit && (m > n || m == 0)) => {
            terms.vertices = Vertices::Stated(first_number..n.saturating_add(first_number));
            terms.format = GraphFormat::Gset;
            terms.list.remove(0);
            return Ok(());
        }
        _ if edges_fit && vertices_fit => (
            first.line,
            format!("`{n} {m}` may be an edge or a header `n m`; give `{FORMAT} gset` {or_edges}"),
        ),
        _ if is_gset || vertices_fit && (weighted || m > n.max(count) && count >= 8) => {
            let cause = if count < m { "the file is truncated: " } else { "" };
            let remedy = format!("if this is an edge, give `{FORMAT} edges`");
            (
                first.line,
                format!("{cause}the header promises {m} edges, and {count} follow; {remedy}"),
            )
        }
        _ => return Ok(()),
    };
    Err(terms.error(line, cause))
}
