//! Ordered flips and exchanges on any lattice or graph: dispatches `lanes.wgsl`, once for each class of moves.

use std::collections::HashMap;
use std::ops::Range;

use super::adapters::Adapter;
use super::combs::Comber;
use super::copies::{OnDevice, Shadows};
use super::device::{Access, Device, MAX_GROUPS, Uploads, upload, workgroups};
use super::dispatcher::{COMMON, Dispatcher};
use super::halos::Halos;
use super::lane_tables::Tables;
use super::mirror::Ahead;
use super::records::{NO_RECORD, Recorder, Records, numbered};
use super::storage::Shelf;
use super::uniforms::{stream_words, table_words};
use super::variant::{LaneTile, ShaderVariant};
use crate::engine::colours::Counts;
use crate::engine::contract::SlabEngine;
use crate::engine::copies::Copies;
use crate::engine::cpu::Lanes;
use crate::engine::lanes::{Law, Programme, Seats, Tiles};
use crate::engine::slab::Slab;
use crate::engine::table::{Class, MAX_CLASSES, Table};
use crate::engine::{Batch, Course, Engine, Setup, Sums, VectorLevel};
use crate::error::{Result, require};
use crate::message::BACKEND;
use crate::model::CHUNK_WORDS;
use crate::model::{Layers, Shell};
use crate::rng::{Purpose, Stream};

/// Groups of chains share a dispatch up to this many words, which is short enough for any watchdog.
const DISPATCHED_WORDS: usize = 1 << 24;
/// The words of the shader's `Step` before its entries, and those of an entry.
const STEP_WORDS: usize = 40;
const ENTRY_WORDS: usize = 12;

pub(super) struct GpuLanes {
    law: Law,
    variant: ShaderVariant,
    tile: LaneTile,
    /// The one table that is compiled in, if the job keeps one throughout.
    own_table: Option<Table>,
    /// It holds the spins while they are read or written.
    host: Lanes,
    ahead: Ahead,
    spins: wgpu::Buffer,
    dispatcher: Dispatcher,
    comber: Comber,
    shadows: Shadows,
    bindings: [Access; 5],
    bind_group: wgpu::BindGroup,
    halos: Halos,
    classes: Vec<ClassTiles>,
    /// The first tile and the words of each sublattice and shell.
    counted: Vec<[usize; 2]>,
    /// As in the shader's `Step`.
    addresses: usize,
    pipelines: HashMap<(Option<Vec<Class>>, bool, bool), wgpu::ComputePipeline>,
}

/// The first tile and the words of one class, among a rank's own sheets and in its halos.
#[derive(Clone, Copy)]
struct ClassTiles {
    own: [usize; 2],
    halos: [usize; 2],
    /// The words in the whole lattice.
    words: usize,
}

impl GpuLanes {
    /// The device memory of this `share` of the job, or an error if its spins or its tiles do not fit one binding.
    pub(super) fn bytes(setup: &Setup, share: f64, adapter: &Adapter) -> Result<u64> {
        let [spins, tiles] = Programme::bytes(setup, LaneTile::SHORT.words)
            .map(|bytes| (bytes as f64 * share) as u64);
        require_binding(spins.max(tiles), adapter)?;
        Ok(spins + tiles)
    }

