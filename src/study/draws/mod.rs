//! Draws from any sampler.

mod array;
mod cmdstan;
mod counter;
mod file;
mod layout;
mod sheet;
mod summary;
mod table;

pub use self::layout::{Axis, DrawsFormat, Layout};
pub use self::summary::DrawsSummary;

/// Named columns of draws, each in the same chains.
#[derive(Debug, Default)]
pub struct Draws {
    columns: Vec<Column>,
    /// Then the chains may be other than the layout says.
    is_from_files: bool,
}

#[derive(Debug)]
struct Column {
    name: String,
    chains: Vec<Vec<f64>>,
    /// The first cell that is no finite number.
    problem: Option<String>,
}

impl Draws {
    /// From chains of each named quantity.
    pub fn new(columns: impl IntoIterator<Item = (String, Vec<Vec<f64>>)>) -> Self {
        let columns =
            columns.into_iter().map(|(name, chains)| Column { name, chains, problem: None });
        Self { columns: columns.collect(), is_from_files: false }
    }

    /// The name and the chains of each column.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (&str, &[Vec<f64>])> {
        self.columns.iter().map(|column| (&*column.name, &column.chains[..]))
    }
}
