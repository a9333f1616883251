//! `junior fix --agent`, with a scripted model.

use std::sync::{Arc, Mutex};

use junior_testkit::model_server::{ModelRequest, ModelServer, Turn};
use serde_json::{Value, json};

use crate::project::{
    CART, Project, Run, approval, division_by_zero, finding, review, sql_injection,
};

const DIVISION: &str = "    return total / len(prices)";

pub(crate) fn edit(path: &str, search: &str, replace: &str) -> Value {
    json!({"path": path, "search": search, "replace": replace})
}

/// The edit that makes an empty cart's average `value`.
pub(crate) fn guard(value: &str) -> Value {
    edit("cart.py", DIVISION, &format!("    if not prices:\n        return {value}\n{DIVISION}"))
}

/// An answer that fixes one finding with these edits.
pub(crate) fn fixed(id: &str, edits: &[Value]) -> Value {
    let claim = json!({"id": id, "outcome": "fixed", "note": "Guards the empty list."});
    json!({"fixes": [claim], "edits": edits, "new_files": []})
}

/// A project that has been reviewed, and the model that will fix it.
struct Reviewed {
    project: Project,
    server: ModelServer,
    script: Arc<Mutex<Vec<Turn>>>,
    /// The ids of the findings, most severe first.
    ids: Vec<String>,
}

impl Reviewed {
    fn new() -> Self {
        Self::with(Project::with_change(), &[division_by_zero("high")])
    }

    fn with(project: Project, findings: &[Value]) -> Self {
        let script = Arc::new(Mutex::new(vec![Turn::answer(review("comment", findings))]));
        let turns = Arc::clone(&script);
        let server = ModelServer::replying(move |_| {
            turns.lock().unwrap().pop().unwrap_or_else(|| Turn::error(400, "no more answers"))
        });
        let project = project.served_by(&server);
        let result = project.junior("run --fail-on never").exits(0).json();
        let id = |given: &Value| {
            let mut all = result["comments"].as_array().unwrap().iter();
            let found = all.find(|one| one["message"] == given["message"]).unwrap();
            found["id"].as_str().unwrap().to_owned()
        };
        Self { ids: findings.iter().map(id).collect(), project, server, script }
    }

    /// Sets the model's next answers.
    fn answering(&self, answers: &[Value]) -> &Project {
        *self.script.lock().unwrap() = answers.iter().rev().cloned().map(Turn::answer).collect();
        &self.project
    }

    fn fixed(&self, edits: &[Value]) -> Value {
        fixed(&self.ids[0], edits)
    }

    /// The messages that the model has had since the first review.
    fn messages(&self) -> Vec<String> {
        self.server.requests()[1..].iter().map(ModelRequest::user_text).collect()
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert_eq!(self.project.git(&["status", "--porcelain"]), "");
        assert_eq!(self.project.records().len(), 1);
    }

    /// Applies the patch that a run's stderr names.
    fn apply_kept(&self, stderr: &str) {
        let path = stderr.split('`').find(|part| part.contains("/fixes/")).unwrap();
        self.project.git(&["apply", path]);
    }
}

