//! Tests of the progress that is reported while the real CLIs run.

#![cfg(unix)]

use std::sync::{Arc, Mutex};

use junior_agents::{AgentCli, AgentOptions, CLIS, GEMINI_CLI, Scratch};
use junior_base::{Cancel, Environment, Result};
use junior_harness::{Activity, AgentCopy, Call, Harness, Match, Request, Workspace};
use junior_testkit::agents::Cli;
use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::json;

struct OnlyACopy(Arc<Scratch>);

impl Workspace for OnlyACopy {
    fn files(&self) -> Result<Arc<[String]>> {
        unreachable!("a CLI lists files by itself")
    }

    fn read(&self, _: &str) -> Result<Option<String>> {
        unreachable!("a CLI reads by itself")
    }

    fn search(&self, _: &str, _: &str, _: usize, _: &Cancel) -> Result<Vec<Match>> {
        unreachable!("a CLI searches by itself")
    }

    fn copy(&self) -> Result<Arc<dyn AgentCopy>> {
        Ok(self.0.clone())
    }
}

#[test]
#[ignore = "live: needs the agent CLIs"]
fn each_read_and_search_is_reported_with_a_relative_path() {
    for (cli, driver) in Cli::ALL.into_iter().zip(CLIS.into_iter().chain([GEMINI_CLI])) {
        let copy = Arc::new(Scratch::new("project", &Environment::default()).unwrap());
        let file = copy.path().join("cart.py");
        std::fs::write(&file, "total = 1\n").unwrap();
        let server = ModelServer::scripted([
            cli.read(file.to_str().unwrap()),
            cli.search("total", "."),
            Turn::answer(json!({"file": file})),
        ]);
        let home = tempfile::tempdir().unwrap();
        let env =
            Environment::from_iter(cli.set_up(home.path(), &server)).with("HOME", home.path());
        let agent = AgentCli::new(driver, AgentOptions { env, ..AgentOptions::default() }).unwrap();

        let seen = Mutex::new(Vec::new());
        let report = |activity| seen.lock().unwrap().push(activity);
        let call = Call { workspace: &OnlyACopy(copy), cancel: &Cancel::new(), report: &report };
        let schema = json!({"type": "object", "properties": {"file": {"type": "string"}}});
        let request = Request { system_prompt: None, user_message: "Look.".into(), schema };
        let reply = agent.send(&request, &call).unwrap();

        assert_eq!(reply.text, r#"{"file":"cart.py"}"#, "{cli:?}");
        let expected = [
            Activity::Status("thinking".into()),
            Activity::Reading("cart.py".into()),
            Activity::Searching("total".into()),
        ];
        let mut seen = seen.into_inner().unwrap();
        let mut is_first = true;
        seen.retain(|activity| std::mem::take(&mut is_first) || *activity != expected[0]);
        assert_eq!(seen, expected, "{cli:?}");
    }
}
