//! Reads the diff of many files from two git processes, because one uses only one core.
//!
//! The first process starts as usual. If its diff turns out to be long, a second one starts at a
//! file near the middle. If the second is printing by the time that the first reaches this file,
//! the first is stopped. Otherwise the first prints the whole diff, and the second is stopped. Both
//! compare the whole of the two commits, so they find the same renames.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::OnceLock;
use std::thread;

use junior_base::Result;

use super::diff_command::{DiffCommand, finish};
use crate::git::RunningGit;
use crate::parse::GitDiffParser;
use crate::{Change, FileDiff, path_bytes};

/// A diff counts as long once this many of its files have been read.
const LONG_AFTER_FILES: usize = 40;
/// About as many files as the first process prints before the second is under way.
const HEAD_START_FILES: usize = 250;

/// Reads the change that `first`, a running `command`, prints.
pub(super) fn read(first: RunningGit, mut command: DiffCommand) -> Result<Change> {
    let (stop_second, halfway) = (command.git.cancel().child(), OnceLock::new());
    command.git = command.git.with_cancel(&stop_second);
    let mut parser = GitDiffParser::default();
    thread::scope(|scope| {
        let mut second = None;
        let flow = first.stream_until(&mut |piece| {
            let known = parser.files().len();
            parser.push(piece);
            if parser.files().len() >= LONG_AFTER_FILES {
                second.get_or_insert_with(|| scope.spawn(|| read_second_half(&command, &halfway)));
            }
            let start = halfway.get().and_then(|path| start_of(path, parser.files(), known));
            start.and_then(|start| Some((start, second.take()?))).map_or(Continue(()), Break)
        });
        if !matches!(flow, Ok(Break(_))) {
            stop_second.cancel();
        }
        match flow? {
            Continue(ended) => ended.success().map(drop),
            Break((start, second)) => {
                let rest = second.join().expect("reading a diff does not panic");
                rest.map(|rest| parser.continue_with(start, rest))
            }
        }
    })?;
    finish(parser)
}

/// Reads the diff from a file near the middle on, and sets `halfway` to that file's path as soon as
/// git prints something. It reads nothing if there are too few files to share.
fn read_second_half(command: &DiffCommand, halfway: &OnceLock<String>) -> Result<GitDiffParser> {
    let listing = command.list_paths().run()?;
    let later: Vec<String> = path_bytes::fields(&listing).skip(HEAD_START_FILES).collect();
    let mut parser = GitDiffParser::default();
    // A name that is not ASCII may not reach git as the same bytes.
    if let Some(path) = later[later.len() / 2..].iter().find(|path| path.is_ascii()) {
        let diff = command.call(&[&format!("--skip-to={path}")]).start()?;
        let ended = diff.stream(&mut |piece| {
            halfway.get_or_init(|| path.clone());
            parser.push(piece);
        });
        ended?.success()?;
    }
    Ok(parser)
}

/// The index at which the patches of `path` start, if that is `from` or later. A file that became a
/// link has two patches.
fn start_of(path: &str, files: &[FileDiff], from: usize) -> Option<usize> {
    let at = (from..files.len()).find(|&at| files[at].path == path)?;
    files[..at].last().is_none_or(|before| before.path != path).then_some(at)
}
