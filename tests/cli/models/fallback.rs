//! `--fallback-model`: when the next model is tried, and what it is given.

use std::fmt::Write;

use junior_testkit::model_server::{ModelRequest, ModelServer, Turn};
use serde_json::{Value, json};

use super::{asked, listed_ids, out_of_quota, overloaded, shares, too_long, verdicts, wants};
use crate::asking;
use crate::deep::{each, file_in, its_fault, one_file_a_part};
use crate::project::{Project, approval, division_by_zero, review};

/// A server on which the main model, `m`, always gives `turn`, and any other model gives `answer`.
fn main_fails(turn: Turn, answer: Value) -> ModelServer {
    ModelServer::replying(move |request| match request.model() {
        "m" => turn.clone(),
        _ => Turn::answer(answer.clone()),
    })
}

#[test]
fn each_cause_goes_to_the_next_model_and_the_record_says_which_answered() {
    for (turn, why) in [
        (overloaded(), "was overloaded"),
        (Turn::status(429).header("retry-after", "0"), "was rate-limited"),
        (out_of_quota(), "was out of quota"),
        (Turn::refusal("I cannot help with that."), "refused to answer"),
        (Turn::error(404, "model_not_found"), "was not available"),
        (too_long(), "had too small a window"),
    ] {
        let server = main_fails(turn, approval());
        let project = Project::with_change().served_by(&server);
        let run = project.junior("run --fallback-model b --fallback-model c");
        let result =
            run.exits(0).says("falling back from `m` to `b`").says("answered by `b`").json();
        assert_eq!(
            [&result["recommendation"], &result["not_reviewed"], &result["notices"]],
            [
                &json!("approve"),
                &json!([]),
                &json!([format!("`m` {why}, so `b` was asked in its place")])
            ]
        );
        let record = &project.records()[0];
        assert_eq!((&record["model"], &record["errors"]), (&json!("b"), &json!([])));
        assert!(record["models"][0]["error"].is_string() && !asked(&server).contains(&"c".into()));
    }
}

#[test]
fn a_refused_key_or_an_invalid_answer_is_not_hidden_by_a_fallback() {
    for turn in [Turn::status(401), Turn::text("No JSON here."), Turn::cut_short("{")] {
        let server = main_fails(turn, approval());
        Project::with_change().served_by(&server).junior("run --fallback-model b").exits(3);
        assert!(asked(&server).iter().all(|model| model == "m"));
    }
}

#[test]
fn when_every_model_fails_each_is_named_and_nothing_is_approved() {
    let server = ModelServer::scripted([out_of_quota()]);
    let project = Project::with_change().served_by(&server);
    let run = project.junior("run --fallback-model b,m --fallback-model c --fallback-model b");
    run.exits(3).says("from `m` to `b`").says("from `b` to `c`").says("error: the fallback `c`: ");
    assert_eq!(
        (asked(&server), run.stdout),
        (["m", "b", "c"].map(Into::into).into(), String::new())
    );
}

#[test]
fn answers_are_kept_and_only_the_failed_files_go_to_the_fallback() {
    let server = ModelServer::replying(|request| match (request.model(), file_in(request)) {
        ("m", 1) => Turn::refusal("No.").usage(7, 0, 0),
        _ => Turn::answer(its_fault(request)),
    });
    let project = one_file_a_part(3, &server);
    let run = project.junior("run --max-parts 3 --fallback-model b");
    let result = run.exits(0).says("answered by `m`, `b`").json();
    let by = |it: &Value| json!([it["file_path"], it["reported_by"]]);
    let mut found: Vec<Value> = result["comments"].as_array().unwrap().iter().map(by).collect();
    found.sort_by_key(Value::to_string);
    assert_eq!(json!(found), json!([["f0.py", ["m"]], ["f1.py", ["b"]], ["f2.py", ["m"]]]));
    assert_eq!(result["coverage"]["read"].as_object().unwrap().len(), 3);
    assert_eq!(asked(&server), ["m", "m", "m", "b"]);

    let record = &project.records()[0];
    assert_eq!(shares(record), json!([["m", ["find"], 247], ["b", ["find"], 120]]));
    let stats = project.junior("stats --format json").exits(0).json();
    let row = |it: &Value| json!([it["runs"], it["input_tokens"], it["findings"]]);
    let rows = [&stats["total"], &stats["by_model"]["m"], &stats["by_model"]["b"]].map(row);
    assert_eq!(json!(rows), json!([[1, 307, 3], [1, 207, 2], [1, 100, 1]]));
}

#[test]
fn a_file_that_no_model_read_is_named_and_the_rest_stands() {
    let server = ModelServer::replying(|request| match file_in(request) {
        1 => Turn::refusal("No."),
        _ => Turn::answer(approval()),
    });
    let result = one_file_a_part(2, &server).junior("run --max-parts 2 --fallback-model b");
    let result = result.exits(3).json();
    assert_eq!(each(&result["not_reviewed"], "path"), ["f1.py"]);
    assert!(each(&result["not_reviewed"], "reason")[0].contains("the fallback `b`"));
    assert_eq!(result["recommendation"], "comment");
}

