//! Finding the record that a user means.

use std::path::{Path, PathBuf};

use junior_base::{Failure, Result};
use junior_change::{Repository, Revision};

use super::{Record, Stored, folder, list};
use crate::explanation::not_published;
use crate::setup::require_project_folder;
use crate::{Host, Launch, instructions};

/// The project whose records are meant, and its checkout. It reads none of the project's settings,
/// so looking at past runs asks no question about trust.
pub fn locate(launch: &Launch, host: Host<'_>) -> Result<(PathBuf, Option<Repository>)> {
    let named = launch.cwd.join(instructions::early(launch)?.context.project_dir);
    require_project_folder(&named)?;
    let checkout = Repository::discover(&named, &launch.env, host.cancel)?;
    let project = match &checkout {
        // Prefer the repository's root. The Python Junior kept its records in the folder that it
        // was run from, so use that folder if only it has records.
        Some(checkout) if folder(checkout.root()).is_dir() || !folder(&named).is_dir() => {
            checkout.root().to_owned()
        }
        _ => named.components().collect(),
    };
    Ok((project, checkout))
}

/// Lists the records, newest first. Fails if there are none.
pub fn newest(project_dir: &Path) -> Result<Vec<Stored>> {
    Some(list(project_dir)?).filter(|stored| !stored.is_empty()).ok_or_else(|| none_in(project_dir))
}

/// Loads the records, newest first. One that cannot be read is skipped with a warning.
pub fn readable<'a>(
    project_dir: &Path,
    host: Host<'a>,
) -> Result<impl Iterator<Item = Record> + use<'a>> {
    Ok(newest(project_dir)?.into_iter().filter_map(move |stored| opened(&stored, host)))
}

/// The newest record that can be read.
pub fn last(project_dir: &Path, host: Host<'_>) -> Result<Stored> {
    let found = newest(project_dir)?.into_iter().find(|stored| opened(stored, host).is_some());
    found.ok_or_else(|| none_in(project_dir))
}

/// The newest record that is not from `ask` or `describe`, so that `last` still means the review
/// after the user asks about it. If there is no such record, the newest of any kind.
pub fn last_result(project_dir: &Path, host: Host<'_>) -> Result<Stored> {
    let is_result = |stored: &Stored| opened(stored, host).is_some_and(|it| !it.is_explanation);
    let found = newest(project_dir)?.into_iter().find(is_result);
    let any = || newest(project_dir).ok()?.into_iter().find(|stored| stored.load().is_ok());
    found.or_else(any).ok_or_else(|| none_in(project_dir))
}

/// Finds a record by `name`, which is `last`, a file path, an id, or a part of exactly one id.
pub fn find(project_dir: &Path, name: &str, host: Host<'_>) -> Result<Stored> {
    if matches!(name, "last" | "latest") {
        return last_result(project_dir, host);
    }
    if Path::new(name).is_file() {
        return Ok(Stored::at(name.into()));
    }
    find_by_id(project_dir, name)
}

/// Like [`find`], but accepts only an id or a part of one, so it cannot read outside the records
/// folder.
pub fn find_by_id(project_dir: &Path, name: &str) -> Result<Stored> {
    let mut stored = newest(project_dir)?;
    let wanted = name.trim_end_matches(".json").replace(':', "-");
    let exact = stored.iter().any(|record| record.id == wanted);
    stored.retain(|record| if exact { record.id == wanted } else { record.id.contains(&wanted) });
    let count = match stored.pop() {
        Some(only) if stored.is_empty() => return Ok(only),
        Some(_) => "several records match",
        None => "no record matches",
    };
    Err(Failure::usage(format!("{count} `{name}`")).hint("`junior runs` lists their ids"))
}

/// Returns the named record, or else the newest. A record that git tracks is used only if it is
/// named, because a change could commit a forged one with a future date. If the newest record is
/// damaged, this fails and does not use an older one.
pub fn to_publish(launch: &Launch, name: Option<&str>, host: Host<'_>) -> Result<Record> {
    let (project, checkout) = locate(launch, host)?;
    if let Some(name) = name {
        let record = find(&project, name, host)?.load()?;
        return if record.is_explanation { Err(not_published()) } else { Ok(record) };
    }
    let mut records = own(&project, checkout.as_ref(), host)?.map(|stored| stored.load());
    let first = records.find(|record| !record.as_ref().is_ok_and(|it| it.is_explanation));
    first.ok_or_else(|| none_in(&project))?
}

/// The newest review. Like [`to_publish`], it skips records that git tracks and fails on a damaged
/// one.
pub fn last_review(
    project_dir: &Path,
    checkout: Option<&Repository>,
    host: Host<'_>,
) -> Result<Record> {
    for stored in own(project_dir, checkout, host)? {
        let record = stored.load()?;
        if record.kind().has_findings() {
            return Ok(record);
        }
    }
    Err(Failure::usage("none of the recorded runs is a review")
        .hint("review first with `junior run`"))
}

/// The records that git does not track, newest first.
fn own<'a>(
    project_dir: &Path,
    checkout: Option<&Repository>,
    host: Host<'a>,
) -> Result<impl Iterator<Item = Stored> + use<'a>> {
    let stored = newest(project_dir)?;
    let index = checkout.map(|checkout| checkout.snapshot(Revision::Index).files()).transpose()?;
    Ok(stored.into_iter().filter(move |stored| {
        let name = format!("/{}.json", stored.id);
        let is_tracked =
            index.as_ref().is_some_and(|paths| paths.iter().any(|path| path.ends_with(&name)));
        if is_tracked {
            host.warn(format!(
                "passed over the record `{}`, which is committed; name it to use it",
                stored.id
            ));
        }
        !is_tracked
    }))
}

fn opened(stored: &Stored, host: Host<'_>) -> Option<Record> {
    stored.load().inspect_err(|failure| host.warn(&failure.message)).ok()
}

fn none_in(project_dir: &Path) -> Failure {
    Failure::usage(format!("no run records in `{}`", folder(project_dir).display()))
        .hint("`junior run` writes one each time, unless it is given `--no-record`")
}
