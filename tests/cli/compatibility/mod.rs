//! What release 0.3.0 stored and offered still works. The files in `0.3.0/` are its own output, and
//! are never edited. `tests/embed` checks its engine's entry points.

use std::collections::BTreeMap;

use junior_testkit::forge::{Author, Brand, Forge, Token};
use junior_testkit::model_server::ModelServer;
use serde_json::{Value, json};

use crate::project::{Project, approval, finding, review};

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn its_record_opens_whole() {
    let (project, record) = (Project::new(), include_str!("0.3.0/record.json"));
    project.write(".junior/output/2026-01-01T00-00-00-000000.json", record);
    assert_eq!(project.junior("runs show --format json").exits(0).json(), parsed(record)["output"]);
    let message = parsed(record)["output"]["comments"][0]["message"].take();
    project.junior("publish").exits(0).prints(message.as_str().unwrap());
}

#[test]
fn its_saved_context_is_reviewed() {
    let found = finding("high", "a.py", 9, "avg = total / count", "It divides by zero.");
    let model = ModelServer::answering(review("comment", &[found]));
    let project = Project::new().served_by(&model);
    project.write("context.json", include_str!("0.3.0/context.json"));
    let result = project.junior("run --from-file context.json").exits(0).json();
    assert_eq!(result["comments"][0]["line_number"], 2);
}

#[test]
fn the_findings_in_its_comments_still_count_and_its_summary_is_edited() {
    let (model, project) = (ModelServer::answering(approval()), Project::new());
    project.write("base.py", "def base():\n    return 1\n").commit("Start");
    project.branch("feature").write("a.py", "x = 1\navg = total / count\n").commit("Average");
    let forge = Forge::start(Brand::GitHub, &project);
    let comments = parsed(include_str!("0.3.0/comments.json"));
    for body in [&comments["inline"][0], &comments["summary"]] {
        forge.say(Author::Bot, body.as_str().unwrap());
    }
    let variables = forge.variables(Token::Writer).into_iter();
    let project =
        variables.fold(project.served_by(&model), |it, (name, value)| it.env(name, value));

    let command = format!("run --pr {} --publish --incremental --format json", forge.url());
    let result = project.junior(&command).exits(0).json();
    let places = result["comments"].as_array().unwrap().iter();
    let places: Vec<Value> = places.map(|it| json!([it["file_path"], it["line_number"]])).collect();
    assert_eq!(places, [json!(["a.py", 2]), json!(["base.py", 1])]);
    assert_eq!(forge.comments().len(), 2);
}

#[test]
fn every_flag_is_still_offered() {
    let flags: BTreeMap<String, Vec<String>> =
        serde_json::from_str(include_str!("0.3.0/flags.json")).unwrap();
    let project = Project::new();
    for (command, flags) in flags {
        let help = project.junior(&format!("{command} --help")).exits(0).stdout.clone();
        let words: Vec<&str> = help.split(|c: char| c != '-' && !c.is_alphanumeric()).collect();
        for flag in flags {
            assert!(words.contains(&flag.as_str()), "`junior {command}` lacks `{flag}`");
        }
    }
}

#[test]
fn every_setting_still_takes_its_values() {
    /// Checks that the schema `new` allows all that `old` does, in its keys, types, choices and
    /// bounds.
    fn assert_allows(new: &Value, old: &Value, path: &str) {
        for (keyword, old) in old.as_object().unwrap() {
            let new = &new[keyword];
            let items = |value: &Value| value.as_array().cloned().unwrap_or(vec![value.clone()]);
            match keyword.as_str() {
                "properties" => old.as_object().unwrap().iter().for_each(|(key, old)| {
                    assert!(new.get(key).is_some(), "`{path}.{key}` is gone");
                    assert_allows(&new[key], old, &format!("{path}.{key}"));
                }),
                "items" => assert_allows(new, old, path),
                "type" | "enum" => {
                    assert!(items(old).iter().all(|it| items(new).contains(it)), "{path}: {new}");
                }
                "minimum" | "maximum" | "default" => assert_eq!(new, old, "{path}"),
                _ => {}
            }
        }
    }
    let schema = Project::new().junior("config schema").exits(0).json();
    assert_allows(&schema, &parsed(include_str!("0.3.0/config-schema.json")), "");
}
