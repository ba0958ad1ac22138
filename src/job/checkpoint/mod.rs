//! The checkpoint file. `docs/checkpoints.md` describes the format.

mod settings;
mod version_1;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Take, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::settings::require_same;
use super::folder::{CHECKPOINT, MAGIC};
use super::{Folder, Style};
use crate::engine::stack::Ladders;
use crate::engine::{Hardware, Seat, Setup, Simulation};
use crate::error::{Error, Result, invalid, require};

const VERSION: u32 = 2;

/// Which job a checkpoint holds.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Run,
    Quench,
    Study,
    Average,
}

/// What chains have besides their spins.
#[derive(Serialize, Deserialize)]
struct Chains {
    sweeps: u64,
    cluster_counts: Vec<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ladders: Option<Ladders>,
    /// The copies whose words follow those of the spins.
    #[serde(default)]
    copies: usize,
}

/// A job that can be written down between its steps, and resumed with no effect on its result.
pub trait Checkpoint: Rewind {
    #[doc(hidden)]
    fn save(&mut self, writer: &mut Writer) -> Result<()>;
}

/// A job that can go back to a time at which its spins are known, once a GPU has lost them.
pub trait Rewind {
    /// Becomes the job of the checkpoint in `folder`, or else starts again. It keeps its length.
    fn rewind(&mut self, folder: Option<&Path>, hardware: &Hardware) -> Result<()>;
}

impl Folder {
    /// Replaces the checkpoint.
    pub fn save(&self, job: &mut dyn Checkpoint, style: &Style) -> Result<()> {
        self.write(CHECKPOINT, |file, blame| {
            let mut writer = Writer { file, blame, checksum: crc32fast::Hasher::new() };
            writer.bytes(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
            writer.item(style)?;
            job.save(&mut writer)?;
            let checksum = writer.checksum.clone().finalize();
            writer.bytes(&checksum.to_le_bytes())
        })
    }
}

/// Where a [`Checkpoint`] saves itself.
pub struct Writer<'a> {
    file: &'a mut dyn Write,
    blame: &'a dyn Fn(io::Error) -> Error,
    checksum: crc32fast::Hasher,
}

impl Writer<'_> {
    /// What `write` writes, for another rank to read. It has no header and no checksum.
    pub(crate) fn into_bytes(write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Vec<u8>> {
        let (mut bytes, blame) = (Vec::new(), Error::io(Path::new(CHECKPOINT)));
        write(&mut Writer { file: &mut bytes, blame: &blame, checksum: Default::default() })?;
        Ok(bytes)
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        self.file.write_all(bytes).map_err(self.blame)
    }

    pub(crate) fn item(&mut self, item: &impl Serialize) -> Result<()> {
        let mut bytes = Vec::new();
        ciborium::into_writer(item, &mut bytes)
            .map_err(|cause| (self.blame)(io::Error::other(cause)))?;
        self.bytes(&bytes)
    }

    pub(crate) fn spins(&mut self, simulation: &mut Simulation) -> Result<()> {
        self.item(&Chains {
            sweeps: simulation.sweeps(),
            cluster_counts: simulation.cluster_counts(),
            ladders: simulation.ladders(),
            copies: simulation.copies(),
        })?;
        self.words(simulation)?;
        (0..simulation.copies())
            .try_for_each(|copy| simulation.with_copy(copy, |own| self.words(own)))
    }

    fn words(&mut self, simulation: &mut Simulation) -> Result<()> {
        (0..simulation.setup().chains).try_for_each(|chain| {
            simulation.stream(chain, |_, words| {
                self.bytes(
                    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().as_flattened(),
                )
            })
        })
    }
}

pub(crate) struct Reader {
    path: PathBuf,
    file: Take<Box<dyn Source>>,
    version: u32,
}

trait Source: BufRead + Seek {}

impl<T: BufRead + Seek> Source for T {}

/// From [`Writer::into_bytes`].
impl From<Vec<u8>> for Reader {
    fn from(bytes: Vec<u8>) -> Self {
        let (length, file): (_, Box<dyn Source>) = (bytes.len(), Box::new(io::Cursor::new(bytes)));
        Self { path: CHECKPOINT.into(), file: file.take(length as u64), version: VERSION }
    }
}

