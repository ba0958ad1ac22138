//! Readers of files. They know nothing of spins.

pub(crate) mod checksum;
pub(crate) mod npy;
pub(crate) mod sheet;
