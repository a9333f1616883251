//! A pull request that is pushed to and reviewed again.

use junior_testkit::forge::{Author, Brand, Token};
use junior_testkit::http::Response;
use serde_json::json;

use super::scene::{LEAK, SQL, Scene, ZERO, holds, is_gitea, is_settled, with};
use crate::project::{finding, review};

on_every_forge!(
    a_fault_is_posted_once_however_it_moves_or_is_worded,
    another_accounts_markers_count_for_nothing,
    a_fixed_thread_is_resolved_or_edited_to_say_so,
    an_incremental_review_reads_only_the_push_and_keeps_earlier_findings,
    twenty_pushes_stay_tidy,
);

fn a_fault_is_posted_once_however_it_moves_or_is_worded(brand: Brand) {
    let scene = Scene::new(brand);
    scene
        .finds(&[scene.at("cart.py", 10, ZERO), scene.at("cart.py", 11, SQL)])
        .publish("")
        .exits(0);
    scene.forge.resolve(scene.inline()[1].id);
    scene.push_edit("cart.py", "item_1 =", "import db\nimport os\nitem_1 =");

    let reworded = "Division by zero when the list of prices is empty.";
    let findings = [
        with(scene.at("cart.py", 12, reworded), &[("category", json!("logic"))]),
        scene.at("cart.py", 13, SQL),
        scene.at("cart.py", 13, LEAK),
    ];
    scene.finds(&findings).publish("").exits(0).says("1 new inline comment, 2 posted before");
    let inline = scene.inline();
    assert_eq!((inline.len(), scene.general().len()), (3, 1));
    holds(&inline[2].body, &[LEAK], &[]);
    assert!(!is_settled(&inline[0]));
}

fn another_accounts_markers_count_for_nothing(brand: Brand) {
    let scene = Scene::new(brand);
    scene.finds(&[scene.at("cart.py", 10, ZERO)]).publish("").exits(0);
    let copies: Vec<String> = scene.forge.comments().into_iter().map(|one| one.body).collect();
    scene.forge.wipe();
    for body in &copies {
        scene.forge.say(Author::Person, body);
    }
    scene.publish("--incremental").exits(0).says("1 new inline comment");
    assert_eq!((scene.model.requests().len(), scene.forge.comments().len()), (2, 4));
}

fn a_fixed_thread_is_resolved_or_edited_to_say_so(brand: Brand) {
    let scene = Scene::new(brand);
    let findings =
        [(10, ZERO), (11, SQL), (12, LEAK)].map(|(line, why)| scene.at("cart.py", line, why));
    scene.finds(&findings).publish("").exits(0);
    scene.push_edit("cart.py", "total / len(prices)", "average(prices)");
    scene.finds(&[]).publish("").exits(0).says("1 thread resolved");
    // The Gitea version in these tests cannot resolve a thread through its API.
    assert_eq!(scene.inline()[0].is_resolved, !is_gitea(brand));

    scene.push_edit("cart.py", "\" + name", "?\", name");
    // On Bitbucket whoever comments may resolve, unless the server is too old to know the field.
    scene.forge.intercept(|request, pass| {
        if request.json().get("threadResolved").is_some() {
            Response::json(200, &json!({ "id": 1, "version": 1, "text": "", "createdDate": 0 }))
        } else {
            pass()
        }
    });
    let arguments = format!("run --pr {} --publish", scene.forge.url());
    scene.junior_with(&arguments, &scene.forge.variables(Token::Commenter)).exits(0);
    let inline = scene.inline();
    assert!(!inline[1].is_resolved);
    holds(&inline[1].body, &["**Resolved:**", SQL], &[]);
    assert_eq!(inline.iter().map(is_settled).collect::<Vec<_>>(), [true, true, false]);

    let writes = scene.writes();
    scene.publish("").exits(0);
    assert_eq!(scene.writes(), writes);
}

fn an_incremental_review_reads_only_the_push_and_keeps_earlier_findings(brand: Brand) {
    let scene = Scene::new(brand);
    let critical =
        |line, why| with(scene.at("cart.py", line, why), &[("severity", json!("critical"))]);
    scene.answers(review("request_changes", &[critical(10, ZERO), critical(50, LEAK)]));
    scene.publish("--incremental").exits(1);

    scene.push_edit("cart.py", "item_1 =", "pushed = 1\nitem_1 =");
    scene.answers(review("approve", &[])).publish("--incremental").exits(1);
    holds(&scene.message(), &["+pushed = 1"], &["+rate_40", "Add shipping"]);
    holds(&scene.summary(), &["Critical | 2", "`cart.py:51`", LEAK], &[]);

    scene.forge.resolve(scene.inline()[0].id);
    scene.publish("--incremental").exits(1);
    assert_eq!(scene.model.requests().len(), 2, "nothing is new");
    holds(&scene.summary(), &["Critical | 1", "Reviewed."], &[]);

    scene.push_edit("cart.py", "item_49 = load(49)", "item_49 = read(49)");
    scene.publish("--incremental").exits(0);
    holds(&scene.summary(), &["No issues found"], &[]);

    scene.project.git(&["commit", "--quiet", "--amend", "--message=Rewrite"]);
    scene.forge.push(&scene.project);
    scene.publish("--incremental").exits(0).says("so all of it is reviewed");
    holds(&scene.message(), &["+rate_40"], &[]);
    assert_eq!(scene.forge.comments().len(), 2);
}

