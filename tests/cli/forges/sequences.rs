//! Seeded sequences of pushes, renames, cuts, filters, failures and reruns on one pull request.
//!
//! Every line that is pushed is unique, so the test knows exactly what a model has read. The model
//! is honest: it reports each faulty line that its diff adds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use junior_testkit::forge::{Brand, Forge, Token};
use junior_testkit::model_server::{ModelServer, Turn};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::project::{Project, finding, review};

#[derive(Debug, Clone, Copy)]
enum Edit {
    Nothing,
    AddLine,
    AddFault,
    FixFaults,
    /// Adds more code than fits in one call under the small size limit.
    Grow,
    Rename,
    /// Rewrites the last commit.
    Amend,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Condition {
    Plain,
    SmallCap,
    IncludeOne,
    ExcludeOne,
    HideFaults,
    ModelFails,
}

struct World {
    project: Project,
    forge: Forge,
    _model: ModelServer,
    /// The lines that a model has been sent and has answered about.
    read: Arc<Mutex<BTreeSet<String>>>,
    fails: Arc<AtomicBool>,
    /// The path and the lines of each of three files.
    files: Vec<(String, Vec<String>)>,
    counter: usize,
    /// The messages of the findings that the last published review had as open.
    open: BTreeSet<String>,
}

fn message(line: &str) -> String {
    format!("`{line}` crashes.")
}

fn honest_answer(request: &str, read: &mut BTreeSet<String>) -> Value {
    let (mut path, mut findings) = ("", Vec::new());
    for line in request.lines() {
        if let Some(named) = line.strip_prefix("+++ b/") {
            path = named;
        } else if let Some(added) = line.strip_prefix('+') {
            read.insert(added.to_owned());
            if added.starts_with("fault") {
                findings.push(finding("high", path, 1, added, &message(added)));
            }
        }
    }
    review(if findings.is_empty() { "approve" } else { "request_changes" }, &findings)
}

impl World {
    fn new() -> Self {
        let (read, fails) = (Arc::<Mutex<BTreeSet<_>>>::default(), Arc::<AtomicBool>::default());
        let (seen, is_down) = (Arc::clone(&read), Arc::clone(&fails));
        let model = ModelServer::replying(move |request| {
            if is_down.load(Ordering::SeqCst) {
                return Turn::error(400, "down");
            }
            Turn::answer(honest_answer(&request.user_text(), &mut seen.lock().unwrap()))
        });
        let project = Project::new().served_by(&model);
        project.write("README.md", "A shop.\n").commit("Start");
        project.branch("feature");
        let lines = |name| (0..4).map(|n| format!("start_{name}_{n}()")).collect::<Vec<_>>();
        let files = Vec::from(["a", "b", "c"].map(|name| (format!("{name}.py"), lines(name))));
        for (path, lines) in &files {
            project.write(path, lines.join("\n") + "\n");
        }
        project.commit("Add three files");
        let forge = Forge::start(Brand::GitHub, &project);
        Self {
            project,
            forge,
            _model: model,
            read,
            fails,
            files,
            counter: 0,
            open: BTreeSet::new(),
        }
    }

    fn push(&mut self, edit: Edit, file: usize) {
        self.counter += 1;
        let (n, (path, lines)) = (self.counter, &mut self.files[file]);
        match edit {
            Edit::Nothing => return,
            Edit::AddLine | Edit::Amend => lines.insert(0, format!("line_{n}()")),
            Edit::AddFault => lines.push(format!("fault_{n}()")),
            Edit::FixFaults => {
                lines.retain(|line| !line.starts_with("fault"));
                lines.push(format!("fixed_{n}()"));
            }
            Edit::Grow => lines.extend((0..60).map(|i| format!("a_rather_long_line_{n}_{i}()"))),
            Edit::Rename => {
                self.project.remove(&*path);
                *path = format!("moved_{n}.py");
            }
        }
        self.project.write(&*path, lines.join("\n") + "\n");
        if matches!(edit, Edit::Amend) {
            self.project.git(&["commit", "--quiet", "--all", "--amend", "--no-edit"]);
        } else {
            self.project.commit("Revise");
        }
        self.forge.push(&self.project);
    }

