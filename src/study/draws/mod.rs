//! Draws from any sampler.

mod file;
mod summary;

pub use self::summary::DrawsSummary;
use crate::message::Message;

/// Named columns of draws, each in the same chains.
#[derive(Debug, Default)]
pub struct Draws {
    columns: Vec<Column>,
    notes: Vec<Message>,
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
        Self { columns: columns.collect(), notes: Vec::new() }
    }

    /// The name and the chains of each column.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (&str, &[Vec<f64>])> {
        self.columns.iter().map(|column| (&*column.name, &column.chains[..]))
    }
}
