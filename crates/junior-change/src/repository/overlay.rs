//! A view of a repository in which files can be staged without changing the repository.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use junior_base::{Failure, Result, Scratch};

use super::Repository;
use crate::git::DiscoveredRepository;

impl Repository {
    /// This repository with a copy of its index, and a temporary folder for new objects. Both are
    /// removed when the last clone of the result is dropped.
    pub(crate) fn overlay(&self) -> Result<Self> {
        let env = self.git().env();
        let scratch = Scratch::new("objects", env)?;
        let index = scratch.path().join("index");
        copy_with_time(&self.layout().index, &index)
            .map_err(|cause| Failure::io("copy the index to", &index, &cause))?;
        let own = env.path("GIT_OBJECT_DIRECTORY").map(|folder| self.root().join(folder));
        let own = own.unwrap_or_else(|| self.layout().common_dir.join("objects"));
        let info = scratch.path().join("info");
        fs::create_dir(&info)
            .and_then(|()| fs::write(info.join("alternates"), own.as_os_str().as_encoded_bytes()))
            .map_err(|cause| Failure::io("write", &info, &cause))?;
        let git = (self.git().clone())
            .with_variable("GIT_INDEX_FILE", &index)
            .with_variable("GIT_OBJECT_DIRECTORY", scratch.path());
        let (layout, config) = (self.layout().clone(), self.config().clone());
        Ok(Self::new(
            DiscoveredRepository { git, layout, config, answers: Vec::new() },
            Some(scratch),
        ))
    }
}

/// Copies the index and keeps its modification time. Git rechecks files that are as new as the
/// index, and a newer copy would make it miss edits to them.
fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    let modified = match from.metadata() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
        metadata => metadata?.modified()?,
    };
    fs::copy(from, to)?;
    File::options().write(true).open(to)?.set_modified(modified)
}
