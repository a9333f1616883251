//! Reads from and publishes to pull requests.
//!
//! Each forge is a folder in `forges`, which owns its URLs, settings, tokens, limits and wire
//! format behind the traits `ForgeSite` and `Forge`. What to post, edit or resolve is decided once,
//! in `plan`, which knows no forge. All state lives in the pull request, in the hidden markers of
//! our own comments.
//!
//! A release does not optimise this crate. The few functions that every run calls are `#[inline]`,
//! so that they are compiled into their optimised callers, and a local review loads none of the rest.

mod account;
mod address;
mod client;
mod connection;
mod conversation;
mod discussion;
mod duplicates;
mod error;
mod find;
mod forge;
mod forges;
mod git_remote;
mod issues;
mod jira;
mod job_summary;
mod listed;
mod marker;
mod parallel;
mod plan;
mod position;
mod post;
mod previous;
mod profile;
mod publish;
mod settings;
mod site;
mod status;
mod thread;
mod urls;
mod webhook;
mod wrapper;

pub use address::Address;
pub use client::ForgeHooks;
pub use connection::{Connection, check_token};
pub use conversation::{
    Access, FindingDismissal, FindingUptake, Inquiry, LastReview, PostedFinding, ReplyOutcome,
    ReplyState, RequestUptake,
};
pub use discussion::Discussion;
pub use error::ForgeError;
pub use find::{FoundRequest, RequestQuery, find};
pub use forge::{OpenRequest, PullRequestDetails, PullRequestState};
pub use forges::ForgeKind;
pub use job_summary::JobSummary;
pub use listed::{LineOrigin, ListedThread};
pub use profile::Variable;
pub use publish::PublishCounts;
pub use settings::{ForgeSetting, ForgeSettings, ForgeValue, SettingRole};
pub use status::{CommitStatus, ReviewTally};
pub use webhook::{Trigger, WebhookDelivery, WebhookSource};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(5),
        failure_persistence: None,
        ..Default::default()
    }
}
