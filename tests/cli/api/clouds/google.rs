//! Vertex AI.

use junior_testkit::cloud::google::{
    ACCOUNT, API_KEY, POOL, PROJECT, REFRESH_TOKEN, federation, gate, service_account, user_login,
};
use junior_testkit::cloud::job_token;
use junior_testkit::http::{Authority, Proxy, Server};
use junior_testkit::model_server::ModelServer;

use super::{is_refused, model_behind, reviews_as, write_home};
use crate::project::Project;

const VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const GCLOUD_FILE: &str = ".config/gcloud/application_default_credentials.json";

fn on_google(model: &str) -> (Project, ModelServer) {
    let server = model_behind(gate);
    let project = Project::with_change().env("MODEL", format!("vertex:{model}"));
    (project.env("GOOGLE_VERTEX_BASE_URL", server.url()), server)
}

fn with_file(project: Project, bytes: impl AsRef<[u8]>) -> Project {
    let path = write_home(&project, "google.json", bytes);
    project.env(VARIABLE, path)
}

/// Sets up workload identity federation. The job's token lasts `seconds`, and the token services
/// are at `url`.
fn federated(project: Project, url: &str, seconds: i64) -> Project {
    let token = write_home(&project, "token", job_token(POOL, seconds));
    with_file(project, federation(url, &token).to_string())
}

#[test]
fn a_service_account_s_key_reaches_gemini_and_claude_in_its_own_project() {
    let (project, server) = on_google("gemini-m");
    // Save the key as PowerShell's `>` does: in UTF-16, with a byte order mark.
    let text = format!("\u{feff}{:#}\r\n", service_account());
    let project =
        with_file(project, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    reviews_as(
        &project,
        &server,
        &format!("in the project `{PROJECT}` as `{ACCOUNT}`, from the key"),
    );
    let project =
        project.env("MODEL", "vertex:claude-m@20260101").env("CLOUD_ML_REGION", "us-east5");
    reviews_as(&project, &server, ACCOUNT);
    let models = |location| format!("/v1/projects/{PROJECT}/locations/{location}/publishers");
    let sent = server.requests();
    assert_eq!(
        sent[0].http.path,
        models("global") + "/google/models/gemini-m:streamGenerateContent"
    );
    assert_eq!(
        sent[2].http.path,
        models("us-east5") + "/anthropic/models/claude-m@20260101:streamRawPredict"
    );
    let run = project.env("GOOGLE_CLOUD_PROJECT", "another").junior("run");
    run.exits(3).says("denied access").says("roles/aiplatform.user");
}

#[test]
fn gcloud_s_login_is_found_and_comes_before_a_key_once_a_project_is_set() {
    let (project, server) = on_google("gemini-m");
    write_home(&project, GCLOUD_FILE, user_login(&server.url(), REFRESH_TOKEN).to_string());
    let project = project.env("GOOGLE_API_KEY", API_KEY);
    reviews_as(&project, &server, "with the key of `GOOGLE_API_KEY`");
    reviews_as(
        &project.env("GOOGLE_CLOUD_PROJECT", PROJECT),
        &server,
        "your account, from the login",
    );
    assert_eq!(server.requests()[2].http.header("x-goog-user-project"), Some(PROJECT));
}

#[test]
fn workload_identity_federation_works_through_the_proxy_and_a_private_authority() {
    let ((project, server), authority, proxy) =
        (on_google("claude-m"), Authority::generate(), Proxy::start());
    let tokens = Server::start_tls(&authority, |request| gate(request).unwrap());
    let project = federated(project, &tokens.url(), 300);
    let project = project.env("HTTPS_PROXY", proxy.url()).env("SSL_CERT_FILE", authority.file());
    is_refused(&project, &server, 2, ["no Google Cloud project", "set `GOOGLE_CLOUD_PROJECT`"]);
    let project = project.env("GOOGLE_CLOUD_PROJECT", PROJECT);
    reviews_as(&project, &server, &format!("as `{ACCOUNT}`, from workload identity federation"));
    assert_eq!(proxy.requests().len(), tokens.connections());
}

#[test]
fn a_machine_of_google_s_gives_its_account_and_its_project() {
    let (project, server) = on_google("claude-m");
    let project = project.env("GCE_METADATA_HOST", &server.url()["http://".len()..]);
    reviews_as(&project, &server, &format!("`{PROJECT}` as `{ACCOUNT}`, from the metadata server"));
}

#[test]
fn a_missing_or_expired_credential_says_how_to_get_one() {
    let (project, server) = on_google("gemini-m");
    let log_in = "`gcloud auth application-default login`";
    is_refused(&project, &server, 2, ["there are no Google Cloud credentials", log_in]);
    write_home(&project, GCLOUD_FILE, user_login(&server.url(), "revoked").to_string());
    is_refused(&project, &server, 3, ["expired or revoked", log_in]);
    let project = federated(project, &server.url(), -1);
    is_refused(&project, &server, 3, ["stale to sign-in", "identity token is fresh"]);
}

#[test]
fn a_file_that_cannot_be_used_is_named_and_never_shown() {
    let (mut project, server) = on_google("gemini-m");
    let key = service_account().to_string();
    for (text, why) in [
        (&key[..200], "is not JSON"),
        ("{}", "does not say its `type`"),
        (r#"{"type": "service_account"}"#, "missing field"),
    ] {
        project = with_file(project, text);
        is_refused(&project, &server, 2, ["google.json", why]);
    }
    is_refused(&project.env(VARIABLE, key), &server, 2, ["holds JSON", "at a credentials file"]);
}
