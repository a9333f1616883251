//! A scan: a review of whole files where there is no change. The files become a change that adds
//! them, so every later stage is that of any review.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use junior_base::text::{counted, excerpt, grouped};
use junior_base::{Failure, Result};
use junior_change::{Change, FileKind, Revision, Snapshot, Status};
use junior_project::{Trust, TrustedMarks};
use junior_review::compose::{self, Selection};
use junior_review::{NotReviewed, Omission};
use junior_settings::Settings;

use crate::selection::filter;
use crate::{Host, Plan, Setup};

/// The most characters in one call, unless the settings limit the parts or set a cap. Every line
/// of a scan is to be judged, so its parts are smaller than those of a change.
const PART_CHARS: usize = 50_000;

/// The files of a scan.
pub(crate) struct ScannedFiles {
    pub change: Change,
    pub selection: Selection,
    /// What the model may read.
    pub files: Snapshot,
}

/// Reads the files at or below `paths`, which are absolute.
pub(crate) fn collect(setup: &Setup, paths: &[PathBuf], host: Host<'_>) -> Result<ScannedFiles> {
    let root = setup.project_dir();
    let root = root.canonicalize().map_err(|cause| Failure::io("read", root, &cause))?;
    let tree = (setup.checkout())
        .map_or_else(|| Snapshot::folder(&root), |it| it.snapshot(Revision::WorkingTree));
    let (mut links, mut regular) = (Vec::new(), Vec::new());
    for path in list(&root, &tree, paths, host)? {
        if tree.is_link(&path)? { &mut links } else { &mut regular }.push(path);
    }
    let filter = filter(setup.settings())?;
    let is_wanted = |path: &str| filter.why_left_out(&[path]).is_none();
    let change = tree.as_added(regular, is_wanted, host.cancel)?;

    // The rules that skip generated files apply only to files that existed before the change, so
    // treat the files as modified. Outside CI, the files on disk are trusted for these rules.
    let mut existing = change.clone();
    existing.files.iter_mut().for_each(|file| file.status = Status::Modified);
    let trust =
        if setup.trust().revision().is_some() { setup.trust() } else { &Trust::NoRepository };
    let names = existing.files.iter().map(|file| file.path.as_str());
    let mut selection =
        compose::select(&existing, &filter, &TrustedMarks::new(trust, names, &tree, &tree)?)?;
    selection.files.retain(|&index| change.files[index].kind != FileKind::Binary);
    for file in selection.left_out.iter_mut().filter(|it| it.reason.starts_with("binary file")) {
        file.reason = "binary file".into();
    }
    let link = |path| NotReviewed { path, reason: "a link".into(), kind: Omission::Skipped };
    selection.left_out.extend(links.into_iter().map(link));

    if setup.checkout().is_some() {
        return Ok(ScannedFiles { change, selection, files: tree });
    }
    // Outside a repository junior cannot tell which files are private, so the model may read only
    // the selected ones.
    let mut texts = BTreeMap::new();
    for path in selection.files.iter().map(|&index| &change.files[index].path) {
        texts.extend(tree.read(path)?.map(|text| (path.clone(), text)));
    }
    Ok(ScannedFiles { change, selection, files: Snapshot::saved(texts, None) })
}

/// Lists the files at or below `paths`, relative to the project. A path with no files to scan gets
/// only a warning, so that `junior scan *` works. Fails if no path has any.
fn list(
    root: &Path,
    tree: &Snapshot,
    paths: &[PathBuf],
    host: Host<'_>,
) -> Result<BTreeSet<String>> {
    let (mut found, mut passed_over) = (BTreeSet::new(), Vec::new());
    for path in paths {
        let shown = shown(root, path);
        let Some(name) = name_in_project(root, path)? else {
            passed_over.push(format!("`{shown}` is a link or lies behind one"));
            continue;
        };
        if root.join(&name).is_dir() {
            let (all, folder) = (tree.files()?, format!("{name}/"));
            let below = all.iter().filter(|file| name.is_empty() || file.starts_with(&folder));
            if below.clone().next().is_none() {
                passed_over.push(format!("`{shown}` holds no file that git would track"));
            }
            found.extend(below.cloned());
        } else if tree.has_file(&name)? {
            found.insert(name);
        } else {
            passed_over.push(format!("`{shown}` is ignored by git, or is no file of this project"));
        }
    }
    if found.is_empty() {
        return Err(Failure::usage(format!(
            "there is nothing to scan: {}",
            passed_over.join("; ")
        ))
        .hint("name files or folders of the project; links and ignored files are never read"));
    }
    for why in passed_over {
        host.warn(format!("{why}, so it is not scanned"));
    }
    Ok(found)
}

/// The path from `root`, with `/`; `None` if it leads through a link in the project. Links above
/// the root are followed, since the project itself may be reached through one.
fn name_in_project(root: &Path, path: &Path) -> Result<Option<String>> {
    let unusable =
        |why: String| Failure::usage(format!("cannot scan `{}`: {why}", shown(root, path)));
    let missing = |cause: std::io::Error| {
        let is_missing = cause.kind() == std::io::ErrorKind::NotFound;
        unusable(if is_missing { "it does not exist".into() } else { cause.to_string() })
            .hint("a path starts from the current folder")
    };
    let mut place = PathBuf::new();
    for component in path.components() {
        let is_inside = place.starts_with(root);
        place.push(component);
        if matches!(component, Component::Prefix(_)) {
            continue;
        }
        if is_inside && place.symlink_metadata().map_err(missing)?.is_symlink() {
            return Ok(None);
        }
        place = place.canonicalize().map_err(missing)?;
    }
    let name = place.strip_prefix(root).map_err(|_| {
        unusable(format!("it is outside the project, `{}`", root.display()))
            .hint("run junior in the project that holds it, or name that with `--project-dir`")
    })?;
    Ok(Some(name.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")))
}

fn shown(root: &Path, path: &Path) -> String {
    let inside = path.strip_prefix(root).ok().filter(|it| !it.as_os_str().is_empty());
    excerpt(&inside.unwrap_or(path).to_string_lossy(), 300)
}

/// Lets a scan have as many parts as it needs, unless `max_parts` itself is set. Returns the limit.
pub(crate) fn size_parts(settings: &Settings, plan: &mut Plan) -> usize {
    let origins = |key| settings.choices.get(key).origins();
    let parts = origins("llm.max_parts");
    let is_from_deep = parts == origins("llm.deep");
    if !parts.is_empty() && !is_from_deep {
        return settings.llm.max_parts;
    }
    if origins("context.max_diff_chars").is_empty() {
        plan.cap = plan.cap.map(|cap| cap.min(PART_CHARS));
    }
    usize::MAX
}

/// Says what a scan will cost, before any of it is spent.
pub(crate) fn announce(settings: &Settings, plan: &Plan, host: Host<'_>) {
    let (parts, tokens) = (plan.calls.iter().filter(|it| it.pass == 0), plan.estimated_tokens());
    let (parts, about) = (counted(parts.count(), "part"), grouped(tokens));
    host.note(format!("the scan has {parts}, and sends about {about} tokens"));
    if let Some(limit) = settings.llm.max_total_tokens.filter(|&limit| limit < tokens) {
        host.warn(format!(
            "that is over the budget of {} tokens, so some calls may not be made",
            grouped(limit)
        ));
    }
}
