//! Whole files in the form of a change, for reviewing code that has not changed.

use junior_base::{Cancel, Failure, Result};

use super::reread::reread;
use crate::parse::write_header;
use crate::{Change, FileDiff, MAX_DIFF_BYTES, Snapshot, Status, UnreadableFile};

impl Snapshot {
    /// Returns a change that adds these files. A file for which `is_wanted` returns false is listed
    /// without its content.
    pub fn as_added(
        &self,
        paths: impl IntoIterator<Item = String>,
        is_wanted: impl Fn(&str) -> bool,
        cancel: &Cancel,
    ) -> Result<Change> {
        let (mut change, mut size, nothing) = (Change::default(), 0, Self::empty());
        for path in paths {
            cancel.check()?;
            let mut file = FileDiff::new(path, Status::Added);
            file.header = write_header(&file, "100644").into();
            let read = is_wanted(&file.path).then(|| reread(&mut file, &nothing, self));
            let unreadable = match read {
                Some(Err(failure)) if failure.is_cancelled() => return Err(failure),
                Some(Err(failure)) => Some(failure.message),
                Some(Ok(reason)) => reason,
                None => None,
            };
            size += file.size();
            if size > MAX_DIFF_BYTES {
                let limit = MAX_DIFF_BYTES >> 20;
                return Err(Failure::usage(format!("the files hold over {limit} MiB of text"))
                    .hint("name fewer, or leave data out with `--exclude`"));
            }
            match unreadable {
                Some(reason) => change.unreadable.push(UnreadableFile::new(&file.path, reason)),
                None => change.files.push(file),
            }
        }
        change.set_aside_pointers();
        Ok(change)
    }

    /// Whether the snapshot has this file. Outside a repository, the check does not list any
    /// folder.
    pub fn has_file(&self, path: &str) -> Result<bool> {
        Ok(self.start(path, 0)?.is_some())
    }
}