#[test]
fn replacements_and_the_models_edits_are_reviewed_applied_and_undone_together() {
    let project = Project::with_change();
    project.write("README.md", "\u{feff}A shop.\r\n").write("cart.py", CART.replace('\n', "\r\n"));
    #[cfg(unix)]
    project.make_executable("cart.py");
    project.commit("Save it on Windows");
    let mut injection = sql_injection("medium");
    injection["replacement"] = json!("    return db.find(name)");
    let shop = Reviewed::with(project, &[division_by_zero("high"), injection]);
    let mut answer = shop.fixed(&[guard("ZERO"), edit("README.md", "A shop.", "# Shop\nA shop.")]);
    answer["new_files"] = json!([
        {"path": "money/zero.py", "content": "ZERO = 0\n"},
        {"path": "money/__init__.py", "content": ""},
    ]);
    let script = [answer, approval()];

    let dry = shop.answering(&script).junior("fix --agent --dry-run");
    dry.exits(0).says("cured");
    shop.assert_untouched();
    let run = shop.answering(&script).junior("fix --agent --yes");
    insta::assert_snapshot!("applied", run.exits(0).stdout);
    let (messages, project) = (shop.messages(), &shop.project);
    assert!(messages[0].contains("db.find(name)"), "{}", messages[0]);
    assert!(messages[1].contains("+        return ZERO") && messages[1].contains("+ZERO = 0"));
    let names = ["cart.py", "README.md", "money/zero.py", "money/__init__.py"];
    let written = names.map(|name| project.read(name));
    assert!(written[0].contains("    if not prices:\r\n        return ZERO\r\n"));
    assert_eq!(written[1], "\u{feff}# Shop\r\nA shop.\r\n");
    assert_eq!(project.git(&["diff", "--cached"]) + &project.git(&["diff", "--summary"]), "");
    assert_eq!(messages.len(), 2, "the dry run has paid for both answers");
    project.junior("fix --agent --yes").exits(0).prints("no open findings");

    project.write("money/zero.py", "ZERO = 1\n");
    project.junior("fix --undo").exits(2).says("has changed since the fix added it");
    project.write("money/zero.py", "ZERO = 0\n");
    project.junior("fix --undo").exits(0);
    shop.assert_untouched();
    assert!(!project.path().join("money").exists());
    project.write("../dry.patch", &dry.stdout).git(&["apply", "../dry.patch"]);
    assert_eq!(names.map(|name| project.read(name)), written);
}

#[test]
fn the_report_says_what_was_not_cured_what_was_left_and_what_is_new() {
    let shop =
        Reviewed::with(Project::with_change(), &[division_by_zero("high"), sql_injection("low")]);
    let mut answer = shop.fixed(&[edit("cart.py", "total / len(prices)", "total // len(prices)")]);
    let left = json!({"id": shop.ids[1], "outcome": "not_fixed", "note": "The name is trusted."});
    answer["fixes"].as_array_mut().unwrap().push(left);
    let again = [
        finding(
            "high",
            "cart.py",
            3,
            "return total // len(prices)",
            "An empty list divides by zero.",
        ),
        finding("low", "cart.py", 2, "total = sum(prices)", "Floats lose cents."),
    ];
    let project = shop.answering(&[answer, review("request_changes", &again)]);
    let report = project.junior("fix --agent --dry-run --format json").exits(0).json();
    let outcome =
        |index: usize| json!([report["fixes"][index]["status"], report["fixes"][index]["cured"]]);
    assert_eq!([outcome(0), outcome(1)], [json!(["ready", false]), json!(["not_fixed", false])]);
    assert_eq!(report["fixes"][1]["note"], "The name is trusted.");
    assert_eq!(report["new_findings"].as_array().unwrap().len(), 1);
    assert_eq!(report["new_findings"][0]["message"], "Floats lose cents.");
    assert_eq!(report["blocking"], true);
    shop.assert_untouched();
}

#[test]
fn a_finding_that_the_second_review_only_holds_back_is_not_cured() {
    let shop = Reviewed::new();
    let mut doubted = division_by_zero("medium");
    (doubted["confidence"], doubted["line_number"]) = (json!(0.05), json!(5));
    let project = shop.answering(&[shop.fixed(&[guard("0")]), review("comment", &[doubted])]);
    let report = project.junior("fix --agent -y --format json").exits(0).json();
    assert_eq!(
        (&report["fixes"][0]["cured"], &report["new_findings"]),
        (&json!(false), &json!([]))
    );
    assert_eq!(project.records()[1]["output"]["comments"], json!([]));
}

