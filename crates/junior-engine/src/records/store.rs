//! The folder of records.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use junior_base::{Failure, Result, read_at_most, write_new, write_new_unsynced};

use super::Record;
use super::record::{FORMAT_VERSION, damaged};
use crate::{Setup, pretty};

const SIZE_LIMIT_MIB: u64 = 256;
/// The file extension of a record that holds only a run's cost, and no result.
const COST: &str = "cost";
/// The file extension of the record of a fix that was undone.
pub(crate) const UNDONE: &str = "undone";

/// A function that creates a file, and fails if it exists.
type WriteNew = fn(&Path, &[u8]) -> io::Result<()>;

/// A record's file. It is read only on demand, so that a damaged record does not prevent listing
/// the others.
#[derive(Debug, Clone)]
pub struct Stored {
    pub id: String,
    pub path: PathBuf,
}

pub fn folder(project_dir: &Path) -> PathBuf {
    project_dir.join(".junior").join("output")
}

/// Lists the project's records, newest first.
pub fn list(project_dir: &Path) -> Result<Vec<Stored>> {
    list_ending_in(project_dir, &["json"])
}

/// The records of which only the cost counts: those of fixes that were not applied, or were undone.
pub(crate) fn list_costs(project_dir: &Path) -> Result<Vec<Stored>> {
    list_ending_in(project_dir, &[COST, UNDONE])
}

fn list_ending_in(project_dir: &Path, endings: &[&str]) -> Result<Vec<Stored>> {
    let folder = folder(project_dir);
    let entries = match std::fs::read_dir(&folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries.map_err(|error| Failure::io("read", &folder, &error))?,
    };
    let mut stored: Vec<Stored> = entries
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|own| endings.iter().any(|it| own == *it)))
        .map(Stored::at)
        .collect();
    // A name that is not a time says nothing of age, so such files come last.
    let is_timed = |record: &Stored| record.id.starts_with(|c: char| c.is_ascii_digit());
    stored.sort_by(|a, b| (is_timed(b), &b.id).cmp(&(is_timed(a), &a.id)));
    Ok(stored)
}

impl Stored {
    pub fn at(path: PathBuf) -> Self {
        Self { id: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path }
    }

    /// The file's JSON as it stands, once it is known to be a record.
    pub fn text(&self) -> Result<String> {
        self.read().map(|(text, _)| text)
    }

    pub fn load(&self) -> Result<Record> {
        self.read().map(|(_, record)| record)
    }

    fn read(&self) -> Result<(String, Record)> {
        let bytes = read_at_most(&self.path, SIZE_LIMIT_MIB)
            .map_err(|error| damaged(&self.id, &error.to_string()))?;
        let record: Record = serde_json::from_slice(&bytes)
            .map_err(|error| damaged(&self.id, &error.to_string()))?;
        if record.format_version > FORMAT_VERSION {
            return Err(Failure::usage(format!("a newer junior wrote the record `{}`", self.id))
                .hint("upgrade junior"));
        }
        Ok((String::from_utf8_lossy(&bytes).into_owned(), Record { id: self.id.clone(), ..record }))
    }
}

/// Writes the record under a name of its own, which becomes its id.
pub(crate) fn store(project_dir: &Path, record: &mut Record) -> Result<PathBuf> {
    let folder = prepare(project_dir)?;
    let path = write_timed(&folder, "json", &pretty(record), write_new)
        .map_err(|error| Failure::io("write to", &folder, &error))?;
    record.id = Stored::at(path.clone()).id;
    Ok(path)
}

/// Writes the record without its result, where only [`list_costs`] finds it.
pub(crate) fn store_cost(project_dir: &Path, mut record: Record) -> Result<PathBuf> {
    (record.output, record.review, record.summary, record.blocking) = Default::default();
    (record.files, record.reviewed_lines) = Default::default();
    let folder = prepare(project_dir)?;
    write_timed(&folder, COST, &pretty(&record), write_new)
        .map_err(|error| Failure::io("write to", &folder, &error))
}

