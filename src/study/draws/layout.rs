//! What a user can say about a file of draws that the file leaves open.

use crate::choice::choices;
use crate::formats::table::Header;

choices! {
    /// How a file holds draws.
    pub enum DrawsFormat {
        /// A text table, with a row for each draw.
        Table = "table",
        /// The same from CmdStan, without its warm-up and its sampler's columns.
        Cmdstan = "cmdstan",
        /// A NumPy array.
        Npy = "npy",
    }
}

choices! {
    /// What an axis of an array runs over.
    pub enum Axis {
        /// The chains or walkers.
        Chain = "chain",
        /// The steps of each.
        Draw = "draw",
        /// The quantities.
        Column = "column",
    }
}

/// How files of draws are laid out. By default, all is found from the files.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// By default it follows from the extension and the header.
    pub format: Option<DrawsFormat>,
    /// Where a table's header is.
    pub header: Header,
    /// The columns to analyse. By default, all but counters and the columns that name chains.
    pub columns: Vec<String>,
    /// The columns that together tell the chains apart. By default, `chain` and `walker`.
    pub chain_column: Vec<String>,
    /// The column that says how many draws each row stands for.
    pub weights: Option<String>,
    /// The axes of an array, in order. By default they follow from its shape.
    pub axes: Vec<Axis>,
    /// The number of chains that take turns from row to row.
    pub interleaved: Option<usize>,
    /// Whether a new chain starts wherever the counter goes back.
    pub stacked: bool,
}
