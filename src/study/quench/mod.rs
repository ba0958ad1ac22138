//! Time evolution: coarsening, relaxation, hysteresis and nucleation.

mod ageing;
mod census;
mod exponents;
mod observe;
mod settings;
mod summary;
mod watch;

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use self::ageing::Ageing;
use self::census::{Census, TileCounts};
pub use self::exponents::Exponent;
pub use self::settings::QuenchSettings;
use self::settings::{MAX_FRAMES, MAX_ROWS, is_logarithmic, next_time};
pub use self::summary::QuenchSummary;
pub use self::watch::FirstPassage;
use self::watch::Watch;
use super::Configurations;
use super::parameters::Clock;
use crate::engine::{Hardware, Picture, Simulation, seat_again};
use crate::error::{Result, require};
use crate::job::{Checkpoint, Ending, Job, Kind, Pace, Progress, Reader, Writer, require_same};
use crate::measure::{Correlator, PairSums, Scattering, Spectrum};
use crate::message::SWEEPS;
use crate::model::Measurement;
use crate::stats::Measured;

/// The measurements that one step may hold in memory.
const MAX_MEASUREMENTS: u64 = 1 << 17;

/// The averages over all chains at one time. With a single chain, the energy and the magnetisation
/// have no errors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The time.
    pub sweep: u64,
    /// Per site.
    pub energy: Measured,
    /// Per site.
    pub magnetization: Measured,
    /// Per site, with its sign if it has one.
    pub order_parameter: Measured,
    /// Where C(r) falls to half its plateau, at the times when C(r) is measured.
    pub domain_size: Measured,
    /// The share of the spins that have never flipped, at those times, if that is followed.
    #[serde(default, skip_serializing_if = "is_unknown")]
    pub persistence: Measured,
}

fn is_unknown(value: &Measured) -> bool {
    value.mean.is_none()
}

/// Chains that are watched as they evolve.
///
/// ```
/// use isinglass::{Algorithm, Hardware, Lattice, Model, Quench, QuenchSettings, Setup, Start};
///
/// let setup = Setup::new(Model::new(Lattice::square(512)?), Algorithm::Glauber, 1.0 / 1.5, 1);
/// let settings = QuenchSettings::new(Setup { start: Start::Random, chains: 1, ..setup }, 300);
/// let growth = Quench::new(settings, &Hardware::default())?.finish()?.growth_exponent;
/// assert!((0.4..0.6).contains(&growth.value.mean.unwrap()));
/// # Ok::<(), isinglass::Error>(())
/// ```
pub struct Quench {
    state: QuenchState,
    simulation: Simulation,
    correlator: Correlator,
    census: Census,
    /// At every logarithmic time and at the end. The time is the number of the set.
    configurations: Configurations,
    pace: Pace,
}

/// All of a quench but its spins.
#[derive(Serialize, Deserialize)]
struct QuenchState {
    settings: QuenchSettings,
    rows: Vec<Row>,
    correlations: Vec<PairSums>,
    /// At the same times, the spins that have flipped, if that is followed.
    #[serde(default)]
    flipped: Vec<TileCounts>,
    frames: Vec<(u64, Picture)>,
    row_interval: Option<u64>,
    frame_interval: Option<u64>,
    /// Whether the last row, correlation and frame were taken only because the quench ended there.
    closing: [bool; 3],
    watches: Vec<Watch>,
    #[serde(default)]
    ageing: Vec<Ageing>,
    /// S(k) at each logarithmic time and at the end, and the picture of the last.
    #[serde(default)]
    spectra: Vec<Spectrum>,
    #[serde(default)]
    scattering: Option<Scattering>,
    finished: bool,
    clock: Clock,
    correlation_seconds: f64,
    frame_seconds: f64,
}

impl Quench {
    /// Allocates the chains and takes the measurements of time 0.
    pub fn new(settings: QuenchSettings, hardware: &Hardware) -> Result<Self> {
        let hardware = &settings.forecast(hardware)?.hardware;
        let mut simulation = Simulation::new(&settings.setup, hardware)?;
        let first = simulation.measure()?;
        let state = QuenchState {
            rows: Vec::new(),
            correlations: Vec::new(),
            flipped: Vec::new(),
            frames: Vec::new(),
            row_interval: settings.row_interval(),
            frame_interval: settings.frame_interval(),
            closing: [false; 3],
            watches: first.iter().map(|first| Watch::new(&settings, first.magnetization)).collect(),
            ageing: settings.waiting_times.iter().copied().map(Ageing::new).collect(),
            spectra: Vec::new(),
            scattering: None,
            finished: false,
            clock: Clock::new(&simulation),
            correlation_seconds: 0.0,
            frame_seconds: 0.0,
            settings,
        };
        let mut quench = Self::assemble(state, simulation)?;
        quench.add_row(0, &first);
        quench.add_correlation()?;
        quench.add_frame()?;
        quench.add_ageing()?;
        quench.add_configurations(&first)?;
        quench.add_spectrum()?;
        Ok(quench)
    }

