//! Downloads from a loopback hub.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use junior_base::FailureKind;
use junior_testkit::http::{ClosedPort, Request, Response, Server};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::download::{hex, pointer_hash};
use super::*;
use crate::tiny::Tiny;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const GGUF: &str = "small/m-Q8_0.gguf";

/// Serves `owner/name`: a model in two shards, and the same as [`GGUF`].
struct Hub {
    server: Server,
    home: TempDir,
    files: BTreeMap<String, Vec<u8>>,
    env: Environment,
}

impl Hub {
    /// `alter` may spoil each answer, and is told how many came before it for that path.
    fn start(
        alter: impl Fn(&Request, usize, Response) -> Response + Send + Sync + 'static,
    ) -> Self {
        let (home, model) = (tempfile::tempdir().unwrap(), Tiny::new("qwen2", 64));
        let origin = home.path().join("origin");
        model.write_folder(&origin, 2);
        fs::create_dir(origin.join("small")).unwrap();
        model.write_gguf(&origin.join(GGUF));
        let read = |name: String| (name.clone(), fs::read(origin.join(name)).unwrap());
        let files: BTreeMap<_, _> = files_in(&origin).into_iter().map(read).collect();
        let (held, counts) = (files.clone(), Mutex::new(BTreeMap::new()));
        let server = Server::start(move |request| {
            if request.method == "HEAD" {
                return answer(&held, request);
            }
            let mut counts = counts.lock().unwrap();
            let count = *counts.entry(request.path.clone()).and_modify(|it| *it += 1).or_insert(0);
            alter(request, count, answer(&held, request))
        });
        let env = Environment::from_iter([("HOME", home.path())]).with("HF_ENDPOINT", server.url());
        Self { server, home, files, env }
    }

    fn honest() -> Self {
        Self::start(|_, _, response| response)
    }

    fn fetch(&self, name: &str, watch: impl Fn(Activity, &Cancel)) -> Result<ModelFiles> {
        let cancel = Cancel::new();
        let remote = Remote::look_up(&Name::parse(name).unwrap(), &self.env, &cancel)?;
        remote.download(&cancel, &|activity| watch(activity, &cancel))
    }

    fn fetch_gguf(&self) -> Result<()> {
        let files = self.fetch("owner/name:q8_0", |_, _| ())?;
        assert!(fs::read(files.path()).unwrap() == self.files[GGUF]);
        Ok(())
    }

    fn has(&self, name: &str) -> bool {
        crate::is_on_disk(Some(name), self.home.path(), &self.env)
    }

    fn cache(&self) -> PathBuf {
        self.home.path().join(".cache/huggingface/hub/models--owner--name")
    }

    /// Where the GGUF file is kept until it is whole.
    fn part(&self) -> PathBuf {
        fs::create_dir_all(self.cache().join("blobs")).unwrap();
        self.cache().join(format!("blobs/{}.incomplete", git_hash(&self.files[GGUF])))
    }

    /// The `range` of each request for the GGUF file.
    fn ranges(&self) -> Vec<String> {
        let requests = self.server.requests().into_iter().filter(is_gguf);
        let start = |request: Request| {
            request.header("range").map_or("all", |it| it.trim_end_matches(char::is_numeric)).into()
        };
        requests.filter(|request| request.method == "GET").map(start).collect()
    }
}

fn sha256(bytes: &[u8]) -> String {
    hex(digest(&SHA256, bytes).as_ref())
}

fn is_large(bytes: &[u8]) -> bool {
    bytes.len() > 50_000
}

fn git_hash(bytes: &[u8]) -> String {
    if is_large(bytes) {
        return pointer_hash(&sha256(bytes), bytes.len() as u64);
    }
    let blob = [format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat();
    hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, &blob).as_ref())
}

fn is_gguf(request: &Request) -> bool {
    request.path.ends_with(GGUF)
}

