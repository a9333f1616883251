//! Real model servers with a real model. The model is too small to review, so these tests check
//! only the requests and responses.

use std::fs::File;
use std::process::{Child, Command};

use junior_testkit::http::wait_until;
use junior_testkit::live::tool;
use tempfile::TempDir;

use super::kept_answer;
use crate::project::{Project, Run};

/// A runbook whose schema limits the answer's length, so that even this model must finish.
const RUNBOOK: &str = "\
system_prompt: Say whether the code has a fault.
schema:
  type: object
  properties:
    verdict: {enum: [sound, faulty]}
    line: {type: integer, minimum: 1, maximum: 9}
    reason: {type: string, maxLength: 40}
  required: [verdict, line]
";

struct RealServer {
    process: Child,
    url: String,
    _home: TempDir,
}

impl RealServer {
    fn ollama() -> Self {
        let mut command = Command::new(tool("servers/ollama/bin/ollama"));
        command.arg("serve").env_clear().env("OLLAMA_MODELS", tool("servers/models"));
        Self::start(command.envs([("OLLAMA_HOST", "127.0.0.1:0"), ("OLLAMA_NO_CLOUD", "1")]))
    }

    fn llama_cpp() -> Self {
        let mut command = Command::new(tool("servers/env/bin/llama-server"));
        command.env_clear().arg("--model").arg(tool("servers/smol.gguf"));
        let options =
            "--host 127.0.0.1 --port 0 --ctx-size 4096 --threads 1 --chat-template chatml";
        Self::start(command.args(options.split(' ')).args(["--temp", "0"]))
    }

    fn start(command: &mut Command) -> Self {
        let home = TempDir::new().unwrap();
        let log = home.path().join("log");
        let file = File::create(&log).unwrap();
        command.env("HOME", home.path()).stdout(file.try_clone().unwrap()).stderr(file);
        let mut server =
            Self { process: command.spawn().unwrap(), url: String::new(), _home: home };
        wait_until("the server listens", || {
            let log = std::fs::read_to_string(&log).unwrap().replace("http://", "");
            assert!(server.process.try_wait().unwrap().is_none(), "{log}");
            let Some((_, rest)) = log.split_once("istening on 127.0.0.1:") else { return false };
            let port: String = rest.chars().take_while(char::is_ascii_digit).collect();
            server.url = format!("http://127.0.0.1:{port}");
            rest.contains('\n')
        });
        server
    }

    fn project(&self, model: &str) -> Project {
        let project = Project::with_change().env("HARNESS", "api").env("MODEL", model);
        let runbook = project.path().join(".junior/runbooks/judge.yaml");
        project.write(runbook, RUNBOOK);
        project.env("JUNIOR_BASE_URL", &self.url).env("LOCAL_RUNBOOKS", "true")
    }
}

impl Drop for RealServer {
    /// Stops the server with SIGTERM, because after SIGKILL Ollama would leave its runner process
    /// behind.
    fn drop(&mut self) {
        let ask = Command::new("sh").args(["-c", &format!("kill {}", self.process.id())]).status();
        if !ask.is_ok_and(|status| status.success()) {
            self.process.kill().ok();
        }
        self.process.wait().ok();
    }
}

fn obeys_the_schema(project: &Project) {
    let answer = project.junior("run --runbook judge 'total = 1 / 0'").exits(0).json();
    assert!(answer["verdict"] == "sound" || answer["verdict"] == "faulty", "{answer}");
    let usage = project.records().pop().unwrap()["usage"].take();
    assert!(usage["input_tokens"].as_u64() > Some(20) && usage["output_tokens"].as_u64() > Some(5));
}

fn refuses_what_is_too_long(project: &Project) {
    let long = "total = total + price * 17\n".repeat(2500);
    project.junior_with_stdin("run -", long).exits(3).says("too long for the model");
}

/// Checks that the answer follows the review's schema. This model may run on to the token limit,
/// and then only the start of the answer is checked.
fn writes_a_review(project: Project) {
    let project = project.env("MAX_TOKENS_PER_AGENT", "150");
    let run: Run = project.junior("run --source commit");
    if run.status == 3 {
        let half = kept_answer(&project, run.says("cut short"));
        assert!(half.replace([' ', '\n'], "").starts_with("{\"comments\":["), "{half}");
    } else {
        assert!(run.json()["comments"].is_array(), "{run}");
    }
}

#[test]
#[ignore = "live: needs Ollama and a model"]
fn ollama_with_real_model() {
    let server = RealServer::ollama();
    let project = server.project("ollama:smol");
    obeys_the_schema(&project);
    refuses_what_is_too_long(&project);
    // Reach Ollama by its OpenAI-compatible URL, where it would silently truncate a long prompt.
    refuses_what_is_too_long(&server.project("smol"));
    project.junior("run --model ollama:absent").exits(3).says("`ollama pull absent`");
    writes_a_review(project);
}

#[test]
#[ignore = "live: needs llama.cpp and a model"]
fn llama_cpp_with_real_model() {
    let server = RealServer::llama_cpp();
    let project = server.project("");
    obeys_the_schema(&project);
    assert_eq!(project.records()[0]["model"], "smol.gguf");
    refuses_what_is_too_long(&project);
    writes_a_review(project);
}
