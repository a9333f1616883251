//! A cache of model answers, kept outside the repository, so that a rerun pays only for what
//! changed.
//!
//! An entry's key is a hash of the request and of every setting that affects the answer. The entry
//! also lists the files and searches that the model used, and is valid only while their results are
//! unchanged.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use junior_base::{Digest, Environment, Failure, write_atomic};
use junior_harness::Usage;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::workspace::{Looks, ModelWorkspace};
use super::{Accept, ModelCall};
use crate::{Host, Job, Plan, PreviewCache};

const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// The on-disk cache of answers, opened for one set of model settings.
pub(crate) struct AnswerCache {
    folder: PathBuf,
    /// A hash of the settings that affect an answer, other than the model and the request.
    options: Digest,
    reads: bool,
    writes: bool,
}

#[derive(Serialize, Deserialize)]
struct CacheEntry {
    answer: Value,
    model: Option<String>,
    looks: Looks,
    /// What the call cost when it was made.
    #[serde(default)]
    usage: Usage,
    checksum: String,
}

impl AnswerCache {
    /// Opens the cache, or returns `None` if this run does not use it. An ordinary run of one call
    /// does not, so that running it again gives the user a second opinion.
    pub(crate) fn open(job: &Job, plan: &Plan, host: Host<'_>) -> Option<Self> {
        let (llm, env) = (&job.settings().llm, &job.setup.env);
        let is_deep = llm.max_parts > 1
            || llm.passes > 1
            || llm.verify
            || llm.max_total_tokens.is_some()
            || plan.reading_calls().count() + plan.later_calls.len() > 1;
        let is_full = is_deep || job.caches_every_call;
        let reads = is_full || job.preview_cache == PreviewCache::Read;
        let writes = is_full || job.preview_cache == PreviewCache::Write;
        let keeps_its_own = plan.harness.is_deferred() && plan.extra_models().next().is_none();
        if !(llm.cache && (reads || writes)) || keeps_its_own {
            return None;
        }
        let Some(folder) = cache_folder(env) else {
            host.warn(
                "answers are not cached, because there is no home folder; set `XDG_CACHE_HOME`",
            );
            return None;
        };
        remove_old_entries(&folder);
        let cloud = &llm.cloud;
        let headers: Vec<_> = llm.headers.iter().map(|(name, it)| (name, it.expose())).collect();
        let options = json!([
            [cloud.bedrock_region, cloud.vertex_project, cloud.vertex_location],
            [cloud.vertex_base_url, cloud.azure_endpoint],
            headers,
            env!("CARGO_PKG_VERSION"),
            [llm.model, llm.effort, llm.command],
            [llm.base_url, llm.openai_base_url, llm.anthropic_base_url, llm.ollama_host],
            [llm.cloud.azure_endpoint, llm.cloud.vertex_base_url],
            [llm.fast, llm.allow_commands, llm.max_file_size, llm.max_tokens_per_agent],
        ]);
        Some(Self { folder, reads, writes, options: Digest::new().part(options.to_string()) })
    }

    /// Returns a valid cached answer, with the model that gave it and its original cost.
    pub(super) fn get<T>(
        &self,
        call: ModelCall<'_>,
        workspace: &ModelWorkspace<'_>,
        accept: Accept<'_, T>,
        host: Host<'_>,
    ) -> Option<(T, Option<String>, Usage)> {
        let path = self.reads.then(|| self.path(call))?;
        let bytes = match std::fs::read(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return None;
            }
            read => read.unwrap_or_default(),
        };
        let entry = serde_json::from_slice::<CacheEntry>(&bytes).ok();
        let Some(entry) = entry.filter(|entry| entry.checksum == entry.checksum()) else {
            host.warn(format!("the cache entry `{}` is damaged; asking again", path.display()));
            return None;
        };
        let unchanged =
            entry.looks.iter().all(|(look, digest)| workspace.digest(look).ok() == *digest);
        Some((accept(entry.answer).ok().filter(|_| unchanged)?, entry.model, entry.usage))
    }

    /// Stores an answer, and returns whether it was stored.
    pub(super) fn put(
        &self,
        call: ModelCall<'_>,
        answer: Value,
        (model, usage): (Option<String>, Usage),
        looks: Looks,
        host: Host<'_>,
    ) -> bool {
        if !self.writes {
            return false;
        }
        let mut entry = CacheEntry { answer, model, looks, usage, checksum: String::new() };
        entry.checksum = entry.checksum();
        let path = self.path(call);
        write_atomic(&path, json!(entry).to_string().as_bytes())
            .inspect_err(|error| {
                host.warn(format!(
                    "an answer is not cached: {}",
                    Failure::io("write", &path, error)
                ));
            })
            .is_ok()
    }

    fn path(&self, ModelCall { harness, request, .. }: ModelCall<'_>) -> PathBuf {
        let model = harness.profile();
        let asked = json!([model.name, model.model, request.system_prompt, request.schema]);
        let digest = self.options.clone().part(asked.to_string());
        self.folder.join(digest.part(&request.user_message).hex() + ".json")
    }
}

impl CacheEntry {
    fn checksum(&self) -> String {
        Digest::new().part(json!([self.answer, self.model, self.looks]).to_string()).hex()
    }
}

/// The cache folder. Any file in it is deleted once it is older than `KEPT_FOR`.
pub(crate) fn cache_folder(env: &Environment) -> Option<PathBuf> {
    env.cache_dir().map(|cache| cache.join("calls"))
}

/// Deletes expired entries. Errors are ignored, because a leftover entry only wastes space.
fn remove_old_entries(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = entry
            .metadata()
            .and_then(|file| file.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
