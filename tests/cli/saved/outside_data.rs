//! Files that the Python Junior 0.2.3 wrote.

use junior_testkit::live::outside_data;
use junior_testkit::model_server::ModelServer;
use junior_testkit::repo::Repo;
use serde_json::Value;

use crate::project::Project;

fn sample(name: &str) -> String {
    std::fs::read_to_string(outside_data(&format!("samples/{name}"))).unwrap()
}

fn parsed(name: &str) -> Value {
    serde_json::from_str(&sample(name)).unwrap()
}

/// Whether every value in the Python Junior's JSON is at the same place in junior's, which may have
/// more.
fn holds(ours: &Value, juniors: &Value) -> bool {
    match juniors {
        Value::Object(fields) => {
            fields.iter().all(|(key, value)| ours.get(key).is_some_and(|our| holds(our, value)))
        }
        Value::Array(items) => ours.as_array().is_some_and(|our| {
            our.len() == items.len() && our.iter().zip(items).all(|(our, item)| holds(our, item))
        }),
        _ => ours == juniors,
    }
}

#[test]
#[ignore = "needs Junior's samples in OUTSIDE_DATA"]
fn juniors_record_opens_whole() {
    let project = Project::new();
    project.write(".junior/output/2026-12-25T10-04-11-000000.json", sample("record.json"));
    assert_eq!(project.junior("runs last").exits(0).json(), parsed("record.json"));
    project.junior("runs").exits(0).prints("pydantic").prints("findings=3");
    assert!(holds(&project.junior("runs show --format json").json(), &parsed("result.json")));
    let published = project.junior("publish");
    for line in
        sample("published.md").lines().filter(|line| line.contains("**[") || line.starts_with('#'))
    {
        published.exits(0).prints(line);
    }
}

#[test]
#[ignore = "needs Junior's samples in OUTSIDE_DATA"]
fn juniors_saved_context_opens_whole_and_gives_juniors_result() {
    let server = ModelServer::answering(parsed("result.json"));
    let project = Project::from(Repo::without_git()).served_by(&server);
    project.write("context.json", sample("context.json"));
    let result = project.junior("run --from-file context.json").exits(1).json();
    assert!(holds(&result, &parsed("result.json")), "{result:#}");
    assert_eq!(project.records()[0]["summary"], parsed("record.json")["summary"]);

    project.junior("dry-run --from-file context.json -o again.json").exits(0);
    assert!(holds(
        &serde_json::from_str(&project.read("again.json")).unwrap(),
        &parsed("context.json")
    ));
}