    /// For the sheets of `slab` along `axis`.
    pub(super) fn new(
        device: &'static Device,
        setup: &Setup,
        variant: ShaderVariant,
        (axis, slab): (usize, &Slab),
    ) -> Result<Self> {
        let host = Lanes::of(setup, Programme::of_slab(setup, axis, slab), VectorLevel::best());
        let (programme, tile) = (host.programme(), variant.lane_tile(host.programme()));
        let tiles = Tiles::new(programme, tile.words);
        let mut tables = Tables::new(programme, tile);
        let classes =
            Vec::from_iter(tiles.classes.iter().zip(tiles.class_words).map(|(tiles, words)| {
                let (own, halos) = tiles.split_at(tiles.partition_point(|tile| tile.is_own));
                ClassTiles { own: tables.add(own), halos: tables.add(halos), words }
            }));
        let sublattices = (0..programme.sublattices.count())
            .map(|sublattice| Tiles::of_sublattice(programme, tile.words, sublattice));
        let counted = sublattices.chain(tiles.shells).map(|tiles| tables.add(&tiles)).collect();
        let addresses = if slab.is_whole() { 0 } else { tables.add_addresses() };
        let spin_bytes = 4 * (host.groups.len() * programme.group_words()) as u64;
        require_binding(spin_bytes.max(16 * tables.runs.len() as u64), &device.adapter)?;
        let [slots, runs] =
            [tables.slots.as_flattened(), tables.runs.as_flattened()].map(|words| {
                let buffer = device.storage(4 * words.len() as u64)?;
                upload(device, &buffer, 0, words, &mut Uploads::default()).map(|()| buffer)
            });
        let spins = device.storage(spin_bytes)?;
        let cases = Shell::cases(&programme.shells, programme.exchanges).max(2);
        let uniform = 4 * (STEP_WORDS + ENTRY_WORDS * cases) as u64;
        let dispatcher =
            Dispatcher::with_uniform(device, records(programme).room(setup.chains), uniform)?;
        let bindings =
            [Access::Sliding(uniform), COMMON[1], Access::Write, Access::Read, Access::Read];
        let bind_group = dispatcher.bind(&bindings, &[&spins, &slots?, &runs?]);
        let (law, ahead, pipelines) = (Law::new(setup), Ahead::Neither, HashMap::new());
        let own_table = (variant.fixes_table && setup.protocol.settles_at() == 0)
            .then(|| programme.table(law, setup.protocol.at(0, setup.model.field)))
            // The time to compile a table grows as the square of its classes.
            .filter(|table| table.classes.len() <= MAX_CLASSES);
        Ok(Self {
            law,
            variant,
            tile,
            own_table,
            host,
            ahead,
            shadows: Shadows::new(variant, [spins.clone()]),
            halos: Halos::new(variant, spins.clone()),
            spins,
            dispatcher,
            comber: Comber::new(device, variant),
            bindings,
            bind_group,
            classes,
            counted,
            addresses,
            pipelines,
        })
    }

    /// Brings the spins up to date on the host.
    fn fetch(&mut self) -> Result<&mut Lanes> {
        if self.ahead == Ahead::Device {
            let mut first = 0;
            for words in self.host.groups.iter_mut().flat_map(|group| group.chunks_mut(CHUNK_WORDS))
            {
                words.copy_from_slice(&self.dispatcher.device.read(
                    &self.spins,
                    4 * first,
                    words.len(),
                )?);
                first += words.len() as u64;
            }
            self.ahead = Ahead::Neither;
        }
        Ok(&mut self.host)
    }

    /// Brings them up to date on the device.
    fn hand_over(&mut self) -> Result<()> {
        if self.ahead == Ahead::Host {
            let uploads = &mut Uploads::default();
            for (group, words) in self.host.groups.iter().enumerate() {
                upload(self.dispatcher.device, &self.spins, group * words.len(), words, uploads)?;
            }
            self.ahead = Ahead::Neither;
        }
        Ok(())
    }

    /// The kernel that makes moves by `table` or, without one, the kernel that counts.
    fn pipeline(&mut self, table: Option<&Table>, measured: bool) -> Result<wgpu::ComputePipeline> {
        let fixed = self.own_table.as_ref().filter(|&own| Some(own) == table);
        let key = (table.map(Table::class_list), fixed.is_some(), measured);
        if let Some(pipeline) = self.pipelines.get(&key) {
            return Ok(pipeline.clone());
        }
        let source = self.variant.lanes(self.host.programme(), key.0.as_deref(), fixed, measured);
        let pipeline =
            self.dispatcher.device.pipeline(&source, &self.bindings, self.variant.checked)?;
        Ok(self.pipelines.entry(key).or_insert(pipeline).clone())
    }