fn answer(files: &BTreeMap<String, Vec<u8>>, request: &Request) -> Response {
    if request.path == "/api/models/owner/name/revision/main" {
        return Response::json(200, &json!({"id": "owner/name", "sha": COMMIT}));
    }
    if request.path == format!("/api/models/owner/name/tree/{COMMIT}") {
        let entries: Vec<Value> = (files.iter().map(|(path, bytes)| {
            let (oid, lfs) =
                (git_hash(bytes), is_large(bytes).then(|| json!({"oid": sha256(bytes)})));
            json!({"type": "file", "path": path, "size": bytes.len(), "oid": oid, "lfs": lfs})
        }))
        .collect();
        let host = request.header("host").unwrap();
        let next =
            format!(r#"<http://{host}{}?recursive=true&cursor=2>; rel="next""#, request.path);
        return match request.param("cursor") {
            None => Response::json(200, &json!(entries[..2])).header("link", &next),
            Some(_) => Response::json(200, &json!(entries[2..])),
        };
    }
    let path = request.path.strip_prefix(&format!("/owner/name/resolve/{COMMIT}/"));
    let Some(bytes) = path.and_then(|path| files.get(path)) else { return Response::empty(404) };
    let range = request.header("range").and_then(|it| it.strip_prefix("bytes=")?.split_once('-'));
    let from = range.map(|(from, _)| from.parse::<usize>().unwrap());
    let status = if from.is_some() { 206 } else { 200 };
    let etag = if is_large(bytes) { sha256(bytes) } else { git_hash(bytes) };
    Response::bytes(status, "application/octet-stream", &bytes[from.unwrap_or(0)..])
        .header("etag", format!("\"{etag}\""))
        .header("x-repo-commit", COMMIT)
}

#[test]
fn a_model_lands_in_the_usual_layout_with_its_size_said_first() {
    let (hub, seen) = (Hub::honest(), Mutex::new(Vec::new()));
    assert!(!hub.has("owner/name"));
    let files = hub.fetch("owner/name", |activity, _| seen.lock().unwrap().push(activity)).unwrap();

    assert_eq!(files.path(), hub.cache().join("snapshots").join(COMMIT));
    assert_eq!(fs::read_to_string(hub.cache().join("refs/main")).unwrap(), COMMIT);
    let shard = &hub.files["model-00002-of-00002.safetensors"];
    assert!(fs::read(hub.cache().join("blobs").join(sha256(shard))).unwrap() == *shard);
    assert_eq!(crate::tiny::logits(&files, &[1], 1).len(), 272);
    assert!(hub.has("owner/name") && !hub.has("owner/name:Q8_0") && hub.ranges().is_empty());

    let total = hub.files.iter().filter(|file| file.0 != GGUF).map(|it| it.1.len() as u64).sum();
    let (seen, size) = (seen.into_inner().unwrap(), human_size(total));
    let said = format!("downloading `owner/name` ({size}) into `{}`", hub.cache().display());
    assert_eq!(seen[0], Activity::Warning(said));
    let last = Activity::Downloading { name: "owner/name".into(), done: total, total };
    assert_eq!(seen.last(), Some(&last));

    fs::remove_file(files.path().join("model-00002-of-00002.safetensors")).unwrap();
    assert!(!hub.has("owner/name"));
}

#[test]
fn a_model_is_described_without_being_stored() {
    let hub =
        Hub::start(|request, _, it| if is_gguf(request) { it.hang_after(30_000) } else { it });
    for name in ["owner/name", "owner/name/small/m-Q8_0.gguf"] {
        let remote =
            Remote::look_up(&Name::parse(name).unwrap(), &hub.env, &Cancel::new()).unwrap();
        assert_eq!(remote.architecture(&Cancel::new()).unwrap().positions.context, 2048);
    }
    assert!(!hub.cache().exists());
    assert!(!hub.server.requests().iter().any(|request| request.path.contains("-of-")));
}

#[test]
fn the_cache_is_where_the_variables_say() {
    let folder = |pairs: &[(&str, &str)]| {
        let env = pairs.iter().copied().collect::<Environment>().with("HOME", "/h");
        Cache::new(&Name::parse("a/b").unwrap(), &env).unwrap().folder().to_owned()
    };
    assert_eq!(folder(&[]), Path::new("/h/.cache/huggingface/hub/models--a--b"));
    assert_eq!(folder(&[("HF_HOME", "~/hf")]), Path::new("/h/hf/hub/models--a--b"));
    assert_eq!(folder(&[("HF_HOME", "/x"), ("HF_HUB_CACHE", "/y")]), Path::new("/y/models--a--b"));
}

#[test]
fn a_connection_that_keeps_dropping_is_resumed() {
    let hub = Hub::start(|request, count, response| match count {
        0 => Response::empty(503),
        _ if is_gguf(request) && response.body.len() > 60_000 => response.cut_after(60_000),
        _ => response,
    });
    hub.fetch_gguf().unwrap();
    assert_eq!(hub.ranges()[..4], ["all", "all", "bytes=60000-", "bytes=120000-"]);
}

#[test]
fn an_interrupted_download_is_no_model_and_the_next_run_goes_on() {
    let hub = Hub::start(|request, count, response| {
        if is_gguf(request) && count == 0 { response.hang_after(100_000) } else { response }
    });
    let stopped = hub.fetch("owner/name:q8_0", |activity, cancel| {
        if matches!(activity, Activity::Downloading { done: 99_000.., .. }) {
            cancel.cancel();
        }
    });
    assert!(stopped.unwrap_err().is_cancelled() && !hub.has("owner/name:q8_0"));
    let kept = fs::metadata(hub.part()).unwrap().len();
    hub.fetch_gguf().unwrap();
    assert_eq!(hub.ranges(), ["all".into(), format!("bytes={kept}-")]);
}

#[test]
fn a_bad_part_or_a_server_that_ignores_ranges_costs_only_time() {
    let hub = Hub::honest();
    fs::write(hub.part(), "junk").unwrap();
    hub.fetch_gguf().unwrap();
    assert_eq!(hub.ranges(), ["bytes=4-", "all"]);

    let whole = hub.files[GGUF].clone();
    let hub = Hub::start(move |request, _, response| {
        if is_gguf(request) { Response::bytes(200, "text/plain", whole.clone()) } else { response }
    });
    fs::write(hub.part(), "GGUF").unwrap();
    hub.fetch_gguf().unwrap();
    assert_eq!(hub.ranges(), ["bytes=4-", "all"]);
}

#[test]
fn what_an_earlier_release_or_commit_left_in_the_cache_is_not_fetched_again() {
    for (ending, kept, ranges) in [("", usize::MAX, &[][..]), (".incomplete", 9, &["bytes=9-"])] {
        let hub = Hub::honest();
        let whole = &hub.files[GGUF];
        let blob = hub.part().with_file_name(sha256(whole) + ending);
        fs::write(blob, &whole[..kept.min(whole.len())]).unwrap();
        hub.fetch_gguf().unwrap();
        assert_eq!(hub.ranges(), ranges);
    }
}

#[test]
fn a_download_does_not_reuse_a_cached_file_that_is_cut_short() {
    let hub = Hub::honest();
    let whole = &hub.files[GGUF];
    // The first time the blob has no link, and the second time it has.
    for _ in 0..2 {
        fs::write(hub.part().with_file_name(sha256(whole)), &whole[..9]).unwrap();
        hub.fetch_gguf().unwrap();
    }
    assert_eq!(hub.ranges(), ["all", "all"]);
}

#[test]
fn a_file_that_differs_from_its_hash_is_not_kept() {
    for (name, spoilt) in [("owner/name", "tokenizer.json"), ("owner/name:q8_0", GGUF)] {
        let hub = Hub::start(move |request, _, mut response| {
            if request.path.ends_with(spoilt) {
                response.body[9] ^= 1;
            }
            response
        });
        let failure = hub.fetch(name, |_, _| ()).unwrap_err();
        assert!(failure.message.ends_with(&format!("`{spoilt}` does not match its checksum")));
        assert!(!hub.has(name));
        assert!(!files_in(&hub.cache()).iter().any(|file| file.ends_with("incomplete")));
    }
}

#[test]
fn runs_at_once_download_once() {
    // No run gets past its first byte until every other one is waiting for it.
    let (hub, waiting) = (Hub::honest(), AtomicUsize::new(0));
    let run = || {
        let is_counted = Cell::new(false);
        let watch = |activity, _: &Cancel| {
            if matches!(activity, Activity::Downloading { .. }) && !is_counted.replace(true) {
                waiting.fetch_add(1, Ordering::SeqCst);
                junior_testkit::http::wait_until("all wait", || {
                    waiting.load(Ordering::SeqCst) == 4
                });
            }
        };
        assert!(
            fs::read(hub.fetch("owner/name:q8_0", watch).unwrap().path()).unwrap()
                == hub.files[GGUF]
        );
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(run))));
    assert_eq!(hub.ranges(), ["all"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_named_and_not_retried() {
    let hub = Hub::honest();
    std::os::unix::fs::symlink("/dev/full", hub.part()).unwrap();
    assert_eq!(hub.fetch_gguf().unwrap_err().hint.unwrap(), "free some disk space and try again");
    assert!(hub.ranges().len() == 1 && !hub.has("owner/name:q8_0"));
}

#[test]
fn the_token_goes_to_the_hub_and_not_to_its_storage() {
    let bytes = Hub::honest().files[GGUF].clone();
    let storage = Server::start(move |_| Response::bytes(200, "text/plain", bytes.clone()));
    let elsewhere = storage.url();
    let mut hub = Hub::start(move |request, _, response| match request.header("authorization") {
        Some("Bearer hf_test") if is_gguf(request) => Response::redirect(302, &elsewhere),
        Some("Bearer hf_test") => response,
        _ => Response::empty(401),
    });
    assert!(hub.fetch_gguf().unwrap_err().hint.unwrap().ends_with("set `HF_TOKEN`"));
    hub.env = hub.env.with("HF_TOKEN", "hf_test\n");
    hub.fetch_gguf().unwrap();
    assert!(hub.ranges() == ["all"] && !storage.requests().is_empty());
    assert!(storage.requests().iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn the_token_is_found_where_hugging_face_s_tools_find_it() {
    let sent = |variables: &[(&str, &str)]| {
        let mut hub = Hub::honest();
        let saved = hub.home.path().join(".cache/huggingface");
        fs::create_dir_all(&saved).unwrap();
        fs::write(saved.join("token"), "saved\n").unwrap();
        fs::write(hub.home.path().join("other"), "elsewhere").unwrap();
        hub.env = variables.iter().fold(hub.env, |env, (name, value)| env.with(name, value));
        Remote::look_up(&Name::parse("owner/name").unwrap(), &hub.env, &Cancel::new()).unwrap();
        hub.server.requests()[0].header("authorization").unwrap_or("none").to_owned()
    };
    assert_eq!(sent(&[]), "Bearer saved");
    assert_eq!(sent(&[("HF_TOKEN_PATH", "~/other")]), "Bearer elsewhere");
    assert_eq!(sent(&[("HUGGING_FACE_HUB_TOKEN", "old")]), "Bearer old");
    assert_eq!(sent(&[("HUGGING_FACE_HUB_TOKEN", "old"), ("HF_TOKEN", "new")]), "Bearer new");
    assert_eq!(sent(&[("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")]), "none");
}

#[test]
fn an_expired_token_keeps_no_public_model_away_and_is_named_for_a_private_one() {
    for is_public in [true, false] {
        let mut hub =
            Hub::start(move |request, _, response| match request.header("authorization") {
                Some(_) => Response::empty(401).header("x-error-message", "The token is expired"),
                None if is_public => response,
                None => Response::empty(401),
            });
        hub.env = hub.env.with("HF_TOKEN", "hf_stale");
        let outcome = hub.fetch_gguf().map_err(|failure| failure.message);
        let refusal = "the hub refuses `owner/name` with status 401: The token is expired";
        assert_eq!(outcome, if is_public { Ok(()) } else { Err(refusal.into()) });
    }
}

#[test]
fn a_pointer_is_hashed_as_the_hub_hashes_it() {
    // The weights of `HuggingFaceTB/SmolLM2-135M-Instruct`, as the hub lists them.
    let sha256 = "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c";
    assert_eq!(pointer_hash(sha256, 269_060_552), "2ef707371406f95f8aa91fb03a75f22f3c568299");
}

#[test]
fn a_mirror_that_lists_other_git_hashes_is_asked_for_the_checksum() {
    let real = git_hash(&Hub::honest().files[GGUF]);
    let hub = Hub::start(move |request, _, mut response| {
        if request.path.contains("/tree/") {
            response.body = String::from_utf8_lossy(&response.body).replace(&real, COMMIT).into();
        }
        response
    });
    hub.fetch_gguf().unwrap();
}

#[test]
fn a_model_too_large_for_memory_is_refused_before_it_is_downloaded() {
    let size =
        format!(r#""size":{}"#, Hub::honest().files["model-00001-of-00002.safetensors"].len());
    let hub = Hub::start(move |request, _, mut response| {
        if request.path.contains("/tree/") {
            let text = String::from_utf8_lossy(&response.body);
            response.body = text.replace(&size, r#""size":900000000000000"#).into();
        }
        response
    });
    let local = crate::Local::new(crate::LocalOptions {
        model: Some("owner/name".into()),
        cwd: hub.home.path().into(),
        env: hub.env.clone(),
        timeout: std::time::Duration::ZERO,
        max_output_tokens: None,
        cancel: Cancel::new(),
    });
    let failure = local.err().unwrap();
    assert!(failure.message.starts_with("the model `owner/name` needs 450000.5 GB"), "{failure}");
    assert!(!hub.server.requests().iter().any(|request| request.path.contains("-of-")));
}

#[test]
fn a_hub_that_fails_is_explained() {
    let mut hub = Hub::honest();
    let unknown = hub.fetch("owner/nmae", |_, _| ()).unwrap_err();
    assert_eq!(
        (unknown.kind, &*unknown.message),
        (FailureKind::Usage, "the hub does not have `owner/nmae`")
    );

    let down = ClosedPort::hold();
    hub.env = hub.env.with("HF_ENDPOINT", down.url());
    assert!(hub.fetch_gguf().unwrap_err().message.starts_with("cannot download `owner/name`: "));

    for nonsense in ["<html>Sign in</html>", r#"{"id": "a/b", "sha": "../../outside"}"#] {
        let hub = Hub::start(move |_, _, _| Response::text(200, nonsense));
        assert!(hub.fetch_gguf().unwrap_err().message.contains("the hub's answer makes no sense"));
    }
    let busy = Hub::start(|_, _, _| Response::empty(429).header("retry-after", "0"));
    assert!(busy.fetch_gguf().unwrap_err().message.ends_with("status 429"));
    assert_eq!(busy.server.requests().len(), 4);
}
