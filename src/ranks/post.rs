//! Sends and receives values.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::wire::{Channel, Wire, wait_for};

/// One rank's end of the wire.
#[derive(Clone)]
pub(crate) struct Post(pub(super) Arc<dyn Wire>);

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("a vector takes any bytes");
    bytes
}

impl Post {
    pub(crate) fn rank(&self) -> usize {
        self.0.rank()
    }

    pub(crate) fn count(&self) -> usize {
        self.0.count()
    }

    pub(crate) fn send(&self, channel: Channel, to: usize, value: &impl Serialize) {
        self.send_bytes(channel, &[(to, &encode(value))]);
    }

    pub(crate) fn send_bytes(&self, channel: Channel, messages: &[(usize, &[u8])]) {
        self.0.send(channel, messages, &mut || ());
    }

    /// The next value from one rank or from any, with its sender, if one has come.
    pub(crate) fn poll<T: DeserializeOwned>(
        &self,
        channel: Channel,
        from: Option<usize>,
    ) -> Option<(usize, T)> {
        let mut buffer = Vec::new();
        let [from, length] = self.0.poll(channel, from, &mut buffer)?;
        let value = ciborium::from_reader(&bytemuck::cast_slice::<_, u8>(&buffer)[..length]);
        Some((from, value.expect("all ranks run the same program")))
    }

    pub(crate) fn receive<T: DeserializeOwned>(&self, channel: Channel, from: usize) -> T {
        wait_for(|| self.poll(channel, Some(from))).1
    }

    /// A message that was sent as the bytes of some words.
    pub(crate) fn receive_words(&self, channel: Channel, from: usize) -> Vec<u64> {
        let mut buffer = Vec::new();
        wait_for(|| self.0.poll(channel, Some(from), &mut buffer));
        bytemuck::pod_collect_to_vec(&buffer)
    }

    /// Sends spins to some ranks, and receives the next ones of some others. Ranks that do so at the same time do
    /// not wait for each other in a circle.
    pub(crate) fn swap(&self, sent: &Spins, received: &mut Spins) {
        let words = sent.words.iter().map(|words| bytemuck::cast_slice(words));
        self.0.send(
            Channel::Spins,
            &Vec::from_iter(sent.ranks.iter().copied().zip(words)),
            &mut || {
                for (&from, buffer) in received.ranks.iter().zip(&mut received.words) {
                    wait_for(|| self.0.poll(Channel::Spins, Some(from), buffer));
                }
            },
        );
    }
}

/// Some ranks, and a buffer for each. They are used again, since fresh memory is slower than a network.
#[derive(Default)]
pub(crate) struct Spins {
    pub ranks: Vec<usize>,
    pub words: Vec<Vec<u32>>,
}
