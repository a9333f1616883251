//! Reads the parts of the user's git configuration that junior needs.

use std::collections::BTreeSet;
use std::path::Path;

use junior_base::Result;

use super::{Git, RunningGit};
use crate::path_bytes;

/// Git's default pattern for the line that it shows as a hunk's heading.
const DEFAULT_HEADING: &str = "^[A-Za-z_$].*";

/// The settings that `git config --list` prints, in order.
#[derive(Clone, Default)]
pub(crate) struct GitConfig(Vec<(String, String)>);

impl GitConfig {
    pub(super) fn ask(git: &Git) -> Result<RunningGit> {
        git.call(&["config", "--list", "-z"]).start()
    }

    pub(super) fn parse(output: &[u8]) -> Self {
        let split = |entry: String| {
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, ""));
            (key.to_owned(), value.to_owned())
        };
        Self(path_bytes::fields(output).map(split).collect())
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub(crate) fn remotes(&self) -> BTreeSet<&str> {
        self.subsections("remote.", &["url"])
    }

    /// `origin`, or failing that the first remote.
    pub(crate) fn main_remote(&self) -> Option<&str> {
        let remotes = self.remotes();
        remotes.get("origin").or(remotes.first()).copied()
    }

    /// Whether any clean filter is defined, as `git lfs install` and `git-crypt unlock` do.
    pub(crate) fn has_filters(&self) -> bool {
        !self.filters().is_empty()
    }

    /// Settings that switch off each custom hunk heading, so that a diff is the same for everyone.
    pub(crate) fn without_headings(&self) -> Vec<(String, String)> {
        let drivers = self.subsections("diff.", &["funcname", "xfuncname"]).into_iter();
        drivers.map(|it| (format!("diff.{it}.xfuncname"), DEFAULT_HEADING.into())).collect()
    }

    /// Settings that switch off each filter whose command names a file of the project in `root`.
    /// The change under review may have edited that file.
    pub(crate) fn without_project_filters(&self, root: &Path) -> Vec<(String, String)> {
        let is_in_project = |word: &str| {
            let file = root.join(word.trim_start_matches('/'));
            let file = if Path::new(word).starts_with(root) { word.into() } else { file };
            file.is_file() && !file.starts_with(root.join(".git"))
        };
        let runs_project_file = |name: &&str| {
            let commands =
                ["clean", "process"].map(|key| self.get(&format!("filter.{name}.{key}")));
            let mut words =
                commands.into_iter().flatten().flat_map(|it| it.split([' ', '"', '\'', ')']));
            words.any(is_in_project)
        };
        let switch_off = |name| {
            [("clean", ""), ("process", ""), ("required", "false")]
                .map(|(key, value)| (format!("filter.{name}.{key}"), value.to_owned()))
        };
        self.filters().into_iter().filter(runs_project_file).flat_map(switch_off).collect()
    }

    fn filters(&self) -> BTreeSet<&str> {
        self.subsections("filter.", &["clean", "process"])
    }

    /// Each `NAME` for which `SECTION.NAME.KEY` is set.
    fn subsections(&self, section: &str, keys: &[&str]) -> BTreeSet<&str> {
        self.0
            .iter()
            .filter_map(|(key, _)| key.strip_prefix(section)?.rsplit_once('.'))
            .filter_map(|(name, key)| keys.contains(&key).then_some(name))
            .collect()
    }
}
