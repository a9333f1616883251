//! A pull request's existing threads, placed on the lines of the view.

use junior_engine::pull_request::LocatedThread;
use junior_review::history::{MAX_STORED_MESSAGE, clip};
use parking_lot::Mutex;
use serde::Serialize;

use crate::draft::Draft;
use crate::results::ShownFinding;
use crate::view::{Place, View};

/// The placed threads, cached with the id of their view. Placing them can require running git.
#[derive(Default)]
pub(super) struct ThreadCache(Mutex<(u64, Vec<LocatedThread>)>);

/// A comment thread on the pull request.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PostedThread"))]
pub(super) struct ShownThread {
    place: Place,
    resolved: bool,
    /// Whether junior posted this thread for a finding or comment that the page also shows.
    repeats: bool,
    #[cfg_attr(test, ts(type = "[PostedComment, ...PostedComment[]]"))]
    comments: Vec<PostedComment>,
}

/// One comment in a pull request's thread.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct PostedComment {
    author: String,
    body: String,
    /// When the comment was posted, in milliseconds since 1970.
    created_at: Option<i64>,
}

impl ThreadCache {
    /// The pull request's threads. Empty if the discussion cannot be read, which the view's notes
    /// report.
    pub(super) fn show(
        &self,
        view: &View,
        findings: &[ShownFinding],
        draft: &Draft,
    ) -> Vec<ShownThread> {
        let Some(request) = view.session.pull_request() else { return Vec::new() };
        let mut cached = self.0.lock();
        if cached.0 != view.id {
            *cached = (view.id, request.threads().unwrap_or_default());
        }
        let on_page: Vec<_> =
            (findings.iter().map(|shown| crate::feedback::as_sent(shown, draft).message))
                .chain(draft.comments.values().map(|comment| comment.body.clone()))
                .map(|text| clip(text.trim(), MAX_STORED_MESSAGE))
                .collect();
        let is_on_page = |LocatedThread { thread, .. }: &LocatedThread| {
            thread.finding.as_ref().is_some_and(|posted| {
                on_page.iter().any(|text| text == posted.message.trim())
                    || findings.iter().any(|shown| shown.finding.continues.contains(&posted.key()))
            })
        };
        cached.1.iter().map(|located| shown(located, is_on_page(located))).collect()
    }
}

fn shown(
    LocatedThread { thread, path, side, lines }: &LocatedThread,
    repeats: bool,
) -> ShownThread {
    let place = Place {
        path: path.clone(),
        side: *side,
        line: lines.map(|(first, _)| first).or(thread.line),
        end_line: lines.map(|(_, last)| last),
        outdated: lines.is_none() && thread.line.is_some(),
    };
    let comments = thread.comments.iter().map(|comment| PostedComment {
        author: comment.author.clone(),
        body: comment.body.clone(),
        created_at: comment.created_at.parse().ok().map(jiff::Timestamp::as_millisecond),
    });
    ShownThread { place, resolved: thread.is_resolved, repeats, comments: comments.collect() }
}
