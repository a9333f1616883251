//! The outcome of a command that ran to completion, which decides the exit status. A command that
//! cannot finish returns a `Failure` instead.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Success,
    /// The review blocks, or the user sent feedback.
    Blocked,
    /// There is a result, but part of the work failed. The command has already said which.
    Failed,
    /// A server has stopped on a signal, which is how it is meant to end.
    Stopped,
}

impl Exit {
    pub(crate) fn status(self) -> u8 {
        match self {
            Self::Success | Self::Stopped => 0,
            Self::Blocked => 1,
            Self::Failed => 3,
        }
    }
}
