//! The distributions P(m) and P(e) of a run, pooled over its chains.

use serde::{Deserialize, Serialize};

use crate::stats::{Measured, Moments};

/// Effective samples in one stretch of the chains, which makes it 50 τ_int long.
const STRETCH_SAMPLES: f64 = 25.0;
/// A bin has an error only if this many stretches have visited it. The spread of fewer visits says
/// little of their number.
const MIN_VISITS: usize = 16;
const MAX_BINS: f64 = 101.0;
/// So many values show the spacing of the levels.
const LOOKED_AT: usize = 1 << 16;

/// A probability density over bins of one width.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    /// The middle of the first bin.
    pub first: f64,
    /// The width of a bin, so that the densities times this add up to 1.
    pub width: f64,
    /// One for each bin.
    pub densities: Vec<Measured>,
}

/// What is known of the draws of a [`Distribution`].
#[derive(Clone, Copy)]
pub(crate) struct Draws<'a> {
    /// Those of one chain after another.
    pub values: &'a [f64],
    /// The spacing of the levels, unless the values show it.
    pub spacing: Option<f64>,
    /// Whether x and −x are equally likely. Each draw then counts half for both, so chains need not
    /// have changed their sign.
    pub is_symmetric: bool,
    /// The effective samples, if the chains have converged.
    pub ess: Option<f64>,
}

/// The smallest gap between two of `values` that is more than rounding.
pub(crate) fn level_spacing(values: impl ExactSizeIterator<Item = f64>) -> Option<f64> {
    let stride = values.len().div_ceil(LOOKED_AT).max(1);
    let mut levels = Vec::from_iter(values.step_by(stride));
    levels.sort_unstable_by(f64::total_cmp);
    let rounding = 1e-13 * levels.iter().fold(1.0f64, |most, level| most.max(level.abs()));
    levels.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > rounding).reduce(f64::min)
}

impl Draws<'_> {
    /// The values, with their mirror images if those count too.
    fn signs(&self) -> &'static [f64] {
        if self.is_symmetric { &[1.0, -1.0] } else { &[1.0] }
    }

    /// The middle of the first bin, the width and the number of bins. Each bin holds equally many
    /// levels, or the density would look like a comb.
    fn bins(&self) -> Option<(f64, f64, usize)> {
        let all = || self.signs().iter().flat_map(|sign| self.values.iter().map(move |x| sign * x));
        let (low, high) = (all().reduce(f64::min)?, all().reduce(f64::max)?);
        let mirrored = || level_spacing(Vec::from_iter(all()).into_iter());
        let spacing = self
            .spacing
            .or_else(mirrored)
            .filter(|_| level_spacing([low, high].into_iter()).is_some())?;
        let (levels, samples) =
            ((high - low) / spacing + 1.0, self.ess.unwrap_or(self.values.len() as f64));
        let wanted = if levels < MAX_BINS + 0.5 {
            MAX_BINS + 0.5
        } else {
            samples.sqrt().clamp(16.0, MAX_BINS)
        };
        // Only an odd number of levels can lie evenly around a level at 0.
        let width =
            ((levels / wanted).ceil() as u64 | u64::from(self.is_symmetric)) as f64 * spacing;
        let edge = match self.is_symmetric {
            true if ((high / spacing).fract() - 0.5).abs() < 0.25 => 0.0,
            true => width / 2.0,
            false => low - spacing / 2.0,
        };
        // In a field, levels may fall on the edges. They then all go the same way.
        let edge = edge - 1e-6 * spacing;
        let start = edge + ((low - edge) / width).floor() * width;
        Some((start + width / 2.0 + 1e-6 * spacing, width, ((high - start) / width) as usize + 1))
    }
}

impl Distribution {
    /// `None` if the draws never change.
    pub(crate) fn new(draws: Draws) -> Option<Self> {
        let ((first, width, bins), values) = (draws.bins()?, draws.values);
        let ess = draws.ess.unwrap_or(0.0).min(values.len() as f64);
        let stretches = ((ess / STRETCH_SAMPLES) as usize).clamp(1, 256);
        let (mut densities, mut visits) = (vec![Moments::default(); bins], vec![0; bins]);
        for stretch in 0..stretches {
            let own = &values
                [values.len() * stretch / stretches..values.len() * (stretch + 1) / stretches];
            let mut counts = vec![0.0; bins];
            for x in draws.signs().iter().flat_map(|sign| own.iter().map(move |x| sign * x)) {
                counts[(((x - first) / width + 0.5 + 1e-9) as usize).min(bins - 1)] += 1.0;
            }
            let unit = (draws.signs().len() * values.len()) as f64 / stretches as f64 * width;
            for (bin, count) in counts.into_iter().enumerate() {
                densities[bin] = densities[bin] + Moments::repeated(count / unit, 1.0);
                visits[bin] += usize::from(count > 0.0);
            }
        }
        let measured = |(density, visits): (Moments, usize)| Measured {
            mean: Some(density.mean),
            error: (visits >= MIN_VISITS)
                .then(|| (density.sample_variance() / density.count).sqrt()),
        };
        Some(Self {
            first,
            width,
            densities: densities.into_iter().zip(visits).map(measured).collect(),
        })
    }

    /// The middle of each bin with its density.
    pub fn bins(&self) -> impl Iterator<Item = (f64, Measured)> + Clone + '_ {
        let middle = |bin: usize| self.first + bin as f64 * self.width;
        // A middle that is 0 but for rounding would print as 1e-17.
        let tidy = |x: f64| if x.abs() < 1e-9 * self.width { 0.0 } else { x };
        self.densities.iter().enumerate().map(move |(bin, &density)| (tidy(middle(bin)), density))
    }

    /// √⟨x²⟩ over the bins.
    pub(crate) fn root_mean_square(&self) -> f64 {
        self.bins()
            .map(|(x, density)| x * x * density.mean.unwrap_or(0.0) * self.width)
            .sum::<f64>()
            .sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Equally likely levels must give a flat density, whatever their number and their parity.
    #[test]
    fn bins_hold_equally_many_levels_and_lie_evenly_around_zero() {
        for (sites, is_symmetric) in
            [(8, true), (9, true), (1000, true), (1001, true), (777, false)]
        {
            let values =
                Vec::from_iter((0..=sites).map(|up| f64::from(2 * up - sites) / f64::from(sites)));
            let draws = Draws { values: &values, spacing: None, is_symmetric, ess: None };
            let found = Distribution::new(draws).unwrap();
            let bins = Vec::from_iter(found.bins().map(|(x, density)| (x, density.mean.unwrap())));
            let flat = f64::from(sites) / 2.0 / f64::from(sites + 1);
            assert!(
                bins[1..bins.len() - 1].iter().all(|bin| (bin.1 / flat - 1.0).abs() < 1e-9),
                "{bins:?}"
            );
            assert!((bins.iter().map(|bin| bin.1 * found.width).sum::<f64>() - 1.0).abs() < 1e-9);
            assert!(!is_symmetric || (bins[0].0 + bins[bins.len() - 1].0).abs() < 1e-9);
        }
    }
}
