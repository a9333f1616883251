//! A pull request on a forge, its author's checkout, and a model whose answer a test chooses.

use std::fmt::Write;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use junior_testkit::forge::{Author, Brand, Comment, Forge, Token, is_write};
use junior_testkit::http::Authority;
use junior_testkit::model_server::{ModelServer, Turn};
use junior_testkit::repo::Repo;
use serde_json::Value;

use crate::project::{Project, Run, approval, finding, review};

pub(super) const ZERO: &str = "An empty list divides by zero.";
pub(super) const SQL: &str = "The name is pasted into the SQL text.";
pub(super) const LEAK: &str = "The file handle is never closed.";

/// A test's pull request: the author's checkout, the forge and the model server.
pub(super) struct Scene {
    pub project: Project,
    pub forge: Forge,
    pub model: ModelServer,
    answer: Arc<Mutex<Value>>,
}

/// The change, in new line numbers:
/// - `cart.py` gains lines 10 and 11 and loses old line 30; its line 50 is far from any hunk;
/// - `util.py` becomes `tools.py`, loses old line 5 and has line 14 changed;
/// - `ship.py` is new, with 40 lines.
pub(super) fn shop() -> Project {
    let project = Project::new();
    let (cart, util) = (lines("item", 60), lines("tool", 20));
    project.write("cart.py", &cart).write("util.py", &util).commit("Start the shop");
    let added = "mean = total / len(prices)\nrow = db.run(\"select \" + name)\nitem_10 =";
    let cart = cart.replace("item_10 =", added).replace("item_30 = load(30)\n", "");
    let tools = util.replace("tool_5 = load(5)\n", "").replace("load(15)", "open(path)");
    project.branch("feature").remove("util.py").write("tools.py", tools);
    project.write("cart.py", cart).write("ship.py", lines("rate", 40)).commit("Add shipping");
    project
}

fn lines(name: &str, count: u32) -> String {
    (1..=count).fold(String::new(), |mut text, n| {
        writeln!(text, "{name}_{n} = load({n})").unwrap();
        text
    })
}

impl Scene {
    pub(super) fn new(brand: Brand) -> Self {
        let project = shop();
        Self::on(Forge::start(brand, &project), project)
    }

    pub(super) fn with_tls(brand: Brand, authority: &Authority) -> Self {
        let project = shop();
        Self::on(Forge::start_tls(brand, &project, authority), project)
    }

    fn on(forge: Forge, project: Project) -> Self {
        let answer = Arc::new(Mutex::new(approval()));
        let script = Arc::clone(&answer);
        let model = ModelServer::replying(move |_| Turn::answer(script.lock().unwrap().clone()));
        Self { project: project.served_by(&model), forge, model, answer }
    }

    /// A project in `repo` that uses the scene's model and the writer's token.
    pub(super) fn enter(&self, repo: Repo) -> Project {
        let project = Project::from(repo).served_by(&self.model);
        let variables = self.forge.variables(Token::Writer);
        variables.into_iter().fold(project, |project, (name, value)| project.env(name, value))
    }

    /// A medium finding that quotes this line of the author's checkout.
    pub(super) fn at(&self, path: &str, line: u32, message: &str) -> Value {
        let text = self.project.read(path);
        finding("medium", path, line.into(), text.lines().nth(line as usize - 1).unwrap(), message)
    }

    pub(super) fn finds(&self, findings: &[Value]) -> &Self {
        self.answers(review("comment", findings))
    }

    pub(super) fn answers(&self, answer: Value) -> &Self {
        *self.answer.lock().unwrap() = answer;
        self
    }

    /// Reviews the pull request and publishes, from the author's checkout.
    pub(super) fn publish(&self, flags: &str) -> Run {
        self.junior(&format!("run --pr {} --publish {flags}", self.forge.url()))
    }

    pub(super) fn junior(&self, arguments: &str) -> Run {
        self.junior_with(arguments, &self.forge.variables(Token::Writer))
    }

    pub(super) fn junior_with(&self, arguments: &str, variables: &[(&str, String)]) -> Run {
        let mut command = self.project.junior_command(arguments);
        command.envs(variables.iter().cloned()).stdin(Stdio::null()).output().unwrap().into()
    }

    /// Replaces text in a file, commits and pushes. Returns the commit.
    pub(super) fn push_edit(&self, path: &str, from: &str, to: &str) -> String {
        let text = self.project.read(path);
        assert!(text.contains(from), "`{path}` lacks {from:?}");
        let commit = self.project.write(path, text.replacen(from, to, 1)).commit("Revise");
        self.forge.push(&self.project);
        commit
    }

    pub(super) fn inline(&self) -> Vec<Comment> {
        self.forge.comments().into_iter().filter(|comment| comment.place.is_some()).collect()
    }

    /// `path:line` for each inline comment, with a minus before a line of the old side.
    pub(super) fn places(&self) -> Vec<String> {
        let places = self.inline().into_iter().filter_map(|comment| comment.place);
        let sign = |is_old_side| if is_old_side { "-" } else { "" };
        places.map(|at| format!("{}:{}{}", at.path, sign(at.is_old_side), at.line)).collect()
    }

    /// The bot's comments on the pull request as a whole.
    pub(super) fn general(&self) -> Vec<Comment> {
        let is_general = |one: &Comment| one.place.is_none() && one.author == Author::Bot;
        self.forge.comments().into_iter().filter(is_general).collect()
    }

    /// The text of the summary, of which there must be exactly one.
    #[track_caller]
    pub(super) fn summary(&self) -> String {
        let mut summaries = self.general();
        summaries.retain(|comment| comment.body.contains("junior:summary"));
        assert_eq!(summaries.len(), 1, "{summaries:#?}");
        summaries.remove(0).body
    }

    /// The summary's line for each open finding.
    pub(super) fn open_lines(&self) -> Vec<String> {
        let summary = self.summary();
        let from_heading = summary.lines().skip_while(|line| !line.contains("open finding"));
        from_heading.skip(2).take_while(|line| !line.is_empty()).map(str::to_owned).collect()
    }

    /// The messages of the open findings that link to no thread.
    pub(super) fn unlinked(&self) -> Vec<String> {
        let lines = self.open_lines().into_iter().filter(|line| !line.contains("](http"));
        lines.map(|line| line.split_once(" — ").unwrap().1.to_owned()).collect()
    }

    /// How many requests changed what people see. A draft and its deletion do not.
    pub(super) fn writes(&self) -> usize {
        let requests = self.forge.requests();
        let drafts = requests.iter().filter(|request| request.json()["pending"] == true).count();
        requests.iter().filter(|request| is_write(request)).count() - 2 * drafts
    }

    /// What the model was last sent.
    pub(super) fn message(&self) -> String {
        self.model.requests().last().expect("a model call").user_text()
    }
}

/// Whether the comment's thread is resolved, or the comment was edited to say so.
pub(super) fn is_settled(comment: &Comment) -> bool {
    comment.is_resolved || comment.body.starts_with("**Resolved:**")
}

pub(super) fn is_gitea(brand: Brand) -> bool {
    format!("{brand:?}") == "Gitea"
}

/// A finding with some of its fields changed.
pub(super) fn with(mut finding: Value, fields: &[(&str, Value)]) -> Value {
    for (name, value) in fields {
        finding[name] = value.clone();
    }
    finding
}

#[track_caller]
pub(super) fn holds(text: &str, wanted: &[&str], unwanted: &[&str]) {
    for part in wanted {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
    for part in unwanted {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}
