//! The lines that open a file's diff.

use super::cursor::LineCursor;
use super::names::{self, quote};
use crate::{FileDiff, FileKind, Hunk, Status};

const MAX_NOTICE_BYTES: usize = 16 << 10;

/// Reads a file's header if one starts here.
pub(super) fn read(cursor: &mut LineCursor) -> Option<FileDiff> {
    let mut ahead = *cursor;
    let mut facts = HeaderFields::default();
    if let Some(pair) = ahead.take("diff --git ") {
        facts.name = names::shared_name(pair);
        facts.read_git_lines(&mut ahead);
    } else if let Some(name) = ahead.take("diff --cc ").or_else(|| ahead.take("diff --combined ")) {
        facts.name = Some(names::unquote(name).into());
        facts.read_git_lines(&mut ahead);
    } else if opens_plain(ahead) {
        facts.read_sides(&mut ahead);
    } else {
        facts.read_binary_notice(&mut ahead)?;
    }
    let file = FileDiff {
        path: Some(names::confined(&facts.name?)).filter(|path| !path.is_empty())?,
        old_path: facts.old_name.as_deref().map(names::confined),
        status: facts.status.unwrap_or(Status::Modified),
        kind: facts.kind.unwrap_or(FileKind::Text),
        header: ahead.since(*cursor),
        hunks: Vec::new(),
        added: 0,
        removed: 0,
    };
    if ahead.take("GIT binary patch").is_some() {
        skip_binary_patch(&mut ahead);
    }
    *cursor = ahead;
    Some(file)
}

/// Whether `---`, `+++` and `@@` lines come next.
pub(super) fn opens_plain(mut cursor: LineCursor) -> bool {
    cursor.take("--- ").is_some() && cursor.take("+++ ").is_some() && cursor.starts_with("@@")
}

/// The fields that have been parsed from a header so far.
#[derive(Default)]
struct HeaderFields {
    name: Option<String>,
    old_name: Option<String>,
    status: Option<Status>,
    kind: Option<FileKind>,
}

impl HeaderFields {
    fn read_git_lines(&mut self, cursor: &mut LineCursor) {
        loop {
            if let Some(mode) = cursor.take("new file mode ") {
                (self.status, self.kind) = (Some(Status::Added), kind_of(mode));
            } else if let Some(mode) = cursor.take("deleted file mode ") {
                (self.status, self.kind) = (Some(Status::Deleted), kind_of(mode));
            } else if let Some(name) = cursor.take("rename from ") {
                self.status = Some(Status::Renamed);
                self.old_name = Some(names::unquote(name).into());
            } else if let Some(name) = cursor.take("copy from ") {
                self.status = Some(Status::Copied);
                self.old_name = Some(names::unquote(name).into());
            } else if let Some(name) = cursor.take("rename to ").or_else(|| cursor.take("copy to "))
            {
                self.name = Some(names::unquote(name).into());
            } else if let Some(ids) = cursor.take("index ") {
                self.kind = ids.split_once(' ').and_then(|(_, mode)| kind_of(mode)).or(self.kind);
            } else if !["old mode ", "new mode ", "mode ", "similarity ", "dissimilarity "]
                .iter()
                .any(|prefix| cursor.take(prefix).is_some())
            {
                break;
            }
        }
        self.read_sides(cursor);
        self.read_binary_notice(cursor);
        if cursor.starts_with("GIT binary patch") {
            self.kind = Some(FileKind::Binary);
        }
    }

    fn read_sides(&mut self, cursor: &mut LineCursor) {
        let mut ahead = *cursor;
        if let (Some(old), Some(new)) = (ahead.take("--- "), ahead.take("+++ ")) {
            self.take_sides(old, new);
            *cursor = ahead;
        }
    }

    fn read_binary_notice(&mut self, cursor: &mut LineCursor) -> Option<()> {
        let mut ahead = *cursor;
        let rest = ahead.take("Binary files ").filter(|rest| rest.len() < MAX_NOTICE_BYTES)?;
        let pair = rest.strip_suffix("differ")?.trim_end();
        let mut splits = pair.match_indices(" and ").map(|(at, _)| (&pair[..at], &pair[at + 5..]));
        let same = splits.clone().find(|(old, new)| names::common(old, new).is_some());
        if let Some((old, new)) = same.or_else(|| splits.next()).filter(|_| self.name.is_none()) {
            self.take_sides(old, new);
        }
        self.kind = Some(FileKind::Binary);
        *cursor = ahead;
        Some(())
    }

