//! What a quench records of its chains at one time.

use std::time::Instant;

use super::{Quench, Row};
use crate::Result;
use crate::measure::take_spectrum;
use crate::model::Measurement;
use crate::stats::Measured;
use crate::study::Label;

impl Quench {
    pub(super) fn add_configurations(&mut self, chains: &[Measurement]) -> Result<()> {
        let (sweep, samples) = (self.simulation.sweeps(), self.settings().setup.model.samples());
        for (chain, &now) in
            chains.iter().enumerate().filter(|_| self.state.settings.configurations > 0)
        {
            let label = Label { sample: chain % samples, ..Label::new(chain, sweep, now) };
            self.configurations.add([sweep as usize, 0], label, &self.simulation.words(chain)?)?;
        }
        Ok(())
    }

    pub(super) fn add_row(&mut self, sweep: u64, chains: &[Measurement]) {
        let model = &self.state.settings.setup.model;
        self.state.rows.push(Row {
            sweep,
            energy: Measured::average(chains.iter().map(|chain| chain.energy)),
            magnetization: Measured::average(chains.iter().map(|chain| chain.magnetization)),
            order_parameter: Measured::average(chains.iter().map(|chain| model.order(chain))),
            domain_size: Measured::default(),
            persistence: Measured::default(),
        });
    }

    /// Measures C(r), and enters the domain size and the persistence in the last row, which must be of the same sweep.
    pub(super) fn add_correlation(&mut self) -> Result<()> {
        let started = Instant::now();
        let sums = self.correlator.measure(&mut self.simulation)?;
        // A critical relaxation from the ordered state has no domains to measure.
        let has_domains = !self.is_critical_relaxation();
        if let Some(row) = self.state.rows.last_mut().filter(|_| has_domains) {
            row.domain_size = self.correlator.measured_domain_size(&sums);
        }
        self.state.correlations.push(sums);
        if let Some(row) = self.state.rows.last_mut().filter(|_| self.state.settings.persistence) {
            let flipped = self.simulation.count_flipped(&self.census.layers)?;
            row.persistence =
                self.census.average(&flipped, |flipped, spins| (spins - flipped) / spins);
            self.state.flipped.push(self.census.of_tiles(&flipped));
        }
        self.state.correlation_seconds += started.elapsed().as_secs_f64();
        Ok(())
    }

    pub(super) fn add_ageing(&mut self) -> Result<()> {
        let started = Instant::now();
        self.state
            .ageing
            .iter_mut()
            .try_for_each(|own| own.look(&mut self.simulation, &self.census))?;
        self.state.correlation_seconds += started.elapsed().as_secs_f64();
        Ok(())
    }

    pub(super) fn add_spectrum(&mut self) -> Result<()> {
        let (state, started) = (&mut self.state, Instant::now());
        if let Some(lattice) =
            state.settings.setup.model.lattice().filter(|_| state.settings.correlations)
        {
            let (spectrum, scattering) = take_spectrum(&mut self.simulation, lattice)?;
            state.spectra.push(spectrum);
            state.scattering = scattering;
            state.correlation_seconds += started.elapsed().as_secs_f64();
        }
        Ok(())
    }

    pub(super) fn add_frame(&mut self) -> Result<()> {
        let started = Instant::now();
        let picture = self.simulation.picture(self.state.settings.window()?)?;
        self.state.frames.push((self.simulation.sweeps(), picture));
        self.state.frame_seconds += started.elapsed().as_secs_f64();
        Ok(())
    }
}
