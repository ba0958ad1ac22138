//! The formats of graphs, and the marks by which a file shows its own.

use std::path::Path;

use crate::choice::choices;
use crate::error::Result;
use crate::formats::lines::{Lines, error_at};
use crate::message::FORMAT;

choices! {
    /// How a file lists a graph or a QUBO.
    pub enum GraphFormat {
        /// A table of rows `u v J`, `u v`, `v v h` for a field, or `v` alone.
        Edges = "edges",
        /// The same below a line with the numbers of vertices and edges.
        Gset = "gset",
        /// NetworkX's edge list, with a dictionary on each line.
        Networkx = "networkx",
        /// A vertex and then its neighbours on each line.
        AdjacencyList = "adjacency-list",
        /// A square matrix of couplings, symmetric or triangular, with fields on its diagonal.
        Matrix = "matrix",
        /// The same in Matrix Market's form.
        MatrixMarket = "matrix-market",
        /// A table of rows `i j Q` of a QUBO.
        Qubo = "qubo",
        /// The square matrix Q of the QUBO xᵀQx, as a table or in Matrix Market's form.
        QuboMatrix = "qubo-matrix",
        /// A QUBO below a line `p qubo`.
        Qbsolv = "qbsolv",
        /// dimod's COO with the vartype BINARY, which is a QUBO.
        CooBinary = "coo-binary",
        /// dimod's COO with the vartype SPIN, whose energy is +Σ J s s + Σ h s.
        CooSpin = "coo-spin",
    }
}

impl GraphFormat {
    pub(super) fn is_qubo(self) -> bool {
        matches!(self, Self::Qubo | Self::QuboMatrix | Self::Qbsolv | Self::CooBinary)
    }
}

/// The format that the first lines of a file show.
pub(super) fn marked(path: &Path) -> Result<Option<GraphFormat>> {
    let (mut lines, mut line) = (Lines::preview(path)?, String::new());
    while let Some(number) = lines.next(&mut line)? {
        let text = line.trim().to_lowercase();
        let words: Vec<_> = text.split_whitespace().take(8).collect();
        let vartype = text.split_once("vartype").filter(|_| text.starts_with('#'));
        let vartype = vartype.and_then(|(_, rest)| rest.trim_start().strip_prefix([':', '=']));
        return Ok(Some(match (&words[..], vartype) {
            (_, Some(kind)) if kind.contains("binary") => GraphFormat::CooBinary,
            (_, Some(kind)) if kind.contains("spin") => GraphFormat::CooSpin,
            (_, Some(_)) => return Err(lines.error(number, "the vartype must be SPIN or BINARY")),
            ([banner, ..], _) if banner.ends_with("%matrixmarket") => GraphFormat::MatrixMarket,
            (["p", "qubo", ..], _) => GraphFormat::Qbsolv,
            // NetworkX puts the time above its adjacency lists, and above nothing else.
            (["#", "gmt", _, _, _, time, _], _) if time.contains(':') => GraphFormat::AdjacencyList,
            _ if text.is_empty() || text.starts_with(['#', '%']) => continue,
            _ if is_networkx(&text) => GraphFormat::Networkx,
            // This may be a comment of qbsolv.
            _ if text.starts_with('c') => continue,
            _ => break,
        }));
    }
    Ok(None)
}

/// Whether a line has a dictionary after its vertices, or has the tuples that name a grid's.
fn is_networkx(line: &str) -> bool {
    let line = line.split(" #").next().unwrap_or(line);
    let has_dictionary = line.ends_with("{}") || line.ends_with('}') && line.contains("{'");
    has_dictionary || line.starts_with('(') && line.contains(", ") && line.matches('(').count() > 1
}

/// The format of a file without marks, by its extension. `None` leaves it to the table.
pub(super) fn of_extension(path: &Path) -> Result<Option<GraphFormat>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let cause = match &*extension {
        "mtx" => return Ok(Some(GraphFormat::MatrixMarket)),
        "adjlist" => return Ok(Some(GraphFormat::AdjacencyList)),
        "qubo" => format!(
            "it has no line `p qubo`; give `{FORMAT} qubo` for rows `i j Q`, or `{FORMAT} qubo-matrix`"
        ),
        "coo" => format!("it names no vartype; give `{FORMAT} coo-binary` or `{FORMAT} coo-spin`"),
        _ => return Ok(None),
    };
    Err(error_at(path, 0, cause))
}
