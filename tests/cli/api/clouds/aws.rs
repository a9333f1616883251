//! Amazon Bedrock.

use junior_testkit::cloud::aws::{
    API_KEY, AUDIENCE, REGION, ROLE_ARN, ROLE_KEY_ID, SECRET_KEY, USER_KEY_ID, gate, session_token,
};
use junior_testkit::cloud::job_token;
use junior_testkit::http::{Authority, ClosedPort, Proxy, Server};
use junior_testkit::model_server::ModelServer;

use super::{has_no_credential, is_refused, model_behind, reviews_as, write_home};
use crate::project::Project;

const MODEL: &str = "eu.anthropic.claude-haiku-4-5-20251001-v1:0";
const ROLE: &str = "`arn:aws:sts::123456789012:assumed-role/review/session`";

/// A project with no region and no credential yet. A role's sessions last `seconds`.
fn on_aws(seconds: i64) -> (Project, ModelServer) {
    let server = model_behind(gate(seconds));
    let project = Project::with_change()
        .env("MODEL", format!("bedrock:{MODEL}"))
        .env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", server.url())
        .env("AWS_ENDPOINT_URL_STS", server.url());
    (project, server)
}

fn with_keys(project: Project, key_id: &str) -> Project {
    let project = project.env("AWS_REGION", REGION).env("AWS_ACCESS_KEY_ID", key_id);
    project.env("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
}

fn with_web_identity(project: Project, seconds: i64) -> Project {
    let file = write_home(&project, "token", job_token(AUDIENCE, seconds));
    let project = project.env("AWS_REGION", REGION).env("AWS_ROLE_ARN", ROLE_ARN);
    project.env("AWS_WEB_IDENTITY_TOKEN_FILE", file)
}

#[test]
fn access_keys_sign_for_an_id_with_a_colon_and_for_an_arn() {
    let (project, server) = on_aws(3600);
    let project = with_keys(project, USER_KEY_ID);
    reviews_as(
        &project,
        &server,
        "as `arn:aws:iam::123456789012:user/developer`, from `AWS_ACCESS_KEY_ID`",
    );
    let arn = format!("arn:aws:bedrock:{REGION}:123456789012:application-inference-profile/a1b2");
    let project = project.env("AWS_REGION", "");
    project.junior(&format!("run --model bedrock:{arn}")).exits(0);
    let sent = server.requests();
    assert_eq!([sent[0].model(), sent[2].model()], [MODEL, &arn]);
}

#[test]
fn an_api_key_comes_before_the_chain() {
    let (project, server) = on_aws(3600);
    let project = with_keys(project, "UNKNOWN").env("AWS_BEARER_TOKEN_BEDROCK", API_KEY);
    reviews_as(&project, &server, "with the key of `AWS_BEARER_TOKEN_BEDROCK`");
    let run = project.env("AWS_BEARER_TOKEN_BEDROCK", "old-key").junior("run");
    run.exits(3).says("refused the API key").says("check `AWS_BEARER_TOKEN_BEDROCK`");
}

#[test]
fn a_profile_gives_the_region_and_the_keys() {
    let (project, server) = on_aws(3600);
    write_home(&project, ".aws/config", format!("[profile work]\r\nregion = {REGION}\r\n"));
    let keys = format!("aws_access_key_id={USER_KEY_ID}\naws_secret_access_key={SECRET_KEY}");
    write_home(&project, ".aws/credentials", format!("[work]\n{keys}"));
    project.junior("run --env AWS_PROFILE=work").exits(0);
    reviews_as(
        &project.env("AWS_PROFILE", "work"),
        &server,
        "user/developer`, from the AWS profile",
    );
}

#[test]
fn a_web_identity_reaches_sts_through_the_proxy_and_a_private_authority() {
    let (project, server) = on_aws(3600);
    let (authority, proxy, answer) = (Authority::generate(), Proxy::start(), gate(3600));
    let sts = Server::start_tls(&authority, move |request| answer(request).unwrap());
    let project = with_web_identity(project, 300).env("AWS_ENDPOINT_URL_STS", sts.url());
    let project = project.env("HTTPS_PROXY", proxy.url()).env("SSL_CERT_FILE", authority.file());
    reviews_as(&project, &server, &format!("as {ROLE}, from a web identity token"));
    // The run gets one session. `doctor` gets another, and also asks for its identity.
    assert_eq!(sts.requests().len(), 3);
    assert_eq!(proxy.requests().len(), sts.connections());
}

#[test]
fn a_session_that_is_about_to_end_is_renewed() {
    let (project, server) = on_aws(200);
    with_web_identity(project, 300).junior("run").exits(0);
    let sent = server.requests();
    let session = |turn: usize| sent[turn].http.header("x-amz-security-token").unwrap();
    assert_ne!(session(0), session(1));
}

#[test]
fn an_instance_gives_its_region_and_its_role() {
    let (project, server) = on_aws(3600);
    let project = project.env("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.url());
    let project = project.env("AWS_EC2_METADATA_DISABLED", "false");
    reviews_as(&project, &server, &format!("as {ROLE}, from the instance's role"));
}

#[test]
fn doctor_names_the_key_where_sts_cannot_be_reached() {
    let ((project, _server), sts) = (on_aws(3600), ClosedPort::hold());
    let project = with_keys(project, USER_KEY_ID).env("AWS_ENDPOINT_URL_STS", sts.url());
    project.junior("doctor").exits(0).prints("the access key that ends in `1234`");
}

#[test]
fn a_missing_or_expired_credential_says_how_to_get_one() {
    let (project, server) = on_aws(3600);
    is_refused(&project, &server, 2, ["no AWS region", "set `AWS_REGION`"]);
    write_home(
        &project,
        ".aws/credentials",
        format!("[default]\naws_secret_access_key {SECRET_KEY}"),
    );
    is_refused(&project, &server, 2, ["cannot read the AWS profile", "credentials on line 2"]);
    write_home(&project, ".aws/credentials", "");
    let project = project.env("AWS_REGION", REGION);
    is_refused(&project, &server, 2, ["there are no AWS credentials", "`aws sso login`"]);
    let project = with_web_identity(project, -1);
    is_refused(&project, &server, 3, ["Token expired", "holds a fresh token"]);
    let project = with_keys(project, ROLE_KEY_ID).env("AWS_SESSION_TOKEN", session_token(-1));
    is_refused(&project, &server, 3, ["request is expired", "renew `AWS_ACCESS_KEY_ID`"]);
}

#[test]
fn a_profile_that_is_not_logged_in_says_to_log_in() {
    let (project, server) = on_aws(3600);
    let sso = "sso_start_url=https://sso.invalid\nsso_account_id=1\nsso_role_name=r";
    let config = format!("[profile work]\nregion={REGION}\nsso_region={REGION}\n{sso}\n");
    write_home(&project, ".aws/config", config);
    let project = project.env("AWS_PROFILE", "work").env("AWS_ENDPOINT_URL_SSO", server.url());
    is_refused(
        &project,
        &server,
        3,
        ["cannot get AWS credentials", "aws sso login --profile work"],
    );
}

#[test]
fn a_session_s_token_is_hidden_when_aws_repeats_it_and_a_secret_in_the_diff_is_masked() {
    let (project, server) = on_aws(3600);
    let project = with_keys(project, ROLE_KEY_ID).env("AWS_SESSION_TOKEN", session_token(3600));
    project.write("notes.txt", format!("we use {SECRET_KEY} here\n")).commit("Add notes");
    project.junior("run").exits(0);
    has_no_credential(&server.requests()[0].user_text());
    let run = project.env("AWS_SECRET_ACCESS_KEY", "wrong").junior("run");
    has_no_credential(&run.exits(3).says("x-amz-security-token:***").stderr);
}
