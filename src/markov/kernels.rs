//! Kernels that leave a given law invariant.

use super::MarkovChain;
use super::matrix::{Matrix, entries, entry, require_square, require_states};
use crate::error::{Result, require};

/// The relative error that is put down to rounding when a condition on the input is checked.
const TOLERANCE: f64 = 1e-9;

/// A law m > 0 on finitely many states.
///
/// ```
/// use isinglass::Target;
///
/// let r = 1.0 / 12.0;
/// let cycle = vec![vec![0.0, r, -r], vec![-r, 0.0, r], vec![r, -r, 0.0]];
/// let chain = Target::new(&[1.0; 3])?.metropolis_hastings(None, Some(&cycle))?;
/// assert_eq!(chain.rows()[0], [0.25, 0.5, 0.25]);
/// # Ok::<(), isinglass::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Target {
    law: Vec<f64>,
}

impl Target {
    /// From weights that need not sum to 1.
    pub fn new(weights: &[f64]) -> Result<Self> {
        require_states(weights.len())?;
        let largest = weights.iter().copied().fold(0.0, f64::max);
        for (x, &weight) in weights.iter().enumerate() {
            require!(
                weight.is_finite() && weight > 1e-300 * largest,
                "the weight m[{}] is {weight}; it must be positive, and at least 1e-300 of the largest",
                x + 1
            );
        }
        let total: f64 = weights.iter().map(|weight| weight / largest).sum();
        Ok(Self { law: weights.iter().map(|weight| weight / largest / total).collect() })
    }

    /// The probabilities.
    pub fn law(&self) -> &[f64] {
        &self.law
    }

    /// The chain with p_xy = `moving(x, y)` for x ≠ y, and with p_xx chosen so that each row sums
    /// to 1.
    fn completed(&self, moving: impl Fn(usize, usize) -> f64) -> Result<MarkovChain> {
        let row = |x: usize| {
            let mut row: Vec<f64> =
                (0..self.law.len()).map(|y| if x == y { 0.0 } else { moving(x, y) }).collect();
            let staying = 1.0 - row.iter().sum::<f64>();
            require!(
                staying >= -TOLERANCE,
                "{} would be {staying}: the moves out of state {} are too likely",
                entry("P", x, x),
                x + 1
            );
            // A remainder that is only rounding becomes 0, since any chance of staying would make a
            // periodic chain look aperiodic.
            row[x] = if staying > 1e-14 { staying } else { 0.0 };
            Ok(row)
        };
        MarkovChain::new((0..self.law.len()).map(row).collect::<Result<_>>()?)
    }

    /// p_xy = min(q_xy, (r_xy + m_y q_yx) / m_x). By default q goes uniformly to another state, and
    /// the vorticity r is 0.
    pub fn metropolis_hastings(
        &self,
        proposal: Option<&Matrix>,
        vorticity: Option<&Matrix>,
    ) -> Result<MarkovChain> {
        let (m, states) = (&self.law, self.law.len());
        proposal.iter().try_for_each(|proposal| require_square("Q", proposal, states))?;
        let proposal = proposal.map(|rows| MarkovChain::named("Q", rows.clone())).transpose()?;
        let q = |x: usize, y: usize| {
            proposal.as_ref().map_or(1.0 / (states - 1) as f64, |proposal| proposal.rows[x][y])
        };
        if let Some(r) = vorticity {
            require_square("R", r, states)?;
            for (x, y, value) in entries(r) {
                let (name, bound) = (|| entry("R", x, y), -m[y] * q(y, x));
                require!(
                    (value + r[y][x]).abs() <= TOLERANCE * value.abs(),
                    "{} is {value} and {} is {}, but R must be antisymmetric",
                    name(),
                    entry("R", y, x),
                    r[y][x]
                );
                require!(
                    x == y || value >= bound * (1.0 + TOLERANCE),
                    "{} is {value}, below its bound −m_y q_yx = {bound}, with m normalised",
                    name()
                );
            }
            for (x, row) in r.iter().enumerate() {
                let (sum, size) =
                    row.iter().fold((0.0, 0.0), |(sum, size), r| (sum + r, size + r.abs()));
                require!(sum.abs() <= TOLERANCE * size, "row {} of R sums to {sum}, not 0", x + 1);
            }
        }
        self.completed(|x, y| {
            let back = m[y] * q(y, x);
            let flow = vorticity.map_or(0.0, |r| r[x][y]) + back;
            // When r_xy is at its bound −m_y q_yx, the move must have probability exactly 0 despite
            // rounding.
            if flow <= 1e-14 * back { 0.0 } else { q(x, y).min(flow / m[x]) }
        })
    }

    /// p_xy = m_y.
    pub fn independent(&self) -> Result<MarkovChain> {
        self.completed(|_, y| self.law[y])
    }

    /// p_xy = A_xy √(m_y / m_x), for a symmetric A ≥ 0 that is small enough.
    pub fn symmetric(&self, a: &Matrix) -> Result<MarkovChain> {
        require_square("A", a, self.law.len())?;
        for (x, y, value) in entries(a).filter(|&(x, y, _)| x != y) {
            require!(value >= 0.0, "{} is {value}, and cannot be negative", entry("A", x, y));
            require!(
                (value - a[y][x]).abs() <= TOLERANCE * value,
                "{} is {value} and {} is {}, but A must be symmetric",
                entry("A", x, y),
                entry("A", y, x),
                a[y][x]
            );
        }
        self.completed(|x, y| a[x][y] * (self.law[y] / self.law[x]).sqrt())
    }

    /// The largest ε of a global heat bath: 1 / max_x Σ_{z≠x} √(m_z / m_x).
    pub fn largest_epsilon(&self) -> f64 {
        let rarest =
            (0..self.law.len()).min_by(|&x, &y| self.law[x].total_cmp(&self.law[y])).unwrap_or(0);
        let others = self.law.iter().enumerate().filter(|&(z, _)| z != rarest);
        (1.0 / others.map(|(_, m)| (m / self.law[rarest]).sqrt()).sum::<f64>().abs()).min(1.0)
    }

    /// The global heat bath, A_xy = ε, by default with the largest ε.
    pub fn heat_bath(&self, epsilon: Option<f64>) -> Result<MarkovChain> {
        let largest = self.largest_epsilon();
        let epsilon = epsilon.unwrap_or(largest);
        require!(
            epsilon > 0.0 && epsilon <= largest * (1.0 + TOLERANCE),
            "ε is {epsilon}; it must be positive and at most {largest}, or the rarest state would have a negative P[x,x]"
        );
        self.symmetric(&vec![vec![epsilon; self.law.len()]; self.law.len()])
    }
}
