//! T_c and the static exponents, from the crossings of pairs of sizes.

use super::curves::{Curve, Segment};
use crate::model::{Lattice, Universality};
use crate::stats::{Extrapolated, Measured, STRETCHES};

/// The quantities that a pair of sizes estimates where its curves cross.
#[derive(Clone, Copy)]
pub(super) enum Quantity {
    Temperature,
    /// The Binder cumulant, or ξ / L.
    Height,
    Nu,
    GammaOverNu,
    BetaOverNu,
}

/// Two sizes whose curves cross.
pub(super) struct Pair<'a> {
    curve: Curve,
    pub small: &'a Segment,
    pub large: &'a Segment,
    /// The β of the crossing for each jackknife sample, followed by that for all the data.
    betas: Vec<f64>,
}

impl<'a> Pair<'a> {
    pub(super) fn crossing(
        curve: Curve,
        small: &'a Segment,
        large: &'a Segment,
        class: Universality,
    ) -> Option<Self> {
        let gap =
            |beta, skipped| large.height(curve, beta, skipped) - small.height(curve, beta, skipped);
        let betas: Vec<f64> =
            large.betas.iter().copied().filter(|&beta| small.covers(beta)).collect();
        let gaps: Vec<f64> = betas.iter().map(|&beta| gap(beta, None)).collect();
        let rising =
            (1..betas.len()).filter(|&i| gaps[i - 1] < 0.0 && gaps[i] >= 0.0).map(|i| betas[i]);
        // Deep in either phase the two curves are flat and nearly equal, so noise makes them cross.
        // The true crossing is the one at which the cumulant is steepest.
        let steepness = |beta| large.slope(Curve::Binder, beta, None);
        let near = rising.max_by(|&a, &b| steepness(a).total_cmp(&steepness(b)))?;
        let steepening = |beta, skipped| {
            Some(large.slope(curve, beta, skipped) - small.slope(curve, beta, skipped))
        };
        let significance = Measured::jackknife(STRETCHES, |skipped| steepening(near, skipped));
        if significance.mean? < 4.0 * significance.error?
            || !(class.hot_binder + 0.1..0.66).contains(&large.height(Curve::Binder, near, None))
        {
            return None;
        }
        let newton = |skipped| {
            (0..8).try_fold(near, |beta, _| {
                Some(beta - gap(beta, skipped) / steepening(beta, skipped)?)
            })
        };
        let betas =
            (0..=STRETCHES).map(|skipped| newton(Some(skipped)).filter(|beta| beta.is_finite()));
        Some(Self { curve, small, large, betas: betas.collect::<Option<_>>()? })
    }

    /// The estimate at the crossing. Exponents come from the quotient method: for a quantity Q ∝
    /// L^x, x = ln(Q₂ / Q₁) / ln(L₂ / L₁).
    fn estimate(&self, quantity: Quantity, skipped: Option<usize>) -> f64 {
        let (small, large, beta) =
            (self.small, self.large, self.betas[skipped.unwrap_or(STRETCHES)]);
        let power = |of: &dyn Fn(&Segment) -> f64| {
            (of(large) / of(small)).ln() / (large.size as f64 / small.size as f64).ln()
        };
        match quantity {
            Quantity::Temperature => 1.0 / beta,
            Quantity::Height => match self.curve {
                Curve::Binder => large.height(self.curve, beta, skipped),
                Curve::SquaredLength => large.height(self.curve, beta, skipped).sqrt(),
            },
            Quantity::Nu => 1.0 / power(&|segment| segment.slope(self.curve, beta, skipped)),
            Quantity::GammaOverNu => power(&|segment| segment.values(beta, skipped)[5]),
            Quantity::BetaOverNu => -power(&|segment| segment.values(beta, skipped)[1]),
        }
    }

    pub(super) fn measured(&self, quantity: Quantity) -> Measured {
        Measured::jackknife(STRETCHES, |skipped| Some(self.estimate(quantity, skipped)))
    }

    /// The usual sizes of three corrections to scaling: L^−ω, L^−(ω + 1) and L^(−ω/2). The last
    /// stands in for the logarithms that open edges and corners add. `shape` is any lattice of the
    /// scan, and gives the aspect ratio and the boundary.
    fn corrections(&self, quantity: Quantity, shape: &Lattice, class: Universality) -> [f64; 3] {
        let scale = shape.shortest_side() / shape.sides()[0] as f64;
        let [small, large] = [self.small, self.large].map(|segment| scale * segment.size as f64);
        let omega = if shape.has_edges() { class.omega.min(1.0) } else { class.omega };
        let [flat, steep] = [small, large].map(|side| side.powf(1.0 / class.nu));
        let form = |omega: f64| {
            let [first, second] = [small, large].map(|side| side.powf(-omega));
            match quantity {
                Quantity::Temperature => (first - second) / (steep - flat) / self.betas[STRETCHES],
                Quantity::Height => (first * steep - second * flat) / (steep - flat),
                _ => (first - second) / (large / small).ln(),
            }
        };
        // These amplitudes are about the largest that precise scans of lattices with known limits
        // have needed.
        let amplitude = match quantity {
            Quantity::Temperature => 2.0,
            Quantity::Height if self.curve == Curve::Binder => 0.5,
            Quantity::Height => 1.0,
            Quantity::Nu | Quantity::GammaOverNu => 1.0,
            Quantity::BetaOverNu => 0.5,
        };
        let [first, second, slow] =
            if shape.has_edges() { [1.0, 4.0, 0.5] } else { [1.0, 2.0, 0.0] };
        [first * form(omega), second * form(omega + 1.0), slow * form(omega / 2.0)]
            .map(|size| amplitude * size)
    }
}

/// The limit of one quantity as the sizes grow. Its effective value is that of the last pair.
pub(super) fn limit(
    pairs: &[Pair],
    quantity: Quantity,
    shape: &Lattice,
    class: Universality,
) -> Extrapolated {
    let corrections: Vec<_> =
        pairs.iter().map(|pair| pair.corrections(quantity, shape, class)).collect();
    Extrapolated::jackknife(
        STRETCHES,
        |pair, skipped| Some(pairs[pair].estimate(quantity, skipped)),
        &corrections,
        pairs.last().map(|pair| pair.measured(quantity)).unwrap_or_default(),
    )
}