    /// Runs `pipeline` on some tiles of all groups that hold `chains`. `step` is the shader's, but
    /// for the places that this fills in.
    fn dispatch(
        &mut self,
        pipeline: &wgpu::ComputePipeline,
        [first_tile, words]: [usize; 2],
        chains: &Range<usize>,
        step: &Step,
    ) -> Result<()> {
        let (seats, copies) = (self.host.programme().seats, self.records().copies);
        let groups = seats.groups(chains);
        let together = (DISPATCHED_WORDS / seats.words).clamp(1, MAX_GROUPS);
        for first in groups.clone().step_by(together).filter(|_| words > 0) {
            let places = [
                [first_tile, words, step.first_word, step.flips as usize],
                [self.host.programme().group_words(), seats.group_chains(), seats.strips, first],
                [
                    chains.start,
                    chains.end,
                    step.record as usize,
                    8 * (step.counter / 3) + 2 * (step.counter % 3),
                ],
                [copies, step.signed_parts, self.addresses, 0],
            ];
            let places = places.as_flattened().iter().map(|&place| place as u32);
            let uniform: Vec<_> = stream_words(step.stream)
                .into_iter()
                .chain(places)
                .chain(step.entries.iter().copied())
                .collect();
            let size = workgroups(
                self.tile.threads_for(words),
                self.variant.workgroup,
                together.min(groups.end - first),
            );
            self.dispatcher.dispatch(pipeline, &self.bind_group, &uniform, size)?;
        }
        Ok(())
    }
}

/// What the shader's `Step` says of the sweep.
struct Step<'a> {
    stream: Stream,
    first_word: usize,
    flips: u32,
    record: u32,
    /// Which of [`Programme::counters`] it adds to. A part of a record holds three.
    counter: usize,
    signed_parts: usize,
    entries: &'a [u32],
}

fn require_binding(bytes: u64, adapter: &Adapter) -> Result<()> {
    require!(
        bytes <= adapter.max_binding_bytes,
        "this job needs a buffer of {} MiB, and {} can bind {} MiB; use `{BACKEND} cpu`",
        bytes >> 20,
        adapter.name,
        adapter.max_binding_bytes >> 20
    );
    Ok(())
}

fn records(programme: &Programme) -> Records {
    Records::new(programme.counters().div_ceil(3), programme.sites)
}

impl Recorder for GpuLanes {
    fn dispatcher(&mut self) -> &mut Dispatcher {
        &mut self.dispatcher
    }

    fn records(&self) -> Records {
        records(self.host.programme())
    }

    fn queue(&mut self, course: &Course, sweeps: Range<u64>) -> Result<()> {
        assert_eq!(course.first_chain, course.replicas.start, "a chain's number fixes its lanes");
        let tables = course
            .stages
            .iter()
            .map(|stage| self.host.programme().table(self.law, stage.conditions));
        let tables: Vec<_> = tables.map(|table| (table_words(&table), table)).collect();
        let mut classes = Vec::new();
        for (sweep, record) in numbered(course, sweeps) {
            let (entries, table) = &tables[course.stage_index(sweep)];
            let (stream, flips) = (
                Stream::new(course.seed, 0, sweep, Purpose::Lanes),
                u32::from(table.flips).wrapping_neg(),
            );
            let mut step =
                Step { stream, first_word: 0, flips, record, counter: 0, signed_parts: 0, entries };
            let moves = self.pipeline(Some(table), record != NO_RECORD)?;
            self.host.programme().sweep(sweep, &mut classes);
            for (turn, &class) in classes.iter().enumerate() {
                let ClassTiles { own, halos, words } = self.classes[class];
                self.dispatch(&moves, own, &course.replicas, &step)?;
                if halos[1] > 0 {
                    let uncounted = self.pipeline(Some(table), false)?;
                    self.dispatch(&uncounted, halos, &course.replicas, &step)?;
                }
                step.first_word += words;
                // An exchange in a later class can move a spin back.
                if self.host.programme().exchanges || turn + 1 == classes.len() {
                    self.shadows.mark(&mut self.dispatcher)?;
                }
            }
            for index in (0..self.counted.len()).filter(|_| record != NO_RECORD) {
                // The first sublattice is never empty, so its workgroups sign the record.
                let signed_parts = if index == 0 { self.records().parts } else { 0 };
                let (counts, step) = (
                    self.pipeline(None, true)?,
                    Step { counter: 1 + index, signed_parts, entries: &[], ..step },
                );
                self.dispatch(&counts, self.counted[index], &course.replicas, &step)?;
            }
        }
        Ok(())
    }

