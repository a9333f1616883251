//! Asks the hub what a repository holds, and for its files, through `hf-hub`.

use std::io::{self, Cursor, Read};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use hf_hub::repository::RepoTreeEntry;
use hf_hub::repository::download::HFByteStream;
use hf_hub::{HFClient, HFError, HFRepository, HFResult, RepoTypeModel};
use junior_base::text::excerpt;
use junior_base::{Cancel, Environment, Failure, Result};
use junior_http::Url;

use super::name::is_plain_path;
use super::{Name, cache};

const ENDPOINT: &str = "https://huggingface.co";
pub(super) const RETRIES: u8 = 3;
pub(super) const FIRST_WAIT: Duration = Duration::from_millis(if cfg!(test) { 1 } else { 500 });

/// How long the hub may take over an answer, or over the next bytes of a file.
const TIMEOUT: Duration = Duration::from_mins(2);
const MAX_FILES: usize = 50_000;

/// Makes `hf-hub` send no token: this is no valid header. Given no token at all, it would look for
/// one in the process's environment.
const NO_TOKEN: &str = "\n";

/// One repository on the hub, at the commit that `main` was at when it was opened.
pub(super) struct Client {
    repository: HFRepository<RepoTypeModel>,
    /// `owner/name`.
    pub(super) name: String,
    endpoint: Url,
    has_token: bool,
    pub(super) commit: String,
}

/// A file as the hub lists it.
#[derive(Debug, Clone)]
pub(super) struct RemoteFile {
    pub(super) path: String,
    pub(super) size: u64,
    /// Git's hash of the file, or of its Git LFS pointer if it is large.
    pub(super) git_hash: String,
    pub(super) is_large: bool,
}

impl Client {
    pub(super) fn open(name: &Name, env: &Environment, cancel: &Cancel) -> Result<Self> {
        if is_on(env, "HF_HUB_OFFLINE") {
            return Err(Failure::external("it is not in the cache, and `HF_HUB_OFFLINE` is set")
                .hint("unset that variable, or give `--model` a folder or a GGUF file"));
        }
        let endpoint = Url::parse(env.get("HF_ENDPOINT").unwrap_or(ENDPOINT)).map_err(|_| {
            Failure::usage("`HF_ENDPOINT` is not a URL").hint("write it as `https://host`")
        })?;
        let http = junior_http::library_client(env, &endpoint)?;
        let token = token(env);
        let (owner, model) = hf_hub::split_id(&name.repository);
        let connect = |token: &str| {
            let hub =
                HFClient::builder().endpoint(endpoint.as_str()).client(http.clone()).token(token);
            let hub = hub.retry_max_attempts(RETRIES.into()).retry_base_delay(FIRST_WAIT).build();
            async {
                let repository = hub?.model(owner, model);
                let commit = repository.info().revision("main").send().await?.sha;
                HFResult::Ok((repository, commit.unwrap_or_default()))
            }
        };
        let opened = async {
            match connect(token.as_deref().unwrap_or(NO_TOKEN)).await {
                // An expired token is refused even for a public model, which needs none.
                Err(refusal @ HFError::AuthRequired { .. }) if token.is_some() => {
                    connect(NO_TOKEN).await.or(Err(refusal))
                }
                opened => opened,
            }
        };
        let (name, has_token) = (name.repository.clone(), token.is_some());
        let (repository, commit) =
            wait(opened, cancel)?.map_err(|error| explain(error, &name, &endpoint, has_token))?;
        if !is_hash(&commit) {
            return Err(nonsense(&commit));
        }
        Ok(Self { repository, name, endpoint, has_token, commit })
    }

    /// The commit's files, except those whose paths are not safe to use.
    pub(super) fn list(&self, cancel: &Cancel) -> Result<Vec<RemoteFile>> {
        let tree = self.repository.list_tree().revision(&self.commit).recursive(true);
        let entries = async { tree.limit(MAX_FILES).send()?.try_collect::<Vec<_>>().await };
        let files = self.call(entries, cancel)?.into_iter().filter_map(|entry| match entry {
            RepoTreeEntry::File { path, size, oid, lfs, .. } if is_plain_path(&path) => {
                Some(RemoteFile { path, size, git_hash: oid, is_large: lfs.is_some() })
            }
            _ => None,
        });
        Ok(files.collect())
    }

