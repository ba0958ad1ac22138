//! What every backend does: it holds replicas, advances each under its own conditions, and returns
//! their sums.

use std::ops::Range;

use super::copies::Copies;
use super::looks::Looks;
use super::pairs::Survey;
use super::picture::Window;
use super::stack::Ladders;
use super::{Setup, Sums};
use crate::Result;
use crate::model::{CHUNK_WORDS, Conditions, Layers, Measurement, Update};
use crate::rng::{Purpose, Stream};

/// A shader counts the sweeps of a course in 32 bits.
pub(super) const MAX_COURSE_SWEEPS: u64 = 1 << 20;

/// The rows that each of `replicas` replicas may have in a batch with this much `room`. A few chains
/// gain nothing from a longer batch.
pub(super) fn rows_within(room: usize, replicas: usize) -> usize {
    (room / replicas).clamp(2, 1 << 15)
}

/// Sets the `vacancies` down, in the packed `words` from `first` on.
pub(super) fn clear_vacancies(words: &mut [u64], first: usize, vacancies: &[u64]) {
    words.iter_mut().zip(vacancies.iter().skip(first)).for_each(|(word, vacant)| *word &= !vacant);
}

/// The spins of some replicas of one model, on one backend.
pub(crate) trait Engine: Send {
    /// Runs the `courses`, which are in the order of their replicas and share none. Each has at most
    /// [`MAX_COURSE_SWEEPS`] sweeps, and their rows fit in [`Self::room`].
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>>;

    /// The measurements that a batch may hold, over all replicas. See [`rows_within`].
    fn room(&self) -> usize {
        1 << 17
    }

    /// The sums of some replicas as they are. A checkerboard kernel counts them in an idle sweep.
    fn measure(&mut self, replicas: Range<usize>) -> Result<Vec<Sums>> {
        let batch = self.advance(&[Course::idle(replicas.clone())])?;
        Ok((0..replicas.len()).map(|replica| batch.sums(replica, 0)).collect())
    }

    /// Copies out the packed words from `first` on. See [`crate::model::Shape`].
    fn read(&mut self, replica: usize, first: usize, words: &mut [u64]) -> Result<()>;

    /// The reverse of [`Self::read`].
    fn write(&mut self, replica: usize, first: usize, words: &[u64]) -> Result<()>;

    /// Swaps the spins of two replicas, which have `words` packed words each.
    fn exchange(&mut self, [a, b]: [usize; 2], words: usize) -> Result<()> {
        let mut other = Vec::new();
        for_chunks(words, |first, own| {
            other.resize(own.len(), 0);
            self.read(a, first, own)?;
            self.read(b, first, &mut other)?;
            self.write(a, first, &other)?;
            self.write(b, first, own)
        })
    }

    /// The up spins in each of the `layers`, for one of `replicas` after another.
    fn count_layers(&mut self, layers: &Layers, replicas: Range<usize>) -> Result<Vec<u64>> {
        let (mut counts, mut words) =
            (vec![0; replicas.len() * layers.counts()], vec![0; layers.shape.words()]);
        for (replica, counts) in replicas.zip(counts.chunks_mut(layers.counts())) {
            self.read(replica, 0, &mut words)?;
            layers.add(&words, counts);
        }
        Ok(counts)
    }

    /// Whether it calls [`Course::look`] after every sweep. Otherwise a course must end where a look is due.
    fn looks_in_passing(&self) -> bool {
        false
    }

    /// Its copies of the spins. It can keep some if its dynamics has a physical time.
    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        Ok(None)
    }

    /// For Wolff, what each replica counted in its warm-up. A checkpoint keeps that beside the spins.
    fn cluster_counts(&mut self) -> Vec<&mut u64> {
        Vec::new()
    }

    /// For tempering, all rungs of all replicas. A checkpoint keeps those too.
    fn ladders(&self) -> Option<Ladders> {
        None
    }

    /// The reverse of [`Self::ladders`].
    fn set_ladders(&mut self, _ladders: Ladders) {}

    /// The counts that `survey` asks for, over all replicas, if there is a quicker way than reading.
    fn unlike_pairs(&mut self, _survey: &Survey) -> Result<Option<Vec<u64>>> {
        Ok(None)
    }

    /// The up spins of replica 0 in each block of `window`, if there is a quicker way than reading.
    fn block_sums(&mut self, _window: &Window) -> Result<Option<Vec<u32>>> {
        Ok(None)
    }
}

