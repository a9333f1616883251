//! The draft: no comment is lost.

use std::path::PathBuf;

use junior_testkit::model_server::ModelServer;
use serde_json::{Value, json};

use super::page::{Page, comment, key};
use crate::project::{CART, Project, division_by_zero, review, sql_injection};

fn folder(project: &Project) -> PathBuf {
    project.home().join(".local/state/junior/review-page/drafts")
}

fn files_ending(project: &Project, ending: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder(project)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.to_str().unwrap().ends_with(ending)).collect()
}

fn bodies(draft: &Value) -> Vec<&str> {
    draft["comments"].as_object().unwrap().values().map(|it| it["body"].as_str().unwrap()).collect()
}

#[test]
fn a_killed_server_loses_nothing_and_git_sees_nothing() {
    let project = Project::with_change();
    let page = Page::open(&project, "");
    page.write("a", &comment(3, "Guard this."));
    page.ask("PATCH draft", &json!({"viewed": {"cart.py": "digest"}, "ticks": {"tour:0": true}}));
    page.ask("PATCH preferences", &json!({"layout": "split"}));
    drop(page);

    let page = Page::open(&project, "");
    let draft = page.get("draft");
    assert_eq!(bodies(&draft), ["Guard this."]);
    assert_eq!(draft["comments"]["a"]["code"], "    return total / len(prices)");
    assert_eq!(
        (&draft["viewed"]["cart.py"], &draft["ticks"]["tour:0"]),
        (&json!("digest"), &json!(true))
    );
    assert_eq!(page.get("preferences"), json!({"layout": "split"}));
    assert!(project.read(&files_ending(&project, ".json")[0]).contains("\"format_version\": 2"));
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
}

#[cfg(unix)]
#[test]
fn no_other_user_can_read_a_draft() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::with_change();
    let page = Page::open(&project, "");
    page.write("a", &comment(3, "Guard this."));
    page.finish("feedback").exits(1);
    let files = files_ending(&project, "");
    assert_eq!(files.len(), 3, "the draft, its lock and what was sent: {files:?}");
    for file in files {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", file.display());
    }
}

/// The fixture is exactly as a release wrote it, and must never be edited.
#[test]
fn a_draft_of_format_1_opens_with_all_that_it_holds() {
    let mut division = division_by_zero("high");
    division["replacement"] = json!("    return total / max(len(prices), 1)");
    let server =
        ModelServer::answering(review("request_changes", &[division, sql_injection("critical")]));
    let project = Project::with_change().served_by(&server);
    Page::open(&project, "").review();
    project.write(&files_ending(&project, ".json")[0], include_str!("draft-format-1.json"));
    project.write("cart.py", CART.replace("len(prices)", "max(len(prices), 1)"));

    let page = Page::open(&project, "last");
    let draft = page.get("draft");
    assert_eq!(bodies(&draft), ["Name the currency.", "Add tests."]);
    assert_eq!(
        draft["comments"]["a"]["place"],
        json!({"path": "cart.py", "side": "new", "line": 1, "end_line": 2, "outdated": false})
    );
    assert_eq!(draft["viewed"]["cart.py"], page.get("change")["files"][0]["digest"]);
    assert_eq!((&draft["ticks"], &draft["notices"]), (&json!({"tour:0": true}), &json!([])));

    page.ask(&format!("DELETE fixes/{}", key(&page.findings()[0])), &Value::Null);
    assert_eq!(project.read("cart.py"), CART);
    page.finish("feedback").exits(1).prints("Bind the name.").prints("total = sum(cents)");
}

#[test]
fn a_draft_that_0_3_0_wrote_opens_whole() {
    let project = Project::with_change();
    let written = include_str!("../compatibility/0.3.0/draft.json");
    Page::open(&project, "").write("a", &comment(3, "Replaced below."));
    project.write(&files_ending(&project, ".json")[0], written);
    let draft = Page::open(&project, "").get("draft");
    assert_eq!(bodies(&draft), ["charge"]);
    assert_eq!(draft["comments"]["my5ftm32-7cc5d43e"]["place"]["path"], "lib/shop/checkout.rb");
}

#[test]
fn many_servers_writing_at_once_lose_nothing_though_some_are_killed() {
    const WRITES: usize = 12;
    let project = Project::with_change();
    let pages: Vec<_> = (0..6).map(|_| project.spawn("ui --no-open")).collect();
    let pages: Vec<_> = pages.into_iter().map(Page::of).collect();
    std::thread::scope(|scope| {
        for (server, page) in pages.into_iter().enumerate() {
            scope.spawn(move || {
                for n in 0..WRITES {
                    page.write(&format!("{server}-{n}"), &comment(3, "Answered."));
                }
                // Kill this server with one more write in progress, while the others go on.
                let _unanswered = page.begin("PATCH draft", &json!({"ticks": {"last": true}}));
                drop(page);
            });
        }
    });
    let draft = Page::open(&project, "").get("draft");
    assert_eq!((bodies(&draft).len(), &draft["notices"]), (6 * WRITES, &json!([])));
}