/// The places where a model's raw answer can be kept, in the order in which they are tried.
#[derive(Default)]
pub(crate) struct AnswerFolders {
    /// The project, if its runs are recorded.
    project_dir: Option<PathBuf>,
    others: Vec<PathBuf>,
}

impl AnswerFolders {
    pub(crate) fn of(setup: &Setup) -> Self {
        let state = setup.env.state_dir().map(|state| state.join("answers"));
        let temporary = setup.env.path("TMPDIR").unwrap_or_else(std::env::temp_dir);
        Self {
            project_dir: setup.settings().output.record.then(|| setup.project_dir().to_owned()),
            others: state.into_iter().chain([temporary]).collect(),
        }
    }

    /// Writes an answer that has just arrived, in case the run is killed. The run normally removes
    /// the file within moments, so this does not wait for the disk.
    pub(crate) fn journal(&self, text: &str) -> Option<PathBuf> {
        self.write(text, write_new_unsynced)
    }

    /// Writes the text to the first folder that can be written, and returns its path. Returns
    /// `None` if there is no such folder.
    fn write(&self, text: &str, write: WriteNew) -> Option<PathBuf> {
        let beside_records = self.project_dir.as_deref().and_then(|project| prepare(project).ok());
        let mut folders = beside_records.iter().chain(&self.others);
        folders.find_map(|folder| write_timed(folder, "answer.txt", text, write).ok())
    }

    /// Saves an answer that could not be used, and returns a message that says where. If it cannot
    /// be saved, the message contains the answer.
    pub(crate) fn keep(&self, text: &str) -> String {
        match self.write(text, write_new) {
            Some(path) => format!("the model's raw answer is kept in `{}`", path.display()),
            None => {
                format!(
                    "no place on disk would take the model's raw answer, so here it is:\n{text}"
                )
            }
        }
    }
}

/// Creates the records folder, with a `.gitignore` so that records never show up as changes.
fn prepare(project_dir: &Path) -> Result<PathBuf> {
    let folder = folder(project_dir);
    let ignore = folder.join(".gitignore");
    // Rewrite an empty `.gitignore`, which a full disk or a killed run can leave behind.
    if ignore.symlink_metadata().is_ok_and(|file| !file.is_file() || file.len() > 0) {
        return Ok(folder);
    }
    // Write the file directly, not atomically. A temporary file would show up in git until the
    // `.gitignore` exists.
    std::fs::create_dir_all(&folder)
        .and_then(|()| File::options().write(true).create(true).truncate(false).open(&ignore))
        .and_then(|mut file| file.write_all(b"*\n"))
        .map_err(|error| {
            let _ = std::fs::remove_file(&ignore);
            Failure::io("write to", &folder, &error)
        })?;
    Ok(folder)
}

/// Writes a new file that is named after the current time. If the name is taken, uses the next free
/// microsecond.
fn write_timed(folder: &Path, ending: &str, text: &str, write: WriteNew) -> io::Result<PathBuf> {
    write_from(super::clock::now(), folder, ending, text, write)
}

fn write_from(
    mut time: jiff::civil::DateTime,
    folder: &Path,
    ending: &str,
    text: &str,
    write: WriteNew,
) -> io::Result<PathBuf> {
    loop {
        let path = folder.join(format!("{}.{ending}", time.strftime("%Y-%m-%dT%H-%M-%S-%6f")));
        match write(&path, text.as_bytes()) {
            Err(error)
                if error.kind() == ErrorKind::AlreadyExists && path.symlink_metadata().is_ok() =>
            {
                time += jiff::SignedDuration::from_micros(1);
            }
            written => return written.map(|()| path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_the_same_instant_each_keep_their_record() {
        let project = tempfile::tempdir().unwrap();
        let instant = jiff::civil::date(2026, 1, 2).at(3, 4, 5, 0);
        for text in ["first", "second"] {
            write_from(instant, &folder(project.path()), "json", text, write_new).unwrap();
        }
        let ids: Vec<String> =
            list(project.path()).unwrap().into_iter().map(|stored| stored.id).collect();
        assert_eq!(ids, ["2026-01-02T03-04-05-000001", "2026-01-02T03-04-05-000000"]);
    }
}