    fn assemble(state: QuenchState, mut simulation: Simulation) -> Result<Self> {
        if state.settings.persistence {
            simulation.watch_flips()?;
        }
        let (correlator, census) =
            (Correlator::new(&state.settings.setup), Census::new(&simulation));
        Ok(Self {
            state,
            simulation,
            correlator,
            census,
            configurations: Configurations::default(),
            pace: Pace::default(),
        })
    }

    pub(super) fn load(reader: &mut Reader, hardware: &Hardware) -> Result<Self> {
        let state: QuenchState = reader.state()?;
        state.settings.validate().map_err(|cause| reader.damaged(cause.message().nested()))?;
        let every = state.settings.measuring_interval(state.row_interval);
        let simulation =
            reader.spins(&state.settings.setup, |setup| seat_again(setup, hardware, every))?;
        if simulation.copies() != state.settings.copies_at(simulation.sweeps()) {
            return Err(reader.damaged("it lacks the spins of an earlier time"));
        }
        let configurations = Configurations::load(state.settings.configurations > 0, reader)?;
        Ok(Self { configurations, ..Self::assemble(state, simulation)? })
    }

    /// Takes over `settings`, which may differ from this quench's own in having more sweeps.
    pub fn extend(&mut self, settings: QuenchSettings) -> Result<()> {
        let (state, done) = (&mut self.state, self.simulation.sweeps());
        require_same(
            &state.settings,
            &QuenchSettings { sweeps: state.settings.sweeps, ..settings.clone() },
        )?;
        settings.validate()?;
        if settings.sweeps == state.settings.sweeps {
            return Ok(());
        }
        require!(
            settings.sweeps > done,
            "the quench has already done {done} sweeps; `{SWEEPS}` counts from its start"
        );
        state.settings = settings;
        state.finished = state.finished && state.has_passed(done);
        Ok(())
    }

    /// Runs to the end and returns the result.
    pub fn finish(&mut self) -> Result<QuenchSummary> {
        while !self.is_finished() {
            self.step(Duration::from_secs(1))?;
        }
        Ok(self.summary())
    }

    /// What this quench is to do.
    pub fn settings(&self) -> &QuenchSettings {
        &self.state.settings
    }

    /// The chains, for their spins.
    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    /// The measurements so far, thinned to about a million rows.
    pub fn series(&self) -> &[Row] {
        &self.state.rows
    }

    /// At each time, C(r) = ⟨s(x) s(x + r)⟩ along the axes as pairs (r, C).
    pub fn correlations(&self) -> impl Iterator<Item = (u64, Vec<(usize, f64)>)> + '_ {
        self.state.correlations.iter().map(|sums| {
            let distances = self.correlator.distances.iter().copied();
            (sums.sweep, distances.zip(self.correlator.correlation(sums, None)).collect())
        })
    }

    /// C(t, t_w) so far, for each of the waiting times.
    pub fn ageing(&self) -> &[Ageing] {
        &self.state.ageing
    }

    /// S(k, t) so far, if that was asked for.
    pub fn spectra(&self) -> &[Spectrum] {
        &self.state.spectra
    }

    pub(crate) fn scattering(&self) -> Option<&Scattering> {
        self.state.scattering.as_ref()
    }

    pub(crate) fn frames(&self) -> &[(u64, Picture)] {
        &self.state.frames
    }

    /// The configurations, and the times of those that were asked for. These are spread evenly over the
    /// logarithmic times, back from the last.
    pub(crate) fn configurations(&self) -> (&Configurations, Vec<usize>) {
        let all = self.configurations.sets();
        let count = self.settings().configurations.min(all.len());
        let chosen = (0..count)
            .rev()
            .map(|back| all[all.len() - 1 - back * (all.len() - 1) / (count - 1).max(1)]);
        (&self.configurations, chosen.collect())
    }

    /// Runs to `end`, and returns each chain's measurement there.
    fn advance(&mut self, end: u64, every: u64) -> Result<Vec<Measurement>> {
        let (start, started) = (self.simulation.sweeps(), Instant::now());
        let measured = self.simulation.advance(end - start, every)?;
        let mut chains = Vec::new();
        for index in 0..measured[0].len() {
            let time = (start / every + 1 + index as u64).saturating_mul(every).min(end);
            chains.clear();
            chains.extend(measured.iter().map(|chain| chain[index]));
            let QuenchState { settings, watches, .. } = &mut self.state;
            if settings.watches_every_sweep() {
                watches
                    .iter_mut()
                    .zip(&chains)
                    .for_each(|(watch, now)| watch.note(settings, time, now.magnetization));
            }
            if self.state.row_interval.is_some_and(|interval| time.is_multiple_of(interval)) {
                self.add_row(time, &chains);
                self.state.thin();
            }
        }
        let seconds = started.elapsed().as_secs_f64();
        self.pace.note(end - start, seconds);
        self.state.clock.add(seconds, &self.simulation);
        Ok(chains)
    }
}

