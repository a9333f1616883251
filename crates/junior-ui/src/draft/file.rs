//! A draft on disk. It is read anew for each use, so several servers can share it.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use junior_base::{Digest, Failure, Result, write_atomic, write_new};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

use super::Draft;

/// Version 1 stored the text around a comment's lines, where version 2 stores hashes of it.
const FORMAT_VERSION: u64 = 2;

/// The file that stores the draft for one branch or pull request.
pub(crate) struct DraftFile {
    folder: PathBuf,
    path: PathBuf,
    notices: Mutex<Vec<String>>,
}

#[derive(Serialize)]
struct Saved<'a> {
    format_version: u64,
    #[serde(flatten)]
    draft: &'a Draft,
}

impl DraftFile {
    /// The draft file for `about`: a pull request's URL, or a project and a branch.
    pub(crate) fn of(folder: &Path, about: &[&str]) -> Self {
        let name = about.iter().fold(Digest::new(), Digest::part).hex();
        let path = folder.join("drafts").join(format!("{}.json", &name[..24]));
        Self { folder: folder.to_owned(), path, notices: Mutex::default() }
    }

    /// The folder that [`Self::of`] was given.
    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// When any server last wrote it.
    pub(crate) fn modified(&self) -> Option<SystemTime> {
        self.path.metadata().and_then(|file| file.modified()).ok()
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.path == other.path
    }

    pub(crate) fn notices(&self) -> Vec<String> {
        self.notices.lock().clone()
    }

    pub(crate) fn read(&self) -> Result<Draft> {
        match self.load()? {
            Ok(draft) => Ok(draft),
            Err(_damaged) => self.update(|_| ()),
        }
    }

    /// Applies `change` to the stored draft under a file lock, and returns the saved draft.
    pub(crate) fn update(&self, change: impl FnOnce(&mut Draft)) -> Result<Draft> {
        let _turn = self.wait_for_turn().map_err(|error| self.failure("write", &error))?;
        let mut draft = match self.load()? {
            Ok(draft) => draft,
            Err(bytes) => self.set_aside(&bytes).map(|()| Draft::default())?,
        };
        change(&mut draft);
        write_atomic(&self.path, &encode(&draft)).map_err(|error| self.failure("write", &error))?;
        Ok(draft)
    }

    /// Clears the draft after its review was sent. The sent draft is first copied to a `.sent.json`
    /// file, which replaces any earlier copy.
    pub(crate) fn put_away(&self) -> Result<()> {
        let sent = self.read()?;
        if !(sent.comments.is_empty() && sent.questions.is_empty() && sent.proposals.is_empty()) {
            write_atomic(&self.path.with_extension("sent.json"), &encode(&sent))
                .map_err(|error| self.failure("copy", &error))?;
        }
        let cleared = self.update(|draft| {
            draft.comments.retain(|id, comment| sent.comments.get(id) != Some(comment));
            draft.deleted.clear();
            draft.questions.retain(|id, question| sent.questions.get(id) != Some(question));
            draft.answers.retain(|id, _| draft.questions.contains_key(id));
            draft.proposals.clear();
            draft.applied.clear();
            draft.runs.clear();
        });
        cleared.map(drop)
    }

    /// The draft, or the bytes of one that is damaged.
    fn load(&self) -> Result<Result<Draft, Vec<u8>>> {
        let bytes = match std::fs::read(&self.path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Ok(Draft::default()));
            }
            read => read.map_err(|error| self.failure("read", &error))?,
        };
        let value: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        match value["format_version"].as_u64() {
            Some(1..=FORMAT_VERSION) => Ok(serde_json::from_value(value).map_err(|_| bytes)),
            Some(version) if version > FORMAT_VERSION => {
                Err(Failure::usage(format!("a newer junior wrote `{}`", self.path.display()))
                    .hint("upgrade junior, or move that draft away"))
            }
            _ => Ok(Err(bytes)),
        }
    }

    fn set_aside(&self, bytes: &[u8]) -> Result<()> {
        let name = format!("damaged-{}.json", &Digest::new().part(bytes).hex()[..8]);
        let aside = self.path.with_extension(name);
        match write_new(&aside, bytes) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                return Err(Failure::io("write", &aside, &error));
            }
            _ => {}
        }
        let aside = aside.display();
        self.notices
            .lock()
            .push(format!("your earlier draft is damaged, and is kept in `{aside}`"));
        Ok(())
    }

    /// Takes the draft's lock. It is held until the returned file is dropped, or the process dies.
    fn wait_for_turn(&self) -> io::Result<File> {
        let path = self.path.with_extension("lock");
        match write_new(&path, b"") {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let file = File::options().write(true).open(path)?;
        file.lock()?;
        Ok(file)
    }

    fn failure(&self, action: &str, error: &io::Error) -> Failure {
        Failure::io(action, &self.path, error)
    }
}

fn encode(draft: &Draft) -> Vec<u8> {
    junior_engine::pretty(&Saved { format_version: FORMAT_VERSION, draft }).into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_keeps_its_name_from_release_to_release() {
        let file = DraftFile::of(Path::new("state"), &["project", "branch"]);
        assert_eq!(file.path, Path::new("state/drafts/b0c1b5a1d8d79d98e73bcf13.json"));
    }

    #[test]
    fn writers_side_by_side_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let open = || DraftFile::of(folder.path(), &["project", "branch"]);
        std::thread::scope(|scope| {
            for writer in 0..8 {
                scope.spawn(move || {
                    for tick in 0..10 {
                        let key = format!("{writer}:{tick}");
                        open().update(|draft| _ = draft.ticks.insert(key, true)).unwrap();
                    }
                });
            }
        });
        assert_eq!(open().read().unwrap().ticks.len(), 80);
    }

    #[test]
    fn whatever_is_not_a_draft_is_set_aside_whole() {
        for damaged in ["", "[]", "{\"comments\": {", "{}", r#"{"format_version":1,"ticks":3}"#] {
            let folder = tempfile::tempdir().unwrap();
            let file = DraftFile::of(folder.path(), &["project"]);
            write_atomic(&file.path, damaged.as_bytes()).unwrap();
            assert!(file.read().unwrap().comments.is_empty());
            let notices = file.notices();
            let aside = notices[0].split('`').nth(1).unwrap();
            assert_eq!(std::fs::read_to_string(aside).unwrap(), damaged);
        }
    }

    #[test]
    fn a_newer_draft_is_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let file = DraftFile::of(folder.path(), &["project"]);
        write_atomic(&file.path, br#"{"format_version": 3}"#).unwrap();
        assert!(file.update(|_| ()).unwrap_err().message.starts_with("a newer junior wrote"));
        assert_eq!(std::fs::read(&file.path).unwrap(), br#"{"format_version": 3}"#);
    }
}
