//! The change as it is sent to the page: first the list of files, then their hunks on request.

use junior_base::text::grouped;
use junior_base::{Digest, Failure, Result};
use junior_change::{Change, FileDiff, FileKind, Source, Status};
use serde::Serialize;

use super::View;

/// A file's diff with more bytes than this, or more than `EAGER_LINES` lines, loads only on a
/// click.
const EAGER_BYTES: usize = 400_000;
const EAGER_LINES: u32 = 10_000;
/// Once this many bytes load automatically, every further file loads only on a click.
const EAGER_TOTAL: usize = 32_000_000;
/// The most bytes that are sent for one file, or in one response.
pub(super) const MAX_BYTES: usize = 8_000_000;

/// The change that the page shows. `GET change` returns it, and `GET patches` returns its hunks.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Change"))]
pub(crate) struct Listing {
    /// Increases each time the change is chosen or refreshed. Pass it as `change` to `GET patches`
    /// and `GET file`.
    id: u64,
    /// The name of the project's folder.
    project: String,
    /// What is being reviewed, in words, such as "the staged changes".
    description: String,
    /// Which diff of the checkout this is. Null for a pull request or a fixed range of commits.
    #[cfg_attr(test, ts(type = "Source | null"))]
    source: Option<Source>,
    /// The branch that is being reviewed. Empty if there is none.
    branch: String,
    /// The target branch that the change is compared with. Empty if there is none.
    base: String,
    pull_request: Option<Request>,
    /// The notes and warnings that junior gave while it collected the change.
    notes: Vec<String>,
    /// The changed files, in the order of the file tree. `GET patches` takes positions in this
    /// list, counted from 0.
    files: Vec<Row>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PullRequest"))]
struct Request {
    url: String,
    title: String,
}

/// One file of the change, without its hunks.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ChangedFile"))]
pub(super) struct Row {
    #[serde(skip)]
    index: usize,
    pub path: String,
    /// The path that the file was renamed or copied from.
    old_path: Option<String>,
    #[cfg_attr(test, ts(type = "FileStatus"))]
    status: Status,
    #[cfg_attr(test, ts(type = "FileKind"))]
    kind: FileKind,
    /// The number of added lines.
    added: u32,
    /// The number of removed lines.
    removed: u32,
    /// The size of the file's hunks.
    bytes: usize,
    /// When to fetch the file's hunks.
    /// - `eager`: at once.
    /// - `on_request`: when the user asks, because this diff or the whole change is large.
    /// - `never`: the diff is too large for the server to send.
    load: Load,
    /// The change to the file's mode, such as `100644 → 100755`. Null if there is none.
    mode: Option<String>,
    /// A hash of the file's diff. To mark the file as viewed, store it in the draft's `viewed`.
    pub digest: String,
}

/// When a client should fetch a file's hunks.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
enum Load {
    Eager,
    OnRequest,
    Never,
}

impl View {
    pub(crate) fn listing(&self) -> Listing {
        let (session, subject) = (&self.session, self.session.subject());
        let project = session.project_dir().file_name().unwrap_or_default();
        Listing {
            id: self.id,
            project: project.to_string_lossy().into_owned(),
            description: session.origin().description.clone(),
            source: session.origin().source.filter(|_| self.is_live()).map(|source| match source {
                Source::Auto => Source::Branch,
                named => named,
            }),
            branch: subject.source_branch.clone(),
            base: subject.target_branch.clone(),
            pull_request: session
                .pull_request()
                .map(|request| Request { url: request.url().into(), title: subject.title.clone() }),
            notes: self.notes.clone(),
            files: self.rows.clone(),
        }
    }

    /// The hunks of each of these files, by its position in the listing.
    pub(crate) fn patches(&self, positions: &[usize]) -> Result<Vec<String>> {
        let rows: Option<Vec<_>> = positions.iter().map(|&at| self.rows.get(at)).collect();
        let rows = rows.ok_or_else(|| Failure::usage("the change has no such file"))?;
        if rows.iter().map(|row| row.bytes).sum::<usize>() > MAX_BYTES {
            return Err(too_large("that diff"));
        }
        let files = &self.session.subject().change.files;
        let hunks = |row: &&Row| files[row.index].hunks.iter().map(|hunk| &*hunk.text).collect();
        Ok(rows.iter().map(hunks).collect())
    }
}

pub(super) fn too_large(what: &str) -> Failure {
    Failure::usage(format!("{what} is over {} bytes", grouped(MAX_BYTES as u64)))
        .hint("read it in an editor, or with `git diff`")
}

pub(super) fn rows(change: &Change) -> Vec<Row> {
    let mut files: Vec<_> = change.files.iter().enumerate().collect();
    files.sort_by_cached_key(|(_, file)| tree_order(&file.path));
    let mut eager = 0;
    let row = |(index, file): (usize, &FileDiff)| {
        let bytes = file.hunks.iter().map(|hunk| hunk.text.len()).sum();
        let is_small = bytes <= EAGER_BYTES && file.added + file.removed <= EAGER_LINES;
        let load = if bytes > MAX_BYTES {
            Load::Never
        } else if bytes == 0 || (is_small && eager < EAGER_TOTAL) {
            eager += bytes;
            Load::Eager
        } else {
            Load::OnRequest
        };
        let FileDiff { status, kind, added, removed, .. } = *file;
        let (path, old_path) = (file.path.clone(), file.old_path.clone());
        let (mode, digest) = (mode_change(file), digest(file));
        Row { index, path, old_path, status, kind, added, removed, bytes, load, mode, digest }
    };
    files.into_iter().map(row).collect()
}

/// A sort key for paths in the order of the file tree, where folders come before files.
pub(crate) fn tree_order(path: &str) -> Vec<(bool, String, String)> {
    let step = |step: &str| (!step.ends_with('/'), step.to_lowercase(), step.to_owned());
    path.split_inclusive('/').map(step).collect()
}

fn mode_change(file: &FileDiff) -> Option<String> {
    let mode = |prefix| file.header.lines().find_map(|line| line.strip_prefix(prefix));
    Some(format!("{} → {}", mode("old mode ")?, mode("new mode ")?))
}

/// A digest of the file's diff. The header is left out unless there are no hunks, so that staging a
/// file keeps its viewed mark.
fn digest(file: &FileDiff) -> String {
    let pieces = file.pieces().skip(usize::from(!file.hunks.is_empty()));
    pieces.fold(Digest::new().part(&file.path), Digest::part).hex()[..16].to_owned()
}
