//! A conserved magnetisation moves by diffusion, so its longest wave takes about L² sweeps to relax. The
//! energy hardly shows that, and G(r), S(k) and sets of configurations must wait for it.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::{Run, RunState};
use crate::Result;
use crate::engine::Simulation;
use crate::measure::{Analysis, Channel};
use crate::model::Layers;

/// After a random start the longest wave is still too weak, so the mean of this many long waves is used if it is larger.
const WAVES: usize = 4;
/// In diffusion times: the burn-in of G(r) and S(k), and a stretch for their errors.
const STRETCH_TIMES: f64 = 20.0;
const FEWEST_STRETCHES: usize = 16;
const TRIAL_PAIRS: usize = 128;
/// For dynamics that count no acceptance.
const USUAL_ACCEPTANCE: f64 = 0.25;

/// For each chain, the cosine and the sine amplitude of the longest waves of m along `axis`.
fn long_waves(simulation: &mut Simulation, axis: usize) -> Result<Vec<[[f64; 2]; WAVES]>> {
    let layers = Layers::across(&simulation.setup().model, axis, 64);
    let ups = simulation.count_ups(&layers)?;
    let of_chain = |(chain, ups): (usize, &[u64])| {
        let sites = layers.sites(simulation.vacancies(chain));
        let share = ups.iter().sum::<u64>() as f64 / sites.iter().sum::<u64>().max(1) as f64;
        let amplitude = |periods: usize, of: fn(f64) -> f64| {
            let term = |(index, (&ups, &sites)): (usize, (&u64, &u64))| {
                let turns = (periods * (index / layers.parts())) as f64 / layers.count() as f64;
                2.0 * (ups as f64 - share * sites as f64) * of(TAU * turns)
            };
            ups.iter().zip(&sites).enumerate().map(term).sum()
        };
        std::array::from_fn(|wave| [amplitude(wave + 1, libm::cos), amplitude(wave + 1, libm::sin)])
    };
    Ok(ups.chunks(layers.counts()).enumerate().map(of_chain).collect())
}

/// Measures how alike the longest waves are after some lag. In the cold most exchanges are undone at
/// once, and [`RunState::diffusion_time`] is then far too short.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Trial {
    /// The amplitudes of one look after another. A look has those of every axis and chain.
    looks: Vec<Vec<Vec<[f64; 2]>>>,
}

impl Trial {
    /// Takes a look, and returns the correlation between neighbouring looks once it is known.
    pub(super) fn add(&mut self, chains: &mut Simulation) -> Result<Option<f64>> {
        let axes = chains.setup().model.lattice().map_or(0, |own| own.dimension());
        let longest = |axis| Ok(long_waves(chains, axis)?.into_iter().map(|own| own[0]).collect());
        self.looks.push((0..axes).map(longest).collect::<Result<_>>()?);
        if (self.looks.len() - 1) * chains.setup().chains < TRIAL_PAIRS {
            return Ok(None);
        }
        let (mut change, mut variance) = (0.0, 0.0);
        for (axis, part) in (0..axes).flat_map(|axis| [(axis, 0), (axis, 1)]) {
            let values =
                Vec::from_iter(self.looks.iter().flat_map(|look| &look[axis]).map(|own| own[part]));
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            let later = &values[chains.setup().chains..];
            change += values.iter().zip(later).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
                / later.len() as f64;
            variance +=
                values.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / values.len() as f64;
        }
        self.looks.clear();
        // Waves that are the same in every look have nothing to forget.
        Ok(Some(if variance > 1e-9 { 1.0 - change / (2.0 * variance) } else { 0.0 }))
    }
}

impl Run {
    /// Measures S(k) of the longest waves of the magnetisation, if that is conserved on a lattice.
    pub(super) fn measure_long_waves(&mut self) -> Result<()> {
        let setup = &self.state.settings.setup;
        let Some(lattice) = setup.model.lattice().filter(|_| setup.dynamics.is_conserving()) else {
            return Ok(());
        };
        let waves = long_waves(&mut self.simulation, lattice.longest_axis())?;
        let powers: [f64; WAVES] = std::array::from_fn(|wave| {
            waves.iter().flat_map(|own| own[wave]).map(|part| part * part).sum()
        });
        let strongest = powers[0].max(powers.iter().sum::<f64>() / WAVES as f64);
        self.state.long_waves = strongest / (setup.chains * setup.model.sites()) as f64;
        Ok(())
    }
}

impl RunState {
    /// The τ_int of S(k) at the longest wave, in sweeps, or 0 unless m is conserved. An exchange changes the
    /// wave's amplitude by 2k along one of d axes, so at the acceptance a its strength relaxes in d S / (4 a k²).
    pub(super) fn diffusion_time(&self, analysis: &Analysis) -> f64 {
        let model = &self.settings.setup.model;
        let Some(lattice) = model.lattice().filter(|_| self.long_waves > 0.0) else { return 0.0 };
        let acceptance = Some(analysis.moments(Channel::Acceptance).mean).filter(|&own| own > 0.0);
        // Half a wave fits between two edges.
        let turns = if lattice.has_edges() { 0.5 } else { 1.0 };
        let k = TAU * turns / model.longest_side() as f64;
        lattice.dimension() as f64 * self.long_waves
            / (4.0 * acceptance.unwrap_or(USUAL_ACCEPTANCE) * k * k)
    }

    /// The sweeps in which the long waves forget their start.
    pub(super) fn diffusion_burn_in(&self, analysis: &Analysis) -> u64 {
        (STRETCH_TIMES * self.diffusion_time(analysis)) as u64
    }

    /// The independent stretches of the long waves in so many `sweeps` of all chains.
    pub(super) fn diffusion_stretches(&self, analysis: &Analysis, sweeps: u64) -> usize {
        let each = sweeps.checked_div(self.diffusion_burn_in(analysis));
        each.map_or(usize::MAX, |each| {
            (each.saturating_sub(1) as usize).saturating_mul(self.settings.setup.chains)
        })
    }

    /// Whether `sweeps` are enough for all that was asked for.
    pub(super) fn has_diffused(&self, analysis: &Analysis, sweeps: u64) -> bool {
        (self.settings.configurations == 0 || sweeps >= self.diffusion_burn_in(analysis))
            && (!self.settings.correlations
                || self.diffusion_stretches(analysis, sweeps) >= FEWEST_STRETCHES)
    }
}
