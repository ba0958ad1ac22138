//! Multi-histogram reweighting (Ferrenberg and Swendsen), with jackknife resamples.

use serde::{Deserialize, Serialize};

use super::Moments;

/// Each simulation is cut into this many consecutive stretches, which the jackknife leaves out in
/// turn.
pub(crate) const STRETCHES: usize = 16;
/// Bins over the range of one simulation's energies: about 15 to a standard deviation.
const BINS: usize = 128;
/// Bins are merged if their energies differ by at most σ / `RESOLUTION`, where σ is the standard
/// deviation of the energy.
const RESOLUTION: f64 = 30.0;
/// Two histograms overlap if their means differ by less than this times the sum of their widths.
const OVERLAP: f64 = 1.5;

/// The sums of 1, E − E₀, (E − E₀)², x, x² and x⁴, where E₀ is the energy of the bin.
type Dense = [f64; 6];
/// The same, followed by the sums of 1 and of y over the sparse draws.
type Sums = [f64; 8];

/// The energies of one simulation, with the moments of one more quantity x in each bin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Histogram {
    pub beta: f64,
    mean: f64,
    /// The standard deviation of the energy.
    pub width: f64,
    /// The mean energy of each bin that is not empty, and its sums in each stretch.
    bins: Vec<(f64, [Dense; STRETCHES])>,
    /// For each of those, the sums of the sparse draws, if there were any.
    #[serde(default)]
    sparse: Vec<[[f64; 2]; STRETCHES]>,
}

impl Histogram {
    /// From consecutive draws `(E, x)` that are worth `ess` independent ones, and from `sparse` draws
    /// `(E, y)` over the same time.
    pub(crate) fn new(beta: f64, draws: &[(f64, f64)], sparse: &[(f64, f64)], ess: f64) -> Self {
        let energies: Vec<f64> = draws.iter().map(|draw| draw.0).collect();
        let (low, high) =
            energies.iter().fold((f64::MAX, f64::MIN), |(low, high), &e| (low.min(e), high.max(e)));
        let bin =
            |energy: f64| (((energy - low) / (high - low) * BINS as f64) as usize).min(BINS - 1);
        let mut centres = [Moments::default(); BINS];
        energies
            .iter()
            .for_each(|&e| centres[bin(e)] = centres[bin(e)] + Moments::repeated(e, 1.0));
        let mut bins: Vec<_> =
            centres.iter().map(|centre| (centre.mean, [Dense::default(); STRETCHES])).collect();
        let weight = ess / draws.len() as f64;
        for (index, &(energy, x)) in draws.iter().enumerate() {
            let (centre, sums) = &mut bins[bin(energy)];
            let terms = [1.0, energy - *centre, (energy - *centre).powi(2), x, x * x, x.powi(4)];
            sums[index * STRETCHES / draws.len()]
                .iter_mut()
                .zip(terms)
                .for_each(|(sum, term)| *sum += weight * term);
        }
        let mut sparse_sums = vec![[[0.0; 2]; STRETCHES]; if sparse.is_empty() { 0 } else { BINS }];
        for (index, &(energy, y)) in sparse.iter().enumerate() {
            let [count, sum] = &mut sparse_sums[bin(energy)][index * STRETCHES / sparse.len()];
            let weight = ess / sparse.len() as f64;
            (*count, *sum) = (*count + weight, *sum + weight * y);
        }
        let mut is_filled = centres.iter().map(|centre| centre.count > 0.0);
        sparse_sums.retain(|_| is_filled.next() == Some(true));
        bins.retain(|bin| bin.1.iter().any(|sums| sums[0] > 0.0));
        let all = Moments::of(&energies);
        Self { beta, mean: all.mean, width: all.variance().sqrt(), bins, sparse: sparse_sums }
    }

    /// The energy and the sums of each bin, over all stretches but `skipped`.
    fn kept(&self, skipped: Option<usize>) -> impl Iterator<Item = (f64, Sums)> {
        self.bins.iter().enumerate().map(move |(bin, (energy, stretches))| {
            let mut sums = Sums::default();
            for (stretch, dense) in
                stretches.iter().enumerate().filter(|own| Some(own.0) != skipped)
            {
                // Without sparse draws there is no mean of y, here or in any density with this histogram.
                let sparse = self.sparse.get(bin).map_or([f64::NAN; 2], |own| own[stretch]);
                sums.iter_mut().zip(dense.iter().chain(&sparse)).for_each(|(sum, own)| *sum += own);
            }
            (*energy, sums)
        })
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        (self.mean - other.mean).abs() < OVERLAP * (self.width + other.width)
            && self.width * other.width > 0.0
    }
}

/// The sums of a bin, with its reference energy E₀ lowered by `shift`.
fn shifted([n, d, dd, x, x2, x4, sparse, y]: Sums, shift: f64) -> Sums {
    [n, d + shift * n, dd + shift * (2.0 * d + shift * n), x, x2, x4, sparse, y]
}

