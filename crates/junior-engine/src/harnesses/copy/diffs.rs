//! The change, as one masked diff for each file, at a fixed place in the copy.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path};

use junior_base::{Cancel, Failure, Result};
use junior_change::FileDiff;
use junior_review::compose::DIFF_FOLDER;
use junior_review::mask::mask;

/// The file that holds the diffs which cannot have a file of their own, because the name is too
/// long, leads out of the folder, or is taken by another diff's folder.
const OVERFLOW: &str = "DIFFS-WITH-NO-FILE-OF-THEIR-OWN";

pub(super) fn write<'a>(
    root: &Path,
    files: impl Iterator<Item = &'a FileDiff>,
    cancel: &Cancel,
) -> Result<()> {
    let folder = root.join(DIFF_FOLDER);
    let mut overflow = String::new();
    for file in files {
        cancel.check()?;
        let diff: String = file.pieces().collect();
        let diff = mask(&diff);
        let name = format!("{}.diff", file.path);
        let stays_inside = Path::new(&name).components().all(|c| matches!(c, Component::Normal(_)));
        let path = folder.join(name);
        match stays_inside.then(|| append(&path, &diff)) {
            Some(Ok(())) => {}
            Some(Err(cause)) if !is_about_the_name(&cause) => {
                return Err(Failure::io("write", &path, &cause));
            }
            _ => overflow.push_str(&diff),
        }
    }
    if !overflow.is_empty() {
        let mut path = folder.join(OVERFLOW);
        while path.exists() {
            path.as_mut_os_string().push("_");
        }
        append(&path, &overflow).map_err(|cause| Failure::io("write", &path, &cause))?;
    }
    Ok(())
}

/// Appends to a file, creating it if needed. Two diffs may share a file, because a patch can touch
/// one path twice and a file system can ignore case.
fn append(path: &Path, text: &str) -> io::Result<()> {
    let open = || OpenOptions::new().append(true).create(true).open(path);
    let mut file = match (open(), path.parent()) {
        (Err(cause), Some(folder)) if cause.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| open())?
        }
        (opened, _) => opened?,
    };
    file.write_all(text.as_bytes())
}

fn is_about_the_name(cause: &io::Error) -> bool {
    use ErrorKind::{AlreadyExists, InvalidFilename, InvalidInput, IsADirectory, NotADirectory};
    matches!(
        cause.kind(),
        AlreadyExists | InvalidFilename | InvalidInput | IsADirectory | NotADirectory
    )
}
