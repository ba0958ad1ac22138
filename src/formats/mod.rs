//! Readers of files. They know nothing of spins.

pub(crate) mod checksum;
mod foreign;
pub(crate) mod lines;
pub(crate) mod npy;
pub(crate) mod numbers;
pub(crate) mod reading;
pub(crate) mod table;