/// An engine that holds one [slab](super::slab) of a lattice. It reads and counts only its own sheets, and writes
/// need be right only there.
pub(crate) trait SlabEngine: Engine {
    /// Runs `course`. For each of its replicas, it returns the *tallies* of the measured sweeps, one after another.
    /// A tally is a few integers that add up over the slabs.
    fn tally(&mut self, course: &Course) -> Result<Vec<Vec<i64>>>;

    /// The same for some replicas as they are.
    fn tally_now(&mut self, replicas: Range<usize>) -> Result<Vec<Vec<i64>>> {
        self.tally(&Course::idle(replicas))
    }

    /// From the sum of the tallies of all slabs.
    fn sums(&self, tally: &[i64]) -> Sums;

    /// For each range of its own sheets, appends to a buffer the spins of all replicas there, in its own layout.
    fn export(&mut self, sheets: &[Range<usize>], into: &mut [Vec<u32>]) -> Result<()>;

    /// Puts what another slab has exported into a halo.
    fn import(&mut self, sheets: &Range<usize>, words: &[u32]) -> Result<()>;

    /// As [`Engine::unlike_pairs`], for the pairs that start here and end in what another slab has exported.
    fn unlike_pairs_with(&mut self, _: &Survey, _: (&Range<usize>, &[u32])) -> Result<Vec<u64>> {
        unreachable!("only the engines of rows count pairs")
    }
}

/// The sums of the measured sweeps of some replicas, which are numbered in the order of their courses.
/// They stay in the engine's own compact form until a thread asks for some, since millions of
/// measurements would not fit in a cache.
pub(crate) trait Batch: Send + Sync {
    /// A row is one measured sweep.
    fn sums(&self, replica: usize, row: usize) -> Sums;

    /// Fills `into` with the rows from `first` on. Each kind of batch gets its own copy of this
    /// loop, with [`Self::sums`] inlined.
    fn measure(
        &self,
        replica: usize,
        first: usize,
        [coupling, sites, field]: [f64; 3],
        into: &mut [Measurement],
    ) {
        for (row, into) in (first..).zip(into) {
            *into = self.sums(replica, row).measurement(coupling, sites, field);
        }
    }
}

impl Batch for Vec<Vec<Sums>> {
    fn sums(&self, replica: usize, row: usize) -> Sums {
        self[replica][row]
    }
}

/// What holds during one sweep.
pub(crate) struct Stage {
    pub conditions: Conditions,
    /// Idle unless the dynamics updates single spins.
    pub update: Update,
}

impl Stage {
    pub(crate) fn new(Setup { model, dynamics, .. }: &Setup, conditions: Conditions) -> Self {
        let table = |(rule, _)| Update::new(rule, model.coupling, conditions);
        Self { conditions, update: dynamics.single_spin().map_or_else(Update::idle, table) }
    }
}

/// Consecutive sweeps of some replicas that are under the same conditions.
pub(crate) struct Course {
    pub replicas: Range<usize>,
    /// The replicas draw the random numbers of this seed's chains, from `first_chain` on.
    pub seed: u64,
    pub first_chain: usize,
    /// Numbered from 0.
    pub sweeps: Range<u64>,
    pub measure_every: u64,
    /// Whether the last sweep is measured in any case, so that the state reached is known.
    pub measures_last: bool,
    /// One a sweep; the last one holds for the remaining sweeps.
    pub stages: Vec<Stage>,
    pub looks: Option<Looks>,
}

impl Course {
    /// The rule of the first sweep of `setup`.
    pub(crate) fn first_update(setup: &Setup) -> Update {
        Self::new(setup, None, 0..1, 1).stages.remove(0).update
    }

