//! Git and unified diffs: what changed, and what a file holds at a revision.

mod collect;
mod content;
mod contents;
mod git;
mod limits;
mod line_diff;
mod model;
mod parse;
mod path_bytes;
mod repository;
mod snapshot;
mod source;
mod unreadable;

pub use collect::{Collected, SourceChoice};
pub use contents::{Contents, Side};
pub use git::Remote;
pub use limits::{MAX_DIFF_BYTES, MAX_FILE_BYTES};
pub use line_diff::changed_ranges;
pub use model::{
    Change, DiffLine, FileDiff, FileKind, Hunk, LineKind, NewLine, OldLine, SharedText, Status,
    UnreadableFile,
};
pub use parse::{ParsedInput, decode_input, parse_diff, parse_diff_bytes, parse_input};
pub use repository::{MirrorTurn, Repository};
pub use snapshot::{
    EntryKind, PathPattern, ReviewAttributes, Revision, SearchMatch, Snapshot, TreeEntry,
};
pub use source::Source;
