//! What a job has finished with, or has put aside. Beyond a few megabytes that waits in a temporary file, so that
//! memory does not grow with it. A checkpoint takes it all in.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::RangeBounds;
use std::sync::Mutex;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;
use tempfile::SpooledTempFile;

use super::checkpoint::{Reader, Writer};
use crate::engine::locked;
use crate::error::{Error, Result};

const IN_MEMORY: usize = 8 << 20;

/// Strings of bytes under keys.
pub(crate) struct Archive<K> {
    file: Mutex<SpooledTempFile>,
    end: u64,
    /// Where each starts, and its length.
    places: BTreeMap<K, (u64, usize)>,
}

fn blame(cause: io::Error) -> Error {
    let advice = format!("{cause}. This is the folder for temporary files, which TMPDIR sets");
    let cause = io::Error::new(cause.kind(), advice);
    Error::Io { path: std::env::temp_dir(), cause }
}

impl<K> Default for Archive<K> {
    fn default() -> Self {
        Self { file: SpooledTempFile::new(IN_MEMORY).into(), end: 0, places: BTreeMap::new() }
    }
}

impl<K: Copy + Ord + Serialize + DeserializeOwned> Archive<K> {
    /// Those in `range`, each with its length.
    pub(crate) fn entries(
        &self,
        range: impl RangeBounds<K>,
    ) -> impl DoubleEndedIterator<Item = (K, usize)> {
        self.places.range(range).map(|(&key, place)| (key, place.1))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = K> {
        self.places.keys().copied()
    }

    pub(crate) fn holds(&self, key: K) -> bool {
        self.places.contains_key(&key)
    }

    pub(crate) fn retain(&mut self, is_kept: impl Fn(K) -> bool) {
        self.places.retain(|&key, _| is_kept(key));
    }

    pub(crate) fn add(&mut self, key: K, item: &impl Serialize) -> Result<()> {
        let mut bytes = Vec::new();
        ciborium::into_writer(item, &mut bytes).map_err(|cause| blame(io::Error::other(cause)))?;
        self.add_bytes(key, &bytes)
    }

    /// Gives `key` these bytes in the place of any others. The file is rewritten once half of it is out of use.
    pub(crate) fn replace(&mut self, key: K, bytes: &[u8]) -> Result<()> {
        self.places.remove(&key);
        if self.end > 2 * self.places.values().map(|place| place.1 as u64).sum::<u64>() {
            let mut rewritten = Self::default();
            rewritten.append(self)?;
            *self = rewritten;
        }
        self.add_bytes(key, bytes)
    }

    /// Whether nothing has been added since the bytes of `key`.
    pub(crate) fn is_newest(&self, key: K) -> bool {
        self.places.get(&key).is_some_and(|&(start, length)| start + length as u64 == self.end)
    }

    /// A new key, or the [newest](Self::is_newest), whose bytes then grow by these.
    pub(crate) fn add_bytes(&mut self, key: K, bytes: &[u8]) -> Result<()> {
        let mut file = locked(&self.file);
        file.seek(SeekFrom::Start(self.end)).and_then(|_| file.write_all(bytes)).map_err(blame)?;
        self.places.entry(key).or_insert((self.end, 0)).1 += bytes.len();
        self.end += bytes.len() as u64;
        Ok(())
    }

    pub(crate) fn bytes(&self, key: K) -> Result<Vec<u8>> {
        let ((start, length), mut file) = (self.places[&key], locked(&self.file));
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(start))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(blame)?;
        Ok(bytes)
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: K) -> Result<T> {
        ciborium::from_reader(&self.bytes(key)?[..]).map_err(|cause| blame(io::Error::other(cause)))
    }

    /// Adds all of `other`, whose keys must be new.
    pub(crate) fn append(&mut self, other: &Self) -> Result<()> {
        other.keys().try_for_each(|key| self.add_bytes(key, &other.bytes(key)?))
    }

    pub(crate) fn save(&self, writer: &mut Writer) -> Result<()> {
        writer.item(&Vec::from_iter(self.keys()))?;
        self.keys().try_for_each(|key| writer.item(&ByteBuf::from(self.bytes(key)?)))
    }

    pub(crate) fn load(reader: &mut Reader) -> Result<Self> {
        let mut archive = Self::default();
        for key in reader.item::<Vec<K>>()? {
            archive.add_bytes(key, &reader.item::<ByteBuf>()?)?;
        }
        Ok(archive)
    }
}
