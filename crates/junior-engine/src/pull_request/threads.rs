//! Maps a pull request's threads to their current lines at the head commit.

use std::collections::HashMap;

use junior_base::Result;
use junior_change::{Contents, Revision, Side};
use junior_forge::ListedThread;
use junior_review::Policy;
use junior_review::history::{CodeRef, FindingLocator};
use junior_review::track::{CodeFingerprint, FileLines};

use super::PullRequest;

/// A thread, and where it belongs in the whole pull request's diff.
#[derive(Debug, Clone)]
pub struct LocatedThread {
    pub thread: ListedThread,
    /// Its file's present name.
    pub path: Option<String>,
    pub side: Side,
    /// The first and the last line. `None` for a thread on no line, or on code that has changed.
    pub lines: Option<(u32, u32)>,
}

/// The files of earlier commits that have been read, by commit, side and path.
type EarlierFiles = HashMap<(String, Side, String), Option<FileLines>>;

impl PullRequest {
    /// The threads as junior read them at the start of this run, oldest first.
    pub fn threads(&self) -> Result<Vec<LocatedThread>> {
        let threads = self.discussion.as_ref().map_err(Clone::clone)?.listed();
        let policy = Policy::default();
        let mut locator = FindingLocator::new(self.earlier_reviews(&policy, true)?.code);
        let mut earlier = EarlierFiles::new();
        threads.into_iter().map(|it| self.locate(it, &mut locator, &mut earlier)).collect()
    }

    fn locate(
        &self,
        thread: ListedThread,
        locator: &mut FindingLocator<'_>,
        earlier: &mut EarlierFiles,
    ) -> Result<LocatedThread> {
        let Some(old_path) = thread.path.clone() else {
            return Ok(LocatedThread { thread, path: None, side: Side::New, lines: None });
        };
        let file = locator.changed_file(&old_path);
        let path = file.map_or(old_path.clone(), |file| file.path.clone());
        // Our own findings carry a fingerprint of their code, which holds on every forge.
        if let Some(stored) =
            thread.finding.as_ref().filter(|it| !matches!(it.code, CodeRef::File(_)))
        {
            let (found, side) = (locator.locate_stored(stored)?, stored.side);
            let (path, lines) = found.map_or((Some(path), None), |at| (at.path, at.lines));
            return Ok(LocatedThread { thread, path, side, lines });
        }
        let side = thread.origin.side;
        let lines = match (thread.line.filter(|_| !thread.origin.is_lost), &thread.origin.head) {
            (Some(line), Some(head)) if *head != self.head => {
                let before = file.map_or(&*path, |file| file.path_before());
                let [then, now] =
                    if side == Side::Old { [before; 2] } else { [&*old_path, &*path] };
                let code = self.fingerprint_at(head, (side, then, line), earlier);
                let text = self.whole()?.read(side, now)?;
                code.zip(text).and_then(|(code, text)| FileLines::new(&text).find(&code))
            }
            (line, _) => line.map(|line| (line, line)),
        };
        Ok(LocatedThread { thread, path: Some(path), side, lines })
    }

    /// Returns the fingerprint of a line in the diff that the pull request had at `head`. Returns
    /// `None` if git no longer has that commit, as after a force-push.
    fn fingerprint_at(
        &self,
        head: &str,
        (side, path, line): (Side, &str, u32),
        earlier: &mut EarlierFiles,
    ) -> Option<CodeFingerprint> {
        let read = || {
            let commit = match side {
                Side::New => self.repository.resolve(head),
                Side::Old => self.repository.merge_base(head, &self.base),
            };
            let files = self.repository.snapshot(Revision::Commit(commit.ok()??));
            Some(FileLines::new(&files.read(path).ok()??))
        };
        let lines = earlier.entry((head.to_owned(), side, path.to_owned())).or_insert_with(read);
        lines.as_ref()?.fingerprint(line, line)
    }
}
