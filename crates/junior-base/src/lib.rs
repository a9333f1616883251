//! What every part of junior shares: failures, cancellation, the environment and safe text.

mod cancel;
pub mod ci_log;
mod digest;
mod environment;
mod failure;
mod files;
mod scratch;
mod secret;
pub mod text;

pub use cancel::Cancel;
pub use digest::Digest;
pub use environment::Environment;
pub use failure::{Failure, FailureKind, Result};
pub use files::{read_at_most, read_within, write_atomic, write_new, write_new_unsynced};
pub use scratch::Scratch;
pub use secret::Secret;
