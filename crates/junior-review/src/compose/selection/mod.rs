//! Chooses which of the changed files a model reads, and says why each of the others is skipped.
//!
//! A change cannot exempt its own code. A file is skipped only if it is a lock file or binary data,
//! if the user's settings leave it out, or if the trusted revision already treats it or its folder
//! as generated or vendored and the change did not move it there. Any other file that looks
//! generated is read after the rest, and counts as cut if no room is left.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use junior_base::Result;
use junior_change::{Change, FileDiff, FileKind, ReviewAttributes, Status};

use super::generated::{self, Sign};
use super::{Globs, kinds};
use crate::{NotReviewed, Omission};

/// The user's `include` and `exclude` settings.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub include: Globs,
    pub exclude: Globs,
}

/// The project's files in the trusted revision, which the change's author did not write.
///
/// [`select`] asks only about files that look generated, so an implementation can put off finding
/// that revision until the first question.
pub trait TrustedFiles {
    /// What `.gitattributes` says about a path, which need not exist.
    fn attributes(&self, path: &str) -> Result<ReviewAttributes>;

    fn has_file(&self, path: &str) -> Result<bool>;

    fn has_folder(&self, path: &str) -> Result<bool>;

    /// A file's text; `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<Arc<str>>>;
}

/// The files of a change that a model is to read, and the reason for each one that it is not.
///
/// Only `files` depends on the order of the change. To apply a selection to a part of the change,
/// replace `files` and keep the rest.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Indices into the change's files, in its order.
    pub files: Vec<usize>,
    /// The paths of the selected files that get room only after all the others have theirs.
    pub read_last: BTreeSet<String>,
    pub left_out: Vec<NotReviewed>,
}

impl Selection {
    /// Selects every file of `change`.
    pub fn all(change: &Change) -> Self {
        Self { files: (0..change.files.len()).collect(), ..Self::default() }
    }
}

/// What is done with one changed file.
enum Treatment {
    Read,
    ReadLast,
    /// Skipped for this reason, unless every file of the change would be skipped.
    Skip(String),
    /// The user's settings leave it out.
    Exclude(&'static str),
}

/// Decides which files of `change` are reviewed.
pub fn select(change: &Change, filter: &Filter, trusted: &dyn TrustedFiles) -> Result<Selection> {
    let selector = Selector::new(change, filter, trusted)?;
    let treatments = change.files.iter().map(|file| selector.treatment(file));
    let treatments = treatments.collect::<Result<Vec<_>>>()?;
    let skips_all = treatments.iter().all(|treatment| matches!(treatment, Treatment::Skip(_)));
    let mut selection = Selection::default();
    for (index, (file, treatment)) in change.files.iter().zip(treatments).enumerate() {
        let reason = match treatment {
            Treatment::Exclude(reason) => Some(reason.to_owned()),
            Treatment::Skip(reason) if !skips_all => Some(reason),
            Treatment::Read | Treatment::ReadLast | Treatment::Skip(_) => {
                selection.files.push(index);
                if matches!(treatment, Treatment::ReadLast) {
                    selection.read_last.insert(file.path.clone());
                }
                (file.kind == FileKind::Binary)
                    .then(|| "binary file: only its name was sent".into())
            }
        };
        selection.left_out.extend(reason.map(|reason| NotReviewed {
            path: file.path.clone(),
            reason,
            kind: Omission::Skipped,
        }));
    }
    selection.left_out.extend(change.unreadable.iter().map(|file| {
        let (reason, kind) = match filter.why_left_out(&[&file.path]) {
            Some(reason) => (reason.to_owned(), Omission::Skipped),
            None => (file.reason.clone(), Omission::Cut),
        };
        NotReviewed { path: file.path.clone(), reason, kind }
    }));
    Ok(selection)
}

impl Filter {
    /// Why the user's settings leave out a file that has these names, if they do.
    pub fn why_left_out(&self, names: &[&str]) -> Option<&'static str> {
        if names.iter().all(|name| self.exclude.matches(name)) {
            return Some("excluded");
        }
        let is_included =
            self.include.is_empty() || names.iter().any(|name| self.include.matches(name));
        (!is_included).then_some("not included")
    }
}

/// Decides the `Treatment` of each changed file.
struct Selector<'a> {
    filter: &'a Filter,
    trusted: &'a dyn TrustedFiles,
    /// The names of the deleted files that are read. Git reports a move with heavy edits as a
    /// deletion and an addition.
    deleted_source: HashSet<&'a str>,
}

