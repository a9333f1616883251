//! Resolves the paths in a linter's report to the project's files.
//!
//! A linter may have run in a subfolder, in a container, in another checkout or on Windows. So for
//! each run, the base folder is the one under which the most paths name existing files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use percent_encoding::percent_decode_str;

use super::{LinterRun, SarifReport};

/// The most leading folders that are stripped from an absolute path to find the checkout's root.
const MAX_ROOT_DEPTH: usize = 32;
/// Folders of dependencies. An `index.js` below one must not match the project's `index.js`.
const DEPENDENCY_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "vendor"];

/// What is known of the project that a report is about.
pub struct ProjectPaths<'a> {
    pub root: &'a Path,
    /// The folders that the linter may have run in, the likeliest first. The root is tried last.
    pub folders: &'a [&'a Path],
    /// Whether the project has a file of this name.
    pub has_file: &'a dyn Fn(&str) -> bool,
}

/// A path as a report gives it: decoded, and without `.`. Only its first names can be `..`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ReportedPath {
    is_absolute: bool,
    names: Vec<String>,
}

impl ReportedPath {
    pub(super) fn of_uri(uri: &str) -> Self {
        let has_scheme = uri.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("file:"));
        let path = if has_scheme { &uri[5..] } else { uri };
        Self::of_text(&percent_decode_str(path).decode_utf8_lossy())
    }

    fn of_text(path: &str) -> Self {
        let is_absolute = path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
        Self { is_absolute, names: Vec::new() }.extended(path.split(['/', '\\']))
    }

    fn of_folder(folder: &Path) -> Self {
        Self::of_text(&folder.to_string_lossy())
    }

    /// This path, where a relative one starts from `base`.
    pub(super) fn under(&self, base: &Self) -> Self {
        if self.is_absolute {
            return self.clone();
        }
        base.clone().extended(self.names.iter().map(String::as_str))
    }

    fn extended<'a>(mut self, names: impl Iterator<Item = &'a str>) -> Self {
        for name in names.filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." && self.names.last().is_some_and(|last| last != "..") {
                self.names.pop();
            } else {
                self.names.push(name.to_owned());
            }
        }
        self
    }

    /// The path from the folder with these names, if it is in there.
    fn below(&self, folder: &[String]) -> Option<String> {
        Some(self.names.strip_prefix(folder)?.join("/"))
    }
}

impl SarifReport {
    /// Finds the project's file for each result, and returns how many results have one.
    pub fn resolve_paths(&mut self, project: &ProjectPaths<'_>) -> usize {
        self.runs.iter_mut().map(|run| project.resolve(run)).sum()
    }
}

impl ProjectPaths<'_> {
    fn resolve(&self, run: &mut LinterRun) -> usize {
        let root = ReportedPath::of_folder(self.root);
        let paths = run.results.iter().filter_map(|result| result.reported_path.as_ref());
        let (absolute, relative): (BTreeSet<_>, BTreeSet<_>) = paths.partition(|it| it.is_absolute);
        let (checkout, folder) = (self.checkout(&absolute, &root), self.folder(&relative, &root));
        for result in &mut run.results {
            let path = result.reported_path.as_ref().and_then(|path| {
                let start = if path.is_absolute { &checkout } else { &root.names };
                path.under(&folder).below(start)
            });
            result.path = path.filter(|path| (self.has_file)(path));
        }
        run.results.iter().filter(|result| result.path.is_some()).count()
    }

    /// The folder that the relative paths start from.
    fn folder(&self, paths: &BTreeSet<&ReportedPath>, root: &ReportedPath) -> ReportedPath {
        let explained = |folder: &ReportedPath| {
            let inside = paths.iter().filter_map(|path| path.under(folder).below(&root.names));
            Reverse(inside.filter(|path| (self.has_file)(path)).count())
        };
        let folders = self.folders.iter().map(|folder| ReportedPath::of_folder(folder));
        folders.chain([root.clone()]).min_by_key(explained).unwrap_or_default()
    }

    /// The root of the checkout that the absolute paths are in.
    fn checkout(&self, paths: &BTreeSet<&ReportedPath>, root: &ReportedPath) -> Vec<String> {
        if paths.iter().any(|path| path.names.starts_with(&root.names)) {
            return root.names.clone();
        }
        let mut explained: BTreeMap<&[String], usize> = BTreeMap::new();
        for ReportedPath { names, .. } in paths {
            let dependency = names.iter().position(|name| DEPENDENCY_FOLDERS.contains(&&**name));
            for depth in 0..names.len().min(dependency.map_or(MAX_ROOT_DEPTH, |at| at + 1)) {
                if (self.has_file)(&names[depth..].join("/")) {
                    *explained.entry(&names[..depth]).or_default() += 1;
                }
            }
        }
        let best = explained.into_iter().min_by_key(|&(root, count)| (Reverse(count), root.len()));
        best.map_or(&*root.names, |(root, _)| root).to_vec()
    }
}
