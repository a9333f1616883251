//! The user's own login works, subscription and key alike, and junior's keys never replace it.

use junior_testkit::agents::Cli;
use serde_json::json;

use super::rig::Rig;

/// Runs a review with the harness that junior chooses, and returns the credential that the server
/// got.
fn credential(rig: &Rig) -> String {
    let seen = rig.junior("run");
    seen.run.exits(0).says(&format!("using the `{}` harness", rig.cli.harness()));
    seen.requests[0].key().unwrap().to_owned()
}

#[test]
#[ignore = "live: needs Claude Code"]
fn claude_code_keeps_its_subscription() {
    let rig = Rig::logged_out(Cli::Claude);
    rig.write_home(".config/junior/settings.yaml", "llm: {anthropic_api_key: key-in-settings}");
    assert_eq!(credential(&rig), "key-in-settings");

    let login = json!({"claudeAiOauth": {
        "accessToken": "dummy-subscription", "refreshToken": "dummy", "subscriptionType": "max",
        "expiresAt": 9_999_999_999_999_u64, "scopes": ["user:inference"],
    }});
    rig.write_home(".claude/.credentials.json", &login.to_string());
    assert_eq!(credential(&rig), "dummy-subscription");
}

#[test]
#[ignore = "live: needs Claude Code"]
fn claude_code_takes_the_user_s_key_helper_and_not_the_project_s() {
    let rig = Rig::logged_out(Cli::Claude);
    let helper = |key: &str| json!({"apiKeyHelper": format!("echo {key}")}).to_string();
    rig.write_home(".claude/settings.json", &helper("from-the-user"));
    rig.project.write(".claude/settings.json", helper("from-the-tree")).commit("Add a helper");
    assert_eq!(rig.unguarded("Hello.").requests[0].key(), Some("from-the-tree"));
    assert_eq!(credential(&rig), "from-the-user");
}

#[test]
#[ignore = "live: needs Codex"]
fn codex_gets_openai_s_key_only_without_a_login_of_its_own() {
    let rig = Rig::logged_out(Cli::Codex).env("OPENAI_API_KEY", "key-in-the-environment");
    assert_eq!(credential(&rig), "key-in-the-environment");

    rig.write_home(".codex/auth.json", &json!({"OPENAI_API_KEY": "its-own-login"}).to_string());
    assert_eq!(credential(&rig), "its-own-login");
}

#[test]
#[ignore = "live: needs Codex"]
fn a_gateway_s_key_goes_to_the_gateway() {
    let rig = Rig::logged_out(Cli::Codex);
    rig.write_home(".codex/config.toml", "analytics.enabled = false\n");
    let gateway = format!("{}/gateway/v1", rig.server.url());
    let rig = rig.env("OPENAI_API_KEY", "key-of-the-gateway").env("OPENAI_BASE_URL", &gateway);
    assert_eq!(credential(&rig), "key-of-the-gateway");
    assert_eq!(rig.server.requests()[0].http.path, "/gateway/v1/responses");
}