/// Every push moves all the code down. Every fifth push fixes one fault and adds another.
fn twenty_pushes_stay_tidy(brand: Brand) {
    let scene = Scene::new(brand);
    for push in 0..20 {
        let fault = push / 5 + 1;
        let text =
            scene.project.read("ship.py").replace(&format!("load({})", fault - 1), "fixed()");
        scene.project.write("ship.py", format!("# push {push}\n{text}")).commit("Revise");
        scene.forge.push(&scene.project);
        let why = [ZERO, LEAK, SQL, "The rate may be negative."][fault as usize - 1];
        let findings = [scene.at("ship.py", fault + push + 1, why), scene.at("cart.py", 10, ZERO)];
        scene.finds(&findings).publish(if push % 2 == 0 { "" } else { "--incremental" }).exits(0);
    }
    let inline = scene.inline();
    assert_eq!((inline.len(), inline.iter().filter(|one| is_settled(one)).count()), (5, 3));
    assert_eq!(scene.general().len(), 1);
    holds(&scene.summary(), &["Medium | 2", &scene.project.head()[..10]], &["Warnings"]);
}

#[test]
fn a_base_commit_from_the_workflow_makes_the_review_incremental() {
    let scene = Scene::new(Brand::GitHub);
    let before = scene.project.head();
    let critical = with(scene.at("cart.py", 10, ZERO), &[("severity", json!("critical"))]);
    scene.finds(&[critical]).publish("").exits(1);
    scene.push_edit("ship.py", "load(1)", "pushed(1)");
    scene.finds(&[]).publish(&format!("--base-sha {before}")).exits(1);
    holds(&scene.message(), &["+rate_1 = pushed(1)"], &["+rate_40"]);

    let arguments = format!("run --pr {}", scene.forge.url());
    for (commit, is_whole, status) in
        [(before, false, 1), ("0".repeat(40), true, 0), ("1".repeat(40), true, 1)]
    {
        let [server, token] = scene.forge.variables(Token::Writer);
        scene
            .junior_with(&arguments, &[server, token, ("GITHUB_EVENT_BEFORE", commit)])
            .exits(status);
        assert_eq!(scene.message().contains("+rate_40"), is_whole);
    }
}

#[test]
fn the_targets_commits_are_not_taken_for_a_push() {
    let scene = Scene::new(Brand::GitLab);
    scene.publish("--incremental").exits(0);
    scene.project.switch("main").write("later.py", "later = 1\n").commit("Move the target on");
    scene.project.switch("feature").git(&["merge", "--quiet", "--no-edit", "main"]);
    scene.forge.push(&scene.project);
    scene.publish("--incremental").exits(0).says("the target's own commits");
    holds(&scene.message(), &["+rate_40"], &["later.py"]);
}

#[test]
fn a_line_deleted_by_a_push_is_placed_by_its_number_in_the_merge_base() {
    let scene = Scene::new(Brand::GitLab);
    scene.publish("--incremental").exits(0);
    scene.push_edit("cart.py", "item_20 = load(20)\n", "");
    let deleted =
        finding("critical", "cart.py", 22, "item_20 = load(20)", "Checkout reads this item.");
    scene.finds(&[deleted]).publish("--incremental").exits(1);
    assert_eq!(scene.places(), ["cart.py:-20"]);

    scene.push_edit("ship.py", "load(1)", "pushed(1)");
    scene
        .finds(&[])
        .publish("--incremental")
        .exits(1)
        .says("0 new inline comments, 1 posted before");
    scene.push_edit("cart.py", "item_21 =", "item_20 = load(20)\nitem_21 =");
    scene.publish("--incremental").exits(0).says("1 thread resolved");
}

#[test]
fn a_finding_whose_thread_a_person_resolved_is_dismissed_when_it_is_found_again() {
    let scene = Scene::new(Brand::Bitbucket);
    let critical = with(scene.at("cart.py", 10, ZERO), &[("severity", json!("critical"))]);
    scene.finds(&[critical]).publish("--incremental").exits(1);
    scene.forge.resolve(scene.inline()[0].id);
    scene.push_edit("cart.py", "item_10 = load", "item_10 = read");
    scene.publish("--incremental").exits(0);
    holds(&scene.summary(), &["its thread was resolved"], &[]);
    assert_eq!(scene.inline().len(), 1);
}