#[test]
fn a_model_that_is_down_is_asked_once_and_uses_none_of_the_budget() {
    let server = main_fails(out_of_quota(), approval());
    let project = one_file_a_part(3, &server).env("JUNIOR_CONCURRENCY", "1");
    let result = project.junior("run --max-parts 3 --passes 2 --fallback-model b").exits(0).json();
    assert_eq!(result["recommendation"], "approve");
    assert_eq!(asked(&server), ["m", "b", "b", "b", "b", "b", "b"]);

    let project = Project::with_change().served_by(&server);
    let plan = project.junior("dry-run --format json").exits(0).json();
    let budget = plan["plan"]["estimated_tokens"].as_u64().unwrap() + 600;
    let run = project.junior(&format!("run --fallback-model b --max-total-tokens {budget}"));
    assert_eq!(run.exits(0).json()["recommendation"], "approve");
}

#[test]
fn a_fallback_that_takes_over_a_later_pass_is_told_what_was_found() {
    let found = review("comment", &[division_by_zero("medium")]);
    let server =
        ModelServer::scripted([Turn::answer(found), out_of_quota(), Turn::answer(approval())]);
    let project = Project::with_change().served_by(&server);
    let result = project.junior("run --passes 3 --fallback-model b").exits(0).json();
    assert_eq!(
        (asked(&server), each(&result["comments"], "file_path")),
        (["m", "m", "b", "b"].map(Into::into).into(), vec!["cart.py"])
    );
    assert!(server.requests()[2].user_text().contains("An empty list divides by zero."));
}

#[test]
fn a_fallback_with_a_small_window_gets_the_change_in_parts() {
    let server = ModelServer::replying(|request| match request.model() {
        "m" => out_of_quota(),
        _ if request.user_text().len() > 16_000 => too_long(),
        _ => Turn::answer(approval()),
    });
    let project = Project::with_change().served_by(&server);
    for file in 0..6 {
        let lines = (0..300).fold(String::new(), |mut text, line| {
            writeln!(text, "value_{file}_{line} = load({line})").unwrap();
            text
        });
        project.write(format!("f{file}.py"), lines);
    }
    project.commit("Add values");
    let result = project.junior("run --fallback-model b").exits(0).says("trying calls of").json();
    assert_eq!(
        (&result["recommendation"], &result["not_reviewed"]),
        (&json!("approve"), &json!([]))
    );
    let read =
        server.requests().into_iter().map(|it| it.user_text()).filter(|it| it.len() <= 16_000);
    assert_eq!(read.collect::<String>().matches(" = load(").count(), 6 * 300);

    // The user's own limit holds, and the verdict shows what that costs.
    let result = project.junior("run --fallback-model b --max-parts 1").exits(0).json();
    assert_eq!(
        (&result["recommendation"], &result["not_reviewed"][0]["kind"]),
        (&json!("comment"), &json!("cut"))
    );
}

#[test]
fn only_the_findings_with_no_verdict_go_to_the_verifiers_fallback() {
    let is_about_f1 = |request: &ModelRequest| request.user_text().contains("`f1.py:1`");
    let server = ModelServer::replying(move |request| match request.model() {
        _ if !wants(request, "verdicts") => Turn::answer(its_fault(request)),
        "m" if is_about_f1(request) => Turn::refusal("No."),
        "m" => verdicts(request, "confirmed"),
        _ => verdicts(request, "refuted"),
    });
    let run = one_file_a_part(2, &server).junior("run --max-parts 2 --verify --fallback-model b");
    let result = run.exits(0).json();
    assert_eq!(each(&result["comments"], "file_path"), ["f0.py"]);
    assert_eq!(each(&result["dismissed"], "file_path"), ["f1.py"]);
    assert_eq!(listed_ids(server.requests().last().unwrap()).len(), 1);
}

#[test]
fn every_task_falls_back() {
    let stop = json!({"title": "Average", "gist": "It divides.", "detail": "", "transition": "", "anchors": []});
    let tour = json!({
        "title": "A cart", "greeting": "Hi.", "intent": "Sell.", "before": "", "after": "",
        "key_takeaways": [], "stops": [stop], "qa_checklist": [],
    });
    for (command, answer) in [
        ("ask 'Can it fail?'", asking::answer()),
        ("describe", asking::description()),
        ("scan cart.py", approval()),
        ("run --runbook code_tour", tour),
        ("run --runbook note 'Some text'", json!({"result": "done"})),
    ] {
        let server = main_fails(out_of_quota(), answer);
        let project = Project::with_change().served_by(&server).env("LOCAL_RUNBOOKS", "true");
        project.write(".junior/runbooks/note.yaml", "system_prompt: Note it down");
        project.junior(&format!("{command} --fallback-model b")).exits(0).says("answered by `b`");
        assert_eq!(project.records()[0]["model"], "b", "{command}");
    }
}
