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
type Sums = [f64; 6];

/// The energies of one simulation, with the moments of one more quantity x in each bin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Histogram {
    pub beta: f64,
    mean: f64,
    /// The standard deviation of the energy.
    pub width: f64,
    /// The mean energy of each bin that is not empty, and its sums in each stretch.
    bins: Vec<(f64, [Sums; STRETCHES])>,
}

impl Histogram {
    /// From consecutive draws `(E, x)` that are worth `ess` independent ones.
    pub(crate) fn new(beta: f64, draws: &[(f64, f64)], ess: f64) -> Self {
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
            centres.iter().map(|centre| (centre.mean, [Sums::default(); STRETCHES])).collect();
        let weight = ess / draws.len() as f64;
        for (index, &(energy, x)) in draws.iter().enumerate() {
            let (centre, sums) = &mut bins[bin(energy)];
            let terms = [1.0, energy - *centre, (energy - *centre).powi(2), x, x * x, x.powi(4)];
            sums[index * STRETCHES / draws.len()]
                .iter_mut()
                .zip(terms)
                .for_each(|(sum, term)| *sum += weight * term);
        }
        bins.retain(|bin| bin.1.iter().any(|sums| sums[0] > 0.0));
        let all = Moments::of(&energies);
        Self { beta, mean: all.mean, width: all.variance().sqrt(), bins }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        (self.mean - other.mean).abs() < OVERLAP * (self.width + other.width)
            && self.width * other.width > 0.0
    }
}

/// The sums of a bin, with its reference energy E₀ lowered by `shift`.
fn shifted([n, d, dd, x, x2, x4]: Sums, shift: f64) -> Sums {
    [n, d + shift * n, dd + shift * (2.0 * d + shift * n), x, x2, x4]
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
        let kept = |stretches: &[Sums; STRETCHES]| -> Sums {
            std::array::from_fn(|i| {
                (0..STRETCHES).filter(|&s| Some(s) != skipped).map(|s| stretches[s][i]).sum()
            })
        };
        let draws: Vec<f64> =
            histograms.iter().map(|h| h.bins.iter().map(|bin| kept(&bin.1)[0]).sum()).collect();
        let bins = histograms
            .iter()
            .flat_map(|h| h.bins.iter().map(|bin| (bin.0, h.width / RESOLUTION, kept(&bin.1))));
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
        let [_, d, dd, moments @ ..] = totals.map(|total| total / totals[0]);
        Reweighted { energy: peak.0 + d, energy_variance: dd - d * d, moments }
    }
}
