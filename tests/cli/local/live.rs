//! Reviews by a real model, which is too small to be right: these prove the workings.

use std::fs;

use junior_testkit::http::{Response, Server};
use junior_testkit::live::tool;
use serde_json::{Value, json};

use crate::project::{Project, Run};

const NAME: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const COMMIT: &str = "12fd25f77366fa6b3b4b768ec3050bf629380bac";
const WEIGHTS_SHA256: &str = "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c";
const WEIGHTS_POINTER: &str = "2ef707371406f95f8aa91fb03a75f22f3c568299";

fn project() -> Project {
    Project::with_change().env("HARNESS", "local").env("MAX_TOKENS_PER_AGENT", "300")
}

#[track_caller]
fn check_review(project: &Project, run: &Run) {
    let review = run.says("too small").json();
    let comments = review["comments"].as_array().unwrap();
    run.exits(i32::from(comments.iter().any(|comment| comment["severity"] == "critical")));
    assert_eq!(review["recommendation"], "comment", "{run}");
    let usage = &project.records()[0]["usage"];
    assert!(usage["input_tokens"].as_u64().unwrap() > 500, "{usage}");
    assert!((10..=300).contains(&usage["output_tokens"].as_u64().unwrap()), "{usage}");
}

/// Serves the real model's files as the hub does.
pub(crate) fn hub(project: &Project) -> Server {
    let folder = tool("model/smol");
    let entry = |name: &str| {
        let (path, size) = (folder.join(name), fs::metadata(folder.join(name)).unwrap().len());
        let hash = project.program("git").arg("hash-object").arg(path).output().unwrap().stdout;
        let hash = String::from_utf8(hash).unwrap();
        let lfs = (name == "model.safetensors").then(|| json!({"oid": WEIGHTS_SHA256}));
        let hash = if lfs.is_some() { WEIGHTS_POINTER } else { hash.trim() };
        json!({"type": "file", "path": name, "size": size, "oid": hash, "lfs": lfs})
    };
    let names = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
    let tree: Value = names.into_iter().map(entry).collect();
    Server::start(move |request| match request.path.rsplit_once('/').unwrap() {
        (at, "main") if at == format!("/api/models/{NAME}/revision") => {
            Response::json(200, &json!({"id": NAME, "sha": COMMIT}))
        }
        (at, COMMIT) if at == format!("/api/models/{NAME}/tree") => Response::json(200, &tree),
        (at, name) if at == format!("/{NAME}/resolve/{COMMIT}") => {
            Response::bytes(200, "application/octet-stream", fs::read(folder.join(name)).unwrap())
        }
        _ => Response::empty(404),
    })
}

#[test]
#[ignore = "live: needs a model"]
fn a_model_is_downloaded_by_name_once_and_reviews_with_real_model() {
    let project = project().env("MODEL", NAME);
    let hub = hub(&project);
    let project = project.env("HF_ENDPOINT", hub.url());
    project.junior("dry-run").exits(0);
    assert!(!hub.requests().iter().any(|request| request.path.ends_with(".safetensors")));

    check_review(&project, project.junior("run").says(&format!("downloading `{NAME}` (271 MB)")));

    let asked = hub.requests().len();
    project.env("TIMEOUT", "1").junior("run").exits(3).says("did not finish within 1 s");
    assert_eq!(hub.requests().len(), asked);
}

#[test]
#[ignore = "live: needs a model"]
fn a_gguf_file_reviews_with_real_model() {
    let project = project().env("MODEL", tool("servers/smol.gguf"));
    check_review(&project, &project.junior("run"));
}

#[test]
#[cfg(unix)]
#[ignore = "live: needs a model"]
fn the_example_is_reviewed_whole_with_real_model() {
    let project = Project::from(junior_testkit::repo::Repo::without_git());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shop.sh");
    Run::from(project.program(script).arg(".").output().unwrap()).exits(0);
    let project = project.env("MODEL", tool("model/smol")).env("MAX_TOKENS_PER_AGENT", "300");
    let run = project.junior("run --harness local");
    check_review(&project, run.says("4 files"));
    assert_eq!(run.json()["not_reviewed"], json!([]));
}

#[test]
#[ignore = "live: needs a model"]
fn a_folder_answers_a_runbook_in_its_own_schema_with_real_model() {
    let project = project().env("MODEL", tool("model/smol")).env("LOCAL_RUNBOOKS", "true");
    let schema = json!({
        "type": "object",
        "properties": {
            "city": {"enum": ["Berlin", "Paris", "Rome"]},
            "sure": {"type": "integer", "minimum": 1, "maximum": 5},
        },
        "required": ["city", "sure"],
    });
    let runbook = format!("system_prompt: Answer the question.\nschema: {schema}\n");
    project.write(".junior/runbooks/quiz.yaml", runbook);
    let answer =
        project.junior("run --runbook quiz 'What is the capital of France?'").exits(0).json();
    assert!(jsonschema::is_valid(&schema, &answer));
    assert_eq!(answer["city"], "Paris");
}
