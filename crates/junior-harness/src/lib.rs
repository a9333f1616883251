//! The `Harness` trait for calling a model, the code that reads and validates an answer, and the
//! `api` harness.
//!
//! This crate knows nothing of reviews or git: files arrive through [`Workspace`].

pub mod api;
mod ask;
mod cause;
mod deferred;
mod extract;
mod harness;
mod lenient;
mod lost_findings;
pub mod schema;
mod usage;
mod workspace;

pub use ask::{Answer, ask};
pub use cause::FailureCause;
pub use deferred::ask_until_valid;
pub use extract::extract;
pub use harness::{
    Activity, Call, CallFailure, Harness, MAX_ANSWER_BYTES, Profile, Reply, Request,
};
pub use lenient::lenient;
pub use usage::Usage;
pub use workspace::{AgentCopy, Match, Workspace};
