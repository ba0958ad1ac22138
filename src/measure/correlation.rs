//! The correlation function C(r), and the domain size that it gives. Both are measured in
//! independent pieces, called tiles here, so that a jackknife gives their errors.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::engine::{Probe, Setup, Simulation, Survey};
use crate::model::{Boundary, Lattice, Randomness};
use crate::stats::Measured;

/// With fewer chains than this, each is also cut into this many bands.
const BANDS: usize = 8;
/// With more chains than this, they are pooled into this many groups.
const GROUPS: usize = 16;

/// Σ s_u s_v for each tile and distance at one time. The entry for distance 0 holds the sum of the
/// order parameter instead.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PairSums {
    pub sweep: u64,
    sums: Vec<Vec<i64>>,
}

/// Measures C(r) along the axes. A tile is a band of a chain, or a group of chains.
pub(crate) struct Correlator {
    survey: Survey,
    /// The distances r: 0 to 8, then four in each doubling, up to half the longest side.
    pub distances: Vec<usize>,
    /// For each probe, the index of its r in `distances`.
    places: Vec<usize>,
    /// The number of pairs for each tile and probe.
    pairs: Vec<Vec<u64>>,
    /// The number of pairs for each tile and distance.
    totals: Vec<Vec<i64>>,
    /// Whether C levels off at the square of a conserved magnetisation.
    conserved: bool,
    /// The share of the pairs that site dilution leaves.
    occupied: f64,
}

impl Correlator {
    pub(crate) fn new(setup: &Setup) -> Self {
        let (model, shape) = (&setup.model, setup.model.shape());
        let (sides, boundaries) = model
            .lattice()
            .map_or((&[][..], &[][..]), |lattice| (lattice.sides(), lattice.boundaries()));
        let is_staggered = model.is_staggered();
        let is_neel = is_staggered && model.lattice().is_some_and(Lattice::is_packed_in_rows);
        let has_gauge = is_staggered && !is_neel && model.lattice().is_some();
        // Stripes and three sublattices look uniform only at multiples of their period.
        let step = if model.has_vector_order() { model.sublattices().period() } else { 1 };
        // If the unit cell has several sites, a row of sites zigzags. Distances are then measured
        // only along the other axes, in unit cells.
        let zigzag = model.lattice().is_some_and(|lattice| lattice.cell().sites() > 1);
        // In four dimensions the last two axes are stored as one, and are left out.
        let axes = || {
            sides.iter().enumerate().take(if sides.len() == 4 { 2 } else { 3 }).skip(zigzag.into())
        };
        let octaves = (0..40).flat_map(|octave| [10, 12, 14, 16].map(|step| step << octave));
        let reach = axes().map(|(_, side)| side / 2).max().unwrap_or(0);
        let distances: Vec<usize> =
            (0..=8).chain(octaves).map(|r| step * r).take_while(|&r| r <= reach).collect();
        let (mut probes, mut places) = (vec![Probe { axis: 0, distance: 0 }], vec![0]);
        for (place, &r) in distances.iter().enumerate().skip(1) {
            for (axis, &side) in axes().filter(|&(_, side)| r <= side / 2) {
                // The pairs that wrap around are those that are side − r apart without wrapping.
                // Those across an antiperiodic or an ill-fitting boundary are left out.
                let wraps = boundaries[axis] == Boundary::Periodic
                    && side % if is_staggered { 2 } else { step } == 0;
                for distance in [r, side - r].into_iter().take(1 + usize::from(wraps)) {
                    probes.push(Probe { axis, distance });
                    places.push(place);
                }
            }
        }
        let layers = if sides.len() > 1 { sides[sides.len() - 1] } else { 1 };
        let count = if setup.chains < BANDS && layers >= 2 * BANDS { BANDS } else { 1 };
        let edge = |band: usize| layers * band / count * (shape.rows() / layers);
        let bands = (0..count).map(|band| edge(band)..edge(band + 1)).collect();
        let survey = Survey {
            shape,
            staggered: is_neel,
            gauge: has_gauge.then(|| {
                let mut words = vec![0; shape.words()];
                shape.pack_next(
                    &mut model.labels(model.sublattices()).map(|label| label == 0),
                    0,
                    &mut words,
                );
                words
            }),
            groups: setup.chains.min(GROUPS),
            bands,
            probes,
        };
        let in_band = |band: &std::ops::Range<usize>| {
            survey.probes.iter().map(|&probe| survey.pairs(probe, band.clone())).collect()
        };
        let in_bands: Vec<Vec<u64>> = survey.bands.iter().map(in_band).collect();
        let pairs = (0..survey.groups).flat_map(|group| {
            let chains = (setup.chains - group).div_ceil(survey.groups) as u64;
            in_bands.iter().map(move |pairs| pairs.iter().map(|pairs| chains * pairs).collect())
        });
        let mut correlator = Self {
            pairs: pairs.collect(),
            survey,
            distances,
            places,
            totals: Vec::new(),
            conserved: setup.dynamics.is_conserving() && !is_staggered,
            occupied: (1.0 - model.randomness(Randomness::SiteDilution)).powi(2),
        };
        correlator.totals = correlator.sums(&vec![0; correlator.survey.counts()], false);
        correlator
    }

