//! A case that is kept as a folder, with `case.yaml` and `change.diff`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use junior_base::{Cancel, Environment, Failure, Result};
use junior_change::{
    Change, LineKind, MAX_DIFF_BYTES, Repository, Revision, Snapshot, parse_diff_bytes,
};
use junior_engine::Files;
use junior_settings::scalar::expand_home;
use junior_settings::{FILE_LIMIT, read_limited, read_text};

use super::{CaseManifest, EvalCase};

pub(crate) const MANIFEST: &str = "case.yaml";
pub(crate) const DIFF: &str = "change.diff";
const FILES: &str = "files";

/// Lists the cases' names and folders: `folder` itself if it is a case, or else its subfolders.
pub(super) fn list(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let none = |problem: &str| {
        Failure::usage(format!("`{}` {problem}", folder.display()))
            .hint("name a list or a folder of cases, or make one with `junior eval mine FOLDER`")
    };
    if folder.join(MANIFEST).exists() {
        return Ok(vec![(name(folder), folder.to_owned())]);
    }
    let entries = folder.read_dir().map_err(|cause| match cause.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => none("is not a folder"),
        _ => Failure::io("list", folder, &cause),
    })?;
    let folders = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir());
    let mut cases: Vec<_> = folders.map(|path| (name(&path), path)).collect();
    cases.retain(|(name, _)| !name.starts_with('.'));
    cases.sort();
    if cases.iter().any(|(_, path)| path.join(MANIFEST).exists()) {
        Ok(cases)
    } else {
        Err(none(&format!("holds no folder with a `{MANIFEST}`")))
    }
}

pub(super) fn read_manifest(folder: &Path) -> Result<CaseManifest> {
    let text = read_text(&folder.join(MANIFEST), FILE_LIMIT)?.ok_or_else(|| lacks(MANIFEST))?;
    CaseManifest::parse(&text).map_err(|mistake| mistake.in_file(MANIFEST))
}

pub(super) fn load(
    name: &str,
    folder: &Path,
    env: &Environment,
    cancel: &Cancel,
) -> Result<EvalCase> {
    let manifest = read_manifest(folder)?;
    let case = EvalCase {
        name: name.to_owned(),
        change: read_change(&folder.join(DIFF))?,
        files: open_files(folder, &manifest, env, cancel)?,
        set: manifest.set,
        title: manifest.title,
        faults: manifest.faults,
    };
    check_files(&case)?;
    case.places().try_for_each(|place| case.check_place(place))?;
    Ok(case)
}

/// Checks that the case's files match the new side of its diff. Files from before the change would
/// anchor findings to the wrong lines.
fn check_files(case: &EvalCase) -> Result<()> {
    for file in &case.change.files {
        let Some(text) = case.files.after.read(&file.path)? else { continue };
        let lines: Vec<_> = text.lines().collect();
        for line in file.lines() {
            if let LineKind::Added(number) | LineKind::Context(_, number) = line.kind
                && lines.get(number.0 as usize - 1).map(|it| it.trim()) != Some(line.text.trim())
            {
                let place = format!("{}:{}", file.path, number.0);
                return Err(Failure::usage(format!("the files differ from `{DIFF}` at `{place}`"))
                    .hint("give the project as it is after the change"));
            }
        }
    }
    Ok(())
}

fn read_change(path: &Path) -> Result<Change> {
    let file = std::fs::File::open(path).map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => lacks(DIFF),
        _ => Failure::io("read", path, &cause),
    })?;
    let bytes = read_limited(file, DIFF, MAX_DIFF_BYTES)?;
    parse_diff_bytes(bytes).ok_or_else(|| {
        Failure::usage(format!("`{DIFF}` is not a unified diff")).hint("write it with `git diff`")
    })
}

fn open_files(
    folder: &Path,
    manifest: &CaseManifest,
    env: &Environment,
    cancel: &Cancel,
) -> Result<Files> {
    let Some(commit) = &manifest.commit else {
        let files = folder.join(FILES);
        let after = if files.is_dir() { Snapshot::folder(&files) } else { Snapshot::empty() };
        return Ok(Files::only(after));
    };
    let named = manifest.repository.as_deref().unwrap_or(".");
    let place = folder.join(expand_home(named, env.home().as_deref()));
    let hint = format!("set `repository` in `{MANIFEST}` to a clone that holds the commit");
    let missing = |what: String| Failure::usage(what).hint(&hint);
    let found = place.is_dir().then(|| Repository::discover(&place, env, cancel));
    let repository = found.transpose()?.flatten();
    let repository = repository.ok_or_else(|| missing(format!("`{named}` is in no repository")))?;
    let snapshot = |commit: &str| match repository.resolve(commit)? {
        Some(id) => Ok(repository.snapshot(Revision::Commit(id))),
        None => Err(missing(format!("`{}` has no commit `{commit}`", repository.root().display()))),
    };
    let before = manifest.base.as_deref().map_or_else(|| Ok(Snapshot::empty()), snapshot)?;
    Ok(Files { before, after: snapshot(commit)? })
}

fn lacks(file: &str) -> Failure {
    Failure::usage(format!("there is no `{file}`"))
        .hint(format!("a case is a folder with `{MANIFEST}` and `{DIFF}`"))
}
