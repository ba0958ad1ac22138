//! The distributions P(m) and P(e) of a run, pooled over its chains.

use serde::{Deserialize, Serialize};

use crate::engine::Setup;
use crate::stats::{Measured, Moments};

/// Effective samples in one stretch of the chains, which makes it 50 τ_int long.
const STRETCH_SAMPLES: f64 = 25.0;
/// A bin has an error only if this many stretches have visited it. The spread of fewer visits says
/// little of their number.
const MIN_VISITS: usize = 16;
const MAX_BINS: f64 = 101.0;
/// So many values show the spacing of the levels.
const LOOKED_AT: usize = 1 << 16;
/// Levels that are this much closer than the largest step lie in clusters, even if they are evenly spaced.
const CLUSTERED: f64 = 8.5;

/// A probability density over bins of one width.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    /// The width of a bin, so that the densities times this add up to 1.
    pub width: f64,
    /// Whether each value was shared between the two nearest bins, more to the nearer, since the
    /// possible values are not evenly spaced.
    pub is_smoothed: bool,
    /// The middle of each bin with its density, in rising order. Those between two mirrored peaks
    /// are left out.
    pub bins: Vec<(f64, Measured)>,
}

/// One move changes N·m by at most 4, so its possible values are no further apart. The bins need twice that.
const ORDER_STEP: f64 = 8.0;

/// Those at one temperature. A quantity that never changed has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Distributions {
    /// Of the energy per site.
    pub energy: Option<Distribution>,
    /// Of the order parameter, with its sign if it has one.
    pub order: Option<Distribution>,
}

impl Distributions {
    /// From `pairs` of the energy and the order parameter, chain after chain, which are worth `ess` independent ones
    /// if they have converged.
    pub(crate) fn new(setup: &Setup, pairs: &[[f64; 2]], ess: Option<f64>) -> Self {
        Self::in_systems(setup, pairs, pairs.len(), ess)
    }

    fn in_systems(
        setup: &Setup,
        pairs: &[[f64; 2]],
        system_length: usize,
        ess: Option<f64>,
    ) -> Self {
        let of = |index: usize, step: f64, is_symmetric| {
            let values = &Vec::from_iter(pairs.iter().map(|pair| pair[index]));
            Distribution::new(Draws {
                values,
                system_length,
                largest_step: step / setup.model.sites() as f64,
                is_symmetric,
                ess,
            })
        };
        let is_symmetric = setup.is_symmetric() && !setup.model.has_vector_order();
        Self {
            energy: of(0, setup.model.largest_step(), false),
            order: of(1, ORDER_STEP, is_symmetric),
        }
    }

    /// The same for independent systems with `each` pairs each, which have errors if they are trusted.
    pub(crate) fn of_systems(
        setup: &Setup,
        pairs: &[[f64; 2]],
        each: usize,
        is_trusted: bool,
    ) -> Self {
        let ess = is_trusted.then(|| STRETCH_SAMPLES * (pairs.len() / each.max(1)) as f64);
        Self::in_systems(setup, pairs, each, ess)
    }
}

/// What is known of the draws of a [`Distribution`].
#[derive(Clone, Copy)]
struct Draws<'a> {
    /// Those of one chain after another.
    pub values: &'a [f64],
    /// So many in a row come from one system, whose possible values may differ from another's.
    pub system_length: usize,
    /// At least twice the period of any comb that the possible values form.
    pub largest_step: f64,
    /// Whether x and −x are equally likely. Each draw then counts half for both, so chains need not
    /// have changed their sign.
    pub is_symmetric: bool,
    /// The effective samples, if the chains have converged.
    pub ess: Option<f64>,
}

/// Bins with the middles `first`, `first + width` and so on.
struct Grid {
    first: f64,
    width: f64,
    count: usize,
    is_smoothed: bool,
}

