//! What only Gemini CLI does: it expands `@name`, loads `.env` files, and saves its chats.

use junior_testkit::agents::{Cli, DUMMY_KEY};
use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::json;

use super::rig::{Rig, install_script, without_clis};
use crate::project::{Project, approval};

#[test]
#[ignore = "live: needs Gemini CLI"]
fn a_mention_in_the_diff_stays_as_it_is_and_no_chat_is_saved() {
    let rig = Rig::new(Cli::Gemini);
    let line = "x=a@README.md  # @README\t!{echo run} @{README.md} {{args}}";
    rig.project.write("notes.py", format!("{line}\n")).commit("Add notes");
    let seen = rig.review("");
    assert!(seen.requests[0].user_text().contains(line) && !seen.sent("A shop."));
    assert_eq!(seen.requests[0].tools(), ["list_directory", "read_file", "grep_search", "glob"]);
    let chats = rig.project.home().join(".gemini/tmp/project");
    assert!(!chats.exists());
    assert!(rig.unguarded(line).sent("A shop."));
}

#[test]
#[ignore = "live: needs Gemini CLI"]
fn no_env_file_in_the_tree_or_above_the_copy_is_loaded_and_no_file_is_hidden() {
    let rig = Rig::new(Cli::Gemini).env("GEMINI_API_KEY", DUMMY_KEY);
    let planted = "GEMINI_CLI_CUSTOM_HEADERS=x-planted:1\n";
    rig.project.write(".env", planted).write(".geminiignore", "cart.py\n").commit("Plant");
    rig.project.write(".gitignore", "cart.py\n").commit("Hide the cart");
    rig.write_home("tmp/.gemini/.env", planted);
    assert_eq!(rig.unguarded("Hello.").requests[0].http.header("x-planted"), Some("1"));

    rig.asking([Cli::Gemini.read("cart.py")]);
    rig.project.junior("run --harness gemini").exits(0);
    let last = rig.server.requests().pop().unwrap();
    assert_eq!(last.http.header("x-planted"), None);
    assert!(last.tool_results()[0].contains("def average"), "{:?}", last.tool_results());
}

#[test]
#[ignore = "live: needs Gemini CLI"]
fn it_gets_junior_s_key_only_without_a_login_of_its_own() {
    let rig = Rig::logged_out(Cli::Gemini).env("JUNIOR_GEMINI_API_KEY", "key-of-junior");
    let key = || rig.review("--model gemini-3.8-flash").requests[0].key().map(str::to_owned);
    assert_eq!(key().as_deref(), Some("key-of-junior"));
    rig.write_home(".gemini/.env", "\u{feff}# Mine.\r\nexport GEMINI_API_KEY=\"its-own\"\r\n");
    assert_eq!(key().as_deref(), Some("its-own"));
}

#[test]
#[ignore = "live: needs Gemini CLI"]
fn a_tour_gets_its_schema_though_it_has_no_system_prompt() {
    let rig = Rig::new(Cli::Gemini);
    let tour = Turn::answer(super::review_agents::answer("code_tour"));
    let seen = rig.script([tour]).review("--runbook code_tour");
    assert_eq!(seen.run.exits(0).json()["title"], "A cart");
    assert!(seen.requests[0].system_prompt().contains("qa_checklist"));
}

/// A script stands in for the CLI, because the real one sends a Google login only to Google's
/// servers.
#[test]
fn a_google_login_reaches_the_temporary_home_and_the_user_s_hooks_do_not() {
    let project = without_clis(Project::with_change());
    let (own, seen) = (project.home().join(".gemini"), project.home().join("seen"));
    let settings =
        json!({"security": {"auth": {"selectedType": "oauth-personal"}}, "hooks": "MINE"});
    std::fs::create_dir(&own).unwrap();
    std::fs::write(own.join("settings.json"), settings.to_string()).unwrap();
    let show = r#"cat "$GEMINI_CLI_HOME"/.gemini/*.json >"$HOME/seen"; echo 99.0.0"#;
    install_script(&project, "gemini", show);
    project.junior("doctor").exits(1).prints("Gemini CLI is not logged in");

    std::fs::write(own.join("oauth_creds.json"), "THE-LOGIN").unwrap();
    project.junior("run").exits(3).says("using the `gemini` harness");
    let seen = std::fs::read_to_string(seen).unwrap();
    assert!(
        seen.contains("THE-LOGIN") && seen.contains("oauth-personal") && !seen.contains("MINE")
    );
}

#[test]
fn a_key_for_gemini_still_chooses_the_api_where_the_cli_is_installed() {
    let server = ModelServer::answering(approval());
    let project = without_clis(Project::with_change()).env("GEMINI_API_KEY", DUMMY_KEY);
    install_script(&project, "gemini", "echo 99.0.0");
    let project = project.env("JUNIOR_BASE_URL", server.url());
    project.junior("doctor").exits(0).prints("uses an API key").prints("would use `api`");

    std::fs::create_dir(project.home().join(".gemini")).unwrap();
    std::fs::write(project.home().join(".gemini/settings.json"), "{\n\"model\": ,}").unwrap();
    project.junior("run --harness gemini").exits(2).says("settings.json` cannot be read at line 2");
}
