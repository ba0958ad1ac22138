//! G(r) and S(k) of a run, which are measured whenever it looks at the longest wave.

use serde::{Deserialize, Serialize};

use super::{Run, RunSettings, RunSummary};
use crate::Result;
use crate::measure::{Correlations, Observable, Structure, shows_spread};
use crate::stats::Measured;

/// With more chains than this, they are pooled into this many groups.
const GROUPS: usize = 8;
/// The blocks of time of all groups together.
const CELLS: usize = 256;

/// Sums of a [`Structure`]'s rows over equal spans of time, so that a burn-in can be left out later.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TimeBlocks {
    /// The sweeps of a block.
    span: u64,
    /// The looks in each block, and the sums of one group of chains after another.
    blocks: Vec<(u64, Vec<f64>)>,
}

impl TimeBlocks {
    /// The block of a look that comes `time` sweeps after the fixed burn-in, if there are at most `most` blocks.
    fn at(&mut self, time: u64, most: usize, length: usize) -> &mut (u64, Vec<f64>) {
        self.span = self.span.max(1);
        while (time - 1) / self.span >= most as u64 {
            let joined = self.blocks.chunks(2).map(|pair| {
                let sums = (0..length).map(|place| pair.iter().map(|own| own.1[place]).sum());
                (pair.iter().map(|own| own.0).sum(), sums.collect())
            });
            (self.blocks, self.span) = (joined.collect(), 2 * self.span);
        }
        let index = ((time - 1) / self.span) as usize;
        self.blocks.resize_with(index + 1, || (0, vec![0.0; length]));
        &mut self.blocks[index]
    }
}

impl RunSettings {
    pub(super) fn structure(&self) -> Option<Structure> {
        self.correlations
            .then(|| Structure::new(&self.setup.model, self.setup.chains.min(GROUPS)))?
    }

    pub(super) fn correlation_bytes(&self) -> u64 {
        let sides = self.setup.model.lattice().map_or(0, |own| own.sides().iter().sum());
        if self.correlations { (8 * CELLS * (sides / 2 + 600)) as u64 } else { 0 }
    }
}

impl Run {
    /// The next time at which G(r) and S(k) are measured, if they are.
    pub(super) fn next_correlation(&self, time: u64) -> u64 {
        let (every, after) = (self.state.waves.every, self.settings().burn_in.unwrap_or(0));
        if self.structure.is_some() { (time.max(after) / every + 1) * every } else { u64::MAX }
    }

    pub(super) fn add_correlation(&mut self) -> Result<()> {
        let Some(structure) = &self.structure else { return Ok(()) };
        let time = self.simulation.sweeps() - self.settings().burn_in.unwrap_or(0);
        let (groups, length) = (structure.groups(), structure.row_length());
        let (looks, sums) = self.state.correlations.at(time, CELLS / groups, groups * length);
        *looks += 1;
        structure.add_chains(&mut self.simulation, sums)
    }

    /// G(r) and S(k) after the burn-in of `summary`, if they were asked for. They have errors if the
    /// susceptibility of the order parameter's modulus has one, which rare states affect as much.
    pub fn correlations(&self, summary: &RunSummary) -> Vec<Correlations> {
        let Some(structure) = &self.structure else { return Vec::new() };
        let (settings, TimeBlocks { span, blocks }) = (self.settings(), &self.state.correlations);
        let (analysis, sweeps) = (&self.state.analysis(), self.simulation.sweeps());
        let burn_in = summary.burn_in.max(self.state.diffusion_burn_in(analysis).min(sweeps / 2));
        let first = (burn_in - settings.burn_in.unwrap_or(0)).div_ceil((*span).max(1));
        let blocks = blocks.iter().skip(first as usize).filter(|block| block.0 > 0);
        let (groups, length) = (structure.groups(), structure.row_length());
        let cells = Vec::from_iter((0..groups).flat_map(|group| {
            let chains = (settings.setup.chains - group).div_ceil(groups) as f64;
            blocks
                .clone()
                .map(move |(looks, sums)| (*looks as f64 * chains, &sums[group * length..]))
        }));
        let stretches = analysis
            .jackknife_samples()
            .len()
            .min(self.state.diffusion_stretches(analysis, sweeps));
        let stretches = stretches.clamp(1, cells.len().max(1));
        let weight: f64 = cells.iter().map(|cell| cell.0).sum();
        let [energy, _, _, susceptibility, _] = Observable::scanned(&settings.setup.model);
        let is_trusted = self.state.has_diffused(analysis, sweeps)
            && [energy, susceptibility]
                .iter()
                .all(|own| summary.observables[own].withheld.is_none());
        structure.curves(|place| {
            let mean = cells.iter().map(|cell| cell.1[place]).sum::<f64>() / weight;
            // Stretches hold unequally many looks, so each counts by its deviation from the common mean.
            let of_stretch = |stretch: usize| {
                let own = &cells
                    [cells.len() * stretch / stretches..cells.len() * (stretch + 1) / stretches];
                let [sum, looks] = own
                    .iter()
                    .fold([0.0; 2], |[sum, looks], own| [sum + own.1[place], looks + own.0]);
                (sum / looks, (sum - looks * mean) * stretches as f64 / weight)
            };
            let (means, deviations): (Vec<_>, Vec<_>) = (0..stretches).map(of_stretch).unzip();
            let is_known = is_trusted && shows_spread(means);
            Measured::new(
                mean,
                Measured::average(deviations).error.filter(|_| is_known).unwrap_or(f64::NAN),
            )
        })
    }
}
