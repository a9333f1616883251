//! Whole calls, on a small model with seeded weights.

use std::path::Path;
use std::sync::{Arc, Mutex};

use junior_base::FailureKind;
use junior_harness::{AgentCopy, Match, Workspace};
use serde_json::{Value, json};

use super::*;
use crate::tiny::Tiny;

struct NoFiles;

impl Workspace for NoFiles {
    fn files(&self) -> Result<Arc<[String]>> {
        panic!("the local harness reads no files")
    }

    fn read(&self, _: &str) -> Result<Option<String>> {
        self.files().map(|_| None)
    }

    fn search(&self, _: &str, _: &str, _: usize, _: &Cancel) -> Result<Vec<Match>> {
        self.files().map(|_| Vec::new())
    }

    fn copy(&self) -> Result<Arc<dyn AgentCopy>> {
        panic!("the local harness needs no copy")
    }
}

fn options(folder: &Path) -> LocalOptions {
    Tiny::new("qwen3", 64).write_folder(&folder.join("tiny"), 1);
    LocalOptions {
        model: Some("tiny".into()),
        cwd: folder.into(),
        env: Environment::from_iter([("HOME", folder)]).with("HF_HUB_OFFLINE", "1"),
        timeout: Duration::ZERO,
        max_output_tokens: Some(80),
        cancel: Cancel::new(),
    }
}

fn schema() -> Value {
    let properties = json!({"note": {"type": "string"}, "ok": {"type": "boolean"}});
    json!({"type": "object", "properties": properties, "required": ["note", "ok"]})
}

fn send(
    local: &Local,
    message: &str,
    watch: impl Fn(Activity, &Cancel) + Sync,
) -> Result<Reply, CallFailure> {
    let request = Request {
        system_prompt: Some("Review.".into()),
        user_message: message.into(),
        schema: schema(),
    };
    let cancel = &Cancel::new();
    local.send(&request, &Call { workspace: &NoFiles, cancel, report: &|it| watch(it, cancel) })
}

#[test]
fn the_profile_needs_no_weights() {
    let folder = tempfile::tempdir().unwrap();
    let options = options(folder.path());
    std::fs::write(folder.path().join("tiny/model.safetensors"), "").unwrap();
    let local = Local::new(options.clone()).unwrap();
    let Profile { max_request_chars, too_small, .. } = *local.profile();
    assert_eq!((max_request_chars, too_small, local.download_bytes()), (Some(3600), true, None));

    let mut large = Tiny::new("qwen2", 4096).0;
    large["num_hidden_layers"] = json!(7);
    std::fs::write(folder.path().join("tiny/config.json"), large.to_string()).unwrap();
    assert!(!Local::new(options).unwrap().profile().too_small);
}

#[test]
fn the_default_model_is_planned_for_without_the_network() {
    let folder = tempfile::tempdir().unwrap();
    let local = Local::new(LocalOptions { model: None, ..options(folder.path()) }).unwrap();
    assert_eq!(local.profile().model.as_deref(), Some(DEFAULT_MODEL));
    assert_eq!(local.download_bytes().map(crate::human_size).as_deref(), Some("2.5 GB"));
    let failure = send(&local, "x", |_, _| ()).unwrap_err().failure;
    assert!(failure.message.ends_with("`HF_HUB_OFFLINE` is set"), "{failure}");
}

#[test]
fn calls_side_by_side_agree_and_share_what_was_read() {
    let folder = tempfile::tempdir().unwrap();
    let local = Local::new(options(folder.path())).unwrap();
    let seen = Mutex::new(Vec::new());
    let ask = || send(&local, "a diff", |activity, _| seen.lock().unwrap().push(activity)).unwrap();
    let [first, second] = std::thread::scope(|scope| {
        [scope.spawn(ask), scope.spawn(ask)].map(|call| call.join().unwrap())
    });
    for reply in [&first, &second] {
        assert!(jsonschema::is_valid(&schema(), &serde_json::from_str(&reply.text).unwrap()));
        assert!((20..=80).contains(&reply.usage.output_tokens));
    }
    let read = first.usage.input_tokens;
    assert_eq!(second.usage.input_tokens, read);
    assert_eq!(first.usage.cached_tokens + second.usage.cached_tokens, read - 1);
    let seen = seen.into_inner().unwrap();
    for status in ["loading the model", &format!("read 0 of {read} tokens"), "wrote 2 tokens"] {
        assert!(seen.contains(&Activity::Status(status.into())), "{status}");
    }
}

