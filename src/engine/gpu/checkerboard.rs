//! Checkerboard sweeps of lattices that stay in device memory.

use std::ops::Range;
use std::time::Instant;

use super::adapters::Adapter;
use super::combs::Comber;
use super::device::{Device, Uploads};
use super::inspect::Inspector;
use super::records::Recorder;
use super::storage::{Layout, Storage};
use super::sweeps::Sweeps;
use super::tuner::Tuner;
use super::variant::ShaderVariant;
use crate::Result;
use crate::engine::copies::Copies;
use crate::engine::{Batch, Course, Engine, Setup, Survey, Window};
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
        slab_bytes: u64,
    ) -> Result<Self> {
        let storage = Storage::new(device, lattice, setup.chains, slab_bytes)?;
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
}

impl Engine for Checkerboard {
    fn advance(&mut self, courses: &[Course]) -> Result<Box<dyn Batch>> {
        let Some((tuner, veto)) = &mut self.tuner else { return self.sweeps.run(courses) };
        while let Err(cause) = veto(tuner.variant()) {
            if !tuner.discard() {
                return Err(cause);
            }
        }
        self.sweeps.variant = tuner.variant();
        let (started, pipelines) = (Instant::now(), self.sweeps.pipelines());
        let series = self.sweeps.run(courses)?;
        let sweeps = courses.iter().map(|course| course.sweeps.end - course.sweeps.start).sum();
        // A batch that needed a new pipeline has timed the compiler.
        if self.sweeps.pipelines() == pipelines {
            tuner.note(sweeps, started.elapsed().as_secs_f64());
        }
        Ok(series)
    }

    fn count_layers(&mut self, layers: &Layers, replicas: Range<usize>) -> Result<Vec<u64>> {
        self.comber.count(layers, replicas, self.sweeps.storage.shelves(layers))
    }

    fn copies(&mut self) -> Result<Option<Box<dyn Copies + '_>>> {
        Ok(Some(Box::new(self.sweeps.copies())))
    }

    fn unlike_pairs(&mut self, survey: &Survey) -> Result<Option<Vec<u64>>> {
        self.inspector.unlike_pairs(self.device, &self.sweeps.storage, survey).map(Some)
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