/// Merges bins (energy, reach, sums) whose energies differ by no more than the smaller reach. That
/// bounds the number of bins in a range of energies, however many simulations cover it.
fn merged(mut bins: Vec<(f64, f64, Sums)>) -> Vec<(f64, Sums)> {
    bins.retain(|bin| bin.2[0] > 0.0);
    bins.sort_by(|a, b| a.0.total_cmp(&b.0));
    bins.dedup_by(|(energy, reach, more), (first, first_reach, sums)| {
        let near = *energy - *first <= reach.min(*first_reach);
        if near {
            sums.iter_mut().zip(shifted(*more, *energy - *first)).for_each(|(sum, x)| *sum += x);
        }
        near
    });
    // All draws in a bin are reweighted with the bin's energy, so move that energy to their mean.
    let centred = |(energy, _, sums): (f64, f64, Sums)| {
        (energy + sums[1] / sums[0], shifted(sums, -sums[1] / sums[0]))
    };
    bins.into_iter().map(centred).collect()
}

/// Averages at one β.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reweighted {
    pub energy: f64,
    pub energy_variance: f64,
    /// ⟨x⟩, ⟨x²⟩ and ⟨x⁴⟩.
    pub moments: [f64; 3],
    /// ⟨y⟩, or NaN.
    pub sparse: f64,
}

/// The density of states that some overlapping histograms give.
pub(crate) struct Density {
    /// For each bin: its energy, the logarithm of the number of states that one draw in it stands
    /// for, and its sums.
    bins: Vec<(f64, f64, Sums)>,
}

impl Density {
    /// From histograms in order of β, leaving out one stretch of each if asked.
    pub(crate) fn new(histograms: &[&Histogram], skipped: Option<usize>) -> Self {
        let draws: Vec<f64> =
            histograms.iter().map(|h| h.kept(skipped).map(|bin| bin.1[0]).sum()).collect();
        let bins = histograms.iter().flat_map(|h| {
            h.kept(skipped).map(|(energy, sums)| (energy, h.width / RESOLUTION, sums))
        });
        let bins = merged(bins.collect());
        // Thermodynamic integration, βF = ∫ ⟨E⟩ dβ, gives a first guess of the free energies. It is
        // close enough that the factors which the iteration below adds cannot overflow.
        let mut free = vec![0.0];
        for pair in histograms.windows(2) {
            free.push(
                free[free.len() - 1]
                    + (pair[1].beta - pair[0].beta) * pair[0].mean.midpoint(pair[1].mean),
            );
        }
        let row = |energy: f64| {
            let logs: Vec<f64> =
                histograms.iter().zip(&free).map(|(h, free)| free - h.beta * energy).collect();
            let scale = logs.iter().copied().fold(f64::MIN, f64::max);
            (scale, logs.iter().map(|log| (log - scale).exp()).collect::<Vec<_>>())
        };
        let rows: Vec<_> = bins.iter().map(|bin| row(bin.0)).collect();
        let dot =
            |row: &[f64], factors: &[f64]| row.iter().zip(factors).map(|(a, b)| a * b).sum::<f64>();
        let mut factors = draws.clone();
        for _ in 0..5000 {
            let mut partitions = vec![0.0; draws.len()];
            for ((_, row), (_, sums)) in rows.iter().zip(&bins) {
                let states = sums[0] / dot(row, &factors);
                partitions
                    .iter_mut()
                    .zip(row)
                    .for_each(|(partition, weight)| *partition += states * weight);
            }
            let next: Vec<f64> =
                draws.iter().zip(partitions).map(|(draws, partition)| draws / partition).collect();
            if std::mem::replace(&mut factors, next)
                .iter()
                .zip(&factors)
                .all(|(old, new)| (old / new - 1.0).abs() < 1e-7)
            {
                break;
            }
        }
        let bins = bins.into_iter().zip(rows).map(|((energy, sums), (scale, row))| {
            (energy, -scale - dot(&row, &factors).ln(), sums)
        });
        Self { bins: bins.collect() }
    }

    pub(crate) fn at(&self, beta: f64) -> Reweighted {
        let log = |bin: &(f64, f64, Sums)| bin.1 - beta * bin.0;
        let peak = self
            .bins
            .iter()
            .max_by(|a, b| log(a).total_cmp(&log(b)))
            .expect("a histogram has draws");
        let mut totals = Sums::default();
        for bin @ &(energy, _, sums) in &self.bins {
            let (weight, terms) = ((log(bin) - log(peak)).exp(), shifted(sums, energy - peak.0));
            totals.iter_mut().zip(terms).for_each(|(total, term)| *total += weight * term);
        }
        let [_, d, dd, moments @ .., count, y] = totals.map(|total| total / totals[0]);
        Reweighted { energy: peak.0 + d, energy_variance: dd - d * d, moments, sparse: y / count }
    }
}
