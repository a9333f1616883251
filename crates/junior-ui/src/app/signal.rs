//! Tells the open tabs that something has changed. A slow tab skips to the latest state.

use serde::Serialize;
use tokio::sync::watch;

use crate::view::View;

/// The channel that notifies the tabs. It holds the current revision of each kind of data.
#[derive(Clone)]
pub(crate) struct Signal(watch::Sender<Revisions>);

/// The part of `Progress` that tells a tab which of its data is out of date.
#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Revisions {
    /// The `id` of the change that is shown. When it changes, fetch `GET change` again.
    change: u64,
    /// A revision number. When it changes, fetch `GET results` again.
    results: u64,
    /// A revision number. When it changes, fetch `GET draft` again.
    pub(super) draft: u64,
    /// Whether the server's last check found that the diff is out of date. `POST change/refresh`
    /// updates the diff.
    pub(super) stale: bool,
    /// Whether there is uncommitted work that the diff leaves out.
    leaves_out_work: bool,
}

impl Signal {
    pub(super) fn new(view: &View) -> Self {
        Self(watch::Sender::new(Revisions::of(view, 0, 0)))
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Revisions> {
        self.0.subscribe()
    }

    pub(super) fn revisions(&self) -> Revisions {
        *self.0.borrow()
    }

    pub(crate) fn progress(&self) {
        self.0.send_modify(|_| ());
    }

    pub(crate) fn results(&self) {
        self.0.send_modify(|now| now.results += 1);
    }

    /// Announces a change to the draft, and returns its new revision.
    pub(super) fn draft(&self) -> u64 {
        self.0.send_modify(|now| now.draft += 1);
        self.revisions().draft
    }

    /// Announces whether the shown diff is stale, and whether it leaves out uncommitted work.
    pub(super) fn tree(&self, stale: bool, leaves_out_work: bool) {
        self.0.send_if_modified(|now| {
            let before = (now.stale, now.leaves_out_work);
            (now.stale, now.leaves_out_work) = (stale, leaves_out_work);
            before != (stale, leaves_out_work)
        });
    }

    /// Announces a new view. The results and the draft count as changed too, because their line
    /// numbers depend on the view.
    pub(super) fn view(&self, view: &View) {
        self.0.send_modify(|now| *now = Revisions::of(view, now.results + 1, now.draft + 1));
    }
}

impl Revisions {
    fn of(view: &View, results: u64, draft: u64) -> Self {
        let leaves_out_work = view.session.leaves_out_work();
        Self { change: view.id, results, draft, stale: false, leaves_out_work }
    }
}
