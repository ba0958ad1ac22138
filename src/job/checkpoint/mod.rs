//! The checkpoint file. `docs/checkpoints.md` describes the format.

mod version_1;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Take, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::folder::CHECKPOINT;
use super::{Folder, Job, Style};
use crate::engine::{Seat, Setup, Simulation};
use crate::error::{Error, Result, invalid, require};

const MAGIC: &[u8; 12] = b"isinglass\r\n\0";
const VERSION: u32 = 2;

/// What chains have besides their spins.
#[derive(Serialize, Deserialize)]
struct Chains {
    sweeps: u64,
    cluster_counts: Vec<u64>,
}

/// The command that wrote the file at `path`, if that starts like a checkpoint.
pub(crate) fn command_of(path: &Path) -> Option<String> {
    let mut file = BufReader::new(File::open(Some(path).filter(|path| path.is_file())?).ok()?);
    let mut header = [0; MAGIC.len() + 4];
    file.read_exact(&mut header).ok().filter(|()| header.starts_with(MAGIC))?;
    ciborium::from_reader::<Style, _>(&mut file).ok()?;
    ciborium::from_reader(file).ok()
}

impl Folder {
    /// Replaces the checkpoint.
    pub fn save(&self, job: &mut dyn Job, style: &Style) -> Result<()> {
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

/// Where a [`Job`] saves itself.
pub struct Writer<'a> {
    file: &'a mut dyn Write,
    blame: &'a dyn Fn(io::Error) -> Error,
    checksum: crc32fast::Hasher,
}

impl Writer<'_> {
    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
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
        })?;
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
    file: Take<BufReader<File>>,
    version: u32,
}

impl Reader {
    /// Checks the whole file before anything in it is believed.
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        Folder::require_checkpoint(folder)?;
        let path = folder.join(CHECKPOINT);
        let file = File::open(&path).map_err(Error::io(&path))?;
        let length = file.metadata().map_err(Error::io(&path))?.len().saturating_sub(4);
        let mut reader =
            Self { file: BufReader::with_capacity(1 << 20, file).take(length), path, version: 0 };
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
        Ok(reader)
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
        ciborium::from_reader(&mut self.file).map_err(|cause| self.damaged(cause))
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
        ciborium::from_reader(&bytes[..]).map_err(|cause| self.damaged(cause))
    }

    pub(crate) fn spins(
        &mut self,
        setup: &Setup,
        seat: impl FnOnce(&Setup) -> Result<Seat>,
    ) -> Result<Simulation> {
        let Chains { sweeps, cluster_counts } = self.upgraded(version_1::upgrade_chains)?;
        setup.validate().map_err(|cause| self.damaged(cause.message().nested()))?;
        if 8 * setup.chains as u64 * setup.model.shape().words() as u64 > self.file.limit() {
            return Err(self.damaged("it holds too few spins"));
        }
        let mut simulation = Simulation::filled(setup, seat(setup)?, sweeps, |_, _, words| {
            self.file.read_exact(bytemuck::cast_slice_mut(words)).map_err(Error::io(&self.path))?;
            words.iter_mut().for_each(|word| *word = u64::from_le(*word));
            Ok(())
        })?;
        simulation.set_cluster_counts(&cluster_counts);
        Ok(simulation)
    }
}

/// Refuses to continue a job with settings other than its own, and names the first that differs.
pub(crate) fn require_same(saved: &impl Serialize, wanted: &impl Serialize) -> Result<()> {
    use serde_json::Value;
    fn difference(name: &str, saved: &Value, wanted: &Value) -> Option<String> {
        match (saved, wanted) {
            _ if saved == wanted => None,
            // Version 0.1.0 kept none for a start file.
            (Value::Null, _) if name == "checksum" => None,
            (Value::Object(saved), Value::Object(wanted))
                if name == "file"
                    && saved.get("path") == wanted.get("path")
                    && saved.get("checksum").is_some_and(Value::is_number) =>
            {
                Some(format!("its start {} has changed", saved["path"]))
            }
            (Value::Object(saved), Value::Object(wanted)) if saved.keys().eq(wanted.keys()) => {
                saved.iter().find_map(|(name, saved)| difference(name, saved, &wanted[name]))
            }
            _ => Some(format!("its {name} is {saved}, not {wanted}")),
        }
    }
    let [saved, wanted] =
        [serde_json::to_value(saved), serde_json::to_value(wanted)].map(Result::unwrap_or_default);
    difference("setting", &saved, &wanted).map_or(Ok(()), |difference| {
        Err(invalid!("the checkpoint is of another job: {difference}; repeat its options, or choose another folder"))
    })
}
