//! Makes cases from the small fixes in a repository's history.
//!
//! A case is either the fix reversed, or the earlier commit that introduced the fault. Its files
//! are from before the fix, so the fix's tests and notes are not in it.

mod introduction;
mod message;
mod reversal;
mod sources;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use junior_base::text::{counted, grouped};
use junior_base::{Failure, Result};
use junior_change::Repository;
use junior_engine::Host;

use self::introduction::Introduction;
use self::reversal::Reversal;
use crate::case::{CaseManifest, FaultPlace, KnownFault, folder};

/// How far back the history is read.
const MAX_COMMITS: usize = 20_000;

/// Which cases to make, and where.
pub struct MiningOptions {
    /// Where the cases are written.
    pub folder: PathBuf,
    pub count: usize,
    /// The newest revision whose history is searched.
    pub revision: String,
    /// Whether to use the commit that introduced each fault, instead of the reversed fix.
    pub introduced: bool,
}

/// A case that mining chose.
pub struct MinedCase {
    pub name: String,
    /// The first line of the fix's message.
    pub subject: String,
    /// The case was there already, and is left as it is.
    pub is_old: bool,
}

/// A case before it is written.
struct DraftCase {
    name: String,
    subject: String,
    diff: String,
    manifest: CaseManifest,
    has_test: bool,
}

/// A commit whose message may describe a fix.
struct FixCommit<'a> {
    id: &'a str,
    parent: &'a str,
    message: &'a str,
}

/// Finds recent small fixes and writes them as cases. Fixes that came with a test are preferred,
/// because they are the most likely to be real.
pub fn mine(
    repository: &Repository,
    mining: &MiningOptions,
    host: Host<'_>,
) -> Result<Vec<MinedCase>> {
    let start = repository.resolve(&mining.revision)?.ok_or_else(|| {
        Failure::usage(format!("no commit named `{}`", mining.revision))
            .hint("name a branch that has commits with `--from`")
    })?;
    host.step("reading the history");
    let most = format!("--max-count={MAX_COMMITS}");
    let format = "--format=%P%n%B%x00";
    let log = repository.query(&[
        "rev-list",
        "--no-merges",
        &most,
        "--encoding=UTF-8",
        format,
        &start,
        "--",
    ])?;
    let commits: Vec<_> = log.split('\0').filter_map(FixCommit::parse).collect();

    let (mut chosen, mut seen) = (Vec::<DraftCase>::new(), HashSet::new());
    let mut later_fixes = Vec::new();
    for fix in commits.iter().filter(|commit| message::tells_of_a_fix(commit.message)) {
        if chosen.iter().filter(|case| case.has_test).count() == mining.count {
            break;
        }
        let reversed = repository.collect_range(fix.id, fix.parent);
        // Skip a commit whose diff is too large to collect.
        if reversed.as_ref().is_err_and(|it| it.kind == junior_base::FailureKind::Usage) {
            continue;
        }
        let Some(reversal) = Reversal::of(&reversed?)? else { continue };
        // Skip a duplicate, such as a cherry-pick, and a fix whose own code had to be fixed later.
        if !seen.insert(fix.subject()) || later_fixes.iter().any(|it| reversal.is_mended_by(it)) {
            continue;
        }
        let draft = if mining.introduced {
            Introduction::trace(repository, fix.parent, &reversal.places)?
                .map(|it| fix.introduced_case(it))
        } else {
            Some(fix.reversed_case(&reversal))
        };
        if let Some(draft) = draft {
            match chosen.iter_mut().find(|case| case.name == draft.name) {
                Some(same_commit) => same_commit.manifest.faults.extend(draft.manifest.faults),
                None => chosen.push(DraftCase { has_test: reversal.has_test, ..draft }),
            }
        }
        later_fixes.push(reversal);
    }
    chosen.sort_by_key(|case| !case.has_test);
    chosen.truncate(mining.count);
    let searched = counted(log.matches('\0').count(), "commit");
    if chosen.is_empty() {
        let hint = if repository.is_shallow() {
            "this clone is shallow; `git fetch --unshallow` brings the rest of its history"
        } else if mining.introduced {
            "`--introduced` needs a small fix that changes lines which one earlier commit wrote"
        } else {
            "a fix is found by its message, and changes a few lines of one or two source files"
        };
        return Err(Failure::usage(format!("no small fix was found in {searched}")).hint(hint));
    }
    if chosen.len() < mining.count {
        host.warn(format!("{searched} hold only {} of the cases", grouped(chosen.len() as u64)));
    }
    chosen.into_iter().map(|case| write(repository, &mining.folder, case)).collect()
}

impl<'a> FixCommit<'a> {
    fn parse(entry: &'a str) -> Option<Self> {
        let (id, rest) = entry.trim_start().strip_prefix("commit ")?.split_once('\n')?;
        let (parent, message) = rest.split_once('\n')?;
        (!parent.is_empty()).then_some(Self { id, parent, message: message.trim() })
    }

    fn subject(&self) -> &'a str {
        self.message.lines().next().unwrap_or_default()
    }

    fn fault(&self, lead: &str, places: Vec<FaultPlace>) -> Vec<KnownFault> {
        let description = format!("{lead}: {}", message::description(self.message));
        vec![KnownFault { description, places, ..KnownFault::default() }]
    }

    fn reversed_case(&self, reversal: &Reversal) -> DraftCase {
        DraftCase {
            name: format!("fix-{}", &self.id[..10]),
            subject: self.subject().to_owned(),
            diff: reversal.diff.clone(),
            manifest: CaseManifest {
                commit: Some(self.parent.to_owned()),
                note: Some(format!("Undoes commit {}.", self.id)),
                faults: self.fault("Undoes this fix", reversal.places.clone()),
                ..CaseManifest::default()
            },
            has_test: false,
        }
    }

    fn introduced_case(&self, introduction: Introduction) -> DraftCase {
        let Introduction { commit, parent, subject, diff, places } = introduction;
        DraftCase {
            name: format!("introduced-{}", &commit[..10]),
            subject: self.subject().to_owned(),
            diff,
            manifest: CaseManifest {
                title: Some(subject),
                base: Some(parent),
                commit: Some(commit),
                faults: self.fault(&format!("Later fixed by commit {}", &self.id[..10]), places),
                ..CaseManifest::default()
            },
            has_test: false,
        }
    }
}

fn write(repository: &Repository, folder: &Path, case: DraftCase) -> Result<MinedCase> {
    let DraftCase { name, subject, diff, mut manifest, .. } = case;
    let place = folder.join(&name);
    let mined = MinedCase { name, subject, is_old: place.exists() };
    if mined.is_old {
        return Ok(mined);
    }
    let real = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
    let real = real.map_err(|cause| Failure::io("make", folder, &cause))?;
    // Omit the path for cases inside the repository, so that they work in every clone of it.
    let is_inside = repository.root().canonicalize().is_ok_and(|root| real.starts_with(root));
    manifest.repository = (!is_inside).then(|| repository.root().display().to_string());
    // Write the case elsewhere and then rename it. If an interruption left half a case, a rerun
    // would take it for a finished one.
    let stage = || {
        let staged = tempfile::Builder::new().prefix(".junior-").tempdir_in(folder)?;
        let case = staged.path().join("case");
        fs::create_dir(&case)?;
        fs::write(case.join(folder::DIFF), &diff)?;
        fs::write(case.join(folder::MANIFEST), manifest.to_string())?;
        fs::rename(case, &place)
    };
    stage().map_err(|cause| Failure::io("write", &place, &cause))?;
    Ok(mined)
}
