//! `junior mcp`.

pub(crate) mod client;
mod official;
mod trust;

use client::Client;
use junior_testkit::http::wait_until;
use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::{Value, json};

use crate::asking;
use crate::project::{Project, approval, division_by_zero, review, sql_injection};

fn two_findings() -> Value {
    review("request_changes", &[sql_injection("critical"), division_by_zero("low")])
}

fn tour() -> Value {
    let place =
        json!({"file": "cart.py", "line": 1, "quote": "total = sum(prices)", "label": "Sum"});
    let stop = json!({"title": "Averages", "gist": "Adds up.", "detail": "", "anchors": [place]});
    json!({"title": "A cart", "intent": "Sell.", "stops": [stop], "qa_checklist": []})
}

#[test]
fn a_review_is_checked_recorded_and_read_back() {
    let reading = Turn::tool("read_file", json!({"path": "README.md"}));
    let server = ModelServer::scripted([reading, Turn::answer(two_findings())]);
    let project = Project::with_change().served_by(&server);
    let mut client = Client::connect(&project, "");
    assert_eq!(client.call("list_runs", &json!({}))["runs"], json!([]));

    let run = client.call("review", &json!({}));
    assert_eq!((&run["blocking"], &run["result"]), (&json!(true), &project.records()[0]["output"]));
    assert_eq!(run["result"]["comments"][0]["anchor"], "confirmed");
    assert!(run["notes"].to_string().contains("reviewing"), "{run}");
    assert!(client.progress.iter().any(|it| it["message"] == "reading README.md"));
    assert!(client.progress.is_sorted_by(|a, b| a["progress"].as_f64() < b["progress"].as_f64()));

    let newer = client.call("review", &json!({}));
    let listed = client.call("list_runs", &json!({"limit": 1}))["runs"].take();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["id"]), (1, &newer["id"]));
    assert_eq!(client.call("get_run", &json!({}))["id"], newer["id"]);
    assert_eq!(client.call("get_run", &json!({"id": run["id"]}))["result"], run["result"]);
    client.close().exits(0);
}

#[test]
fn a_review_leads_to_a_question_a_patch_and_a_description() {
    let mut finding = division_by_zero("high");
    finding["replacement"] = json!("    return total / max(len(prices), 1)");
    let answers = [review("comment", &[finding]), asking::answer(), asking::description()];
    let server = ModelServer::scripted(answers.map(Turn::answer));
    let project = Project::with_change().served_by(&server);
    let mut client = Client::connect(&project, "");
    let id = client.call("review", &json!({}))["result"]["comments"][0]["id"].take();

    assert!(client.error("ask", &json!({})).contains("the question is empty"));
    let asked = client.call("ask", &json!({"question": "Why?", "finding": id}))["result"].take();
    assert_eq!((&asked["finding"], &asked["references"][0]["holds"]), (&id, &json!(true)));
    assert_eq!(client.call("describe", &json!({}))["result"]["title"], "Add a cart");

    assert_eq!(client.call("stats", &json!({}))["total"]["runs"], 3);

    let fixes = client.call("fix_patch", &json!({"ids": id}));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.write("../fix.patch", fixes["patch"].as_str().unwrap()).git(&["apply", "../fix.patch"]);
    assert!(project.read("cart.py").contains("max(len(prices), 1)"));
}

#[test]
fn a_result_says_when_uncommitted_work_was_left_out() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    let mut client = Client::connect(&project, "");
    let mut left_out = |source: &str| {
        client.call("review", &json!({"source": source}))["uncommitted_work_left_out"].as_bool()
    };
    assert_eq!(left_out("auto"), Some(false));
    project.write("tax.py", "rate = 0.2\n");
    assert_eq!(["auto", "staged", "since-base"].map(left_out), [true, true, false].map(Some));
}

#[test]
fn a_tour_is_anchored() {
    let server = ModelServer::answering(tour());
    let project = Project::with_change().served_by(&server);
    let run = Client::connect(&project, "").call("tour", &json!({"source": "commit"}));
    assert_eq!(run["result"]["stops"][0]["anchors"][0]["line"], 2, "{run}");
}