    fn sums(&self, unlike: &[u64], staggered: bool) -> Vec<Vec<i64>> {
        let tile = |(pairs, unlike): (&Vec<u64>, &[u64])| {
            let mut sums = vec![0; self.distances.len()];
            for ((&place, &pairs), &unlike) in self.places.iter().zip(pairs).zip(unlike) {
                let sign = if staggered && self.distances[place] % 2 == 1 { -1 } else { 1 };
                sums[place] += sign * (pairs as i64 - 2 * unlike as i64);
            }
            sums
        };
        self.pairs.iter().zip(unlike.chunks(self.places.len())).map(tile).collect()
    }

    pub(crate) fn measure(&self, simulation: &mut Simulation) -> Result<PairSums> {
        let unlike = simulation.unlike_pairs(&self.survey)?;
        Ok(PairSums { sweep: simulation.sweeps(), sums: self.sums(&unlike, self.survey.staggered) })
    }

    pub(crate) fn tiles(&self) -> usize {
        self.pairs.len()
    }

    /// The mean product at `self.distances[place]`, over all tiles but `skipped`.
    fn mean(&self, sums: &PairSums, place: usize, skipped: Option<usize>) -> f64 {
        let total = |tiles: &[Vec<i64>]| {
            let kept = tiles.iter().enumerate().filter(|&(tile, _)| Some(tile) != skipped);
            kept.map(|(_, sums)| sums[place] as f64).sum::<f64>()
        };
        total(&sums.sums) / total(&self.totals)
    }

    pub(crate) fn order(&self, sums: &PairSums, skipped: Option<usize>) -> f64 {
        self.mean(sums, 0, skipped)
    }

    /// C at each distance, over the pairs of sites that are there. The spins are taken relative to a staggered ground state.
    pub(crate) fn correlation(&self, sums: &PairSums, skipped: Option<usize>) -> Vec<f64> {
        let measured =
            (1..self.distances.len()).map(|place| self.mean(sums, place, skipped) / self.occupied);
        std::iter::once(1.0).chain(measured).collect()
    }

    /// The domain size: the distance at which C(r) falls to half its short-range plateau, if it
    /// does.
    pub(crate) fn domain_size(&self, sums: &PairSums, skipped: Option<usize>) -> Option<f64> {
        let background = if self.conserved { self.order(sums, None).powi(2) } else { 0.0 };
        let c: Vec<f64> = self
            .correlation(sums, skipped)
            .iter()
            .map(|c| (c - background) / (1.0 - background))
            .collect();
        // Thermal flips make C drop at once from C(0) = 1, while domain walls make it fall linearly
        // with r. So the plateau is that line extrapolated back to r = 0, which is 2 C(1) − C(2).
        // When C(1) is below 1/2 the extrapolation is mostly noise, and is blended towards 1.
        let extrapolated = (2.0 * c.get(1)? - c.get(2)?).min(1.0).max(c[1]);
        let plateau = 1.0 - (1.0 - extrapolated) * (2.0 * c[1]).clamp(0.0, 1.0);
        let below = c.iter().position(|&c| c < plateau / 2.0)?;
        let [near, far] = [below - 1, below].map(|place| self.distances[place] as f64);
        Some(near + (far - near) * (c[below - 1] - plateau / 2.0) / (c[below - 1] - c[below]))
    }

    pub(crate) fn measured_domain_size(&self, sums: &PairSums) -> Measured {
        Measured::jackknife(self.tiles(), |skipped| self.domain_size(sums, skipped))
    }
}
