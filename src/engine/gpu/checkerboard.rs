//! Checkerboard sweeps of lattices that stay in device memory.

use std::ops::Range;
use std::time::Instant;

use super::adapters::Adapter;
use super::combs::Comber;
use super::device::{Device, Uploads, upload};
use super::inspect::Inspector;
use super::records::Recorder;
use super::storage::{Layout, Part, Storage};
use super::sweeps::Sweeps;
use super::tuner::Tuner;
use super::variant::ShaderVariant;
use crate::Result;
use crate::engine::contract::SlabEngine;
use crate::engine::copies::Copies;
use crate::engine::slab::Slab;
use crate::engine::{Batch, Course, Engine, Setup, Sums, Survey, Window, colours};
use crate::model::{Lattice, Layers};

/// Fails for a variant that must not be used.
pub(super) type Veto = Box<dyn Fn(ShaderVariant) -> Result<()> + Send>;

pub(super) struct Checkerboard {
    device: &'static Device,
    sweeps: Sweeps,
    inspector: Inspector,
    comber: Comber,
    uploads: Uploads,
    /// Unless the variant was given.
    tuner: Option<(Tuner, Veto)>,
}

impl Checkerboard {
    pub(super) fn new(
        device: &'static Device,
        setup: &Setup,
        lattice: &Lattice,
        variant: ShaderVariant,
        slabs: (&Slab, u64),
    ) -> Result<Self> {
        let storage = Storage::new(device, lattice, setup.chains, slabs)?;
        let sweeps = Sweeps::new(device, setup, lattice, storage, variant)?;
        Ok(Self {
            device,
            sweeps,
            inspector: Inspector { variant },
            comber: Comber::new(device, variant),
            uploads: Uploads::default(),
            tuner: None,
        })
    }

    /// Lets a long job find its fastest variant, among the `variants` that pass `veto`.
    pub(super) fn tuned(self, mut variants: Vec<ShaderVariant>, veto: Veto) -> Self {
        variants.retain(|&variant| !variant.checked || variant == self.sweeps.variant);
        Self { tuner: Some((Tuner::new(variants), veto)), ..self }
    }

    /// The device memory of the job, or an error if it cannot be split into bindings.
    pub(super) fn bytes(setup: &Setup, lattice: &Lattice, adapter: &Adapter) -> Result<u64> {
        let layout = Layout::from(lattice);
        layout.require_fit(adapter)?;
        Ok(2 * layout.layers as u64 * layout.layer_bytes() * setup.chains as u64)
    }

    /// Has `run` do `courses` with the variant that the tuner wants.
    fn timed<T>(
        &mut self,
        courses: &[Course],
        run: impl FnOnce(&mut Sweeps) -> Result<T>,
    ) -> Result<T> {
        let Some((tuner, veto)) = &mut self.tuner else { return run(&mut self.sweeps) };
        while let Err(cause) = veto(tuner.variant()) {
            if !tuner.discard() {
                return Err(cause);
            }
        }
        self.sweeps.variant = tuner.variant();
        let (started, pipelines) = (Instant::now(), self.sweeps.pipelines());
        let series = run(&mut self.sweeps)?;
        let sweeps = courses.iter().map(|course| course.sweeps.end - course.sweeps.start).sum();
        // A batch that needed a new pipeline has timed the compiler.
        if self.sweeps.pipelines() == pipelines {
            tuner.note(sweeps, started.elapsed().as_secs_f64());
        }
        Ok(series)
    }
}

impl Engine for Checkerboard {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        self.timed(courses, |sweeps| sweeps.run(courses))
    }

    fn count_layers(&mut self, layers: &Layers, replicas: Range<usize>) -> Result<Vec<u64>> {
        self.comber.count(layers, replicas, self.sweeps.storage.shelves(layers))
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        Ok(Some(Box::new(self.sweeps.copies())))
    }

    fn unlike_pairs(&mut self, survey: &Survey) -> Result<Option<Vec<u64>>> {
        self.inspector.unlike_pairs(self.device, (&self.sweeps.storage, &[]), survey).map(Some)
    }

    fn block_sums(&mut self, window: &Window) -> Result<Option<Vec<u32>>> {
        self.inspector.block_sums(self.device, &self.sweeps.storage, window)
    }

    fn read(&mut self, replica: usize, first: usize, words: &mut [u64]) -> Result<()> {
        self.sweeps.storage.read(self.device, replica, first, words)
    }

    fn write(&mut self, replica: usize, first: usize, words: &[u64]) -> Result<()> {
        self.sweeps.storage.write(self.device, replica, first, words);
        self.uploads.note(self.device, words.len())
    }
}

impl SlabEngine for Checkerboard {
    fn tally(&mut self, course: &Course) -> Result<Vec<Vec<i64>>> {
        let series = self.timed(std::slice::from_ref(course), |sweeps| sweeps.count(course))?;
        let tallies = series
            .iter()
            .map(|counts| counts.as_chunks().0.iter().copied().flat_map(colours::tally).collect());
        Ok(tallies.collect())
    }

    fn sums(&self, tally: &[i64]) -> Sums {
        colours::sums_of(&self.sweeps.lattice, tally)
    }

    fn export(&mut self, sheets: &[Range<usize>], into: &mut [Vec<u32>]) -> Result<()> {
        let pieces = Vec::from_iter(sheets.iter().map(|sheets| self.sweeps.storage.pieces(sheets)));
        self.device.read_pieces(&pieces, into)
    }

    fn import(&mut self, sheets: &Range<usize>, mut words: &[u32]) -> Result<()> {
        self.sweeps.storage.pieces(sheets).into_iter().try_for_each(
            |(buffer, first_byte, count)| {
                let own = words.split_off(..count).expect("both slabs have them");
                upload(self.device, buffer, first_byte as usize / 4, own, &mut self.uploads)
            },
        )
    }

    fn unlike_pairs_with(
        &mut self,
        survey: &Survey,
        (sheets, words): (&Range<usize>, &[u32]),
    ) -> Result<Vec<u64>> {
        let (storage, mut visitors) = (&self.sweeps.storage, Vec::new());
        let layers = storage.layers_of(sheets);
        let count = 4 * layers.len() * storage.layout.layer_quads();
        for (chain, both) in words.chunks(2 * count).enumerate() {
            let [even, odd] = [&both[..count], &both[count..]].map(|words| {
                let buffer = self.device.storage(4 * count as u64)?;
                upload(self.device, &buffer, 0, words, &mut self.uploads).map(|()| buffer)
            });
            let (chains, layers) = (chain..chain + 1, layers.clone());
            visitors.push(Part { chains, layers, is_own: false, colours: [even?, odd?] });
        }
        self.inspector.unlike_pairs(self.device, (storage, &visitors), survey)
    }
}
