//! Applies the tabs' edits to comments or questions, so that no tab's text is lost.

use std::collections::BTreeMap;

use super::Comment;
use crate::view::View;

/// How many deleted comments have their place remembered, so that an undo can restore it.
const MAX_DELETED: usize = 100;

/// The draft's comments or its questions, which have the same shape.
pub(super) struct WrittenNotes<'a> {
    pub comments: &'a mut BTreeMap<String, Comment>,
    pub deleted: &'a mut Vec<(String, Comment)>,
}

impl WrittenNotes<'_> {
    pub(super) fn take(mut self, edits: BTreeMap<String, Option<Comment>>, view: &View) {
        for (id, comment) in edits {
            match comment {
                Some(comment) => self.write(id, comment, view),
                None => self.delete(id),
            }
        }
    }

    fn delete(&mut self, id: String) {
        let Some(Comment { place, code, removed, mark, .. }) = self.comments.remove(&id) else {
            return;
        };
        self.deleted.push((id, Comment { place, code, removed, mark, ..Comment::default() }));
        self.deleted.drain(..self.deleted.len().saturating_sub(MAX_DELETED));
    }

    fn write(&mut self, id: String, comment: Comment, view: &View) {
        // A restored comment takes its stored place, so that it follows code that has moved since.
        let deleted = self.deleted.extract_if(.., |(own, _)| *own == id).last();
        if let Some((_, Comment { place, code, removed, mark, .. })) = deleted {
            self.comments.insert(id, Comment { place, code, removed, mark, ..comment });
            return;
        }
        let Some(stored) = self.comments.get(&id).cloned() else {
            self.comments.insert(id, comment.marked(view));
            return;
        };
        if stored.version >= comment.version {
            if stored.tab == comment.tab {
                // This edit is out of date: the same tab sent a newer one as it closed.
                return;
            }
            if (&stored.body, &stored.suggestion) != (&comment.body, &comment.suggestion) {
                // This tab never saw the other's edit, so both are kept.
                self.comments
                    .insert(format!("{id}-{}-{}", stored.tab, stored.version), stored.clone());
            }
        }
        let Comment { body, suggestion, version, tab, .. } = comment;
        self.comments.insert(id, Comment { body, suggestion, version, tab, ..stored });
    }
}
