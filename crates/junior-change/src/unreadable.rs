//! Marks files as unreadable when their diff shows only a pointer, as for submodules and Git LFS.

use crate::content::is_source_name;
use crate::{Change, FileDiff, FileKind, LineKind, Status, UnreadableFile};

const SUBMODULE_LINE: &str = "Subproject commit ";
const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";

impl Change {
    /// Moves each file for which `reason` gives one from `files` to `unreadable`.
    pub(crate) fn set_aside(&mut self, reason: impl Fn(&FileDiff) -> Option<String>) {
        self.files.retain(|file| {
            let found = reason(file).map(|reason| UnreadableFile::new(&file.path, reason));
            let is_readable = found.is_none();
            self.unreadable.extend(found);
            is_readable
        });
    }

    /// Lists submodules, and source in Git LFS, as unreadable: their diffs hold only an id.
    pub(crate) fn set_aside_pointers(&mut self) {
        self.set_aside(|file| match file.kind {
            _ if file.status == Status::Deleted => None,
            FileKind::Submodule => Some(describe_submodule(file)),
            _ if is_lfs_source(file) => Some("a source file that is stored in Git LFS".into()),
            _ => None,
        });
        self.unreadable.sort_by(|one, other| one.path.cmp(&other.path));
        self.unreadable.dedup_by(|one, other| one.path == other.path);
    }
}

/// Whether the file's only hunk shows a submodule's commit. The hunk must be checked because, for
/// uncommitted edits, the header does not identify a submodule.
pub(crate) fn shows_submodule(file: &FileDiff) -> bool {
    let is_commit = |text: &str| {
        let id = text.strip_prefix(SUBMODULE_LINE).map(|id| id.trim_end_matches("-dirty"));
        id.is_some_and(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    matches!(&file.hunks[..], [hunk] if hunk.text.len() < 256 && hunk.lines().all(|it| is_commit(it.text)))
}

fn describe_submodule(file: &FileDiff) -> String {
    let commit = |is_side: fn(LineKind) -> bool| {
        let id = file.lines().find(|line| is_side(line.kind))?.text.strip_prefix(SUBMODULE_LINE)?;
        id.get(..7).filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let old = commit(|kind| matches!(kind, LineKind::Removed(_)));
    let what = match (old, commit(|kind| matches!(kind, LineKind::Added(_)))) {
        (Some(old), Some(new)) if old == new => "a submodule with uncommitted edits".to_owned(),
        (Some(old), Some(new)) => format!("a submodule that moved from {old} to {new}"),
        (None, Some(new)) => format!("a new submodule at {new}"),
        (_, None) => "a submodule".to_owned(),
    };
    format!("{what}; run junior inside it to review its code")
}

fn is_lfs_source(file: &FileDiff) -> bool {
    let is_short = matches!(&file.hunks[..], [hunk] if hunk.new_start.0 == 1 && hunk.new_len <= 4);
    let mut new_lines = file.lines().filter(|line| !matches!(line.kind, LineKind::Removed(_)));
    is_short
        && new_lines.next().is_some_and(|line| line.text.starts_with(LFS_POINTER))
        && is_source_name(&file.path)
}
