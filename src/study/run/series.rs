//! A run's measurements over time, for files and figures.

use super::{Run, RunSummary};
use crate::measure::{Channel, Observable, Record};
use crate::model::Measurement;
use crate::stats::autocorrelation;

impl Run {
    /// The sweep numbers and measurements of one chain. A long series is thinned evenly, to about
    /// a million rows over all chains, and always ends with the last sweep.
    pub fn series(&self, chain: usize) -> impl Iterator<Item = (u64, Measurement)> + '_ {
        self.state.records[chain].rows(self.state.settings.measure_every, self.simulation.sweeps())
    }

    /// The points (lag, ρ) of the energy or of the modulus of the order parameter, up to `reach`
    /// sweeps.
    pub(crate) fn autocorrelation(
        &self,
        summary: &RunSummary,
        observable: Observable,
        reach: f64,
    ) -> Vec<(f64, f64)> {
        let (records, settings) = (&self.state.records, &self.state.settings);
        let quantity = |row: &Measurement| match observable {
            Observable::Energy => row.energy,
            _ => settings.setup.model.order(row).abs(),
        };
        let stride = records[0].series.stride() * settings.measure_every;
        // Lags are given in the unit of τ_int. For Wolff, one step lasts `duration` such units on
        // average.
        let duration = self.state.analysis().moments(Channel::Duration).mean;
        // The thinned series spans the whole run, but its stride may be too long to resolve the
        // decay. In that case the recent, unthinned measurements are used.
        let coarse = stride > settings.measure_every && reach < 32.0 * stride as f64 * duration;
        let chains = Record::pools(records).iter().map(|record| match coarse {
            true => record.recent.iter().map(quantity).collect(),
            false => record
                .series
                .kept()
                .iter()
                .skip((summary.burn_in / stride) as usize)
                .map(quantity)
                .collect(),
        });
        let chains: Vec<Vec<f64>> = chains.collect();
        let step = if coarse { settings.measure_every } else { stride } as f64 * duration;
        let lags = ((reach / step) as usize).max(8).min(chains[0].len() / 2);
        let rho = autocorrelation(&chains, lags + 1).unwrap_or_default();
        rho.into_iter().enumerate().map(|(lag, rho)| (lag as f64 * step, rho)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::study::RunSettings;
    use crate::{Algorithm, Backend, Lattice, Length, Model, Setup};

    #[test]
    fn the_area_under_wolffs_autocorrelation_is_its_time() {
        // A step is one cluster here, which holds about 0.65 of the sites.
        let setup = Setup::new(Model::new(Lattice::square(8).unwrap()), Algorithm::Wolff, 0.44, 1);
        let settings = RunSettings { length: Length::Sweeps(50_000), ..setup.into() };
        let mut run = Run::new(settings, &Backend::Cpu.into()).unwrap();
        let summary = run.finish().unwrap();
        let tau = summary.observables[&Observable::Energy].tau_int.unwrap();
        let points = run.autocorrelation(&summary, Observable::Energy, 8.0 * tau);
        let step = points[1].0;
        let area = step * (points.iter().map(|point| point.1).sum::<f64>() - 0.5);
        assert!(step < 0.8 && (area / tau - 1.0).abs() < 0.08, "{step} {area} {tau}");
    }
}
