//! The one error type of the library.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::message::{BACKEND, Message, message};

/// Why a job could not be done. Each message names the cause and, where there is one, the remedy.
/// `Display` spells settings as keywords, and [`Self::message`] leaves that to a front end.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The settings or an input file are wrong, or ask for more than this machine has.
    Invalid(Message),
    /// Reading or writing a file failed during the work.
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The GPU failed during the work.
    Gpu(String),
    /// One of the [`Ranks`](crate::Ranks) failed during the work.
    Rank(Message),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message().with_keywords())
    }
}

impl std::error::Error for Error {}

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The cause and the remedy.
    pub fn message(&self) -> Message {
        match self {
            Self::Invalid(message) | Self::Rank(message) => message.clone(),
            Self::Io { path, cause } => message!("{}: {cause}", path.display()),
            Self::Gpu(cause) => {
                message!(
                    "the GPU failed: {}. `{BACKEND} cpu` gives the same results",
                    cause.trim_end_matches('.')
                )
            }
        }
    }

    /// The message for a job that has taken the CPU already, and needs no advice to do so.
    pub(crate) fn cause(&self) -> Message {
        match self {
            Self::Gpu(cause) => message!("{}", cause.trim_end_matches('.')),
            other => other.message(),
        }
    }

    /// For `map_err`: blames an I/O error on `path`.
    pub(crate) fn io(path: &Path) -> impl Fn(std::io::Error) -> Self + '_ {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

/// An [`Error::Invalid`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)+) => { $crate::Error::Invalid($crate::message::message!($($message)+)) };
}

/// Returns an [`Error::Invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)+));
        }
    };
}

pub(crate) use {invalid, require};
