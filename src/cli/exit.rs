//! How a command ends.

/// The exit status.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    BadInput = 2,
    NotConverged = 3,
    Checkpointed = 75,
}
