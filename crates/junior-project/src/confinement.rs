//! Applies `confine_project`, which lets a project's settings file adjust its review but not run
//! programs, choose models or read outside files.

use std::path::Path;

use junior_base::Result;
use junior_settings::scalar::listed;
use junior_settings::{Layer, Removed};

use crate::files::{PathState, ProjectFiles};

/// Whether `path`, with its links followed, is a file of the trusted revision.
pub(crate) fn is_committed(files: &ProjectFiles, path: &Path) -> Result<bool> {
    Ok(matches!(files.resolve(path)?.state, PathState::File { .. }))
}

/// Removes the settings that the file `name` may not set. Returns notices for the review's summary,
/// because the project's owners may not see the log.
pub(crate) fn confine(layer: &mut Layer, name: &str, files: &ProjectFiles) -> Result<Vec<String>> {
    let Removed { keys, files } = layer.confine(|path| is_committed(files, path))?;
    let mut notices = Vec::new();
    if !keys.is_empty() {
        let keys = listed(keys);
        notices
            .push(format!("Ignored in `{name}`, since a repository cannot set it here: {keys}."));
    }
    if !files.is_empty() {
        let keys = listed(files);
        notices.push(format!(
            "Ignored in `{name}`: a file in {keys} that the target branch does not hold."
        ));
    }
    Ok(notices)
}
