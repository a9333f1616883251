//! The change that the page shows.

mod following;
mod listing;
mod texts;

use std::path::Path;
use std::sync::OnceLock;

use junior_base::Result;
use junior_change::Repository;
use junior_engine::pull_request::PullRequest;
use junior_engine::{Event, Frontend, Host, Launch, Question, Session};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::draft::DraftFile;
use listing::Row;
pub(crate) use listing::{Listing, tree_order};
pub(crate) use texts::Document;
use texts::Documents;

/// One collected change, with its draft and its files. A refresh replaces it with a new view.
pub(crate) struct View {
    /// Increases with each view, so that a request about an earlier view can be recognised.
    pub id: u64,
    /// The launch that collects this change again, for a job or a refresh.
    pub launch: Launch,
    pub session: Session,
    pub draft: DraftFile,
    notes: Vec<String>,
    /// The changed files, in the order of the file tree.
    rows: Vec<Row>,
    documents: Documents,
    renames: OnceLock<Vec<following::Rename>>,
}

/// The location of a finding, comment or other item: some lines, a file or the whole change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Place {
    /// The file's path in the project. Null means the whole change.
    pub path: Option<String>,
    /// Whether the line numbers refer to the file after the change (`new`) or before it (`old`).
    #[cfg_attr(test, ts(type = "Side"))]
    pub side: junior_change::Side,
    /// The first line, counted from 1. Null means the whole file.
    pub line: Option<u32>,
    /// The last line, inclusive. Null means the same as `line`.
    pub end_line: Option<u32>,
    /// Whether the code can no longer be found in the change that is shown. If so, the line numbers
    /// say where it used to be.
    pub outdated: bool,
}

impl View {
    pub(crate) fn open(id: u64, launch: Launch, drafts: &Path, host: Host<'_>) -> Result<Self> {
        let listener = Listener { inner: host.frontend, notes: Mutex::default() };
        let session = Session::open(&launch, Host { frontend: &listener, ..host })?;
        let mut notes = std::mem::take(&mut *listener.notes.lock());
        // The last note says what is being reviewed, which the page shows in its own way.
        notes.pop();

        let draft = draft_of(&session, &session.subject().source_branch, drafts);
        let rows = listing::rows(&session.subject().change);
        let documents = Documents::new(&session.subject().change);
        Ok(Self { id, launch, session, draft, notes, rows, documents, renames: OnceLock::new() })
    }

    /// The draft that this view would have with `branch` checked out.
    pub(crate) fn draft_on(&self, branch: &str) -> DraftFile {
        draft_of(&self.session, branch, self.draft.folder())
    }

    /// The repository that holds the change.
    pub(crate) fn repository(&self) -> Option<&Repository> {
        self.session.pull_request().map(PullRequest::repository).or(self.session.setup().checkout())
    }

    /// Whether the change follows the checkout, rather than being a fixed range or a pull request.
    pub(crate) fn is_live(&self) -> bool {
        self.launch.range.is_none() && self.session.pull_request().is_none()
    }

    pub(crate) fn shows_the_same_as(&self, other: &Self) -> bool {
        self.draft.is_same_as(&other.draft) && self.digests().eq(other.digests())
    }

    /// The digest of this file's diff.
    pub(crate) fn digest_of(&self, path: &str) -> Option<&str> {
        self.rows.iter().find(|row| row.path == path).map(|row| row.digest.as_str())
    }

    fn digests(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().map(|row| row.digest.as_str())
    }
}

/// The draft for a branch or a pull request. It is the same for all its commits and kinds of diff.
fn draft_of(session: &Session, branch: &str, folder: &Path) -> DraftFile {
    match session.pull_request() {
        Some(request) => DraftFile::of(folder, &[request.url()]),
        None => DraftFile::of(folder, &[&session.project_dir().to_string_lossy(), branch]),
    }
}

impl Place {
    /// The lines as indices from 0.
    pub(crate) fn range(&self) -> Option<std::ops::Range<usize>> {
        let first = self.line?;
        Some(first.checked_sub(1)? as usize..self.end_line.unwrap_or(first).max(first) as usize)
    }

    /// This place moved to the lines `found`, or marked as outdated if `found` is `None`.
    pub(crate) fn moved_to(&self, found: Option<std::ops::Range<usize>>) -> Self {
        let Some(found) = found else { return Self { outdated: true, ..self.clone() } };
        // A place between two lines is drawn under the first of them.
        let last = found.end.max(1);
        let [line, end_line] = [(found.start + 1).min(last), last].map(|n| u32::try_from(n).ok());
        Self { line, end_line, outdated: false, ..self.clone() }
    }
}

/// A front end that forwards every event, and also collects the notes and warnings for the page.
pub(crate) struct Listener<'a> {
    inner: &'a dyn Frontend,
    notes: Mutex<Vec<String>>,
}

impl Listener<'_> {
    /// A listener that collects notes and forwards nothing.
    pub(crate) fn quiet() -> Self {
        Self { inner: &Quiet, notes: Mutex::default() }
    }

    pub(crate) fn into_notes(self) -> Vec<String> {
        self.notes.into_inner()
    }
}

impl Frontend for Listener<'_> {
    fn event(&self, event: Event) {
        if let Event::Note(text) | Event::Warning(text) = &event {
            self.notes.lock().push(text.clone());
        }
        self.inner.event(event);
    }

    fn confirm(&self, question: &Question) -> Option<bool> {
        self.inner.confirm(question)
    }
}

/// A front end that ignores every event.
pub(crate) struct Quiet;

impl Frontend for Quiet {
    fn event(&self, _event: Event) {}
}
