//! Resolves the path that a model wrote to a file of the project.

use junior_change::Side;

use super::Code;

/// The most trailing parts of an absolute path that are tried. Each try reads a file.
const MAX_FOLDERS: usize = 32;
const MAX_BYTES: usize = 4096;

impl Code<'_> {
    /// The file's name in the project, after any rename; `None` where there is no such file.
    pub(crate) fn resolve(&self, written: &str) -> Option<String> {
        if written.len() > MAX_BYTES {
            return None;
        }
        self.existing(written).or_else(|| {
            let path = tidy(written);
            guesses(&path).into_iter().find_map(|guess| self.existing(guess))
        })
    }

    /// The only changed file whose path ends with `written`. Treat it as a guess until the
    /// finding's quote is found in it.
    pub(crate) fn ending_with(&self, written: &str) -> Option<String> {
        let ending = tidy(written);
        let path = self.path_named(last_name(&ending))?;
        path.strip_suffix(&ending)?.ends_with('/').then(|| path.to_owned())
    }

    fn existing(&self, path: &str) -> Option<String> {
        match self.diff(path) {
            Some(diff) => Some(diff.path.clone()),
            None => self.document(Side::New, path).map(|_| path.to_owned()),
        }
    }
}

/// Removes quotes, a leading `file://` and a trailing `:12`, and normalises separators to `/`.
fn tidy(written: &str) -> String {
    let mut path = written.trim().trim_matches(['`', '"', '\'']);
    path = path.strip_prefix("file://").unwrap_or(path);
    while let Some((before, line)) = path.rsplit_once([':', '#'])
        && line.ends_with(|c: char| c.is_ascii_digit())
        && line.chars().all(|c| c.is_ascii_digit() || matches!(c, 'L' | '-'))
    {
        path = before;
    }
    let root = if path.starts_with(['/', '\\']) { "/" } else { "" };
    let names: Vec<_> = path.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")).collect();
    format!("{root}{}", names.join("/"))
}

/// The project paths that `path` may mean, longest first: each tail of an absolute path, or a
/// relative path with and without a diff's `a/` or `b/`.
fn guesses(path: &str) -> Vec<&str> {
    if path.starts_with('/') || path.get(1..3) == Some(":/") {
        let tails = path.rmatch_indices('/').take(MAX_FOLDERS).map(|(at, _)| &path[at + 1..]);
        let mut tails: Vec<_> = tails.collect();
        tails.reverse();
        return tails;
    }
    [Some(path), path.strip_prefix("a/"), path.strip_prefix("b/")].into_iter().flatten().collect()
}

pub(super) fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `path` is a plain relative path that cannot lead out of the project or into `.git`.
pub(super) fn is_inside(path: &str) -> bool {
    !path.contains(['\0', '\n', '\\'])
        && path.get(1..3) != Some(":/")
        && path.split('/').all(|name| !matches!(name, "" | "." | ".." | ".git"))
}
