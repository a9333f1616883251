//! Rebuilds a file's diff from its full contents when git's diff is not readable text.
//!
//! This applies to files that git calls binary, text that is not UTF-8, and notebooks.

use junior_base::Result;
use junior_base::text::decode_verbatim;

use crate::content::{self, SNIFFED_BYTES, notebook};
use crate::limits::{MAX_COMPARED_BYTES, MAX_COMPARED_LINES, MAX_FILE_BYTES, over_file_limit};
use crate::parse::update_header;
use crate::{FileDiff, FileKind, Snapshot, Status, line_diff};

/// One side of a changed file.
enum FileVersion {
    /// The file does not exist on this side, or this side does not need to be read.
    Absent,
    Text(Vec<u8>),
    /// Binary data. Holds a reason if the file may be code, and so must not be skipped as data.
    Binary(Option<&'static str>),
    TooLarge,
}

/// Whether this file's diff must be rebuilt by [`reread`].
pub(super) fn is_needed(file: &FileDiff) -> bool {
    let is_notebook = [&file.path, file.path_before()].into_iter().any(notebook::is_notebook);
    let is_shown_right =
        |hunk: &crate::Hunk| !is_notebook && content::needs_no_decoding(&hunk.text);
    match file.kind {
        FileKind::Binary => true,
        FileKind::Text => !file.hunks.iter().all(is_shown_right),
        FileKind::Link | FileKind::Submodule => false,
    }
}

/// Recomputes the kind and hunks of `file` from its contents in both snapshots. Returns a reason if
/// the file must be reported as unreadable. Ordinary binary data is only marked as binary.
pub(super) fn reread(
    file: &mut FileDiff,
    before: &Snapshot,
    after: &Snapshot,
) -> Result<Option<String>> {
    let new = match file.status {
        Status::Deleted => FileVersion::Absent,
        _ => FileVersion::read(after, &file.path)?,
    };
    let old = match (file.status, &new) {
        (Status::Added, _) | (_, FileVersion::Binary(_) | FileVersion::TooLarge) => {
            FileVersion::Absent
        }
        _ => FileVersion::read(before, file.path_before())?,
    };
    file.clear_hunks();
    file.kind = FileKind::Text;
    let mut unreadable = None;
    match (&old, &new) {
        (_, FileVersion::TooLarge) => unreadable = Some(over_file_limit()),
        (_, FileVersion::Binary(Some(reason))) => unreadable = Some((*reason).to_owned()),
        (_, FileVersion::Binary(None)) | (FileVersion::Binary(_), FileVersion::Absent) => {
            file.kind = FileKind::Binary;
        }
        _ if !compare(file, old.bytes(), new.bytes(), after.is_on_disk()) => {
            let reason = "too large to compare as text";
            unreadable = (file.status != Status::Deleted).then(|| reason.to_owned());
        }
        _ => {}
    }
    update_header(file);
    Ok(unreadable)
}

/// Fills in the hunks. Returns `false` if a side is too large for that.
fn compare(file: &mut FileDiff, old: &[u8], new: &[u8], is_on_disk: bool) -> bool {
    let (old, mut new) = (decode_verbatim(old), decode_verbatim(new));
    // A checkout may have CRLF where git stores LF. Do not show that as an edit.
    if is_on_disk && !old.is_empty() && !old.contains("\r\n") && new.contains("\r\n") {
        new = new.replace("\r\n", "\n").into();
    }
    let cells = [notebook::cells(file.path_before(), &old), notebook::cells(&file.path, &new)];
    let lines = [(&cells[0], &old), (&cells[1], &new)].map(|side| match side {
        (Some(cells), _) => (cells.len() <= MAX_COMPARED_LINES).then(|| line_diff::of_cells(cells)),
        (None, text) => is_comparable(text).then(|| line_diff::numbered(text)),
    });
    let [Some(old), Some(new)] = lines else { return false };
    line_diff::set_hunks(file, &old, &new);
    true
}

fn is_comparable(text: &str) -> bool {
    text.len() <= MAX_COMPARED_BYTES && text.lines().nth(MAX_COMPARED_LINES).is_none()
}

impl FileVersion {
    fn read(snapshot: &Snapshot, path: &str) -> Result<Self> {
        let Some(start) = snapshot.start(path, SNIFFED_BYTES)? else { return Ok(Self::Absent) };
        Ok(if content::is_binary(&start.bytes) {
            Self::Binary(content::why_not_skipped(path, &start.bytes))
        } else if start.size > MAX_FILE_BYTES as u64 {
            Self::TooLarge
        } else if start.size == start.bytes.len() as u64 {
            Self::Text(start.bytes)
        } else {
            snapshot.read_bytes(path)?.map_or(Self::Absent, Self::Text)
        })
    }

    /// The text's bytes. A side that is not text counts as empty, so all of the other side is
    /// shown.
    fn bytes(&self) -> &[u8] {
        if let Self::Text(bytes) = self { bytes } else { &[] }
    }
}
