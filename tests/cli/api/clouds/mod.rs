//! `bedrock:`, `vertex:` and `azure:` models, with each way to sign in. The clouds' own libraries
//! run, against fakes that verify what they send.

mod aws;
mod azure;
mod google;

use junior_testkit::http::{Request, Response};
use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::json;

use crate::project::{Project, Run, approval};

/// A model that reads a file and then approves, behind a cloud's check of credentials.
fn model_behind(
    gate: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
) -> ModelServer {
    let server = ModelServer::replying(|request| match &request.tool_results()[..] {
        [] => Turn::tool("read_file", json!({"path": "README.md"})),
        _ => Turn::answer(approval()),
    });
    server.behind(gate)
}

/// Checks that a review streams, uses a tool and has a schema; that `doctor` names `identity` and
/// calls no model; and that neither shows or stores a credential.
#[track_caller]
fn reviews_as(project: &Project, server: &ModelServer, identity: &str) {
    let earlier = server.requests().len();
    let (run, doctor) = (project.junior("run --env LOG_LEVEL=debug"), project.junior("doctor"));
    run.exits(0);
    doctor.exits(0).prints(identity);
    let calls = server.requests().split_off(earlier);
    assert!(calls.len() == 2 && calls.iter().all(|it| it.is_streamed() && it.schema().is_some()));
    assert_eq!(calls[1].tool_results(), ["1\tA shop.\n"]);
    has_no_credential(&format!("{run}{doctor}{:?}", project.records()));
}

/// Checks that a run fails with these words before any model call, and that `doctor` fails too.
#[track_caller]
fn is_refused(project: &Project, server: &ModelServer, status: i32, words: [&str; 2]) -> Run {
    let (run, doctor) = (project.junior("run"), project.junior("doctor"));
    run.exits(status).says(words[0]).says(words[1]);
    doctor.exits(1).prints(words[0]).prints(words[1]);
    assert_eq!(server.requests().len(), 0);
    has_no_credential(&format!("{run}{doctor}"));
    run
}

/// Checks that `text` has none of the fakes' secrets. Each of those ends in `for-tests`, is a JSON
/// Web Token, or is a private key.
#[track_caller]
fn has_no_credential(text: &str) {
    assert!(!["for-tests", "eyJ", "PRIVATE KEY"].iter().any(|it| text.contains(it)), "{text}");
}

/// Writes a file in the home folder, and returns its path.
fn write_home(project: &Project, path: &str, bytes: impl AsRef<[u8]>) -> String {
    let path = project.home().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path.to_str().unwrap().into()
}

#[test]
fn a_cloud_is_used_only_when_the_model_names_it_and_a_dry_run_signs_in_nowhere() {
    let server = model_behind(junior_testkit::cloud::google::gate);
    let project = Project::with_change().env("GCE_METADATA_HOST", &server.url()["http://".len()..]);
    let project =
        project.env("AWS_BEARER_TOKEN_BEDROCK", "key").env("AWS_ENDPOINT_URL", server.url());
    project.junior("run --harness api").exits(2).says("has no key and no server");
    for model in ["vertex:claude-m", "bedrock:m", "azure:m"] {
        project.junior(&format!("dry-run --model {model}")).exits(0);
    }
    assert_eq!(server.http().connections(), 0);
}

#[test]
fn a_project_s_model_sends_no_cloud_credential_to_the_user_s_base_url() {
    let server = ModelServer::answering(approval());
    let project = Project::new();
    project.write(".junior.yaml", "model: bedrock:m\n").commit("Choose a model");
    project.branch("feature").write("a.py", "a = 1\n").commit("Add a");
    let project = project.env("JUNIOR_BASE_URL", server.url());
    let project = project.env("AWS_BEARER_TOKEN_BEDROCK", "key");
    project.junior("run").exits(2).says("the project chose `bedrock:m`").says("`--model`");
    assert_eq!(server.http().connections(), 0);
    project.junior("run --model bedrock:m").exits(0);
}

#[test]
fn a_cloud_takes_over_from_a_gateway_and_a_placeholder_secret_masks_nothing() {
    let gateway = ModelServer::scripted([Turn::error(404, "model_not_found")]);
    let cloud = model_behind(junior_testkit::cloud::azure::gate);
    let project = Project::with_change()
        .env("OPENAI_BASE_URL", gateway.url())
        .env("AZURE_OPENAI_ENDPOINT", cloud.url())
        .env("AZURE_OPENAI_API_KEY", junior_testkit::cloud::azure::API_KEY)
        .env("AWS_SECRET_ACCESS_KEY", "average(prices)");
    project.junior("run --model openai:bedrock:m --fallback-model azure:d").exits(0);
    assert_eq!(gateway.requests()[0].model(), "bedrock:m");
    assert!(cloud.requests()[0].user_text().contains("def average(prices)"));
}
