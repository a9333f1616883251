//! The `relay` harness: each call is a file that some other agent answers with another file.
//!
//! A call whose answer is missing fails as "waiting". The next run makes the same calls, finds the
//! answers and goes on, so the relay folder is all the state there is.

mod folder;
mod revision;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use junior_base::{Cancel, Digest, Failure, Result, Secret, read_at_most, text, write_atomic};
use junior_harness::{Call, CallFailure, Harness, Profile, Reply, Request, Usage};
use junior_review::compose::estimate_tokens;
use junior_settings::Settings;
use serde_json::json;

use self::folder::RelayFolder;
use super::kind::{HarnessInfo, HarnessKind, HarnessSettings, Purpose, Readiness};
use crate::Host;

const FORMAT_VERSION: u32 = 1;
/// How many hexadecimal digits of a hash name a request or a revision.
const KEY_LENGTH: usize = 16;
const MAX_ANSWER_MEBIBYTES: u64 = 16;

const INSTRUCTIONS: &str = "Act as the model in this call: follow `system_prompt` and answer \
    `user_message`. Paths in them are relative to `folder`, which holds the project; read it as you \
    need, and change nothing in it. `folder_before` holds the changed files as they were before. \
    Write one JSON object that fits `schema`, and nothing else, to `answer_file`.";

/// If the relay is the chosen harness, returns a folder inside the relay folder for data that must
/// be the same in the next run.
pub(crate) fn relay_storage(settings: &Settings) -> Option<PathBuf> {
    let is_chosen = settings.llm.harness.as_deref() == Some(RelayKind.about().name);
    let folder = RelayFolder::open(settings.llm.relay_dir.as_deref().filter(|_| is_chosen)).ok()?;
    folder.prepare().ok().map(|()| folder.revision_folder("checks"))
}

pub(super) struct RelayKind;

impl HarnessKind for RelayKind {
    fn about(&self) -> HarnessInfo {
        HarnessInfo {
            name: "relay",
            aliases: &[],
            description: "Any agent that can read and write files",
            variables: &["JUNIOR_RELAY_DIR"],
            needs: "it needs a folder",
        }
    }

    fn build(
        &self,
        given: HarnessSettings<'_>,
        purpose: Purpose,
        host: Host<'_>,
    ) -> Result<Box<dyn Harness>> {
        let (name, llm) = (self.about().name, &given.settings.llm);
        given.ensure_takes(name, &[], false)?;
        let folder = match RelayFolder::open(llm.relay_dir.as_deref()) {
            Ok(folder) => folder,
            Err(why) => return given.unready_with_warning(name, why, purpose, host),
        };
        if purpose == Purpose::Run {
            folder.prepare()?;
        }
        Ok(Box::new(RelayHarness {
            profile: Profile {
                name,
                model: llm.model.clone(),
                reads_files: true,
                ..Profile::default()
            },
            folder,
            credentials: given.settings.credentials().into_iter().map(Secret::new).collect(),
            exporting: Mutex::default(),
        }))
    }

    fn readiness(&self, given: HarnessSettings<'_>, _: &Cancel) -> Readiness {
        let folder = RelayFolder::open(given.settings.llm.relay_dir.as_deref());
        self.about().readiness(folder.map(|folder| format!("uses `{}`", folder.path().display())))
    }
}

/// Answers a call from the relay folder, or writes its request there.
struct RelayHarness {
    profile: Profile,
    folder: RelayFolder,
    /// The run's own keys and tokens, to mask in the copy.
    credentials: Vec<Secret>,
    /// Held while a revision is copied, so that parallel calls copy it once.
    exporting: Mutex<()>,
}

impl Harness for RelayHarness {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn is_deferred(&self) -> bool {
        true
    }

    fn send(&self, request: &Request, call: &Call<'_>) -> Result<Reply, CallFailure> {
        let revision = call.workspace.fingerprint()?;
        let asked =
            json!([request.system_prompt, request.user_message, request.schema]).to_string();
        let key = &Digest::new().part(&asked).part(&revision).hex()[..KEY_LENGTH];
        let answer_file = self.folder.answer_file(key);
        let mut usage =
            Usage { input_tokens: crate::plan::estimate_tokens(request), ..Usage::default() };
        let Some(text) = read_answer(&answer_file)? else {
            self.write_request(request, key, &revision[..KEY_LENGTH], call)?;
            let waiting = Failure::waiting(format!("waiting for `{}`", answer_file.display()))
                .hint(
                    "have an agent answer the `.request.json` file of the same name, and run the \
                     same command again",
                );
            // Report the estimated usage, which counts against the token budget. This stops the run
            // from writing more requests than the budget allows.
            return Err(CallFailure { usage, ..waiting.into() });
        };
        usage.output_tokens = estimate_tokens(text.len());
        Ok(Reply { text, usage, model: None })
    }
}

impl RelayHarness {
    fn write_request(
        &self,
        request: &Request,
        key: &str,
        revision: &str,
        call: &Call<'_>,
    ) -> Result<()> {
        let copy = self.folder.revision_folder(revision);
        {
            let _alone = self.exporting.lock().unwrap_or_else(PoisonError::into_inner);
            revision::export(&copy, call, &self.credentials)?;
        }
        let shown = |path: &Path| path.display().to_string();
        let content = json!({
            "format_version": FORMAT_VERSION,
            "instructions": INSTRUCTIONS,
            "answer_file": shown(&self.folder.answer_file(key)),
            "folder": shown(&copy.join(revision::AFTER)),
            "folder_before": shown(&copy.join(revision::BEFORE)),
            "system_prompt": request.system_prompt,
            "user_message": request.user_message,
            "schema": request.schema,
        });
        let (path, content) = (self.folder.request_file(key), format!("{content:#}\n"));
        // An agent that watches the folder would take a rewritten file for a new request.
        if std::fs::read(&path).is_ok_and(|present| present == content.as_bytes()) {
            return Ok(());
        }
        write_atomic(&path, content.as_bytes()).map_err(|cause| Failure::io("write", &path, &cause))
    }
}

/// The answer's text, or `None` if there is no such file yet.
fn read_answer(path: &Path) -> Result<Option<String>> {
    match read_at_most(path, MAX_ANSWER_MEBIBYTES) {
        Ok(bytes) => Ok(Some(text::decode(&bytes))),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Failure::usage(format!("cannot read `{}`: {cause}", path.display()))
            .hint("replace it with a file that holds the answer, or delete it")),
    }
}
