//! Metropolis sweeps that only seek low energies, for eight restarts in the lanes of one vector.

use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x8};
use rand::Rng;

use super::landscape::Landscape;
use crate::rng::Philox;

pub(super) const LANES: usize = 8;
/// This many consecutive sites read consecutive entries of the table of allowances, from one random
/// offset.
const STRETCH: usize = 32;
const ALLOWANCES: usize = 4096;

type Lanes = [f32; LANES];

/// Up to eight restarts, one in each lane.
pub(super) struct Descent<'a> {
    landscape: &'a Landscape,
    generator: Philox,
    /// A table of exponential variates −ln U, drawn once. A flip is accepted if βΔH is below its
    /// entry, which is the Metropolis rule.
    allowances: Vec<f32>,
    /// Lanes that are not in use hold spins of 0, which never flip.
    spins: Vec<Lanes>,
    local_fields: Vec<Lanes>,
    best_spins: Vec<Lanes>,
    pub energies: [f64; LANES],
    pub best_energies: [f64; LANES],
}

impl<'a> Descent<'a> {
    pub(super) fn new(landscape: &'a Landscape, lanes: usize, mut generator: Philox) -> Self {
        let random_spins = |bits: u32| {
            std::array::from_fn(|lane| {
                f32::from(lane < lanes) * [1.0, -1.0][bits as usize >> lane & 1]
            })
        };
        let spins: Vec<Lanes> =
            landscape.fields.iter().map(|_| random_spins(generator.next_u32())).collect();
        // One allowance in 16 is 0, which rejects a flip with ΔH = 0. If all such flips were
        // accepted, the domain walls on a ring would move in step and never meet.
        let allowance =
            |_| -libm::logf((generator.next_u32() as f32 + 0.5) / (15u32 << 28) as f32).min(0.0);
        let allowances = (0..ALLOWANCES + STRETCH * LANES).map(allowance).collect();
        let (local_fields, best_spins) = (spins.clone(), spins.clone());
        let (energies, best_energies) = ([0.0; LANES], [f64::INFINITY; LANES]);
        let mut search = Self {
            landscape,
            generator,
            allowances,
            spins,
            local_fields,
            best_spins,
            energies,
            best_energies,
        };
        search.recount();
        search
    }

    /// Recomputes the local fields and energies from the spins, which clears the rounding errors
    /// that their updates have accumulated.
    pub(super) fn recount(&mut self) {
        self.energies = [0.0; LANES];
        for (site, (local, &field)) in
            self.local_fields.iter_mut().zip(&self.landscape.fields).enumerate()
        {
            *local = [field; LANES];
            for &(other, coupling) in self.landscape.bonds(site) {
                local
                    .iter_mut()
                    .zip(self.spins[other as usize])
                    .for_each(|(local, spin)| *local += coupling * spin);
            }
            for (lane, energy) in self.energies.iter_mut().enumerate() {
                *energy -= f64::from(self.spins[site][lane] * (local[lane] + field)) / 2.0;
            }
        }
    }

    /// Returns whether any spin flipped. At T = 0 only strictly downhill flips are taken.
    pub(super) fn sweep(&mut self, temperature: f64) -> bool {
        // Keep the temperature finite, since ∞ times an allowance of 0 would be NaN.
        let temperature = temperature.min(1e30) as f32;
        fearless_simd::dispatch!(Level::new(), simd => self.sweep_with(simd, temperature))
    }

    #[inline(always)]
    fn sweep_with<S: Simd>(&mut self, simd: S, temperature: f32) -> bool {
        let (spins, local_fields) = (&mut self.spins[..], &mut self.local_fields[..]);
        let (load, zero) =
            (|lanes: &Lanes| f32x8::load_array_ref(simd, lanes), f32x8::splat(simd, 0.0));
        let mut moved = false;
        for first in (0..spins.len()).step_by(STRETCH) {
            let allowances = &self.allowances[self.generator.next_u32() as usize % ALLOWANCES..]
                [..STRETCH * LANES];
            let mut spent = zero;
            for (site, allowance) in (first..spins.len()).zip(allowances.as_chunks().0) {
                let (spin, field) = (load(&spins[site]), load(&local_fields[site]));
                let flips =
                    (spin * field).simd_lt(load(allowance) * spin * spin * (temperature / 2.0));
                if flips.any_true() {
                    let change = flips.select(spin * -2.0, zero);
                    (spins[site], spent, moved) = (*(spin + change), spent - change * field, true);
                    for &(other, coupling) in self.landscape.bonds(site) {
                        let field = &mut local_fields[other as usize];
                        *field = *(load(field) + change * coupling);
                    }
                }
            }
            self.energies
                .iter_mut()
                .zip(*spent)
                .for_each(|(energy, spent)| *energy += f64::from(spent));
        }
        let lower =
            std::array::from_fn(|lane| f32::from(self.energies[lane] < self.best_energies[lane]));
        let lower = load(&lower).simd_gt(zero);
        if lower.any_true() {
            self.best_energies
                .iter_mut()
                .zip(self.energies)
                .for_each(|(best, now)| *best = best.min(now));
            for (best, now) in self.best_spins.iter_mut().zip(&*spins) {
                *best = *lower.select(load(now), load(best));
            }
        }
        moved
    }

    pub(super) fn sites(&self) -> usize {
        self.spins.len()
    }

    pub(super) fn best_spins(&self, lane: usize) -> Vec<i8> {
        self.best_spins.iter().map(|spins| spins[lane] as i8).collect()
    }
}
