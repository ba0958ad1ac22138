//! Refuses the formats of other fields, which could pass for a table and give a wrong number.

use std::path::Path;

use super::lines::Lines;
use crate::error::Result;

const CODA: &str = "this is CODA output, which stacks all variables in one column; save a column \
                    for each variable";
const XVG: &str = "this is a GROMACS or Grace .xvg file, whose columns are named in its `@` lines; \
                   replace those by a header";
const DIMACS: &str = "this is a DIMACS file, whose lines start with a letter; keep only `u v J`";

/// How a line near the top starts, and why such a file is refused.
const MARKS: [(&str, &str); 12] = [
    (
        "LAMMPS (",
        "this is a LAMMPS log, which mixes commands with the tables of its runs; save one table \
         with its header",
    ),
    ("ITEM: TIMESTEP", "this is a LAMMPS dump, which holds atoms and no series; save a table"),
    ("@TYPE ", XVG),
    ("@    title", XVG),
    ("@ s0 legend", XVG),
    ("p edge ", DIMACS),
    ("p col ", DIMACS),
    ("p sp ", DIMACS),
    ("p cnf ", DIMACS),
    ("*Vertices ", "this is a Pajek file; save the graph as lines `u v J`"),
    ("graph [", "this is a GML file; save the graph as lines `u v J`"),
    ("<?xml", "this is XML; save it as CSV or plain text"),
];

/// Fails if the first lines of a file, with their numbers, or its name show such a format.
pub(super) fn refuse<'a>(
    lines: &Lines,
    first: impl Iterator<Item = &'a (usize, String)>,
) -> Result<()> {
    for (line, text) in first {
        if let Some((_, cause)) = MARKS.iter().find(|(mark, _)| text.starts_with(mark)) {
            return Err(lines.error(*line, cause));
        }
    }
    if is_coda(lines.path()) { Err(lines.error(0, CODA)) } else { Ok(()) }
}

/// BUGS and JAGS write `STEMchain1.txt` beside `STEMindex.txt`.
fn is_coda(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.rsplit_once("chain").is_some_and(|(stem, rest)| {
        let has_index = || path.with_file_name(format!("{stem}index.txt")).exists();
        rest.ends_with(".txt") && (stem == "CODA" || has_index())
    })
}
