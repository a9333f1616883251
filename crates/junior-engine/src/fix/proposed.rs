//! A model's fix in a form that can be stored, and then applied or taken back at any later time.

use std::path::Path;

use junior_base::{Digest, Failure, Result};
use junior_review::fix::{AppliedFix, SourceFile};
use junior_review::track::TrackedLines;
use serde::{Deserialize, Serialize};

use super::edited_tree::edits_between;
use super::new_file::{CreatedFile, NewFile};
use super::work_file::{WorkFile, write_all};

/// A fix's edits and new files. Whether it is applied is not stored, but computed from the working
/// tree, so the answer stays right after other edits, a revert or a checkout.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ProposedFix {
    edited: Vec<ProposedEdits>,
    added: Vec<ProposedFile>,
}

/// Whether a [`ProposedFix`] is applied in the working tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProposedFixState {
    /// It can be applied. A part of it may be there already.
    Ready,
    Applied,
    /// Some of its lines match neither the original code nor the fixed code.
    Outdated,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct ProposedEdits {
    path: String,
    /// Hashes of the whole file, without and with the edits.
    before: String,
    after: String,
    /// The undo entries of the reverse edit. Undoing them therefore applies the fix.
    forward: Vec<AppliedFix>,
    back: Vec<AppliedFix>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct ProposedFile {
    #[serde(flatten)]
    file: CreatedFile,
    content: String,
}

impl ProposedFix {
    /// Adds a file's change. `before` is `None` for a new file.
    pub(super) fn add(
        &mut self,
        root: &Path,
        path: &str,
        before: Option<&[u8]>,
        after: &[u8],
    ) -> Result<()> {
        let Some(before) = before else {
            let file = NewFile::at(root, path)?.undo_entry(after);
            self.added.push(ProposedFile { file, content: String::from_utf8_lossy(after).into() });
            return Ok(());
        };
        let [before, after] = [before, after].map(|bytes| SourceFile::new(bytes.to_vec()));
        let way_back = |from: &SourceFile, to| -> Result<_> {
            Ok(from.apply(path, &edits_between(path, from, to)?.iter().collect::<Vec<_>>()).1)
        };
        self.edited.push(ProposedEdits {
            path: path.to_owned(),
            forward: way_back(&after, &before)?,
            back: way_back(&before, &after)?,
            before: digest(&before),
            after: digest(&after),
        });
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.edited.is_empty() && self.added.is_empty()
    }

    /// The lines that it writes in this file.
    pub fn written_in(&self, path: &str) -> impl Iterator<Item = &TrackedLines> {
        let edits = self.edited.iter().filter(move |edits| edits.path == path);
        edits.flat_map(|edits| &edits.back).map(|fix| &fix.written)
    }

    pub fn state(&self, root: &Path) -> ProposedFixState {
        let edited = self.edited.iter().map(|edits| {
            WorkFile::open(root, &edits.path)
                .map_or(ProposedFixState::Outdated, |it| edits.state(&it))
        });
        let states: Vec<_> = edited.chain(self.added.iter().map(|it| it.state(root))).collect();
        [ProposedFixState::Outdated, ProposedFixState::Ready, ProposedFixState::Applied]
            .into_iter()
            .find(|state| states.contains(state))
            .unwrap_or(ProposedFixState::Ready)
    }

    /// Applies the parts of the fix that are not in the working tree yet. It writes all of them or
    /// none.
    pub fn apply(&self, root: &Path) -> Result<()> {
        self.ensure_current(root)?;
        let edited = self.rewritten(root, ProposedFixState::Ready)?;
        let mut created = Vec::new();
        let mut missing = self.added.iter().filter(|it| it.state(root) == ProposedFixState::Ready);
        let added = missing.try_for_each(|ProposedFile { file, content }| {
            NewFile::at(root, &file.path)?.write(content.as_bytes()).map(|()| created.push(file))
        });
        added.and_then(|()| write(&edited)).inspect_err(|_| {
            for file in created {
                let _ = file.remove(root);
            }
        })
    }

    /// Reverts the parts of the fix that are in the working tree. Other edits to the same files are
    /// kept.
    pub fn take_back(&self, root: &Path) -> Result<()> {
        self.ensure_current(root)?;
        write(&self.rewritten(root, ProposedFixState::Applied)?)?;
        let mut present =
            self.added.iter().filter(|it| it.state(root) == ProposedFixState::Applied);
        present.try_for_each(|added| added.file.remove(root))
    }

    fn ensure_current(&self, root: &Path) -> Result<()> {
        if self.state(root) == ProposedFixState::Outdated {
            return Err(Failure::usage("that code has changed since the fix was written")
                .hint("nothing was changed; review again, or make the edit by hand"));
        }
        Ok(())
    }

    /// Returns each file that is in the state `from`, with its content after applying or reverting
    /// the fix.
    fn rewritten(
        &self,
        root: &Path,
        from: ProposedFixState,
    ) -> Result<Vec<(WorkFile, SourceFile)>> {
        let mut files = Vec::new();
        for edits in &self.edited {
            let file = WorkFile::open(root, &edits.path)?;
            if edits.state(&file) == from {
                let way =
                    if from == ProposedFixState::Ready { &edits.forward } else { &edits.back };
                let rewritten = file.without(way)?;
                files.push((file, rewritten));
            }
        }
        Ok(files)
    }
}

impl ProposedEdits {
    fn state(&self, file: &WorkFile) -> ProposedFixState {
        let now = digest(&file.source);
        if now == self.before {
            return ProposedFixState::Ready;
        }
        if now == self.after {
            return ProposedFixState::Applied;
        }
        // Both directions can match, because the position of an insertion or deletion exists in
        // both versions. If the fix writes text and that text is present, count it as applied.
        let writes_text = self.back.iter().any(|fix| !fix.written.code().trim().is_empty());
        match (file.without(&self.forward).is_ok(), file.without(&self.back).is_ok()) {
            (true, true) if writes_text => ProposedFixState::Applied,
            (true, _) => ProposedFixState::Ready,
            (false, true) => ProposedFixState::Applied,
            (false, false) => ProposedFixState::Outdated,
        }
    }
}

impl ProposedFile {
    fn state(&self, root: &Path) -> ProposedFixState {
        match self.file.is_present(root) {
            Ok(true) => ProposedFixState::Applied,
            Ok(false) => ProposedFixState::Ready,
            Err(_) => ProposedFixState::Outdated,
        }
    }
}

fn write(files: &[(WorkFile, SourceFile)]) -> Result<()> {
    write_all(&files.iter().map(|(file, new)| (file, new.bytes())).collect::<Vec<_>>())
}

fn digest(file: &SourceFile) -> String {
    Digest::new().part(file.bytes()).hex()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::ProposedFixState::{Applied, Outdated, Ready};
    use super::*;

    fn proposed(root: &Path, before: &str, after: &str) -> ProposedFix {
        let mut fix = ProposedFix::default();
        fix.add(root, "a.py", Some(before.as_bytes()), after.as_bytes()).unwrap();
        serde_json::from_value(serde_json::json!(fix)).unwrap()
    }

    /// Every way to keep, change, delete or add to each of four lines, in files as people save them.
    #[test]
    fn any_edit_goes_in_and_comes_out_around_later_edits() {
        let root = tempfile::tempdir().unwrap();
        let (root, file) = (root.path(), root.path().join("a.py"));
        for (choices, ending) in (1..256).zip(["\n", "\r\n", "\n"].into_iter().cycle()) {
            let line = |at: usize| format!("value_{at} = {at}{ending}");
            let edited = |at: usize| match at.checked_sub(4).map_or(0, |n| choices >> (2 * n) & 3) {
                0 => line(at),
                1 => format!("value_{at} = changed(){ending}"),
                2 => String::new(),
                _ => format!("guard({at}){ending}{}", line(at)),
            };
            let [before, after] =
                [(0..12).map(line).collect::<String>(), (0..12).map(edited).collect()];
            let fix = proposed(root, &before, &after);
            for top in [String::new(), format!("import later{ending}")] {
                let [before, after] = [&before, &after].map(|text| format!("{top}{text}"));
                fs::write(&file, &before).unwrap();
                assert_eq!(fix.state(root), Ready, "{after}");
                for _twice in 0..2 {
                    fix.apply(root).unwrap();
                    assert_eq!(
                        (fix.state(root), fs::read_to_string(&file).unwrap()),
                        (Applied, after.clone())
                    );
                }
                fix.take_back(root).unwrap();
                assert_eq!(fs::read_to_string(&file).unwrap(), before);
            }
        }
    }

    #[test]
    fn nothing_is_written_over_code_that_has_changed() {
        let root = tempfile::tempdir().unwrap();
        let mut fix = proposed(root.path(), "a = 1\nb = 2\nc = 3\n", "a = 1\nb = 20\nc = 3\n");
        fix.add(root.path(), "tests/b.py", None, b"assert b\n").unwrap();
        fs::write(root.path().join("a.py"), "a = 1\nb = mine\nc = 3\n").unwrap();
        assert_eq!(fix.state(root.path()), Outdated);
        fix.apply(root.path()).unwrap_err();
        assert!(!root.path().join("tests").exists());
    }

    #[test]
    fn a_revert_that_leaves_the_new_file_makes_the_fix_ready_again() {
        let root = tempfile::tempdir().unwrap();
        let (root, file) = (root.path(), root.path().join("a.py"));
        let mut fix = proposed(root, "b = 2\n", "b = 20\n");
        fix.add(root, "tests/b.py", None, b"assert b\n").unwrap();
        for _after_a_revert in 0..2 {
            fs::write(&file, "b = 2\n").unwrap();
            assert_eq!(fix.state(root), Ready);
            fix.apply(root).unwrap();
            assert_eq!(fix.state(root), Applied);
        }
        fix.take_back(root).unwrap();
        assert!(!root.join("tests").exists());
    }
}