    fn workgroups(&self) -> u32 {
        workgroups(self.tile.threads_for(self.counted[0][1]), self.variant.workgroup, 1)
            .iter()
            .product()
    }

    fn summing(&self) -> impl Fn(usize, &[Counts]) -> Sums {
        |chain, parts| self.host.census(chain).tally(counter(parts), |tally| self.host.sums(tally))
    }
}

/// The value of each of [`Programme::counters`] in the `parts` of a record.
fn counter(parts: &[Counts]) -> impl Fn(usize) -> u64 {
    |index| {
        let Counts { up, flips, broken } = parts[index / 3];
        [up, flips, broken][index % 3]
    }
}

impl Engine for GpuLanes {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        self.hand_over()?;
        self.ahead = Ahead::Device;
        self.run(courses)
    }

    fn count_layers(&mut self, layers: &Layers, chains: Range<usize>) -> Result<Vec<u64>> {
        self.hand_over()?;
        let programme = self.host.programme();
        let shelf = Shelf {
            buffer: &self.spins,
            chains: 0..chains.end,
            seats: Seats { words: programme.group_words(), ..programme.seats },
            combs: programme.arrangement.combs(layers),
        };
        self.comber.count(layers, chains, [shelf])
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        self.hand_over()?;
        self.ahead = Ahead::Device;
        Ok(Some(Box::new(OnDevice(&mut self.shadows, &mut self.dispatcher))))
    }

    fn measure(&mut self, replicas: Range<usize>) -> Result<Vec<Sums>> {
        self.fetch()?.measure(replicas)
    }

    fn read(&mut self, chain: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.fetch()?.read(chain, first, words)
    }

    fn write(&mut self, chain: usize, first: usize, words: &[u64]) -> Result<()> {
        self.fetch()?.write(chain, first, words)?;
        self.ahead = Ahead::Host;
        Ok(())
    }
}

impl SlabEngine for GpuLanes {
    fn tally(&mut self, course: &Course) -> Result<Vec<Vec<i64>>> {
        self.hand_over()?;
        self.ahead = Ahead::Device;
        let (series, parts) = (self.count(course)?, self.records().parts);
        let tallies = course.replicas.clone().zip(series).map(|(chain, counts)| {
            let tally = |record| self.host.census(chain).tally(counter(record), <[i64]>::to_vec);
            counts.chunks(parts).flat_map(tally).collect()
        });
        Ok(tallies.collect())
    }

    fn tally_now(&mut self, replicas: Range<usize>) -> Result<Vec<Vec<i64>>> {
        // The halos that have just been imported may still be queued.
        self.dispatcher.collect(0)?;
        self.fetch()?.tally_now(replicas)
    }

    fn sums(&self, tally: &[i64]) -> Sums {
        self.host.sums(tally)
    }

    fn export(&mut self, sheets: &[Range<usize>], into: &mut [Vec<u32>]) -> Result<()> {
        self.hand_over()?;
        self.halos.export(&mut self.dispatcher, self.host.programme(), (sheets, into))
    }

    fn import(&mut self, sheets: &Range<usize>, words: &[u32]) -> Result<()> {
        self.hand_over()?;
        self.ahead = Ahead::Device;
        self.halos.import(&mut self.dispatcher, self.host.programme(), (sheets, words))
    }
}
