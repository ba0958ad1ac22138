//! What can be computed of a finite chain without simulating it.

use faer::Mat;
use faer::linalg::solvers::Solve;
use serde::Serialize;

use super::MarkovChain;
use super::matrix::{dense, entries};
use crate::error::{Result, invalid, require};

/// The distance from the invariant law is followed from this many starting states, spread evenly,
/// and the largest is reported.
const STARTS: usize = 32;
/// A change of the entries that is a few times their rounding.
const NUDGE: f64 = 1e-15;

/// The properties of a chain with respect to a law m.
#[derive(Clone, Debug, Serialize)]
pub struct Properties {
    /// The law m.
    pub stationary: Vec<f64>,
    /// Whether mP = m.
    pub invariant: bool,
    /// The largest entry of |mP − m|.
    pub invariance_error: f64,
    /// Whether m_x p_xy = m_y p_yx.
    pub reversible: bool,
    /// Whether every state can be reached from every other.
    pub irreducible: bool,
    /// The period, or `None` if there are several closed classes.
    pub period: Option<usize>,
    /// 1 − |λ₂|, where λ₂ is the eigenvalue of second largest modulus. `None` below 1e-13, where it
    /// is only rounding error, and where rounding moves the eigenvalues too far.
    pub spectral_gap: Option<f64>,
    /// The mean of the observable under m.
    pub mean: f64,
    /// Its variance under m.
    pub variance: f64,
    /// The limit of n · var(mean of the observable over n steps) for large n. `None` if there is no
    /// limit.
    pub asymptotic_variance: Option<f64>,
    /// The total variation distance from m at steps 0, 1, …, from the worst of up to 32 starts.
    #[serde(skip)]
    pub distances: Vec<f64>,
}

impl MarkovChain {
    /// Computes the properties with respect to `law`, for an observable with one value for each
    /// state.
    pub fn properties(&self, law: &[f64], observable: &[f64]) -> Result<Properties> {
        let (p, states) = (&self.rows, self.rows.len());
        require!(
            law.len() == states && observable.len() == states,
            "the observable and the law need {states} values, one for each state"
        );
        let inflow = |y: usize| (0..states).map(|x| law[x] * p[x][y]).sum::<f64>();
        let invariance_error = (0..states).map(|y| (inflow(y) - law[y]).abs()).fold(0.0, f64::max);
        let reversible = entries(p).all(|(x, y, forth)| {
            (law[x] * forth - law[y] * p[y][x]).abs() <= 1e-9 * law[x] * forth + 1e-300
        });
        let class = self.only_class().ok();
        let (irreducible, period) = (
            class.as_ref().is_some_and(|class| class.len() == states),
            class.map(|class| self.period(&class)),
        );
        let mean: f64 = law.iter().zip(observable).map(|(m, f)| m * f).sum();
        let centred = Mat::from_fn(states, 1, |x, _| observable[x] - mean);
        let inner =
            |g: &Mat<f64>| (0..states).map(|x| law[x] * centred[(x, 0)] * g[(x, 0)]).sum::<f64>();
        let symmetrisable = reversible && irreducible;
        let gap =
            if period == Some(1) { self.spectral_gap(symmetrisable, 0.0)? } else { Some(0.0) };
        // The eigenvalues of a chain that mostly moves one way can be so sensitive that no digit is right.
        let is_firm = symmetrisable || period != Some(1) || {
            let nudged = gap.zip(self.spectral_gap(false, NUDGE)?);
            nudged.is_some_and(|(gap, nudged)| {
                (gap - nudged).abs() < 1e-6 * gap + 10.0 * NUDGE * states as f64
            })
        };
        let spectral_gap = gap.filter(|_| is_firm);
        // The solution g of Poisson's equation (I − P) g = f − mf gives σ² = 2⟨f, g⟩ − ⟨f, f⟩.
        let poisson = || {
            Mat::from_fn(states, states, |x, y| f64::from(x == y) - p[x][y] + law[y])
                .partial_piv_lu()
                .solve(&centred)
        };
        let asymptotic_variance =
            period.and(gap).map(|_| (2.0 * inner(&poisson()) - inner(&centred)).max(0.0));
        Ok(Properties {
            stationary: law.to_vec(),
            invariant: invariance_error < 1e-9,
            invariance_error,
            reversible,
            irreducible,
            period,
            spectral_gap,
            mean,
            variance: inner(&centred),
            asymptotic_variance,
            distances: self.distances_from(
                law,
                if period == Some(1) {
                    (4_000_000_000 / (STARTS * states * states)).clamp(100, 5000)
                } else {
                    50
                },
            ),
        })
    }

    /// That of the matrix with up to `nudge` added to its entries, unless it is `symmetrisable`.
    fn spectral_gap(&self, symmetrisable: bool, nudge: f64) -> Result<Option<f64>> {
        let (p, states) = (&self.rows, self.rows.len());
        let moduli = match symmetrisable {
            true => {
                let symmetric = Mat::from_fn(states, states, |x, y| (p[x][y] * p[y][x]).sqrt());
                symmetric
                    .self_adjoint_eigenvalues(faer::Side::Lower)
                    .map(|values| values.iter().map(|value| value.abs()).collect())
            }
            false => Mat::from_fn(states, states, |x, y| {
                p[x][y] + nudge * ((x * states + y) as f64).powi(2).sin()
            })
            .eigenvalues()
            .map(|values| values.iter().map(|value| value.re.hypot(value.im)).collect()),
        };
        let mut moduli: Vec<f64> =
            moduli.map_err(|_| invalid!("the eigenvalues of this chain could not be found"))?;
        moduli.sort_by(|a, b| b.total_cmp(a));
        Ok(Some(1.0 - moduli.get(1).unwrap_or(&0.0)).filter(|&gap| gap > 1e-13))
    }

    fn distances_from(&self, law: &[f64], steps: usize) -> Vec<f64> {
        let (p, starts) = (dense(&self.rows), STARTS.min(law.len()));
        let first = Mat::from_fn(starts, law.len(), |start, y| {
            f64::from(y == start * (law.len() - 1) / (starts - 1).max(1))
        });
        let distance = |laws: Mat<f64>| {
            laws.row_iter()
                .map(|row| row.iter().zip(law).map(|(p, m)| (p - m).abs()).sum::<f64>() / 2.0)
                .fold(0.0, f64::max)
        };
        let mut distances = Vec::new();
        for distance in
            std::iter::successors(Some(first), |laws| Some(laws * &p)).take(steps + 1).map(distance)
        {
            distances.push(distance);
            if distance < 1e-8 {
                break;
            }
        }
        distances
    }
}
