//! The instructions that depend on which folders a change touches: the project's rule files,
//! nested settings files, and earlier dismissals.

mod dismissals;
mod front_matter;
mod nested_settings;
mod rule_files;
mod source;

use std::collections::BTreeSet;

use junior_base::{Environment, Result};
use junior_change::{Change, FileDiff, Snapshot, Status};
use junior_review::filter::IgnoreRule;
use junior_settings::scalar::listed;

use crate::config::PROJECT_FILES;
use crate::files::TreeIndex;
use crate::learned::LEARNED_FILE;
use crate::{Reporter, Trust};
use rule_files::RULE_LOCATIONS;
use source::GuidanceSource;

/// What the reviewer is told about one change, and which of its findings are hidden.
#[derive(Debug, Clone, Default)]
pub struct Guidance {
    /// In the order in which they go into the system prompt.
    pub prompts: Vec<String>,
    pub ignore: Vec<IgnoreRule>,
}

/// A change with its two sides, and the files of it that a model will read.
pub struct ReviewedChange<'a> {
    pub change: &'a Change,
    /// Indices into the change's files.
    pub selected: &'a [usize],
    /// The files of a pull request's earlier findings, whose folders' rules apply too.
    pub earlier_paths: &'a [&'a str],
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
}

/// Reads the files that add to a [`Guidance`].
pub(crate) struct GuidanceLoader<'a> {
    pub trust: &'a Trust,
    pub env: &'a Environment,
    /// The settings files that are in effect for the whole run, and so are not nested ones.
    pub config_files: &'a [String],
    /// The context that is sent anyway. A rule file with the same text is not sent again.
    pub context: &'a [(String, String)],
    pub max_rule_chars: usize,
    pub reporter: &'a dyn Reporter,
}

impl GuidanceLoader<'_> {
    pub(crate) fn add_to(
        &self,
        guidance: &mut Guidance,
        reviewed: &ReviewedChange<'_>,
    ) -> Result<()> {
        let files = reviewed.selected.iter().map(|&index| &reviewed.change.files[index]);
        let paths: Vec<&str> =
            files.flat_map(FileDiff::paths).chain(reviewed.earlier_paths.iter().copied()).collect();
        let folders = folders_of(&paths);
        if !self.any_exists(&folders, reviewed)? {
            return Ok(());
        }
        let source = GuidanceSource::new(self.trust, reviewed.before, reviewed.after)?;
        self.warn_of_unused_edits(reviewed);
        for folder in folders.iter().filter(|folder| self.may_have_nested_settings(folder)) {
            nested_settings::add(guidance, &source, folder, &paths, self.reporter)?;
        }
        if self.max_rule_chars > 0 {
            let mut rules = rule_files::read(&source, &folders, &paths, self.reporter)?;
            let context = self.context.iter().map(|(_, text)| text);
            let sent: Vec<_> = guidance.prompts.iter().chain(context).collect();
            rules.retain(|rule| !sent.iter().any(|text| text.trim() == rule.text));
            guidance.prompts.extend(rule_files::prompt(rules, self.max_rule_chars, self.reporter));
        }
        dismissals::add(guidance, &source, &paths, self.env, self.reporter)
    }

    /// Whether any rule file, nested settings file or dismissals file may apply. On the user's
    /// machine this runs no git command, so the check is cheap for a project that has none.
    fn any_exists(&self, folders: &BTreeSet<&str>, reviewed: &ReviewedChange<'_>) -> Result<bool> {
        let names_in = |folder: &str| {
            let rules = RULE_LOCATIONS.iter().filter(|_| self.max_rule_chars > 0);
            let nested = self.may_have_nested_settings(folder).then_some(PROJECT_FILES);
            rules.map(|location| location.path).chain(nested.into_iter().flatten())
        };
        let mut candidates = (folders.iter())
            .flat_map(|folder| names_in(folder).map(move |name| format!("{folder}{name}")))
            .chain([LEARNED_FILE.to_owned()]);
        let listed = match self.trust {
            Trust::OwnMachine { repository, .. } | Trust::Change { repository } => {
                let removed = reviewed.change.files.iter();
                let mut removed = removed
                    .filter(|file| file.status == Status::Deleted || file.old_path.is_some());
                return Ok(repository.is_bare()
                    || candidates.any(|path| repository.root().join(path).exists())
                    || removed.any(|file| is_guidance_file(file.path_before())));
            }
            Trust::Revision { snapshot, .. } => snapshot,
            Trust::NoRepository => reviewed.before,
        };
        let tree = TreeIndex::new(listed.clone())?;
        Ok(candidates.any(|path| tree.entry(&path).is_some() || tree.has_folder(&path)))
    }

    fn may_have_nested_settings(&self, folder: &str) -> bool {
        let is_its_file = |path: &String| {
            path.strip_prefix(folder).is_some_and(|name| PROJECT_FILES.contains(&name))
        };
        !folder.is_empty() && !self.config_files.iter().any(is_its_file)
    }

    /// Warns that the change's edits to rule files are not used. That may surprise the user,
    /// because on their machine other settings come from the working tree.
    fn warn_of_unused_edits(&self, reviewed: &ReviewedChange<'_>) {
        if self.max_rule_chars == 0 || !matches!(self.trust, Trust::OwnMachine { .. }) {
            return;
        }
        let paths = reviewed.change.files.iter().map(|file| file.path.as_str());
        let edited: Vec<_> = paths.filter(|path| rule_files::is_rule_file(path)).take(10).collect();
        if !edited.is_empty() {
            self.reporter.warn(&format!(
                "the change's edits to {} count once they are merged, or with `--trust-change`",
                listed(edited)
            ));
        }
    }
}

/// Whether `path` has the name of a file that instructs the reviewer about its folder.
pub(crate) fn is_guidance_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    path == LEARNED_FILE || PROJECT_FILES.contains(&name) || rule_files::is_rule_file(path)
}

/// The root, as an empty string, and each folder above one of `paths`, with a final `/`. A folder
/// comes before those inside it.
fn folders_of<'a>(paths: &[&'a str]) -> BTreeSet<&'a str> {
    let above = |path: &'a str| path.match_indices('/').map(move |(slash, _)| &path[..=slash]);
    paths.iter().copied().flat_map(above).chain([""]).collect()
}
