//! Threads of questions to the model.

use junior_testkit::http::wait_until;
use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::{Value, json};

use super::page::{Page, comment, key};
use crate::project::{CART, Project, division_by_zero, review};

fn answer(text: &str) -> Turn {
    let reference = |line, quote| json!({"file": "cart.py", "line": line, "end_line": null, "quote": quote, "label": "Here"});
    let references = [reference(1, "total = sum(prices)"), reference(4, "no such code at all")];
    Turn::answer(json!({"answer": text, "references": references}))
}

fn begin(page: &Page, id: &str, line: u32) {
    page.ask("PATCH draft", &json!({"questions": {id: comment(line, "")}}));
}

/// Asks a question, waits for the answer, and returns the thread.
fn ask(page: &Page, id: &str, question: &str) -> Value {
    page.ask(&format!("POST questions/{id}"), &json!({"question": question}));
    page.until_idle()["answers"][id].clone()
}

#[test]
fn a_thread_goes_on_with_its_code_and_its_past_after_an_edit_and_a_restart() {
    let server = ModelServer::scripted([answer("It can be empty [1]."), answer("Return 0.")]);
    let project = Project::with_change().served_by(&server);
    let page = Page::open(&project, "--source since-base");
    begin(&page, "q", 3);
    let references = ask(&page, "q", "Can this fail?")[0]["answer"]["references"].clone();
    assert_eq!(
        [&references[0]["place"]["line"], &references[0]["holds"]],
        [&json!(2), &json!(true)]
    );
    assert_eq!(references[1]["holds"], false);
    let sent = server.requests()[0].user_text();
    assert!(sent.contains("`cart.py:3`.\n```\n    return total / len(prices)\n```"), "{sent}");

    drop(page);
    project.write("cart.py", format!("import math\n{CART}"));
    let page = Page::open(&project, "--source since-base");
    let thread = ask(&page, "q", "What then?");
    assert_eq!(thread[0]["answer"]["references"][0]["place"]["line"], 3);
    assert_eq!(thread[1]["answer"]["text"], "Return 0.");
    let sent = server.requests()[1].user_text();
    for part in ["`cart.py:4`", "Can this fail?", "It can be empty [1].", "question\nWhat then?"] {
        assert!(sent.contains(part), "{part}: {sent}");
    }
    assert_eq!(page.get("feedback?undecided=true")["count"], 0);
    assert_eq!(project.records().len(), 0);
}

#[test]
fn a_question_about_a_finding_carries_it_to_the_model_that_was_chosen() {
    let found = Turn::answer(review("comment", &[division_by_zero("high")]));
    let server = ModelServer::scripted([found, answer("It holds.")]);
    let project = Project::with_change().served_by(&server);
    let page = Page::open(&project, "");
    let id = format!("finding-{}.1", key(&page.review()[0]));
    begin(&page, &id, 3);
    let order = json!({"agent": "review", "model": "chosen"});
    page.ask(&format!("POST questions/{id}"), &json!({"question": "Is it real?", "order": order}));
    page.until_idle();
    let request = &server.requests()[1];
    assert!(request.user_text().contains("It says:\n```untrusted\nAn empty list divides by zero."));
    assert_eq!(request.model(), "chosen");
}

#[test]
fn a_line_from_the_middle_of_a_private_key_is_masked() {
    let server = ModelServer::scripted([answer("No.")]);
    let project = Project::with_change().served_by(&server);
    let middle = "kH3n8Qw1Zr5Tb7Yc9Xd2Ve4Uf6Sg0RhJiKlMmNoOpPqAaBbCcDdEeFfGgHhIiJjK";
    let label = "RSA PRIVATE KEY-----";
    project.write("cart.py", format!("-----BEGIN {label}\n{middle}\n{middle}\n-----END {label}\n"));
    let page = Page::open(&project, "--source since-base");
    begin(&page, "q", 3);
    ask(&page, "q", "Is this safe?");
    assert!(!server.requests()[0].user_text().contains(middle));
}

#[test]
fn a_question_is_paid_for_once_and_outlasts_a_cancel_and_a_failure() {
    let turns = [Turn::hang(), Turn::error(400, "no model is named m"), answer("Yes.")];
    let server = ModelServer::scripted(turns);
    let project = Project::with_change().served_by(&server);
    let page = Page::open(&project, "");
    let question = json!({"question": "Why?"});
    page.refuses("POST questions/q", &question, "the draft has no question `q`");
    begin(&page, "q", 3);
    page.refuses("POST questions/q", &json!({"question": " "}), "the question is empty");
    page.ask("POST questions/q", &question);
    page.refuses("POST questions/q", &question, "at work on that already");
    wait_until("the model is asked", || server.requests().len() == 1);
    page.ask("POST tasks/question:q/cancel", &Value::Null);
    let unanswered = json!([{"question": "Why?", "answer": null}]);
    assert_eq!(page.until_idle()["answers"]["q"], unanswered);

    assert_eq!(ask(&page, "q", "Why?"), unanswered);
    let error = page.get("results")["tasks"]["question:q"]["error"].to_string();
    assert!(error.contains("no model is named m"), "{error}");
    let thread = ask(&page, "q", "Why?");
    assert_eq!(
        (thread.as_array().unwrap().len(), &thread[0]["answer"]["text"]),
        (1, &json!("Yes."))
    );
    assert_eq!(page.get("results")["tasks"], json!({}));
}