#[test]
fn a_prompt_that_does_not_fit_is_an_error_and_is_never_cut() {
    let folder = tempfile::tempdir().unwrap();
    let local = Local::new(options(folder.path())).unwrap();
    for length in [2000, 5_000_000] {
        let failure = send(&local, &"x".repeat(length), |_, _| ()).unwrap_err().failure;
        assert!(failure.message.ends_with("in the model's window of 2,048"), "{failure}");
    }
}

#[test]
fn a_budget_too_small_for_the_schema_is_a_usage_error() {
    let folder = tempfile::tempdir().unwrap();
    let options = LocalOptions { max_output_tokens: Some(5), ..options(folder.path()) };
    let failure = send(&Local::new(options).unwrap(), "x", |_, _| ()).unwrap_err().failure;
    assert_eq!(failure.message, "an answer to this schema may need 21 tokens, and has 5");
    assert_eq!(failure.kind, FailureKind::Usage);
}

#[test]
fn a_cancelled_call_keeps_what_it_wrote_and_the_next_one_works() {
    let folder = tempfile::tempdir().unwrap();
    let local = Local::new(options(folder.path())).unwrap();
    let stopped = send(&local, "x", |activity, cancel| {
        if activity == Activity::Status("wrote 8 tokens".into()) {
            cancel.cancel();
        }
    });
    let CallFailure { failure, raw_text, usage, .. } = stopped.unwrap_err();
    assert!(failure.is_cancelled() && raw_text.unwrap().starts_with(r#"{"note""#));
    assert_eq!(usage.output_tokens, 8);
    assert!(send(&local, "x", |_, _| ()).unwrap().text.ends_with('}'));
}

#[test]
fn a_call_times_out() {
    let folder = tempfile::tempdir().unwrap();
    let options = LocalOptions { timeout: Duration::from_nanos(1), ..options(folder.path()) };
    let failure = send(&Local::new(options).unwrap(), "x", |_, _| ()).unwrap_err().failure;
    assert!(failure.message.starts_with("the model did not finish within"), "{failure}");
}

#[test]
fn every_family_answers_within_the_schema() {
    for family in crate::tiny::FAMILIES {
        let folder = tempfile::tempdir().unwrap();
        Tiny::new(family, 64).write_gguf(&folder.path().join("m.gguf"));
        let options = LocalOptions { model: Some("m.gguf".into()), ..options(folder.path()) };
        let reply = send(&Local::new(options).unwrap(), "a diff", |_, _| ()).unwrap();
        assert!(jsonschema::is_valid(&schema(), &serde_json::from_str(&reply.text).unwrap()));
    }
}

#[test]
fn a_list_that_the_budget_left_empty_is_a_failure_that_keeps_the_text() {
    let folder = tempfile::tempdir().unwrap();
    let options = LocalOptions { max_output_tokens: Some(9), ..options(folder.path()) };
    let mut local = Local::new(options).unwrap();
    local.profile.too_small = false;
    let schema =
        json!({"type": "object", "properties": {"f": {"type": "array"}}, "required": ["f"]});
    let request = Request { system_prompt: None, user_message: "x".into(), schema };
    let call = Call { workspace: &NoFiles, cancel: &Cancel::new(), report: &|_| () };
    let CallFailure { failure, raw_text, .. } = local.send(&request, &call).unwrap_err();
    assert_eq!(failure.message, "the model could not answer within 9 tokens");
    assert_eq!(
        (failure.exit_status(), raw_text.unwrap().replace(' ', "")),
        (3, r#"{"f":[]}"#.into())
    );
}
