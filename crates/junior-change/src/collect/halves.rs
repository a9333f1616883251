//! Reads the diff of many files from two git processes, because one uses only one core.
//!
//! The first process starts as usual. If its diff turns out to be long, a second one starts at a
//! file near the middle, and the first is stopped when it reaches that file. Both compare the whole
//! of the two commits, so they find the same renames.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use junior_base::Result;

use super::diff_command::{DiffCommand, finish, parse};
use crate::git::RunningGit;
use crate::limits::{MAX_DIFF_BYTES, diff_too_large};
use crate::parse::GitDiffParser;
use crate::{Change, FileDiff, path_bytes};

/// A diff counts as long once this many of its files have been read.
const LONG_AFTER_FILES: usize = 20;
/// About as many files as the first process prints before the second is under way.
const HEAD_START_FILES: usize = 250;

/// Reads the change that `first`, a running `command`, prints.
pub(super) fn read(first: RunningGit, command: &DiffCommand) -> Result<Change> {
    let (mut parser, mut search) = (GitDiffParser::default(), None);
    let flow = first.stream_until(&mut |piece| {
        parser.push(piece);
        if parser.files().len() < LONG_AFTER_FILES {
            return Continue(());
        }
        search.get_or_insert_with(|| HalfwaySearch::start(command.clone())).look_in(parser.files())
    })?;
    match flow {
        Continue(ended) => drop(ended.success()?),
        Break((count, second)) => {
            let rest = second.reader.join().expect("reading a diff does not panic")?;
            parser.continue_with(count, rest);
        }
    }
    let change = finish(parser)?;
    let size: usize = change.files.iter().map(FileDiff::size).sum();
    if size > MAX_DIFF_BYTES { Err(diff_too_large()) } else { Ok(change) }
}

/// The second process, whose output another thread is reading.
struct SecondHalf {
    first_path: String,
    reader: JoinHandle<Result<GitDiffParser>>,
}

impl SecondHalf {
    /// Returns `None` if there are too few files to share. It also does if git fails, because the
    /// first process then prints the whole diff or reports the cause.
    fn start(command: &DiffCommand) -> Option<Self> {
        let listing = command.list_paths().run().ok()?;
        let paths: Vec<String> = path_bytes::fields(&listing).collect();
        let later = paths.get(HEAD_START_FILES..)?;
        // Other names may not reach git as the same bytes.
        let first_path = later[later.len() / 2..].iter().find(|path| path.is_ascii())?.clone();
        let diff = command.call(&[&format!("--skip-to={first_path}")]).start().ok()?;
        Some(Self { first_path, reader: thread::spawn(|| parse(diff)) })
    }
}

/// Looks among the first process's files for the one at which the second has started.
struct HalfwaySearch {
    starting: Receiver<SecondHalf>,
    started: Option<SecondHalf>,
    /// How many files are known to come before the second half.
    checked: usize,
}

impl HalfwaySearch {
    fn start(command: DiffCommand) -> Self {
        let (sender, starting) = mpsc::channel();
        thread::spawn(move || SecondHalf::start(&command).map(|half| sender.send(half).is_ok()));
        Self { starting, started: None, checked: 0 }
    }

    /// Breaks with the second half and the number of `files` before it, once they reach it.
    fn look_in(&mut self, files: &[FileDiff]) -> ControlFlow<(usize, SecondHalf)> {
        let Some(half) = self.started.take().or_else(|| self.starting.try_recv().ok()) else {
            return Continue(());
        };
        if let Some(offset) = files[self.checked..].iter().position(|it| it.path == half.first_path)
        {
            return Break((self.checked + offset, half));
        }
        (self.started, self.checked) = (Some(half), files.len());
        Continue(())
    }
}