impl Reader {
    /// Checks the whole file before anything in it is believed, and reads up to the job's state.
    pub(crate) fn open(folder: &Path) -> Result<(Self, Style, Kind)> {
        Folder::require_checkpoint(folder)?;
        let path = folder.join(CHECKPOINT);
        let file = File::open(&path).map_err(Error::io(&path))?;
        let length = file.metadata().map_err(Error::io(&path))?.len().saturating_sub(4);
        let file: Box<dyn Source> = Box::new(BufReader::with_capacity(1 << 20, file));
        let mut reader = Self { file: file.take(length), path, version: 0 };
        let (mut magic, mut version) = ([0; 12], [0; 4]);
        let header =
            reader.file.read_exact(&mut magic).and_then(|()| reader.file.read_exact(&mut version));
        if header.is_err() || magic != *MAGIC {
            return Err(reader.damaged("it does not start like a checkpoint"));
        }
        if !reader.matches_checksum(length).map_err(Error::io(&reader.path))? {
            return Err(
                reader.damaged("its checksum does not match, so it was cut short or altered")
            );
        }
        let version = u32::from_le_bytes(version);
        reader.version = version;
        require!(
            (1..=VERSION).contains(&version),
            "{} has format version {version}, and this isinglass reads versions up to {VERSION}; upgrade isinglass",
            reader.path.display()
        );
        let (style, kind) = (reader.item()?, reader.item()?);
        Ok((reader, style, kind))
    }

    /// Reads the first `length` bytes and their checksum, and comes back.
    fn matches_checksum(&mut self, length: u64) -> io::Result<bool> {
        let file = self.file.get_mut();
        let (position, mut checksum, mut stored) =
            (file.stream_position()?, crc32fast::Hasher::new(), [0; 4]);
        file.rewind()?;
        let mut content = file.by_ref().take(length);
        while let bytes @ [_, ..] = content.fill_buf()? {
            checksum.update(bytes);
            let read = bytes.len();
            content.consume(read);
        }
        file.read_exact(&mut stored)?;
        file.seek(io::SeekFrom::Start(position))?;
        Ok(checksum.finalize() == u32::from_le_bytes(stored))
    }

    pub(crate) fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        invalid!(
            "{} is damaged: {cause}. It was left as it is; restore a copy, or start again in another folder",
            self.path.display()
        )
    }

    pub(crate) fn item<T: DeserializeOwned>(&mut self) -> Result<T> {
        decode(&mut self.file).map_err(|cause| self.damaged(cause))
    }

    /// The item that holds a job's settings and measurements.
    pub(crate) fn state<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.upgraded(version_1::upgrade_state)
    }

    fn upgraded<T: DeserializeOwned>(
        &mut self,
        from_version_1: fn(&mut ciborium::Value),
    ) -> Result<T> {
        if self.version == VERSION {
            return self.item();
        }
        let (mut item, mut bytes) = (self.item()?, Vec::new());
        from_version_1(&mut item);
        ciborium::into_writer(&item, &mut bytes).map_err(|cause| self.damaged(cause))?;
        drop(item);
        decode(&mut &bytes[..]).map_err(|cause| self.damaged(cause))
    }

    pub(crate) fn spins(
        &mut self,
        setup: &Setup,
        seat: impl FnOnce(&Setup) -> Result<Seat>,
    ) -> Result<Simulation> {
        let Chains { sweeps, cluster_counts, ladders, copies } =
            self.upgraded(version_1::upgrade_chains)?;
        setup.validate().map_err(|cause| self.damaged(cause.message().nested()))?;
        let bytes = 8 * setup.chains as u64 * setup.model.shape().words() as u64;
        if bytes.saturating_mul(copies as u64).saturating_add(bytes) > self.file.limit() {
            return Err(self.damaged("it holds too few spins"));
        }
        let mut source = |_, _, words: &mut [u64]| {
            self.file.read_exact(bytemuck::cast_slice_mut(words)).map_err(Error::io(&self.path))?;
            words.iter_mut().for_each(|word| *word = u64::from_le(*word));
            Ok(())
        };
        let mut simulation = Simulation::filled(setup, seat(setup)?, sweeps, &mut source)?;
        for copy in 0..copies {
            simulation.add_copy()?;
            simulation.with_copy(copy, |own| own.fill(&mut source))?;
        }
        simulation.set_cluster_counts(&cluster_counts);
        ladders.into_iter().for_each(|ladders| simulation.set_ladders(ladders));
        Ok(simulation)
    }
}

/// One type of reader, so that each item's decoder is compiled only once.
fn decode<T: DeserializeOwned>(from: &mut dyn Read) -> Result<T, ciborium::de::Error<io::Error>> {
    ciborium::from_reader(from)
}
