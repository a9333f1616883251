//! Cases from a repository's history.

use junior_testkit::model_server::{ModelServer, Turn};
use junior_testkit::repo::Repo;
use serde_json::json;

use crate::project::{CART, Project, division_by_zero, review};

/// Commits one small fix and several commits that are not usable fixes. Returns the name of the one
/// case that mining should find.
fn fix_the_cart(project: &Project) -> String {
    let guard = "    # An empty cart has no average.\n    if not prices:  # giveaway\n        return 0\n    total";
    let fixed = CART.replace("    total", guard);
    project
        .write("cart.py", &fixed)
        .write("tests/test_cart.py", "assert average([]) == 0  # giveaway\n");
    let fix = project.write("CHANGES.md", "giveaway\n").commit("Fix the giveaway of an empty cart");

    project.write("cart.py", format!("# A remark.\n{fixed}")).commit("Fix the heading");
    project.write("cart.py", fixed.replace(" = ", "=")).commit("Fix the spacing");
    project.write("cart.py", fixed.replace("find", "search")).commit("Rename find");
    project.write("cart.py", "x = 1\n".repeat(30)).commit("Fix everything");
    project.write("new.py", "y = 1\n").commit("Fix by adding a file");
    format!("fix-{}", &fix[..10])
}

#[test]
fn a_small_fix_becomes_a_case_that_does_not_give_its_fault_away() {
    let search = Turn::tool("grep", json!({"pattern": "giveaway|total ="}));
    let server = ModelServer::scripted([
        search,
        Turn::answer(review("comment", &[division_by_zero("low")])),
    ]);
    let project = Project::with_change().served_by(&server);
    let name = fix_the_cart(&project);
    let run = project.junior("eval mine cases");
    assert_eq!(
        run.exits(0).says("1 new case").stdout,
        format!("{name}  Fix the giveaway of an empty cart\n")
    );
    assert!(project.read(format!("cases/{name}/change.diff")).ends_with(
        "@@ -1,6 +1,4 @@\n def average(prices):\n-    if not prices:\n-        return 0\n     total = sum(prices)\n     return total / len(prices)\n \n"
    ));
    assert!(project.read(format!("cases/{name}/case.yaml")).contains("removed: [\"cart.py:2-3\"]"));

    project.junior("eval cases").exits(0).prints("1 of 1");
    let last = server.requests().pop().unwrap();
    let seen = last.user_text() + &last.tool_results().concat();
    assert!(last.tool_results()[0].contains("total = sum(prices)"), "{seen}");
    assert!(!seen.contains("giveaway") && !seen.contains("An empty cart"), "{seen}");
}

#[test]
fn cases_kept_elsewhere_find_their_repository_and_edits_survive() {
    let server = ModelServer::answering(review("comment", &[division_by_zero("low")]));
    let (mined, project) =
        (Project::with_change(), Project::from(Repo::without_git()).served_by(&server));
    let manifest = format!("cases/{}/case.yaml", fix_the_cart(&mined));
    let mine = format!("eval mine cases --project-dir '{}'", mined.path().display());
    project.junior(&mine).exits(0);
    project.write(&manifest, project.read(&manifest) + "title: Edited\n");
    project.junior(&mine).exits(0).says("0 new cases");
    project.junior("eval cases").exits(0).prints("1 of 1");
    assert!(server.requests()[0].user_text().contains("Edited"));
}

#[test]
fn imports_and_layout_are_no_place_of_the_fault() {
    let project = Project::with_change();
    let gap = "pass\n".repeat(8);
    project.write("tax.py", format!("x=1\n{gap}y = int(x)\n")).commit("Add tax");
    let fixed = format!("import math\nx = 1\n{gap}y = math.ceil(x)\n");
    let fix = project.write("tax.py", fixed).commit("Fix the rounding");
    project.junior("eval mine cases").exits(0);
    let manifest = project.read(format!("cases/fix-{}/case.yaml", &fix[..10]));
    assert!(
        manifest.ends_with("at: [\"tax.py:10\"]\n    removed: [\"tax.py:11\"]\n"),
        "{manifest}"
    );
}

#[test]
fn a_fault_is_traced_to_the_commit_that_wrote_it() {
    let server = ModelServer::answering(review("comment", &[division_by_zero("low")]));
    let project = Project::with_change().served_by(&server);
    let introducing = project.head();
    let moved = format!("import os\n\n\n{CART}").replace("total / len", "total/len");
    project.remove("cart.py").write("shop/basket.py", &moved).commit("Move the cart");
    let guarded = moved.replace("len(prices)", "max(len(prices), 1)");
    project.write("shop/basket.py", &guarded).commit("Fix the average of an empty cart");
    let escaped = guarded.replace("+ name +", "+ escape(name) +");
    project.write("shop/basket.py", &escaped).commit("Fix names with quotes");
    let checked = escaped.replace("    total =", "    assert prices is not None\n    total =");
    project.write("shop/basket.py", checked).commit("Fix a crash on a missing cart");

    let name = format!("introduced-{}", &introducing[..10]);
    project.junior("eval mine cases --introduced").exits(0).says("1 new case").prints(&name);
    let manifest = project.read(format!("cases/{name}/case.yaml"));
    let places: Vec<_> = manifest.lines().filter_map(|it| it.strip_prefix("    at: ")).collect();
    assert_eq!(places, [r#"["cart.py:7"]"#, r#"["cart.py:3"]"#]);
    project.junior("eval cases").exits(0).prints("1 of 2");
    let seen = server.requests()[0].user_text();
    assert!(seen.contains("Add the cart") && !seen.contains("empty cart"), "{seen}");

    let shallow = Project::from(project.shallow_clone(4));
    shallow.junior("eval mine cases --introduced").exits(2).says("--unshallow");
}

#[test]
fn a_history_with_no_fix_is_exit_2() {
    let project = Project::with_change();
    project.junior("eval mine cases").exits(2).says("no small fix was found in 2 commits");
    project.junior("eval mine cases --from nowhere").exits(2).says("no commit named `nowhere`");
    Project::from(project.shallow_clone(1)).junior("eval mine cases").exits(2).says("--unshallow");
    Project::from(Repo::without_git())
        .junior("eval mine cases")
        .exits(2)
        .says("not in a git repository");
    assert!(!project.path().join("cases").exists());
}
