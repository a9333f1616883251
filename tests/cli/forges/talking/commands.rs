//! The commands that a comment can give.

use junior_testkit::forge::{Brand, Person};
use serde_json::{Value, json};

use crate::asking::description;
use crate::forges::scene::{Scene, holds, is_gitea};

on_every_forge!(
    commands_work_before_any_review_and_are_acknowledged_before_the_model_is_called,
    a_fix_is_a_suggestion_where_one_click_can_apply_it_and_else_a_patch,
);

const MEAN: &str = "mean = total / len(prices)";
const GUARDED_MEAN: &str = "mean = total / max(len(prices), 1)";

fn commands_work_before_any_review_and_are_acknowledged_before_the_model_is_called(brand: Brand) {
    let scene = Scene::new(brand);
    let help = scene.forge.comment_as(Person::Maintainer, "/junior help");
    let review = scene.forge.comment_as(Person::Maintainer, "/junior review");
    scene.answers(json!({})).respond("").exits(3);
    assert_eq!(scene.forge.reactions(review), usize::from(brand != Brand::BitbucketCloud));
    // A schedule finds the pull request by itself.
    scene.project.git(&["remote", "add", "origin", &scene.forge.git_url()]);
    let all = || scene.junior("respond --all --publish").exits(0).json();
    scene.finds(&[scene.critical()]);
    assert_eq!((&all()[0]["blocks"], all()), (&json!(true), json!([])));
    assert_eq!((scene.places(), scene.is_blocked()), (vec!["cart.py:10".into()], true));

    // The later command takes effect, whichever thread it is in.
    scene.forge.reply_as(Person::Author, scene.inline()[0].id, "/junior resume");
    scene.forge.comment_as(Person::Author, "/junior pause");
    assert_eq!(scene.outcomes(""), ["resumed", "paused"]);
    assert_eq!(scene.publish("").exits(0).json()["skipped"], "paused");

    let replies = scene.replies();
    holds(&replies[0].body, &["`/junior review thorough`"], &[]);
    holds(&replies[1].body, &["1 open finding, and changes are requested"], &[]);
    if brand == Brand::GitHub || is_gitea(brand) {
        assert!(replies[0].body.starts_with("> ") && replies[0].body.contains("junior help\n"));
    } else {
        assert_eq!(scene.forge.thread_of(replies[0].id), help);
    }
}

fn fix(id: &Value, replace: &str, new_files: &[Value]) -> Value {
    json!({
        "fixes": [{"id": id, "note": "Guards the division.", "outcome": "fixed"}],
        "edits": [{"path": "cart.py", "search": MEAN, "replace": replace}],
        "new_files": new_files,
    })
}

fn a_fix_is_a_suggestion_where_one_click_can_apply_it_and_else_a_patch(brand: Brand) {
    let scene = Scene::new(brand);
    let review = scene.finds(&[scene.critical()]).publish("--format json").exits(1).json();
    let (id, thread) = (&review["comments"][0]["id"], scene.inline()[0].id);
    // The fix is for the pull request's head, whatever is checked out.
    scene.project.switch("main");
    scene.forge.reply_as(Person::Author, thread, "/junior fix");
    assert_eq!(scene.answers(fix(id, GUARDED_MEAN, &[])).outcomes(""), ["done"]);
    let clicks = matches!(brand, Brand::GitHub | Brand::GitLab | Brand::Azure);
    holds(
        &scene.last_reply(),
        &[if clicks { "```suggestion" } else { "```diff" }, GUARDED_MEAN],
        &[],
    );
    assert!(!scene.forge.requests().iter().any(|it| it.path.contains("receive-pack")));
    assert_eq!(scene.project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_fix_of_several_files_is_a_patch_that_git_applies() {
    let scene = Scene::new(Brand::GitHub);
    let review = scene.finds(&[scene.critical()]).publish("--format json").exits(1).json();
    let answer = |path: &str| {
        fix(
            &review["comments"][0]["id"],
            "mean = average(prices)",
            &[json!({"path": path, "content": "pass\n"})],
        )
    };
    scene.forge.comment_as(Person::Author, "/junior fix");
    for path in ["../outside.py", ".git/hooks/pre-commit", "ship.py", "ship.py/below.py"] {
        scene.answers(answer(path)).respond("").exits(3);
    }
    assert_eq!(scene.answers(answer("lib/average.py")).outcomes(""), ["done"]);
    let reply = scene.last_reply();
    let patch = reply.split_once("```diff\n").unwrap().1.split_once("```").unwrap().0;
    scene.project.write("fix.patch", patch).git(&["apply", "fix.patch"]);
    holds(&scene.project.read("cart.py"), &["mean = average(prices)\n"], &[MEAN]);
    assert_eq!(scene.project.read("lib/average.py"), "pass\n");
}

#[test]
fn describe_tour_and_a_thorough_review_read_the_whole_request() {
    let scene = Scene::new(Brand::GitHub);
    scene.publish("--incremental").exits(0);
    let tour = json!({
        "title": "Shipping", "greeting": "Hello.", "intent": "", "before": "", "after": "",
        "key_takeaways": [], "qa_checklist": [],
        "stops": [{"title": "Rates", "gist": "New rates.", "detail": "", "transition": "", "anchors": []}],
    });
    for (command, answer, calls) in [
        ("describe", description(), 1),
        ("tour", tour, 1),
        ("review thorough", crate::project::approval(), 2),
    ] {
        let before = scene.model.requests().len();
        scene.forge.comment_as(Person::Author, &format!("{} {command}", scene.forge.mention()));
        assert_eq!(scene.answers(answer).outcomes("--incremental"), ["done"]);
        assert_eq!(scene.model.requests().len() - before, calls, "{command}");
        holds(&scene.message(), &["ship.py"], &[]);
    }
    holds(&scene.replies()[0].body, &["**Title:** Add a cart", "## Why"], &[]);
    assert!(scene.general().iter().any(|it| it.body.starts_with("## Code Tour: Shipping")));
}
