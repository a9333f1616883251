//! The fixtures for one browser test: a repository, a model server, the agent CLIs and a forge.
//!
//! The tests in `web/tests/` start this program. They send one JSON command per line, and read one
//! JSON answer to each.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io::{BufRead, Write};
use std::sync::{Arc, Condvar, Mutex};

use junior_testkit::forge::{Author, Brand, Forge, Token};
use junior_testkit::model_server::{ModelRequest, ModelServer, Turn};
use junior_testkit::repo::Repo;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Command {
    /// Gives the repository's folder, and the variables that junior runs with.
    Repository,
    /// Sets up the real Claude Code and Codex, and returns the variables that they need.
    Agents,
    /// Hosts the repository's `main` and `feature` as a pull request.
    Forge,
    Comments,
    /// Posts the first text as a person's comment, and resolves the threads that contain the
    /// second.
    Discuss(String, String),
    Requests,
    /// Sets what the model does from now on when the named agent calls it.
    Script(String, Script),
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Script {
    /// A file that the model asks for first.
    read: Option<String>,
    /// Whether the answer is delayed until another script replaces this one.
    held: bool,
    refusal: Option<String>,
    answer: Value,
}

type Scripts = (Mutex<HashMap<String, Script>>, Condvar);

fn main() -> std::io::Result<()> {
    let scripts: Arc<Scripts> = Arc::default();
    let shared = Arc::clone(&scripts);
    let model = ModelServer::replying(move |request| turn(request, &shared));
    let repo = Repo::new();
    let mut forge = None;

    for line in std::io::stdin().lock().lines() {
        let answer = match serde_json::from_str(&line?)? {
            Command::Repository => {
                json!({"path": repo.path(), "variables": text(repo.variables()), "model": model.url()})
            }
            Command::Agents => json!(text(agents(&repo, &model))),
            Command::Forge => {
                let forge = forge.insert(Forge::start(Brand::GitHub, &repo));
                json!({"url": forge.url(), "variables": BTreeMap::from(forge.variables(Token::Writer))})
            }
            Command::Comments => {
                let comments = forge.iter().flat_map(Forge::comments);
                comments
                    .map(|it| json!({"body": it.body, "line": it.place.map(|at| at.line)}))
                    .collect()
            }
            Command::Discuss(said, resolved) => {
                let forge = forge.as_ref().expect("a pull request");
                forge.say(Author::Person, &said);
                for comment in forge.comments() {
                    if comment.place.is_some() && comment.body.contains(&resolved) {
                        forge.resolve(comment.id);
                    }
                }
                Value::Null
            }
            Command::Requests => {
                let described = |request: &ModelRequest| {
                    json!({
                        "agent": agent(request), "model": request.model(),
                        "effort": request.effort(), "tier": request.body["service_tier"],
                        "text": request.user_text(),
                    })
                };
                model.requests().iter().map(described).collect()
            }
            Command::Script(agent, script) => {
                scripts.0.lock().unwrap().insert(agent, script);
                scripts.1.notify_all();
                Value::Null
            }
        };
        writeln!(std::io::stdout(), "{answer}")?;
    }
    scripts.0.lock().unwrap().clear();
    scripts.1.notify_all();
    Ok(())
}

/// Identifies the agent that sent a request, by a field of its schema or by its prompt.
fn agent(request: &ModelRequest) -> &'static str {
    let body = request.body.to_string();
    let fields = [
        ("tour", "qa_checklist"),
        ("ask", "A developer has a question"),
        ("fix", "new_files"),
        ("codex", "overall_correctness"),
        ("claude", "pre_existing"),
    ];
    fields.into_iter().find(|(_, field)| body.contains(field)).map_or("review", |(agent, _)| agent)
}

fn turn(request: &ModelRequest, (scripts, changed): &Scripts) -> Turn {
    let agent = agent(request);
    let scripts = scripts.lock().unwrap();
    let read = scripts.get(agent).and_then(|script| script.read.as_ref());
    if let Some(path) = read.filter(|_| request.tool_results().is_empty()) {
        return match agent {
            "claude" => Turn::tool("Read", json!({"file_path": path})),
            _ => Turn::tool("read_file", json!({"path": path})),
        };
    }
    let is_held =
        |scripts: &mut HashMap<String, Script>| scripts.get(agent).is_some_and(|it| it.held);
    match changed.wait_while(scripts, is_held).unwrap().get(agent).cloned() {
        Some(Script { refusal: Some(message), .. }) => Turn::error(400, &message),
        Some(Script { answer, .. }) => Turn::answer(answer),
        None => Turn::error(400, "the test has no script for this agent"),
    }
}

#[cfg(unix)]
fn agents(repo: &Repo, model: &ModelServer) -> Vec<(OsString, OsString)> {
    use junior_testkit::agents::Cli;
    [Cli::Claude, Cli::Codex].into_iter().flat_map(|cli| cli.set_up(repo.home(), model)).collect()
}

#[cfg(not(unix))]
fn agents(_: &Repo, _: &ModelServer) -> Vec<(OsString, OsString)> {
    panic!("the agent CLIs are set up on Unix only")
}

fn text(variables: Vec<(OsString, OsString)>) -> BTreeMap<String, String> {
    let lossy = |text: OsString| text.to_string_lossy().into_owned();
    variables.into_iter().map(|(name, value)| (lossy(name), lossy(value))).collect()
}