impl<'a> Selector<'a> {
    fn new(change: &'a Change, filter: &'a Filter, trusted: &'a dyn TrustedFiles) -> Result<Self> {
        let mut selector = Self { filter, trusted, deleted_source: HashSet::new() };
        for file in change.files.iter().filter(|file| file.status == Status::Deleted) {
            if matches!(selector.treatment(file)?, Treatment::Read) {
                selector.deleted_source.insert(kinds::split(&file.path).1);
            }
        }
        Ok(selector)
    }

    fn treatment(&self, file: &FileDiff) -> Result<Treatment> {
        // Moving a file into an excluded folder must not take its edits out of the review.
        if let Some(reason) = self.filter.why_left_out(&[&file.path, file.path_before()]) {
            return Ok(Treatment::Exclude(reason));
        }
        if !self.filter.include.is_empty() {
            return Ok(Treatment::Read);
        }
        match file.kind {
            FileKind::Binary => return Ok(Treatment::Skip("binary file".into())),
            // A link or a submodule is only one line, but it can point anywhere, so it is read.
            FileKind::Link | FileKind::Submodule => return Ok(Treatment::Read),
            FileKind::Text => {}
        }
        Ok(match self.treatment_at(file, &file.path)? {
            Treatment::Read => Treatment::Read,
            _ if self.was_moved_from_source(file)? => Treatment::Read,
            treatment => treatment,
        })
    }

    /// How `file` would be treated if it had always been at `path`.
    fn treatment_at(&self, file: &FileDiff, path: &str) -> Result<Treatment> {
        let attributes = self.trusted.attributes(path)?;
        if attributes.generated == Some(true) {
            return Ok(Treatment::Skip("generated file, by `.gitattributes`".into()));
        }
        if attributes.vendored == Some(true) {
            return Ok(Treatment::Skip("vendored file, by `.gitattributes`".into()));
        }
        let is_opted_in = attributes.generated == Some(false);
        if generated::is_lock_file(path) && !is_opted_in {
            return Ok(Treatment::Skip("lock file".into()));
        }
        let mut signs = generated::signs(file, path);
        signs.retain(|sign| {
            let is_own_code = attributes.vendored == Some(false);
            !(is_opted_in || is_own_code && matches!(sign, Sign::VendorFolder(_)))
        });
        for &sign in &signs {
            if self.is_confirmed(sign, file)? {
                return Ok(Treatment::Skip(format!("{} file", sign.adjective())));
            }
        }
        // Honour `-diff` only for a file that already existed. Otherwise `*.png binary` would hide
        // a new script that is named like an image.
        let hides_diff = attributes.no_diff == Some(true) && !is_opted_in;
        if hides_diff && self.existed(file)? {
            return Ok(Treatment::Skip("marked `-diff` in `.gitattributes`".into()));
        }
        // Ignore a banner or a long line that the change adds to an existing file.
        let is_in_text = |sign: &Sign<'_>| matches!(sign, Sign::Banner | Sign::MinifiedText);
        let looks_generated = hides_diff
            || signs.iter().any(|sign| file.status == Status::Added || !is_in_text(sign));
        Ok(if looks_generated { Treatment::ReadLast } else { Treatment::Read })
    }

    /// Whether the trusted revision shows the same sign.
    fn is_confirmed(&self, sign: Sign<'_>, file: &FileDiff) -> Result<bool> {
        let trusted_text = || -> Result<Arc<str>> {
            let text =
                if self.existed(file)? { self.trusted.read(file.path_before())? } else { None };
            Ok(text.unwrap_or_default())
        };
        Ok(match sign {
            Sign::VendorFolder(folder) | Sign::GeneratedFolder(folder) => {
                self.trusted.has_folder(folder)?
            }
            Sign::LockName | Sign::MinifiedName | Sign::GeneratedName => self.existed(file)?,
            Sign::MinifiedText => generated::is_minified(trusted_text()?.lines()),
            Sign::Banner => generated::has_banner(trusted_text()?.lines()),
        })
    }

    fn existed(&self, file: &FileDiff) -> Result<bool> {
        Ok(file.status != Status::Added && self.trusted.has_file(file.path_before())?)
    }

    /// Whether the change moved or copied `file` from a place where it would not be skipped.
    fn was_moved_from_source(&self, file: &FileDiff) -> Result<bool> {
        if let Some(old_path) = &file.old_path {
            return Ok(!matches!(self.treatment_at(file, old_path)?, Treatment::Skip(_)));
        }
        let name = kinds::split(&file.path).1;
        Ok(file.status == Status::Added && self.deleted_source.contains(name))
    }
}