#[test]
fn two_servers_share_a_draft_and_another_branch_has_its_own() {
    let project = Project::with_change();
    let (first, second) = (Page::open(&project, ""), Page::open(&project, "--source commit"));
    first.write("a", &comment(1, "First."));
    second.write("b", &comment(2, "Second."));
    assert_eq!(bodies(&first.get("draft")), ["First.", "Second."]);

    project.branch("other");
    first.ask("POST change/refresh", &Value::Null);
    assert!(bodies(&first.get("draft")).is_empty());
}

#[test]
fn edits_that_cross_are_both_kept_and_a_late_one_is_ignored() {
    let project = Project::with_change();
    let page = Page::open(&project, "");
    let edit = |tab: &str, version: u32, body: &str| {
        let mut edited = comment(3, body);
        (edited["tab"], edited["version"]) = (json!(tab), json!(version));
        page.write("a", &edited)
    };
    edit("one", 3, "Guard this.");
    assert_eq!(bodies(&edit("one", 2, "Guard")), ["Guard this."]);
    assert_eq!(bodies(&edit("two", 4, "Guard this, please.")), ["Guard this, please."]);
    assert_eq!(bodies(&edit("one", 4, "Raise here.")), ["Raise here.", "Guard this, please."]);
}

#[test]
fn a_comment_follows_its_code_and_outlives_it() {
    let project = Project::with_change();
    let page = Page::open(&project, "--source since-base");
    page.write("a", &comment(3, "Guard this."));
    let after = |text: String| {
        project.write("cart.py", text);
        page.ask("POST change/refresh", &Value::Null);
        let place = page.get("draft")["comments"]["a"]["place"].clone();
        (place["line"].clone(), place["outdated"].clone())
    };
    assert_eq!(after(format!("import os\n\n{CART}")), (json!(5), json!(false)));
    assert_eq!(after(CART.replace("total /", "total //")), (json!(3), json!(true)));
    page.finish("feedback")
        .exits(1)
        .prints("This code has changed")
        .prints("total / len")
        .prints("Guard this.");
}

#[test]
fn a_damaged_draft_is_set_aside_and_the_page_says_where() {
    let project = Project::with_change();
    Page::open(&project, "").write("a", &comment(3, "Guard this."));
    let path = files_ending(&project, ".json").remove(0);
    let cut = project.read(&path)[..150].to_owned();
    std::fs::write(&path, &cut).unwrap();

    let draft = Page::open(&project, "").write("b", &comment(1, "Again."));
    assert_eq!(bodies(&draft), ["Again."]);
    assert_eq!(project.read(draft["notices"][0].as_str().unwrap().split('`').nth(1).unwrap()), cut);
}

#[test]
fn a_draft_that_cannot_be_written_says_so() {
    let project = Project::with_change();
    project.write(folder(&project), "a file in the folder's way");
    let page = Page::open(&project, "");
    page.refuses("PATCH draft", &json!({"comments": {"a": comment(3, "Lost?")}}), "cannot write");
}

#[test]
fn sending_starts_the_next_round_clean_and_keeps_a_copy() {
    let project = Project::with_change();
    let page = Page::open(&project, "");
    page.write("a", &comment(3, "Guard this."));
    page.ask("PATCH draft", &json!({"viewed": {"cart.py": "digest"}}));
    page.finish("feedback").exits(1);

    let draft = Page::open(&project, "").get("draft");
    assert_eq!((bodies(&draft).len(), &draft["viewed"]["cart.py"]), (0, &json!("digest")));
    assert!(project.read(&files_ending(&project, ".sent.json")[0]).contains("Guard this."));
}

#[cfg(target_os = "linux")]
#[test]
fn feedback_that_cannot_be_printed_stays_in_the_draft() {
    use std::process::Stdio;

    let project = Project::with_change();
    let mut command = project.program("sh");
    command.args(["-c", "exec \"$0\" ui --no-open > /dev/full", crate::project::JUNIOR]);
    let page = Page::of(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    page.write("a", &comment(3, "Guard this."));
    page.finish("feedback").exits(3).says("stdout");
    assert_eq!(bodies(&Page::open(&project, "").get("draft")), ["Guard this."]);
}