    /// Sets the status and name from the old and new file names, unless an earlier line set them.
    fn take_sides(&mut self, old: &str, new: &str) {
        let bare = |name: &str, prefix| name.strip_prefix(prefix).unwrap_or(name).to_owned();
        let label =
            |side: &str| names::unquote(side.split('\t').next().unwrap_or(side)).into_owned();
        // A side that does not exist may still be named. Comparing both names reveals their
        // prefixes.
        let shared = names::common(&label(old), &label(new)).map(str::to_owned);
        let (status, name) = match (names::side_name(old), names::side_name(new)) {
            (None, None) => return,
            (None, Some(new)) => (Status::Added, shared.unwrap_or_else(|| bare(&new, "b/"))),
            (Some(old), None) => (Status::Deleted, shared.unwrap_or_else(|| bare(&old, "a/"))),
            (Some(old), Some(new)) => {
                let name = names::common(&old, &new).map(str::to_owned);
                (Status::Modified, name.unwrap_or_else(|| bare(&new, "b/")))
            }
        };
        self.status.get_or_insert(status);
        self.name.get_or_insert(name);
    }
}

fn kind_of(mode: &str) -> Option<FileKind> {
    match mode {
        "120000" => Some(FileKind::Link),
        "160000" => Some(FileKind::Submodule),
        _ => None,
    }
}

fn skip_binary_patch(cursor: &mut LineCursor) {
    while cursor.take("literal ").or_else(|| cursor.take("delta ")).is_some() {
        while cursor.next().is_some_and(|line| !line.is_empty()) {}
    }
}

/// Rewrites two kinds of header: one that marks a file with hunks as binary, which would leave the
/// hunks unreviewed, and one that would be parsed differently when the diff is read back from a
/// saved context.
pub(super) fn mend(files: &mut [FileDiff]) {
    let is_plain = |file: &FileDiff| !file.header.starts_with("diff ");
    let ends_like_a_header = |hunk: &Hunk| {
        let mut lines = hunk.text.lines().rev();
        ["+++ ", "--- "].iter().all(|start| lines.next().is_some_and(|it| it.starts_with(start)))
    };
    // With no `diff` lines, only the hunks tell where a file ends.
    let are_distinct = files.iter().all(|file| {
        is_plain(file)
            && file.hunks.is_empty() == (file.kind == FileKind::Binary)
            && !file.hunks.iter().any(ends_like_a_header)
    });
    for file in files {
        let hides_hunks = file.kind == FileKind::Binary && !file.hunks.is_empty();
        if hides_hunks {
            file.kind = FileKind::Text;
        }
        if hides_hunks || (is_plain(file) && !are_distinct) {
            file.header = write_header(file, "100644").into();
        }
    }
}

/// Whether a header says that lines changed, and no hunk follows it.
pub(super) fn promises_hunks(file: &FileDiff) -> bool {
    let has = |start: &str| file.header.lines().any(|line| line.starts_with(start));
    let is_empty_file = ["e69de29", "473a0f4"].iter().any(|id| file.header.contains(id));
    file.hunks.is_empty()
        && file.kind != FileKind::Binary
        && match file.status {
            Status::Deleted => false,
            Status::Added => !is_empty_file && (has("index ") || has("+++ ")),
            Status::Modified => has("index ") || !has("new mode "),
            Status::Renamed | Status::Copied => has("index ") || has("+++ "),
        }
}

/// Rewrites the end of git's header after the file's kind or hunks have been replaced.
pub(crate) fn update_header(file: &mut FileDiff) {
    let is_side =
        |line: &&str| ["--- ", "+++ ", "Binary files "].iter().any(|it| line.starts_with(it));
    let written = write_header(file, "100644");
    let kept = file.header.split_inclusive('\n').filter(|line| !is_side(line));
    let header: String = kept.chain(written.split_inclusive('\n').filter(is_side)).collect();
    file.header = header.into();
}

/// A header in git's form, for a diff that we put together. `mode` is that of an added or deleted
/// file.
pub(crate) fn write_header(file: &FileDiff, mode: &str) -> String {
    let (old, new) = (quote("a/", file.path_before()), quote("b/", &file.path));
    let moved = |verb: &str| {
        let (from, to) = (quote("", file.path_before()), quote("", &file.path));
        format!("{verb} from {from}\n{verb} to {to}\n")
    };
    let (facts, old_side, new_side) = match file.status {
        Status::Added => (format!("new file mode {mode}\n"), "/dev/null", &*new),
        Status::Deleted => (format!("deleted file mode {mode}\n"), &*old, "/dev/null"),
        Status::Modified => (String::new(), &*old, &*new),
        Status::Renamed => (moved("rename"), &*old, &*new),
        Status::Copied => (moved("copy"), &*old, &*new),
    };
    let end = |side: &str| if side.contains(' ') { "\t\n" } else { "\n" };
    let sides = if file.kind == FileKind::Binary {
        format!("Binary files {old_side} and {new_side} differ\n")
    } else if file.hunks.is_empty() {
        String::new()
    } else {
        format!("--- {old_side}{}+++ {new_side}{}", end(old_side), end(new_side))
    };
    format!("diff --git {old} {new}\n{facts}{sides}")
}