    /// Starts to download a file from byte `from` on. A server may ignore that and send it all.
    pub(super) fn read<'a>(
        &'a self,
        file: &RemoteFile,
        from: u64,
        cancel: &'a Cancel,
    ) -> Result<Body<'a>> {
        let request = self.repository.download_file_stream().filename(&file.path);
        let request =
            request.revision(&self.commit).maybe_range((from > 0).then_some(from..file.size));
        let (_, stream) = self.call(request.send(), cancel)?;
        Ok(Body { client: self, stream, chunk: Cursor::default(), cancel, failure: None })
    }

    /// The SHA-256 that the hub gives for a large file.
    pub(super) fn sha256(&self, file: &RemoteFile, cancel: &Cancel) -> Result<String> {
        let request =
            self.repository.get_file_metadata().filepath(&file.path).revision(&self.commit);
        Ok(self.call(request.send(), cancel)?.etag)
    }

    /// The failure for a repository that hides its files.
    pub(super) fn refusal(&self) -> Failure {
        refusal(&self.name, 401, self.has_token)
    }

    fn call<T>(&self, request: impl Future<Output = HFResult<T>>, cancel: &Cancel) -> Result<T> {
        wait(request, cancel)?.map_err(|it| explain(it, &self.name, &self.endpoint, self.has_token))
    }
}

/// A download as a reader.
pub(super) struct Body<'a> {
    client: &'a Client,
    stream: HFByteStream,
    chunk: Cursor<Vec<u8>>,
    cancel: &'a Cancel,
    /// Why reading failed, in more detail than an `io::Error` holds.
    pub(super) failure: Option<Failure>,
}

impl Read for Body<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let next = async { self.stream.next().await.transpose() };
            match self.client.call(next, self.cancel) {
                Ok(Some(chunk)) => self.chunk = Cursor::new(chunk.into()),
                Ok(None) => return Ok(0),
                Err(failure) => {
                    self.failure = Some(failure);
                    return Err(io::ErrorKind::ConnectionAborted.into());
                }
            }
        }
        self.chunk.read(buffer)
    }
}

fn wait<T>(request: impl Future<Output = T>, cancel: &Cancel) -> Result<T> {
    junior_http::block_on(request, TIMEOUT, cancel)?.ok_or_else(|| {
        Failure::external("the hub did not answer in time").hint("check the network and try again")
    })
}

fn explain(error: HFError, name: &str, endpoint: &Url, has_token: bool) -> Failure {
    let answer = match error {
        HFError::Request { source, .. }
            if source.is_decode() && !source.is_body() && is_json(&source) =>
        {
            return nonsense(&source.without_url().to_string());
        }
        HFError::Request { source, .. } => return junior_http::explain(source, endpoint),
        HFError::AuthRequired { context }
        | HFError::Forbidden { context }
        | HFError::RateLimited { context, .. }
        | HFError::Http { context } => context,
        HFError::RepoNotFound { .. } | HFError::RevisionNotFound { .. } => {
            return Failure::usage(format!("the hub does not have `{name}`"))
                .hint("check the name; a folder of your own is written as `./folder`");
        }
        other => return nonsense(&other.to_string()),
    };
    let mut failure = match answer.status.as_u16() {
        status @ (401 | 403) => refusal(name, status, has_token),
        status => Failure::external(format!("the hub answered with status {status}"))
            .hint("try again later; a download goes on from where it stopped"),
    };
    if let Some(reason) = &answer.server_message {
        failure.message = format!("{failure}: {}", excerpt(reason, 300));
    }
    failure
}

fn is_json(error: &dyn std::error::Error) -> bool {
    error.source().is_some_and(<dyn std::error::Error>::is::<serde_json::Error>)
}

fn refusal(name: &str, status: u16, has_token: bool) -> Failure {
    Failure::external(format!("the hub refuses `{name}` with status {status}")).hint(if has_token {
        "check the name, that `HF_TOKEN` is valid, and that you accepted the model's terms"
    } else {
        "check the name; for a private or gated model, set `HF_TOKEN`"
    })
}

fn nonsense(text: &str) -> Failure {
    Failure::external(format!("the hub's answer makes no sense: `{}`", excerpt(text, 120)))
        .hint("check `HF_ENDPOINT`, and any proxy in between")
}

fn is_on(env: &Environment, variable: &str) -> bool {
    env.get(variable).is_some_and(|it| ["1", "on", "yes", "true"].contains(&&*it.to_lowercase()))
}

/// The token that Hugging Face's own tools would send.
fn token(env: &Environment) -> Option<String> {
    if is_on(env, "HF_HUB_DISABLE_IMPLICIT_TOKEN") {
        return None;
    }
    let named = ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"].into_iter().find_map(|name| env.get(name));
    let saved = || Some(junior_base::text::decode(&std::fs::read(cache::token_file(env)?).ok()?));
    let token = named.map(str::to_owned).or_else(saved)?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

pub(super) fn is_hash(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