impl QuenchState {
    /// Whether the quench can stop because all chains have made their first passage. It stops only
    /// at one of the logarithmically spaced times.
    fn has_passed(&self, time: u64) -> bool {
        self.watches.iter().all(|watch| watch.passage.is_some()) && is_logarithmic(time)
    }

    /// Bounds the numbers of rows and frames, by doubling the interval between them when there are
    /// too many.
    fn thin(&mut self) {
        if let Some(interval) = self.row_interval.as_mut().filter(|_| self.rows.len() > MAX_ROWS) {
            *interval *= 2;
            self.rows.retain(|row| {
                row.sweep.is_multiple_of(*interval)
                    || row.domain_size.mean.or(row.persistence.mean).is_some()
            });
        }
        if let Some(interval) = self
            .frame_interval
            .as_mut()
            .filter(|_| self.settings.frames.is_none() && self.frames.len() > MAX_FRAMES)
        {
            *interval *= 2;
            self.frames.retain(|(sweep, _)| sweep.is_multiple_of(*interval));
        }
    }

    /// Removes the row, correlation and frame that were taken only because the quench ended, so
    /// that an extended quench matches one that ran without a break.
    fn reopen(&mut self) {
        let [row, correlation, frame] = std::mem::take(&mut self.closing);
        if correlation && let Some(row) = self.rows.last_mut() {
            (row.domain_size, row.persistence) = Default::default();
        }
        self.rows.pop_if(|_| row);
        self.correlations.pop_if(|_| correlation);
        self.flipped.pop_if(|_| correlation);
        self.frames.pop_if(|_| frame);
    }
}

impl Job for Quench {
    type Summary = QuenchSummary;

    fn step(&mut self, duration: Duration) -> Result<()> {
        self.state.reopen();
        let now = self.simulation.sweeps();
        if !is_logarithmic(now) {
            self.configurations.retain(|[time, _]| time as u64 != now);
            self.state.spectra.pop_if(|own| own.sweep == now);
        }
        let state = &self.state;
        let settings = &state.settings;
        let (correlation, frame) =
            (settings.next_correlation(now), settings.next_frame(now, state.frame_interval));
        let every = settings.measuring_interval(state.row_interval);
        let held = (MAX_MEASUREMENTS / settings.setup.chains as u64).saturating_mul(every);
        let paced = now + self.pace.sweeps(duration).min(held).max(1);
        let end = paced.min(correlation).min(frame).min(next_time(now, None)).min(settings.sweeps);
        let end = state.ageing.iter().map(|own| own.next_time(now)).fold(end, u64::min);
        let chains = self.advance(end, every)?;
        self.add_ageing()?;

        let finished = end == self.state.settings.sweeps || self.state.has_passed(end);
        let has_row = self.state.rows.last().is_some_and(|row| row.sweep == end);
        if !has_row && (end == correlation || finished) {
            self.add_row(end, &chains);
        }
        if end == correlation || finished {
            self.add_correlation()?;
        }
        if is_logarithmic(end) || finished {
            self.add_configurations(&chains)?;
            self.add_spectrum()?;
        }
        if end == frame {
            self.add_frame()?;
            self.state.thin();
        }
        if finished {
            let has_frame = self.state.frames.last().is_some_and(|frame| frame.0 == end);
            if !has_frame {
                self.add_frame()?;
            }
            self.state.closing = [!has_row && end != correlation, end != correlation, !has_frame];
            self.state.finished = true;
        }
        Ok(())
    }

    fn is_finished(&self) -> bool {
        self.state.finished
    }

    fn progress(&self) -> Progress {
        Progress::of_sweeps(self.simulation.sweeps(), self.state.settings.sweeps)
    }

    fn conclude(&mut self, _: Ending) -> Result<QuenchSummary> {
        Ok(self.summary())
    }

    fn checkpoint(&mut self) -> Option<&mut dyn Checkpoint> {
        Some(self)
    }
}

impl Checkpoint for Quench {
    fn save(&mut self, writer: &mut Writer) -> Result<()> {
        writer.item(&Kind::Quench)?;
        writer.item(&self.state)?;
        writer.spins(&mut self.simulation)?;
        self.configurations.save(self.settings().configurations > 0, writer)
    }
}
