//! Small lattices on the GPU: dispatches `resident.wgsl` for many replicas at once, each on its own
//! course. The spins and all buffers stay on the device, and only the records come back.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::combs::Comber;
use super::copies::{OnDevice, Shadows};
use super::device::{Access, Device};
use super::dispatcher::{COMMON, Dispatcher, dropped_work};
use super::mirror::{Mirror, PART_REPLICAS};
use super::storage::Layout;
use super::uniforms::{entry_words, stream_words};
use super::variant::ShaderVariant;
use crate::Result;
use crate::engine::colours::{self, Counts};
use crate::engine::contract::{MAX_COURSE_SWEEPS, rows_within};
use crate::engine::copies::Copies;
use crate::engine::ranges::overlap;
use crate::engine::table::{Class, Entry, MAX_CLASSES, Table};
use crate::engine::{Batch, Course, Engine, Setup, Sums, Survey};
use crate::model::{Lattice, Layers};
use crate::rng::Purpose;

const BINDINGS: [Access; 5] = [COMMON[0], COMMON[1], Access::Read, Access::Write, Access::Write];
/// Both colours must fit in the 16 KiB of workgroup memory that every device has, and the up spins
/// of one in 16 bits.
const MAX_QUADS: usize = 500;
/// The records of one batch. With so many, describing the courses takes little of the host's time.
const ROOM: usize = 1 << 20;
const RECORD_WORDS: usize = 3;
/// The shader's `Task` without its entries, and one entry.
const TASK_WORDS: [usize; 2] = [32, 12];
/// The sweeps of one dispatch, whose loops llvmpipe would end after 65,535 turns.
const MAX_DISPATCHED_SWEEPS: usize = 256;

pub(super) struct Resident {
    variant: ShaderVariant,
    lattice: Lattice,
    spins: Mirror,
    dispatcher: Dispatcher,
    comber: Comber,
    shadows: Shadows,
    tasks: wgpu::Buffer,
    records: wgpu::Buffer,
    /// One for each part of the spins.
    bind_groups: Vec<wgpu::BindGroup>,
    pipelines: HashMap<Vec<Class>, wgpu::ComputePipeline>,
}

/// Those replicas of a course that lie in one part of the spins.
struct Task<'a> {
    course: &'a Course,
    table: &'a Table,
    replicas: Range<usize>,
}

/// A batch, as the shader has left it.
struct Records<F> {
    /// See [`colours::summing`].
    summing: F,
    /// The records of each part.
    parts: Vec<Vec<u32>>,
    /// The part and the first record of each replica.
    places: Vec<(usize, usize)>,
}

impl Resident {
    pub(super) fn suits(setup: &Setup, lattice: &Lattice) -> bool {
        let layout = Layout::from(lattice);
        layout.layers * layout.layer_quads() <= MAX_QUADS && setup.protocol.settles_at() == 0
    }

    pub(super) fn new(
        device: &'static Device,
        lattice: &Lattice,
        replicas: usize,
        variant: ShaderVariant,
    ) -> Result<Self> {
        let (spins, together) =
            (Mirror::new(device, lattice, replicas)?, replicas.min(PART_REPLICAS));
        let dispatcher = Dispatcher::new(device, together)?;
        let tasks = together * (TASK_WORDS[0] + TASK_WORDS[1] * (MAX_CLASSES + 1));
        let records = RECORD_WORDS * ROOM.min(together * rows_within(ROOM, 1));
        let (tasks, records) =
            (device.storage(4 * tasks as u64)?, device.storage(4 * records as u64)?);
        let bind = |spins| dispatcher.bind(&BINDINGS, &[&tasks, spins, &records]);
        let bind_groups = spins.parts.iter().map(bind).collect();
        let (lattice, pipelines, comber) =
            (lattice.clone(), HashMap::new(), Comber::new(device, variant));
        Ok(Self {
            shadows: Shadows::new(variant, spins.parts.clone()),
            variant,
            lattice,
            spins,
            dispatcher,
            comber,
            tasks,
            records,
            bind_groups,
            pipelines,
        })
    }

    fn pipeline(&mut self, classes: &[Class]) -> Result<wgpu::ComputePipeline> {
        if let Some(pipeline) = self.pipelines.get(classes) {
            return Ok(pipeline.clone());
        }
        let source = self.variant.resident(&Layout::from(&self.lattice), classes);
        let pipeline = self.dispatcher.device.pipeline(&source, &BINDINGS, self.variant.checked)?;
        Ok(self.pipelines.entry(classes.to_vec()).or_insert(pipeline).clone())
    }

    /// Runs the tasks of one part side by side, and adds their records to `batch`.
    fn run(
        &mut self,
        part: usize,
        tasks: &[Task],
        classes: &[Class],
        batch: &mut Records<impl Sized>,
    ) -> Result<()> {
        let (mut words, mut records) = (Vec::new(), 0);
        for task in tasks {
            task.describe(records, classes, &mut words);
            let rows = task.course.rows();
            batch.places.extend(
                (0..task.replicas.len()).map(|chain| (batch.parts.len(), records + chain * rows)),
            );
            records += task.replicas.len() * rows;
        }
        assert!(
            4 * (RECORD_WORDS * records) as u64 <= self.records.size(),
            "the batch exceeds its room"
        );
        self.spins.hand_over(part, tasks.iter().map(|task| task.replicas.clone()));
        self.dispatcher.upload(&self.tasks, words);
        self.dispatch(part, tasks, classes)?;
        let done = self.dispatcher.collect(self.spins.replicas_of(part).len())?;
        let is_done = |task: &Task| {
            task.replicas.clone().all(|replica| done[replica % PART_REPLICAS] == task.sweeps())
        };
        if !tasks.iter().all(is_done) {
            return Err(dropped_work());
        }
        batch.parts.push(self.dispatcher.device.read(&self.records, 0, RECORD_WORDS * records)?);
        Ok(())
    }

