//! What earlier reviews of a pull request found and read, and how a new review relates to that.
//!
//! A forge stores a [`History`] in the pull request's comments. Before the calls,
//! [`History::to_show`] lists the earlier findings for the model. After them, [`reconcile`]
//! decides for each one whether it was found again, still stands, or is closed.

pub mod answer;
mod baseline;
mod index;
mod locator;
mod reconcile;
mod shown;
mod stored;
#[cfg(test)]
mod tests;

pub use baseline::Baseline;
pub use locator::{FindingLocator, LocatedFinding, Location, ReviewedCode};
pub use reconcile::{LiftedBy, ReconcileRules, reconcile, reconcile_unseen};
pub use shown::ShownEarlierFinding;
pub use stored::{CodeRef, MAX_STORED_MESSAGE, StoredFinding, Weight, clip};

/// The state that earlier reviews left in a pull request.
#[derive(Debug, Clone, Default)]
pub struct History {
    /// Every finding that has not been closed as fixed, oldest first.
    pub findings: Vec<EarlierFinding>,
    /// Where an incremental review can start. `None` if it must read everything.
    pub baseline: Option<Baseline>,
    /// The last review's summary.
    pub summary: String,
    /// Whether a review requested changes without naming a finding, and no later review has read
    /// the whole pull request.
    pub requests_changes_without_finding: bool,
}

/// A finding of an earlier review, and what has become of it.
#[derive(Debug, Clone)]
pub struct EarlierFinding {
    pub stored: StoredFinding,
    pub state: EarlierState,
    /// A later review read its code and did not find it. Its thread is left to a person.
    pub is_dropped: bool,
}

/// Whether an earlier finding's thread is resolved. A finding with no thread is open.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EarlierState {
    Open,
    /// A person resolved its thread. `by` is their account, where the forge tells.
    Resolved {
        by: Option<String>,
    },
    /// A person with write access dismissed it, or showed that it is wrong. Unlike a resolved
    /// thread, this also applies in a full review. `reason` says who and why.
    Dismissed {
        by: String,
        reason: String,
    },
}
