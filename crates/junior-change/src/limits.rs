//! How much input is accepted. The limits keep a run within 1 GiB of memory.

use junior_base::Failure;

/// The largest diff that is accepted. Reading stops as soon as a diff exceeds it.
pub const MAX_DIFF_BYTES: usize = 64 << 20;

/// The largest file that is read into memory. A review lists a larger file as unread.
pub const MAX_FILE_BYTES: usize = 50 << 20;

/// The largest text that junior diffs itself, without git.
pub(crate) const MAX_COMPARED_BYTES: usize = 16 << 20;
pub(crate) const MAX_COMPARED_LINES: usize = 500_000;

const REVIEW_LESS: &str =
    "review less at once with `--source` or `--base-sha`, or have git ignore data files";

pub(crate) fn diff_too_large() -> Failure {
    Failure::usage(format!("the diff is larger than the limit of {} MiB", MAX_DIFF_BYTES >> 20))
        .hint(REVIEW_LESS)
}

pub(crate) fn over_file_limit() -> String {
    format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)
}

pub(crate) fn file_too_large(path: &str) -> Failure {
    Failure::usage(format!("`{path}` is {}", over_file_limit()))
        .hint("leave it out with `--exclude`")
}

pub(crate) fn fits_in_memory(size: u64) -> bool {
    size <= MAX_FILE_BYTES as u64
}