#[test]
fn after_a_scan_a_finding_whose_file_is_not_read_again_is_not_called_cured() {
    let shop = Reviewed::new();
    let project = shop.answering(&[review("comment", &[division_by_zero("high")])]);
    let scan = project.junior("scan cart.py --fail-on never").exits(0).json();
    let id = scan["comments"][0]["id"].as_str().unwrap();
    for (edit, cured) in
        [(edit("README.md", "shop", "store"), json!(null)), (guard("0"), json!(true))]
    {
        shop.answering(&[fixed(id, &[edit]), approval()]);
        let report = project.junior("fix --agent --dry-run --format json").exits(0).json();
        assert_eq!(report["fixes"][0]["cured"], cured);
    }
}

#[test]
fn edits_that_do_not_fit_go_back_to_the_model() {
    let project = Project::with_change();
    project.write(".gitignore", "local.py\n").write("local.py", "a\n").commit("Ignore it");
    let shop = Reviewed::with(project, &[division_by_zero("high")]);
    let bad = shop.fixed(&[
        edit("cart.py", "prices", "costs"),
        edit("../cart.py", "a", "b"),
        edit(".git/config", "[core]", "[other]"),
        edit("local.py", "a", "b"),
        guard("'[masked:token]'"),
    ]);
    shop.answering(&[bad.clone(), bad.clone()])
        .junior("fix --agent -y")
        .exits(3)
        .says("is kept in");
    shop.assert_untouched();
    let repair = shop.messages().remove(1);
    for why in ["more than once", "not a file of the project", "not a plain text file", "a mask"] {
        assert!(repair.contains(why), "{why}\n{repair}");
    }
    shop.answering(&[bad, shop.fixed(&[guard("0")]), approval()]).junior("fix --agent -y").exits(0);
    assert!(shop.project.read("cart.py").contains("return 0"));
}

#[test]
fn a_mistake_is_named_before_the_model_is_paid() {
    Project::with_change().junior("fix --agent -y").exits(2).says("no run records");
    let shop = Reviewed::new();
    shop.project.junior("fix --agent").exits(2).says("no terminal");
    shop.project.junior("fix --agent -y 0000").exits(2).says("no finding with the id");
    shop.project.junior("fix --check true").exits(2).says("--agent");
    shop.project.write("cart.py", CART.replace(DIVISION, "    return mean(prices)"));
    shop.project.junior("fix --agent -y").exits(2).says("is no longer what was reviewed");
    assert_eq!(shop.messages(), [""; 0]);
}

#[test]
fn the_patch_is_kept_when_the_second_review_fails() {
    let shop = Reviewed::new();
    let run = shop.answering(&[shop.fixed(&[guard("0")])]).junior("fix --agent -y");
    run.says("no more answers");
    assert!(run.status >= 2, "{run}");
    shop.assert_untouched();
    shop.apply_kept(&run.stderr);
    assert!(shop.project.read("cart.py").contains("return 0"));
}

#[test]
fn a_secret_beside_a_fix_is_neither_sent_nor_shown_nor_overwritten() {
    let (project, token) = (Project::with_change(), format!("ghp_{}", "a1B2c3".repeat(6)));
    project.write("cart.py", CART.replacen("\n\n\n", &format!("\nKEY = '{token}'\n\n"), 1));
    project.commit("Add the key");
    let shop = Reviewed::with(project, &[division_by_zero("high")]);
    let run =
        shop.answering(&[shop.fixed(&[guard("0")]), approval()]).junior("fix --agent --dry-run");
    run.exits(0).prints("[masked:").says("only the kept one applies");
    assert!(!format!("{run}{:?}", shop.messages()).contains(&token));
    shop.apply_kept(&run.stderr);
    assert!(shop.project.read("cart.py").contains(&token));
}

#[cfg(unix)]
mod in_a_shell {
    use junior_testkit::agents::processes::{await_exit, await_pids, signal};

    use super::*;
    use crate::project::Run;
    use crate::relay::Inbox;

    const KEY: &str = "the-users-own-model-key";

