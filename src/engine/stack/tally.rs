//! What a kernel counts in a stack, and the energies and overlaps that follow from it.

use std::f64::consts::TAU;

use super::couplings::Couplings;
use super::ladder::LANES;
use super::plan::Plan;
use super::wiring::Counter;
use crate::model::{Lattice, MAX_SUBLATTICES, Mode, OrderParameter, Sublattices};

/// Each array has a value for every word of a row, lane after lane.
pub(crate) struct Tally {
    /// One array for each counter: its terms that are there and unlike.
    pub counts: Vec<u32>,
    /// Without shells, the sizes of the satisfied bonds less those of the broken ones.
    pub aligned: Vec<i64>,
    width: usize,
}

impl Tally {
    pub(crate) fn new(plan: &Plan) -> Self {
        let width = plan.ladder.width();
        let aligned = vec![0; if plan.wiring.shells.is_none() { LANES * width } else { 0 }];
        Self { counts: vec![0; plan.wiring.counters.len() * LANES * width], aligned, width }
    }

    #[inline(always)]
    pub(crate) fn row(&self, counter: usize, lane: usize) -> &[u32] {
        &self.counts[(counter * LANES + lane) * self.width..][..self.width]
    }

    /// The counts of `lanes` lanes, without those of the words that pad a row.
    pub(crate) fn meaningful(&self, Plan { wiring, ladder, .. }: &Plan, lanes: usize) -> Vec<u32> {
        let of = |(number, counter): (usize, &Counter)| {
            let copies = if counter.is_paired { ladder.pairs() } else { ladder.copies() };
            (0..lanes).flat_map(move |lane| &self.row(number, lane)[..copies])
        };
        wiring.counters.iter().enumerate().flat_map(of).copied().collect()
    }

    /// Adds H of the first copies in `lane` to `energies`.
    #[inline(always)]
    pub(crate) fn add_energies(
        &self,
        Plan { wiring, .. }: &Plan,
        couplings: &Couplings,
        lane: usize,
        energies: &mut [f64],
    ) {
        for (shell, counter) in wiring.shells.iter().flatten().zip(wiring.of_shells.clone()) {
            add(energies, -shell.strength, self.sums(couplings, counter, lane));
        }
        let aligned = self.aligned.iter().skip(lane * self.width);
        add(energies, -couplings.unit, aligned.map(|&sum| sum as f64));
    }

    /// Σ ±1 over the terms of `counter` that are there, for each word of a row.
    #[inline(always)]
    pub(crate) fn sums(
        &self,
        couplings: &Couplings,
        counter: usize,
        lane: usize,
    ) -> impl Iterator<Item = f64> {
        let total = couplings.totals[counter][lane] as i32;
        self.row(counter, lane)
            .iter()
            .map(move |&unlike| f64::from(total.wrapping_sub((unlike << 1) as i32)))
    }
}

/// The measurements of one lane, per site, for each copy or for each pair of copies.
pub(crate) struct Readings {
    pub energy: Vec<f64>,
    pub magnetization: Vec<f64>,
    /// With its sign, if it has one.
    pub order: Vec<f64>,
    /// The two parts of its longest wave, if that is counted. See [`crate::model::Mode::amplitude`].
    pub order_wave: [Vec<f64>; 2],
    component: Vec<f64>,
    pub overlap: Vec<f64>,
    /// |q(k)|² at the longest wavelength, averaged over the axes.
    pub wave: Vec<f64>,
    pub link_overlap: Vec<f64>,
    /// The cosine and the sine of that wave, for each counter of each axis.
    phases: Vec<Vec<[f64; 2]>>,
    amplitudes: [Vec<f64>; 2],
    /// `None` if the order parameter is m.
    sublattices: Option<Sublattices>,
}

#[inline(always)]
fn add(to: &mut [f64], factor: f64, values: impl Iterator<Item = f64>) {
    to.iter_mut().zip(values).for_each(|(to, value)| *to += factor * value);
}

