//! An answer is validated against the runbook's whole schema.

use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::json;

use super::with_runbook;

const CHOICE: &str = "\
collect: echo x
schema:
  type: object
  properties:
    pick: {enum: [a, b]}
    note: {type: string}
  required: [pick]
";

#[test]
fn an_answer_outside_the_enum_is_sent_back_once_and_then_fails() {
    let server = ModelServer::answering(json!({"pick": "c", "note": null}));
    let project = with_runbook(&format!("{CHOICE}publish: touch \"$HOME/published\""), &server);
    let run = project.junior("run --publish");
    assert_eq!(run.exits(3).says("/pick").stdout, "");
    let [_, repair] = &server.requests()[..] else { panic!("two calls") };
    assert!(repair.user_texts().concat().contains(r#"/pick: "c" is not one of"#));
    assert!(!project.home().join("published").exists());
}

#[test]
fn a_repaired_answer_counts() {
    let answers = [json!({"pick": "c"}), json!({"pick": "b"})];
    let server = ModelServer::scripted(answers.map(Turn::answer));
    let run = with_runbook(CHOICE, &server).junior("run");
    assert_eq!(run.exits(0).json(), json!({"pick": "b", "note": null}));
}

#[test]
fn a_schema_that_is_no_object_is_wrapped() {
    let server = ModelServer::answering(json!({"value": [1, 2]}));
    let manifest = "collect: echo x\nschema: {type: array, items: {type: integer}}";
    assert_eq!(
        with_runbook(manifest, &server).junior("run").exits(0).json()["value"],
        json!([1, 2])
    );
    assert_eq!(server.requests()[0].schema().unwrap()["properties"]["value"]["type"], "array");
}

#[test]
fn a_schema_file_in_a_runbooks_own_folder_is_its_schema_if_it_names_none() {
    let server = super::says_done();
    let project = super::with_runbook("system_prompt: Rate it", &server);
    let schema = r#"{"type": "object", "properties": {"risk": {"type": "string"}}}"#;
    project.write(".junior/runbooks/task/schema.json", schema);
    project.write(".junior/runbooks/schema.json", schema);
    project.write(".junior/runbooks/flat.yaml", "system_prompt: Rate it");
    let has_risk = |runbook: &str| {
        let run = project.junior(&format!("dry-run --format json --runbook {runbook} text"));
        run.exits(0).json()["schema"]["properties"].get("risk").is_some()
    };
    assert_eq!([has_risk("task"), has_risk("flat")], [true, false]);
    project.write(".junior/runbooks/task/schema.json", "{");
    project.junior("dry-run text").exits(2).says("task/schema.json:1");
}
