//! The review logic: builds the prompts for a model, and checks and renders its answers.
//!
//! This crate is pure: it uses no process, network, clock or environment.

pub mod agent;
mod anchor;
pub mod answer;
pub mod check;
mod code;
pub mod compose;
pub mod conversation;
mod coverage;
pub mod explain;
pub mod filter;
mod finding;
pub mod fix;
#[cfg(test)]
mod fixture;
pub mod history;
pub mod issues;
pub mod linters;
pub mod markdown;
pub mod mask;
mod profile;
pub mod ranking;
mod reading;
pub mod render;
mod review;
mod schema;
mod subject;
pub mod tour;
pub mod track;
pub mod verdict;
pub mod verify;

pub use coverage::{Coverage, NotReviewed, Omission, content_id};
pub use finding::{AgentDetail, Anchor, Category, Finding, FindingSource, Severity};
pub use profile::ReviewProfile;
pub use review::{AgentVerdict, ClosedFinding, DismissalKind, Dismissed, Recommendation, Review};
pub use subject::{Remark, Subject};
pub use verdict::{FailOn, Policy};
