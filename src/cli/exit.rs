//! How a command ends.

use super::terminal::note;
use crate::Error;

/// The exit status.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    NotConverged = 3,
    Checkpointed = 75,
}

impl Exit {
    /// Reports `error`.
    pub fn after_error(error: &Error) -> Self {
        note!("error: {}", error.message().with_options());
        if let Error::Invalid(_) = error { Self::BadInput } else { Self::Failed }
    }
}
