//! Quadratic problems in variables of 0 and 1, and the Ising models that they equal.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::graph::{Graph, Listing};
use crate::error::{Result, require};

/// The objective Σ Q_ij x_i x_j, to be minimised over x_i ∈ {0, 1}. Clones share their data.
///
/// ```
/// use isinglass::model::Qubo;
/// use isinglass::{AnnealSettings, anneal};
///
/// let qubo = Qubo::new(2, &[(0, 0, -1.0), (1, 1, -2.0), (0, 1, 5.0)])?;
/// let best = anneal(&AnnealSettings::for_qubo(qubo, 1))?;
/// assert_eq!((best.energy, best.assignment), (-2.0, Some(vec![0, 1])));
/// # Ok::<(), isinglass::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Qubo {
    terms: Arc<[(u32, u32, f64)]>,
    graph: Graph,
}

impl Qubo {
    /// From terms `(i, j, Q_ij)`, with variables numbered from 0. Terms of the same pair add up.
    pub fn new(variables: usize, terms: &[(usize, usize, f64)]) -> Result<Self> {
        let (diagonal, pairs): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.0 == term.1);
        // This checks the limits and the pairs.
        Graph::new(variables, &pairs, &[])?;
        let mut fields = vec![0.0; variables];
        for (i, _, value) in diagonal {
            require!(i < variables, "there is no variable {i} among {variables}");
            fields[i] += value;
        }
        let edges = pairs.iter().map(|&(i, j, value)| (i as u32, j as u32, value)).collect();
        Self::of(Listing { file: None, names: Vec::new(), first_number: 0, edges, fields })
    }

    /// From a listing whose fields are the diagonal of Q, and whose edges are its other terms.
    pub(super) fn of(listing: Listing) -> Result<Self> {
        let mut pairs = BTreeMap::new();
        for &(i, j, value) in &listing.edges {
            *pairs.entry((i.min(j), i.max(j))).or_insert(0.0) += value;
        }
        let pairs = pairs.iter().map(|(&(i, j), &value)| (i, j, value));
        // With x = (1 + s)/2, Q x_i x_j is Q (1 + s_i + s_j + s_i s_j)/4, and H has the other sign.
        let mut fields: Vec<f64> = listing.fields.iter().map(|value| 0.0 - value / 2.0).collect();
        for (i, j, value) in pairs.clone() {
            fields[i as usize] -= value / 4.0;
            fields[j as usize] -= value / 4.0;
        }
        let edges = pairs.clone().map(|(i, j, value)| (i, j, -value / 4.0)).collect();
        let diagonal = (0..).zip(&listing.fields).map(|(i, &value)| (i, i, value));
        let terms = diagonal.chain(pairs).collect();
        Ok(Self { terms, graph: Listing { edges, fields, ..listing }.try_into()? })
    }

    /// The Ising model whose H is the objective less a constant, where x = 1 is an up spin.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The objective of these spins, summed from Q itself, so that the constant costs no digits.
    pub(crate) fn objective(&self, spins: &[i8]) -> f64 {
        let is_on = |variable: u32| spins[variable as usize] > 0;
        let active = self.terms.iter().filter(|term| is_on(term.0) && is_on(term.1));
        active.fold(0.0, |sum, term| sum + term.2)
    }
}