impl Draws<'_> {
    /// A symmetric distribution is found for |x|, and mirrored.
    fn folded(&self, value: f64) -> f64 {
        if self.is_symmetric { value.abs() } else { value }
    }

    /// The gaps between the different ones of some `values`.
    fn gaps(&self, values: &[f64]) -> Vec<f64> {
        let looked_at = values.iter().step_by(values.len().div_ceil(LOOKED_AT));
        let mut levels = Vec::from_iter(looked_at.map(|&value| self.folded(value)));
        levels.sort_unstable_by(f64::total_cmp);
        let gaps = levels.windows(2).map(|pair| pair[1] - pair[0]);
        gaps.filter(|&gap| gap > 1e-4 * self.largest_step).collect()
    }

    /// The spacing of the values, if it is even and not much finer than a step.
    fn spacing(&self) -> Option<f64> {
        let gaps = self.gaps(self.values).into_iter();
        let spacing = gaps.clone().reduce(f64::min)?;
        let is_multiple = |gap: f64| (gap / spacing - (gap / spacing).round()).abs() < 0.01;
        (CLUSTERED * spacing > self.largest_step && gaps.clone().all(is_multiple))
            .then_some(spacing)
    }

    /// Bins that show no comb. Each spans equally many possible values, or else is smoothed over a step.
    fn grid(&self) -> Option<Grid> {
        let all = || self.values.iter().map(|&value| self.folded(value));
        let (low, high) = (all().reduce(f64::min)?, all().reduce(f64::max)?);
        (high - low > 1e-4 * self.largest_step).then_some(())?;
        let samples = self.ess.unwrap_or(self.values.len() as f64);
        let wanted =
            (samples.sqrt() / if self.is_symmetric { 2.0 } else { 1.0 }).clamp(16.0, MAX_BINS);
        let smoothed = |width: f64| {
            let first = if self.is_symmetric { (low / width).floor() * width } else { low };
            Some(Grid {
                first,
                width,
                count: ((high - first) / width) as usize + 2,
                is_smoothed: true,
            })
        };
        let Some(spacing) = self.spacing() else {
            // Values that spread over only a few steps have no comb, and smoothing would widen them.
            let mean = all().sum::<f64>() / self.values.len() as f64;
            let variance =
                all().map(|own| (own - mean).powi(2)).sum::<f64>() / self.values.len() as f64;
            return smoothed(
                ((high - low) / wanted).max(self.largest_step.min(variance.sqrt() / 2.0)),
            );
        };
        // Each sample of a glass has only every second energy, and chance makes one kind of sample more common.
        let own =
            self.values.chunks(self.system_length).flat_map(|own| self.gaps(own)).reduce(f64::min);
        if let Some(own) =
            own.filter(|&own| own > 1.5 * spacing && self.system_length < self.values.len())
        {
            return smoothed(own * ((high - low) / wanted / own).ceil());
        }
        let levels = ((high - low) / spacing).round() + 1.0;
        let together = if levels <= MAX_BINS { 1 } else { (levels / wanted).ceil() as u64 };
        // Only an odd number of values can lie evenly around one at 0.
        let width = (together | u64::from(self.is_symmetric)) as f64 * spacing;
        let has_zero = ((low / spacing).fract() - 0.5).abs() > 0.25;
        let first = match self.is_symmetric {
            true if has_zero => (low / width).round() * width,
            true => ((low / width).floor() + 0.5) * width,
            false => low + (width - spacing) / 2.0,
        };
        Some(Grid {
            first,
            width,
            count: ((high - first) / width + 0.5) as usize + 1,
            is_smoothed: false,
        })
    }
}

impl Grid {
    fn add(&self, value: f64, counts: &mut [f64]) {
        let place = (value - self.first) / self.width;
        if self.is_smoothed {
            let below = (place as usize).min(self.count - 2);
            counts[below] += 1.0 - (place - below as f64);
            counts[below + 1] += place - below as f64;
        } else {
            counts[((place + 0.5) as usize).min(self.count - 1)] += 1.0;
        }
    }
}