#[test]
fn arguments_lie_over_the_server_s_flags_for_one_call() {
    let server = ModelServer::answering(two_findings());
    let project = Project::with_change().served_by(&server);
    let first = project.head();
    project.write("tax.py", "rate = 0.2\n").write("ship.py", "days = 3\n").commit("Add more");
    let mut client = Client::connect(&project, "--model chosen --effort low");
    let arguments = json!({
        "base": first, "exclude": ["ship.*"], "context": "Mind the rounding.", "effort": "high",
        "min_severity": "high", "source": "", "include": null,
    });
    assert_eq!(
        client.call("review", &arguments)["result"]["dismissed"].as_array().unwrap().len(),
        1
    );
    let diff = "--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-old_name\n+new_name\n";
    client.call("review", &json!({"diff": diff}));

    let [narrow, pasted] = &server.requests()[..] else { panic!("two calls") };
    let holds = |text: String| {
        ["rate = 0.2", "Mind the", "days = 3", "def average", "+new_name"]
            .map(|it| text.contains(it))
    };
    assert_eq!(holds(narrow.user_text()), [true, true, false, false, false]);
    assert_eq!(holds(pasted.user_text()), [false, false, false, false, true]);
    assert_eq!(
        (narrow.model(), narrow.effort(), pasted.effort()),
        ("chosen", Some("high"), Some("low"))
    );
}

#[test]
fn no_change_calls_no_model_and_says_so() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    let run = Client::connect(&project, "").call("review", &json!({"source": "staged"}));
    assert!(run["result"].is_null() && run["notes"].to_string().contains("no changes"), "{run}");
    assert!(server.requests().is_empty());
}

#[test]
fn a_mistake_or_a_failure_is_explained_and_the_server_goes_on() {
    let server = ModelServer::scripted([Turn::status(403), Turn::answer(approval())]);
    let project = Project::with_change().served_by(&server);
    let mut client = Client::connect(&project, "");
    for (tool, arguments, words) in [
        ("review", json!({"source": "everything"}), "one of `auto`, `staged`"),
        ("review", json!({"include": [1]}), "a list of strings"),
        ("review", json!({"base": "no-such-commit"}), "no-such-commit"),
        ("list_runs", json!({"limit": -1}), "`limit` cannot be -1"),
        ("get_run", json!({}), "no run records"),
        ("review", json!({}), "denied access"),
    ] {
        let error = client.error(tool, &arguments);
        assert!(error.contains(words) && error.contains("\nhint: "), "{error}");
    }
    assert_eq!(client.request("tools/call", &json!({"name": "publish"}))["error"]["code"], -32602);
    client.write("not JSON");
    assert_eq!(client.call("review", &json!({}))["blocking"], false);
}

#[test]
fn a_failed_part_makes_the_result_an_error_that_keeps_the_rest() {
    let server = ModelServer::replying(|request| match request.user_text() {
        text if text.contains("+rate = 0.2") => Turn::status(403),
        _ => Turn::answer(two_findings()),
    });
    let project = Project::with_change().served_by(&server).env("MAX_DIFF_CHARS", "600");
    project.write("tax/rates.py", "rate = 0.2\n".repeat(30)).commit("Add tax");
    let text = Client::connect(&project, "--max-parts 4").error("review", &json!({}));
    let run: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((&run["incomplete"], &run["summary"]["findings"]), (&json!(true), &json!(2)));
}

#[test]
fn a_cancel_stops_its_own_run_while_others_go_on() {
    let server = ModelServer::scripted([Turn::hang(), Turn::answer(approval())]);
    let project = Project::with_change().served_by(&server);
    let mut client = Client::connect(&project, "");
    let stuck = client.start("review", &json!({}));
    wait_until("the call arrives", || !server.requests().is_empty());
    client.call("review", &json!({}));
    client.notify("notifications/cancelled", &json!({"requestId": stuck}));
    wait_until("the model's connection closes", || server.http().open_connections() == 0);
    assert_eq!(client.call("list_runs", &json!({}))["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn the_server_ends_with_its_client_even_during_a_run() {
    let server = ModelServer::scripted([Turn::hang()]);
    let project = Project::with_change().served_by(&server);
    project.junior("mcp").exits(0);
    let mut client = Client::connect(&project, "");
    client.start("review", &json!({}));
    wait_until("the call arrives", || !server.requests().is_empty());
    client.close().exits(0);
    assert!(project.records().is_empty());
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_server_while_stdin_is_open() {
    let project = Project::with_change();
    let mut client = Client::connect(&project, "");
    let (_stdin, kill) =
        (client.process.stdin.take(), format!("kill -INT {}", client.process.id()));
    assert!(project.program("sh").args(["-c", &kill]).status().unwrap().success());
    client.close().exits(130);
}