    /// Queues all sweeps of `tasks`, in stretches that are short enough for any watchdog.
    fn dispatch(&mut self, part: usize, tasks: &[Task], classes: &[Class]) -> Result<()> {
        let (pipeline, chains) =
            (self.pipeline(classes)?, tasks.iter().map(|task| task.replicas.len()));
        let updates: usize =
            if self.dispatcher.device.adapter.is_software() { 50_000_000 } else { 2_000_000_000 };
        let stretch = (updates / (32 * self.spins.words() * chains.clone().sum::<usize>()))
            .clamp(1, if self.shadows.is_watching() { 1 } else { MAX_DISPATCHED_SWEEPS });
        let groups = [chains.max().unwrap_or(0) as u32, tasks.len() as u32, 1];
        (0..tasks.iter().map(Task::sweeps).max().unwrap_or(0)).step_by(stretch).try_for_each(
            |done| {
                self.dispatcher.dispatch(
                    &pipeline,
                    &self.bind_groups[part],
                    &[done, stretch as u32],
                    groups,
                )?;
                self.shadows.mark(&mut self.dispatcher)
            },
        )
    }
}

impl Task<'_> {
    fn sweeps(&self) -> u32 {
        (self.course.sweeps.end - self.course.sweeps.start) as u32
    }

    /// Adds the shader's `Task` to `words`, with an entry for each of `classes`.
    fn describe(&self, first_record: usize, classes: &[Class], words: &mut Vec<u32>) {
        let Self { course, table, replicas } = self;
        words.extend(stream_words(course.stream(
            replicas.start,
            course.sweeps.start,
            Purpose::EvenSites,
        )));
        // An interval that is longer than any course is shortened to fit 32 bits, which moves no
        // measurement.
        let (interval, longest) = (course.measure_every, 2 * MAX_COURSE_SWEEPS);
        let every = interval.min(longest);
        let phase = every - (interval - course.sweeps.start % interval).min(every);
        let places = [replicas.start % PART_REPLICAS, replicas.len(), first_record, course.rows()];
        words.extend(places.map(|place| place as u32));
        words.extend([
            self.sweeps(),
            every as u32,
            phase as u32,
            0u32.wrapping_sub(table.flips.into()),
        ]);
        words.extend(entry_words(table.base));
        for index in 0..classes.len().max(1) {
            let found = table.classes.iter().find(|found| Some(&found.0) == classes.get(index));
            words.extend(entry_words(found.map_or(Entry::ZERO, |found| found.1)));
        }
    }
}

impl<F: Fn([Counts; 2]) -> Sums + Send + Sync> Batch for Records<F> {
    #[inline(always)]
    fn sums(&self, replica: usize, row: usize) -> Sums {
        let (part, first) = self.places[replica];
        let [even, odd, broken]: [u32; RECORD_WORDS] = self.parts[part].as_chunks().0[first + row];
        let counts = |both: u32| Counts {
            up: (both & 0xffff).into(),
            flips: (both >> 16).into(),
            broken: broken.into(),
        };
        (self.summing)([counts(even), counts(odd)])
    }
}

impl Engine for Resident {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let table = |course: &Course| Table::new(&course.stages[0].update, &self.lattice);
        let tables: Vec<_> = courses.iter().map(table).collect();
        // One shader serves all courses, so it has every class that any of them needs.
        let classes = tables.iter().flat_map(|table| &table.classes).map(|class| class.0);
        let classes = Vec::from_iter(classes.collect::<BTreeSet<_>>());
        let mut batch = Records {
            summing: colours::summing(&self.lattice),
            parts: Vec::new(),
            places: Vec::new(),
        };
        for part in 0..self.bind_groups.len() {
            let held = self.spins.replicas_of(part);
            let tasks = courses.iter().zip(&tables).map(|(course, table)| Task {
                course,
                table,
                replicas: overlap(&course.replicas, &held),
            });
            let tasks: Vec<_> = tasks.filter(|task| !task.replicas.is_empty()).collect();
            if !tasks.is_empty() {
                self.run(part, &tasks, &classes, &mut batch)?;
            }
        }
        Ok(Box::new(batch))
    }

    fn room(&self) -> usize {
        ROOM
    }

    fn read(&mut self, replica: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.spins.read(replica, first, words)
    }

    fn write(&mut self, replica: usize, first: usize, words: &[u64]) -> Result<()> {
        self.spins.write(replica, first, words)
    }

    fn count_layers(&mut self, layers: &Layers, replicas: Range<usize>) -> Result<Vec<u64>> {
        self.comber.count(layers, replicas, self.spins.shelves(layers))
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        for part in 0..self.bind_groups.len() {
            self.spins.hand_over(part, [self.spins.replicas_of(part)].into_iter());
        }
        Ok(Some(Box::new(OnDevice(&mut self.shadows, &mut self.dispatcher))))
    }

    fn unlike_pairs(&mut self, survey: &Survey) -> Result<Option<Vec<u64>>> {
        self.spins.unlike_pairs(survey)
    }
}