impl Distribution {
    /// `None` if the draws never change, or only their sign does.
    fn new(draws: Draws) -> Option<Self> {
        let (grid @ Grid { first, width, count, is_smoothed }, values) =
            (&draws.grid()?, draws.values);
        let stretches =
            ((draws.ess.unwrap_or(0.0) / STRETCH_SAMPLES) as usize).clamp(1, values.len().min(256));
        let mut bins = vec![(Moments::default(), 0); *count];
        for stretch in 0..stretches {
            let own = &values
                [values.len() * stretch / stretches..values.len() * (stretch + 1) / stretches];
            let mut counts = vec![0.0; *count];
            own.iter().for_each(|&value| grid.add(draws.folded(value), &mut counts));
            for ((density, visits), count) in bins.iter_mut().zip(counts) {
                *density = *density + Moments::repeated(count / (own.len() as f64 * width), 1.0);
                *visits += usize::from(count > 0.0);
            }
        }
        let measured = |(bin, (density, visits)): (usize, (Moments, usize))| {
            let middle = first + bin as f64 * width;
            let share = if draws.is_symmetric && middle > 0.0 { 0.5 } else { 1.0 };
            let error = (density.sample_variance() / density.count).sqrt();
            let error = (visits >= MIN_VISITS && error > 0.0).then_some(share * error);
            (middle, Measured { mean: Some(share * density.mean), error })
        };
        let bins = Vec::from_iter(bins.into_iter().enumerate().map(measured));
        let mirrored = bins.iter().rev().filter(|bin| draws.is_symmetric && bin.0 > 0.0);
        let bins =
            mirrored.map(|&(middle, density)| (-middle, density)).chain(bins.iter().copied());
        Some(Self { width: *width, is_smoothed: *is_smoothed, bins: bins.collect() })
    }

    /// √⟨x²⟩ over the bins.
    pub(crate) fn root_mean_square(&self) -> f64 {
        let term =
            |(x, density): &(f64, Measured)| x * x * density.mean.unwrap_or(0.0) * self.width;
        self.bins.iter().map(term).sum::<f64>().sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn densities(values: &[f64], largest_step: f64, is_symmetric: bool) -> (f64, Vec<(f64, f64)>) {
        let found = Distribution::new(Draws {
            values,
            system_length: 100,
            largest_step,
            is_symmetric,
            ess: None,
        })
        .unwrap();
        let bins =
            Vec::from_iter(found.bins.iter().map(|(x, density)| (*x, density.mean.unwrap())));
        assert!((bins.iter().map(|bin| bin.1 * found.width).sum::<f64>() - 1.0).abs() < 1e-9);
        (found.width, bins)
    }

    /// Equally likely values must give a flat density, whatever their number and their parity.
    #[test]
    fn bins_span_equally_many_values_and_lie_evenly_around_zero() {
        for (sites, is_symmetric) in
            [(8, true), (9, true), (1000, true), (1001, true), (777, false)]
        {
            let values =
                Vec::from_iter((0..=sites).map(|up| f64::from(2 * up - sites) / f64::from(sites)));
            let (_, bins) = densities(&values, 8.0 / f64::from(sites), is_symmetric);
            let flat = f64::from(sites) / 2.0 / f64::from(sites + 1);
            assert!(
                bins[1..bins.len() - 1].iter().all(|bin| (bin.1 / flat - 1.0).abs() < 1e-9),
                "{bins:?}"
            );
            assert!(!is_symmetric || (bins[0].0 + bins[bins.len() - 1].0).abs() < 1e-9);
        }
    }

    /// As the energies of two nearly equal couplings do.
    #[test]
    fn values_in_clusters_show_no_comb() {
        let values =
            Vec::from_iter((0..600).map(|n| f64::from(n / 5) * 3.7 + f64::from(n % 5) * 0.04));
        let (_, bins) = densities(&values, 8.0, false);
        assert!(
            bins[1..bins.len() - 2].iter().all(|bin| (bin.1 * 120.0 * 3.7 - 1.0).abs() < 0.02),
            "{bins:?}"
        );
    }

    #[test]
    fn systems_whose_values_interleave_show_no_comb() {
        let of_system = |odd: i32| (0..100).map(move |level| f64::from(4 * (level / 2) + 2 * odd));
        let (_, bins) =
            densities(&Vec::from_iter([0, 0, 1].into_iter().flat_map(of_system)), 12.0, false);
        assert!(
            bins[1..bins.len() - 2].iter().all(|bin| (bin.1 * 200.0 - 1.0).abs() < 1e-9),
            "{bins:?}"
        );
    }

    #[test]
    fn narrow_mirrored_peaks_are_resolved() {
        let values = Vec::from_iter((0..400).map(|n| 0.95 + f64::from(n) * 2e-5));
        let (width, bins) = densities(&values, 8e-5, true);
        assert!(
            width < 6e-4
                && bins.len() < 40
                && bins.iter().all(|bin| (bin.0.abs() - 0.954).abs() < 0.005)
        );
    }
}
