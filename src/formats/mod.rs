//! Readers of files. They know nothing of spins.

pub(crate) mod checksum;
pub(crate) mod lines;
pub(crate) mod npy;
pub(crate) mod numbers;
pub(crate) mod table;