    fn correction(shop: &Reviewed, from: &str, to: &str) -> Value {
        shop.fixed(&[edit("cart.py", &format!("return {from}"), &format!("return {to}"))])
    }

    #[test]
    fn a_failing_check_goes_back_masked_and_runs_in_a_copy_without_credentials() {
        let project = Project::with_change().env("JUNIOR_API_KEY", KEY).env("GH_TOKEN", KEY);
        let project = project.env("JUNIOR_HEADERS", "X-Team: of-a-cloud");
        let clouds =
            ["AZURE_CLIENT_SECRET", "AZURE_FEDERATED_TOKEN_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"];
        let project =
            clouds.iter().fold(project, |it, name| it.env(name, format!("{name}-of-a-cloud")));
        project.write("../key", KEY);
        let shop = Reviewed::with(project, &[division_by_zero("high")]);
        let check = r#"env >"$HOME/env"; touch litter; cat "$JUNIOR_CHECKOUT/../key"
            echo " was expected" >&2; grep "return 0" cart.py"#;
        let project =
            shop.answering(&[shop.fixed(&[guard("1")]), correction(&shop, "1", "0"), approval()]);
        let run = project.junior(&format!("fix --agent -y --check '{check}'"));
        run.exits(0).prints("The check passed after 2 runs.");
        let retry = shop.messages().remove(1);
        assert!(retry.contains("] was expected") && !retry.contains(KEY), "{retry}");
        let seen = std::fs::read_to_string(project.home().join("env")).unwrap();
        assert!(!seen.contains(KEY) && !seen.contains("of-a-cloud"), "{seen}");
        assert_eq!(project.git(&["status", "--porcelain"]).trim(), "M cart.py");
    }

    #[test]
    fn fixes_that_keep_failing_go_back_twice_and_are_kept_but_not_written() {
        let shop = Reviewed::new();
        let script =
            [shop.fixed(&[guard("1")]), correction(&shop, "1", "2"), correction(&shop, "2", "3")];
        let run = shop.answering(&script).junior("fix --agent -y --check 'echo Broken; false'");
        run.exits(3).says("do not pass the check").says("Broken").prints("failed after 3 runs");
        assert_eq!(shop.messages().len(), 3);
        shop.assert_untouched();
        shop.apply_kept(&run.stderr);
        assert!(shop.project.read("cart.py").contains("return 3"));
    }

    #[test]
    fn a_check_that_hangs_or_cannot_start_changes_nothing() {
        let shop = Reviewed::new();
        let script = [shop.fixed(&[guard("0")]), shop.fixed(&[])];
        let slow =
            shop.answering(&script).junior("fix --agent -y --check 'sleep 600' --check-timeout 1");
        slow.exits(3).says("stopped after 1 s");
        let missing = shop.answering(&script).junior("fix --agent -y --check ./absent");
        missing.exits(2).says("cannot be run").says("takes the patch in");

        let hang = r#"fix --agent -y --check 'sleep 600 & echo $$ $! >"$HOME/pids"; wait'"#;
        let junior = shop.answering(&script).spawn(hang);
        let pids = await_pids(&shop.project.home().join("pids"));
        signal(junior.id(), "INT");
        Run::from(junior.wait_with_output().unwrap()).exits(130).says("takes the patch in");
        await_exit(&pids);
        shop.assert_untouched();
        assert_eq!(std::fs::read_dir(shop.project.temp_dir()).unwrap().count(), 0);
    }