impl Readings {
    /// For the first `copies` copies of a row.
    pub(crate) fn new(Plan { setup, ladder, .. }: &Plan, copies: usize) -> Self {
        let (each, paired) = (vec![0.0; copies], vec![0.0; ladder.pairs()]);
        let along = |lattice: &Lattice, axis: usize| {
            let (side, places) = (lattice.sides()[axis], lattice.cell().sites());
            let phase = |index: usize| {
                let x = (index / places) as f64 + lattice.shift_in_cell(index % places, axis);
                [libm::cos, libm::sin].map(|wave| wave(TAU * x / side as f64))
            };
            (0..side * places).map(phase).collect()
        };
        let axes = setup
            .model
            .lattice()
            .into_iter()
            .flat_map(|own| own.wave_axes().into_iter().map(|axis| along(own, axis)));
        let is_uniform = setup.model.spatial_order() == OrderParameter::Uniform;
        Self {
            energy: each.clone(),
            magnetization: each.clone(),
            order_wave: [each.clone(), each.clone()],
            component: each.clone(),
            order: each,
            overlap: paired.clone(),
            wave: paired.clone(),
            link_overlap: paired.clone(),
            phases: axes.collect(),
            amplitudes: [paired.clone(), paired],
            sublattices: (!is_uniform).then(|| setup.model.sublattices()),
        }
    }

    /// Reads one lane. Sums are divided by N last, so that equal states give equal numbers.
    #[inline(always)]
    pub(crate) fn take(&mut self, plan: &Plan, couplings: &Couplings, tally: &Tally, lane: usize) {
        let (wiring, sums) = (&plan.wiring, |counter| tally.sums(couplings, counter, lane));
        let sites = wiring.sites as f64;
        self.energy.fill(0.0);
        tally.add_energies(plan, couplings, lane, &mut self.energy);
        self.magnetization.fill(0.0);
        wiring
            .of_sublattices
            .clone()
            .for_each(|counter| add(&mut self.magnetization, 1.0, sums(counter)));
        self.order.copy_from_slice(&self.magnetization);
        for (sublattices, copy) in self
            .sublattices
            .iter()
            .flat_map(|own| (0..self.energy.len()).map(move |copy| (own, copy)))
        {
            let mut parts = [0; MAX_SUBLATTICES];
            for (part, counter) in parts.iter_mut().zip(wiring.of_sublattices.clone()) {
                *part = i64::from(couplings.totals[counter][lane])
                    - 2 * i64::from(tally.row(counter, lane)[copy]);
            }
            self.order[copy] = sublattices.order(&parts[..sublattices.count()]);
        }
        for (part, amplitudes) in self.order_wave.iter_mut().enumerate() {
            let Some((mode, counters)) = &wiring.mode else { break };
            for (index, weights) in mode.weights.iter().enumerate() {
                self.component.fill(0.0);
                for (counter, weight) in counters.clone().zip(weights) {
                    add(&mut self.component, weight[part], sums(counter));
                }
                for (amplitude, &own) in amplitudes.iter_mut().zip(&self.component) {
                    *amplitude = Mode::joined((index > 0).then_some(*amplitude), own);
                }
            }
        }
        if let Some(links) = wiring.of_links {
            self.link_overlap.fill(0.0);
            add(
                &mut self.link_overlap,
                1.0 / f64::from(couplings.totals[links][lane].max(1)),
                sums(links),
            );
            self.overlap.fill(0.0);
            wiring.of_layers[0]
                .clone()
                .for_each(|counter| add(&mut self.overlap, 1.0, sums(counter)));
            self.wave.fill(0.0);
        }
        for (layers, phases) in wiring.of_layers.iter().zip(&self.phases) {
            for (part, amplitudes) in self.amplitudes.iter_mut().enumerate() {
                amplitudes.fill(0.0);
                for (counter, phase) in layers.clone().zip(phases) {
                    add(amplitudes, phase[part], sums(counter));
                }
                let share = 1.0 / (sites * sites * wiring.of_layers.len() as f64);
                add(
                    &mut self.wave,
                    share,
                    amplitudes.iter().map(|amplitude| amplitude * amplitude),
                );
            }
        }
        for totals in
            [&mut self.energy, &mut self.magnetization, &mut self.order, &mut self.overlap]
        {
            totals.iter_mut().for_each(|total| *total /= sites);
        }
    }
}
