//! Draws configurations once a run has ended, and knows its τ_int. They come from copies of its chains, so
//! the run's own results do not depend on them.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Run;
use super::diffusion::Trial;
use crate::Result;
use crate::engine::{Setup, Simulation};
use crate::job::{Pace, Reader, Writer};
use crate::measure::Channel;
use crate::model::Algorithm;
use crate::rng::derived_seed;
use crate::study::configurations::{Configurations, Drawn, Label, SPACING_TIMES};

/// Under a conserved m, a trial lengthens a lag until the correlation of the longest waves is below
/// [`TRIAL_CORRELATION`]. Configurations are then this many lags apart.
const TRIAL_LAGS: u64 = 3;
const TRIAL_CORRELATION: f64 = 0.3;

#[derive(Default)]
pub(super) struct Harvest {
    configurations: Configurations,
    tally: Tally,
    /// The copies of the chains, while more are to be drawn.
    chains: Option<Simulation>,
    pace: Pace,
}

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    count: usize,
    spacing: u64,
    /// While this lasts, `spacing` is the lag that it tries, and nothing is drawn.
    trial: Option<Trial>,
}

impl Tally {
    /// Goes on from a trial that has found this `correlation`.
    fn settle(&mut self, correlation: f64) {
        let factor = if correlation < TRIAL_CORRELATION {
            self.trial = None;
            TRIAL_LAGS
        } else {
            (-2.0 / libm::log(correlation)).clamp(2.0, 16.0) as u64
        };
        self.spacing = self.spacing.saturating_mul(factor);
    }
}

impl Run {
    /// The chains that are drawn from. Runs with one seed share their random numbers at all temperatures and
    /// fields, and these must not. Tempering needs its seed to find its ladder again.
    fn harvested_setup(&self) -> Setup {
        let setup @ Setup { model, protocol, dynamics, seed, .. } = &self.settings().setup;
        let own = derived_seed(
            *seed,
            &[protocol.beta.to_bits(), model.field.to_bits(), model.coupling.to_bits()],
        );
        Setup {
            seed: if dynamics.algorithm() == Algorithm::Tempering { *seed } else { own },
            ..setup.clone()
        }
    }

    /// Chooses the sweeps between two configurations of a chain. If the run has not converged, τ_int
    /// means little, so drawing all of them may take no longer than the run did.
    fn first_tally(&self) -> Tally {
        let (settings, judgement) = (self.settings(), self.state.judgement());
        let analysis = &judgement.analysis;
        let times =
            analysis.key_channels().into_iter().filter_map(|channel| analysis.tau_int(channel));
        let longest = times.fold(0.5, f64::max) * settings.measure_every as f64;
        // Without an order to watch, the spins themselves must have had time to turn.
        let Setup { model, dynamics, .. } = &settings.setup;
        let is_disordered =
            !model.has_known_phases() && model.is_frustrated() && dynamics.algorithm().is_local();
        let acceptance = analysis.moments(Channel::Acceptance).mean;
        let turning = if is_disordered && acceptance > 0.0 { 1.0 / acceptance } else { 0.0 };
        let wanted = SPACING_TIMES * longest.max(turning).max(self.state.diffusion_time(analysis));
        let rounds = settings.configurations.div_ceil(settings.setup.chains) as u64;
        let is_converged = self.state.verdict(&judgement).is_converged()
            && self.state.has_diffused(analysis, self.simulation.sweeps());
        let most = if is_converged { u64::MAX } else { self.simulation.sweeps().div_ceil(rounds) };
        let spacing = (wanted.ceil() as u64).min(most);
        let trial = (is_converged && self.state.long_waves > 0.0).then(Trial::default);
        Tally {
            count: 0,
            spacing: if trial.is_some() { spacing.div_ceil(TRIAL_LAGS) } else { spacing },
            trial,
        }
    }

    /// Whether the run has ended, and has yet to draw some configurations.
    pub(super) fn is_harvesting(&self) -> bool {
        self.state.finished && self.harvest.tally.count < self.settings().configurations
    }

    /// What it has drawn so far, if it is to draw any.
    pub(super) fn drawn(&self) -> Option<Drawn> {
        let Tally { count, spacing, .. } = self.harvest.tally;
        (self.settings().configurations > 0)
            .then_some(Drawn { count, spacing: (spacing > 0).then_some(spacing) })
    }

    /// Those, as set 0.
    pub(crate) fn configurations(&self) -> &Configurations {
        &self.harvest.configurations
    }

    pub(in crate::study) fn take_configurations(&mut self) -> Configurations {
        std::mem::take(&mut self.harvest.configurations)
    }

    pub(super) fn harvest_for(&mut self, duration: Duration) -> Result<()> {
        if self.harvest.chains.is_none() {
            self.harvest.tally = self.first_tally();
            self.harvest.chains = Some(self.simulation.fork(&self.harvested_setup())?);
        }
        let (started, wanted, end) =
            (Instant::now(), self.settings().configurations, self.simulation.sweeps());
        let Harvest { configurations, tally, chains: slot, pace } = &mut self.harvest;
        while let Some(chains) = slot {
            let (left, began) =
                (tally.spacing - (chains.sweeps() - end) % tally.spacing, Instant::now());
            let sweeps = pace.sweeps(duration).min(left);
            let measured = chains.advance(sweeps, u64::MAX)?;
            pace.note(sweeps, began.elapsed().as_secs_f64());
            let is_due = sweeps == left && tally.trial.is_none();
            if let Some(trial) = tally.trial.as_mut().filter(|_| sweeps == left)
                && let Some(correlation) = trial.add(chains)?
            {
                tally.settle(correlation);
            }
            for (chain, now) in
                measured.iter().enumerate().take(wanted - tally.count).filter(|_| is_due)
            {
                let (mut words, setup) = (chains.words(chain)?, chains.setup());
                let key = derived_seed(setup.seed, &[setup.protocol.beta.to_bits()]);
                let label = Label::new(chain, chains.sweeps(), now[0])
                    .with_fair_sign(setup, key, &mut words);
                configurations.add([0, 0], Label { rank: tally.count, ..label }, &words)?;
                tally.count += 1;
            }
            if tally.count == wanted {
                *slot = None;
            } else if started.elapsed() >= duration {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn save_harvest(&mut self, writer: &mut Writer) -> Result<()> {
        if self.settings().configurations == 0 {
            return Ok(());
        }
        let Harvest { configurations, tally, chains, .. } = &mut self.harvest;
        configurations.save(true, writer)?;
        writer.item(&(tally, chains.is_some()))?;
        chains.iter_mut().try_for_each(|chains| writer.spins(chains))
    }

    pub(super) fn load_harvest(&mut self, reader: &mut Reader) -> Result<()> {
        if self.settings().configurations == 0 {
            return Ok(());
        }
        let configurations = Configurations::load(true, reader)?;
        let (tally, has_chains): (Tally, bool) = reader.item()?;
        let seat = |setup: &Setup| self.simulation.another_seat(setup);
        let chains = has_chains.then(|| reader.spins(&self.harvested_setup(), seat)).transpose()?;
        self.harvest = Harvest { configurations, tally, chains, pace: Pace::default() };
        Ok(())
    }
}
