//! Finds a run's places in the view, which may show a later state of the code.

use std::sync::Arc;

use junior_change::{Contents, Revision, Side};
use junior_engine::Output;
use junior_review::track::{ReviewedLines, TrackedLines};
use junior_review::{Anchor, Finding, check};

use crate::runs::Finished;
use crate::view::{Document, Place, View};

/// A place in the current view, with the lines that the run reviewed there.
pub(super) struct Placed {
    pub place: Place,
    /// `None` for an old record of code that git no longer has.
    pub reviewed: Option<ReviewedLines>,
}

pub(super) fn place_of(finding: &Finding) -> Place {
    let Finding { side, line_number: line, end_line, .. } = *finding;
    // The Python Junior's records have no anchors. The default anchor assumes that the line exists.
    let path = finding.file_path.clone().filter(|_| finding.anchor != Anchor::None);
    Place { line: line.filter(|_| path.is_some()), path, side, end_line, outdated: false }
}

impl Finished {
    /// Caches the reviewed files that have findings while the job still has them, because the page
    /// may be showing another version.
    pub(crate) fn remember(&self, contents: &dyn Contents) {
        let Output::Review(review) = &self.result else { return };
        let mut files = self.files.lock();
        for path in review.comments.iter().filter_map(|finding| finding.file_path.clone()) {
            files.entry((Side::New, path)).or_insert_with_key(|(side, path)| {
                Some(Arc::new(Document::of(contents.read(*side, path).ok()??)))
            });
        }
    }

    /// Finds where the reviewed place `then` is now. `id` is its key in the record's
    /// `reviewed_lines`.
    pub(super) fn locate(&self, then: &Place, id: &str, view: &View) -> Placed {
        let Some(range) = then.range() else {
            let place = view.follow(then, None);
            let outdated = place.path.as_ref().is_some_and(|path| !view.has_file(path));
            return Placed { place: Place { outdated, ..place }, reviewed: None };
        };
        let recorded = self.record.reviewed_lines.get(id).filter(|_| then.side == Side::New);
        let reviewed = recorded.cloned().or_else(|| {
            self.reviewed_file(then, view)?.track(range).as_ref().map(TrackedLines::reviewed)
        });
        let place = match &reviewed {
            Some(lines) => view.follow_lines(then, lines),
            None => self.guess(then, id, view),
        };
        Placed { place, reviewed }
    }

    /// The file of `then` as it was reviewed, if the view or git still has it.
    pub(super) fn reviewed_file(&self, then: &Place, view: &View) -> Option<Arc<Document>> {
        let (side, path, record) = (then.side, then.path.as_ref()?, &self.record);
        let is_reviewed = |file: &Arc<Document>| record.files.get(path) == Some(&file.digest);
        let committed = |commit: &Option<String>, path: &str| {
            let repository = view.repository()?;
            let commit = repository.resolve(commit.as_deref()?).ok()??;
            let text = repository.snapshot(Revision::Commit(commit)).read(path).ok()??;
            Some(Arc::new(Document::of(text)))
        };
        let mut files = self.files.lock();
        let shown = || view.document(side, path).filter(|it| side == Side::New && is_reviewed(it));
        let known = files.entry((side, path.clone())).or_insert_with(|| match side {
            Side::New => {
                shown().or_else(|| committed(&record.head_commit, path).filter(is_reviewed))
            }
            Side::Old => committed(&record.base_commit, view.path_before(path)),
        });
        if known.is_none() {
            *known = shown();
        }
        known.clone()
    }

    /// Locates a place whose reviewed code is unknown. For a finding, the id identifies the first
    /// line.
    fn guess(&self, then: &Place, id: &str, view: &View) -> Place {
        let found = || {
            let (path, range) = (then.path.as_ref()?, then.range()?);
            let document = view.document(then.side, path)?;
            let is_finding = matches!(self.result, Output::Review(_)) && !id.is_empty();
            let start = if is_finding {
                *document.ids(path).get(check::base_id(id))? as usize - 1
            } else if then.side == Side::Old || !self.record.files.contains_key(path) {
                range.start
            } else {
                return None;
            };
            Some(start..start + range.len()).filter(|now| document.code(now.clone()).is_some())
        };
        then.moved_to(found())
    }
}
