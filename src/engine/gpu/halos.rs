//! Moves the halos of the lanes between their scattered words and the host: dispatches `halos.wgsl`.

use std::collections::HashMap;
use std::ops::Range;

use super::device::{Access, Uploads, upload, workgroups};
use super::dispatcher::{COMMON, Dispatcher};
use super::variant::ShaderVariant;
use crate::Result;
use crate::engine::lanes::Programme;

const BINDINGS: [Access; 5] =
    [Access::Sliding(16), COMMON[1], Access::Write, Access::Write, Access::Read];

pub(super) struct Halos {
    variant: ShaderVariant,
    spins: wgpu::Buffer,
    /// Made when it is first needed. Every exchange has the same sheets.
    pipeline: Option<wgpu::ComputePipeline>,
    parcels: HashMap<Range<usize>, Parcel>,
    uploads: Uploads,
}

/// The words of some sheets, side by side.
#[derive(Clone)]
struct Parcel {
    gathered: wgpu::Buffer,
    bind_group: wgpu::BindGroup,
    /// The first three words of the shader's `Task`.
    task: [usize; 3],
}

impl Halos {
    pub(super) fn new(variant: ShaderVariant, spins: wgpu::Buffer) -> Self {
        Self {
            variant,
            spins,
            pipeline: None,
            parcels: HashMap::new(),
            uploads: Uploads::default(),
        }
    }

    fn parcel(
        &mut self,
        dispatcher: &Dispatcher,
        programme: &Programme,
        sheets: &Range<usize>,
    ) -> Result<Parcel> {
        if let Some(parcel) = self.parcels.get(sheets) {
            return Ok(parcel.clone());
        }
        let (device, group_words) = (dispatcher.device, programme.group_words());
        let listed = Vec::from_iter(
            programme.arrangement.words_of(sheets).into_iter().flatten().map(|word| word as u32),
        );
        let words = listed.len() * (self.spins.size() as usize / 4 / group_words);
        let (gathered, places) =
            (device.storage(4 * words as u64)?, device.storage(4 * listed.len() as u64)?);
        upload(device, &places, 0, &listed, &mut self.uploads)?;
        let bind_group = dispatcher.bind(&BINDINGS, &[&self.spins, &gathered, &places]);
        let parcel = Parcel { gathered, bind_group, task: [listed.len(), words, group_words] };
        Ok(self.parcels.entry(sheets.clone()).or_insert(parcel).clone())
    }

    fn queue(
        &mut self,
        dispatcher: &mut Dispatcher,
        parcel: &Parcel,
        is_export: bool,
    ) -> Result<()> {
        let (variant, [listed, words, group_words]) = (self.variant, parcel.task);
        let pipeline = match &mut self.pipeline {
            Some(pipeline) => pipeline,
            none => none.insert(dispatcher.device.pipeline(
                &variant.halos(),
                &BINDINGS,
                variant.checked,
            )?),
        };
        let task = [listed, words, group_words, is_export.into()].map(|word| word as u32);
        dispatcher.dispatch(
            pipeline,
            &parcel.bind_group,
            &task,
            workgroups(words, variant.workgroup, 1),
        )
    }

    /// As [`crate::engine::contract::SlabEngine::export`].
    pub(super) fn export(
        &mut self,
        dispatcher: &mut Dispatcher,
        programme: &Programme,
        (sheets, into): (&[Range<usize>], &mut [Vec<u32>]),
    ) -> Result<()> {
        let parcels = sheets.iter().map(|sheets| self.parcel(dispatcher, programme, sheets));
        let parcels = parcels.collect::<Result<Vec<_>>>()?;
        parcels.iter().try_for_each(|parcel| self.queue(dispatcher, parcel, true))?;
        let signed = dispatcher.request(0)?;
        let pieces =
            Vec::from_iter(parcels.iter().map(|own| vec![(&own.gathered, 0, own.task[1])]));
        dispatcher.device.read_pieces(&pieces, into)?;
        signed.read(|_| ())
    }

    /// The reverse. It takes effect with the next dispatch.
    pub(super) fn import(
        &mut self,
        dispatcher: &mut Dispatcher,
        programme: &Programme,
        (sheets, words): (&Range<usize>, &[u32]),
    ) -> Result<()> {
        let parcel = self.parcel(dispatcher, programme, sheets)?;
        upload(dispatcher.device, &parcel.gathered, 0, words, &mut self.uploads)?;
        self.queue(dispatcher, &parcel, false)
    }
}
