//! Chooses the change that the page shows, and detects when it has become stale.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use junior_base::{Failure, Result};
use junior_change::Source;
use junior_engine::records::Record;
use junior_engine::{Host, Launch};
use serde::Deserialize;

use super::App;
use crate::view::{Listing, Quiet, View};

/// How long to wait between checks of the working tree: this multiple of the last check's duration,
/// and at least this long.
const WATCHING: (u32, Duration) = (20, Duration::from_secs(3));

/// The body of `PUT change`. It must have either `source` or `pull_request`, and not both.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct Choice {
    /// Which diff of the checkout to show. The values are those of `--source`, except `auto`.
    #[cfg_attr(test, ts(type = "Source", optional))]
    source: Option<Source>,
    /// The target branch to compare with. It stays in use until a later request names another.
    base: Option<String>,
    /// The pull request to show, such as its URL.
    pull_request: Option<String>,
}

impl App {
    pub(crate) fn choose(&self, choice: Choice) -> Result<Listing> {
        if choice.source.is_some() == choice.pull_request.is_some() {
            return Err(Failure::usage("name either a `source` or a `pull_request`"));
        }
        let mut launch = Launch { pull_request: choice.pull_request, ..self.launch.clone() };
        launch.overrides.set("context.base_sha", "")?;
        if let Some(source) = choice.source {
            launch.overrides.set("context.source", source.name())?;
        }
        let _turn = self.busy.lock();
        let base = choice.base.or_else(|| self.base.lock().clone());
        if let Some(base) = base.as_ref().filter(|_| choice.source.is_some()) {
            launch.overrides.set("context.target_branch", base)?;
        }
        let listing = self.replace_view(launch)?;
        *self.base.lock() = base;
        Ok(listing)
    }

    pub(crate) fn refresh(&self) -> Result<Listing> {
        let _turn = self.busy.lock();
        self.replace_view(self.view().launch.clone())
    }

    /// Checks for new records, changes to the working tree, and draft edits by another server.
    /// Returns how long to wait before the next check.
    pub(crate) fn check(&self) -> Duration {
        let (started, view) = (Instant::now(), self.view());
        if self.runs.look_for_records(&view, &BTreeSet::new()) {
            self.signal.progress();
        }
        self.is_stale(&view);
        let (modified, before) = (view.draft.modified(), *self.draft_modified.lock());
        if modified != before {
            *self.draft_modified.lock() = modified;
            self.signal.draft();
        }
        // Applying or undoing a fix does not change a diff of commits, so check the fixes
        // separately.
        if self.note_applied_fixes() {
            self.signal.results();
        }
        (started.elapsed() * WATCHING.0).max(WATCHING.1)
    }

    /// Whether the view's diff is out of date. Also notifies the tabs. A change that can no longer
    /// be collected counts as stale, and refreshing it shows the error.
    pub(super) fn is_stale(&self, view: &View) -> bool {
        if !view.is_live() {
            return false;
        }
        let now = self.collect(view.id, view.launch.clone()).ok();
        let is_stale = !now.as_ref().is_some_and(|now| now.shows_the_same_as(view));
        let leaves_out_work = now.is_some_and(|now| now.session.leaves_out_work());
        let current = self.view.lock();
        if current.id == view.id {
            self.signal.tree(is_stale, leaves_out_work);
        }
        is_stale
    }

    /// Collects the change for `launch`, and makes it the current view. The caller must hold
    /// `busy`.
    pub(super) fn replace_view(&self, launch: Launch) -> Result<Listing> {
        let before = self.view();
        let view = Arc::new(self.collect(before.id + 1, launch)?);
        if !view.draft.is_same_as(&before.draft) {
            self.restore_runs(&view)?;
        }
        let _turn = self.drafting.lock();
        let mut current = self.view.lock();
        *current = Arc::clone(&view);
        self.signal.view(&view);
        Ok(view.listing())
    }

    fn collect(&self, id: u64, launch: Launch) -> Result<View> {
        View::open(id, launch, &self.folder, Host { frontend: &Quiet, cancel: &self.cancel })
    }
}

/// Opens a view of the commits that a stored run reviewed. If that fails, it shows the same kind of
/// diff for the current code.
pub(super) fn view_of(
    record: &Record,
    launch: &Launch,
    folder: &Path,
    host: Host<'_>,
) -> Result<View> {
    let mut launch = launch.clone();
    if let Some(request) = &record.pull_request {
        launch.pull_request.get_or_insert_with(|| request.url());
    }
    launch.overrides.set("context.source", record.reviewed.unwrap_or(record.source).name())?;
    if let Some(range) = record.range() {
        let mut exact = Launch { range: Some(range), ..launch.clone() };
        exact
            .overrides
            .set("context.source_branch", record.source_branch.as_deref().unwrap_or(""))?;
        match View::open(1, exact, folder, host) {
            Err(failure) if !failure.is_cancelled() => {
                host.warn(format!(
                    "showing the change as it is now, not as it was reviewed: {failure}"
                ));
            }
            opened => return opened,
        }
    }
    View::open(1, launch, folder, host)
}
