//! Lists the files of a folder that is not a git repository, honouring its `.gitignore` files.

use std::fs;
use std::path::Path;

use junior_base::text::grouped;
use junior_base::{Failure, Result};

use super::DiskLocator;
use super::listing::is_safe;
use super::pattern::{MAX_RULES_BYTES, Patterns};
use crate::path_bytes;

/// The maximum number of files that are listed. junior may be started in a huge folder, such as a
/// home folder.
const MAX_FILES: usize = 200_000;

pub(super) fn list(root: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    walk(root, "", &mut Vec::new(), &mut names)?;
    Ok(names)
}

/// Adds the files below `folder` that are not ignored to `names`. `folder` is empty or ends with a
/// slash.
fn walk(root: &Path, folder: &str, rules: &mut Vec<Ignore>, names: &mut Vec<String>) -> Result<()> {
    rules.push(Ignore::read(root, folder)?);
    let location = root.join(folder);
    let entries = match fs::read_dir(&location) {
        // Skip a subfolder that cannot be opened, as git does.
        Err(_) if !folder.is_empty() => None,
        entries => Some(entries.map_err(|cause| Failure::io("list", &location, &cause))?),
    };
    for entry in entries.into_iter().flatten().flatten() {
        let name = path_bytes::to_string(entry.file_name().as_encoded_bytes());
        let path = format!("{folder}{name}");
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if !is_safe(&name) || ignores(rules, &path, is_folder) {
            continue;
        }
        if is_folder {
            walk(root, &format!("{path}/"), rules, names)?;
        } else if names.len() < MAX_FILES {
            names.push(path);
        } else {
            let limit = grouped(MAX_FILES as u64);
            return Err(Failure::usage(format!("`{}` holds over {limit} files", root.display()))
                .hint("name the project's folder with `--project-dir`"));
        }
    }
    rules.pop();
    Ok(())
}

pub(super) fn is_ignored(root: &Path, path: &str) -> Result<bool> {
    let mut rules = vec![Ignore::read(root, "")?];
    for (slash, _) in path.match_indices('/') {
        if ignores(&rules, &path[..slash], true) {
            return Ok(true);
        }
        rules.push(Ignore::read(root, &path[..=slash])?);
    }
    Ok(ignores(&rules, path, false))
}

/// Whether `path` is ignored. The last matching line of the deepest `.gitignore` with a match
/// decides.
fn ignores(rules: &[Ignore], path: &str, is_folder: bool) -> bool {
    let verdict = |file: &Ignore| {
        let matching = file.patterns.matching(&path[file.folder_length..], is_folder);
        matching.last().map(|&line| !file.is_negated[line])
    };
    rules.iter().rev().find_map(verdict).unwrap_or(false)
}

/// One `.gitignore`, which may be absent.
struct Ignore {
    folder_length: usize,
    patterns: Patterns,
    is_negated: Vec<bool>,
}

impl Ignore {
    fn read(root: &Path, folder: &str) -> Result<Self> {
        let name = format!("{folder}.gitignore");
        let file = DiskLocator::new(root).locate(&name).ok().flatten().filter(|it| !it.is_link());
        let bytes = file.map(|file| file.read_up_to(MAX_RULES_BYTES)).transpose()?;
        let text = junior_base::text::decode(&bytes.unwrap_or_default());
        let lines = text.lines().filter(|line| !line.starts_with('#')).map(str::trim_end);
        let (is_negated, patterns): (_, Vec<_>) =
            lines.map(|line| line.strip_prefix('!').map_or((false, line), |it| (true, it))).unzip();
        Ok(Self { folder_length: folder.len(), patterns: Patterns::new(&patterns), is_negated })
    }
}
