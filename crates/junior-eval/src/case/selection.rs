//! Which cases a run measures, and loading each of them.

use std::path::{Path, PathBuf};

use junior_base::text::{excerpt, nearest};
use junior_base::{Environment, Failure, Result};
use junior_engine::{Files, Host};

use super::list::{self, ListedCase};
use super::repositories::RepositoryFinder;
use super::{EvalCase, folder};

/// Where the cases are, and which of them to take.
#[derive(Debug, Default)]
pub struct CaseSelection {
    /// A list of cases, a folder of cases, or one case's folder.
    pub path: PathBuf,
    /// A folder of clones of the repositories that a list names.
    pub repositories: Option<PathBuf>,
    /// Take the cases with these names, and those in `sets`. With neither, take all.
    pub names: Vec<String>,
    pub sets: Vec<String>,
}

/// A case whose files have not been opened yet.
pub(crate) enum CaseEntry {
    Folder { name: String, folder: PathBuf },
    Listed(ListedCase),
}

impl CaseEntry {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Folder { name, .. } | Self::Listed(ListedCase { name, .. }) => name,
        }
    }

    fn set(&self) -> Option<String> {
        match self {
            Self::Folder { folder, .. } => folder::read_manifest(folder).ok()?.set,
            Self::Listed(case) => case.set.clone(),
        }
    }
}

impl CaseSelection {
    pub(crate) fn entries(&self) -> Result<Vec<CaseEntry>> {
        if let Some(clones) = self.repositories.as_ref().filter(|clones| !clones.is_dir()) {
            return Err(Failure::usage(format!("`{}` is not a folder", clones.display()))
                .hint("`--repositories` takes a folder that holds clones"));
        }
        let entries: Vec<_> = if self.path.is_file() {
            list::read(&self.path)?.into_iter().map(CaseEntry::Listed).collect()
        } else {
            let folders = folder::list(&self.path)?.into_iter();
            folders.map(|(name, folder)| CaseEntry::Folder { name, folder }).collect()
        };
        if self.names.is_empty() && self.sets.is_empty() {
            return Ok(entries);
        }
        let sets: Vec<_> = entries.iter().map(CaseEntry::set).collect();
        ensure_known(
            "case",
            &self.names,
            &entries.iter().map(CaseEntry::name).collect::<Vec<_>>(),
        )?;
        ensure_known(
            "set",
            &self.sets,
            &sets.iter().flatten().map(|it| &**it).collect::<Vec<_>>(),
        )?;
        let chosen = entries.into_iter().zip(sets).filter(|(entry, set)| {
            self.names.iter().any(|name| name == entry.name())
                || set.as_ref().is_some_and(|set| self.sets.contains(set))
        });
        Ok(chosen.map(|(entry, _)| entry).collect())
    }

    pub(crate) fn load(
        &self,
        entry: &CaseEntry,
        env: &Environment,
        host: Host<'_>,
    ) -> Result<EvalCase> {
        let listed = match entry {
            CaseEntry::Folder { name, folder } => {
                return folder::load(name, folder, env, host.cancel);
            }
            CaseEntry::Listed(listed) => listed,
        };
        let finder = RepositoryFinder {
            list_folder: self.path.parent().unwrap_or(Path::new("")),
            clones: self.repositories.as_deref(),
            env,
            cancel: host.cancel,
        };
        let collected = finder.open(listed)?.collect_range(&listed.base, &listed.head)?;
        if collected.change.is_empty() {
            return Err(Failure::usage("`base` and `head` hold the same files")
                .hint("`base` is the commit before the change"));
        }
        let case = EvalCase {
            name: listed.name.clone(),
            set: listed.set.clone(),
            title: listed.title.clone(),
            change: collected.change,
            files: Files { before: collected.before, after: collected.after },
            faults: listed.faults.clone(),
        };
        // Only warn: the user may not be able to correct a benchmark's list, and a judge can still
        // match the fault.
        for failure in case.places().filter_map(|place| case.check_place(place).err()) {
            host.warn(format!("`{}`: {}", case.name, failure.message));
        }
        Ok(case)
    }
}

fn ensure_known(what: &str, wanted: &[String], known: &[&str]) -> Result<()> {
    let Some(unknown) = wanted.iter().find(|it| !known.contains(&it.as_str())) else {
        return Ok(());
    };
    let hint = nearest(unknown, known.iter().copied()).map_or_else(
        || format!("leave out `--{what}` to measure every case"),
        |near| format!("did you mean `{near}`?"),
    );
    Err(Failure::usage(format!("no {what} named `{}`", excerpt(unknown, 80))).hint(hint))
}