    #[test]
    fn a_file_that_is_edited_meanwhile_is_not_overwritten() {
        let shop = Reviewed::new();
        let project = shop.answering(&[shop.fixed(&[guard("0")]), approval()]);
        let run =
            project.junior(r#"fix --agent -y --check 'echo mine >>"$JUNIOR_CHECKOUT/cart.py"'"#);
        run.exits(2).says("was edited in the meantime").says("takes the patch in");
        assert_eq!(project.read("cart.py"), format!("{CART}mine\n"));
    }

    #[test]
    fn on_a_terminal_the_patch_and_its_effect_are_shown_before_the_question() {
        let shop = Reviewed::new();
        for (reply, is_written) in [("n\r", false), ("y\r", true)] {
            let project = shop.answering(&[shop.fixed(&[guard("0")]), approval()]);
            let terminal = crate::terminal::Terminal::start(project, "fix --agent");
            let run = terminal.answer("Apply this patch?", reply).finish();
            run.exits(0).says("+    if not prices:").says("cured");
            assert_eq!(project.read("cart.py") != CART, is_written);
        }
    }

    #[test]
    fn the_relay_gets_through_a_check_whose_output_varies() {
        let shop = Reviewed::new();
        let inbox = Inbox::new(&shop.project, "relay");
        let command = format!(
            "fix --agent -y {} --check 'echo $$; grep \"return 0\" cart.py'",
            inbox.flags()
        );
        for answer in [shop.fixed(&[guard("1")]), correction(&shop, "1", "0"), approval()] {
            shop.project.junior(&command).exits(3).says("waiting for");
            shop.assert_untouched();
            inbox.answer(1, answer.to_string());
        }
        shop.project.junior(&command).exits(0).prints("cured");
        assert!(shop.project.read("cart.py").contains("return 0"));
    }
}

/// The runs and the input tokens that `junior stats` counts.
fn counted(project: &Project) -> Value {
    let total = project.junior("stats --format json").exits(0).json()["total"].take();
    json!([total["runs"], total["input_tokens"]])
}

#[cfg(unix)]
#[test]
fn the_fix_that_a_dry_run_showed_last_is_applied_and_not_paid_for_again() {
    let shop = Reviewed::new();
    let flags = "--agent --check 'echo $$; grep -q fine cart.py'";
    for value in ["0", "1"] {
        let mend = shop.fixed(&[edit("cart.py", "return None", &format!("return {value} # fine"))]);
        let script = [shop.fixed(&[guard("None")]), mend, approval()];
        shop.answering(&script).junior(&format!("fix {flags} --dry-run")).exits(0);
    }
    shop.answering(&[]).junior(&format!("fix {flags} --yes")).exits(0);
    assert!(shop.project.read("cart.py").contains("return 1 # fine"));
    assert_eq!((shop.messages().len(), counted(&shop.project)), (6, json!([4, 700])));
}

#[test]
fn a_fix_counts_in_stats_once_whether_it_fails_is_applied_or_is_undone() {
    let shop = Reviewed::new();
    let answer = shop.fixed(&[guard("0")]);
    shop.answering(std::slice::from_ref(&answer)).junior("fix --agent --yes").exits(3);
    shop.assert_untouched();
    assert_eq!(counted(&shop.project), json!([2, 200]));
    shop.answering(&[answer, approval()]).junior("fix --agent --yes").exits(0);
    assert_eq!(counted(&shop.project), json!([3, 400]));
    assert_eq!(shop.project.records()[1]["models"][0]["stages"], json!(["answer", "find"]));
    shop.project.junior("fix --undo").exits(0);
    assert_eq!(counted(&shop.project), json!([3, 400]));
}

#[test]
fn a_fix_falls_back_and_needs_the_keys_of_its_review_before_it_is_paid_for() {
    let shop = Reviewed::new();
    let mut command = shop.project.junior_command("fix --agent --yes");
    let run = Run::from(command.env("JUNIOR_VERIFY_MODEL", "gemini:x").output().unwrap());
    run.exits(2).says("`GEMINI_API_KEY`");
    assert!(shop.messages().is_empty());

    shop.answering(&[shop.fixed(&[guard("0")]), approval()]);
    shop.script.lock().unwrap().push(Turn::refusal("No."));
    let run = shop.project.junior("fix --agent --yes --fallback-model b --language Polish");
    run.exits(0).says("answered by `b`");
    assert!(shop.server.requests()[2].system_prompt().contains("\"Polish\""));
}