    fn review(&mut self, is_incremental: bool, condition: Condition, file: usize) {
        let chosen = self.files[file].0.clone();
        self.fails.store(condition == Condition::ModelFails, Ordering::SeqCst);
        let url = self.forge.url();
        let mut command =
            self.project.junior_command(&format!("run --pr {url} --publish --format json"));
        command
            .args(is_incremental.then_some("--incremental"))
            .envs(self.forge.variables(Token::Writer));
        match condition {
            Condition::SmallCap => command.env("JUNIOR_MAX_DIFF_CHARS", "900"),
            Condition::IncludeOne => command.args(["--include", &chosen]),
            Condition::ExcludeOne => command.args(["--exclude", &chosen]),
            Condition::HideFaults => command.args(["--min-severity", "critical"]),
            Condition::Plain | Condition::ModelFails => &mut command,
        };
        let run = crate::project::Run::from(command.output().unwrap());
        if condition == Condition::ModelFails && run.stdout.is_empty() {
            run.exits(3);
            return;
        }
        let result = run.json();
        let verdict = result["recommendation"].as_str().unwrap();
        run.exits((verdict == "request_changes").into());
        let words = BTreeMap::from([
            ("approve", "approved"),
            ("comment", "comments only"),
            ("request_changes", "changes requested"),
        ]);
        let says_it = |body: &str| body.contains(&format!("**Verdict:** {}", words[verdict]));
        assert!(self.forge.comments().iter().any(|comment| says_it(&comment.body)));

        let read = self.read.lock().unwrap().clone();
        let is_skipped = |path: &String| match condition {
            Condition::IncludeOne => *path != chosen,
            Condition::ExcludeOne => *path == chosen,
            _ => false,
        };
        let wanted = self.files.iter().filter(|(path, _)| !is_skipped(path));
        let unread: Vec<_> = wanted.flat_map(|it| &it.1).filter(|it| !read.contains(*it)).collect();
        assert!(
            verdict != "approve" || unread.is_empty(),
            "approved {unread:?} unread: {result:#}"
        );

        let messages = |list: &str| -> BTreeSet<String> {
            let items = result[list].as_array().into_iter().flatten();
            items.map(|it| it["message"].as_str().unwrap().to_owned()).collect()
        };
        let open = &messages("comments") | &messages("dismissed");
        let stated = &open | &messages("closed");
        assert!(self.open.is_subset(&stated), "lost one of {:?}: {result:#}", self.open);
        let lines = self.files.iter().flat_map(|(_, lines)| lines);
        for fault in lines.filter(|line| line.starts_with("fault") && read.contains(*line)) {
            assert!(open.contains(&message(fault)), "`{fault}` was closed unfixed: {result:#}");
            assert!(condition == Condition::HideFaults || verdict == "request_changes");
        }
        self.open = open;
    }
}

fn step() -> impl Strategy<Value = (Edit, usize, bool, Condition, usize)> {
    use Condition::{ExcludeOne, HideFaults, IncludeOne, ModelFails, Plain, SmallCap};
    use Edit::{AddFault, AddLine, Amend, FixFaults, Grow, Nothing, Rename};
    let edits = &[Nothing, Nothing, AddLine, AddFault, FixFaults, FixFaults, Grow, Rename, Amend];
    let conditions =
        &[Plain, Plain, SmallCap, SmallCap, IncludeOne, ExcludeOne, HideFaults, ModelFails];
    let (edit, condition) =
        (prop::sample::select(&edits[..]), prop::sample::select(&conditions[..]));
    (edit, 0..3_usize, prop::bool::weighted(0.75), condition, 0..3_usize)
}

proptest! {
    #![proptest_config(ProptestConfig {
        // `PROPTEST_CASES` asks for a longer search.
        cases: std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap()),
        max_shrink_iters: 30,
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn approval_means_read_and_no_finding_disappears(steps in prop::collection::vec(step(), 6..12)) {
        let mut world = World::new();
        for (edit, edited, is_incremental, condition, chosen) in steps {
            world.push(edit, edited);
            world.review(is_incremental, condition, chosen);
        }
    }
}
