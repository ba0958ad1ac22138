//! Dispatches `sweep.wgsl`.

use std::collections::HashMap;
use std::ops::Range;

use super::copies::{OnDevice, Shadows};
use super::device::{Access, Device, workgroups};
use super::dispatcher::{COMMON, Dispatcher};
use super::records::{NO_RECORD, Recorder, Records, numbered};
use super::shader::Counting;
use super::storage::{Layout, Part, Storage};
use super::uniforms::{ahead_words, stream_words, table_words};
use super::variant::ShaderVariant;
use crate::Result;
use crate::engine::colours::{self, Counts};
use crate::engine::ranges::overlap;
use crate::engine::sums::Sums;
use crate::engine::table::{Class, Table};
use crate::engine::{Course, Setup};
use crate::model::Lattice;
use crate::rng::Purpose;

const BINDINGS: [Access; 5] = [COMMON[0], COMMON[1], Access::Write, Access::Read, Access::Read];

pub(super) struct Sweeps {
    pub storage: Storage,
    pub variant: ShaderVariant,
    /// See [`Layout::goes_singly`].
    singly: bool,
    pub lattice: Lattice,
    dispatcher: Dispatcher,
    shadows: Shadows,
    /// The one table that may be compiled in. A job with a schedule has none, and any other β takes
    /// its table from the uniform, so no sweep waits for the compiler again.
    own_table: Option<Table>,
    pipelines: HashMap<(Vec<Class>, Counting, ShaderVariant, bool), wgpu::ComputePipeline>,
    /// For each part and colour.
    bind_groups: Vec<[wgpu::BindGroup; 2]>,
}

impl Sweeps {
    pub(super) fn new(
        device: &'static Device,
        setup: &Setup,
        lattice: &Lattice,
        storage: Storage,
        variant: ShaderVariant,
    ) -> Result<Self> {
        let dispatcher = Dispatcher::new(device, storage.layout.records().room(setup.chains))?;
        let bind = |Part { colours: [even, odd], .. }: &Part| {
            [[even, odd, odd], [odd, even, even]]
                .map(|buffers| dispatcher.bind(&BINDINGS, &buffers))
        };
        let bind_groups = storage.parts.iter().map(bind).collect();
        let (lattice, pipelines) = (lattice.clone(), HashMap::new());
        let own_table =
            Self::keeps_table(setup).then(|| Table::new(&Course::first_update(setup), &lattice));
        let singly = storage.layout.goes_singly(setup.chains);
        let shadows =
            Shadows::new(variant, storage.parts.iter().flat_map(|part| part.colours.clone()));
        Ok(Self {
            shadows,
            storage,
            variant,
            singly,
            own_table,
            lattice,
            dispatcher,
            pipelines,
            bind_groups,
        })
    }

    pub(super) fn copies(&mut self) -> OnDevice<'_> {
        OnDevice(&mut self.shadows, &mut self.dispatcher)
    }

    pub(super) fn pipelines(&self) -> usize {
        self.pipelines.len()
    }

    /// Whether the table of the first sweep is that of every sweep.
    fn keeps_table(setup: &Setup) -> bool {
        setup.protocol.settles_at() == 0
    }

    /// Compiles the shaders of the job's first sweep, without allocating its spins.
    pub(super) fn compile(
        device: &Device,
        setup: &Setup,
        lattice: &Lattice,
        variant: ShaderVariant,
    ) -> Result<()> {
        let table = Table::new(&Course::first_update(setup), lattice);
        let classes = table.class_list();
        let fixed = Some(&table).filter(|_| Self::keeps_table(setup) && variant.fixes_table);
        let layout = Layout::from(lattice);
        let sources =
            [Counting::Nothing, Counting::Spins, Counting::SpinsAndBonds].map(|counting| {
                variant.sweep(&layout, layout.goes_singly(setup.chains), &classes, counting, fixed)
            });
        device.pipelines(&sources, &BINDINGS, variant.checked).map(drop)
    }

    fn pipeline(&mut self, table: &Table, counting: Counting) -> Result<wgpu::ComputePipeline> {
        let fixed = self.own_table.as_ref().filter(|own| self.variant.fixes_table && *own == table);
        let key = (table.class_list(), counting, self.variant, fixed.is_some());
        if let Some(pipeline) = self.pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let source = self.variant.sweep(&self.storage.layout, self.singly, &key.0, counting, fixed);
        let pipeline = self.dispatcher.device.pipeline(&source, &BINDINGS, self.variant.checked)?;
        Ok(self.pipelines.entry(key).or_insert(pipeline).clone())
    }

    fn groups(&self, part: &Part, chains: usize) -> [u32; 3] {
        let layout = &self.storage.layout;
        let layers = part.layers.len().div_ceil(self.variant.thread_quads(layout));
        workgroups(layers * layout.layer_quads(), self.variant.workgroup, chains)
    }
}

impl Recorder for Sweeps {
    fn dispatcher(&mut self) -> &mut Dispatcher {
        &mut self.dispatcher
    }

    fn records(&self) -> Records {
        self.storage.layout.records()
    }

    fn queue(&mut self, course: &Course, sweeps: Range<u64>) -> Result<()> {
        let tables = course.stages.iter().map(|stage| Table::new(&stage.update, &self.lattice));
        let tables: Vec<_> = tables.map(|table| (table_words(&table), table)).collect();
        let has_halos = self.storage.parts.iter().any(|part| !part.is_own);
        for (sweep, record) in numbered(course, sweeps) {
            let (entries, table) = &tables[course.stage_index(sweep)];
            for (colour, counting) in
                [Counting::Spins, Counting::SpinsAndBonds].into_iter().enumerate()
            {
                let counting = if record == NO_RECORD { Counting::Nothing } else { counting };
                let own = self.pipeline(table, counting)?;
                let halo =
                    has_halos.then(|| self.pipeline(table, Counting::Nothing)).transpose()?;
                let stream = |replica| course.stream(replica, sweep, Purpose::colour(colour));
                let step = [colour as u32, record, 0u32.wrapping_sub(table.flips.into()), 0];
                self.storage.exchange_halos(&mut self.dispatcher, 1 - colour);
                for (part, bind_groups) in self.storage.parts.iter().zip(&self.bind_groups) {
                    let chains = overlap(&part.chains, &course.replicas);
                    if chains.is_empty() {
                        continue;
                    }
                    let place = self.storage.part_words(part, &course.replicas);
                    let first = stream(chains.start);
                    let uniform =
                        [&stream_words(first)[..], &ahead_words(first), &step, &place, entries]
                            .concat();
                    let groups = self.groups(part, chains.len());
                    let pipeline = halo.as_ref().filter(|_| !part.is_own).unwrap_or(&own);
                    self.dispatcher.dispatch(pipeline, &bind_groups[colour], &uniform, groups)?;
                }
            }
            self.shadows.mark(&mut self.dispatcher)?;
        }
        Ok(())
    }

    fn workgroups(&self) -> u32 {
        self.storage.parts_of(0).map(|part| self.groups(part, 1)).map(|[x, y, _]| x * y).sum()
    }

    fn summing(&self) -> impl Fn(usize, &[Counts]) -> Sums {
        let summing = colours::summing(&self.lattice);
        move |_, parts| summing([parts[0], parts[1]])
    }
}
