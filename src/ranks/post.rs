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

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    ciborium::from_reader(bytes).expect("all ranks run the same program")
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
        self.0.poll(channel, from).map(|(from, bytes)| (from, decode(&bytes)))
    }

    pub(crate) fn receive<T: DeserializeOwned>(&self, channel: Channel, from: usize) -> T {
        decode(&self.receive_bytes(channel, from))
    }

    pub(crate) fn receive_bytes(&self, channel: Channel, from: usize) -> Vec<u8> {
        wait_for(|| self.0.poll(channel, Some(from))).1
    }

    /// Sends some words to each of some ranks, and returns the next words from each of `senders`. Ranks that do
    /// so at the same time do not wait for each other in a circle.
    pub(crate) fn swap(&self, sent: &[(usize, Vec<u32>)], senders: &[usize]) -> Vec<Vec<u32>> {
        let sent =
            Vec::from_iter(sent.iter().map(|(to, words)| (*to, bytemuck::cast_slice(words))));
        let receive =
            |&from| bytemuck::pod_collect_to_vec(&self.receive_bytes(Channel::Spins, from));
        let mut received = Vec::new();
        self.0.send(Channel::Spins, &sent, &mut || received.extend(senders.iter().map(receive)));
        received
    }
}