    /// The `sweeps` of all chains of `setup`, at `beta` if that is given.
    pub(crate) fn new(
        setup: &Setup,
        beta: Option<f64>,
        sweeps: Range<u64>,
        measure_every: u64,
    ) -> Self {
        let Setup { model, protocol, .. } = setup;
        let stage = |time| {
            let conditions = protocol.at(time, model.field);
            Stage::new(setup, Conditions { beta: beta.unwrap_or(conditions.beta), ..conditions })
        };
        let changing = protocol.settles_at().saturating_sub(sweeps.start).max(1);
        let stages = (sweeps.start + 1..=sweeps.end).take(changing as usize).map(stage).collect();
        Self {
            replicas: 0..setup.chains,
            seed: setup.seed,
            first_chain: 0,
            sweeps,
            measure_every,
            measures_last: true,
            stages,
            looks: None,
        }
    }

    /// One sweep.
    pub(crate) fn single(replicas: Range<usize>, seed: u64, sweep: u64, stage: Stage) -> Self {
        Self {
            replicas,
            seed,
            first_chain: 0,
            sweeps: sweep..sweep + 1,
            measure_every: 1,
            measures_last: true,
            stages: vec![stage],
            looks: None,
        }
    }

    /// A sweep that changes nothing.
    fn idle(replicas: Range<usize>) -> Self {
        let conditions = Conditions { beta: 0.0, field: 0.0 };
        Self::single(replicas, 0, 0, Stage { conditions, update: Update::idle() })
    }

    pub(crate) fn stream(&self, replica: usize, sweep: u64, purpose: Purpose) -> Stream {
        Stream::new(self.seed, self.first_chain + replica - self.replicas.start, sweep, purpose)
    }

    /// Where `sweep` stands in [`Self::stages`].
    pub(crate) fn stage_index(&self, sweep: u64) -> usize {
        ((sweep - self.sweeps.start) as usize).min(self.stages.len() - 1)
    }

    pub(crate) fn stage(&self, sweep: u64) -> &Stage {
        &self.stages[self.stage_index(sweep)]
    }

    pub(crate) fn measures(&self, sweep: u64) -> bool {
        self.measure_every == 1
            || (sweep + 1).is_multiple_of(self.measure_every)
            || self.measures_last && sweep + 1 == self.sweeps.end
    }

    /// If a look is due after `sweep`, has `count` add up the layers of `replica` for it.
    #[inline]
    pub(crate) fn look(&self, replica: usize, sweep: u64, count: impl FnOnce(&Layers, &mut [u64])) {
        if let Some(looks) = self.looks.as_ref().filter(|looks| looks.is_due(sweep + 1)) {
            let mut ups = vec![0; looks.layers().counts()];
            count(looks.layers(), &mut ups);
            looks.note(replica, sweep + 1, &ups);
        }
    }

    /// The number of measured sweeps, if the last is one.
    pub(crate) fn rows(&self) -> usize {
        let every = self.measure_every;
        (self.sweeps.end.div_ceil(every) - self.sweeps.start / every) as usize
    }

    /// The sweep of the measurement with this index.
    pub(crate) fn measured_sweep(&self, index: usize) -> u64 {
        let intervals = self.sweeps.start / self.measure_every + 1 + index as u64;
        intervals.saturating_mul(self.measure_every).min(self.sweeps.end) - 1
    }
}

/// A replica that takes part in a course, with what its engine keeps of it.
pub(crate) struct Member<T> {
    /// The index of the course.
    pub course: usize,
    pub replica: usize,
    pub state: T,
}

/// The replicas of `courses`, picked from the `states` of all.
pub(crate) fn members<T>(courses: &[Course], states: impl Iterator<Item = T>) -> Vec<Member<T>> {
    let (mut states, mut members) = (states.enumerate(), Vec::new());
    for (course, Course { replicas, .. }) in courses.iter().enumerate() {
        let own = states.by_ref().skip_while(|state| state.0 < replicas.start).take(replicas.len());
        members.extend(own.map(|(replica, state)| Member { course, replica, state }));
    }
    members
}

/// Calls `visit(first, chunk)` for each chunk of `words` words.
pub(super) fn for_chunks(
    words: usize,
    mut visit: impl FnMut(usize, &mut [u64]) -> Result<()>,
) -> Result<()> {
    let mut chunk = vec![0; words.min(CHUNK_WORDS)];
    (0..words)
        .step_by(CHUNK_WORDS)
        .try_for_each(|first| visit(first, &mut chunk[..CHUNK_WORDS.min(words - first)]))
}
