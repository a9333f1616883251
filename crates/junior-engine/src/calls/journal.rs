//! Writes each paid answer to disk as soon as it arrives, so that a crash of junior cannot lose it.

use std::path::PathBuf;

use junior_harness::{Call, CallFailure, Harness, Profile, Reply, Request};
use parking_lot::Mutex;

use crate::records::AnswerFolders;
use crate::redact::Redactor;

/// The files that hold a run's raw answers. They are removed when the run ends in an orderly way,
/// since its result or its error then has the answers. After a kill or a panic they stay.
#[derive(Default)]
pub(crate) struct AnswerJournal {
    files: Mutex<Vec<PathBuf>>,
}

/// A harness that writes every reply to the journal before anything reads it.
pub(super) struct JournalingHarness<'a> {
    pub harness: &'a dyn Harness,
    pub journal: &'a AnswerJournal,
    pub folders: &'a AnswerFolders,
    pub redactor: &'a Redactor,
}

impl Harness for JournalingHarness<'_> {
    fn profile(&self) -> &Profile {
        self.harness.profile()
    }

    fn is_deferred(&self) -> bool {
        self.harness.is_deferred()
    }

    fn send(&self, request: &Request, call: &Call<'_>) -> Result<Reply, CallFailure> {
        let reply = self.harness.send(request, call)?;
        // A deferred harness, such as the relay, already has its answers on disk.
        if !self.is_deferred() {
            let written = self.folders.journal(&self.redactor.all(&reply.text));
            self.journal.files.lock().extend(written);
        }
        Ok(reply)
    }
}

impl Drop for AnswerJournal {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            for path in self.files.get_mut() {
                let _ = std::fs::remove_file(path);
            }
        }
    }
}
