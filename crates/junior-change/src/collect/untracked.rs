//! Files that git does not track yet, shown as added without touching the index.

use junior_base::text::excerpt;
use junior_base::{Cancel, Result};

use crate::git::NO_RECORDS;
use crate::limits::{MAX_DIFF_BYTES, diff_too_large};
use crate::parse::write_header;
use crate::snapshot::{DiskFile, DiskLocator};
use crate::{FileDiff, FileKind, Hunk, NewLine, OldLine, Repository, Snapshot, Status, path_bytes};

/// The largest untracked file that is checked for being a rename. A larger one is probably data,
/// and not worth hashing.
const LARGE_BYTES: u64 = 4 << 20;

/// The untracked files, each with its name as git prints it.
#[derive(Default)]
pub(super) struct Untracked(Vec<(Vec<u8>, DiskFile)>);

impl Untracked {
    pub(super) fn list(repository: &Repository, notes: &mut Vec<String>) -> Result<Self> {
        let args = ["ls-files", "-z", "--others", "--exclude-standard", NO_RECORDS];
        let listing = repository.git().call(&args).run()?;
        let mut locator = DiskLocator::new(repository.root());
        let mut files = Vec::new();
        for name in listing.split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
            let path = path_bytes::to_string(name);
            if path.ends_with('/') {
                let path = excerpt(&path, 80);
                notes.push(format!("`{path}` is a repository of its own, and is left out"));
            } else if let Some(file) = locator.locate(&path)? {
                files.push((name.to_vec(), file));
            }
        }
        Ok(Self(files))
    }

    /// Moves the files of at most `LARGE_BYTES` from this list into a temporary copy of the index,
    /// so that git includes them in its diff. No object is written: git reads an index entry that
    /// has no time stamp from the working tree, whatever its id.
    pub(super) fn move_into_overlay(
        &mut self,
        repository: &Repository,
    ) -> Result<Option<Repository>> {
        let mut entries = Vec::new();
        for (name, file) in self.0.extract_if(.., |(_, file)| file.size() <= LARGE_BYTES) {
            entries.extend(format!("{} {}\t", file.kind().mode(), repository.empty_tree()).bytes());
            entries.extend(name);
            entries.push(0);
        }
        if entries.is_empty() {
            return Ok(None);
        }
        let overlay = repository.overlay()?;
        let args = ["update-index", "-z", "--index-info"];
        overlay.git_for_working_tree().call(&args).input(entries).run()?;
        Ok(Some(overlay))
    }

    /// Returns a diff that adds each file. `size` is the size of the diff so far, which counts
    /// towards the limit, and `tree` is the working tree.
    pub(super) fn into_diffs(
        self,
        mut size: usize,
        tree: &Snapshot,
        cancel: &Cancel,
    ) -> Result<Vec<FileDiff>> {
        let mut diffs = Vec::with_capacity(self.0.len());
        for (name, file) in self.0 {
            cancel.check()?;
            let path = path_bytes::to_string(&name);
            let bytes = if tree.behind_filter(&path)?.is_some() {
                None
            } else {
                let hint = "check its permissions, or have git ignore it";
                file.read_if_text().map_err(|failure| failure.hint(hint))?
            };
            let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
            let diff = addition(path, &file, text.as_deref());
            size += diff.size();
            if size > MAX_DIFF_BYTES {
                return Err(diff_too_large());
            }
            diffs.push(diff);
        }
        Ok(diffs)
    }
}

/// Builds the diff that adds one file. If `text` is `None`, the file is marked as binary, which
/// makes the caller read it again in full.
fn addition(path: String, file: &DiskFile, text: Option<&str>) -> FileDiff {
    let mut diff = FileDiff::new(path, Status::Added);
    diff.kind = match text {
        None => FileKind::Binary,
        Some(_) if file.is_link() => FileKind::Link,
        Some(_) => FileKind::Text,
    };
    diff.hunks.extend(text.filter(|text| !text.is_empty()).map(all_added));
    diff.added = diff.hunks.first().map_or(0, |hunk| hunk.new_len);
    diff.header = write_header(&diff, file.kind().mode()).into();
    diff
}

fn all_added(text: &str) -> Hunk {
    let lines = text.split_inclusive('\n');
    let count = lines.clone().count();
    let mut body = String::with_capacity(text.len() + count + 64);
    let span = if count == 1 { "1".to_owned() } else { format!("1,{count}") };
    body.extend(["@@ -0,0 +", &span, " @@\n"]);
    body.extend(lines.flat_map(|line| ["+", line]));
    if !text.ends_with('\n') {
        body.push_str("\n\\ No newline at end of file\n");
    }
    Hunk {
        old_start: OldLine(0),
        old_len: 0,
        new_start: NewLine(1),
        new_len: u32::try_from(count).unwrap_or(u32::MAX),
        text: body.into(),
    }
}
