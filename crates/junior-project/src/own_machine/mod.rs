//! Checks what the commits under review would make junior do on the user's own machine.

mod consent;
mod untrusted_changes;

use std::rc::Rc;

use junior_base::Result;
use junior_change::{Repository, Revision};
use junior_settings::Settings;
use junior_settings::scalar::listed;

use crate::Reporter;
use crate::config::{ConfigLoader, ConfigScope};
use crate::files::{FileView, ProjectFiles, TreeIndex};
use crate::runbook::RunbookManifest;
use crate::texts::named_files;
use crate::trust::merge_base;
pub(crate) use untrusted_changes::written_paths;
use untrusted_changes::{ProjectVersion, VersionComparison, words_as_paths};

/// Warns about the settings that the branch changed, and asks the user before anything that could
/// do harm. It runs git only if the run uses a file or link of the project.
pub(crate) fn check_branch(
    config: &ConfigLoader<'_>,
    (settings, user): (&Settings, &Settings),
    runbook: Option<&RunbookManifest>,
    (repository, target): (&Repository, Option<&str>),
    reporter: &dyn Reporter,
) -> Result<()> {
    if !depends_on_project(config.files, settings)? {
        return Ok(());
    }
    let env = &config.request.env;
    let Some(trusted) = merge_base(repository, target)? else { return Ok(()) };
    let Some(head) = repository.resolve("HEAD")?.filter(|head| *head != trusted) else {
        return Ok(());
    };
    let root = Some(repository.root());
    let head = Rc::new(TreeIndex::of(repository, Revision::Commit(head))?);
    let tree = TreeIndex::of(repository, Revision::Commit(trusted))?;
    let trusted_files =
        ProjectFiles::new(root, FileView::Trusted { tree, checkout: Rc::clone(&head) });
    let head_files = ProjectFiles::new(root, FileView::Head(head));

    // If a version's settings cannot be read, assume that the branch set every project setting.
    let load = |files| {
        ConfigLoader { files, ..*config }.load(ConfigScope::All).ok().map(|found| found.settings)
    };
    let (at_head, at_trusted) = (load(&head_files), load(&trusted_files));
    let versions = VersionComparison {
        working: ProjectVersion { files: config.files, settings },
        head: ProjectVersion { files: &head_files, settings: at_head.as_ref().unwrap_or(settings) },
        trusted: ProjectVersion {
            files: &trusted_files,
            settings: at_trusted.as_ref().unwrap_or(user),
        },
    };
    let changes = versions.compare(runbook)?;
    if !changes.steering.is_empty() {
        reporter.warn(&format!(
            "the commits under review alter {}, and so steer their own review; check that they should",
            listed(&changes.steering)
        ));
    }
    consent::obtain(&changes.hazards, repository.root(), env, reporter)
}

fn depends_on_project(files: &ProjectFiles, settings: &Settings) -> Result<bool> {
    let command = settings.llm.command.as_deref().unwrap_or_default();
    let read = (named_files(settings).into_iter().map(|(_, path)| path.to_owned()))
        .chain(words_as_paths(command, &settings.context.project_dir));
    for path in read {
        if files.is_in_project(&path)? {
            return Ok(true);
        }
    }
    for (_, path) in written_paths(files, settings) {
        files.resolve(&path)?;
    }
    Ok(files.touched_the_project())
}
